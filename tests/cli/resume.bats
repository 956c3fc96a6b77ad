#!/usr/bin/env bats
# Taking a run up again: snapshots, keys, and a watcher that is killed at any moment.
# backends: both

load ../support/common

setup_file() {
    sandbox_start
}

@test "a snapshot has the ignored files, lacks .git, and frees the folder at once" {
    mkdir .git build
    echo build >.gitignore
    echo old >build/input
    slurm-ci submit --detach --snapshot --sbatch=--begin=now+1hour -- bash -c 'cat build/input; ls -d .git*'
    rm -r build
    start_pending_job
    assert_equal "$(slurm-ci wait last)" $'old\n.gitignore'
}

@test "the same command with a key takes over the job and its log, once" {
    job="cd '$PWD'; echo early; $GATED; echo late"
    start_watcher submit --key k -- bash -c "$job"
    await_start
    kill -KILL "$WATCHER"
    start_watcher submit --key k -- bash -c "$job"
    wait_for 60 grep -q 'taking over' err
    touch go
    wait_for_watcher
    assert_verdict passed 0
    assert_equal "$output" $'early\nlate'
    assert_equal "$(wc -l <started)" 1
    slurm-ci submit --key k -- bash -c "$job"
    assert_equal "$(wc -l <started)" 2
}

@test "a key takes over neither another plan nor a run whose lease has ended it" {
    job="cd '$PWD'; $GATED"
    start_watcher submit --key k --lease 15s -- bash -c "$job"
    await_start
    kill -KILL "$WATCHER"
    run slurm-ci submit --key k -- false
    assert_verdict failed 1
    wait_for 60 queue_is_empty
    touch go
    run slurm-ci submit --key k -- bash -c "$job"
    assert_verdict passed 0
}

@test "a sandbox's run is not carried on in another cluster" {
    slurm-ci sandbox -- slurm-ci submit --detach --sbatch=--begin=now+1hour -- true
    before=$(controller_requests)
    run slurm-ci wait last
    assert_verdict infrastructure 125
    assert_contains "$(last_result .reason)" 'sandbox ended'
    assert_equal "$(controller_requests)" "$before"
}

@test "killed at random moments, every job runs once and every verdict is right" {
    need python3
    "$SUPPORT_DIR/kill_watchers.py" "${SLURM_CI_TEST_KILLS:-12}" "${SLURM_CI_TEST_SEED:-1}"
}
