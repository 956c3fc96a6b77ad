#!/usr/bin/env bats
# Workflows that run to their end under GitHub's own runner, on a real Slurm.
# lab: runner
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/runner

@test "a green workflow sets the outputs, reports, and uploads each step's logs" {
    echo 'jobs: {unit: {steps: [{name: build, run: "true"}, {name: test, run: echo fine}]}}' \
        >.slurm-ci.yml
    workflow "{id: s, uses: $ACTION, with: {name: after}}" \
        "{uses: $ACTION, with: {name: after, command: env}}"
    push
    run_workflow succeeded
    assert_equal "$(step_output verdict) $(step_output test_rc)" "passed 0"
    assert_equal "$(job .annotations)" "[]"
    assert_equal "$(on_commit slurm-ci{,/unit}" (after)")" "success success"
    assert_equal "$(mock_state '[.statuses[].target_url | sub("#.*"; "")] | unique[]')" \
        "$GITHUB_SERVER_URL/owner/repo/actions/runs/77"
    assert_contains "$(step_output artifact_name)" repo-after-77-
    assert_equal "$(uploaded "$(step_output artifact_name)" 'jobs/unit/steps/*')" fine
    assert_equal "$(artifact_names | wc -w)" 2
    # The second job printed its environment.
    assert_contains "$(job_log)" SLURM_JOB_ID=
    run -1 grep -E '^(GITHUB_TOKEN|ACTIONS_|INPUT_|RUNNER_TRACKING_ID)' <(job_log)
}

@test "a red workflow fails and uploads, and its job gives the runner no command" {
    cat >test.sh <<'SH'
echo "::set-output name=forged::yes"
printf 'x ##[error]forged\r  ::warning::forged\n' >&2
exit 8
SH
    workflow "{id: s, uses: $ACTION, with: {command: sh test.sh, artifact-name: red}}"
    push
    run_workflow failed
    assert_equal "$(step_output test_rc) $(step_output forged)" "8 null"
    assert_equal "$(job '.annotations[].title')" "slurm-ci: Failed"
    assert_equal "$(on_commit slurm-ci{,/test})" "failure failure"
    assert_equal "$(uploaded red result.json | jq -r .verdict)" failed
}

@test "the legs of a matrix keep their own verdicts and artifacts" {
    local green
    workflow "{id: s, uses: $ACTION, with: {name: '\${{ matrix.leg }}', artifact-name: logs,
        command: 'test \${{ matrix.leg }} = green'}}"
    push
    runner_start '{"leg": "green"}' login1
    green=("$JOB" "$RUNNER")
    runner_start '{"leg": "red"}' login2
    runner_ends failed
    JOB=${green[0]} RUNNER=${green[1]} runner_ends succeeded
    assert_equal "$(on_commit slurm-ci{,/test}" ("{green,red}")")" \
        "success failure success failure"
    assert_equal "$(for name in $(artifact_names); do
        uploaded "$name" result.json | jq -r .verdict
    done | sort)" $'failed\npassed'
}

@test "a re-run's verdict replaces the first, and both keep their logs" {
    workflow "{id: s, uses: $ACTION, with: {command: test -e ~/mended}}"
    push
    run_workflow failed
    local first
    first=$(step_output artifact_name)
    touch ~/mended
    GITHUB_RUN_ATTEMPT=2 run_workflow succeeded
    assert_equal "$(on_commit slurm-ci{,/test})" "success success"
    assert_equal "$(uploaded "$first" result.json | jq -r .verdict)" failed
    assert_equal "$(uploaded "$(step_output artifact_name)" result.json | jq -r .verdict)" passed
}

@test "a later job that downloads all artifacts finds the archive at the top of its folder" {
    workflow "{uses: $ACTION, with: {command: echo fine}}"
    push
    run_workflow succeeded
    workflow "{uses: actions/download-artifact@v8, with: {path: $HOME/got}}"
    run_workflow succeeded
    assert_equal "$(tar -xzOf ~/got/logs.tar.gz --wildcards 'jobs/test/steps/*')" fine
    gh_mock run download 77 --dir ~/all
    cmp ~/got/logs.tar.gz ~/all/*/logs.tar.gz
}
