#!/usr/bin/env bats
# What needs an accounting database: its records, and the limits of a QOS.
# backends: both

load ../support/common

setup_file() {
    file_needs slurmdbd mariadbd || return 0
    sandbox_start --accounting --conf MinJobAge=2
    sacctmgr -i add qos single MaxSubmitJobsPerUser=1
    sacctmgr -i add qos small MaxTRESPerJob=cpu=2
    sacctmgr -i modify user "$(id -un)" set qos+=single,small
    wait_for 60 sbatch --test-only -q small --wrap true
}

@test "a submit limit is waited out" {
    blocker=$(sbatch --parsable -q single --hold --wrap true)
    start_watcher submit -q single -- bash -c 'echo ran >>ran'
    wait_for 60 grep -q 'takes no more jobs' err
    scancel "$blocker"
    wait_for_watcher
    assert_verdict passed 0
    assert_equal "$(cat ran)" ran
}

@test "a QOS limit that the job could never meet is a refusal" {
    run slurm-ci submit -q small -c 4 -- true
    assert_status 64
    assert_contains "$output" QOSMaxCpuPerJobLimit
    wait_for 60 queue_is_empty
}

@test "accounting tells how a purged job ended" {
    slurm-ci submit --detach -- bash -c "trap 'exit 0' TERM; $GATED"
    await_start
    scancel "$JOB"
    wait_for 120 job_is_purged "$JOB"
    run slurm-ci wait last
    assert_verdict cancelled 130
    assert_equal "$(last_result '.jobs[0].slurm.state')" CANCELLED
}
