#!/usr/bin/env bats
# Every command over a real sshd, from a side that has no Slurm.
# shellcheck disable=SC2016

load ../support/common
load ../support/ssh

setup_file() {
    file_needs sshd ssh python3 tcsh || return 0
    sandbox_start
    sshd_start
}

setup() {
    common_setup
    ssh_setup
}

@test "a run over ssh has the log, exit code, result and archive of a local one" {
    echo 'jobs: {t: {artifacts: made, steps: [cat input, echo $GIVEN >made, exit 7]}}' >.slurm-ci.yml
    echo sent >input
    GIVEN='a b' run -7 --separate-stderr near submit --env GIVEN --result r.json --archive a.tgz
    assert_equal "$output" sent
    assert_contains "$stderr" 'failed (exit status 7)'
    assert_equal "$(tar -xzOf a.tgz jobs/t/artifacts/made)" 'a b'
    assert_equal "$(jq -c 'del(.archive)' r.json)" "$(far status --json last | jq -c 'del(.archive)')"
    assert_contains "$(tar -xzOf a.tgz report.html | grep '^heading ')" '"came_over_ssh":true'
    cmp a.tgz "$(far status --json last | jq -r .archive)"
    assert_prints_nothing find "$FAR/state/active" "$FAR/state/uploads" -name '2*-*' -o -name '.draft*'
}

@test "what git does not ignore is sent, with submodules, links and modes, and what --send names" {
    git init -q ../inner && (cd ../inner && touch kept && echo built >.gitignore && commit_all)
    git init -q
    git -c protocol.file.allow=always submodule -q add ../inner sub
    printf '%s\n' '*.o' data >.gitignore
    mkdir data 'odd dir'
    touch tracked deleted a.o data/big sub/built $'odd dir/new\nline' tool
    chmod +x tool
    ln -s /etc/hostname link
    commit_all
    rm deleted
    touch untracked
    run -0 --separate-stderr near submit --send 'dat*' -- bash -c \
        'find . ! -type d | sort | tr "\n" " "; test -x tool -a -L link -a ! -x tracked'
    assert_equal "$output" './.gitignore ./.gitmodules ./data/big ./link ./odd dir/new ./sub/.gitignore ./sub/kept ./tool ./tracked ./untracked line '
    assert_refused "nothing matches 'none'" near submit --send none -- true
}

@test "a second submission sends only what has changed, and what was purged" {
    for name in $(seq 50); do head -c 20000 /dev/urandom >"$name"; done
    through_proxy --count "$BATS_TEST_TMPDIR/count"
    sent() { awk '{ sum += $1 } END { print sum }' "$BATS_TEST_TMPDIR/count" && rm "$BATS_TEST_TMPDIR/count"; }
    near submit -- true
    (($(sent) > 1000000))
    echo changed >./7
    rm 8 "$FAR/state/uploads/$(sha256sum <./9 | cut -c-64)"
    run -0 --separate-stderr near submit -- bash -c 'cat [0-9]* | sha256sum'
    assert_equal "$output" "$(cat [0-9]* | sha256sum)"
    (($(sent) < 60000))
}

@test "it works with a restricted key, under tcsh, and with start-up files that print and read" {
    printf '%s\n' 'echo Welcome; read -r answer; printf "no newline"' >>"$FAR/.bash_profile"
    echo 'echo From cshrc' >"$FAR/.cshrc"
    for options in "restrict,command=\"$BUILD_DIR/slurm-ci serve\"" \
        'restrict,command="tcsh -c \"$SSH_ORIGINAL_COMMAND\""'; do
        authorize "$options"
        run -0 --separate-stderr near submit -- echo hello
        assert_equal "$output" hello
    done
}

@test "a script, or a job file outside the folder, is sent too; a dry run makes no run" {
    printf '#!/bin/bash\n#SBATCH -p v100\necho $SLURM_JOB_PARTITION "[$SWITCH]"\n' >../job.sh
    SWITCH=on run -0 near submit --script ../job.sh
    assert_contains "$output" 'v100 []'
    assert_contains "$output" 'pass it with --env SWITCH'
    echo 'jobs: {far: {steps: echo away}}' >../jobs.yml
    run -0 near submit -f ../jobs.yml --dry-run
    assert_contains "$output" 'echo away'
    assert_equal "$(far status --json | jq '.runs | length')" 1
    run -0 near check -f ../jobs.yml
    assert_contains "$output" accepted
    assert_refused 'there is no job file' near submit
    assert_refused "no partition 'none'" near submit -p none -- true
}

@test "a detached run is an ordinary one there, and each command reaches it" {
    echo "jobs: {a: {steps: echo one}, b: {needs: a, steps: echo two; exit 3}}" >.slurm-ci.yml
    id=$(near submit --detach)
    assert_equal "$(near status --json last | jq -r .run)" "$id"
    run -0 --separate-stderr near logs -f last b
    assert_equal "$output" two
    run -3 --separate-stderr env SLURM_CI_SSH= slurm-ci wait --ssh cluster "${id:0:18}"
    assert_equal "$output" $'[a] one\n[b] two'
    assert_contains "$(near artifacts list)" "$id"
    rm -r "$SLURM_CI_HOME"
    near artifacts download last -o logs
    assert_equal "$(cat logs/jobs/b/steps/*.log)" two
    assert_refused "there is no run 'x'" near wait x
}

@test "a comparison runs both commits there" {
    git init -q
    echo 'jobs: {t: {steps: grep fixed code}}' >.slurm-ci.yml
    echo broken >code && commit_all
    echo fixed >code && commit_all
    run -0 near compare HEAD~1 HEAD --expect red-green
    assert_contains "$output" 'red, then green'
}

@test "a signal cancels the run, and so does cancel" {
    start_gated
    kill "$WATCHER"
    wait_for_watcher
    assert_status 130
    wait_for 30 queue_is_empty
    assert_equal "$(far status --json last | jq -r .verdict)" cancelled

    start_gated
    near cancel "$(far status --json last | jq -r .run)"
    wait_for_watcher
    assert_status 130
}

@test "a near side that vanishes frees its GPUs through the lease" {
    start_gated --lease 10s
    kill -STOP "$WATCHER"
    wait_for 90 queue_is_empty
    kill -CONT "$WATCHER"
    wait_for_watcher
    assert_status 130
    assert_contains "$stderr" 'the lease expired'
}

@test "--key takes over the run of a near side that was killed" {
    start_gated --key same
    kill -KILL "$WATCHER"
    touch "$FAR/go"
    run -0 near submit --key same -- bash -c "echo begun; cd $FAR; $GATED; echo ended"
    assert_contains "$output" 'taking over run'
    assert_equal "$(wc -l <"$FAR/started")" 1
}

@test "each way of not getting in has its message and status" {
    SLURM_CI_SSH_COMMAND="$SLURM_CI_SSH_COMMAND -o UserKnownHostsFile=/dev/null" \
        assert_refused 'its host key is not known' near submit -- true
    SLURM_CI_SSH_COMMAND="$SLURM_CI_SSH_COMMAND -p 1" run -125 near submit -- true
    assert_contains "$output" 'cannot reach cluster'

    authorize 'command="echo; echo slurm-ci serves protocol 999"'
    assert_refused 'speaks protocol 999' near status
    : >"$SSH_DIR/authorized"
    assert_refused 'the key was refused' near status
    run -1 near doctor
    assert_contains "$output" 'the key was refused'

    echo "cluster $(<"$SSH_DIR/key.pub")" >"$SSH_DIR/known"
    echo 'StrictHostKeyChecking no' >>"$SSH_DIR/config"
    assert_refused 'not the one that is known' near status
}

@test "a state folder that cannot be written there is the cluster's fault" {
    touch file "$FAR/state"
    run -125 near submit -- true
    assert_contains "$output" 'set SLURM_CI_HOME'
}

@test "doctor proves the whole way" {
    run -0 --separate-stderr near doctor -p cpu --json
    assert_equal "$(jq -r '[.checks[] | select(.name == "ssh" or .name == "job").status] | join(" ")' <<<"$output")" 'ok ok'
}

@test "a far side cannot write outside our folders, nor pass a run by saying so" {
    job='{"name":"t","base":"t","group":"t","steps":[{"name":"s"}]}'
    start="{\"id\":\"20260101-000000-aaaa\",\"spec\":{\"plan\":{\"mode\":\"m\",\"jobs\":[$job]}}}"
    authorize "command=\"echo; echo slurm-ci serves protocol 1; cat $FAR/frames; cat >/dev/null\""
    for name in ../../../../../escaped jobs/0/1/../../../../../../../../escaped "$PWD/escaped" run.json; do
        { frame R "$start" && frame F "{\"name\":\"$name\",\"job\":0}" && frame D 0000000000000000x; } >"$FAR/frames"
        run -125 near submit -- true
        assert_contains "$output" 'which is no log'
    done
    assert_prints_nothing find "$BATS_TEST_TMPDIR" -name escaped
    run -125 near status
    frame R "${start/20260101-000000-aaaa/../../x}" >"$FAR/frames"
    run -125 near submit -- true
    { frame R "$start" && frame E '{"status":0}'; } >"$FAR/frames"
    run -125 near submit -- true
    printf 'S\377\377\377\377' >"$FAR/frames"
    run -125 near submit -- true
    assert_contains "$output" 'more than 64 MiB'
}

@test "a near side cannot make the far side write outside its folders" {
    offer() {
        local digest
        digest=$(sha256sum <list | cut -c-64)
        mkdir -p "$FAR/state/uploads" && cp list "$FAR/state/uploads/$digest"
        frame C "{\"token\":\"t\",\"request\":{\"command\":[\"true\"]},\"folders\":[{\"lists\":[\"$digest\"]}]}"
    }
    # shellcheck disable=SC2094 # its input stays open until it has answered
    serve() { $SLURM_CI_SSH_COMMAND cluster "$BUILD_DIR/slurm-ci serve" < <(cat call; wait_for 60 grep -aqs '"status"' answer) >answer; }
    printf '%s\0' d0 '' ../../escaped >list
    offer >call && serve
    grep -aq 'leads outside' answer
    printf '%s\0' l0 "$FAR" link d0 '' link/escaped >list
    rm answer && offer >call && serve
    grep -aq "cannot write 'link/escaped'" answer
    rm answer && frame C "{\"verb\":\"command\",\"argv\":[\"manual\",\"$FAR/escaped\"]}" >call && serve
    grep -aq 'cannot be run over ssh' answer
    assert_prints_nothing find "$FAR" -name escaped
}

@test "a job with a cache starts warm over ssh" {
    echo 'jobs: {t: {cache: build, steps: "mkdir -p build; cp -uv a b build"}}' >.slurm-ci.yml
    touch a b
    near submit
    echo changed >a
    run -0 near submit
    assert_contains "$output" 'started warm: 1 file has changed'
    assert_contains "$output" "'build/a'"
    refute_contains "$output" "'build/b'"
}
