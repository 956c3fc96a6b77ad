#!/usr/bin/env bats
# CI with no runner: poll and nightly between Gitea and the sandbox.

load ../support/common
load ../support/github
load ../support/cron
load ../support/publish

setup_file() {
    isolate_network gitea || return 0
    gitea_start
    mock_start
    sandbox_start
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
    site_file_for_poll "branches: [main], tracking-issue: true"
    write_project
    green=$(commit_all)
    gitea_push
    touch "$HOME/hold"
    run slurm-ci poll
    assert_no_output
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
    echo '    retries: 1' >>.slurm-ci.yml
    echo '! mkdir ~/tried' >build.sh
    commit_all
    gitea_push
    slurm-ci nightly --repo owner/story --bisect
    assert_equal "$(issues '.[].state')" closed
    assert_contains "$(gitea_api GET /repos/owner/story/issues/1/comments)" "only on a retry"
    assert_not_in_files "$GITEA_TOKEN" "$SLURM_CI_HOME" "$HOME"

    # Other options make another series, with an issue of its own.
    run slurm-ci nightly --bisect --sbatch=--begin=now+1hour --queue-timeout 1s
    assert_status 125
    assert_equal "$(issues '.[0].title')" "Nightly of main could not run: cluster fault"
    refute_contains "$(issues '.[0].body')" "Commits since"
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
    write_project
    echo "bash library/check.sh" >build.sh
    mkdir library
    git config -f .gitmodules submodule.library.path library
    git config -f .gitmodules submodule.library.url ../library.git
    git update-index --add --cacheinfo "160000,$library,library"
    commit_all
    gitea_push
    git config --global credential.helper store
    (
        stand_in git <<<'echo "$@" >>~/arguments; exec "$real" "$@"'
        slurm-ci nightly
    )
    has_run 1
    grep -q "fetch .*/library.git" "$HOME/arguments"
    assert_not_in_files "$GITEA_TOKEN" "$SLURM_CI_HOME" "$HOME"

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
    site_file_for_poll "pull-requests: true"
    write_project "begin: now+1hour"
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
    wait_for 60 queue_is_empty
}

@test "a fork's commit runs once, after a writer's comment has named it" {
    gitea_repo forked
    site_file_for_poll "pull-requests: true"
    write_project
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

@test "a pattern follows Gitea's branches, and its labels start a run" {
    gitea_repo patterns
    site_file_for_poll "branches: ['release/*'], pull-requests: true"
    echo 'jobs: {a: {steps: "true", on: {push: , pull_request: {labels: gpu}}}}' >.slurm-ci.yml
    commit_all
    gitea_push
    gitea_push release/old
    slurm-ci poll
    new=$(commit_all)
    gitea_push release/new
    wait_for 60 poll_settles
    assert_contains "$(count_runs) $(status_of "$new")" "1 success: "

    touch more
    pull_from topic
    wait_for 60 poll_settles
    assert_contains "$(verdict_of "$head")" skipped
    gitea_api POST "/repos/$GITHUB_REPOSITORY/labels" '{"name": "gpu", "color": "#00ff00"}'
    gitea_api POST "/repos/$GITHUB_REPOSITORY/issues/$pull/labels" '{"labels": ["gpu"]}'
    wait_for 60 poll_settles
    assert_contains "$(status_of "$head" slurm-ci/a)" "success: "
}

@test "a contributor with no account gets a comment, the logs, and word that it passes" {
    gitea_repo logs
    web_start
    site_file_for_poll "pull-requests: true, comment: on-failure" "$(publish_line)"
    write_project
    commit_all && gitea_push
    tests_fail
    pull_from broken
    wait_for 60 poll_settles
    url=$(gitea_api GET "/repos/$GITHUB_REPOSITORY/commits/$head/status" |
        jq -r '[.statuses[].target_url | sub("#.*"; "")] | unique[]')
    assert_contains "$(curl -fsS "$url")" multiplies
    comments() { gitea_api GET "/repos/$GITHUB_REPOSITORY/issues/$pull/comments" | jq -r "$1"; }
    assert_contains "$(comments '.[0].body')" "has failed on $head. [The report and all logs]($url)"
    assert_contains "$(comments '.[0].body')" "off by one"
    SLURM_CI_HOME=$HOME/elsewhere SLURM_CI_CONFIG='' GITHUB_TOKEN='' \
        slurm-ci artifacts download --repo "$GITHUB_REPOSITORY" --pr "$pull" -o "$HOME/logs"
    assert_equal "$(jq -r '"\(.verdict) \(.commit)"' "$HOME/logs/result.json")" "failed $head"

    tests_pass
    head=$(commit_all)
    gitea_push broken
    wait_for 60 pull_is_at "$head"
    wait_for 60 poll_settles
    assert_contains "$(comments '"\(length) \(.[0].body)"')" "passes now, on $head"
    assert_equal "$(comments length)" 1
}

@test "the tracking issue gets its link, however late the night is published" {
    gitea_repo late
    web_start
    # shellcheck disable=SC2016
    site_file_for_poll "tracking-issue: true" "$(publish_line 'test -e $HOME/works')"
    write_project
    tests_fail
    commit_all && gitea_push
    run -8 slurm-ci nightly
    assert_contains "$(issues '.[0].body')" multiplies
    refute_contains "$(issues '.[0].body')" "$WWW_URL"
    touch "$HOME/works"
    wait_for 60 poll_settles
    assert_contains "$(issues '.[0].body')" "($WWW_URL/$(ls "$SLURM_CI_HOME/runs")/)"
}
