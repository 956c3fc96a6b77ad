#!/usr/bin/env bats
# A run with more verdicts than GitHub takes in a minute, so this lasts over a minute.
# lab: rate

load ../support/common
load ../support/github
load ../support/workflow

setup_file() {
    isolate_network || return 0
    mock_start
    sandbox_start
}

@test "a run of 100 jobs stays within the write rate, and ends with every report delivered" {
    use_mock
    git init -q
    jq -n '{jobs: [range(100) | {key: "j\(.)", value: {steps: "true"}}] | from_entries}' >.slurm-ci.yml
    in_workflow push "$(commit_all)" refs/heads/main
    run -0 slurm-ci submit
    refute_contains "$output" "cannot report"
    assert_equal "$(mock_page | grep -c ': success$') $(mock_page | wc -l)" "101 101"
    busiest=$(mock_requests '[.[] | select(.method != "GET") | .time] as $times |
        [$times[] as $start | $times | map(select(. >= $start and . < $start + 60)) | length] | max')
    ((busiest <= 80))
    (($(mock_count POST .) <= 260 && $(mock_count GET .) <= 200))
    assert_prints_nothing ls "$SLURM_CI_HOME/active"
}
