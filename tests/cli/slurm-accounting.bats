#!/usr/bin/env bats
# Limits and old records, on a real slurmdbd.

load ../support/common
load ../support/probe

setup_file() {
    file_needs slurmdbd mariadbd || return 0
    sandbox_start --accounting --conf AccountingStorageEnforce=limits,qos
    sacctmgr -i add qos short MaxWall=5
    sacctmgr -i add qos small MaxTRESPerJob=gres/gpu=1
    sacctmgr -i add qos serial MaxJobsPerUser=1 MaxSubmitJobsPerUser=2
    sacctmgr -i modify user "$(id -un)" set qos+=short,small,serial
}

accounting_state_is() {
    [[ $(slurm-probe recall "$1" "$2" | jq -r .state) == "$3" ]]
}

@test "limits on one job are hopeless, shared ones clear, and a submit limit is waited for" {
    wait_for 60 probe_submit qos-serial-1 'sleep 300' qos=serial
    probe_submit qos-serial-2 true qos=serial
    probe_submit qos-long true qos=short time=10
    probe_submit qos-large true qos=small partition=v100 gpus-per-node=2
    wait_for 60 probe_job_waits_for qos-serial-2 QOSMaxJobsPerUser
    wait_for 60 probe_job_waits_for qos-long QOSMaxWall
    wait_for 60 probe_job_waits_for qos-large QOSMaxGRESPerJob
    run --separate-stderr slurm-probe jobs qos-
    assert_equal "$(sort <<<"$stderr")" $'hopeless: qos-large\nhopeless: qos-long'

    run --separate-stderr probe_submit qos-serial-3 true qos=serial
    assert_equal "$output" busy
    assert_contains "$stderr" QOSMaxSubmitJobPerUserLimit
}

@test "accounting recalls a job by id and name together" {
    failed=$(probe_submit old-failed 'exit 8' partition=v100 gpus-per-node=2)
    cancelled=$(probe_submit old-cancelled true hold)
    scancel "$cancelled"
    wait_for 60 accounting_state_is old-failed "$failed" FAILED
    wait_for 60 accounting_state_is old-cancelled "$cancelled" CANCELLED

    fields='[.id, .name, .exit_code, .signal, .nodes, .gpus, .submit_time, .start_time, .end_time]'
    assert_equal "$(slurm-probe recall old-failed "$failed" "$cancelled" | jq -c "$fields")" \
        "$(probe_job old-failed "$fields")"
    assert_equal "$(probe_job old-failed .gpus)" 2
    assert_prints_nothing slurm-probe recall another "$failed"
}
