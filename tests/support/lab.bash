# shellcheck shell=bash
# A cluster with real NFS clients and memory cgroups (see nfs-lab), for one file of tests.

lab_has_answered() {
    [[ -e $LAB_DIR/$1 ]] || process_gone "$LAB_PID"
}

# lab_start [SLURM-CONF-LINE...]: for setup_file. $SLURM_CI_TEST_NFS is the version of NFS. By
# default a client remembers for 3 to 60 s; here always for 60, so that a fault shows on a slow day.
lab_start() {
    file_needs linux.uml rpc.nfsd slurmctld || return 0
    # The lab's user must be able to read it, wherever the build is.
    LAB_DIR=$(mktemp -d)
    chmod 777 "$LAB_DIR"
    install -D -t "$LAB_DIR/bin" "$BUILD_DIR"/slurm-ci{,-libslurm} "$SUPPORT_DIR/lab-requests"
    PATH=$LAB_DIR/bin:/usr/bin:/bin NFS_LAB_OUT=$LAB_DIR NFS_LAB_SLURM=$(printf '%s\n' "$@") \
        NFS_LAB_MOUNT=vers=${SLURM_CI_TEST_NFS:-4.2},actimeo=60 "$SUPPORT_DIR/nfs-lab" lab-requests \
        </dev/null >"$LAB_DIR/log" 2>&1 3>&- 4>&- &
    export LAB_PID=$! LAB_DIR
    wait_for 300 lab_has_answered ready
    [[ -e $LAB_DIR/ready ]] || fail_with "the lab did not start:" "$(<"$LAB_DIR/log")"
}

lab_stop() {
    [[ ${LAB_PID-} ]] || return 0
    kill "$LAB_PID" 2>/dev/null || true
    wait_for 60 process_gone "$LAB_PID"
    rm -rf "$LAB_DIR"
}

teardown_file() {
    lab_stop
}

# Runs the script on standard input on the login node, in this test's folder on NFS, and sets
# `status` and `output` as `run` would.
# shellcheck disable=SC2034
in_lab() {
    local number=1
    while [[ -e $LAB_DIR/$number.sh ]]; do
        number=$((number + 1))
    done
    { echo "mkdir -p $BATS_TEST_NUMBER && cd $BATS_TEST_NUMBER" && cat; } >"$LAB_DIR/draft"
    chmod 644 "$LAB_DIR/draft"
    mv "$LAB_DIR/draft" "$LAB_DIR/$number.sh"
    wait_for 400 lab_has_answered "$number.status"
    status=$(<"$LAB_DIR/$number.status") output=$(<"$LAB_DIR/$number.output")
}

# lab_result FILTER: of the lab's latest run.
# shellcheck disable=SC2034
lab_result() {
    local status output
    in_lab <<<'slurm-ci status --json last'
    jq -c -r "$1" <<<"$output"
}
