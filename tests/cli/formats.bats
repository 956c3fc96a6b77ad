#!/usr/bin/env bats
# What earlier releases have stored. The fixture has a green nightly, a failed run, and a detached
# run whose job has passed but was never collected.

load ../support/common
load ../support/runs

NIGHT=20261225-142508-6y5r FAILED=20261225-142512-5prg UNFINISHED=20261225-142515-f7ze

setup() {
    common_setup
    tar -xzf "$SOURCE_DIR/tests/data/format-1.tar.gz" -C "$BATS_TEST_TMPDIR"
}

teardown() {
    sandbox_stop
}

@test "finished runs of format 1 open, with their logs, archives and history" {
    run --separate-stderr slurm-ci wait "$FAILED" --result r.json
    assert_status 8
    assert_equal "$output" 'rate 100'
    assert_equal "$(jq -c '.jobs[0] | [.tests.total, .failed_tests[0].message, .metrics.rate]' r.json)" \
        '[2,"off by one",100]'
    slurm-ci artifacts download "$FAILED" -o unpacked
    assert_equal "$(find unpacked -name 01-test.log -exec cat {} +)" 'rate 100'
    assert_equal "$(slurm-ci status --json | jq -c '[.runs[].verdict]')" '[null,"failed","passed"]'

    rm -r "$SLURM_CI_HOME/runs"
    assert_contains "$(slurm-ci report --json --since 36000d)" "$NIGHT"
}

@test "an unfinished run of format 1 is carried to its end" {
    sandbox_start
    SLURM_CI_SANDBOX='' run slurm-ci wait "$UNFINISHED"
    assert_verdict passed 0
    assert_equal "$(last_result '.jobs[0] | [.slurm.state, .tests.total, .metrics.rate] | @json')" '[null,2,100]'
}

@test "a newer format is refused by name" {
    sed -i 's/"format":1/"format":2/' "$SLURM_CI_HOME/runs/$UNFINISHED/run.json"
    run slurm-ci status "$UNFINISHED"
    assert_status 64
    assert_contains "$output" 'has format 2'
}
