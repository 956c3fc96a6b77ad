#!/usr/bin/env bats
# Artifacts that are one file and no zip, as a run's page is.

load ../support/common
load ../support/github
load ../support/artifacts
load ../support/action

ONE=20260101-100000-aaaa
TWO=20260101-100001-bbbb

setup_file() {
    isolate_network || return 0
    mock_start --script "$SUPPORT_DIR/mock_artifacts.py"
}

setup() {
    local run
    github_setup
    use_mock
    ACTIONS_RUNTIME_TOKEN=e30.$(printf '{"scp": "Actions.Results:77:job"}' | base64 -w0).x
    export ACTIONS_RUNTIME_TOKEN ACTIONS_RESULTS_URL=$MOCK_URL/ GITHUB_RUN_ID=77
    for run in $ONE $TWO; do
        stored_run "$run" null logs
        echo "<p>$run" >"$SLURM_CI_HOME/runs/$run/report.html"
    done
}

download() {
    slurm-ci artifacts download --repo owner/repo "$@"
}

@test "a page goes up as it is, once, and beside another of its name" {
    slurm-ci artifacts upload --report $ONE
    slurm-ci artifacts upload --report $TWO
    slurm-ci artifacts upload --report $TWO
    assert_equal "$(mock_requests '.[].json | select(.version?) | [.name, .version, .mime_type]
        | join(" ")')" $'report-logs.html 7 text/html\nreport-logs-100001-bbbb.html 7 text/html'
    assert_equal "$(mock_requests '[.[].headers["x-ms-blob-content-type"] // empty] | unique[]')" \
        text/html
    download report-logs.html -o one
    download report-logs-100001-bbbb.html --packed
    assert_equal "$(cat one/report-logs.html report-logs-100001-bbbb.html)" "<p>$ONE"$'\n'"<p>$TWO"
}

@test "the artifact of a workflow run is its archive, also where the page is newer" {
    slurm-ci artifacts upload $ONE
    slurm-ci artifacts upload --report $ONE
    download --workflow-run 77 -o by-run
    download -o newest
    assert_log by-run $ONE
    assert_log newest $ONE
    assert_contains "$(slurm-ci artifacts list --repo owner/repo)" report-logs.html
}

# serve NAME TYPE FILE [DISPOSITION]: the repository's only artifact.
serve() {
    mock_reset
    mock_rule '{path: "/artifacts$", json: {total_count: 1, artifacts: [{id: 1, $name, $digest}]}}' \
        --arg name "$1" --arg digest "sha256:$(sha256sum "$3" | cut -d ' ' -f 1)"
    mock_rule '{path: "/zip$", $file, headers: {"Content-Type": $type, "Content-Disposition": $how}}' \
        --arg file "$PWD/$3" --arg type "$2" --arg how "${4-}"
}

@test "of other uploaders' files, archives are unpacked and the rest are saved" {
    echo text | tee plain | gzip >plain.gz
    : >empty
    tar -czf plain.tar.gz plain
    python3 -m zipfile -c plain.zip plain
    serve all.tar.gz application/gzip plain.tar.gz
    download -o a
    serve v1.2 zip plain.zip
    download -o b
    serve v1.2 application/octet-stream plain.zip 'attachment; filename="v1.2.zip"'
    download -o c
    assert_equal "$(cat {a,b,c}/plain | xargs)" "text text text"

    serve data.csv.gz application/gzip plain.gz
    download -o d
    serve LICENSE application/octet-stream plain 'attachment; filename=LICENSE'
    download -o d
    serve ../empty.txt text/plain empty
    download -o d
    assert_equal "$(cd d && zcat data.csv.gz && cat LICENSE _.-empty.txt)" $'text\ntext'
}

@test "a file that is corrupt or would replace another is refused" {
    echo text >plain
    serve plain.txt text/plain plain
    echo mine >plain.txt
    run -1 download -o .
    assert_equal "$(<plain.txt)" mine
    echo other >plain
    run -1 download -o new
    assert_contains "$output" "it is corrupt"
    [[ ! -e new ]]
}

@test "where the page is refused, the action warns once and still uploads the logs" {
    need node
    mock_rule '{has: "mime_type", status: 400, json: {msg: "unknown field"}}'
    stand_in slurm-ci <<SH
[[ \$1 == submit ]] || exec "\$real" "\$@"
printf 'run=$ONE\nverdict=failed\n' >>"\$GITHUB_OUTPUT"
exit 8
SH
    action_setup upload-report=true
    run -8 action_main
    assert_contains "$output" "::warning title=slurm-ci::report.html was not uploaded"
    assert_equal "$(workflow_output artifact-url)" "$MOCK_URL/owner/repo/actions/runs/77/artifacts/1"
    assert_prints_nothing action_post
}
