#!/usr/bin/env bats

load ../support/common

setup_file() {
    sandbox_start --conf 'PartitionName=closed Nodes=cpu1 State=DOWN' \
        --conf 'PartitionName=short Nodes=cpu1 MaxTime=1'
}

setup() {
    common_setup
    site_file '{}'
}

run_doctor() {
    run --separate-stderr slurm-ci doctor --json "$@"
}

# finding NAME: "STATUS: DETAIL -> CURE" for each of that name.
finding() {
    jq -r --arg name "$1" \
        '.checks[] | select(.name == $name) | "\(.status): \(.detail) -> \(.cure)"' <<<"$output"
}

# assert_only_failure NAME PART: that check alone failed, in those words and with a cure.
assert_only_failure() {
    assert_status 1
    assert_equal "$(jq -c '[.ok, (.checks[] | select(.status == "failed") | .name, .cure != null)]' \
        <<<"$output")" "[false,\"$1\",true]"
    assert_contains "$(finding "$1")" "$2"
}

# Lets the job ask a stand-in nvidia-smi, also on a machine with a driver.
gpu_site() {
    stand_in nvidia-smi <<<"$1"
    site_file 'targets:' '  big: {slurm: {partition: v100, account: ci}, setup: unset SLURM_CI_STAND_IN_GPUS}' \
        '  small: {slurm: {partition: cpu}}'
}

@test "each target is proven by a job, with a GPU where there are some" {
    gpu_site "cat '$SOURCE_DIR/tests/data/nvidia-smi/inventory.txt'"
    run_doctor
    assert_status 0
    assert_equal "$(jq -r '.checks[] | select(.subject == "big") | "\(.name) \(.status)"' <<<"$output")" \
        $'partition ok\naccount ok\nshared-folder ok\ngpus ok\njob ok'
    assert_contains "$(finding gpus)" $'ok: 1 working: NVIDIA H200, driver 580.178.04 -> null\nskipped'
    assert_contains "$(finding account)" "the account 'ci'"
    assert_contains "$(finding shared-folder)" "$SLURM_CI_HOME"
    assert_equal "$(slurm-ci status --json last | jq -r '.trigger, .verdict')" $'doctor\npassed'
}

@test "in a sandbox it needs no site file, and does not call stand-in GPUs working" {
    run --separate-stderr env -u SLURM_CI_CONFIG slurm-ci sandbox -- slurm-ci doctor --target v100
    assert_status 0
    assert_contains "$(tr -s ' ' <<<"$output")" 'warning gpus (v100) Slurm granted 1'
    assert_contains "$output" '--real-gpus'
    assert_contains "${lines[-1]}" '0 failed'
}

@test "a node whose GPU does not work is named" {
    gpu_site 'echo No devices were found; exit 6'
    run_doctor --target big
    assert_only_failure gpus 'No devices were found'
    assert_contains "$(finding gpus)" gpu1
}

@test "a partition that is unknown, down or too short fails at once" {
    run_doctor --partition v1000
    assert_only_failure partition "there is no partition 'v1000'"
    assert_contains "$(finding partition)" 'v100,'
    run_doctor --partition closed
    assert_only_failure partition "'closed' is DOWN"
    run_doctor --partition short --time 5
    assert_only_failure job short
}

@test "an account that Slurm refuses is quoted" {
    stand_in sbatch <<<'echo "sbatch: error: Batch job submission failed:" \
        "Invalid account or account/partition combination specified" >&2; exit 1'
    run_doctor --account other
    assert_only_failure account 'Invalid account'
}

@test "a state folder that cannot be written, here or on the node, is the shared folder's failure" {
    SLURM_CI_HOME=/dev/null/state run_doctor
    assert_only_failure shared-folder SLURM_CI_HOME

    # As on a node that does not mount it, the job's log cannot be opened.
    site_file 'file-delay: 1s'
    stand_in sbatch <<<'exec "$real" "${@/#--output=/--output=/dev/null}"'
    run_doctor
    assert_only_failure shared-folder "cannot use '$SLURM_CI_HOME'"
}

@test "a site file that is broken, or whose setup fails, is blamed" {
    site_file 'target: {}'
    run_doctor
    assert_only_failure site "did you mean 'targets'"
    site_file 'defaults: {setup: "false"}'
    run_doctor
    assert_only_failure job "'setup' in the site file"
}

@test "a job that does not start in time proves nothing, and is not left queued" {
    run_doctor --sbatch=--begin=now+1hour --queue-timeout 1s
    assert_only_failure job --queue-timeout
    assert_prints_nothing finding shared-folder
    queue_is_empty
}

@test "an interrupted doctor cancels its job" {
    slurm-ci doctor --sbatch=--begin=now+1hour 3>&- &
    wait_for 60 queue_is PENDING
    kill -TERM $!
    wait_for_exit $!
    assert_status 130
    queue_is_empty
}

@test "without Slurm the other checks still run" {
    SLURM_CONF=$PWD/missing.conf run_doctor
    assert_only_failure slurm missing.conf
    assert_contains "$(finding token)$(finding cron)" 'skipped: neither nightly nor poll'
}

@test "a helper that does not load is a warning, and the job runs all the same" {
    cp "$BUILD_DIR/slurm-ci" .
    printf '#!/bin/sh\necho "libslurm.so.38: cannot open" >&2; exit 127\n' >slurm-ci-libslurm
    chmod +x slurm-ci-libslurm
    SLURM_CI_BACKEND='' PATH=$PWD:$PATH run_doctor
    assert_status 0
    assert_contains "$(finding helper)" 'warning: '
    assert_contains "$(finding helper)" 'build slurm-ci again'
    assert_contains "$(finding job)" 'ok: '
}

@test "a poll that has stopped coming is a warning" {
    export SLURM_CONF=$PWD/missing.conf
    SLURM_CONF=$SLURM_CI_SANDBOX/slurm.conf slurm-ci poll
    run_doctor
    assert_contains "$(finding cron)" 'ok: poll last came'
    touch -d '3 days ago' "$SLURM_CI_HOME/cron/pulses/poll.json"
    run_doctor
    assert_contains "$(finding cron)" 'warning: poll has stopped coming'
}

@test "a container that does not start is not the shared folder's failure" {
    touch image.sif
    stand_in apptainer <<<'exit 255'
    site_file "defaults: {container: $PWD/image.sif}"
    run_doctor
    assert_only_failure job container
}
