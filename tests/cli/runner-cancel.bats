#!/usr/bin/env bats
# Each way in which GitHub's own runner ends a workflow early, on a real Slurm.
# lab: runner
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/runner

# start_long_job STEP: returns once the Slurm job runs.
start_long_job() {
    echo 'jobs: {long: {steps: "echo begun; touch ~/started; sleep 600"}}' >.slurm-ci.yml
    workflow "$@"
    push
    runner_start
    wait_for 120 test -e ~/started
}

# The process of slurm-ci that watches the run.
watcher() {
    local pid=$RUNNER
    until [[ $(ps -o comm= "$pid") == slurm-ci ]]; do
        pid=$(pgrep -o -P "$pid") || return
    done
    echo "$pid"
}

assert_cancelled() {
    wait_for 60 queue_is_empty
    assert_equal "$(last_result .verdict) $(on_commit slurm-ci{,/long})" "cancelled error error"
}

assert_cancelled_and_uploaded() {
    assert_cancelled
    assert_equal "$(uploaded "$(artifact_names)" result.json | jq -r .verdict)" cancelled
}

@test "a cancel ends a running job, and its logs are uploaded" {
    start_long_job "{id: s, uses: $ACTION}"
    kill -USR1 "$RUNNER"
    runner_ends canceled
    assert_cancelled_and_uploaded
    assert_contains "$(uploaded "$(artifact_names)" 'jobs/long/steps/*')" begun
    assert_contains "$(<"$JOB/summary.md")" /actions/runs/77/artifacts/1
}

@test "a cancel takes a waiting job out of the queue" {
    echo 'jobs: {long: {slurm: {begin: now+1hour}, steps: "true"}}' >.slurm-ci.yml
    workflow "{uses: $ACTION}"
    push
    runner_start
    wait_for 120 queue_is PENDING
    kill -USR1 "$RUNNER"
    runner_ends canceled
    assert_cancelled_and_uploaded
}

@test "a step's time limit ends the job" {
    echo 'jobs: {long: {steps: sleep 600}}' >.slurm-ci.yml
    workflow "{uses: $ACTION, timeout-minutes: 1}"
    push
    run_workflow failed
    assert_contains "$(job '.annotations[].message')" "has timed out"
    assert_cancelled_and_uploaded
}

@test "where the runner has to kill the step, the post step ends the job" {
    start_long_job "{uses: $ACTION}"
    kill -STOP "$(watcher)"
    kill -USR1 "$RUNNER"
    runner_ends canceled
    assert_cancelled_and_uploaded
}

is_uploading() {
    (($(mock_count PUT /store/) > 0))
}

@test "a cancel during the upload leaves the verdict, and the post step uploads again" {
    mock_rule '{method: "PUT", path: "/store/", times: 1, delay: 300}'
    workflow "{uses: $ACTION, with: {command: 'true'}}"
    push
    runner_start
    wait_for 120 is_uploading
    kill -USR1 "$RUNNER"
    runner_ends canceled
    assert_equal "$(on_commit slurm-ci{,/test})" "success success"
    assert_equal "$(uploaded "$(artifact_names)" result.json | jq -r .verdict)" passed
}

@test "a cancel reaches slurm-ci in a plain step, also without exec" {
    start_long_job '{run: "slurm-ci submit; echo after", env: {GITHUB_TOKEN: "${{ github.token }}"}}'
    kill -USR1 "$RUNNER"
    runner_ends canceled
    assert_cancelled
}

@test "stopping the runner's service ends the job, and leaves the logs in the local store" {
    start_long_job "{uses: $ACTION}"
    kill -USR2 "$RUNNER"
    wait_for 240 process_gone "$RUNNER"
    assert_cancelled
    assert_equal "$(mock_count POST CreateArtifact)" 0
    slurm-ci artifacts download -o ~/logs
    assert_contains "$(cat ~/logs/jobs/long/steps/*)" begun
}

@test "with a key, a re-run takes over the job that a dead runner left in the queue" {
    local pid id
    echo 'jobs: {long: {slurm: {begin: now+1hour}, steps: "true"}}' >.slurm-ci.yml
    workflow "{id: s, uses: $ACTION, with: {key: 'gpu-\${{ github.run_id }}'}}"
    push
    runner_start
    wait_for 120 queue_is PENDING
    id=$(squeue -h -o %i) pid=$(watcher)
    # As when the host goes down: no process sees another one end.
    kill -STOP "$pid" "$(ps -o ppid= "$pid" | xargs)" "$(pgrep -P "$RUNNER")"
    kill -KILL "$pid" "$(ps -o ppid= "$pid" | xargs)" "$RUNNER"

    GITHUB_RUN_ATTEMPT=2 runner_start
    wait_for 120 watcher
    start_pending_job
    runner_ends succeeded
    assert_equal "$(step_output job_id) $(on_commit slurm-ci{,/long})" "$id success success"
    assert_equal "$(uploaded "$(artifact_names)" result.json | jq -r .verdict)" passed
}
