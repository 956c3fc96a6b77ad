#!/usr/bin/env bats
# Two controllers behind one accounting database: each question goes to the job's own cluster.
# backends: both

load ../support/common

setup_file() {
    file_needs slurmdbd mariadbd || return 0
    sandbox_start --accounting
    local line shared=()
    while read -r line; do
        shared+=(--conf "$line")
    done < <(grep -E '^(AuthInfo|AccountingStorage(Type|Host|Port|Pass))=' "$SLURM_CONF")
    sacctmgr -i add cluster other
    (
        sandbox_start "${shared[@]}" --conf ClusterName=other --conf MinJobAge=2 \
            --conf 'PartitionName=far Nodes=cpu1 MaxTime=10'
        export -p | grep -E ' (SANDBOX_(PID|CONTROL)|SLURM_CI_SANDBOX|SLURM_CONF)=' \
            >"$BATS_FILE_TMPDIR/other"
    )
    wait_for 60 sbatch -M other --test-only --wrap true
}

# on_other COMMAND...: as on a login node of the other cluster.
on_other() (
    # shellcheck disable=SC1091
    source "$BATS_FILE_TMPDIR/other"
    "$@"
)

teardown() {
    [[ ${MISSING_TOOL-} ]] || on_other sandbox_reset
    common_teardown
}

teardown_file() {
    [[ ${MISSING_TOOL-} ]] || on_other sandbox_stop
    sandbox_stop
}

# shellcheck disable=SC2016
WHERE='echo "$SLURM_CLUSTER_NAME" >>ran'
LATER=--sbatch=--begin=now+1hour

route() {
    stand_in sbatch <<<'exec "$real" --clusters=other "$@"'
}

assert_ran_once_on_other() {
    assert_verdict passed 0
    assert_equal "$(cat ran)" other
    assert_equal "$(last_result '.jobs[0] | [.slurm.cluster, .slurm.state, (.attempts | length)]')" \
        '["other","COMPLETED",1]'
    rm ran
}

@test "an option, a script, a variable or a site file names the cluster, and the local one hears of no job" {
    before=$(controller_requests JOB)
    run slurm-ci submit --sbatch=-Mother -p far -- bash -c "$WHERE"
    assert_contains "$output" "of cluster other"
    assert_ran_once_on_other
    printf '%s\n' '#!/bin/bash' '#SBATCH --cluster=other' "$WHERE" >job.sh
    run slurm-ci submit --script job.sh
    assert_ran_once_on_other
    SLURM_CLUSTERS=other run slurm-ci submit -- bash -c "$WHERE"
    assert_ran_once_on_other
    site_file "defaults: {slurm: {clusters: other}}"
    run slurm-ci submit -- bash -c "$WHERE"
    assert_ran_once_on_other
    slurm-ci shell last -- bash -c "$WHERE"
    assert_equal "$(cat ran)" other
    assert_equal "$(controller_requests JOB)" "$before"
    run -0 slurm-ci doctor -p far
}

@test "one run has jobs on both, and each is checked against its own partitions" {
    cat >.slurm-ci.yml <<END
jobs:
  near: {slurm: {clusters: sandbox}, steps: '$WHERE'}
  far: {needs: near, slurm: {clusters: all, partition: far}, steps: '$WHERE'}
END
    run -0 slurm-ci check
    run -0 slurm-ci submit
    assert_equal "$(xargs <ran)" "sandbox other"
    echo "jobs: {a: {slurm: {partition: far}, steps: 'true'}}" >.slurm-ci.yml
    run -64 slurm-ci check
    SLURM_CLUSTERS=other run -0 slurm-ci check
    run -64 slurm-ci submit --sbatch=-Mother -p far -t 1h -- true
    assert_contains "$output" "time limit of partition 'far'"
    run -64 slurm-ci submit --sbatch=-Mnowhere -- true
    assert_contains "$output" nowhere
}

@test "a job that a wrapper routes is followed, also by the next watcher" {
    route
    slurm-ci submit --detach "$LATER" -p far -- bash -c "$WHERE"
    rm "$BATS_TEST_TMPDIR/bin/sbatch"
    before=$(on_other controller_requests 'JOB_.*INFO')
    start_watcher wait last
    wait_for 60 grep -q BeginTime err
    (($(on_other controller_requests 'JOB_.*INFO') > before))
    on_other start_pending_job
    wait_for_watcher
    assert_ran_once_on_other
}

@test "a job's srun goes to the job's cluster, also where a wrapper exports nothing" {
    echo "jobs: {t: {steps: [{launch: srun, run: '$WHERE'}]}}" >.slurm-ci.yml
    run slurm-ci submit --sbatch=--clusters=other
    assert_ran_once_on_other
    stand_in sbatch <<<'exec "$real" --clusters=other --export=NIL "$@"'
    run slurm-ci submit
    assert_ran_once_on_other
}

@test "a cancel goes to the job's cluster" {
    route
    slurm-ci submit --detach "$LATER" -- true
    on_other queue_is PENDING
    slurm-ci cancel last
    on_other queue_is_empty
}

@test "after an unclear sbatch the job is found there, and not queued again" {
    stand_in sbatch <<'END'
echo called >>"$here/calls"
"$real" --clusters=other "$@" >/dev/null
echo "sbatch: error: Socket timed out on send/recv operation" >&2
exit 1
END
    start_watcher submit "$LATER" -- bash -c "$WHERE"
    await_queued
    on_other start_pending_job
    wait_for_watcher
    assert_ran_once_on_other
    assert_equal "$(cat calls)" called
}

@test "the job of a submitter that died in sbatch is cancelled there" {
    stand_in sbatch <<<'"$real" --clusters=other "$@" >/dev/null; kill -KILL $PPID'
    run -137 slurm-ci submit "$LATER" -- true
    on_other queue_is PENDING
    slurm-ci cancel last
    on_other queue_is_empty
}

@test "accounting is asked about the job's cluster" {
    slurm-ci submit --detach --sbatch=-Mother -- bash -c "trap 'exit 0' TERM; $GATED"
    await_start
    on_other scancel "$JOB"
    wait_for 120 on_other job_is_purged "$JOB"
    run slurm-ci wait last
    assert_verdict cancelled 130
    assert_equal "$(last_result '.jobs[0].slurm.state')" CANCELLED
}

@test "a cluster that is down has not lost the job" {
    slurm-ci submit --detach --sbatch=-Mother "$LATER" -- bash -c "$WHERE"
    on_other controller_stop
    start_watcher wait last
    wait_for 90 grep -q "does not answer (cluster 'other'" err || { cat err && false; }
    on_other controller_start
    on_other start_pending_job
    wait_for_watcher 150
    assert_ran_once_on_other
}

@test "a cluster that is down is waited for, not taken for a wrong name" {
    on_other controller_stop
    start_watcher submit --sbatch=-Mother -- bash -c "$WHERE"
    wait_for 60 grep -q "sbatch: " err
    on_other controller_start
    wait_for_watcher 150
    assert_ran_once_on_other
}

@test "gc sweeps the clusters that runs have used" {
    route
    slurm-ci submit -- true
    on_other "$(type -pa sbatch | tail -n 1)" -H -J "a.$(last_result .run).0123abcd" --wrap true
    sbatch -H -J thesis --wrap true
    run -0 slurm-ci gc
    assert_contains "$output" "cancelled 1 stray job"
    assert_equal "$(on_other squeue -h -o %j)" thesis
}

@test "a name that only the wrapper knows is the local cluster" {
    stand_in sbatch <<<'echo "$("$real" "$@");home"'
    run slurm-ci submit -- true
    assert_verdict passed 0
    assert_equal "$(last_result '.jobs[0].slurm.state')" COMPLETED
}
