#!/usr/bin/env bats
# What poll starts a run for: patterns, merge queues, skip markers, drafts and labels.

load ../support/common
load ../support/github
load ../support/cron

setup_file() {
    isolate_network || return 0
    mock_start
    sandbox_start
}

setup() {
    github_setup
    use_mock
    git init -q -b main
    pulls=
}

# commit_jobs NAME=ON...: commits a job file. Its jobs wait while $HOME/hold exists.
commit_jobs() {
    echo "jobs:" >.slurm-ci.yml
    for job; do
        echo "  ${job%%=*}: {on: ${job#*=}, steps: 'while [ -e $HOME/hold ]; do sleep 0.1; done'}"
    done >>.slurm-ci.yml
    head=$(commit_all)
}

# Has the mock show the working folder's branches, and $pulls.
publish() {
    local refs prefix
    refs=$(git for-each-ref --format='{ref: "%(refname)", object: {sha: "%(objectname)"}}' | paste -sd,)
    mock_forget_rules
    for prefix in heads heads/release heads/gh-readonly-queue; do
        mock_rule "{path: \"/matching-refs/$prefix$\",
            json: [$refs] | map(select(.ref | startswith(\"refs/$prefix\")))}"
    done
    mock_rule "{path: \"/branches/main$\", json: {commit: {sha: \"$(git rev-parse main)\"}}}"
    mock_rule "{path: \"/pulls$\", json: [$pulls]}"
    mock_rule '{path: "/repo(/issues/comments)?$", json: []}'
}

settle() {
    publish
    slurm-ci poll
    (($(count_runs) == 0)) || wait_for 90 poll_settles
}

# pull CHANGES: makes $head that of the open pull request 7.
pull() {
    pulls="({number: 7, state: \"open\", head: {sha: \"$head\", repo: {id: 1}},
        base: {ref: \"main\", repo: {id: 1}}} * {$1})"
}

# comment ID TEXT: a maintainer writes on it, and that is seen to.
comment() {
    mock_forget_rules
    mock_rule "{path: \"/pulls$\", json: [$pulls]}"
    mock_rule "{path: \"/pulls/7$\", json: $pulls}"
    mock_rule '{path: "/(reactions|permission)$", json: {permission: "write"}}'
    mock_rule "{path: \"/comments$\", json: [{id: $1, issue_url: \"issues/7\", user: {login: \"me\"},
        created_at: (now + 60 | todate), body: \"$2\"}]}"
    wait_for 90 poll_settles
}

# The status slurm-ci of $head, as "STATE: DESCRIPTION".
overall() {
    mock_state "[.statuses[] | select(.sha == \"$head\" and .context == \"slurm-ci\")][-1] //
        {state: \"none\"} | .state + \": \" + .description"
}

last_jobs() {
    last_result '[.event, .jobs[].name] | join(" ")'
}

@test "a new pattern tests no old branch, then each push and each new branch, and idles for free" {
    commit_jobs suite=push
    git branch release/1
    git branch release/2
    git branch wip
    site_file_for_poll "branches: [main, 'release/**', '!release/*-old'], url: $PWD"
    settle
    assert_equal "$(count_runs) $(last_result .branch)" "1 main"

    git checkout -q release/1
    git branch -f wip "$(commit_all)"
    git branch release/0-old
    settle
    assert_equal "$(count_runs) $(last_result .branch)" "2 release/1"
    git branch release/3 main
    git branch -D release/2
    settle
    assert_equal "$(count_runs) $(last_result .branch)" "3 release/3"
    asked=$(mock_requests length)
    slurm-ci poll
    assert_equal "$(mock_requests ".[$asked:] | map(.status) | tojson")" "[304,304,304]"

    # Nor does a pattern that comes back catch up on what was pushed meanwhile.
    site_file_for_poll "branches: [main], url: $PWD"
    settle
    commit_all
    site_file_for_poll "branches: ['**'], url: $PWD"
    settle
    assert_equal "$(count_runs)" 3
}

@test "a merge queue's entry runs as merge_group, and is cancelled once it is really gone" {
    site_file_for_poll "pull-requests: true, url: $PWD"
    commit_jobs pushed=push "queued={merge_group: {branches: release/1, paths: src}}" \
        "other={merge_group: {paths: doc}}"
    git branch release/1
    git checkout -qb "gh-readonly-queue/release/1/pr-7-$head"
    touch src
    head=$(commit_all "Merge [skip ci]")
    settle
    assert_equal "$(last_jobs) $(last_result .default_branch)" "merge_group queued false"
    assert_contains "$(overall)" "success: "

    entry=gh-readonly-queue/release/1/pr-8-$head
    git checkout -qb "$entry"
    head=$(commit_all)
    touch "$HOME/hold"
    publish
    slurm-ci poll
    git checkout -q main
    git branch -D "$entry"
    publish
    mock_rule "{path: \"/branches/gh-readonly\", times: 1, json: {commit: {sha: \"$head\"}}}"
    run slurm-ci poll --verbose
    assert_no_output
    wait_for 90 poll_settles
    assert_contains "$(last_result '.verdict + ": " + .reason')" "cancelled: "
    assert_contains "$(last_result .reason)" "left the merge queue"
    assert_equal "$(count_runs)" 2
}

@test "a push with a skip marker gets nothing, and the next run answers for its changes" {
    site_file_for_poll "branches: [main], url: $PWD"
    commit_jobs "code={push: {paths: src}}" "manual={push: {paths: doc}}"
    settle
    for message in "a [skip ci]" "[CI skip] b" $'c\n\n[no ci]' "[skip actions]" "[actions skip]" \
        $'d\n\n\nskip-checks: true'; do
        echo "$message" >src
        head=$(commit_all "$message")
        settle
        assert_equal "$(count_runs) $(overall)" "1 none: "
    done
    commit_all "Do not skip ci"
    settle
    assert_equal "$(count_runs) $(last_jobs)" "2 push code"
}

@test "a pull request with a skip marker is pending until a comment runs it, and again after a label" {
    site_file_for_poll "pull-requests: true, url: $PWD"
    commit_jobs lint=pull_request "gpu={pull_request: {labels: gpu}}"
    head=$(commit_all "[skip ci]")
    pull ""
    settle
    assert_contains "$(count_runs) $(overall)" "0 pending: Not tested, since the commit's message says [skip ci]"
    comment 1 "/slurm-ci run"
    assert_contains "$(last_jobs), $(overall)" "issue_comment lint, success: "
    pull 'labels: [{name: "gpu"}]'
    settle
    assert_contains "$(count_runs) $(overall)" "1 pending: Not tested"
}

@test "a draft is never green, and being ready or labelled starts a run only if it selects more" {
    site_file_for_poll "pull-requests: true, url: $PWD"
    commit_jobs lint=pull_request "ready={pull_request: {drafts: false}}" "gpu={pull_request: {labels: gpu}}"
    pull "draft: true"
    settle
    assert_equal "$(last_jobs), $(overall)" \
        "pull_request lint, pending: Not tested while the pull request is a draft"
    pull ""
    settle
    assert_contains "$(last_jobs), $(overall)" "pull_request lint ready, success: "
    pull 'labels: [{name: "docs"}]'
    settle
    assert_contains "$(count_runs) $(overall)" "2 success: "

    pull 'labels: [{name: "gpu"}]'
    touch "$HOME/hold"
    publish
    slurm-ci poll
    assert_contains "$(overall)" "pending: "
    rm "$HOME/hold"
    settle
    assert_contains "$(last_jobs), $(overall)" "pull_request lint ready gpu, success: "
    for change in "draft: true" 'labels: [{name: "gpu"}]'; do
        pull "$change"
        settle
    done
    assert_equal "$(count_runs)" 3
}

@test "a run from before the label cannot turn green while the labelled one waits for the budget" {
    site_file_for_poll "pull-requests: true, url: $PWD" "limits: {gpu-hours-per-day: 0.5}"
    commit_jobs lint=pull_request
    echo "  gpu: {on: {pull_request: {labels: gpu}}, steps: 'true',
        slurm: {partition: v100, gpus-per-node: 4, time: 5m}}" >>.slurm-ci.yml
    head=$(commit_all)
    touch "$HOME/hold"
    pull ""
    publish
    slurm-ci poll
    lint=$(ls "$SLURM_CI_HOME/active")
    touch "$HOME/hold-budget"
    slurm-ci submit --detach -p v100 --gpus-per-node 4 -t 5m -- \
        bash -c "while [ -e $HOME/hold-budget ]; do sleep 0.1; done"
    pull 'labels: [{name: "gpu"}]'
    publish
    slurm-ci poll
    rm "$HOME/hold"
    run slurm-ci wait "$lint"
    assert_contains "$output" "now selects more jobs"
    slurm-ci poll
    assert_equal "$(count_runs)" 2
    refute_contains "$(overall)" success
    rm "$HOME/hold-budget"
    wait_for 90 has_overall "success: "
    assert_equal "$(last_jobs)" "pull_request lint gpu"
}

has_overall() {
    slurm-ci poll && [[ $(overall) == "$1"* ]]
}

@test "a label approves no fork, and an approved fork leaves no job for later" {
    site_file_for_poll "pull-requests: true, url: $PWD"
    commit_jobs "gpu={pull_request: {drafts: false, labels: gpu}}"
    pull "head: {repo: {id: 2}}, draft: true"
    settle
    pull 'head: {repo: {id: 2}}, labels: [{name: "gpu"}]'
    settle
    assert_contains "$(count_runs) $(overall)" "0 pending: To test this fork"
    pull "head: {repo: {id: 2}}, draft: true"
    comment 1 "/slurm-ci run sha=$head"
    assert_contains "$(last_jobs), $(overall)" "issue_comment gpu, success: "
}

@test "a pull request's next push starts warm, but not from what a fork has left" {
    site_file_for_poll "pull-requests: true, url: $PWD"
    echo 'jobs: {t: {cache: build, steps: "true"}}' >.slurm-ci.yml
    head=$(commit_all)
    pull 'head: {repo: {id: 2}}'
    settle
    comment 1 "/slurm-ci run sha=$head"
    assert_equal "$(last_result .fork)" true
    for warm in false true; do
        head=$(commit_all)
        pull ''
        settle
        assert_equal "$(last_result '[.commit, .fork, .jobs[0].cache.warm] | join(" ")')" "$head false $warm"
    done
}
