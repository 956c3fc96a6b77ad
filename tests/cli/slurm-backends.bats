#!/usr/bin/env bats
# What both back ends say of real jobs.
# backends: both

load ../support/common
load ../support/probe

setup_file() {
    sandbox_start --conf PreemptType=preempt/partition_prio --conf PreemptMode=cancel,gang \
        --conf 'PartitionName=short Nodes=cpu1,cpu2 MaxTime=1-02:03:00 MaxNodes=1 Hidden=YES' \
        --conf 'PartitionName=grace Nodes=gpu1 PriorityTier=1 PreemptMode=cancel GraceTime=100' \
        --conf 'PartitionName=pause Nodes=gpu2 PriorityTier=1 PreemptMode=suspend' \
        --conf 'PartitionName=urgent Nodes=gpu1,gpu2 PriorityTier=9 PreemptMode=off'
    # Never the other back end in silence.
    [[ ! -x $BUILD_DIR/slurm-ci-libslurm ]] || export SLURM_CI_BACKEND=${SLURM_CI_BACKEND:-libslurm}
}

@test "an ended job has its state, code or signal, nodes, GPUs and times" {
    before=$(date +%s)
    id=$(probe_submit code 'exit 8' partition=v100 nodes=2 gpus-per-node=3)
    probe_submit signal 'kill -SEGV $$'
    probe_submit fine true
    wait_for 60 probe_job_is code FAILED
    wait_for 60 probe_job_is signal FAILED
    wait_for 60 probe_job_is fine COMPLETED

    assert_equal "$(probe_job code '[.id, .exit_code, .signal, .nodes, .partition]')" \
        "[\"$id\",8,0,\"gpu[1-2]\",\"v100\"]"
    assert_equal "$(probe_job signal '[.exit_code, .signal]')" '[0,11]'
    assert_equal "$(probe_job fine '[.exit_code, .signal, .reason]')" '[0,0,null]'
    assert_equal "$(probe_job code "[$before, .submit_time, .start_time, .end_time, now] | . == sort")" true
}

@test "a pending job has a reason, and no nodes or end, in a hidden partition too" {
    probe_submit later true partition=short begin=now+1hour
    wait_for 60 probe_job_waits_for later BeginTime
    assert_equal "$(probe_job later '[.state, .nodes, .gpus, .end_time, .start_time > now]')" \
        '["PENDING",null,null,null,true]'
}

@test "requests that can never be granted are told from those that wait for a node" {
    scontrol update nodename=cpu2 state=drain reason=test
    probe_submit limit-time true partition=short time=3-0
    probe_submit limit-nodes true partition=short nodes=2
    probe_submit drained-count true nodes=2
    probe_submit drained-named true nodelist=cpu2
    wait_for 60 probe_job_waits_for limit-time PartitionTimeLimit
    wait_for 60 probe_job_waits_for limit-nodes PartitionNodeLimit
    wait_for 60 probe_job_waits_for drained-named ReqNodeNotAvail
    run --separate-stderr slurm-probe jobs limit- drained-
    scontrol update nodename=cpu2 state=resume
    assert_equal "$(sort <<<"$stderr")" $'hopeless: limit-nodes\nhopeless: limit-time'
    wait_for 60 probe_job_is drained-count COMPLETED
}

@test "other jobs' names and the user's settings do not change the answer" {
    id=$(probe_submit plain true hold)
    sbatch --hold --wrap=true --job-name=$'x|y\n1|COMPLETED|0|plai\xff "\\'
    export SQUEUE_FORMAT=%i SQUEUE_STATES=RUNNING SQUEUE_PARTITION=v100 SQUEUE_NAMES=none \
        SLURM_TIME_FORMAT=relative SLURM_CLUSTERS=other TZ=Asia/Tokyo LANG=de_DE.UTF-8
    assert_equal "$(probe_job plain '[.id, .state, (.submit_time - now | fabs < 600)]')" \
        "[\"$id\",\"PENDING\",true]"
    assert_equal "$(probe_job 'x|y' '.name | split("\n")[1][:12]')" '1|COMPLETED|'
    unset SLURM_CLUSTERS "${!SQUEUE_@}"
}

@test "cancelling takes whole names, and spares the others" {
    probe_submit stop-1 'sleep 300'
    probe_submit stop-2 true hold
    probe_submit stop-22 true hold
    wait_for 60 probe_job_is stop-1 RUNNING
    SCANCEL_PARTITION=v100 SCANCEL_INTERACTIVE=true slurm-probe cancel stop-1 stop-2 stop-none
    wait_for 60 probe_job_is stop-1 CANCELLED
    assert_equal "$(probe_job stop-2 '.name + " " + .state' | sort)" $'stop-2 CANCELLED\nstop-22 PENDING'
    slurm-probe cancel stop-1 stop-2
}

@test "a query is one request, and cancelling at most one more for each job" {
    for i in {1..12}; do
        probe_submit "many-$i" true hold
    done
    # An older squeue also asks for the partitions, whatever it is told.
    before=$(controller_requests JOB)
    assert_equal "$(slurm-probe jobs many- | wc -l)" 12
    assert_equal "$(controller_requests JOB)" $((before + 1))
    before=$(controller_requests)
    slurm-probe cancel many-{1..12}
    (($(controller_requests) <= before + 14))
    assert_equal "$(probe_job many- .state | uniq)" CANCELLED
}

@test "a job that dies of the warning in its grace time was preempted" {
    probe_submit graced 'srun sh -c "touch started; exec sleep 300"' partition=grace exclusive
    wait_for 60 test -e started
    probe_submit usurper true partition=urgent nodelist=gpu1 exclusive
    wait_for 60 probe_job_is graced PREEMPTED
}

@test "a job that was only suspended for another keeps its own result" {
    probe_submit paused 'touch started; until test -e go; do sleep 0.1; done; exit 3' \
        partition=pause ntasks="$(sinfo -h -n gpu2 -p pause -o %c)" mem=10
    wait_for 60 test -e started
    probe_submit cutting-in 'until test -e go; do sleep 0.1; done' \
        partition=urgent nodelist=gpu2 mem=10
    wait_for 60 probe_job_is paused SUSPENDED
    touch go
    wait_for 60 probe_job_is paused FAILED
}

@test "partitions come with their limits and GPUs" {
    run slurm-probe partitions
    assert_status 0
    assert_equal "$(jq -r 'select(.is_default).name' <<<"$output")" cpu
    assert_equal "$(jq -c 'select(.name == "short") | [.state, .max_time, .max_nodes, .nodes,
        .gpus_per_node]' <<<"$output")" '["UP",93780,1,2,0]'
    assert_equal "$(jq -c 'select(.name == "v100") | [.max_nodes, .gpus_per_node, .gpu_type]' \
        <<<"$output")" '[null,4,"v100"]'
}

@test "without accounting, nothing is recalled" {
    run slurm-probe recall fine 1 2 3
    assert_no_output
}

@test "a controller that does not answer is an error, not an empty list" {
    controller_freeze
    SLURM_CI_TEST_TIMEOUT=1 run slurm-probe jobs any
    assert_status 1
    assert_contains "$output" "did not finish"
    refute_contains "$output" notice
}
