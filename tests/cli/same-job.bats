#!/usr/bin/env bats
# Which runs share a baseline, a trend and their flaky tests.

load ../support/common

setup_file() {
    sandbox_start
}

# The job's rate is $RATE, and its one test fails if $BROKEN is set.
setup() {
    need git jq
    common_setup
    git init -q
    cat >.slurm-ci.yml <<'END'
jobs:
  bench:
    steps:
      - run: |
          echo "rate ${RATE:-100}"
          echo "<testsuite><testcase name='adds'>${BROKEN:+<failure/>}</testcase></testsuite>" \
            >"$SLURM_CI_OUT/junit.xml"
        junit: $SLURM_CI_OUT/junit.xml
        metrics: {rate: {match: 'rate (.*)', better: higher, tolerance: 10%}}
END
    echo one >source
    commit_all
}

# A workflow's run for a push to the default branch.
pushed() {
    echo '{"repository": {"default_branch": "main"}}' >"$HOME/event"
    GITHUB_EVENT_NAME=push GITHUB_EVENT_PATH=$HOME/event GITHUB_REF=refs/heads/main \
        GITHUB_SHA=$(git rev-parse HEAD) GITHUB_REPOSITORY=owner/repo slurm-ci submit "$@"
}

baseline() {
    job_result bench '.metric_details[0] | "\(.baseline) of \(.baseline_runs)"'
}

history_says() {
    slurm-ci report --json | jq -c "$1"
}

@test "legs that differ by --name have their own baselines and trends" {
    pushed --name fast --env RATE=1000
    pushed --name slow --env RATE=10
    assert_equal "$(baseline)" "null of 0"
    run -1 pushed --name fast --env RATE=10
    assert_equal "$(baseline)" "1000 of 1"
    assert_equal "$(history_says '[.trends[] | [.run_name, (.points | length)]] | sort')" \
        '[["fast",2],["slow",1]]'
}

@test "a test is flaky only on one target and under one name" {
    run -1 slurm-ci submit --target v100 --env BROKEN=1
    slurm-ci submit
    slurm-ci submit --target v100 --name other
    assert_equal "$(history_says .flaky_tests)" "[]"
    slurm-ci submit --target v100
    assert_equal "$(history_says '.flaky_tests | map([.name, .target, .passes])')" \
        '[["adds","v100",1]]'
}

@test "two repositories without a remote do not mix" {
    cp -r . ../twin
    run -1 slurm-ci submit --env BROKEN=1
    cd ../twin
    slurm-ci submit
    assert_equal "$(history_says '[(.trends | length), .flaky_tests]')" "[2,[]]"
}

@test "a run with uncommitted changes says so, is checked, and feeds nothing" {
    echo built >untracked.o
    pushed
    assert_equal "$(last_result .uncommitted)" false

    echo two >source
    run -1 pushed --env BROKEN=1
    run -0 pushed --env RATE=5000 --accept-metrics
    assert_contains "$output" "with uncommitted changes"
    assert_equal "$(last_result .uncommitted)" true
    assert_contains "$(slurm-ci status)" "+changes"
    assert_contains "$(archived_file report.html)" "with uncommitted changes"
    run -1 pushed --env RATE=50
    assert_equal "$(baseline)" "100 of 1"
    assert_equal "$(history_says '[[.trends[].points[].value], .flaky_tests]')" "[[100],[]]"
    assert_equal "$(history_says '[.runs[].uncommitted] | sort')" "[false,true,true,true]"

    slurm-ci compare HEAD HEAD --repeat 1
    assert_equal "$(last_result .uncommitted)" false
}

@test "a change inside a submodule is uncommitted, and what is built there is not" {
    git clone -q . ../library
    git -c protocol.file.allow=always submodule add -q "$PWD/../library" library
    commit_all
    echo built >library/untracked.o
    slurm-ci submit -- true
    assert_equal "$(last_result .uncommitted)" false
    echo two >library/source
    slurm-ci submit -- true
    assert_equal "$(last_result .uncommitted)" true
    git submodule --quiet deinit -f library
    slurm-ci submit -- true
    assert_equal "$(last_result .uncommitted)" false
}

@test "more jobs with metrics do not make a run read the history more often" {
    need strace
    pushed
    entry=$(echo "$SLURM_CI_HOME"/history/*)
    stand_in slurm-ci <<<'exec strace -o ~/calls -e trace=open,openat "$real" "$@"'
    pushed
    one=$(grep -cF "$entry" "$HOME/calls")
    sed -i 's/^  bench:/&\n    shards: 4/' .slurm-ci.yml
    commit_all
    pushed
    assert_equal "$(grep -cF "$entry" "$HOME/calls")" "$one"
}
