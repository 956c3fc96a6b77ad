#!/usr/bin/env bats

load ../support/common
load ../support/artifacts

OLD=20260101-100000-aaaa
NEW=20260102-100000-bbbb

setup() {
    need jq
    common_setup
    stored_run $OLD '{"repository": "cp2k/dbcsr", "name": "before", "commit": "aaaa1111",
                      "pull_request": 7, "workflow_run": "41"}'
    stored_run $NEW '{"repository": "cp2k/dbcsr", "name": "after", "commit": "bbbb2222"}'
}

listed_runs() {
    slurm-ci artifacts list --json "$@" | jq -r '[.artifacts[].run] | join(" ")'
}

@test "list shows the newest first, and chooses by name, run, commit and pull request" {
    run -0 slurm-ci artifacts list
    assert_contains "${lines[1]}" "dbcsr-v100-after-$NEW"
    assert_contains "${lines[2]}" "dbcsr-v100-before-41-100000-aaaa"
    assert_contains "${lines[2]}" passed
    assert_equal "$(listed_runs dbcsr-v100)" "$NEW $OLD"
    assert_prints_nothing listed_runs dbcsr-v10
    assert_equal "$(listed_runs --limit 1)" $NEW
    assert_equal "$(listed_runs last)" $NEW
    for choice in dbcsr-v100-before-41 20260101 --sha=AAAA --pr=7 --workflow-run=41; do
        assert_equal "$(listed_runs $choice)" $OLD
    done
}

@test "download unpacks the latest into a folder of its name, or the chosen one anywhere" {
    slurm-ci artifacts download
    assert_log "dbcsr-v100-after-$NEW" $NEW
    run -0 --separate-stderr slurm-ci artifacts download --pr 7 -o deep/er --json
    assert_equal "$(jq -r .run <<<"$output")" $OLD
    assert_log deep/er $OLD
    slurm-ci artifacts download --packed
    cmp "dbcsr-v100-after-$NEW.tar.gz" "$SLURM_CI_HOME/runs/$NEW/logs.tar.gz"
}

@test "download replaces nothing" {
    echo mine >result.json
    run -1 slurm-ci artifacts download -o .
    assert_contains "$output" "result.json' exists already"
    assert_equal "$(ls -A; cat result.json)" $'result.json\nmine'
}

@test "a missing or corrupt archive is named as such and leaves nothing" {
    run -1 slurm-ci artifacts download nosuch -o a/b
    assert_contains "$output" "no artifact named 'nosuch'"
    truncate -s -3 "$SLURM_CI_HOME/runs/$NEW/logs.tar.gz"
    run -1 slurm-ci artifacts download -o a/b
    assert_contains "$output" "corrupt"
    assert_nothing_written
}

@test "an archive that claims too much is refused at its header" {
    need python3
    python3 -c 'import gzip, sys, tarfile
entry = tarfile.TarInfo("big")
entry.size = 33 << 30
sys.stdout.buffer.write(gzip.compress(entry.tobuf()))' >"$SLURM_CI_HOME/runs/$NEW/logs.tar.gz"
    run -1 slurm-ci artifacts download
    assert_contains "$output" "more than the limit of 34359738368 bytes; see --max-gib"
    assert_nothing_written
}

@test "progress shows on a terminal alone" {
    need script
    run -0 script -qec 'slurm-ci artifacts download -o shown' /dev/null </dev/null
    assert_contains "$output" " B of "
    run -0 slurm-ci artifacts download -o quiet
    refute_contains "$output" " B of "
}

@test "upload outside an action says what to do instead" {
    run -64 slurm-ci artifacts upload last
    assert_contains "$output" "actions/upload-artifact"
}
