#!/usr/bin/env bats
# CI with no runner: poll and nightly between Gitea and the sandbox.
# shellcheck disable=SC2030,SC2031

load ../support/common
load ../support/forge
load ../support/cron

setup_file() {
    forge_isolate gitea || return 0
    gitea_start
    mock_start
    sandbox_start
}

teardown_file() {
    sandbox_stop
    forge_stop
}

setup() {
    forge_setup
}

teardown() {
    release_jobs
}

# follow SETTINGS [LINE...]: the site file, for the current repository.
follow() {
    site "repositories: {$GITHUB_REPOSITORY: {$1}}" "${@:2}"
}

# status_of COMMIT [CONTEXT]: as "STATE: DESCRIPTION".
status_of() {
    gitea_statuses "$1" | sed -n "s|^${2:-slurm-ci}: ||p" | tail -n 1
}

issues() {
    gitea_api GET "/repos/$GITHUB_REPOSITORY/issues?state=all&type=issues" | jq -r "$1"
}

# pull_from BRANCH: pushes the working folder there, and sets `head` and `pull`.
pull_from() {
    head=$(commit_all)
    gitea_push "$1"
    pull=$(gitea_pull "$1")
}

pull_is_at() {
    [[ $(gitea_api GET "/repos/$GITHUB_REPOSITORY/pulls/$pull" | jq -r .head.sha) == "$1" ]]
}

verdict_of() {
    jq -r --arg commit "$1" 'select(.commit == $commit) | "\(.verdict): \(.reason)"' \
        "$SLURM_CI_HOME"/history/*
}

@test "push, pending, green; break it, red, issue opened, culprit named; fix it, issue closed" {
    gitea_repo story private
    follow "branches: [main], tracking-issue: true"
    project
    green=$(commit_all)
    gitea_push
    touch "$HOME/hold"
    run slurm-ci poll
    assert_status 0
    assert_equal "$output" ""
    assert_contains "$(status_of "$green")" "pending: "
    rm "$HOME/hold"
    wait_for 60 poll_settles
    assert_contains "$(status_of "$green")" "success: "
    assert_equal "$(<"$HOME/ran")" "$green smoke"
    slurm-ci nightly --repo owner/story
    assert_contains "$(status_of "$green" "slurm-ci/suite (full)")" "success: "
    assert_equal "$(issues length)" 0

    tests_fail
    culprit=$(commit_all "Multiply faster, says @someone")
    red=$(commit_all "Reword the manual")
    gitea_push
    # The issue is opened, but the reply is lost.
    use_mock
    mock_rule '{method: "POST", path: "/issues$", times: 1, apply: true, drop: true}'
    run slurm-ci nightly --repo owner/story --bisect
    assert_status 8
    wait_for 60 poll_settles
    assert_contains "$(status_of "$red")" "failure: "
    assert_equal "$(issues '.[] | "\(.state): \(.title)"')" "open: Nightly of main is failing"
    body=$(issues '.[0].body')
    assert_contains "$body" multiplies
    assert_contains "$body" "- $red Reword the manual"
    assert_contains "$body" "the first bad commit is $culprit"
    refute_contains "$body" @someone

    tests_pass
    commit_all
    gitea_push
    slurm-ci nightly --repo owner/story --bisect
    assert_equal "$(issues '.[].state')" closed
    run grep -rl "$GITEA_TOKEN" "$SLURM_CI_HOME" "$HOME"
    assert_status 1
}

@test "a cluster fault is worded as one in the issue" {
    gitea_repo fault
    project "begin: now+1hour"
    commit_all
    gitea_push
    run slurm-ci nightly --issue --bisect --queue-timeout 1s
    assert_status 125
    assert_equal "$(issues '.[].title')" "Nightly of main could not run: cluster fault"
    refute_contains "$(issues '.[].body')" "Commits since"
}

@test "a private submodule gets the token, and one on another host does not" {
    mkdir library project
    cd library
    gitea_repo library private
    echo true >check.sh
    library=$(commit_all)
    gitea_push
    cd ../project
    gitea_repo project private
    project
    echo "bash library/check.sh" >build.sh
    mkdir library
    git config -f .gitmodules submodule.library.path library
    git config -f .gitmodules submodule.library.url ../library.git
    git update-index --add --cacheinfo "160000,$library,library"
    commit_all
    gitea_push
    git config --global credential.helper store
    mkdir "$HOME/bin"
    printf '#!/bin/sh\necho "$@" >>~/arguments\nexec %s "$@"\n' "$(command -v git)" >"$HOME/bin/git"
    chmod +x "$HOME/bin/git"
    PATH=$HOME/bin:$PATH slurm-ci nightly
    has_run 1
    grep -q "fetch .*/library.git" "$HOME/arguments"
    run grep -rl "$GITEA_TOKEN" "$SLURM_CI_HOME" "$HOME"
    assert_status 1

    git config -f .gitmodules submodule.library.url "$MOCK_URL/library.git"
    commit_all
    gitea_push
    mock_rule '{status: 401, headers: {"WWW-Authenticate": "Basic"}}'
    run slurm-ci nightly
    assert_status 64
    assert_contains "$output" "submodule 'library'"
    assert_equal "$(mock_requests 'map(.headers.authorization) | unique | tojson')" "[null]"
}

@test "a newer push cancels a pull request's run, and so does closing it" {
    gitea_repo pulls
    follow "pull-requests: true"
    project "begin: now+1hour"
    commit_all
    gitea_push
    pull_from topic
    slurm-ci poll
    newer=$(commit_all)
    gitea_push topic
    wait_for 60 pull_is_at "$newer"
    slurm-ci poll
    assert_equal "$(count_runs)" 2
    gitea_api PATCH "/repos/owner/pulls/pulls/$pull" '{"state": "closed"}'
    wait_for 60 poll_settles
    assert_contains "$(verdict_of "$head")" "moved on to ${newer:0:10}"
    assert_contains "$(verdict_of "$newer")" "the pull request was closed"
    wait_for 30 queue_is_empty
}

@test "a fork's commit runs once, after a writer's comment has named it" {
    gitea_repo forked
    follow "pull-requests: true"
    project
    commit_all
    gitea_push
    stranger=$(gitea_user stranger)
    fork=$(gitea_fork "$stranger")
    head=$(commit_all)
    GITEA_TOKEN=$stranger gitea_push topic "$fork"
    pull=$(GITEA_TOKEN=$stranger gitea_pull stranger:topic)
    gitea_comment "$pull" "/slurm-ci run sha=$head" # before the first pass
    slurm-ci poll
    assert_contains "$(status_of "$head")" "pending: "
    assert_contains "$(status_of "$head")" "/slurm-ci run sha=$head"

    GITEA_TOKEN=$stranger gitea_comment "$pull" "/slurm-ci run sha=$head"
    gitea_comment "$pull" "/slurm-ci run"
    gitea_comment "$pull" "/slurm-ci run siute sha=$head"
    slurm-ci poll
    assert_equal "$(count_runs)" 0
    replies=$(gitea_api GET "/repos/owner/forked/issues/$pull/comments" | jq -r '.[4:][].body')
    assert_contains "$replies" "comes from a fork"
    assert_contains "$replies" "did you mean 'suite'"

    comment=$(gitea_comment "$pull" "/slurm-ci run mode=full sha=$head" | jq .id)
    slurm-ci poll 3>&- &
    other=$!
    slurm-ci poll
    wait "$other"
    wait_for 60 poll_settles
    assert_equal "$(<"$HOME/ran")" "$head full"
    assert_contains "$(status_of "$head")" "success: "
    assert_contains "$(gitea_api GET "/repos/owner/forked/issues/comments/$comment/reactions")" rocket
    assert_equal "$(gitea_api GET "/repos/owner/forked/issues/$pull/comments" | jq length)" 7
}

@test "passes that are killed at any moment start each run once" {
    gitea_repo killed
    follow "branches: [release/1]"
    project
    commit_all
    gitea_push release/1
    # With --foreground it waits for the death; a pass that is still dying has the turn.
    for ((ms = 10; ms < 30000; ms += 10 + ms / 4)); do
        if timeout --foreground -s KILL "${ms}e-3" slurm-ci poll; then
            break
        fi
    done
    wait_for 60 poll_settles
    slurm-ci status
    has_run 1
    assert_equal "$(find "$SLURM_CI_HOME/runs" -name run.json | wc -l)" 1
}

@test "a broken job file fails its commit, whatever else is wrong" {
    gitea_repo broken
    site "repositories: {owner/missing: {branches: [main]}, owner/broken: {branches: [gone, main]}}"
    echo "jobs: {suite: {step: []}}" >.slurm-ci.yml
    head=$(commit_all)
    gitea_push
    use_mock
    mock_rule '{path: "/comments$", status: 403, json: {message: "no right"}}'
    run slurm-ci poll
    assert_status 125
    assert_contains "$output" "cannot read the comments"
    assert_contains "$output" "owner/missing: "
    assert_contains "$output" "the branch 'gone'"
    assert_contains "$(status_of "$head")" "failure: cannot read '.slurm-ci.yml'"
    run slurm-ci poll
    assert_equal "$(gitea_statuses "$head" | wc -l)" 1
}

@test "a spent budget holds a run back and says so, and paths choose the jobs" {
    gitea_repo budget
    follow "branches: [main], pull-requests: true" "limits: {gpu-hours-per-day: 0.5}"
    project "partition: v100, gpus-per-node: 4"
    printf '%s\n' "  manual:" "    on: {pull_request: {paths: [doc/**]}}" \
        "    steps: [{name: spell, run: 'true'}]" >>.slurm-ci.yml
    commit_all
    gitea_push
    echo ": faster" >build.sh
    pull_from topic
    touch "$HOME/hold"
    slurm-ci poll
    slurm-ci poll
    assert_equal "$(count_runs)" 1
    assert_contains "$(status_of "$head")" "pending: Held back: the site's gpu-hours-per-day"
    assert_equal "$(gitea_statuses "$head" | wc -l)" 1
    rm "$HOME/hold"
    wait_for 60 poll_settles
    assert_contains "$(status_of "$head")" "success: "
    assert_equal "$(last_result '[.pull_request, .jobs[].name] | @tsv')" "$pull"$'\tsuite'
}

@test "a detached submit gets its status from a later pass" {
    gitea_repo detached
    project
    head=$(commit_all)
    gitea_push
    slurm-ci submit --detach --sha "$head"
    wait_for 60 poll_settles
    assert_contains "$(status_of "$head" slurm-ci/suite)" "success: "
}

# Gitea sends no ETag, so the mock stands in.
@test "an idle pass over 200 pull requests is conditional, and asks Slurm nothing" {
    use_mock
    follow "pull-requests: true"
    pulls='[range(1; 201) | {number: ., state: "open", base: {ref: "main", repo: {id: 1}},
        head: {sha: ("a" * 37 + "\(. + 100)"), repo: {id: 2}}}]'
    mock_rule "{path: \"/pulls\$\", json: $pulls}"
    mock_rule '{path: "/(comments|repo)$", json: []}'
    slurm-ci poll
    assert_equal "$(mock_state '.statuses | length')" 200
    asked=$(mock_requests length)
    before=$(controller_requests)
    slurm-ci poll
    assert_equal "$(controller_requests)" "$before"
    assert_equal "$(mock_requests ".[$asked:] | map(.status) | tojson")" "[304,304,304]"

    # A list that has lost an item makes nothing happen twice.
    mock_forget_rules
    mock_rule "{path: \"/pulls\$\", times: 2, json: ${pulls}[1:]}"
    mock_rule "{path: \"/pulls\$\", json: $pulls}"
    mock_rule "{path: \"/pulls/1\$\", json: ${pulls}[0]}"
    mock_rule '{path: "/comments$", json: []}'
    slurm-ci poll
    slurm-ci poll
    assert_equal "$(mock_state '.statuses | length')" 200
}
