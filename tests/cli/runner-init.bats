#!/usr/bin/env bats
# The workflow that init writes, as it is, under GitHub's own runner.
# lab: runner
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/runner

# init_project [OPTION...]: a project whose test passes, and whose pull request 5 breaks it.
init_project() {
    printf 'all:\ncheck:\n\ttest ! -e broken\n' >Makefile
    slurm-ci init "$@"
    BASE=$(commit_all)
    git checkout -q -b change
    touch broken
    HEAD=$(commit_all)
    git update-ref refs/pull/5/head "$HEAD"
    git checkout -q main
    PULL=$(jq -n --arg head "$HEAD" --arg base "$BASE" '{number: 5, state: "open",
        head: {sha: $head, ref: "change", repo: {id: 1}},
        base: {sha: $base, ref: "main", repo: {id: 1}}}')
    mock_rule '{path: "/pulls/5$", $json}' --argjson json "$PULL"
    mock_rule '{path: "/pulls/5/files$", json: [{filename: "broken"}]}'
    mock_rule '{path: "/collaborators/ann/", json: {permission: "write"}}'
    mock_rule '{path: "/collaborators/", json: {permission: "read"}}'
    mock_rule '{path: "/reactions$", status: 201, json: {}}'
}

# comment USER TEXT
comment() {
    in_workflow issue_comment "$BASE" refs/heads/main '{action: "created",
        issue: {number: 5, pull_request: {}}, comment: {id: 9, $body, user: {$login}}}' \
        --arg login "$1" --arg body "$2"
}

workflow_facts() {
    python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' \
        <"$WORKFLOW" | jq -r "$1"
}

@test "it tests each push, in a concurrency group of its own, and uploads the page and the logs" {
    local group
    init_project
    push
    run_workflow succeeded
    assert_equal "$(on_commit slurm-ci{,/test})" "success success"
    assert_equal "$(artifact_names)" "repo-77-$(last_result .run | cut -d - -f 2-) report.html"
    slurm-ci artifacts download --repo owner/repo -o ~/logs
    slurm-ci artifacts download --repo owner/repo report.html -o ~/page
    cmp ~/{logs,page}/report.html

    group=$(job .outputs.concurrency)
    push
    GITHUB_RUN_ID=78 run_workflow succeeded
    assert_equal "$group $(job .outputs.concurrency)" "slurm-ci-77 slurm-ci-78"
}

@test "with the action, it tests a pull request, in the group of that pull request" {
    init_project --action "$ACTION"
    in_workflow pull_request "$HEAD" refs/pull/5/merge '{action: "synchronize", $pull_request}' \
        --argjson pull_request "$PULL"
    run_workflow failed
    assert_equal "$(on_commit slurm-ci{,/test})" "failure failure"
    assert_equal "$(job .outputs.concurrency)" slurm-ci-refs/pull/5/merge
    assert_contains "$(<"$JOB/summary.md")" "[Report]("
}

@test "it answers a comment by testing the pull request's head" {
    init_project
    # YAML 1.1 reads the key `on` as true.
    assert_equal "$(workflow_facts '.true.issue_comment.types[], .permissions["pull-requests"]')" \
        $'created\nwrite'
    comment ann "/slurm-ci run"
    run_workflow failed
    assert_equal "$(mock_requests '.[].json.content? // empty')" rocket
    assert_equal "$(last_result .commit) $(on_commit slurm-ci{,/test})" "$HEAD failure failure"
    assert_equal "$(job .outputs.concurrency)" slurm-ci-77
}

@test "it runs no step for other comments, and no job for a stranger's command" {
    init_project
    comment ann "Looks good"
    run_workflow succeeded
    refute_contains "$(job_log)" "##[group]Run "
    comment bob "/slurm-ci run"
    run_workflow succeeded
    assert_equal "$(last_result .verdict)" skipped
    assert_equal "$(mock_state '.statuses + .checks | length')" 0
}
