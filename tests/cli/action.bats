#!/usr/bin/env bats
# The action on a real Slurm and Gitea, without a runner; runner*.bats have GitHub's own.

load ../support/common
load ../support/github
load ../support/action

setup_file() {
    isolate_network gitea node || return 0
    gitea_start
    sandbox_start
}

in_gitea_workflow() {
    gitea_repo "r$BATS_TEST_NUMBER"
    gitea_runtime
}

uploaded_verdict() {
    slurm-ci artifacts download --repo "$GITHUB_REPOSITORY" -o "$HOME/logs"
    jq -r .verdict "$HOME/logs/result.json"
}

@test "the runner's first signal frees the cluster, and the logs are uploaded" {
    in_gitea_workflow
    action_setup 'command=echo begun; touch started; sleep 300'
    action_start
    wait_for 60 test -e started
    kill -INT $!
    wait_for_exit $!
    assert_status 130
    assert_equal "$(workflow_output verdict)" cancelled
    wait_for 60 queue_is_empty
    action_post
    assert_equal "$(uploaded_verdict)" cancelled
    assert_contains "$(cat "$HOME"/logs/jobs/test/steps/*)" begun
    assert_contains "$(<"$GITHUB_STEP_SUMMARY")" "/actions/runs/$GITHUB_RUN_ID/artifacts/"
}

# Starts a step whose job waits in the queue, and stops its slurm-ci, which is then $CHILD.
start_and_freeze() {
    action_start
    wait_for 60 queue_is PENDING
    CHILD=$(pgrep -P $!)
    kill -STOP "$CHILD"
}

@test "after the whole cancel sequence has killed the step, the post step frees the cluster" {
    in_gitea_workflow
    action_setup command=true args=--sbatch=--begin=now+1hour
    start_and_freeze
    kill -INT $!
    kill -TERM $!
    kill -KILL $!
    wait $! || true
    kill -KILL "$CHILD"
    queue_is PENDING
    action_post
    wait_for 60 queue_is_empty
    assert_equal "$(uploaded_verdict)" cancelled
}

@test "with a key, a re-run takes over the job that a dead runner left in the queue" {
    local inputs=(command=true key=gpu args=--sbatch=--begin=now+1hour) job
    in_gitea_workflow
    action_setup "${inputs[@]}"
    GITHUB_RUN_ATTEMPT=1 start_and_freeze
    kill -KILL "$CHILD" $!
    wait $! || true
    job=$(squeue -h -o %i)

    action_setup "${inputs[@]}"
    GITHUB_RUN_ATTEMPT=2 action_start
    wait_for 60 grep -rqs ^run "$RUNNER_TEMP"
    start_pending_job
    wait $!
    assert_equal "$(workflow_output job_id)" "$job"
    action_post
    assert_equal "$(uploaded_verdict)" passed
}

@test "the post step leaves a detached run alone" {
    action_setup command=true detach=true args=--sbatch=--begin=now+1hour
    action_main
    run action_post
    assert_no_output
    queue_is PENDING
    slurm-ci cancel "$(workflow_output run)"
}

@test "a nightly's logs are uploaded too" {
    echo 'jobs: {night: {steps: [{name: test, run: exit 3}]}}' >.slurm-ci.yml
    in_gitea_workflow
    action_setup subcommand=nightly artifact-name=night
    run -3 action_main
    assert_equal "$(workflow_output test_rc) $(workflow_output artifact_name)" "3 night"
    action_post
    assert_equal "$(uploaded_verdict)" failed
}

@test "a comparison is one artifact with both sides" {
    echo 'jobs: {fix: {steps: [{name: test, run: test -e fixed}]}}' >.slurm-ci.yml
    gitea_repo compared
    commit_all Broken
    touch fixed
    gitea_runtime
    action_setup subcommand=compare 'args=HEAD~1 HEAD --expect red-green' jobs=fix
    action_main
    action_post
    assert_equal "$(uploaded_verdict)" passed
    ls "$HOME"/logs/{before,after}/fix/script.sh "$HOME/logs/report.html"
}
