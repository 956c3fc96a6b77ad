#!/usr/bin/env bats
# A controller that is away, and what Slurm does only on its own slow clock.
# lab: libslurm commands

load ../support/common

@test "a controller that is away for 30 s changes no verdict" {
    sandbox_start
    start_watcher submit -- bash -c "$GATED; exit 8"
    await_start
    controller_stop
    touch go
    sleep 30
    refute_contains "$(cat err)" archive
    controller_start
    wait_for_watcher
    assert_verdict failed 8
    assert_equal "$(wc -l <started)" 1
}

@test "a controller that is frozen during sbatch does not get the test twice" {
    sandbox_start
    controller_freeze
    start_watcher submit -- bash -c 'echo ran >>ran'
    wait_for 60 grep -q 'does not answer' err
    controller_thaw
    wait_for_watcher
    assert_verdict passed 0
    wait_for 60 queue_is_empty
    assert_equal "$(cat ran)" ran
}

@test "a controller that stays away is the cluster's fault, never a pass" {
    sandbox_start
    site_file 'controller-timeout: 1s'
    start_watcher submit -- bash -c "$GATED"
    await_start
    controller_freeze
    touch go
    wait_for_watcher
    controller_thaw
    assert_verdict infrastructure 125
    assert_contains "$(last_result .reason)" 'has not answered'
}

@test "a cancel reaches the job though the controller is away" {
    sandbox_start
    start_watcher submit -- bash -c "trap 'touch ended; exit' TERM; $GATED"
    await_start
    controller_stop
    kill -TERM "$WATCHER"
    wait_for_watcher
    assert_status 130
    wait_for 60 test -e ended
}

@test "status changes nothing, whether the controller answers or not" {
    sandbox_start
    state() { find "$SLURM_CI_HOME" -printf '%p %s %T@ %C@\n' | sort; }
    slurm-ci submit --detach --sbatch=--begin=now+1hour -- true
    before=$(state)
    slurm-ci status last
    controller_stop
    slurm-ci status last
    slurm-ci status
    controller_start
    assert_equal "$(state)" "$before"
}
