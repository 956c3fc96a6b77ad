#!/usr/bin/env bats
# sbatch, the fall-back from the helper, and hosts where Slurm is missing or not set up.

load ../support/common
load ../support/probe

setup_file() {
    sandbox_start
}

setup() {
    common_setup
    unset SLURM_CI_BACKEND
}

# A copy of the probe, with this shell text for its helper.
break_helper() {
    [[ -x $BUILD_DIR/slurm-ci-libslurm ]] || skip "needs libslurm"
    cp "$BUILD_DIR/slurm-probe" .
    printf '#!/bin/sh\n%s\n' "$1" >slurm-ci-libslurm
    chmod +x slurm-ci-libslurm
}

@test "the log goes where it is told, whatever its path holds, and is appended to" {
    folders=('100%j %% %' $'it\'s "a" #1,\né')
    # Slurm 25.11 and later drop every backslash.
    [[ $(sbatch --version | tr -dc 0-9 | cut -c 1-4) -ge 2511 ]] || folders+=('back\slash %j \\ x')
    for i in "${!folders[@]}"; do
        mkdir "${folders[i]}"
        echo before >"${folders[i]}/log-$i.log"
        (cd "${folders[i]}" && probe_submit "log-$i" 'pwd >&2')
    done
    for i in "${!folders[@]}"; do
        wait_for 60 probe_job_is "log-$i" COMPLETED
        assert_equal "$(cat "${folders[i]}/log-$i.log")" "before"$'\n'"$PWD/${folders[i]}"
    done
}

@test "a job sees a few of our variables, and sbatch none of its own" {
    GITHUB_TOKEN=hush SBATCH_PARTITION=v100 SLURM_NTASKS=7 LC_PAPER=C TZ=Asia/Tokyo probe_submit env env
    wait_for 60 probe_job_is env COMPLETED
    run cat env.log
    assert_contains "$output" LC_PAPER=C
    assert_contains "$output" TZ=Asia/Tokyo
    assert_contains "$output" SLURM_JOB_PARTITION=cpu
    refute_contains "$output" hush
    refute_contains "$output" SLURM_NTASKS=7
}

@test "a refusal is in sbatch's words, and a drained partition is worth waiting for" {
    run --separate-stderr probe_submit refused true partition=nope
    assert_equal "$output" refused
    assert_contains "$stderr" "invalid partition specified: nope"

    scontrol update partitionname=v100 state=drain
    run --separate-stderr probe_submit busy true partition=v100
    scontrol update partitionname=v100 state=up
    assert_equal "$output" busy
}

@test "only asking queues nothing" {
    echo '#!/bin/sh' >try.sh
    run slurm-probe try asking "$PWD/try.sh" "$PWD/log"
    assert_equal "$output" queued
    run --separate-stderr slurm-probe try asking "$PWD/try.sh" "$PWD/log" gpus-per-node=99
    assert_equal "$output" refused
    assert_prints_nothing probe_job asking .id
}

@test "an sbatch that times out is unclear, and its job is found by name" {
    controller_freeze
    run --separate-stderr probe_submit frozen true
    controller_thaw
    assert_equal "$output" unclear
    wait_for 60 probe_job_is frozen COMPLETED
}

@test "squeue takes over, with one notice, from a helper that fails in any way" {
    id=$(probe_submit spare true hold)
    for fault in 'exit 1' 'kill -SEGV $$' 'exit 0' 'echo "{\"id\":"'; do
        break_helper "$fault"
        run --separate-stderr ./slurm-probe jobs spare spare
        assert_status 0
        assert_equal "$(jq -r .id <<<"$output")" "$id"$'\n'"$id"
        assert_equal "$(grep -c '^notice: watching with squeue' <<<"$stderr")" 1
    done
    # As after an upgrade of Slurm, which takes the library's old name away.
    LC_ALL=C sed 's/libslurm\.so\.[0-9]/libslurm.so.0/' "$BUILD_DIR/slurm-ci-libslurm" \
        >slurm-ci-libslurm
    run ./slurm-probe jobs spare
    assert_status 0
    assert_contains "$output" "cannot open shared object file"
    chmod -x slurm-ci-libslurm
    run ./slurm-probe jobs spare
    assert_status 0
    assert_contains "$output" "cannot find the program"
}

@test "SLURM_CI_BACKEND forces a back end, and takes nothing else" {
    break_helper 'echo broken >&2; exit 127'
    SLURM_CI_BACKEND=libslurm run ./slurm-probe jobs none
    assert_status 1
    assert_contains "$output" broken
    SLURM_CI_BACKEND=commands run ./slurm-probe jobs none
    assert_no_output
    SLURM_CI_BACKEND=rest run -1 ./slurm-probe jobs none
    assert_contains "$output" "must be 'libslurm' or 'commands', not 'rest'"
}

@test "a host without Slurm, or SLURM_CONF without a file, gets the cure" {
    run env PATH=/nonexistent "$BUILD_DIR/slurm-probe" jobs any
    assert_status 1
    assert_contains "$output" "there is no Slurm on this host"
    SLURM_CONF=$PWD/missing run slurm-probe jobs any
    assert_status 1
    assert_contains "$output" "set SLURM_CONF to"
}

@test "a controller that is down is blamed, and the helper is not" {
    controller_stop
    run slurm-probe jobs any
    controller_start
    assert_status 1
    assert_contains "$output" "Unable to contact slurm controller"
    refute_contains "$output" notice
}
