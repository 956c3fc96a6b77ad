#!/usr/bin/env bats
# Jobs that run at the same time in one folder, and the report files that they find there.
# shellcheck disable=SC2016

load ../support/common

setup_file() {
    sandbox_start
}

# shards COUNT PATTERN: each shard runs the text on standard input once all have started, and ends
# once all have run it. `report NAME [CONTENT]` prints a JUnit file.
shards() {
    cat >step.sh <<END
meet() { touch \$1.\$SLURM_CI_SHARD; until [ \$(ls \$1.* | wc -l) = $1 ]; do sleep 0.1; done; }
report() { echo "<testsuite><testcase name='\$1'>\$2</testcase></testsuite>"; }
mkdir -p results; meet begun
$(cat)
meet done
END
    rm -rf results begun.* done.*
    echo "jobs: {t: {shards: $1, steps: [{run: source step.sh, junit: '$2'}]}}" >.slurm-ci.yml
}

verdicts() {
    last_result '[.jobs[] | "\(.verdict) \(.tests.total // 0)"] | join(", ")'
}

@test "a shard that ran nothing does not pass on its sibling's files" {
    shards 2 'results/*.xml' <<<'[ $SLURM_CI_SHARD = 1 ] || report a | tee results/0-a.xml >results/0-b.xml'
    run slurm-ci submit
    assert_verdict failed 1
    assert_equal "$(verdicts)" 'passed 2, failed 0'
    assert_contains "$(job_result t/1 .reason)" "another job's"
}

@test "that holds when the sibling ends much later, and when nobody watches" {
    shards 2 'results/*.xml' <<<'[ $SLURM_CI_SHARD = 1 ] || report a >results/0.xml'
    echo "[ \$SLURM_CI_SHARD = 1 ] || { $GATED; }" >>step.sh
    slurm-ci submit --detach
    await_start
    wait_for 60 queue_is RUNNING
    slurm-ci poll
    assert_equal "$(job_result t/1 .verdict)" null
    touch go
    run slurm-ci wait last
    assert_equal "$(verdicts)" 'passed 1, failed 0'
}

@test "shards that each write their own file pass, and each test is counted once" {
    for name in '$SLURM_CI_SHARD' 'part0$((SLURM_CI_SHARD + 1))' 'job-$SLURM_JOB_ID' \
        '$(tr 0-9 q-z <<<$SLURM_CI_SHARD)'; do
        shards 3 'results/**/*.xml' <<<"report t\$SLURM_CI_SHARD >results/$name.xml"
        run slurm-ci submit
        assert_verdict passed 0
        assert_equal "$(verdicts)" 'passed 1, passed 1, passed 1'
    done
}

@test "a failing test fails the shard that wrote it, or every shard that may have" {
    failure='$([ $SLURM_CI_SHARD = 0 ] || echo "<failure/>")'
    shards 2 'results/*.xml' <<<"report a \"$failure\" >results/\$SLURM_CI_SHARD.xml"
    run slurm-ci submit
    assert_equal "$(verdicts)" 'passed 1, failed 1'

    shards 2 'results/*.xml' <<<"report a \"$failure\" >results/\$(tr 01 zy <<<\$SLURM_CI_SHARD).xml"
    run slurm-ci submit
    assert_equal "$(verdicts)" 'failed 1, failed 1'
}

@test "one file that two shards may have written passes neither" {
    shards 2 'results/all.xml' <<<'[ $SLURM_CI_SHARD = 1 ] || report a >results/all.xml'
    run slurm-ci submit
    assert_verdict failed 1
    assert_equal "$(verdicts)" 'failed 0, failed 0'
    assert_contains "$(last_result .reason)" '$SLURM_CI_OUT'
}

@test "a metric is not taken from a sibling's file" {
    shards 2 unused <<<'[ $SLURM_CI_SHARD = 1 ] ||
        echo "{\"benchmarks\": [{\"name\": \"b\", \"real_time\": 5}]}" >results/0.json'
    sed -i 's|junit: .unused.|metrics: {m: {file: "results/*.json", benchmark: b, field: real_time}}|' .slurm-ci.yml
    run slurm-ci submit
    assert_equal "$(last_result '[.jobs[] | [.verdict, .metrics.m]]')" '[["passed",5],["failed",null]]'
}

@test "jobs that follow each other may use one path" {
    step='steps: [{run: echo "<testsuite><testcase name=\"a\"/></testsuite>" >r.xml, junit: r.xml}]'
    echo "jobs: {a: {$step}, b: {needs: a, $step}}" >.slurm-ci.yml
    run slurm-ci submit
    assert_equal "$(verdicts)" 'passed 1, passed 1'
}

@test "check warns of a path that concurrent jobs share, and of no other" {
    reads() { echo "steps: [{run: 'true', junit: '$1'}]"; }
    for jobs in "a: {shards: 2, $(reads 'r/*.xml')}" "a: {$(reads 'r/*.xml')}, b: {$(reads r/b.xml)}" \
        "a: {$(reads '$SLURM_CI_SHARD.xml')}, b: {$(reads '$SLURM_CI_SHARD.xml')}"; do
        echo "jobs: {$jobs}" >.slurm-ci.yml
        run -0 slurm-ci check --offline
        assert_contains "$output" 'may run at the same time'
    done
    for jobs in "a: {shards: 2, $(reads '$SLURM_CI_OUT/r.xml')}" "a: {shards: 2, $(reads '$SLURM_CI_SHARD.xml')}" \
        "a: {shards: 2, max-parallel: 1, $(reads r.xml)}" \
        "a: {$(reads r.xml)}, b: {needs: a, steps: 'true'}, c: {needs: b, $(reads r.xml)}"; do
        echo "jobs: {$jobs}" >.slurm-ci.yml
        run -0 slurm-ci check --offline
        refute_contains "$output" 'may run at the same time'
    done
}
