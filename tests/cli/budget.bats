#!/usr/bin/env bats
# The day's GPU-hours, with several processes at work. A FIFO among the files that a submission
# reads holds it there.

load ../support/common

setup_file() {
    sandbox_start
}

# Each of these could cost 4 GPU-minutes, and the day has room for one.
ASK=(submit --detach -p v100 --gpus-per-node 4 -t 1)

setup() {
    need jq
    common_setup
    site_file 'limits: {gpu-hours-per-day: 0.0667}'
}

# hold_at PATH: starts a submission, and returns once it reads that file. `release` lets it go on.
hold_at() {
    mkdir -p "${1%/*}"
    mkfifo "$1"
    start_watcher "${ASK[@]}" -- true
    (exec 5>"$1" && rm "$1" && wait_for 120 test -e release) 3>&- &
    wait_for 60 test ! -e "$1"
}

release() {
    touch release
    wait_for_watcher
}

has_run_folders() {
    local folders=("$SLURM_CI_HOME"/runs/*)
    ((${#folders[@]} == $1))
}

@test "two submissions at once do not both get the last of the budget" {
    other=20200101-000000-fifo
    mkdir -p "$SLURM_CI_HOME/active"
    touch "$SLURM_CI_HOME/active/$other"
    hold_at "$SLURM_CI_HOME/runs/$other/run.json"
    slurm-ci "${ASK[@]}" -- true 2>second 3>&- &
    second=$!
    wait_for 60 has_run_folders 3
    # Lets it overtake the first, if it can.
    wait_for 2 process_gone "$second" 2>/dev/null || true
    release
    assert_status 0
    wait_for_exit "$second"
    assert_status 64
    assert_contains "$(<second)" "has no room"
}

@test "a run that finishes while the budget is read is counted" {
    first=$(slurm-ci "${ASK[@]}" -- bash -c "$GATED; sleep 1")
    hold_at "$SLURM_CI_HOME/history/$(date -u +%Y%m%d-%H%M%S)-fifo.json"
    touch go
    slurm-ci wait "$first"
    release
    assert_status 64
    assert_contains "$stderr" "has no room"
}

@test "a submission that is killed while it reads the budget holds up no other" {
    hold_at "$SLURM_CI_HOME/history/$(date -u +%Y%m%d-%H%M%S)-fifo.json"
    kill -KILL "$WATCHER"
    release
    slurm-ci "${ASK[@]}" -- true
}
