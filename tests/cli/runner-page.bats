#!/usr/bin/env bats
# What GitHub's own runner makes of a run for the workflow's page: log, annotations and artifacts.
# lab: runner
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/runner

RUN_URL=http://github.localhost/owner/repo/actions/runs/77

# What follows the last line of the job's output, outside any folded group. The runner may put a
# line of progress, which went to standard error earlier, anywhere.
unfolded_end() {
    job_log | awk '/^slurm-ci: job / { next }
        /^##\[group\]/ { folded = 1 } $0 == "20000" { text = "" }
        !folded { text = text $0 "\n" } /^##\[endgroup\]/ { folded = 0 } END { print text }'
}

@test "the verdict, its table and later messages follow a long log, unfolded" {
    local step
    echo 'jobs: {unit: {steps: [{name: loud, run: "seq 20000; exit 8"}]}}' >.slurm-ci.yml
    for step in '{run: exec slurm-ci submit}' "{uses: $ACTION}"; do
        workflow "$step"
        push
        run_workflow failed
        assert_contains "$(unfolded_end)" "$(slurm-ci status last | sed '/^Workspaces/,$d')"
    done
    assert_contains "$(unfolded_end)" "slurm-ci: uploaded 'repo-77-"
}

# A project in the folder gpu, where one test fails in two jobs.
write_failing_project() {
    mkdir -p gpu/tests
    cat >gpu/tests/report.xml <<'XML'
<testsuite><testcase name="adds" file="./tests/add.cu" line="7"><failure message="2 is not 3"/>
</testcase></testsuite>
XML
    cat >gpu/.slurm-ci.yml <<'YAML'
jobs:
  one:
    steps: &steps
      - {run: 'cp tests/report.xml "$SLURM_CI_OUT"', junit: $SLURM_CI_OUT/report.xml}
  two: {steps: *steps, allow-failure: true}
YAML
}

# Those of the workflow and those of check runs.
annotated_places() {
    job '.annotations[] | select(.message == "2 is not 3") | "\(.path):\(.startLine)"'
    mock_state '.checks[].annotations[] | "\(.path):\(.start_line)"'
}

@test "a failed test is annotated once, by its path from the top of the repository" {
    write_failing_project
    workflow '{uses: actions/checkout@v5, with: {path: source}}' \
        "{uses: $ACTION, with: {working-directory: source/gpu, key: snapshot}}"
    push
    run_workflow failed
    assert_equal "$(annotated_places)" gpu/tests/add.cu:7
}

@test "that holds for a token that may write only checks" {
    mock_rule '{method: "POST", path: "/statuses/", status: 403,
        json: {message: "Resource not accessible by integration"}}'
    write_failing_project
    workflow "{uses: $ACTION, with: {working-directory: gpu, jobs: one}}"
    push
    run_workflow failed
    assert_equal "$(mock_state '.checks[] | select(.name == "slurm-ci/one").conclusion')" failure
    assert_equal "$(annotated_places)" gpu/tests/add.cu:7
}

@test "the page is uploaded unzipped, the summary links to it and the logs, and later steps can" {
    workflow "{id: s, uses: $ACTION, with: {command: exit 8, artifact-name: logs,
        upload-report: true}}" \
        "{if: always(), uses: actions/download-artifact@v8, with: {path: $HOME/got}}" \
        "{if: always(), run: 'echo \"\${{ steps.s.outputs.artifact-url }}\" >~/url'}"
    push
    run_workflow failed
    assert_equal "$(artifact_names)" "logs report-logs.html"
    tar -xzOf ~/got/logs/logs.tar.gz report.html | cmp - ~/got/report-logs.html/report-logs.html
    assert_equal "$(<~/url) $(step_output report-url)" "$RUN_URL/artifacts/2 $RUN_URL/artifacts/1"
    assert_equal "$(head -n 1 "$JOB/summary.md")" \
        "[Report]($RUN_URL/artifacts/1) · [Logs of run $(step_output run)]($RUN_URL/artifacts/2)"
    assert_contains "$(<"$JOB/summary.md")" Failed

    slurm-ci artifacts download --repo owner/repo --workflow-run 77 -o ~/logs
    assert_equal "$(jq .exit_code ~/logs/result.json)" 8
    slurm-ci artifacts download --repo owner/repo report-logs.html -o ~/page
    cmp ~/page/report-logs.html ~/logs/report.html
}

@test "a later step can still upload under the artifact's name" {
    workflow "{id: s, uses: $ACTION, with: {command: 'true'}}" \
        '{uses: actions/upload-artifact@v6, with: {name: "${{ steps.s.outputs.artifact_name }}",
            path: "${{ steps.s.outputs.archive }}"}}'
    push
    run_workflow succeeded
    assert_equal "$(artifact_names)" "$(step_output artifact_name) $(step_output artifact_name)-2"
}

@test "the release's action uploads one artifact, as it did" {
    tar -xzf "$SOURCE_DIR"/tests/data/released/*/files.tar.gz -C "$HOME" work/action
    ln -sfn ~/work/action "$ACTIONS/owner/slurm-ci/contrib/action"
    workflow "{id: s, uses: $ACTION, with: {command: exit 8}}"
    push
    run_workflow failed
    assert_equal "$(artifact_names) $(step_output test_rc)" "$(step_output artifact_name) 8"
    assert_equal "$(uploaded "$(artifact_names)" result.json | jq -r .verdict)" failed
    assert_equal "$(on_commit slurm-ci{,/test})" "failure failure"
}
