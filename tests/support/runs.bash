# shellcheck shell=bash
# For tests that start slurm-ci in the background and do something to it or to its job.

# Shell text for a job: says so in the file `started`, then waits until the file `go` exists.
# shellcheck disable=SC2016,SC2034
GATED='echo "$SLURM_JOB_ID $SLURMD_NODENAME" >>started; until [ -e go ]; do sleep 0.1; done'

# start_watcher ARG...: starts `slurm-ci ARG...` with its streams in `out` and `err`, and sets WATCHER.
start_watcher() {
    slurm-ci "$@" >out 2>err 3>&- &
    WATCHER=$!
}

# Waits for it, and sets `status`, `output` and `stderr` as `run` would.
# shellcheck disable=SC2034
wait_for_watcher() {
    wait_for "${1:-90}" process_gone "$WATCHER" || { cat err >&2 && return 1; }
    status=0
    wait "$WATCHER" || status=$?
    output=$(cat out) stderr=$(cat err)
}

# last_result FILTER: of the latest run's result.
last_result() {
    slurm-ci status --json last | jq -r "$1"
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

job_is() {
    [[ $(squeue -h -t all -j "$1" -o %T) == "$2" ]]
}

queue_is_empty() {
    [[ ! $(squeue -h) ]]
}

# assert_verdict VERDICT STATUS: of the last `run` or `wait_for_watcher`, and of the latest run's result.
assert_verdict() {
    assert_status "$2"
    assert_equal "$(last_result '"\(.verdict) \(.exit_code)"')" "$1 $2"
}

# archived_file PATH: that file of the latest run's archive.
archived_file() {
    tar -xzOf "$(last_result .archive)" "$1"
}

# stand_in NAME: puts the script on standard input first on PATH. It finds the real program in $real.
stand_in() {
    mkdir -p "$BATS_TEST_TMPDIR/bin"
    {
        printf '#!/bin/bash\nreal=%q here=%q\n' "$(command -v "$1")" "$PWD"
        cat
    } >"$BATS_TEST_TMPDIR/bin/$1"
    chmod +x "$BATS_TEST_TMPDIR/bin/$1"
    PATH=$BATS_TEST_TMPDIR/bin:$PATH
}

# site_file LINE...: the site file of this test.
site_file() {
    export SLURM_CI_CONFIG=$BATS_TEST_TMPDIR/site.yml
    printf '%s\n' "$@" >"$SLURM_CI_CONFIG"
}

# For teardown: leaves the sandbox as the next test expects it.
runs_teardown() {
    [[ ! ${WATCHER-} ]] || process_gone "$WATCHER" || kill -KILL "$WATCHER"
    scancel --me
    sinfo -h -N -t down,drain -o %N | sort -u | xargs -r -I{} scontrol update nodename={} state=idle
}
