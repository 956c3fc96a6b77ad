#!/usr/bin/env bats
# retries, always, fail-fast, queue-timeout and export, on the sandbox.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/workflow

setup_file() {
    isolate_network || return 0
    mock_start
    sandbox_start
}

verdicts() {
    last_result '[.jobs[] | "\(.name)=\(.verdict)"] | join(" ")'
}

overall_text() {
    mock_state '[.checks[] | select(.name == "slurm-ci")] | last.output.title'
}

@test "a pass on retry is flaky in every report, and each try keeps its log and artifacts" {
    use_mock
    git init -q
    cat >.slurm-ci.yml <<'END'
fail-fast: true
jobs:
  steady: {steps: 'true'}
  wobbly:
    retries: 1
    infrastructure: {exit-codes: 77}
    artifacts: tries
    steps:
      - junit: junit.xml
        run: |
          echo x >>tries; try=$(wc -l <tries); echo "try $try"
          ((try != 1)) || exit 77
          ((try != 2)) || failure='<failure message="off by one"/>'
          echo "<testsuite><testcase name='adds'>$failure</testcase></testsuite>" >junit.xml
          ((try == 3))
END
    in_workflow push "$(commit_all)" refs/heads/main
    export GITHUB_STEP_SUMMARY=$BATS_TEST_TMPDIR/summary GITHUB_TOKEN=ghs_checks
    run slurm-ci submit
    assert_verdict passed 0
    assert_equal "$(job_result wobbly '[.flaky, .attempts[].verdict, .flaky_tests[].name]')" \
        '[true,"infrastructure","failed","passed","adds"]'
    assert_equal "$(job_result steady .flaky)" false
    assert_contains "$output" "1 is flaky: 'wobbly'"
    assert_contains "$output" '::warning title=wobbly%3A Passed on a retry::flaky'
    assert_contains "$(<"$GITHUB_STEP_SUMMARY")" 'attempt 2 failed and was repeated'
    assert_contains "$(mock_state '[.statuses[] | select(.context == "slurm-ci/wobbly").description] +
        [.checks[] | select(.name == "slurm-ci/wobbly").output.title] | last')" flaky
    assert_contains "$(slurm-ci status)" flaky
    assert_equal "$(slurm-ci report --json | jq -r '.flaky_tests[] | "\(.name): \(.message)"')" 'adds: off by one'
    assert_equal "$(archived_file jobs/wobbly/attempt-2/steps/01-test.log)" 'try 2'
    assert_equal "$(archived_file jobs/wobbly/steps/01-test.log)" 'try 3'
    assert_equal "$(archived_file jobs/wobbly/attempt-2/artifacts/tries | wc -l)" 2
    assert_contains "$(head -n 1 "$GITHUB_STEP_SUMMARY")" 'Passed on a retry'
    assert_contains "$(overall_text)" 'Passed on a retry'

    # So it stays when another run has the last word.
    slurm-ci submit steady
    assert_equal "$(overall_text)" 'Passed on a retry: slurm-ci/wobbly is flaky'
}

@test "only a failure is retried, and never judged by the files of the try before" {
    cat >.slurm-ci.yml <<'END'
defaults: {retries: 1}
jobs:
  idle:
    steps:
      - junit: junit.xml
        run: '[ -e junit.xml ] || { echo "<testsuite><testcase/></testsuite>" >junit.xml; exit 3; }'
  slow: {steps: [{run: sleep 300, timeout: 1s}]}
  queued: {slurm: {begin: now+1hour}, queue-timeout: 1s, steps: 'true'}
END
    run slurm-ci submit
    assert_verdict failed 1
    assert_equal "$(last_result '[.jobs[] | [.flaky, .attempts[].verdict]]')" \
        '[[false,"failed","failed"],[false,"timeout"],[false,"infrastructure"]]'
    assert_contains "$(job_result queued .reason)" 'queue time-out of 1'
}

@test "fail-fast frees the others' GPUs, spares 'always', and keeps the first red job's verdict" {
    cat >.slurm-ci.yml <<'END'
fail-fast: true
jobs:
  test-long:
    target: v100
    slurm: {gpus-per-node: 1}
    steps: touch begun; sleep 300
  test-allowed: {allow-failure: true, steps: exit 9}
  gate: {needs: test-allowed, always: true, steps: 'until [ -e begun ]; do sleep 0.1; done'}
  test-red: {needs: gate, infra-retries: 0, infrastructure: {exit-codes: 77}, steps: exit 77}
  test-blocked: {needs: test-red, steps: touch ran}
  test-waiting: {needs: test-long, steps: touch ran}
  tables: {needs: 'test*', always: true, steps: exit 4}
END
    run slurm-ci submit
    assert_verdict infrastructure 125
    assert_equal "$(verdicts)" 'test-long=cancelled test-allowed=failed gate=passed test-red=infrastructure test-blocked=skipped test-waiting=cancelled tables=failed'
    assert_equal "$(last_result '[.jobs[] | select(.first_red).name]')" '["test-red"]'
    assert_contains "$(job_result test-long .reason)" "fail-fast, because job 'test-red'"
    [[ ! -e ran ]]
    wait_for 60 queue_is_empty
}

@test "of shards that were red when nobody watched, the earliest decides; a cancel ends 'always' too" {
    cat >.slurm-ci.yml <<'END'
fail-fast: true
jobs:
  test:
    shards: 2
    steps: |
      ((SLURM_CI_SHARD == 0)) || { touch early; exit 5; }
      until [ -e early ]; do sleep 0.1; done; sleep 1; exit 6
  tables: {needs: test, always: true, steps: 'touch begun; sleep 300'}
END
    slurm-ci submit --detach
    wait_for 60 queue_is_empty
    start_watcher wait last
    wait_for 60 test -e begun
    slurm-ci cancel last
    wait_for_watcher
    assert_verdict failed 5
    assert_equal "$(verdicts)" 'test/0=failed test/1=failed tables=cancelled'
}

@test "export builds variables after setup, as text, and names one that is not set" {
    long=$(printf 'n%.0s' {1..200})
    cat >.slurm-ci.yml <<END
defaults:
  setup: ROOT='/a b'
  env: {ODD: '\$(touch ran) \$ROOT'}
  export: {LOG: \$OUT/log, OUT: '\$ROOT/\`touch ran\`', LIST: '\$ODD:\$LIST', ID: \$SLURM_JOB_ID}
jobs:
  $long:
    variants: {$long: }
    prepare: echo "\$LOG \${ID-none}"
    steps:
      - {name: $long, run: 'echo "\$LOG|\$LIST"; [ \$ID = \$SLURM_JOB_ID ]; [ ! -e ran ]'}
      - {run: 'echo "\$LOG"', env: {OUT: step}}
  unset: {export: {DATA: \$NOWHERE/data}, steps: touch ran}
  named: {export: {GIVEN: \$ROOT, FROM: \$GIVEN!}, steps: 'echo "from \$FROM"'}
END
    run slurm-ci submit --env GIVEN=given
    assert_verdict failed 1
    assert_equal "$(last_result '[.jobs[].verdict] | @csv')" '"passed","failed","passed"'
    assert_contains "$(last_result .reason)" "'export' builds DATA from \$NOWHERE, which is not set"
    assert_equal "$(archived_file "jobs/$long/$long/prepare.log")" '/a b/`touch ran`/log none'
    assert_equal "$(archived_file "jobs/$long/$long/steps/01-$long.log")" '/a b/`touch ran`/log|$(touch ran) $ROOT:'
    assert_equal "$(archived_file "jobs/$long/$long/steps/02-step2.log")" step/log
    assert_contains "$output" 'from given!'
    [[ ! -e ran ]]
}
