#!/usr/bin/env bats

load ../support/common
load ../support/cron

setup_file() {
    sandbox_start
}

setup() {
    need jq
    common_setup
}

@test "a pending job whose watcher was killed is cancelled, and a detached one is not" {
    detached=$(slurm-ci submit --detach --sbatch=--begin=now+1hour -- true)
    slurm-ci submit --lease 10m --sbatch=--begin=now+1hour -- true 3>&- &
    watcher=$!
    wait_for 60 queue_is PENDING PENDING
    kill -KILL "$watcher"
    wait_for 60 process_gone "$watcher"
    run -0 slurm-ci gc --dry-run
    assert_contains "$output" "nothing to cancel"
    touch -c -d '1 hour ago' "$SLURM_CI_HOME"/runs/*/lease
    run -0 slurm-ci gc --dry-run
    assert_contains "$output" "would end run"
    queue_is PENDING PENDING

    run slurm-ci gc
    assert_status 0
    wait_for 60 queue_is PENDING
    assert_equal "$(last_result .verdict)" cancelled
    assert_contains "$(last_result .reason)" lease
    assert_equal "$(slurm-ci status --json "$detached" | jq -r .state)" queued
}

@test "a job that passed before its lease ran out stays passed" {
    touch "$HOME/hold"
    slurm-ci submit --lease 10m -- bash -c 'touch ran; while test -e ~/hold; do sleep 0.1; done' 3>&- &
    watcher=$!
    wait_for 60 test -e ran
    kill -KILL "$watcher"
    rm "$HOME/hold"
    wait_for 60 queue_is_empty
    touch -d '1 hour ago' "$SLURM_CI_HOME"/runs/*/lease
    slurm-ci gc
    assert_equal "$(last_result .verdict)" passed
}

@test "a stray job of a finished run is cancelled, and no other job of the user" {
    slurm-ci submit -- true
    name=$(squeue -h -t all -j "$(last_result '.jobs[0].slurm.id')" -o %j)
    sbatch -H -J "$name" --wrap true
    sbatch -H -J thesis --wrap true
    run -0 slurm-ci gc
    assert_contains "$output" "cancelled 1 stray job"
    assert_equal "$(squeue -h -o %j)" thesis
}

@test "old runs go, and live runs and the history stay" {
    slurm-ci submit --key k -- true
    old=$(last_result .run)
    live=$(slurm-ci submit --detach --sbatch=--begin=now+1hour -- true)
    run slurm-ci gc
    assert_no_output
    run -0 slurm-ci gc --keep 0s --dry-run
    assert_contains "$output" "would remove run $old"
    assert_equal "$(count_runs)" 2

    slurm-ci gc --keep 0s
    assert_equal "$(ls "$SLURM_CI_HOME/runs")" "$live"
    [ -e "$SLURM_CI_HOME/history/$old.json" ]
    queue_is PENDING
}

@test "from inside a sandbox, the runs of the real cluster are left alone" {
    env -u SLURM_CI_SANDBOX slurm-ci submit -- true
    slurm-ci gc --keep 0s
    assert_equal "$(count_runs)" 1
}

@test "poll applies the site's keep" {
    slurm-ci submit -- true
    slurm-ci poll
    assert_equal "$(count_runs)" 1
    site_file "keep: 1s"
    poll_removes() { slurm-ci poll && [[ $(count_runs) == 0 ]]; }
    wait_for 60 poll_removes
}

@test "what is left over or long unused goes, and what may be in use stays" {
    today=$(date -u +%Y%m%d-%H%M%S)-aaaa
    last_year=$(date -u -d '1 year ago' +%Y%m%d-%H%M%S)-aaaa
    mkdir -p "$SLURM_CI_HOME" "$HOME/precious"
    cd "$SLURM_CI_HOME"
    mkdir -p runs/{"$today","$last_year"} mirrors/{used,unused} images keys active history
    mkdir runs/20200101-000000-next
    echo '{"format": 2}' | tee runs/20200101-000000-next/{run,result}.json
    touch images/{used,unused}.sif history/{"$last_year",20200101-000000-aaaa}.json
    touch "$HOME/precious/file" active/20200101-000000-gone
    ln -s "$HOME/precious" "runs/$last_year/workspace"
    ln -s ../runs/20200101-000000-gone keys/dangling
    touch -d '40 days ago' mirrors/unused images/unused.sif runs/*-next/*
    env -u SLURM_CI_SANDBOX slurm-ci gc
    assert_equal "$(find . -mindepth 2 -maxdepth 2 | sort | xargs)" \
        "./history/$last_year.json ./images/used.sif ./mirrors/used ./runs/20200101-000000-next ./runs/$today"
    [ -e "$HOME/precious/file" ]
}
