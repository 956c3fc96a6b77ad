#!/usr/bin/env bats
# --script against plain sbatch: one script runs under both, and its output, files and exit code agree.
# shellcheck disable=SC2016

load ../support/common

setup_file() {
    sandbox_start --conf FirstJobId=70000
}

# script LINE...: writes job.sh, for bash unless the first line names an interpreter.
script() {
    [[ $1 == '#!'* ]] || set -- '#!/bin/bash' "$@"
    printf '%s\n' "$@" >job.sh
}

has_left_queue() {
    local left
    left=$(squeue -h -j "$1") && [[ ! $left ]]
}

# As a shell gives it; of an array, the highest.
slurm_exit_code() {
    scontrol show job "$1" | sed -n 's/.* ExitCode=//p' |
        awk -F : '{ print $2 ? 128 + $2 : $1 }' | sort -n | tail -n 1
}

# FOLDER: all its files, but for Slurm's default log. Job ids become ID.
contents() (
    cd "$1" || return
    find . -type f ! -name 'slurm-*.out' -print0 | sort -z | xargs -0 tail -v -n +1 |
        sed -E "s|$PWD|HERE|g; s/\b(0*)7[0-9]{4}\b/\1ID/g"
)

# agree STATUS [ARG...]: runs job.sh both ways, in copies of the folder `given` if there is one.
agree() {
    local side id
    for side in theirs ours; do
        rm -rf "$side"
        mkdir -p given
        cp -a given "$side"
        cp job.sh "$side"
    done
    id=$(env -C theirs sbatch --parsable job.sh "${@:2}")
    run --separate-stderr env -C ours slurm-ci submit --script job.sh -- "${@:2}"
    wait_for 90 has_left_queue "$id"
    assert_equal "$(slurm_exit_code "$id")" "$1"
    assert_status "$1"
    diff <(contents theirs) <(contents ours)
    # What sbatch had no other file for.
    [[ ! -s theirs/slurm-$id.out ]] || assert_contains "$output" "$(cat "theirs/slurm-$id.out")"
}

@test "arguments, \$0, input, descriptors, signals' defaults and the exit code are sbatch's" {
    script '[[ $1 != again ]] || exec echo "called itself"' \
        'printf "<%s>\n" "${0##*/}" "$#" "$@" "$SLURM_JOB_NAME" "$-" "$(cat)" "$(umask)"' \
        '[[ $SLURM_SUBMIT_DIR == "$PWD" ]] && echo here' '"$0" again' 'srun "$0" again' \
        'ls /proc/$$/fd/[3-9] 2>/dev/null; grep -E "Sig(Blk|Ign)" /proc/self/status' 'false' 'exit 7'
    agree 7 'a b' '' '*' '$HOME' --partition=x
    assert_contains "$output" $'<job.sh>\n'
    assert_contains "$output" $'called itself\ncalled itself'
    assert_equal "$(ls ours)" job.sh
    script '#!/bin/sh -e' 'echo before' false 'echo after'
    agree 1
    script '#!/usr/bin/perl' '#SBATCH -o log' 'print "no child\n" if wait == -1; kill 9, $$;'
    agree 137
}

@test "the options that sbatch gets make the same job" {
    local ours='JobName|Command|Std...?' varying='JobId|Priority|AllocNode:Sid|NodeList|BatchHost'
    varying+='|(Run|Submit|Eligible|Accrue|Start|End)Time|LastSchedEval|Scheduler'
    # With a lower --time-min, the limit would depend on which of Slurm's schedulers starts the job.
    script '#SBATCH -W' '#SBATCH --mail-type=BEGIN' '#SBATCH --mail-type=FAIL --mail-user=nobody' \
        '#SBATCH -p v100 -N 1-2 -n 4 -c 2 -t 9 --time-min=0:9:00 --mem-per-cpu=10 --mincpus=2' \
        '#SBATCH --gres=gpu:1 --gres=gpu:2 --gres-flags=disable-binding -m cyclic -x cpu1 -A a' \
        '#SBATCH --comment=c --nice=5 -k --contiguous --wait-all-nodes=1 --propagate=CORE -b now' \
        '#SBATCH --kill-on-invalid-dep=yes --ignore-pbs --parsable --no-requeue --use-min-nodes' \
        '#SBATCH -d afterany:1 --switches=1 --threads-per-core=1 --tmp=0' \
        'scontrol show job "$SLURM_JOB_ID" | tr -s " " "\n" | grep = | grep -vE "^($1)=" >shown'
    agree 0 "$ours|$varying"
    assert_contains "$(cat ours/shown)" MailType=BEGIN,FAIL
}

@test "a script reads at once what it has written to its log, and our log has it too" {
    script '#SBATCH -o own.log' 'echo "Test 3 FAILED"' 'read -r line <own.log' 'echo also >&2' \
        '[[ $line != *FAILED ]]'
    mkdir given
    echo 'an earlier run' >given/own.log
    agree 1
    assert_equal "$output" $'Test 3 FAILED\nalso'

    script '#SBATCH -o own.log --open-mode=append' 'echo new'
    agree 0
    assert_equal "$output" new

    script 'echo FAILED' '! grep -q FAILED "slurm-$SLURM_JOB_ID.out"'
    agree 1
}

@test "--output and --error go where their patterns say" {
    mkdir -p given/logs
    script '#SBATCH -J "a $(b)" -o logs/%x-%u-%j.%8A.%J.%a-%3t-%n-%s-%%j-%q' \
        '#SBATCH -e %x.err' 'echo out; echo err >&2; srun echo task'
    agree 0
    assert_equal "$(sort <<<"$output")" $'err\nout\ntask'
    assert_equal "$(cat 'ours/a $(b).err')" err
    script '#SBATCH -e a\\%j' 'echo out; echo err >&2'
    agree 0
    script '#SBATCH -e %N' 'test -e "$(uname -n | cut -d . -f 1)"'
    run slurm-ci submit --script job.sh
    assert_status 0
    script '#SBATCH -o same -e ./same' 'echo out; echo err >&2'
    agree 0
    assert_equal "$output" $'out\nerr'
    script '#SBATCH -o /dev/null -e none' 'echo out; echo err >&2'
    agree 0
    assert_equal "$output" $'out\nerr'
}

@test "our log keeps the script's, whatever the script does to it" {
    script '#SBATCH -o new/log' 'trap "" TERM' 'seq 200000; kill 0; rm new/log; echo last'
    run --separate-stderr slurm-ci submit --script job.sh
    assert_verdict passed 0
    assert_equal "$(cksum <<<"$output")" "$({ seq 200000 && echo last; } | cksum)"

    script '#SBATCH -o log' 'exec > >(sleep 7; cat)' 'echo late'
    run --separate-stderr slurm-ci submit --script job.sh
    assert_equal "$output" late

    script '#SBATCH -o log' 'echo short' "$GATED" 'echo "a longer line" >/dev/stderr'
    start_watcher submit --script job.sh
    wait_for 60 grep -q short out
    touch go
    wait_for_watcher
    assert_contains "$output" 'a longer line'
    assert_contains "$stderr" "empties the script's log"

    site_file 'limits: {log: 1M}'
    script '#SBATCH -o log' 'while :; do seq 100000; sleep 0.1; done'
    run --separate-stderr slurm-ci submit --script job.sh
    assert_contains "$(last_result .reason)" limits.log
}

@test "--chdir and --input are followed, also into a snapshot" {
    mkdir -p given/sub
    echo fed >given/sub/in-job.sh
    script '#SBATCH -D sub -i in-%x -o log' 'cat; pwd; echo "$SLURM_SUBMIT_DIR"'
    agree 0
    assert_contains "$(cat ours/sub/log)" fed

    script "#SBATCH -D $PWD/given/sub" 'touch made' \
        'echo "<testsuite><testcase name=\"t\"/></testsuite>" >t.xml'
    run slurm-ci submit --snapshot --junit given/sub/t.xml --min-tests 1 --script job.sh
    assert_verdict passed 0
    [[ ! -e given/sub/made ]]
}

@test "a --chdir that leads out of the submitting folder never has other code tested" {
    local folder
    mkdir ../other
    ln -s ../other link
    echo 'exit 0' >../other/tests
    echo 'exit 3' >tests
    for folder in "${PWD%/*}/other" ../other link; do
        script "#SBATCH -D $folder" 'sh ./tests'
        run slurm-ci submit --script job.sh
        assert_verdict failed 3
        assert_contains "$output" '--chdir is overridden'
    done
}

@test "a script does without a missing folder, or a log that it never reads, as in the release" {
    script '#SBATCH -D build -o /proc/someone/%j.out' 'echo said; touch ran'
    run slurm-ci submit --script job.sh
    assert_verdict passed 0
    for part in said "--chdir is overridden" "cannot write '/proc/someone/"; do
        assert_contains "$output" "$part"
    done
    [[ -e ran ]]
}

@test "an input, or a log that the script names, fails the job if it cannot be opened" {
    local option
    for option in --input=missing --output=job.sh/%j.log; do
        script "#SBATCH $option" 'touch ran; ! grep FAILED job.sh/*.log'
        run slurm-ci submit --script job.sh
        assert_verdict failed 1
        assert_contains "$(last_result .reason)" "${option%=*}"
    done
    [[ ! -e ran ]]
}

@test "--export sets its pairs, and srun inherits its list" {
    export KEPT=caller BEATEN=caller
    script "#SBATCH --export=KEPT=pair,ALL,BEATEN=pair,ON=1,EMPTY=,\\'LIST=a,b\\',TEXT=\$(id)=x" \
        'echo "$KEPT $BEATEN ${EMPTY-unset} $LIST $TEXT"; ON=2 srun printenv ON' \
        'if [ "$ON" = 1 ]; then exit 3; fi'
    agree 3
    assert_contains "$output" 'caller pair  a,b $(id)=x'
    assert_contains "$stderr" '--export sets KEPT, BEATEN, ON'
    script '#SBATCH --export=ALL,ON=1' 'exit "$ON"'
    run slurm-ci submit --env ON=4 --script job.sh
    assert_verdict failed 4
    script '#SBATCH --export=NONE --get-user-env' 'echo "$SLURM_EXPORT_ENV ${KEPT-unset}"'
    run --separate-stderr slurm-ci submit --script job.sh
    assert_equal "$output" 'NONE unset'
}

@test "a name in --export reaches the job, and neither the controller nor the archive" {
    export MY_TOKEN=secret-of-the-caller
    script '#SBATCH --export=MY_TOKEN,NOT_SET --begin=now+1hour' 'env | grep -c "^MY_T.*caller$"'
    run slurm-ci submit --dry-run --script job.sh
    refute_contains "$output" secret-of
    start_watcher submit --script job.sh
    await_queued
    assert_not_in_files secret-of "$SLURM_CI_SANDBOX"
    start_pending_job
    wait_for_watcher
    assert_equal "$output" 1
    assert_contains "$stderr" 'passes on MY_TOKEN'
    assert_not_in_files secret-of "$SLURM_CI_HOME"
}

@test "--array runs each task, no more at once than it says" {
    script '#SBATCH -a 2-8:3%1 -o task.%A.%2a' 'mkdir alone || exit 9' \
        'env | grep ^SLURM_ARRAY_ | sort; echo "$SLURM_ARRAY_JOB_ID" >>ids; sleep 1; rmdir alone' \
        'exit $((SLURM_ARRAY_TASK_ID == 5 ? 4 : 0))'
    agree 4
    assert_equal "$(sort -u ours/ids | wc -l)" 1
    assert_equal "$(last_result '[.jobs[] | "\(.name) \(.verdict)"]')" \
        '["test/2 passed","test/5 failed","test/8 passed"]'
    script '#SBATCH --array=7,0-1,1 -o task.%a' 'env | grep ^SLURM_ARRAY_TASK | sort'
    agree 0
}

# warned_job NAME SIGNAL LINE...: starts a script both ways, each in a folder of its own.
warned_job() {
    local side
    script "#SBATCH -t 10 --mem=10 --signal=$2@300" "${@:3}"
    for side in theirs ours; do
        mkdir -p "$side/$1"
        cp job.sh "$side/$1"
    done
    env -C "theirs/$1" sbatch --parsable job.sh >"$1.id"
    env -C "ours/$1" slurm-ci submit --detach --script job.sh >"$1.run"
}

# Slurm looks at time limits every 30 s, so all these wait for one look.
@test "a warning reaches whom it does under sbatch, and a time limit is still no pass" {
    local ready='echo "$SLURM_JOB_ID" >ready' name file code
    local -A codes=([untrapped]=130 [KILL]=137 [tasks]=0)
    for name in INT TERM HUP ALRM 40; do
        warned_job "$name" "B:$name" "trap 'echo shell >>got' $name" \
            "bash -c 'trap \"echo child >>got\" $name; until [ -e got ]; do sleep 0.2; done' &" \
            "$ready" 'wait; wait'
        codes[$name]=0
    done
    warned_job untrapped B:INT "$ready" 'while :; do read -rt 1 <> <(:); done'
    warned_job KILL B:KILL "$ready" 'sleep 600 & wait'
    warned_job tasks TERM "trap 'echo shell >>got' TERM" \
        "srun bash -c 'trap \"echo task >>got; exit\" TERM; $ready; while :; do sleep 0.2; done' 2>&-"
    warned_job late B:TERM "trap 'exit 0' TERM" "$ready" 'sleep 600 & wait'
    warned_job requeue B:USR1 "trap 'scontrol requeue \$SLURM_JOB_ID; exit 0' USR1" "$ready" \
        'sleep 600 & wait'
    scancel "$(cat requeue.id)"
    for name in "${!codes[@]}" late requeue; do
        for file in {theirs,ours}/$name/ready; do
            [[ $file != theirs/requeue/* ]] || continue
            wait_for 90 test -s "$file"
            [[ $name == late ]] || scontrol update "job=$(cat "$file")" TimeLimit=5
        done
    done
    scontrol update "job=$(cat ours/late/ready)" EndTime=now+1
    for name in "${!codes[@]}"; do
        echo "$name"
        code=${codes[$name]}
        run timeout 120 slurm-ci wait "$(cat "$name.run")"
        assert_status "$code"
        wait_for 90 has_left_queue "$(cat "$name.id")"
        assert_equal "$(slurm_exit_code "$(cat "$name.id")")" "$code"
        diff <(contents "theirs/$name") <(contents "ours/$name")
    done
    assert_equal "$(cat ours/{TERM,tasks}/got)" $'shell\ntask'
    run timeout 120 slurm-ci wait "$(cat requeue.run)"
    assert_status 124
    assert_contains "$output" "left its work to 'scontrol requeue'"
    run timeout 120 slurm-ci wait "$(cat late.run)"
    assert_status 124
}

@test "a cancel is no pass, though the script takes TERM for its warning" {
    script '#SBATCH -t 10 --signal=B:TERM -o log' "trap 'echo saved; exit 0' TERM" "$GATED"
    start_watcher submit --script job.sh
    await_start
    scancel "$JOB"
    wait_for_watcher
    assert_verdict cancelled 130
    assert_contains "$output" saved
}

@test "a job file's warning reaches a task of srun, and a side of a comparison" {
    need git
    cat >.slurm-ci.yml <<END
jobs:
  task:
    slurm: {time: 10m, signal: TERM}
    steps:
      - launch: srun
        run: trap 'sleep 1; echo rate 1; exit 0' TERM; echo >>ready; while :; do sleep 0.1 || :; done
        metrics: {rate: {match: 'rate (.*)'}}
  side:
    slurm: {time: 10m, signal: 'B:INT'}
    steps:
      - run: trap 'echo rate 1; exit 0' INT; echo >>'$PWD/ready'; while :; do sleep 0.1; done
        metrics: {rate: {match: 'rate (.*)'}}
END
    start_watcher submit task
    await_queued
    wait_for 60 has_lines ready 1
    scancel --signal TERM "$JOB.0"
    wait_for_watcher
    assert_verdict passed 0

    git init -q
    commit_all first
    commit_all second
    start_watcher compare HEAD~1 HEAD side --repeat 1
    await_queued
    for lines in 2 3; do
        wait_for 60 has_lines ready "$lines"
        scancel --batch --signal INT "$JOB"
    done
    wait_for_watcher
    assert_verdict passed 0
}
