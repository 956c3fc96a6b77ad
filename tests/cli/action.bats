#!/usr/bin/env bats
# The action on a real Slurm: under act, and under the runner's signals, which act does not send.
# shellcheck disable=SC2016

load ../support/common
load ../support/forge
load ../support/action

setup_file() {
    forge_isolate gitea act node || return 0
    gitea_start
    sandbox_start
}

setup() {
    forge_setup
}

teardown_file() {
    sandbox_stop
    forge_stop
}

# run_act STEP...: a workflow whose job has a checkout and those steps, each as YAML on one line.
run_act() {
    git init -q
    git remote add origin "$GITHUB_SERVER_URL/cp2k/dbcsr.git"
    mkdir -p .github/workflows
    cp -r "$ACTION_DIR" action
    printf '{on: push, jobs: {gpu: {runs-on: self-hosted, steps: [%s]}}}\n' \
        "{uses: actions/checkout@v5}$(printf ', %s' "$@")" >.github/workflows/gpu.yml
    commit_all >/dev/null
    UPLOADS=$BATS_TEST_TMPDIR/uploads
    ACT_DISABLE_VERSION_CHECK=1 DOCKER_HOST=unix://$HOME/none run act push \
        -P self-hosted=-self-hosted --artifact-server-path "$UPLOADS" \
        --artifact-server-addr 127.0.0.1 --no-cache-server --action-offline-mode \
        --container-daemon-socket - -s GITHUB_TOKEN=none --env "GITHUB_API_URL=$GITHUB_API_URL"
}

# uploaded NAME PATH: a file of the archive that act's server has under that name.
uploaded() {
    local folder
    folder=$(mktemp -d "$BATS_TEST_TMPDIR/uploaded.XXXXXX")
    python3 -m zipfile -e "$UPLOADS/1/$1/$1.zip" "$folder"
    tar -xzOf "$folder/logs.tar.gz" --wildcards "$2"
}

@test "under act, a green workflow sets the outputs and uploads each step's logs" {
    echo 'jobs: {unit: {steps: [{name: build, run: "true"}, {name: test, run: echo fine}]}}' \
        >.slurm-ci.yml
    run_act '{id: s, uses: ./action, with: {name: after, token: ""}}' \
        '{uses: ./action, with: {name: after, command: echo twin, token: ""}}' \
        '{run: "echo got ${{steps.s.outputs.verdict}} ${{steps.s.outputs.test_rc}}."}' \
        '{run: "echo ${{steps.s.outputs.artifact_name}} >'"$HOME"'/name"}'
    assert_status 0
    assert_contains "$output" "| got passed 0."
    assert_contains "$(<"$HOME/name")" dbcsr-after-1-
    assert_equal "$(uploaded "$(<"$HOME/name")" 'jobs/unit/steps/*')" fine
    assert_equal "$(find "$UPLOADS" -name '*.zip' | wc -l)" 2
}

@test "under act, a red workflow fails and uploads, and the job cannot set an output" {
    printf 'echo "::set-output name=forged::yes"\nexit 8\n' >test.sh
    run_act '{id: s, uses: ./action, with: {command: sh test.sh, artifact-name: red, token: ""}}' \
        '{if: always(), run: "echo got ${{steps.s.outputs.test_rc}}${{steps.s.outputs.forged}}."}'
    assert_status 1
    assert_contains "$output" "| got 8."
    assert_equal "$(uploaded red result.json | jq -r .verdict)" failed
}

in_gitea_workflow() {
    gitea_repo "r$BATS_TEST_NUMBER"
    gitea_runtime
}

queue_is() {
    [[ $(squeue -h -o %T) == "$1" ]]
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
    wait $! || status=$?
    assert_status 130
    assert_equal "$(action_output verdict)" cancelled
    wait_for 30 queue_is ""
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
    wait_for 30 queue_is ""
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
    scontrol update "job=$job" StartTime=now
    wait $!
    assert_equal "$(action_output job_id)" "$job"
    action_post
    assert_equal "$(uploaded_verdict)" passed
}

@test "the post step leaves a detached run alone" {
    action_setup command=true detach=true args=--sbatch=--begin=now+1hour
    action_main
    run -0 action_post
    assert_equal "$output" ""
    queue_is PENDING
    slurm-ci cancel "$(action_output run)"
}

@test "a nightly's logs are uploaded too" {
    echo 'jobs: {night: {steps: [{name: test, run: exit 3}]}}' >.slurm-ci.yml
    in_gitea_workflow
    action_setup subcommand=nightly artifact-name=night
    run -3 action_main
    assert_equal "$(action_output test_rc) $(action_output artifact_name)" "3 night"
    action_post
    assert_equal "$(uploaded_verdict)" failed
}
