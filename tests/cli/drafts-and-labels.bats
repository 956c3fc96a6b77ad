#!/usr/bin/env bats
# `drafts` and `labels` in a workflow. poll-events.bats has them under poll.

load ../support/common
load ../support/github
load ../support/workflow

setup_file() {
    isolate_network || return 0
    mock_start
    sandbox_start
}

setup() {
    github_setup
    use_mock
    git init -q
    cat >.slurm-ci.yml <<'YAML'
jobs:
  lint: {steps: "true"}
  ready: {steps: "true", on: {pull_request: {drafts: false}}}
  gpu: {steps: "true", on: {pull_request: {labels: gpu}}}
YAML
    listen_for "opened, ready_for_review, labeled"
    export GITHUB_WORKFLOW_REF=owner/repo/.github/workflows/ci.yml@refs/pull/7/merge
}

listen_for() {
    mkdir -p .github/workflows
    echo "on: {pull_request: {types: [$1]}}" >.github/workflows/ci.yml
    head=$(commit_all)
}

# pull CHANGES: pull request 7, for jq.
pull() {
    echo "({number: 7, state: \"open\", head: {sha: \"$head\", repo: {id: 1}},
        base: {ref: \"main\", repo: {id: 1}}} * {$1})"
}

# jobs_for CHANGES [OPTION...]: submits for the event of that pull request.
jobs_for() {
    in_workflow pull_request "$head" refs/pull/7/merge "{pull_request: $(pull "$1")}"
    slurm-ci submit "${@:2}" >&2 && last_result '[.jobs[].name] | join(" ")'
}

@test "a draft and a missing label each leave their job out" {
    assert_equal "$(jobs_for 'draft: true')" lint
    assert_equal "$(jobs_for '')" "lint ready"
    assert_equal "$(jobs_for 'labels: [{name: "GPU"}]')" "lint ready gpu"
}

comment_rerun() {
    mock_rule "{path: \"/pulls/7$\", json: $(pull '')}"
    mock_rule '{path: "/(reactions|permission|comments)$", json: {permission: "write"}}'
    in_workflow issue_comment "$head" refs/heads/main '{action: "created", issue: {number: 7,
        pull_request: {}}, comment: {id: 1, user: {login: "me"}, body: "/slurm-ci rerun"}}'
    slurm-ci submit
}

@test "a rerun by comment neither ends a draft's wait, nor brings it back" {
    sed -i 's|lint: {steps: "true"}|lint: {steps: "test ! -e ~/broken"}|' .slurm-ci.yml
    head=$(commit_all)
    assert_equal "$(jobs_for 'draft: true')" lint
    touch ~/broken
    in_workflow push "$head" refs/heads/topic
    run -1 slurm-ci submit
    rm ~/broken
    comment_rerun
    assert_equal "$(mock_page | xargs)" "slurm-ci/lint: success slurm-ci: pending"

    touch ~/broken
    run -1 jobs_for 'draft: true'
    rm ~/broken
    assert_equal "$(jobs_for '')" "lint ready"
    run -64 comment_rerun
    assert_contains "$output" "every job has passed"
    assert_contains "$(mock_page)" "slurm-ci: success"
}

@test "a re-run goes by the pull request as it is now, and runs all where that is not known" {
    export GITHUB_RUN_ATTEMPT=2
    assert_equal "$(jobs_for 'draft: true')" "lint ready gpu"
    mock_rule "{path: \"/pulls/7$\", times: 1, json: $(pull '')}"
    assert_equal "$(jobs_for 'draft: true')" "lint ready"
    mock_rule "{path: \"/pulls/7$\", json: $(pull 'draft: true, labels: [{name: "gpu"}]')}"
    assert_equal "$(jobs_for 'draft: true')" "lint gpu"
}

@test "a label approves no fork, and an approved fork leaves no job for later" {
    fork='head: {repo: {id: 2}}'
    jobs_for "$fork, labels: [{name: \"gpu\"}]"
    assert_contains "$(last_result '.verdict + ": " + .reason')" "skipped: the code comes from a fork"
    assert_equal "$(jobs_for "$fork, draft: true" --sha "$head")" "lint ready gpu"
}

@test "a comment runs a draft, and still goes by the labels" {
    mock_rule "{path: \"/pulls/7$\", json: $(pull 'draft: true')}"
    mock_rule '{path: "/(reactions|permission)$", json: {permission: "write"}}'
    in_workflow issue_comment "$head" refs/heads/main '{action: "created", issue: {number: 7,
        pull_request: {}}, comment: {id: 1, user: {login: "me"}, body: "/slurm-ci run"}}'
    slurm-ci submit
    assert_equal "$(last_result '[.jobs[].name] | join(" ")')" "lint ready"
}

# Why the last run keeps the overall status from being green.
awaits() {
    jq -r '.selection.awaits // "nothing"' "$SLURM_CI_HOME/runs/$(last_result .run)/run.json"
}

@test "a commit is not done with while it is a draft, or while a label would go unnoticed" {
    jobs_for 'draft: true'
    assert_contains "$(awaits)" "is a draft"
    jobs_for ''
    assert_equal "$(awaits)" nothing
    listen_for "opened, unlabeled"
    jobs_for ''
    assert_contains "$(awaits)" "add 'labeled' to the workflow's types"
    jobs_for 'labels: [{name: "gpu"}]'
    assert_equal "$(awaits)" nothing
}
