#!/usr/bin/env bats
# Steps that write late or without end, or that harm the processes and folders near them.
# shellcheck disable=SC2016
# lab: slow

load ../support/common

setup_file() {
    sandbox_start
}

# one_step KEY-LINE...: a job file with one step, whose `run` is on standard input.
one_step() {
    printf '%s\n' 'jobs:' '  t:' '    slurm: {ntasks: 2}' '    steps:' '      - run: |' \
        "$(sed 's/^/          /')" "${@/#/        }" >.slurm-ci.yml
}

NO_FALLBACK='expect: {values: [{match: falling back, count: 0}]}'

@test "what a filter writes late is judged" {
    for launch in '' 'launch: srun'; do
        one_step "$NO_FALLBACK" "$launch" <<<'exec > >(sleep 5; cat); echo "falling back to CPU"'
        run slurm-ci submit
        assert_verdict failed 1
        assert_contains "$output" 'falling back to CPU'
    done
}

@test "a log whose filter never ends is no pass where it is judged, and else gets a note" {
    site_file 'file-delay: 1s'
    one_step "$NO_FALLBACK" <<<'exec > >(sleep 600; cat); echo "falling back to CPU"'
    run slurm-ci submit
    assert_verdict failed 1
    assert_contains "$(last_result .reason)" 'its output never ended'

    one_step <<<'exec > >(sleep 600; cat)'
    run slurm-ci submit
    assert_verdict passed 0
    assert_contains "$(job_result t .notes)" 'its output never ended'
}

@test "a server that a step leaves for later steps does not fail it" {
    one_step "$NO_FALLBACK" <<<'sleep 600 & echo $! >server'
    echo '      - kill -0 $(cat server)' >>.slurm-ci.yml
    run slurm-ci submit
    assert_verdict passed 0
}

@test "nor does one whose own output is filtered, or that shares the step's tee" {
    site_file 'file-delay: 1s'
    for launch in '' 'launch: srun'; do
        one_step "$NO_FALLBACK" "$launch" <<'END'
sleep 600 2>&1 | sed s/^/server:/ | tee server.log &
sleep 600 > >(grep -v debug) &
exec > >(tee step.log) 2>&1
sleep 600 &
END
        run slurm-ci submit
        assert_verdict passed 0
    done
}

@test "a server does not hide what another filter holds back" {
    site_file 'file-delay: 1s'
    for filter in 'exec > >(grep -v debug)' 'exec > >(tee log) 2>&1; exec > >(sleep 1; sleep 600; cat)'; do
        one_step "$NO_FALLBACK" <<<"$filter; echo falling back; sleep 600 &"
        run slurm-ci submit
        assert_verdict failed 1
        assert_contains "$(last_result .reason)" 'its output never ended'
    done
}

@test "an old report stays old, whatever setup does to the step's shell" {
    echo '<testsuite><testcase name="a"/></testsuite>' >old.xml
    mkdir "$HOME/locales"
    localedef -i de_DE -f UTF-8 "$HOME/locales/de_DE.UTF-8" || skip 'needs the sources of locales'
    for setup in 'export LOCPATH=~/locales LC_NUMERIC=de_DE.UTF-8' 'shopt -s failglob' 'stat() { :; }' \
        'cd() { builtin cd /; }' 'GLOBIGNORE=*.xml' 'set -euCf -o posix; IFS=,'; do
        echo "jobs: {t: {setup: '$setup', steps: [{run: 'true', junit: [none/*.xml, '*.xml']}]}}" >.slurm-ci.yml
        run slurm-ci submit
        echo "$setup: $(last_result .reason)"
        assert_verdict failed 1
        assert_contains "$(last_result .reason)" JUnit
    done
}

@test "the exit code is that of the rank that failed" {
    for case in 'exit 3:3' 'kill -SEGV $$:139' 'exit 200:200'; do
        one_step 'launch: srun' <<<"[ \$SLURM_PROCID = 0 ] || ${case%:*}; sleep 600"
        run slurm-ci submit
        assert_verdict failed "${case#*:}"
        assert_equal "$(job_result t .steps[0].exit_code)" "${case#*:}"
    done
}

@test "a runaway step ends at limits.log, though it ignores every signal" {
    site_file 'limits: {log: 1M}'
    one_step <<<'trap "" PIPE TERM; while :; do yes || true; done'
    slurm-ci submit >out 2>err || status=$?
    assert_verdict failed 1
    assert_contains "$(last_result .reason)" "'limits.log'"
    assert_equal "$(wc -c <out)" 1048576
}

@test "a log that just fits limits.log passes, and a bad limit is refused" {
    site_file 'limits: {log: 64K}'
    run slurm-ci submit -- bash -c 'yes | head -c 65536'
    assert_verdict passed 0
    for size in 0 4 1.5X -1G 99999999999T; do
        site_file "limits: {log: $size}"
        assert_refused 'a size, as in 500M or 4G' slurm-ci check --site-only
    done
}

@test "time that the job is suspended does not count against a step's timeout" {
    one_step 'timeout: 15s' <<<"$GATED"
    start_watcher submit
    await_start
    scontrol suspend "$JOB"
    sleep 20
    scontrol resume "$JOB"
    sleep 3
    touch go
    wait_for_watcher
    assert_verdict passed 0
}

@test "a step may kill every sleep and cat near it" {
    one_step 'timeout: 5m' 'expect: {values: [{match: ^after, count: 1}]}' <<'END'
sleep 1
pkill -s 0 -x sleep || true
pkill -KILL -s 0 -x cat
sleep 2
echo after
END
    run slurm-ci submit --infra-retries 0
    assert_verdict passed 0
}

@test "a step that signals the job's script on every attempt has failed" {
    run slurm-ci submit -- bash -c 'kill $PPID; sleep 600'
    assert_verdict failed 1
    assert_contains "$(last_result .reason)" 'pkill'
}

@test "a step that damages the folder above SLURM_CI_OUT has failed, and is not run again" {
    for damage in 'rm -rf "$up"' 'rm -rf "$up"/*' 'rm "$up"/steps/*.log' 'mv "$up" "$up.x"; touch "$up"' \
        'rm "$up/records"; mkfifo "$up/records"' 'rm -rf "${up%/*/*}"'; do
        rm -f ran
        run slurm-ci submit -- bash -c "echo >>ran; sleep 1; up=\${SLURM_CI_OUT%/*}; $damage"
        assert_verdict failed 1
        assert_contains "$(last_result .reason)" 'above $SLURM_CI_OUT'
        assert_equal "$(wc -l <ran)" 1
    done
}

@test "a step may remove SLURM_CI_OUT itself, but not the workspace of a later job" {
    echo 'jobs: {t: {steps: [rm -r $SLURM_CI_OUT, touch $SLURM_CI_OUT/a]}}' >.slurm-ci.yml
    run slurm-ci submit
    assert_verdict passed 0

    echo 'jobs: {a: {steps: rm -r "$PWD"}, b: {needs: a, steps: "true"}}' >.slurm-ci.yml
    run slurm-ci submit --snapshot
    assert_verdict failed 1
    assert_contains "$(job_result b .reason)" 'workspace'
}
