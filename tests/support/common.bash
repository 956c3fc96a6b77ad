# shellcheck shell=bash
# What every file of tests/cli loads.

bats_require_minimum_version 1.5.0

SUPPORT_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
SOURCE_DIR=${SUPPORT_DIR%/tests/support}
# The folder that holds the program under test.
BUILD_DIR=${BUILD_DIR:-$SOURCE_DIR/build}
[[ $PATH == "$BUILD_DIR":* ]] || PATH=$BUILD_DIR:$PATH
export SOURCE_DIR BUILD_DIR PATH

# Gives a test a private HOME, SLURM_CI_HOME and working folder, outside any workflow. Without a
# sandbox, SLURM_CONF names an empty file, so that no test can reach a real cluster.
common_setup() {
    local root=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR} name

    for name in $(compgen -e); do
        case $name in
        SLURM_CONF | SLURM_CI_SANDBOX) [[ ${SANDBOX_CONTROL-} ]] || unset "$name" ;;
        SLURM_CI_TEST_* | SLURM_CI_BACKEND) ;;
        GITHUB_* | GH_* | RUNNER_* | ACTIONS_* | CI | XDG_* | SLURM_* | SBATCH_* | SRUN_*)
            unset "$name"
            ;;
        esac
    done
    export HOME=$root/home SLURM_CI_HOME=$root/state
    export SLURM_CONF=${SLURM_CONF:-/dev/null}
    mkdir -p "$HOME" "$root/work"
    cd "$root/work" || return
}

# have PROGRAM...: for setup_file, where bats 1.8 cannot skip.
have() {
    PATH=$PATH:/usr/sbin type -P "$@" >/dev/null
}

# need PROGRAM...: skips the test where one is not installed.
need() {
    local program
    for program; do
        have "$program" || skip "needs $program"
    done
}

# wait_for SECONDS COMMAND...: runs the command until it succeeds.
wait_for() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        if ((SECONDS > deadline)); then
            echo "gave up waiting for: $*" >&2
            return 1
        fi
        sleep 0.1
    done
}

# process_gone PID: also true of one that has ended and that nobody has waited for.
process_gone() {
    local line
    ! { read -r line <"/proc/$1/stat"; } 2>/dev/null || [[ ${line##*) } == Z* ]]
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\nin:\n%s\n' "$2" "$1" >&2
    return 1
}

# refute_contains TEXT PART
refute_contains() {
    [[ $1 != *"$2"* ]] && return
    printf 'expected not to find: %s\nin:\n%s\n' "$2" "$1" >&2
    return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] && return
    printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
    return 1
}

# assert_status N: of the last `run`.
assert_status() {
    [[ ${status-} == "$1" ]] && return
    printf 'expected status %s, got %s\n%s\n%s\n' "$1" "${status-}" "${output-}" "${stderr-}" >&2
    return 1
}

sandbox_has_answered() {
    [[ -e $SANDBOX_CONTROL/folder ]] || process_gone "$SANDBOX_PID"
}

# sandbox_start [OPTION...]: starts a cluster and exports SLURM_CONF and SLURM_CI_SANDBOX, the
# folder with its logs. For setup_file, or for one test.
sandbox_start() {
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
    wait_for 30 process_gone "$SANDBOX_PID"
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
    wait_for 30 process_gone "$pid"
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
    sdiag | awk -v pattern="${1:-.}" '
        $1 ~ /^REQUEST_/ && $1 !~ /STATS_INFO|COMPLETE_(BATCH|PROLOG)|STEP_COMPLETE/ &&
        $1 ~ pattern && match($0, /count:[0-9]+/) { sum += substr($0, RSTART + 6, RLENGTH - 6) }
        END { print sum + 0 }'
}
