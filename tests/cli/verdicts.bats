#!/usr/bin/env bats
# Each way in which a job can end gets the right verdict, and leaves nothing queued.
# backends: both

load ../support/common

setup_file() {
    sandbox_start --conf 'PartitionName=short Nodes=cpu1 MaxTime=10'
}

@test "exit 0 passes, with no accounting database" {
    run sacct
    assert_contains "$output" disabled
    run slurm-ci submit -- true
    assert_verdict passed 0
    assert_equal "$(last_result '.jobs[0].slurm.state')" COMPLETED
}

@test "exit 8 fails with 8, and a test's own 125 is no fault of the cluster" {
    run slurm-ci submit -- bash -c 'exit 8'
    assert_verdict failed 8
    run slurm-ci submit -- bash -c 'exit 125'
    assert_verdict failed 125
    assert_equal "$(last_result '.jobs[0].attempts | length')" 1
}

@test "SIGSEGV fails with 139" {
    printf '#!/bin/bash\nulimit -c 0\nkill -SEGV $$\n' >crash.sh
    run slurm-ci submit --script crash.sh
    assert_verdict failed 139
}

@test "scancel is no pass, though the script traps TERM and exits 0" {
    start_watcher submit -- bash -c "trap 'exit 0' TERM; $GATED"
    await_start
    scancel "$JOB"
    wait_for_watcher
    assert_verdict cancelled 130
}

@test "scancel while pending is no pass" {
    start_watcher submit --sbatch=--begin=now+1hour -- true
    await_queued
    scancel "$JOB"
    wait_for_watcher
    assert_verdict cancelled 130
    assert_equal "$(last_result '.jobs[0].steps[0].exit_code')" null
}

@test "a node set down is the cluster's fault" {
    start_watcher submit --infra-retries 0 -- bash -c "trap 'exit 0' TERM; $GATED"
    await_start
    scontrol update nodename="$NODE" state=down reason=test
    wait_for_watcher
    assert_verdict infrastructure 125
    assert_equal "$(last_result '.jobs[0].slurm.state')" NODE_FAIL
}

@test "a time above the partition's limit is refused, and nothing is submitted" {
    before=$(controller_requests SUBMIT)
    run slurm-ci submit -p short -t 11m -- true
    assert_status 64
    assert_contains "$output" "partition 'short' is 10m"
    assert_equal "$(controller_requests SUBMIT)" "$before"
}

@test "a reason that never clears ends the run with an explanation" {
    stand_in sbatch <<<'exec "$real" "$@"'
    run slurm-ci submit -p short -t 11m -- true
    assert_status 64
    assert_contains "$output" PartitionTimeLimit
    wait_for 60 queue_is_empty
}

@test "SIGINT, SIGTERM and SIGHUP cancel the job, and the logs are still archived" {
    for signal in INT TERM HUP; do
        rm -f started
        start_watcher submit -- bash -c "echo so far; $GATED"
        await_start
        kill "-$signal" "$WATCHER"
        wait_for_watcher
        assert_verdict cancelled 130
        assert_contains "$(last_result .reason)" "SIG$signal"
        assert_contains "$(archived_file jobs/test/steps/01-test.log)" 'so far'
        wait_for 60 job_is "$JOB" CANCELLED
    done
}

@test "the runner's cancel, which signals only the step's bash, frees the GPUs" {
    for prefix in '' exec; do
        rm -f started
        printf '%s slurm-ci submit -- bash -c %q\nexit\n' "$prefix" "$GATED" >step.sh
        GITHUB_ACTIONS=true bash -e step.sh >out 2>err 3>&- &
        step=$!
        await_start
        kill -INT "$step"
        kill -TERM "$step"
        wait_for 60 job_is "$JOB" CANCELLED
        wait_for 60 grep -q archive out
        assert_equal "$(last_result .verdict)" cancelled
    done
}

@test "after SIGKILL of the watcher the lease ends the job" {
    start_watcher submit --lease 15s -- bash -c "trap '' TERM; $GATED"
    await_start
    kill -KILL "$WATCHER"
    wait_for 60 queue_is_empty
    run slurm-ci wait last
    assert_verdict cancelled 130
    assert_contains "$(last_result .reason)" lease
}

@test "cancel ends a run that another process watches" {
    start_watcher submit -- bash -c "$GATED"
    await_start
    run slurm-ci cancel last
    assert_status 0
    wait_for_watcher
    assert_verdict cancelled 130
    wait_for 60 job_is "$JOB" CANCELLED
    run slurm-ci cancel last
    assert_status 0
}

@test "out of memory is Slurm's word, whatever the script exits with" {
    need python3
    start_watcher submit -- bash -c "trap 'exit 0' TERM; $GATED"
    await_start
    "$SUPPORT_DIR/out_of_memory.py" "$JOB"
    wait_for_watcher
    assert_verdict out_of_memory 137
}

@test "a script that is killed from outside has not failed" {
    run slurm-ci submit --infra-retries 0 -- bash -c 'kill -KILL $PPID'
    assert_verdict infrastructure 125
}

@test "a signal for the batch shell reaches a script's trap, and spares its programs" {
    printf '#!/bin/bash\ntrap "touch go" USR1\nbash -c %q &\nwait\nwait $!\n' "$GATED" >warned.sh
    start_watcher submit --script warned.sh
    await_start
    scancel --batch --signal USR1 "$JOB"
    wait_for_watcher
    assert_verdict passed 0
}
