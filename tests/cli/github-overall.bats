#!/usr/bin/env bats
# The commit's page when several runs, legs, events and sites report on it.

load ../support/common
load ../support/github
load ../support/action

setup_file() {
    isolate_network openssl || return 0
    openssl genrsa -out "$SERVERS_DIR/key.pem" 2048 2>/dev/null
    mock_start --app-key "$SERVERS_DIR/key.pem"
    sandbox_start
}

# A job fails while ~/fail-JOB exists.
setup() {
    github_setup
    use_mock
    site_file '{}'
    git init -q
    cat >.slurm-ci.yml <<'YAML'
jobs:
  a: {on: [pull_request], steps: &steps 'test ! -e ~/fail-$SLURM_CI_JOB'}
  b: {on: [pull_request], steps: *steps}
  bench: {on: [manual], steps: *steps}
YAML
    COMMIT=$(commit_all)
    on_pull_request
}

# on_pull_request [FILTER]: adds that to the pull request.
on_pull_request() {
    in_workflow pull_request "$COMMIT" refs/pull/1/merge '{pull_request: ({number: 1,
        head: {$sha, repo: {id: 1}}, base: {ref: "main", repo: {id: 1}}} * '"${1:-{\}})}" --arg sha "$COMMIT"
}

# at FOLDER ARG...: slurm-ci with a state folder of its own.
at() {
    SLURM_CI_HOME=$BATS_TEST_TMPDIR/$1 slurm-ci "${@:2}"
}

assert_page() {
    assert_equal "$(mock_page | paste -sd ',')" "$1"
}

# The states that a name has had, oldest first and without repeats.
history_of() {
    mock_state ".statuses[] | select(.context == \"$1\") | .state" | uniq | paste -sd ' '
}

has_posted() {
    mock_requests '.[].json | select(.) | "\(.context): \(.state)"' | grep -qx "$1"
}

post_check() {
    curl -fsS -o /dev/null -H "Authorization: token $GITHUB_TOKEN" -H 'Content-Type: application/json' \
        -d "$(jq -n "{head_sha: \"$COMMIT\", $1}")" "$MOCK_URL/repos/owner/repo/check-runs"
}

@test "a workflow's token posts statuses that link to the run, and the overall status" {
    site_file 'name: frontier'
    slurm-ci submit --name gcc
    assert_page "slurm-ci (frontier, gcc): success,slurm-ci/a (frontier, gcc): success,slurm-ci/b (frontier, gcc): success"
    assert_equal "$(mock_state '[.statuses[].target_url | sub("#.*"; "")] | unique[]')" \
        "$MOCK_URL/owner/repo/actions/runs/77"
    assert_equal "$(mock_state '.statuses[-1].description')" "Passed: all 2 jobs passed"
}

@test "an event that selects no job is green, unless it is a fork's or hides another event's failure" {
    on_pull_request '{head: {repo: {id: 2}}}'
    slurm-ci submit
    assert_prints_nothing mock_page
    in_workflow push "$COMMIT" refs/heads/topic
    slurm-ci submit
    assert_page "slurm-ci: success"

    on_pull_request
    touch ~/fail-b
    run -1 slurm-ci submit
    in_workflow push "$COMMIT" refs/heads/topic
    at other submit
    assert_page "slurm-ci/a: success,slurm-ci/b: failure,slurm-ci: failure"
}

@test "a push that selects less waits for its open pull request, whichever run comes first" {
    local workflow=.github/workflows/gpu.yml
    export GITHUB_WORKFLOW_REF=owner/repo/$workflow@refs/heads/topic
    mkdir -p "${workflow%/*}"
    echo 'on: [push, pull_request]' >$workflow
    COMMIT=$(commit_all)
    # open_pull REPOSITORY: a fresh page, and a pull request from the repository with that id.
    open_pull() {
        mock_reset
        mock_rule '{path: "/pulls$", json: [{number: 1, head: {$sha, ref: "topic", repo: {$id}},
            base: {ref: "main", repo: {id: 1}}}]}' --arg sha "$COMMIT" --argjson id "$1"
    }
    on() { in_workflow "$1" "$COMMIT" refs/heads/topic && slurm-ci submit; }

    open_pull 1
    on push
    GITHUB_WORKFLOW_REF='' on workflow_dispatch
    assert_page "slurm-ci: pending"
    on_pull_request
    slurm-ci submit
    on push
    assert_equal "$(history_of slurm-ci)" "pending success"

    # The pull request may select nothing after all, and may end while the push's job waits.
    open_pull 1
    echo 'jobs: {a: {on: [push], steps: "true"},
        b: {on: {pull_request: {branches: [next]}}, steps: "true"}}' >.slurm-ci.yml
    id=$(slurm-ci submit --detach --sbatch=--begin=now+1hour)
    on_pull_request
    slurm-ci submit
    start_pending_job
    slurm-ci wait "$id"
    assert_page "slurm-ci/a: success,slurm-ci: success"

    open_pull 2
    on push
    assert_contains "$(mock_page)" "slurm-ci: success"
    echo 'on: {push: , pull_request: {types: [closed]}}' >$workflow
    COMMIT=$(commit_all)
    open_pull 1
    on push
    assert_contains "$(mock_page)" "slurm-ci: success"
}

@test "jobs that are left out by hand keep it from green, until any run has passed them" {
    slurm-ci submit a
    slurm-ci submit -- true
    assert_page "slurm-ci/a: success,slurm-ci/test: success"
    touch ~/fail-b ~/fail-bench
    run -1 at other submit b
    assert_equal "$(history_of slurm-ci | sed 's/^pending //')" failure
    rm ~/fail-b
    GITHUB_RUN_ATTEMPT=2 at third submit b
    run -1 slurm-ci submit bench
    assert_page "slurm-ci/a: success,slurm-ci/b: success,slurm-ci/bench: failure,slurm-ci/test: success,slurm-ci: success"
}

@test "two legs that finish at once leave it green" {
    mock_rule '{method: "POST", has: "success", times: 2, delay: 1}'
    mock_rule '{method: "POST", has: "Waiting for", delay: 1.5}'
    at one submit a 3>&- &
    at two submit b
    wait $!
    assert_page "slurm-ci/a: success,slurm-ci/b: success,slurm-ci: success"
}

@test "a leg on one target does not paint over another's failure, or its wait" {
    touch ~/fail-a
    run -1 slurm-ci submit --target cpu
    rm ~/fail-a
    at other submit
    assert_equal "$(history_of slurm-ci | sed 's/^pending //')" failure
    id=$(slurm-ci submit --target cpu --detach --sbatch=--begin=now+1hour)
    at other submit
    assert_contains "$(mock_page)" "slurm-ci: pending"
    slurm-ci cancel "$id"
    assert_contains "$(mock_page)" "slurm-ci: error"
    slurm-ci submit --target cpu
    assert_contains "$(mock_page)" "slurm-ci: success"
}

@test "a draft that lacks a job stays pending, whatever a push says" {
    echo '  late: {on: {pull_request: {drafts: false}}, steps: *steps}' >>.slurm-ci.yml
    on_pull_request '{draft: true}'
    slurm-ci submit
    in_workflow push "$COMMIT" refs/heads/topic
    slurm-ci submit
    assert_equal "$(history_of slurm-ci)" pending
    on_pull_request
    slurm-ci submit
    assert_equal "$(history_of slurm-ci)" "pending success"
}

@test "without names, each site's failure stands until that site has passed" {
    local shown
    for GITHUB_TOKEN in ghs_statuses ghs_checks; do
        mock_reset
        shown=$([[ $GITHUB_TOKEN == *_statuses ]] || echo 'check ')
        touch ~/fail-a
        run -1 at one submit
        run -1 at two submit
        rm ~/fail-a
        for site in three two; do
            at "$site" submit
            assert_page "slurm-ci/a: ${shown}failure,slurm-ci/b: ${shown}success,slurm-ci: ${shown}failure"
        done
        assert_equal "$(mock_requests 'map(.json | select(. and (.context // .name) != "slurm-ci/b" and
            (.state // .conclusion) == "success")) | length')" 0
        at one submit
        assert_page "slurm-ci/a: ${shown}success,slurm-ci/b: ${shown}success,slurm-ci: ${shown}success"
    done
}

@test "a pass that crosses another site's failure on its way is taken back" {
    echo "jobs: {a: {steps: 'test -z \"\$GATE\" || { until test -e ~/go; do sleep 0.1; done; false; }'}}" >.slurm-ci.yml
    id=$(at one submit --detach --env GATE=shut)
    mock_rule '{method: "POST", has: "success", times: 1, until: "failure"}'
    at two submit 3>&- &
    wait_for 60 has_posted "slurm-ci/a: success"
    touch ~/go
    run -1 at one wait "$id"
    wait $!
    assert_contains "$(history_of slurm-ci/a)" "failure success failure"
    assert_page "slurm-ci/a: failure,slurm-ci: failure"
}

@test "check runs from before the upgrade are ended, and agree with the statuses" {
    post_check 'name: "slurm-ci/a", status: "in_progress"'
    post_check 'name: "slurm-ci/b", status: "completed", conclusion: "success"'
    touch ~/fail-b
    run -1 slurm-ci submit
    assert_page "slurm-ci/a: check success,slurm-ci/a: success,slurm-ci/b: check failure,slurm-ci/b: failure,slurm-ci: failure"
    assert_equal "$(mock_state '.checks | length')" 2

    rm ~/fail-b
    unset GITHUB_TOKEN
    site_file "github: {app-id: 42, key-file: $SERVERS_DIR/key.pem}"
    slurm-ci submit
    assert_page "slurm-ci/a: check success,slurm-ci/a: success,slurm-ci/b: check success,slurm-ci/b: success,slurm-ci: success"
}

@test "a check run that the token cannot end is named, and holds up no verdict" {
    post_check 'name: "slurm-ci/a", status: "in_progress"'
    GITHUB_TOKEN=ghp_personal run -0 slurm-ci submit
    assert_contains "$output" "an earlier report under the name 'slurm-ci/a' stays"
    assert_contains "$(mock_page)" "slurm-ci: success"
    assert_prints_nothing ls "$SLURM_CI_HOME/active"
}

@test "a short outage at the end is waited out, and a signal ends that wait" {
    mock_rule '{status: 503}'
    slurm-ci submit >log 2>&1 3>&- &
    wait_for 60 grep -q 'trying for up to 1m' log
    mock_forget_rules
    wait $!
    assert_page "slurm-ci/a: success,slurm-ci/b: success,slurm-ci: success"

    site_file 'github: {retry-time: 1d}'
    mock_rule '{status: 503}'
    slurm-ci submit >log2 2>&1 3>&- &
    wait_for 60 grep -q 'trying for up to' log2
    kill -TERM $!
    wait $!
    assert_contains "$(<log2)" "cannot report"
}

@test "the action's post step delivers what is left, and says so if it cannot" {
    need node
    site_file 'github: {retry-time: 0s}'
    mock_rule '{has: "success", status: 502}'
    action_setup upload=false
    action_main
    cp -r "$RUNNER_TEMP" "$HOME/runner"
    run -0 action_post
    assert_contains "$output" "::warning"
    refute_contains "$(mock_page)" success

    cp -r "$HOME/runner/." "$RUNNER_TEMP"
    mock_forget_rules
    assert_prints_nothing action_post
    assert_page "slurm-ci/a: success,slurm-ci/b: success,slurm-ci: success"
}
