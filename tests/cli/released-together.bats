#!/usr/bin/env bats
# The release and this program at work in one state folder, as during an upgrade.
#
# Without git's history the release cannot be built, and this program takes both parts. Only the
# recordings of released-state.bats then speak for the release.
# shellcheck disable=SC2016,SC2030,SC2031

load ../support/common
load ../support/github
load ../support/cron
load ../support/released
load ../support/workflow

setup_file() {
    released_setup_file
}

setup() {
    released_setup
    NEW=$BUILD_DIR/slurm-ci OLD=$RELEASE_DIR/bin/slurm-ci
    if [[ ! -x $OLD ]]; then
        ! git -C "$SOURCE_DIR" -c safe.directory="$SOURCE_DIR" cat-file -e "$RELEASE" 2>/dev/null ||
            skip "needs the release, which contrib/check builds"
        OLD=$NEW
    fi
    write_project
}

# start PROGRAM ARG...: as start_watcher, with the streams outside the repository.
start() {
    "$@" >"$HOME/out" 2>"$HOME/err" 3>&- &
    WATCHER=$!
}

# Adds a job that is submitted only when the first has passed.
add_second_job() {
    echo '  second: {needs: suite, steps: echo second >>~/ran}' >>.slurm-ci.yml
}

checks() {
    mock_state '.checks[] | .name + " " + .conclusion' | sort
}

BOTH_CHECKS=$'slurm-ci/second success\nslurm-ci/suite success'

@test "a run in flight is taken over by its key, with its job, its lease and its check runs" {
    local head
    add_second_job
    head=$(commit_all)
    touch "$HOME/hold"
    start "$OLD" submit --key k --sha "$head"
    wait_for 60 has_run 1
    wait_for 60 has_requested POST /check-runs
    kill_and_wait "$WATCHER"
    cp "$SLURM_CI_HOME"/runs/*/lease "$HOME/lease"

    start "$NEW" submit --key k --sha "$head"
    wait_for 60 grep -q 'taking over' "$HOME/err"
    wait_for 60 bash -c '! cmp -s "$SLURM_CI_HOME"/runs/*/lease ~/lease'
    rm "$HOME/hold"
    wait "$WATCHER"
    has_run 2
    assert_equal "$(count_runs) $(last_result '[.verdict, .jobs[0].tests.total]')" '1 ["passed",1]'
    assert_equal "$(checks)" "$BOTH_CHECKS"
}

@test "when both watch one run, each job runs once, is reported once, and both have the verdict" {
    local head old
    add_second_job
    sed -i 's/^ *bash build.sh/&; echo built/; s/^ *while/          echo waiting\n&/' .slurm-ci.yml
    head=$(commit_all)
    touch "$HOME/hold"
    start "$OLD" submit --sha "$head" --result "$HOME/old.json"
    wait_for 60 has_run 1
    old=$WATCHER
    "$NEW" wait last --result "$HOME/new.json" >"$HOME/new" 3>&- &
    wait_for 60 grep -q waiting "$HOME/new"
    rm "$HOME/hold"
    wait $!
    wait "$old"
    assert_equal "$(<"$HOME/ran")" "$head smoke"$'\nsecond'
    assert_equal "$(jq -c '[.verdict, .jobs[].attempts[].verdict]' "$HOME"/{old,new}.json | uniq)" \
        '["passed","passed","passed"]'
    assert_contains "$(<"$HOME/out")" built
    assert_contains "$(<"$HOME/new")" built
    assert_equal "$(checks)" "$BOTH_CHECKS"
}

@test "a metric is judged against the release's nights" {
    echo 'jobs: {bench: {steps: [{run: cat rate,
        metrics: {rate: {match: (.+), better: higher, tolerance: 10%}}}]}}' >.slurm-ci.yml
    echo 100 >rate
    mock_repository "$(commit_all)"
    "$OLD" nightly --url "$PWD"
    echo 50 >rate
    commit_all
    run -1 "$NEW" nightly --url "$PWD"
    assert_equal "$(job_result bench '.metric_details[0] | [.baseline, .regressed]')" '[100,true]'
}

# Each of the functions below takes two programs. The second must leave a lock alone while the
# first holds it, and take it at once when the first has been killed or has ended.

prepare_lock() {
    add_prepare
    commit_all
    touch "$HOME/hold-prepare"
    start "$1" submit --key k
    wait_for 60 has_prepared 1
    run -0 timeout 60 "$2" submit --key k --detach
    assert_contains "$output" "taking over"
    has_prepared 1

    kill_and_wait "$WATCHER"
    # In this program the lock is that of a supervisor, which outlives the watcher.
    read -r _ _ _ owner _ <"$(echo "$SLURM_CI_HOME"/runs/*/prepare/0/owner.1)" || true
    process_gone "$owner" || kill -KILL "$owner"
    wait_for 60 process_gone "$owner"
    rm "$HOME/hold-prepare"
    timeout 60 "$2" wait last
    has_prepared 2
    has_run 1
}

@test "the release's lock on prepare is understood" {
    prepare_lock "$OLD" "$NEW"
}

@test "the release understands the lock on prepare" {
    prepare_lock "$NEW" "$OLD"
}

poll_lock() {
    local program asked
    site_file_for_poll "branches: [main], url: $PWD"
    mock_rule '{times: 1, delay: 600, drop: true}'
    mock_repository "$(commit_all)"
    start "$1" poll
    wait_for 60 has_requested GET .
    kill -STOP "$WATCHER"
    run -0 "$2" poll --verbose
    assert_contains "$output" "another pass is at work"
    assert_equal "$(count_runs)" 0

    kill_and_wait "$WATCHER"
    for program in "$2" "$1" "$2"; do
        asked=$(mock_count GET /branches/main)
        "$program" poll
        (($(mock_count GET /branches/main) > asked))
        assert_equal "$(count_runs)" 1
    done
}

@test "the release's lock on poll is understood" {
    poll_lock "$OLD" "$NEW"
}

@test "the release understands the lock on poll" {
    poll_lock "$NEW" "$OLD"
}

nightly_lock() {
    mock_repository "$(commit_all)"
    touch "$HOME/hold"
    start "$1" nightly --url "$PWD"
    wait_for 60 has_run 1
    run -0 timeout 60 "$2" nightly --url "$PWD"
    assert_contains "$output" "nothing was submitted"

    kill_and_wait "$WATCHER"
    rm "$HOME/hold"
    run -0 "$2" nightly --url "$PWD" --verbose
    assert_contains "$output" "carrying on with run"
    run -0 "$1" nightly --url "$PWD" --verbose
    assert_contains "$output" "has passed already"
    has_run 1
}

@test "the release's lock on a nightly series is understood" {
    nightly_lock "$OLD" "$NEW"
}

@test "the release understands the lock on a nightly series" {
    nightly_lock "$NEW" "$OLD"
}

report_lock() {
    mock_rule '{has: "conclusion", delay: 600, drop: true}'
    start "$1" submit --sha "$(commit_all)"
    wait_for 60 has_sent_verdict
    kill -STOP "$WATCHER"
    mock_forget_rules
    "$2" wait last
    assert_equal "$(mock_state '[.checks[].conclusion | strings] | length')" 0

    kill_and_wait "$WATCHER"
    "$2" wait last
    assert_equal "$(checks)" "slurm-ci/suite success"
}

@test "the release's lock on a run's reports is understood" {
    report_lock "$OLD" "$NEW"
}

@test "the release understands the lock on a run's reports" {
    report_lock "$NEW" "$OLD"
}

# comment_on_fork VERB: the workflow of a maintainer's comment that approves HEAD.
comment_on_fork() {
    local head
    head=$(git rev-parse HEAD)
    mock_rule "{path: \"/pulls/7$\", json: {number: 7, state: \"open\",
        head: {sha: \"$head\", repo: {id: 2}}, base: {ref: \"main\", repo: {id: 1}}}}"
    mock_rule '{path: "/(reactions|permission)$", json: {permission: "write"}}'
    in_workflow issue_comment "$head" refs/heads/main '{action: "created",
        issue: {number: 7, pull_request: {}}, comment: {id: 1, user: {login: "me"}, $body}}' \
        --arg body "/slurm-ci $1 sha=$head"
}

@test "a fork's run that the release has stored gets no secret when it is run again" {
    echo 'jobs: {t: {steps: "echo ${TOKEN-none}; exit 3"}}' >.slurm-ci.yml
    commit_all
    comment_on_fork run
    run -3 "$OLD" submit
    comment_on_fork rerun
    TOKEN=open-sesame run -3 "$NEW" submit --secret TOKEN
    assert_equal "$(archived_file jobs/t/steps/01-test.log)" none
}
