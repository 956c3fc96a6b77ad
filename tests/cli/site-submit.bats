#!/usr/bin/env bats
# Sites that change or limit what is submitted: a filter, a QOS, a spent allocation, a full queue.

load ../support/common

setup_file() {
    file_needs slurmdbd mariadbd || return 0
    sandbox_start --accounting --conf AccountingStorageEnforce=safe,qos \
        --conf 'PartitionName=v100 MaxTime=10 MaxNodes=1'
    local me
    me=$(id -un)
    sacctmgr -i add qos long Flags=PartitionTimeLimit,PartitionMaxNodes
    sacctmgr -i add qos closed MaxSubmitJobsPerUser=0
    sacctmgr -i modify user "$me" set qos+=long,closed
    sacctmgr -i add account lifted,spent,single,poor
    sacctmgr -i add account locked GrpSubmitJobs=0
    sacctmgr -i add user "$me" account=lifted qos=long,normal DefaultQOS=long
    sacctmgr -i add user "$me" account=spent MaxSubmitJobs=0
    sacctmgr -i add user "$me" account=single MaxSubmitJobs=1
    sacctmgr -i add user "$me" account=poor GrpTRESMins=cpu=5
    sacctmgr -i add user "$me" account=locked
    sacctmgr -i add account last
    sacctmgr -i add user "$me" account=last
    wait_for 60 sbatch --test-only -A last --wrap true
}

# both_give STATUS OPTIONS [TEXT]: `check` and `submit` of a job with those options of sbatch.
both_give() {
    local command
    echo "jobs: {a: {slurm: {$2}, steps: 'true'}}" >.slurm-ci.yml
    for command in check "submit --queue-timeout 1m"; do
        # shellcheck disable=SC2086
        run slurm-ci $command
        assert_status "$1"
        [[ -z ${3-} ]] || assert_contains "$output" "$3"
    done
}

@test "a QOS lifts a partition's limits, named or by default, and no other does" {
    both_give 0 "partition: v100, time: 1h, qos: long"
    both_give 0 "partition: v100, time: 1h, account: lifted"
    both_give 0 "partition: v100, nodes: 2, qos: long"
    both_give 64 "partition: v100, time: 1h, qos: normal" "time limit of partition 'v100' is 10m"
    both_give 64 "partition: v100, time: 1h" "time limit of partition 'v100' is 10m"
    both_give 64 "partition: v100, nodes: 2" "allows a job 1"
}

@test "a filter chooses the partition, maps an alias and shortens the time" {
    cat >job_submit.lua <<'END'
function slurm_job_submit(job, partitions, uid)
    if job.partition == "gpu" then
        job.partition = "v100"
    elseif job.partition == nil and job.time_limit > 10 then
        job.partition = "v100,spare"
    elseif job.comment == "shorten" then
        job.time_limit = 10
    end
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
END
    sandbox_start --conf 'PartitionName=v100 MaxTime=10' --conf 'PartitionName=cpu MaxTime=10' \
        --conf 'PartitionName=spare Nodes=cpu2'
    controller_stop
    cp job_submit.lua "$SLURM_CI_SANDBOX"
    echo JobSubmitPlugins=lua >>"$SLURM_CONF"
    controller_start
    for partition in cpu v100 spare; do
        wait_for 60 sbatch --test-only -p "$partition" -t 1 --wrap true
    done

    both_give 0 "partition: gpu"
    assert_equal "$(last_result '.jobs[0].slurm.partition')" v100
    both_give 0 "time: 1h"
    assert_equal "$(last_result '.jobs[0].slurm.partition')" spare
    both_give 0 "partition: v100, time: 1h, comment: shorten"
    both_give 64 "partition: gup" "invalid partition"
    run -0 slurm-ci doctor --partition gpu

    # Slurm shows what the filter has made of a request only once the job is queued.
    echo "jobs: {a: {slurm: {partition: v100, time: 1h}, steps: 'true'}}" >.slurm-ci.yml
    run -0 slurm-ci check
    assert_contains "$output" "only if the site's filter changes its request: it asks for 1h"
    run -64 slurm-ci submit
    assert_contains "$output" PartitionTimeLimit
}

@test "nodes that are drained make check refuse nothing that submit would queue" {
    scontrol update 'nodename=gpu[1-2]' state=drain reason=maintenance
    echo "jobs: {a: {slurm: {partition: v100}, steps: 'true'}}" >.slurm-ci.yml
    run -0 slurm-ci check
    assert_contains "$output" "unclear: only a real job can tell"
    run -0 slurm-ci submit --detach
    queue_is PENDING
    both_give 64 "partition: cpu, gpus: 1" "node configuration is not available"
}

@test "a wrapper maps an alias, by a variable that both pass to it" {
    stand_in sbatch <<<'exec "$real" "${@/#--partition=gpu/--partition=${GPU_QUEUE:?}}"'
    site_file "pass-env: [GPU_QUEUE]"
    GPU_QUEUE=v100 both_give 0 "partition: gpu"
}

@test "a spent or missing allocation is refused, also beside other jobs of the user" {
    sbatch --hold --wrap true
    both_give 64 "account: spent" "allocation is spent or missing"
    assert_contains "$output" AssocMaxSubmitJobLimit
    both_give 64 "account: locked" "allocation is spent or missing"
    both_give 64 "qos: closed" "allocation is spent or missing"
    both_give 64 "account: none" "Invalid account"
    run -1 slurm-ci doctor --account spent
    assert_contains "$output" "set 'account' and 'qos'"
}

@test "a limit under which the user has no job cannot clear" {
    stand_in sbatch <<<'echo "sbatch: error: AssocMaxSubmitJobLimit" >&2; exit 1'
    both_give 64 "" "allocation is spent or missing"
}

@test "the same limit is waited out while a job is under it" {
    blocker=$(sbatch --parsable -A single --hold --wrap true)
    start_watcher submit -A single -- true
    wait_for 60 grep -q AssocMaxSubmitJobLimit err
    scancel "$blocker"
    wait_for_watcher
    assert_verdict passed 0
}

@test "hours that do not cover the job are waited for only while others may give some back" {
    run slurm-ci submit -A poor -t 10 --queue-timeout 2m -- true
    assert_status 64
    assert_contains "$output" "allocation is spent"

    sbatch -A poor -t 4 --wrap "$GATED"
    await_start
    before=$(controller_requests '^REQUEST_JOB_INFO_SINGLE')
    start_watcher submit -A poor -t 3 -- true
    wait_for 60 has_asked_about_one_job $((before + 2))
    touch go
    wait_for_watcher 120
    assert_verdict passed 0
}

has_asked_about_one_job() {
    (($(controller_requests '^REQUEST_JOB_INFO_SINGLE') >= $1))
}

# A wrapper that lets the user have that many jobs, and notes each refusal in `refusals`.
cap_jobs() {
    stand_in sbatch <<END
if ((\$(squeue -h --me -t pending,running | wc -l) >= $1)); then
    echo "ERROR: Too many simultaneous jobs in queue." | tee -a "\$here/refusals"
    exit 1
fi
exec "\$real" "\$@"
END
}

@test "a wrapper's own words for a full queue are waited out" {
    cap_jobs 1
    blocker=$(sbatch --parsable --hold --wrap true)
    run -1 slurm-ci doctor
    assert_contains "$output" submit-busy

    site_file "submit-busy: [maintenance, 'Too many simultaneous jobs']"
    echo "jobs: {a: {shards: 2, steps: 'echo ran >>ran'}}" >.slurm-ci.yml
    run -0 slurm-ci check
    start_watcher submit
    wait_for 60 has_lines refusals 4
    scancel "$blocker"
    wait_for_watcher 120
    assert_verdict passed 0
    assert_equal "$(wc -l <ran)" 2
}

@test "limits.jobs keeps several runs together below a cap" {
    cap_jobs 2
    site_file "limits: {jobs: 2}"
    echo "jobs: {a: {shards: 2, steps: 'echo ran >>ran; sleep 1'}}" >.slurm-ci.yml
    for _ in 1 2 3; do
        slurm-ci submit 3>&- &
        runs+=("$!")
    done
    for pid in "${runs[@]}"; do
        wait "$pid"
    done
    assert_equal "$(wc -l <ran)" 6
    [[ ! -e refusals ]]
}

@test "limits.jobs counts a run that nobody watches, until Slurm has lost its job" {
    site_file "limits: {jobs: 1}"
    slurm-ci submit --detach --sbatch=--begin=now+1hour -- true
    run slurm-ci submit --queue-timeout 2s -- true
    assert_verdict infrastructure 125
    assert_contains "$output" limits.jobs

    start_watcher submit -- true
    wait_for 60 grep -q limits.jobs err
    queue_is PENDING
    scancel --me
    wait_for_watcher 120
    assert_verdict passed 0
}
