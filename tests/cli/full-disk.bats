#!/usr/bin/env bats
# shellcheck disable=SC2016
# A state folder on a small file system, which only the test and its cluster see.

load ../support/common

setup() {
    need jq unshare
    common_setup
}

# on_small_disk OPTIONS FUNCTION: runs the function beside a cluster, with the state folder on a
# tmpfs of those options.
on_small_disk() {
    local user=(--map-current-user --keep-caps)
    ((EUID)) || user=()
    mkdir -p "$SLURM_CI_HOME"
    unshare "${user[@]}" --mount mount -t tmpfs none "$SLURM_CI_HOME" || skip 'needs user namespaces'
    {
        echo "source ${SUPPORT_DIR@Q}/assert.bash; source ${SUPPORT_DIR@Q}/runs.bash"
        declare -f wait_for queue_is queue_is_empty start_and_fill assert_freed_by_gc "$2"
        echo "$2"
    } >../test.sh
    unshare "${user[@]}" --mount bash -c \
        'mount -t tmpfs -o "$0" none "$SLURM_CI_HOME" && exec slurm-ci sandbox -- bash -eE ../test.sh' "$1"
}

# start_and_fill COMMAND: a detached run, whose job runs that until it fails and then waits.
start_and_fill() {
    slurm-ci submit --detach -- bash -c "echo said; cd \$SLURM_CI_OUT
        until [ -s ../steps/1.log ]; do sleep 0.1; done; $1; touch $PWD/full; sleep 600"
    wait_for 90 test -e full
}

assert_freed_by_gc() {
    wait_for 60 queue_is_empty
    slurm-ci gc --keep 0s
    assert_prints_nothing ls -A "$SLURM_CI_HOME/runs"
    slurm-ci submit -- true
}

fill_with_bytes() {
    start_and_fill 'cat /dev/zero >big'
    slurm-ci cancel last
    assert_equal "$(jq -r .verdict "$SLURM_CI_HOME"/runs/*/result.json)" cancelled
    assert_contains "$(slurm-ci logs last)" said
    assert_freed_by_gc
}

@test "cancel and gc free a disk that a job has filled" {
    on_small_disk size=4m fill_with_bytes
}

fill_with_files() {
    start_and_fill 'n=0; while echo -n >$((n++)); do :; done'
    slurm-ci cancel last
    assert_freed_by_gc
}

@test "cancel and gc free a disk that takes no more files" {
    on_small_disk size=4m,nr_inodes=200 fill_with_files
}

fill_without_reserve() {
    start_and_fill 'rm -f ../../../../reserve*; cat /dev/zero >big'
    slurm-ci cancel last
    slurm-ci gc
    assert_contains "$(slurm-ci logs last)" said
    assert_freed_by_gc
}

@test "gc frees a run that had no room even for its result, but not before its time" {
    on_small_disk size=4m fill_without_reserve
}

make_large_artifacts() {
    head -c 8M /dev/urandom >a.large
    echo small >b.small
    slurm-ci submit --artifact '*.large' --artifact '*.small' -- echo said 2>err
    assert_contains "$(<err)" 'the archive lacks 1 file, since the state folder has no room'
    assert_equal "$(archived_file jobs/test/steps/01-test.log)" said
    assert_equal "$(archived_file jobs/test/artifacts/b.small)" small
    assert_contains "$(archived_file left-out.txt)" jobs/test/artifacts/a.large
    assert_contains "$(archived_file jobs/test/slurm.log)" 'the state folder has too little room'
}

@test "artifacts that the disk has no room for cost neither the logs nor the verdict" {
    on_small_disk size=4m make_large_artifacts
}
