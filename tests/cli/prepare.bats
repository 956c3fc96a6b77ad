#!/usr/bin/env bats
# `prepare` and the copies of the workspace, in the background under a supervisor.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/cron

setup_file() {
    isolate_network || return 0
    mock_start
    sandbox_start
}

setup() {
    common_setup
    # Waits for the file `go`, beside processes that are hard to end. Each try adds a line to `tries`
    # with its supervisor and those processes, and one to `overlaps` for each that an earlier try left.
    cat >"$HOME/stubborn" <<'SH'
for pid in $(cut -d' ' -f2- ~/tries 2>/dev/null); do
    ! grep -qs '^State:.[^Z]' "/proc/$pid/status" || echo "$pid" >>~/overlaps
done
hold="trap '' TERM; until [ -e '$HOME/go' ] || [ ! -e '$HOME' ]; do sleep 0.1; done"
bash -c "$hold" &
plain=$!
setsid ${HIDE-env -i} bash -c "$hold" &
echo fetching
echo "$PPID $$ $plain $!" >>~/tries
wait
SH
}

teardown() {
    touch "$HOME/go"
    common_teardown
}

# stubborn_job [KEYS]
stubborn_job() {
    echo "jobs: {a: {prepare: source ~/stubborn, steps: echo tested${1:+, $1}}}" >.slurm-ci.yml
}

# Sets SUPERVISOR and KEEPER once the Nth try is under way.
await_try() {
    wait_for 60 has_lines "$HOME/tries" "$1"
    SUPERVISOR=$(sed -n "$1s/ .*//p" "$HOME/tries")
    KEEPER=$(awk '/^PPid/ { print $2 }' "/proc/$SUPERVISOR/status")
}

all_tries_are_gone() {
    local pid
    for pid in $(<"$HOME/tries"); do
        process_gone "$pid" || return
    done
}

job_has_passed() {
    [[ $(job_result "$1" .verdict) == passed ]]
}

@test "prepare-timeout ends the whole tree, and the verdict names the key" {
    site_file 'defaults: {prepare-timeout: 1h}'
    stubborn_job 'prepare-timeout: 3s'
    run slurm-ci submit
    assert_verdict timeout 124
    assert_contains "$(job_result a .reason)" 'prepare-timeout of 3'
    all_tries_are_gone
    assert_equal "$(archived_file jobs/a/prepare.log)" fetching
    assert_equal "$(job_result a .slurm.id)" null
}

@test "a prepare that prints without end fails at limits.log" {
    site_file 'limits: {log: 1M}'
    echo 'jobs: {a: {prepare: "while :; do seq 20000; sleep 0.01; done", steps: "true"}}' >.slurm-ci.yml
    start_watcher submit
    wait_for_watcher
    assert_verdict failed 1
    assert_contains "$(job_result a .reason)" limits.log
}

@test "the log is live, and cancel ends the whole tree and keeps the log" {
    stubborn_job
    start_watcher submit
    await_try 1
    wait_for 60 grep -q fetching out
    assert_equal "$(slurm-ci logs last 2>/dev/null)" fetching
    slurm-ci cancel last
    wait_for_watcher
    assert_verdict cancelled 130
    wait_for 60 all_tries_are_gone
    assert_equal "$(archived_file jobs/a/prepare.log)" fetching
    assert_equal "$output" fetching
}

@test "with no watcher, it ends at the cancel mark, with the lease, and with the run's folder" {
    stubborn_job
    try=0
    for ending in mark lease removal; do
        start_watcher submit --lease "$([[ $ending == lease ]] && echo 5s || echo 1h)"
        await_try $((++try))
        kill -KILL "$WATCHER"
        folder=$SLURM_CI_HOME/runs/$(last_result .run)
        case $ending in
        mark) ln -s 'from another host' "$folder/cancel" ;;
        removal) rm -r "$folder" ;;
        esac
        wait_for 60 all_tries_are_gone
        [[ $ending == removal ]] || run -130 slurm-ci wait last
        [[ $ending != lease ]] || assert_contains "$(job_result a .reason)" 'the lease expired'
        rm -rf "$SLURM_CI_HOME"
    done
    assert_equal "$(wc -l <"$HOME/tries")" 3
}

@test "it outlives its watcher, holds none of its pipes, and is taken over without a second run" {
    stubborn_job
    mkfifo pipe
    cat pipe >/dev/null 3>&- &
    reader=$!
    RUNNER_TRACKING_ID=job slurm-ci submit --detach >pipe 2>&1 3>&- 7>&1 &
    WATCHER=$!
    await_try 1
    kill -KILL "$WATCHER"
    wait_for 60 process_gone "$reader"
    run -1 grep -q RUNNER_TRACKING_ID "/proc/$SUPERVISOR/environ" "/proc/$KEEPER/environ"
    start_watcher wait last
    wait_for 60 grep -q fetching out
    touch "$HOME/go"
    wait_for_watcher
    assert_verdict passed 0
    assert_equal "$output" $'fetching\ntested'
    assert_equal "$(wc -l <"$HOME/tries")" 1
}

@test "a supervisor that is killed leaves nothing running, and the third death is the verdict" {
    stubborn_job
    start_watcher submit
    for try in 1 2 3; do
        await_try "$try"
        kill "-$( ((try == 2)) && echo TERM || echo KILL)" "$SUPERVISOR"
    done
    wait_for_watcher
    assert_verdict infrastructure 125
    assert_contains "$(job_result a .reason)" 'killed 3 times'
    assert_equal "$(wc -l <"$HOME/tries")" 3
    all_tries_are_gone
    [[ ! -e $HOME/overlaps ]]
}

@test "what survives both the supervisor and its keeper is ended before the next try" {
    stubborn_job 'env: {HIDE: ""}'
    start_watcher submit
    await_try 1
    kill -KILL "$KEEPER" "$SUPERVISOR"
    await_try 2
    touch "$HOME/go"
    wait_for_watcher
    assert_verdict passed 0
    [[ ! -e $HOME/overlaps ]]
}

@test "what a prepare that ends by itself leaves in the background stays" {
    echo 'jobs: {a: {prepare: "source ~/stubborn &", steps: "true"}}' >.slurm-ci.yml
    slurm-ci submit
    wait_for 60 has_lines "$HOME/tries" 1
    run -1 process_gone "$(cut -d' ' -f3 "$HOME/tries")"
}

@test "prepares run side by side up to limits.prepares, and hold up no other job" {
    site_file 'limits: {prepares: 2}'
    cat >.slurm-ci.yml <<'YAML'
jobs:
  a: &slow {prepare: 'echo >>~/begun; until [ -e ~/go ]; do sleep 0.1; done', steps: "true"}
  b: *slow
  c: *slow
  plain: {steps: "true"}
YAML
    start_watcher submit
    wait_for 60 has_lines "$HOME/begun" 2
    wait_for 60 grep -q limits.prepares out
    wait_for 60 job_has_passed plain
    assert_equal "$(wc -l <"$HOME/begun")" 2
    touch "$HOME/go"
    wait_for_watcher
    assert_verdict passed 0
    assert_equal "$(wc -l <"$HOME/begun")" 3
}

@test "all copies come before any prepare, and --detach returns with the jobs submitted" {
    mkdir files
    touch files/{1..300}
    cat >.slurm-ci.yml <<YAML
jobs:
  first: {prepare: touch changed; sleep 6, steps: "true"}
  second: {variants: {$(printf 'v%s: {}, ' {1..17})}, steps: "true"}
YAML
    slurm-ci submit --detach --sbatch=--begin=now+1hour
    assert_equal "$(last_result '[.jobs[].state] | unique | join(" ")')" queued
    assert_equal "$(find "$SLURM_CI_HOME" -name 300 | wc -l)" 17
    assert_equal "$(find . "$SLURM_CI_HOME" -name changed)" ./changed
}

@test "shards that are picked by name share one prepare, and not another job's" {
    cat >.slurm-ci.yml <<'YAML'
jobs:
  a: {prepare: echo a >>prepared, steps: "true"}
  b: {prepare: echo b | tee -a prepared, shards: 4, steps: "true"}
YAML
    slurm-ci submit a b/1 b/3
    assert_equal "$(sort prepared)" $'a\nb'
    assert_equal "$(archived_file jobs/b/1/prepare.log)" b
}

@test "under poll, a prepare that hangs holds up neither the pass nor another repository" {
    github_setup
    use_mock
    mock_rule '{path: "/(repo|other)(/issues/comments)?$", json: []}'
    for name in repo other; do
        git init -q "$HOME/$name"
        cd "$HOME/$name"
        stubborn_job
        [[ $name == repo ]] || sed -i 's,source ~/stubborn,echo quick,' .slurm-ci.yml
        mock_rule "{path: \"/$name/branches/main$\", json: {commit: {sha: \"$(commit_all)\"}}}"
    done
    site_file 'limits: {prepares: 1}' 'repositories:' "  owner/repo: {branches: [main], url: $HOME/repo}" \
        "  owner/other: {branches: [main], url: $HOME/other}"
    other_has_passed() {
        timeout 60 slurm-ci poll && job_has_passed a
    }
    wait_for 60 other_has_passed
    assert_equal "$(last_result .repository)" owner/other
    touch "$HOME/go"
    wait_for 60 poll_settles
    assert_equal "$(jq -r .verdict "$SLURM_CI_HOME"/runs/*/result.json)" $'passed\npassed'
    assert_equal "$(wc -l <"$HOME/tries")" 1
}
