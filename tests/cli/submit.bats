#!/usr/bin/env bats
# submit with a command or a script, and the commands that inspect a run.

load ../support/common

setup_file() {
    sandbox_start
}

@test "a failing command gives its own code, its output, a result and an archive" {
    run --separate-stderr slurm-ci submit -p v100 --gpus-per-node 4 --name nightly \
        --artifact 'build/Testing/**' --result new/r.json --archive a.tar.gz -- \
        bash -c 'mkdir -p build/Testing/x; echo kept >build/Testing/x/log; echo big >build/big
                 echo "$CUDA_VISIBLE_DEVICES"; echo kept >"$SLURM_CI_OUT/own"; exit 8'
    assert_verdict failed 8
    assert_equal "$output" 0,1,2,3
    assert_contains "$stderr" "is queued as Slurm job $(last_result '.jobs[0].slurm.id')"
    assert_contains "$stderr" "$(last_result .archive)"
    assert_equal "$(jq -c '[.format, .name, .jobs[0].name, .jobs[0].slurm.state, .jobs[0].gpus,
        .jobs[0].steps[0].name, .jobs[0].steps[0].exit_code, (.jobs[0].attempts | length)]' new/r.json)" \
        '[1,"nightly","test","FAILED",4,"test",8,1]'
    mkdir x
    tar -xzf a.tar.gz -C x
    cmp x/result.json new/r.json
    assert_equal "$(cat x/jobs/test/{steps/01-test.log,artifacts/build/Testing/x/log,out/own})" \
        $'0,1,2,3\nkept\nkept'
    [[ -s x/jobs/test/script.sh && -s x/report.html && ! -e x/jobs/test/artifacts/build/big ]]
}

@test "output is shown while the job runs, and survives a reopened /dev/stderr" {
    start_watcher submit -- bash -c "echo first; echo second >/dev/stderr; $GATED; printf last"
    wait_for 60 grep -q second out
    assert_equal "$(last_result '[.state, .verdict, .exit_code, .jobs[0].steps[0].exit_code] | @json')" \
        '["running",null,null,null]'
    touch go
    wait_for_watcher
    assert_verdict passed 0
    assert_equal "$output" $'first\nsecond\nlast'
}

@test "arguments, names and folders may hold anything" {
    odd=$'a b\'c"d %j #e $(touch owned) `x` \\ [*]\r\né\xff'
    export SLURM_CI_HOME=$PWD/state$odd
    mkdir "$odd"
    cd "$odd"
    run slurm-ci submit --name "$odd" --env "V=$odd" --artifact got --junit '$SLURM_CI_OUT/*.xml' -- \
        bash -c 'printf "%s|" "$@" "$V" "${PWD##*/}" >got
                 echo "<testsuite><testcase name=\"t\"/></testsuite>" >"$SLURM_CI_OUT/j.xml"' \
        - "$odd" '' --help END
    assert_verdict passed 0
    assert_equal "$(cat got)" "$odd||--help|END|$odd|$odd|"
    assert_contains "$(tar -tzf - <"$SLURM_CI_HOME"/runs/*/logs.tar.gz)" jobs/test/artifacts/got
    [[ ! -e owned ]]
}

@test "no variable reaches the job, the script or the controller unless it is named" {
    export GITHUB_TOKEN=secret-one NAMED=secret-two SBATCH_CONSTRAINT=nowhere TMPDIR=$PWD
    start_watcher submit --env NAMED --env SET=secret-three -- bash -c "env >seen; $GATED"
    await_start
    assert_not_in_files secret- "$SLURM_CI_SANDBOX/state"
    touch go
    wait_for_watcher
    assert_verdict passed 0
    assert_equal "$(grep secret- seen | sort)" $'NAMED=secret-two\nSET=secret-three'
    assert_contains "$(cat seen)" "SLURM_CI_RUN=$(last_result .run)"
    assert_not_in_files secret- "$SLURM_CI_HOME"
}

@test "a script keeps its #SBATCH lines, its interpreter and its arguments" {
    printf '%s\r\n' '#!/usr/bin/env perl' '#SBATCH -p v100 --gres=gpu:2' '#SBATCH --output=mine.log' \
        'print "$ENV{SLURM_JOB_PARTITION} $ENV{CUDA_VISIBLE_DEVICES} @ARGV\n"; exit 3;' >job.pl
    run --separate-stderr slurm-ci submit --script job.pl -- one two
    assert_verdict failed 3
    assert_equal "$output" 'v100 0,1 one two'
    assert_equal "$(cat mine.log)" "$output"
}

@test "modules are loaded, and one that is missing fails the job" {
    [[ -e /usr/share/lmod/lmod/init/bash ]] || skip 'needs lmod'
    mkdir -p modules/tool
    printf 'setenv("TOOL", "loaded")\nsetenv("BOTH", "module")\n' >modules/tool/1.lua
    export MODULEPATH=$PWD/modules
    run --separate-stderr slurm-ci submit --module tool/1 --env BOTH=user -- printenv TOOL BOTH
    assert_verdict passed 0
    assert_equal "$output" $'loaded\nuser'
    run slurm-ci submit --module absent -- touch ran
    assert_verdict failed 1
    assert_contains "$output" "module 'absent' did not load"
    [[ ! -e ran ]]
}

@test "a dry run prints a clean script and the sbatch command, and needs no cluster" {
    SLURM_CONF=/dev/null run --separate-stderr slurm-ci submit --dry-run -p v100 -N 2 \
        --gpus-per-node 4 -t 90m --sbatch=--exclusive -- ctest -R 'a b'
    assert_status 0
    assert_contains "$output" "ci_exec ctest -R 'a b'"
    assert_contains "$(tail -n 1 <<<"$output")" '--gpus-per-node=4'
    assert_contains "$(tail -n 1 <<<"$output")" '--exclusive'
    assert_contains "$stderr" '12 GPU-hours'
    bash -n <<<"$output"
    [[ ! -e $SLURM_CI_HOME ]]
}

@test "bad input gets 64 and one message with the cause" {
    assert_refused "did you mean '--partition'" slurm-ci submit --partitoin v100 -- true
    assert_refused 'this cluster has: cpu, v100' slurm-ci submit -p a100 -- true
    assert_refused 'give a unit' slurm-ci submit --lease 20 -- true
    assert_refused "'UNSET' is not set" slurm-ci submit --env UNSET -- true
    assert_refused "goes after '--'" slurm-ci submit ctest --test-dir build
    assert_refused 'no command' slurm-ci submit --
    assert_refused '.slurm-ci.yml' slurm-ci submit
    assert_refused 'is a folder' slurm-ci submit --result . -- true
    assert_refused 'SLURM_CI_HOME' env SLURM_CI_HOME=/dev/null/state slurm-ci submit -- true
    assert_refused 'sbatch' env PATH=/nowhere "$BUILD_DIR/slurm-ci" submit -- true
    assert_refused 'there is no run' slurm-ci wait 1999
    assert_refused "did you mean 'submit'" slurm-ci sumbit
    assert_refused 'configuration is not available; ask for less' slurm-ci submit --gpus-per-node 1 -- true
    echo 'jobs: {unit: {steps: [{run: make}]}}' >.slurm-ci.yml
    assert_refused "a command goes after '--'" slurm-ci submit true
    queue_is_empty
}

@test "a program that is missing is named, and fails with 127" {
    run -127 slurm-ci submit -- nosuchprog
    assert_verdict failed 127
    assert_contains "$(last_result .reason)" "the node has no program 'nosuchprog'"
}

@test "runs of one second are listed in the order in which they were made" {
    made=$(slurm-ci submit --detach --sbatch=--begin=now+1hour -- true)
    age=9
    for suffix in zzzz aaaa mmmm; do
        cp -r "$SLURM_CI_HOME/runs/$made" "$SLURM_CI_HOME/runs/29990101-000000-$suffix"
        touch -d "$((age--)) minutes ago" "$SLURM_CI_HOME/runs/29990101-000000-$suffix/run.json"
    done
    assert_equal "$(slurm-ci status --json -n 3 | jq -r '[.runs[].run[16:]] | join(" ")')" 'mmmm aaaa zzzz'
    assert_equal "$(last_result .run)" 29990101-000000-mmmm
}

@test "a waiting job says why, and when Slurm expects it to start" {
    start_watcher submit --sbatch=--begin=now+2hours -- true
    wait_for 60 grep -q 'BeginTime.*expects it to start in' err
    assert_contains "$(last_result '.jobs[0].reason')" BeginTime
    kill -INT "$WATCHER"
    wait_for_watcher
    assert_verdict cancelled 130
}

@test "on a terminal the wait is one line, and only a job's colours act" {
    need script
    export TERM=xterm
    script -qefc "slurm-ci submit --sbatch=--begin=now+1hour -- printf '\e[31mred\e]0;title\a\e[2J\n'" \
        screen </dev/null 3>&- &
    wait_for 60 grep -qs 'slurm-ci: waiting' screen
    start_pending_job
    wait $!
    assert_contains "$(cat screen)" $'\r\e[Kslurm-ci: waiting'
    assert_contains "$(cat screen)" $'\e[31mred?]0;title??[2J'
}

@test "a detached run is followed, listed and collected from another shell" {
    id=$(slurm-ci submit --detach -- bash -c "echo early; $GATED; echo late; exit 4")
    await_start
    wait_for 60 eval '[[ $(slurm-ci logs last) == early ]]'
    start_watcher wait "${id%?}"
    wait_for 60 grep -q early out
    kill -TERM "$WATCHER"
    wait_for_watcher
    assert_status 130
    job_is "$JOB" RUNNING
    touch go
    run --separate-stderr slurm-ci logs -f "$id" test
    assert_status 0
    assert_equal "$output" $'early\nlate'
    run slurm-ci wait "$id" --result r.json
    assert_verdict failed 4
    assert_equal "$(jq -r .run r.json)" "$id"
    assert_contains "$(slurm-ci status)" "$id  failed"
    assert_equal "$(slurm-ci status --json | jq -r '.runs[0].run')" "$id"
    assert_refused "it has: test" slurm-ci logs last other
}

@test "every command has help with examples, and there is a version" {
    for command in submit wait status logs cancel compare; do
        assert_contains "$(slurm-ci "$command" --help)" $'Examples:\n  slurm-ci '"$command"
    done
    [[ $(slurm-ci --version) =~ ^slurm-ci\ [0-9]+\.[0-9]+ ]]
    run bash -c 'slurm-ci --version >/dev/full'
    assert_status 64
    assert_contains "$output" 'No space left'
}
