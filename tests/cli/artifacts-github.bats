#!/usr/bin/env bats
# Gitea first; then the mock, for what GitHub does and Gitea does not.

load ../support/common
load ../support/github
load ../support/artifacts

ONE=20260101-100000-aaaa
TWO=20260101-100001-bbbb

setup_file() {
    isolate_network gitea || return 0
    gitea_start
    mock_start
}

in_gitea_workflow() {
    gitea_repo "r$BATS_TEST_NUMBER" private
    gitea_runtime
    cd "$(mktemp -d "$BATS_TEST_TMPDIR/empty.XXXXXX")" || return
}

download() {
    slurm-ci artifacts download --repo "$GITHUB_REPOSITORY" "$@"
}

artifact_names() {
    slurm-ci artifacts list --repo "$GITHUB_REPOSITORY" --json "$@" |
        jq -r '[.artifacts[].name] | join(" ")'
}

@test "an archive of several blocks goes up to Gitea and comes down unpacked" {
    in_gitea_workflow
    mkdir content
    head -c 33M /dev/urandom >content/core
    stored_run $ONE '{"repository": "cp2k/dbcsr", "name": "after", "workflow_run": "77"}'
    run -0 --separate-stderr slurm-ci artifacts upload --json last
    assert_equal "$(artifact_names)" dbcsr-v100-after-77-100000-aaaa

    download dbcsr-v100-after-77 -o logs
    assert_log logs $ONE
    cmp logs/core content/core
    download --packed
    assert_equal "sha256:$(sha256sum <./*.zip)" "$(jq -r .digest <<<"$output")  -"
    python3 -m zipfile -e ./*.zip other
    cmp other/logs.tar.gz "$SLURM_CI_HOME/runs/$ONE/logs.tar.gz"
}

@test "two runs with one name are both kept, and a repeated upload adds nothing" {
    in_gitea_workflow
    stored_run $ONE null logs
    stored_run $TWO null logs
    slurm-ci artifacts upload $ONE
    slurm-ci artifacts upload $TWO
    run -0 slurm-ci artifacts upload $TWO
    assert_contains "$output" "already uploaded"
    assert_equal "$(artifact_names)" "logs-100001-bbbb logs"
    download logs -o latest
    assert_log latest $TWO
}

@test "artifacts are found by workflow run, commit and pull request" {
    gitea_repo chosen
    gitea_runtime
    local first_run=$GITHUB_RUN_ID first_commit=$GITHUB_SHA
    stored_run $ONE
    slurm-ci artifacts upload --name first $ONE
    gitea_runtime
    stored_run $TWO
    slurm-ci artifacts upload --name second $TWO

    assert_equal "$(artifact_names)" "second first"
    assert_equal "$(artifact_names --workflow-run "$first_run")" first
    assert_equal "$(artifact_names --sha "$first_commit")" first
    assert_equal "$(artifact_names --sha "${GITHUB_SHA:0:7}")" second
    use_mock
    mock_rule '{path: "/pulls/5$", json: {number: 5, state: "open", head: {sha: $sha, ref: "fix"},
        base: {ref: "main"}}}' --arg sha "$first_commit"
    download --pr 5 -o logs
    assert_log logs $ONE
}

# Rules added before this call come first.
in_mock_workflow() {
    use_mock
    stored_run $ONE null logs
    ACTIONS_RUNTIME_TOKEN=e30.$(printf '{"scp": "Actions.Other Actions.Results:run-1:job-2"}' |
        base64 -w0 | tr -d =).x
    export ACTIONS_RUNTIME_TOKEN ACTIONS_RESULTS_URL=$MOCK_URL/ignored/
    mock_rule '{path: "^/twirp/.*/ListArtifacts", json: {}}'
    mock_rule '{path: "/CreateArtifact", json: {ok: true, signed_upload_url: $url}}' \
        --arg url "$MOCK_OTHER_URL/blob?sig=hush%3D"
    mock_rule '{path: "/blob", status: 201}'
    mock_rule '{path: "/FinalizeArtifact", json: {ok: true, artifact_id: "9000000000"}}'
}

@test "an upload outlasts a taken name and a failed block, and keeps its token from the blob host" {
    mock_rule '{path: "/CreateArtifact", times: 1, status: 409, json: {msg: "exists"}}'
    mock_rule '{path: "/blob", skip: 1, times: 1, status: 503}'
    in_mock_workflow
    GITHUB_RETENTION_DAYS=2 run -0 --separate-stderr \
        slurm-ci artifacts upload --json --retention 30d $ONE
    assert_equal "$(jq -r '"\(.name) \(.id)"' <<<"$output")" "logs-100000-aaaa 9000000000"
    assert_equal "$(mock_requests '[.[] | select(.port == 8081) | .headers.authorization, .query.sig]
        | unique | tojson')" '[null,"hush="]'
    assert_equal "$(mock_requests '[.[] | select(.query.comp == "block" and .status == 201).size]
        | add')" "$(mock_requests 'last.json.size')"
    assert_equal "$(mock_requests 'last.json.workflow_job_run_backend_id')" job-2
    assert_equal "$(mock_requests '[.[].json.expires_at // empty][0]
        | (fromdate - now) / 86400 | round')" 2
}

@test "an upload whose last answer was lost finds its artifact and makes no second" {
    mock_rule '{path: "/FinalizeArtifact", times: 1, drop: true}'
    mock_rule '{path: "/FinalizeArtifact", times: 1, status: 502}'
    mock_rule '{path: "/FinalizeArtifact", status: 404, json: {msg: "not pending"}}'
    mock_rule '{path: "/ListArtifacts", skip: 1,
        json: {artifacts: [{name: "logs", database_id: "12"}]}}'
    in_mock_workflow
    run -0 --separate-stderr slurm-ci artifacts upload --json $ONE
    assert_equal "$(jq .id <<<"$output") $(mock_count POST CreateArtifact)" "12 1"
}

@test "a stale token, a full quota and a refused block are explained without secrets" {
    mock_rule '{path: "/CreateArtifact", times: 1, status: 401, json: {msg: "expired"}}'
    mock_rule '{path: "/CreateArtifact", times: 1, status: 403, json: {msg: "insufficient usage"}}'
    mock_rule '{path: "/blob", status: 403, headers: {"x-ms-error-code": "AuthenticationFailed"}}'
    in_mock_workflow
    run -1 slurm-ci artifacts upload $ONE
    assert_contains "$output" "the token ends with its workflow job"
    refute_contains "$output" "$ACTIONS_RUNTIME_TOKEN"
    run -1 slurm-ci artifacts upload $ONE
    assert_contains "$output" "storage for artifacts is full"
    run -1 slurm-ci artifacts upload $ONE
    assert_contains "$output" "AuthenticationFailed"
    refute_contains "$output" hush
}

# mock_artifacts FILTER: the repository's list; `item(ID; NAME)` is one whose bytes are in $ZIP.
mock_artifacts() {
    use_mock
    ZIP=$BATS_TEST_TMPDIR/a.zip
    python3 -c 'import random, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED) as out:
    out.writestr("dir/caf\u00e9.txt", "foreign")
    out.writestr("noise", bytes(random.randrange(256) for _ in range(20000)))' "$ZIP"
    mock_rule 'def item($id; $name): {$id, $name, $digest,
            workflow_run: {id: 1, repository_id: 1, head_repository_id: 1}};
        ['"$1"'] | {path: "/artifacts$", paged: "artifacts",
            json: {total_count: length, artifacts: .}}' \
        --arg digest "sha256:$(sha256sum "$ZIP" | cut -d' ' -f1)"
    mock_rule '{path: "/zip$", status: 302, headers: {Location: $url}}' \
        --arg url "$MOCK_OTHER_URL/blob?sig=hush"
    mock_rule '{path: "/blob", $file}' --arg file "$ZIP"
}

@test "a download that breaks off starts over from a fresh redirect, without the token" {
    mock_rule '{path: "/blob", times: 1, $file, cut: 10000}' --arg file "$BATS_TEST_TMPDIR/a.zip"
    mock_artifacts 'item(1; "any")'
    download
    assert_equal "$(ls -A; cat any/dir/café.txt)" $'any\nforeign'
    assert_equal "$(mock_count GET /zip)" 2
    assert_equal "$(mock_requests '[.[] | select(.port == 8081).headers.authorization] | add')" null
}

@test "an expired, deleted or corrupt artifact is named as such and leaves nothing" {
    mock_rule '{path: "/2/zip$", status: 410, json: {message: "Gone"}}'
    mock_artifacts 'item(1; "old") + {expired: true}, item(2; "gone"),
        item(3; "bad") + {digest: "sha256:00"}'
    run -1 download old
    assert_contains "$output" "cannot download 'old': it has expired"
    run -1 download gone
    assert_contains "$output" "expired or was deleted"
    run -1 download bad
    assert_contains "$output" "it is corrupt: its digest is"
    run -1 download bad --packed
    assert_contains "$output" "it is corrupt: its digest is"
    run -1 download none
    assert_contains "$output" "owner/repo has no artifact named 'none'"
    assert_nothing_written
}

@test "an interrupted download leaves nothing" {
    mock_rule '{path: "/blob", times: 1, $file, cut: 10000}' --arg file "$BATS_TEST_TMPDIR/a.zip"
    mock_rule '{path: "/blob", delay: 50}'
    mock_artifacts 'item(1; "any")'
    slurm-ci artifacts download --repo owner/repo 3>&- &
    wait_for 60 compgen -G '.slurm-ci-*/dir'
    kill $!
    wait_for_exit $!
    assert_status 130
    assert_nothing_written
}

@test "a fork's artifact is not taken for the latest, and its name stays text" {
    mock_artifacts 'item(1; "logs"), (item(2; "logs"), item(3; "::error::\u001b[2J ##[error]")
        | .workflow_run.head_repository_id = if .id == 2 then 2 else null end)'
    assert_equal "$(download --json | jq .id)" 1
    assert_equal "$(download logs --workflow-run 1 -o fork --json | jq .id)" 2
    run -0 slurm-ci artifacts list --repo owner/repo
    assert_contains "${lines[2]}" "from a fork"
    run -1 grep -E $'^ *::|##\\[|\e' <<<"$output"
}

@test "a long list is read only as far as needed, in whichever order it comes" {
    mock_artifacts 'range(250; 0; -1) | item(.; "a-\(.)")'
    assert_equal "$(artifact_names --limit 2) $(mock_count GET /artifacts)" "a-250 a-249 1"
    assert_equal "$(artifact_names a-3)" a-3
    mock_reset
    mock_artifacts 'range(1; 251) | item(.; "a-\(.)")'
    assert_equal "$(artifact_names --limit 2)" "a-250 a-249"
}

@test "when the server refuses a large archive, its logs alone are uploaded" {
    mock_rule '{path: "/blob", skip: 1, times: 1, status: 413}'
    in_mock_workflow
    sandbox_start
    head -c 1M /dev/urandom >large
    slurm-ci submit --artifact large --artifact-name logs -- echo said
    run -1 slurm-ci artifacts upload last
    assert_contains "$output" "HTTP 413: refused; its logs alone are uploaded as 'logs'"
    local size
    size=$(mock_requests 'map(.json.size? // empty) | last | tonumber')
    ((size > 1000 && size < 500000))
}
