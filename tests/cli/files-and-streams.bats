#!/usr/bin/env bats
# A file system and standard streams that misbehave.

load ../support/common

setup_file() {
    sandbox_start
}

# in_private_folder FOLDER SIZE COMMAND...: only the command sees what is in the folder.
in_private_folder() {
    mkdir -p "$1"
    local user=(--map-current-user --keep-caps)
    ((EUID)) || user=()
    unshare "${user[@]}" --mount \
        bash -c 'mount -t tmpfs -o "size=$1" none "$0" && shift && exec "$@"' "$@"
}

need_mounts() {
    in_private_folder probe 1m true || skip 'needs user namespaces'
}

@test "a state folder that the node cannot see gets a clear message" {
    need_mounts
    site_file 'file-delay: 1s'
    run in_private_folder "$SLURM_CI_HOME" 10m slurm-ci submit -- touch ran
    assert_status 125
    assert_contains "$output" 'set SLURM_CI_HOME to a shared one'
    [[ ! -e ran ]]
}

@test "a workspace that the node cannot see is no failure of the test" {
    need_mounts
    run in_private_folder local 1m bash -c 'mkdir local/w; cd local/w; slurm-ci submit -- true'
    assert_verdict infrastructure 125
    assert_contains "$output" --snapshot
}

# Lets the job end while the watcher is stopped, and takes away one of its files.
hide_job_file() {
    start_watcher submit --infra-retries 0 -- bash -c "$GATED; echo late words"
    await_start
    kill -STOP "$WATCHER"
    touch go
    wait_for 60 job_is "$JOB" COMPLETED
    held=$(echo "$SLURM_CI_HOME"/runs/*/jobs/0/1/"$1")
    mv "$held" held
    kill -CONT "$WATCHER"
}

@test "a log that arrives late is waited for" {
    hide_job_file steps/1.log
    wait_for 60 test -L "${held%/steps/*}/over"
    mv held "$held"
    wait_for_watcher
    assert_verdict passed 0
    assert_equal "$output" 'late words'
}

@test "records that never arrive are waited for no longer than the site says, and are no pass" {
    site_file 'file-delay: 1s' 'min-query-interval: 0s'
    slurm-ci submit --detach --infra-retries 0 -- true
    wait_for 60 queue_is_empty
    rm "$SLURM_CI_HOME"/runs/*/jobs/0/1/records
    run slurm-ci wait last
    assert_verdict infrastructure 125
}

@test "a full disk is the cluster's fault, and leaves nothing queued" {
    need_mounts
    run in_private_folder "$SLURM_CI_HOME" 1m slurm-ci sandbox -- bash -c \
        'slurm-ci submit --result r.json -- head -c 2M /dev/zero >/dev/null; echo "$? $(squeue -h -t PD,R)."'
    assert_equal "${lines[-1]}" '125 .'
    assert_contains "$output" 'No space left'
    assert_equal "$(jq -r .verdict r.json)" infrastructure
}

@test "a closed standard output changes nothing" {
    run bash -c 'slurm-ci submit -- bash -c "seq 100000; exit 3" | head -n 1; exit "${PIPESTATUS[0]}"'
    assert_verdict failed 3
    assert_equal "$(archived_file jobs/test/steps/01-test.log | wc -l)" 100000
    run bash -c 'slurm-ci submit -- echo words >&- 2>&- <&-'
    assert_verdict passed 0
}

@test "a blocked standard output holds up neither the lease nor a cancel" {
    mkfifo pipe
    exec 7<>pipe
    slurm-ci submit --lease 15s -- bash -c "seq 100000; sleep 25; $GATED" >pipe 2>&1 3>&- &
    WATCHER=$!
    touch out err
    await_start
    kill -TERM "$WATCHER"
    wait_for_watcher
    assert_verdict cancelled 130
    assert_contains "$(last_result .reason)" SIGTERM
}

@test "a job's output cannot act as a workflow command" {
    GITHUB_ACTIONS=true run --separate-stderr slurm-ci submit -- \
        printf '::error::one\n  ::endgroup::\nx ##[warning]two\r::set-output name=a::b'
    assert_status 0
    token=${lines[1]#::stop-commands::}
    [[ ${lines[0]} == ::group::test && $token =~ ^[0-9a-z]{32}$ ]]
    assert_equal "${lines[*]:5:2}" "::$token:: ::endgroup::"
    refute_contains "$stderr" '##['
}

@test "in a workflow, submit does not exit while a slow runner has much left to read" {
    mkfifo pipe
    GITHUB_ACTIONS=true slurm-ci submit -- seq 5000 >pipe 3>&- &
    pid=$!
    exec {reader}<pipe
    wait_for 60 compgen -G "$SLURM_CI_HOME/runs/*/result.json"
    # Like the runner, this gives up soon after the exit: here after one more block.
    until process_gone "$pid"; do
        head -c 1024 <&"$reader" >>seen
        sleep 0.05
    done
    head -c 4096 <&"$reader" >>seen
    assert_contains "$(<seen)" "archive  "
}
