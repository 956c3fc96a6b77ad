#!/usr/bin/env bats
# rerun: which jobs run again, where they work, and what the commit hears.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/workflow
load ../support/rerun
load ../support/ssh

setup_file() {
    isolate_network sshd ssh || return 0
    mock_start
    sandbox_start
    sshd_start
}

setup() {
    github_setup
    use_mock
    git init -q
    write_shards
}

@test "only what did not pass runs again, on the files that are there, and the verdict is the whole's" {
    commit_all
    break_shards 0 1
    run -8 slurm-ci submit --result result.json
    first=$(last_result .run)
    assert_equal "$(ran)" "build test/0 test/1 test/2"

    break_shards
    run -8 slurm-ci rerun last test/0
    assert_equal "$(ran)" test/0
    assert_equal "$(last_result '[.jobs[] | .verdict, .carried_from // "-"] | join(" ")')" \
        "passed $first passed - failed $first passed $first skipped $first"
    second=$(last_result .run)

    # The first run stands for its last rerun.
    run -0 slurm-ci rerun "$first"
    assert_equal "$(ran)" "sum test/1"
    assert_contains "$output" "passed, 2 of 3 carried over"
    assert_equal "$(last_result '[.rerun_of, (.jobs[] | .carried_from // "-")] | join(" ")')" \
        "$second $first $second - $first -"
    assert_equal "$(archived_file jobs/test/1/steps/01-test.log)" "tested 1"
    run -0 slurm-ci logs last test
    assert_contains "$output" "job 'test/2' was carried over; run $first has its logs"
    run -64 slurm-ci rerun "$first"
    assert_contains "$output" "every job of run $first has passed by run"
    run -64 slurm-ci rerun last tset
    assert_contains "$output" "it has no job 'tset'"
    assert_equal "$(find "$SLURM_CI_HOME/runs" -mindepth 1 -maxdepth 1 | wc -l)" 3
}

@test "results are never mixed with those of other files" {
    break_shards 1
    run -8 slurm-ci submit
    ran
    break_shards
    echo 2 >source
    run -64 slurm-ci rerun last
    assert_contains "$output" "/source' has changed since, and its files were not those of a commit"

    rm -r build
    commit_all
    break_shards 0 1
    run -8 slurm-ci submit
    ran
    rm -r build
    run -8 slurm-ci rerun last test/1
    assert_equal "$(ran)" "build test/1"
    assert_contains "$output" "/build' has changed since), so these run again too: build"

    break_shards
    echo 3 >source
    run -0 slurm-ci rerun last
    assert_equal "$(ran)" "build sum test/0 test/1 test/2"
    assert_equal "$(archived_file jobs/test/1/steps/01-test.log) $(<source)" "tested 2 3"
}

@test "a rerun works in the earlier snapshot and its copies, and makes them again when they are gone" {
    echo "  other: {variants: {a: {}}, needs: build, steps: 'pwd >>$HOME/copies; ! test -e $HOME/broken-0'}" \
        >>.slurm-ci.yml
    commit_all
    break_shards 0
    TOKEN=open-sesame run -8 slurm-ci submit --snapshot --env TOKEN
    ran
    run -64 slurm-ci rerun last
    assert_contains "$output" "the run had --env TOKEN"
    export TOKEN=open-sesame
    run -8 slurm-ci rerun last
    run -8 slurm-ci rerun last
    assert_equal "$(ran) $(sort -u "$HOME/copies" | wc -l)" "test/0 test/0 1"

    # What is mended by hand, where `status` points, is not the commit.
    echo 2 >"$(tail -n 1 "$HOME/copies")/source"
    run -8 slurm-ci rerun last other
    assert_equal "$(sort -u "$HOME/copies" | wc -l)" 2
    echo 2 >"$(job_result build .workspace)/source"
    run -8 slurm-ci rerun last test/0
    assert_contains "$output" "/source' has changed since), so these run again too: build, test"
    assert_equal "$(ran), $(archived_file jobs/test/0/steps/01-test.log)" \
        "build test/0 test/1 test/2, tested 1"

    site_file 'keep-workspace: {failed: 0s}'
    slurm-ci gc
    break_shards
    run -0 slurm-ci rerun last
    assert_equal "$(ran)" "build sum test/0 test/1 test/2"
}

@test "a job that has never run keeps a rerun from passing" {
    cat >.slurm-ci.yml <<'END'
jobs:
  build: {steps: test -e ~/mended}
  optional: {allow-failure: true, prepare: 'until test -e ~/go; do sleep 0.1; done', steps: exit 3}
  test: {needs: build, steps: exit 4}
  both: {needs: [build, optional], steps: 'true'}
  table: {needs: build, always: true, steps: touch ~/go}
END
    commit_all
    run -1 slurm-ci submit --snapshot
    touch "$HOME/mended" "$(job_result build .workspace)/changed"
    run -3 slurm-ci rerun last table
    assert_equal "$(job_result test .exit_code)" 4
    assert_equal "$(job_result both '[.verdict, .blocked_by]')" '["skipped","optional"]'

    rm "$HOME"/{mended,go}
    run -1 slurm-ci submit --snapshot build optional both table
    touch "$HOME/mended"
    run -3 slurm-ci rerun last build
}

@test "a rerun that the day's budget refuses leaves the lasting workspace to the next" {
    sed -i 's|^defaults: {|&cache: {paths: [build]}, slurm: {partition: v100, gpus: 1, time: 1h}, |' .slurm-ci.yml
    commit_all
    break_shards 1
    run -8 slurm-ci submit --snapshot
    ran
    site_file 'limits: {gpu-hours-per-day: 1}'
    run -64 slurm-ci rerun last
    assert_contains "$output" "could cost 2 GPU-hours"
    refute_contains "$output" running
    site_file 'limits: {gpu-hours-per-day: 3}'
    run -8 slurm-ci rerun last
    assert_equal "$(ran)" test/1
    run -0 --separate-stderr slurm-ci shell last build -- cat build/where
    assert_equal "$output" "$(job_result test/1 .workspace)"
}

@test "a pass is not carried over a failure that the commit has had since" {
    in_workflow push "$(commit_all)" refs/heads/main
    break_shards 0
    run -8 slurm-ci submit --snapshot
    first=$(last_result .run)
    break_shards 2
    touch "$HOME/hold"
    start_watcher submit --snapshot
    wait_for 60 has_lines "$HOME/ran" 6
    unset GITHUB_ACTIONS GITHUB_EVENT_NAME GITHUB_RUN_ID
    run -64 slurm-ci rerun "$first" build
    assert_contains "$output" "is testing the same commit"
    rm "$HOME/hold"
    wait_for_watcher
    ran
    run -8 slurm-ci rerun "$first"
    assert_equal "$(ran)" "test/0 test/2"
    assert_contains "$(mock_page)" "slurm-ci: failure"

    break_shards
    run -0 slurm-ci rerun last
    assert_equal "$(mock_page)" "slurm-ci/build: success
slurm-ci/sum: success
slurm-ci/test: success
slurm-ci: success"
    assert_contains "$(mock_state '[.statuses[] | select(.context == "slurm-ci/build")] | last.description')" \
        ", carried over"
}

@test "over ssh it sends nothing, and reports from where the earlier run did" {
    ssh_setup
    in_workflow push "$(commit_all)" refs/heads/main
    break_shards 1
    run -8 near submit
    ran
    unset GITHUB_ACTIONS GITHUB_EVENT_NAME GITHUB_RUN_ID
    break_shards
    cd /
    run -0 near rerun last
    assert_contains "$output" "tested 1"
    assert_equal "$(ran)" "sum test/1"
    assert_contains "$(mock_page)" "slurm-ci: success"
    run -0 near logs last build
    assert_contains "$output" "job 'build' was carried over; run "
    run -64 near rerun last
    assert_contains "$output" "has passed"
}

@test "a run that has not ended and a comparison are refused" {
    start_watcher submit -- bash -c "$GATED"
    await_start
    run -64 slurm-ci rerun last
    assert_contains "$output" "has not ended; wait for it, or cancel it"
    touch go
    wait_for_watcher
    echo 'jobs: {t: {steps: exit 3}}' >.slurm-ci.yml
    commit_all
    run -3 slurm-ci compare HEAD HEAD
    run -64 slurm-ci rerun last
    assert_contains "$output" "start a new one: slurm-ci compare HEAD HEAD"
}
