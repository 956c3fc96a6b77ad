# shellcheck shell=bash
# Starting slurm-ci in the background, waiting for its job, and reading its result.

# Shell text for a job: says so in the file `started`, then waits until the file `go` exists.
# shellcheck disable=SC2016,SC2034
GATED='echo "$SLURM_JOB_ID $SLURMD_NODENAME" >>started; until [ -e go ]; do sleep 0.1; done'

# start_watcher ARG...: starts `slurm-ci ARG...` with its streams in `out` and `err`, and sets WATCHER.
start_watcher() {
    # Emptied here, or a test could read the last watcher's output before the child has started.
    : >out 2>err
    slurm-ci "$@" >out 2>err 3>&- &
    WATCHER=$!
}

# Waits for it, and sets `status`, `output` and `stderr` as `run` would.
# shellcheck disable=SC2034
wait_for_watcher() {
    wait_for "${1:-90}" process_gone "$WATCHER" || { cat err >&2 && return 1; }
    wait_for_exit "$WATCHER"
    output=$(cat out) stderr=$(cat err)
}

# last_result FILTER: of the latest run's result.
last_result() {
    local result
    result=$(slurm-ci status --json last) && jq -c -r "$1" <<<"$result"
}

# job_result NAME FILTER: of that job of the latest run.
job_result() {
    last_result ".jobs[] | select(.name == \"$1\") | $2"
}

has_lines() {
    [[ -e $1 && $(wc -l <"$1") -ge $2 ]]
}

# Sets JOB and NODE once a GATED job has started for the Nth time.
# shellcheck disable=SC2034
await_start() {
    wait_for 60 has_lines started "${1:-1}" || { cat err >&2 && return 1; }
    read -r JOB NODE < <(sed -n "${1:-1}p" started)
}

# Sets JOB once the watcher has said which it is.
await_queued() {
    wait_for 60 grep -q 'queued as Slurm job' err
    JOB=$(sed -n 's/.*queued as Slurm job \([0-9]*\).*/\1/p' err | tail -n 1)
}

# assert_verdict VERDICT STATUS: of the last `run` or `wait_for_watcher`, and of the latest run's result.
assert_verdict() {
    assert_status "$2" || return
    assert_equal "$(last_result '"\(.verdict) \(.exit_code)"')" "$1 $2"
}

# archived_file PATH: that file of the latest run's archive.
archived_file() {
    tar -xzOf "$(last_result .archive)" "$1"
}
