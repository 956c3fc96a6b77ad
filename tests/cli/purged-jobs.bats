#!/usr/bin/env bats
# Time limits, and jobs that Slurm has forgotten.
# lab: libslurm commands

load ../support/common

# detach NAME COMMAND: starts a job that traps TERM and exits 0, and keeps its run's id in NAME.
detach() {
    slurm-ci submit --detach --infra-retries 0 -t 5m -- bash -c "trap 'exit 0' TERM; $2" >"$1"
}

outcome() {
    rm -f r.json
    slurm-ci wait "$(cat "$1")" --result r.json >/dev/null 2>&1 || true
    jq -r '"\(.verdict) \(.exit_code) \(.jobs[0].slurm.state)"' r.json
}

@test "a time limit is no pass though the script traps TERM" {
    sandbox_start
    start_watcher submit -t 5m -- bash -c "trap 'exit 0' TERM; $GATED"
    await_start
    scontrol update job "$JOB" endtime=now+15
    wait_for_watcher 120
    assert_verdict timeout 124
}

@test "a time limit keeps its verdict once Slurm has purged the job" {
    sandbox_start --conf MinJobAge=2
    detach late "$GATED"
    await_start
    scontrol update job "$JOB" endtime=now+15
    wait_for 180 job_is_purged "$JOB"
    assert_equal "$(outcome late)" 'timeout 124 null'
}

@test "once Slurm has purged a job, the job's own records decide" {
    sandbox_start --conf MinJobAge=2
    detach green true
    detach red 'exit 8'
    detach cut "$GATED"
    await_start
    scancel "$JOB"
    for id in 1 2 "$JOB"; do
        wait_for 90 job_is_purged "$id"
    done
    assert_equal "$(outcome green)" 'passed 0 null'
    assert_equal "$(outcome red)" 'failed 8 null'
    assert_equal "$(outcome cut)" 'cancelled 130 null'
}

@test "a reused job id is neither believed nor cancelled" {
    sandbox_start
    for name in waited cancelled; do
        slurm-ci submit --detach --infra-retries 0 --sbatch=--begin=now+1hour -- true >"$name"
    done
    controller_stop
    rm "$SLURM_CI_SANDBOX"/state/job_state*
    controller_start
    assert_equal "$(sbatch --parsable -o /dev/null --wrap true)" 1
    assert_equal "$(sbatch --parsable -o /dev/null --hold --wrap true)" 2
    wait_for 60 job_is 1 COMPLETED
    assert_equal "$(outcome waited)" 'infrastructure 125 null'
    slurm-ci cancel "$(cat cancelled)"
    job_is 2 PENDING
}
