# shellcheck shell=bash
# A Slurm cluster for a file or for one test.

sandbox_has_answered() {
    [[ -e $SANDBOX_CONTROL/folder ]] || process_gone "$SANDBOX_PID"
}

# sandbox_start [OPTION...]: starts a cluster and exports SLURM_CONF and SLURM_CI_SANDBOX, the
# folder with its logs. For setup_file, or for one test.
sandbox_start() {
    [[ ${BATS_TEST_TMPDIR-} ]] || common_setup
    SANDBOX_CONTROL=$(mktemp -d "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/sandbox.XXXXXX")
    mkfifo "$SANDBOX_CONTROL/requests"
    slurm-ci sandbox "$@" -- "$SUPPORT_DIR/keep-sandbox" "$SANDBOX_CONTROL" $$ \
        </dev/null >"$SANDBOX_CONTROL/log" 2>&1 3>&- 4>&- &
    export SANDBOX_PID=$! SANDBOX_CONTROL
    wait_for 150 sandbox_has_answered
    if ! read -r SLURM_CI_SANDBOX <"$SANDBOX_CONTROL/folder"; then
        cat "$SANDBOX_CONTROL/log" >&2
        return 1
    fi
    export SLURM_CI_SANDBOX SLURM_CONF=$SLURM_CI_SANDBOX/slurm.conf
}

# Ends the cluster that was started last, if there is one.
sandbox_stop() {
    [[ ${SANDBOX_PID-} ]] || return 0
    kill "$SANDBOX_PID" 2>/dev/null || true
    wait_for 60 process_gone "$SANDBOX_PID"
    unset SANDBOX_PID SANDBOX_CONTROL SLURM_CI_SANDBOX
    export SLURM_CONF=/dev/null
}

controller_pid() {
    cat "$SLURM_CI_SANDBOX/slurmctld.pid"
}

controller_answers() {
    sinfo >/dev/null 2>&1
}

# The controller saves its state and exits, so connections are refused. Jobs run on.
controller_stop() {
    local pid
    pid=$(controller_pid)
    kill "$pid"
    wait_for 60 process_gone "$pid"
}

controller_start() {
    echo start >"$SANDBOX_CONTROL/requests"
    wait_for 60 controller_answers
}

# The controller accepts connections and does not answer.
controller_freeze() {
    kill -STOP "$(controller_pid)"
}

controller_thaw() {
    kill -CONT "$(controller_pid)"
}

# controller_requests [PATTERN]: how many requests of clients the controller has served, or how many
# of the types that match, such as REQUEST_SUBMIT_BATCH_JOB. The nodes' and sdiag's do not count.
controller_requests() {
    local statistics
    statistics=$(sdiag) || return
    awk -v pattern="${1:-.}" '
        $1 ~ /^REQUEST_/ && $1 !~ /STATS_INFO|COMPLETE_(BATCH|PROLOG)|STEP_COMPLETE/ &&
        $1 ~ pattern && match($0, /count:[0-9]+/) { sum += substr($0, RSTART + 6, RLENGTH - 6) }
        END { print sum + 0 }' <<<"$statistics"
}

job_is() {
    [[ $(squeue -h -t all -j "$1" -o %T) == "$2" ]]
}

# Starts the one job that was submitted with --begin=now+1hour.
start_pending_job() {
    wait_for 60 queue_is PENDING
    scontrol update "job=$(squeue -h -o %i)" StartTime=now
}

job_is_purged() {
    local ids
    ids=$(squeue -h --all -t all -o ' %i ') && [[ $ids != *" $1 "* ]]
}

# queue_is STATE...: of all jobs that have not ended, in the order of their ids.
queue_is() {
    local states
    states=$(squeue -h --all --sort i -o %T) && [[ ${states//$'\n'/ } == "$*" ]]
}

queue_is_empty() {
    queue_is ""
}

# For teardown: ends a test's own cluster, and leaves the file's as the next test expects it.
sandbox_reset() {
    [[ ${SANDBOX_PID-} ]] || return 0
    controller_thaw 2>/dev/null || true
    if [[ $SANDBOX_CONTROL == "$BATS_TEST_TMPDIR"/* ]]; then
        sandbox_stop
        return
    fi
    export SLURM_CONF=$SLURM_CI_SANDBOX/slurm.conf
    rm -rf "$SLURM_CI_SANDBOX/failed-nodes"
    scancel --me
    sinfo -h -N -t down,drain -o %N | sort -u | xargs -r -I{} scontrol update nodename={} state=idle
    wait_for 60 queue_is_empty
}
