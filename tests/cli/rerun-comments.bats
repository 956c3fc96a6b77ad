#!/usr/bin/env bats
# The comments "/slurm-ci rerun" and "/slurm-ci cancel", on Gitea: under poll and in a workflow.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/workflow
load ../support/cron
load ../support/rerun
load ../support/ssh

setup_file() {
    isolate_network gitea sshd ssh || return 0
    gitea_start
    sandbox_start
    sshd_start
}

# open_pull NAME: a repository of that name with pull request 1, whose head is HEAD.
open_pull() {
    gitea_repo "$1"
    write_shards
    MAIN=$(commit_all)
    gitea_push
    HEAD=$(commit_all Topic)
    gitea_push topic
    gitea_pull topic
}

overall() {
    gitea_statuses "$HEAD" | sed -n 's/^slurm-ci: \([a-z]*\): .*/\1/p' | tail -n 1
}

last_comment() {
    gitea_api GET "/repos/$GITHUB_REPOSITORY/issues/1/comments" | jq -r 'last.body'
}

@test "under poll, a maintainer cancels a run and has it finished; a guest can do neither" {
    open_pull polled
    guest=$(gitea_user guest)
    site_file_for_poll "pull-requests: true"
    touch "$HOME/hold"
    slurm-ci poll
    wait_for 60 eval 'slurm-ci poll && has_lines ~/ran 2'
    GITEA_TOKEN=$guest gitea_comment 1 '/slurm-ci cancel'
    gitea_comment 1 '/slurm-ci rerun'
    slurm-ci poll
    assert_contains "$(last_comment)" "has not ended"
    assert_equal "$(overall)" pending

    gitea_comment 1 '/slurm-ci cancel'
    wait_for 60 poll_settles
    assert_equal "$(last_result .verdict) $(overall)" "cancelled error"
    wait_for 30 queue_is_empty
    rm "$HOME/hold"
    ran
    GITEA_TOKEN=$guest gitea_comment 1 '/slurm-ci rerun'
    gitea_comment 1 '/slurm-ci cancel'
    slurm-ci poll
    assert_contains "$(last_comment)" "Nothing was cancelled"
    assert_equal "$(count_runs)" 1

    gitea_comment 1 '/slurm-ci rerun'
    wait_for 60 poll_settles
    assert_equal "$(ran), $(overall)" "sum test/0 test/1 test/2, success"
    gitea_comment 1 '/slurm-ci rerun'
    slurm-ci poll
    assert_contains "$(last_comment)" "every job has passed on commit"
    gitea_comment 1 '/slurm-ci rerun build'
    wait_for 60 poll_settles
    assert_equal "$(ran), $(overall)" "build, success"
}

pull_request_event() {
    in_workflow pull_request "$HEAD" refs/pull/1/merge '{$pull_request}' \
        --argjson pull_request "$(gitea_api GET "/repos/$GITHUB_REPOSITORY/pulls/1")"
}

comment_event() {
    in_workflow issue_comment "$MAIN" refs/heads/main \
        '{action: "created", $comment, issue: {number: 1, pull_request: {}}}' \
        --argjson comment "$(gitea_comment 1 "$1")"
    export GITHUB_RUN_ID=78
}

@test "in a workflow, each leg of a matrix repeats its own run, in the runner's new checkout" {
    open_pull hosted
    pull_request_event
    break_shards 1
    run -8 slurm-ci submit --name one
    break_shards 2
    run -8 slurm-ci submit --name two
    ran
    git clean -qfdx
    break_shards
    comment_event '/slurm-ci rerun'
    run -0 slurm-ci submit --name one
    assert_equal "$(ran), $(last_result '"\(.event) \(.workflow_run)"')" "build sum test/0 test/1 test/2, pull_request 78"
    assert_contains "$(gitea_statuses "$HEAD" | grep '^slurm-ci (one)' | tail -n 1)" success
    assert_contains "$(gitea_statuses "$HEAD" | grep '^slurm-ci (two)' | tail -n 1)" failure
    run -64 slurm-ci submit --name three
    assert_contains "$output" "has no run to repeat; comment '/slurm-ci run'"
}

@test "over ssh, from runners that share nothing, a comment cancels a run and another repeats it" {
    open_pull far
    ssh_setup
    pull_request_event
    touch "$HOME/hold"
    SLURM_CONF=/nonexistent SLURM_CI_SANDBOX='' start_watcher submit
    wait_for 90 has_lines "$HOME/ran" 2
    comment_event '/slurm-ci cancel'
    SLURM_CI_HOME=$HOME/second run -0 near submit
    assert_contains "$output" "the comment has cancelled 1 run of pull request 1"
    wait_for_watcher
    assert_status 130
    wait_for 30 queue_is_empty
    rm "$HOME/hold"
    ran
    comment_event '/slurm-ci rerun'
    SLURM_CI_HOME=$HOME/third run -0 near submit
    assert_equal "$(ran), $(overall)" "sum test/0 test/1 test/2, success"
}
