#!/usr/bin/env bats
# A workflow under GitHub's own runner, where neither side has slurm-ci and the runner has no Slurm.
# lab: runner
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/runner
load ../support/ssh
load ../support/tarball

setup_file() {
    isolate_network node gh actions-runner actions-artifact sshd ssh || return 0
    mock_start --script "$SUPPORT_DIR/mock_artifacts.py"
    sandbox_start
    sshd_start
    mkdir "$BATS_FILE_TMPDIR/server"
    server_start releases http://127.0.0.1:8099/ \
        python3 -m http.server --bind 127.0.0.1 --directory "$BATS_FILE_TMPDIR/server" 8099
}

# start_over_ssh STEPS: of the job file's only job.
start_over_ssh() {
    ssh_setup
    far_without_slurm_ci
    unset SLURM_CI_SSH SLURM_CI_SSH_COMMAND
    publish_release "$BATS_FILE_TMPDIR/server"
    export GITHUB_SERVER_URL=http://github.localhost:8099
    cp "$SOURCE_DIR/configure.ac" "$ACTIONS/owner/slurm-ci/"
    echo "jobs: {t: {steps: '$1'}}" >.slurm-ci.yml
    workflow "$(jq -cn --arg uses "$ACTION" --rawfile key "$SSH_DIR/key" \
        --arg ssh "ssh://$(id -un)@127.0.0.1:$SSH_PORT" \
        --arg hosts "[127.0.0.1]:$SSH_PORT $(<"$SSH_DIR/host.pub")" \
        '{id: "s", $uses, with: {$ssh, "ssh-key": $key, "ssh-known-hosts": $hosts, send: "data"}}')"
    printf '%s\n' data "$WORKFLOW" >.gitignore
    sed -i '/"id":"s"/i\    - run: echo ignored >data' "$WORKFLOW"
    push
    PATH=$(path_without_slurm_ci) SLURM_CONF=/nonexistent SLURM_CI_SANDBOX='' runner_start
}

assert_key_gone() {
    run -1 grep -rlF -- "$(sed -n 3p "$SSH_DIR/key")" "$BATS_TEST_TMPDIR/login1" "$HOME"
}

@test "three inputs make a green commit, with its logs" {
    start_over_ssh 'cat data'
    runner_ends succeeded
    assert_equal "$(step_output verdict) $(job .annotations)" "passed []"
    assert_equal "$(on_commit slurm-ci/t)" success
    assert_equal "$(uploaded "$(step_output artifact_name)" 'jobs/t/steps/*')" ignored
    cmp "$BUILD_DIR/slurm-ci" "$FAR"/.local/opt/*/bin/slurm-ci
    assert_key_gone
}

@test "when the step is killed, the post step cancels over ssh, uploads and removes the key" {
    local pid
    start_over_ssh "echo begun; touch $FAR/started; sleep 600"
    wait_for 240 test -e "$FAR/started"
    pid=$RUNNER
    until [[ $(ps -o comm= "$pid") == slurm-ci ]]; do
        pid=$(pgrep -o -P "$pid")
    done
    wait_for 60 grep -rqs '^run' "$BATS_TEST_TMPDIR"/login1/_temp/slurm-ci-*/out
    kill -KILL "$(($(ps -o ppid= "$pid")))" "$pid"
    runner_ends failed
    wait_for 60 queue_is_empty
    assert_equal "$(far status --json last | jq -r .verdict) $(on_commit slurm-ci/t)" "cancelled error"
    assert_equal "$(uploaded "$(artifact_names)" result.json | jq -r .verdict)" cancelled
    assert_key_gone
}
