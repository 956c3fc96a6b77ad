#!/usr/bin/env bats
# A cluster that misbehaves: odd sbatch answers, failing nodes, preemption and waiting.
# backends: both

load ../support/common

setup_file() {
    printf '#!/bin/sh\n! rm "$0.fails" 2>/dev/null\n' >"$BATS_FILE_TMPDIR/prolog"
    chmod +x "$BATS_FILE_TMPDIR/prolog"
    sandbox_start --conf "Prolog=$BATS_FILE_TMPDIR/prolog" \
        --conf PreemptType=preempt/partition_prio --conf PreemptMode=cancel \
        --conf 'PartitionName=cancels Nodes=gpu1 PriorityTier=1 PreemptMode=cancel' \
        --conf 'PartitionName=requeues Nodes=gpu1 PriorityTier=1 PreemptMode=requeue' \
        --conf 'PartitionName=urgent Nodes=gpu1 PriorityTier=9 PreemptMode=off'
}

assert_runs_once() {
    rm -f ran
    run slurm-ci submit -- bash -c 'echo ran >>ran'
    assert_verdict passed 0
    wait_for 60 queue_is_empty
    assert_equal "$(cat ran)" ran
    assert_equal "$(last_result '.jobs[0].attempts | length')" 1
}

@test "the test runs once whatever sbatch prints, and though it fails after queueing" {
    stand_in sbatch <<<'source "$here/behaviour"'
    for behaviour in \
        'echo "Welcome, user 4711"; echo 2026 >&2; "$real" "$@"' \
        'echo "$("$real" "$@");cluster"' \
        '"$real" "$@" >/dev/null' \
        '"$real" "$@" >/dev/null; echo "sbatch: error: the wrapper broke" >&2; exit 1' \
        '[[ -e $here/tried ]] && exec "$real" "$@"; touch "$here/tried"; kill -KILL $$'; do
        echo "$behaviour" >behaviour
        assert_runs_once
    done
}

@test "an sbatch that never gets an answer is the cluster's fault" {
    stand_in sbatch <<<'echo "sbatch: error: Socket timed out on send/recv operation" >&2; exit 1'
    run slurm-ci submit -- true
    assert_verdict infrastructure 125
    assert_contains "$output" 'Socket timed out'
}

@test "a failed node is left for another, now and in later runs, and every log is kept" {
    start_watcher submit -p v100 --gpus-per-node 4 -- bash -c "echo on \$SLURMD_NODENAME; $GATED"
    await_start
    bad=$NODE
    scontrol update nodename="$bad" state=down reason=test
    await_start 2
    scontrol update nodename="$bad" state=idle
    touch go
    wait_for_watcher
    assert_verdict passed 0
    [[ $NODE != "$bad" ]]
    assert_equal "$(last_result '[.jobs[0].attempts[].verdict] | @csv')" '"infrastructure","passed"'
    assert_contains "$(archived_file jobs/test/attempt-1/steps/01-test.log)" "on $bad"
    assert_equal "$(archived_file jobs/test/steps/01-test.log)" "on $NODE"

    excluded='scontrol show job $SLURM_JOB_ID | grep -o "ExcNodeList=[^ ]*"'
    assert_equal "$(slurm-ci submit -p v100 -- bash -c "$excluded")" "ExcNodeList=$bad"
    # A job that cannot do without that node still runs.
    assert_equal "$(slurm-ci submit -p v100 -N 2 -- bash -c "$excluded")" 'ExcNodeList=(null)'
    site_file 'avoid-failed-nodes: 0s'
    assert_equal "$(slurm-ci submit -p v100 -- bash -c "$excluded")" 'ExcNodeList=(null)'
}

@test "a prolog that fails is the node's fault" {
    touch "$BATS_FILE_TMPDIR/prolog.fails"
    run slurm-ci submit -- true
    assert_verdict passed 0
    assert_equal "$(last_result '[.jobs[0].attempts[].verdict] | @csv')" '"infrastructure","passed"'
}

@test "both kinds of preemption are retried" {
    for partition in cancels requeues; do
        rm -f started go
        start_watcher submit -p "$partition" --sbatch=--exclusive -- bash -c "$GATED"
        await_start
        sbatch -Q -p urgent --exclusive -o /dev/null --wrap true
        await_start 2
        touch go
        wait_for_watcher
        assert_verdict passed 0
        assert_contains "$(last_result '.jobs[0].attempts[0].reason')" preempted
    done
}

@test "a job that Slurm requeues against our wish is replaced, not run twice under one id" {
    start_watcher submit -- bash -c "$GATED"
    await_start
    first=$JOB
    scontrol update job "$JOB" requeue=1
    scontrol requeue "$JOB"
    await_start 2
    touch go
    wait_for_watcher
    assert_verdict passed 0
    [[ $JOB != "$first" ]]
    wait_for 60 queue_is_empty
}

@test "a held job, and one whose partition is down, wait until that clears" {
    scontrol update partition=cpu state=down
    start_watcher submit -- true
    await_queued
    wait_for 60 grep -q PartitionDown err
    scontrol uhold "$JOB"
    scontrol update partition=cpu state=up
    wait_for 60 grep -q JobHeldUser err
    scontrol release "$JOB"
    wait_for_watcher
    assert_verdict passed 0
}

@test "a queue time-out is the cluster's fault, and is not retried" {
    run slurm-ci submit --queue-timeout 2s --sbatch=--begin=now+1hour -- true
    assert_verdict infrastructure 125
    assert_contains "$(last_result .reason)" 'queue time-out of 2s'
    assert_equal "$(last_result '.jobs[0].attempts | length')" 1
    queue_is_empty
}

@test "a job can be submitted from inside another allocation" {
    run --separate-stderr salloc -Q -p cpu -n 3 --mem 1G srun -n 1 \
        slurm-ci submit -p v100 -n 2 --gpus-per-node 1 -- srun printenv SLURM_JOB_PARTITION
    assert_verdict passed 0
    assert_equal "$output" $'v100\nv100'
}

@test "poll alone gets to sbatch's refusal, though it may ask Slurm only once" {
    site_file 'min-query-interval: 1h'
    cat >.slurm-ci.yml <<'END'
jobs:
  first: {steps: [{run: 'true'}]}
  greedy: {needs: first, slurm: {gpus-per-node: 99}, steps: [{run: 'true'}]}
END
    slurm-ci submit --detach
    wait_for 60 queue_is_empty
    slurm-ci poll
    slurm-ci poll
    assert_equal "$(last_result .exit_code)" 64
}

@test "a job that sbatch hid, and that starts just after Slurm's answer, is not taken for lost" {
    stand_in sbatch <<<'printf "%q " "$real" "$@" >"$here/late"; echo Socket timed out >&2; exit 1'
    stand_in squeue <<'END'
"$real" "$@"
mv "$here/late" "$here/now" 2>/dev/null && bash "$here/now" >/dev/null || exit 0
until [[ -e $here/started ]]; do sleep 0.1; done
END
    SLURM_CI_BACKEND=commands start_watcher submit -- bash -c "$GATED"
    await_start
    wait_for 60 grep -q 'runs on' err
    touch go
    wait_for_watcher
    assert_verdict passed 0
    assert_equal "$(last_result '.jobs[0].attempts | length')" 1
}
