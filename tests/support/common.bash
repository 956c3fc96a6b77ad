# shellcheck shell=bash
# What every file of tests/cli loads. It defines setup, teardown and teardown_file; a file that
# needs more defines its own, which calls common_setup or common_teardown.

bats_require_minimum_version 1.5.0

SUPPORT_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
SOURCE_DIR=${SUPPORT_DIR%/tests/support}
# The folder that holds the program under test.
BUILD_DIR=${BUILD_DIR:-$SOURCE_DIR/build}
[[ $PATH == "$BUILD_DIR":* ]] || PATH=$BUILD_DIR:$PATH
export SOURCE_DIR BUILD_DIR PATH
# Each server that a file starts has its NAME.pid here.
SERVERS_DIR=$BATS_FILE_TMPDIR/servers

# shellcheck source=tests/support/assert.bash
source "$SUPPORT_DIR/assert.bash"
# shellcheck source=tests/support/sandbox.bash
source "$SUPPORT_DIR/sandbox.bash"
# shellcheck source=tests/support/runs.bash
source "$SUPPORT_DIR/runs.bash"

setup() {
    common_setup
}

teardown() {
    common_teardown
}

teardown_file() {
    sandbox_stop
    servers_stop
}

# Gives a test a private HOME, SLURM_CI_HOME and working folder, outside any workflow. Without a
# sandbox, SLURM_CONF names an empty file, so that no test can reach a real cluster.
common_setup() {
    local root=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR} name

    [[ -z ${MISSING_TOOL-} ]] || skip "needs $MISSING_TOOL"
    shopt -s inherit_errexit
    for name in $(compgen -e); do
        case $name in
        SLURM_CONF | SLURM_CI_SANDBOX) [[ ${SANDBOX_CONTROL-} ]] || unset "$name" ;;
        SLURM_CI_TEST_* | SLURM_CI_BACKEND | SLURM_CI_NODE_MODULES) ;;
        GITHUB_* | GH_* | RUNNER_* | ACTIONS_* | CI | XDG_*) unset "$name" ;;
        SLURM_* | SBATCH_* | SRUN_* | SQUEUE_* | SCANCEL_* | SINFO_*) unset "$name" ;;
        esac
    done
    export HOME=$root/home SLURM_CI_HOME=$root/state
    export SLURM_CONF=${SLURM_CONF:-/dev/null}
    mkdir -p "$HOME" "$root/work"
    printf '%s\n' '[user]' 'name = Tester' 'email = tester@example.invalid' \
        '[init]' 'defaultBranch = main' '[advice]' 'detachedHead = false' >"$HOME/.gitconfig"
    cd "$root/work" || return
}

common_teardown() {
    [[ ! ${WATCHER-} ]] || process_gone "$WATCHER" || kill -KILL "$WATCHER"
    rm -rf "${BATS_TEST_TMPDIR:?}/bin"
    hash -r
    sandbox_reset
}

# have TOOL: a program, or one of the npm packages that tests use.
have() {
    local modules=${SLURM_CI_NODE_MODULES:-/nonexistent}
    case $1 in
    prism) [[ -x $modules/.bin/prism && -d $modules/@octokit/openapi ]] && have node ;;
    actions-artifact) [[ -d ${SLURM_CI_TEST_LAB_MODULES-}/@actions/artifact ]] ;;
    webhooks-examples) [[ -d $modules/@octokit/webhooks-examples ]] ;;
    *) PATH=$PATH:/usr/sbin type -P "$1" >/dev/null ;;
    esac
}

# need TOOL...: skips the test where one is not installed.
need() {
    local tool
    for tool; do
        have "$tool" || skip "needs $tool"
    done
}

# file_needs TOOL... || return 0: for setup_file, where bats 1.8 cannot skip. Where one is not
# installed, common_setup skips each test.
file_needs() {
    local tool
    for tool; do
        have "$tool" || export MISSING_TOOL=$tool
    done
    [[ -z ${MISSING_TOOL-} ]]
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
    [[ $1 =~ ^[0-9]+$ ]] || fail_with "'$1' is no process id" || return
    ! { read -r line <"/proc/$1/stat"; } 2>/dev/null || [[ ${line##*) } == Z* ]]
}

# wait_for_exit PID: waits for a child, and sets `status` as `run` would.
# shellcheck disable=SC2034
wait_for_exit() {
    status=0
    wait "$1" || status=$?
}

servers_stop() {
    local file pid
    for file in "$SERVERS_DIR"/*.pid; do
        [[ -e $file ]] || continue
        pid=$(<"$file")
        rm "$file"
        kill -KILL "$pid" 2>/dev/null || true
        wait_for 60 process_gone "$pid"
    done
}

# stand_in NAME: puts the script on standard input first on PATH. It finds the real program in
# $real, and the test's working folder in $here.
stand_in() {
    local folder=$BATS_TEST_TMPDIR/bin
    mkdir -p "$folder"
    rm -f "$folder/$1"
    hash -r
    printf '#!/bin/bash\nreal=%q here=%q\n%s\n' "$(type -P "$1")" "$PWD" "$(cat)" >"$folder/$1"
    chmod +x "$folder/$1"
    PATH=$folder:$PATH
}

# site_file LINE...: the site file of this test.
site_file() {
    export SLURM_CI_CONFIG=$BATS_TEST_TMPDIR/site.yml
    printf '%s\n' "$@" >"$SLURM_CI_CONFIG"
}

# commit_all [MESSAGE]: commits the working folder as it is, and prints the commit.
commit_all() {
    git add -A
    git commit -q --allow-empty -m "${1:-Change}"
    git rev-parse HEAD
}
