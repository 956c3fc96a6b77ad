#!/usr/bin/env bats
# `slurm-ci shell` on the cluster itself.
# shellcheck disable=SC2016

load ../support/common
load ../support/gpu
load ../support/image
load ../support/terminal

PROMPT='(slurm-ci) '

setup_file() {
    file_needs python3 jq || return 0
    sandbox_start
}

# red_run [OPTION...]: sets RUN to one whose only job has failed.
red_run() {
    run -1 slurm-ci submit "$@" -- false
    RUN=$(last_result .run)
}

has_only_run() {
    [[ $(ls "$SLURM_CI_HOME/runs") == "$RUN" ]]
}

files_of_run() {
    (cd "$SLURM_CI_HOME/runs/$RUN" && find . -type f -exec sha256sum {} + | sort)
}

# A login with Lmod, and the modules cc and mpi.
use_modules() {
    local init=/usr/share/lmod/lmod/init/bash
    [[ -r $init ]] || skip 'needs lmod'
    mkdir "$HOME/modules"
    printf '%s\n' '#%Module' 'setenv COMPILER gcc13' >"$HOME/modules/cc"
    printf '%s\n' '#%Module' 'setenv MPI ompi' >"$HOME/modules/mpi"
    printf '%s\n' "source $init" "export MODULEPATH=$HOME/modules SCRATCH=/scratch" >"$HOME/profile"
    site_file "login-files: $HOME/profile" 'pass-env: [PASSED]'
}

@test "a command gets the environment of the step that failed, and srun in it all the GPUs" {
    use_modules
    cat >.slurm-ci.yml <<'END'
jobs:
  lint: {steps: 'true'}
  test:
    slurm: {partition: v100, nodes: 2, ntasks-per-node: 2, gpus-per-node: 4, time: 5}
    modules: [cc]
    setup: export FROM_SETUP=1
    env: {LEVEL: job}
    export: {TABLES: $SCRATCH/tables}
    steps:
      - {name: build, run: 'true'}
      - {name: check, env: {LEVEL: step}, run: 'env >"$HOME/step.env"; exit 3'}
      - {name: tidy, always: true, run: 'true'}
END
    PASSED=hush1 run -3 bash -c 'source ~/profile; module load mpi; slurm-ci submit --snapshot --env GIVEN=hush2'
    RUN=$(last_result .run)
    local workspace=$SLURM_CI_HOME/runs/$RUN/workspace before
    assert_equal "$(job_result test .workspace)" "$workspace"
    assert_contains "$(slurm-ci status last)" "lint, test  $workspace"
    before=$(files_of_run)
    assert_refused 'add --env GIVEN=VALUE' slurm-ci shell last -- true

    export PASSED=hush1 GIVEN=hush2 GITHUB_TOKEN=t0ken LC_TIME=C
    run -7 --separate-stderr slurm-ci shell last -- bash -c 'env >"$HOME/shell.env"; cat; echo two >&2
        touch "$SLURM_CI_OUT/new"; srun bash -c "echo \$SLURMD_NODENAME \$CUDA_VISIBLE_DEVICES" | sort -u
        module unload cc; echo "${COMPILER-none} $MPI $PWD"; exit 7' <<<'from outside'
    assert_equal "$output" $'from outside\ngpu1 0,1,2,3\ngpu2 0,1,2,3\nnone ompi '"$workspace"
    assert_equal "${stderr_lines[-1]}" two
    local own='^(SHLVL|_|SLURM_(JOB_?(ID|NAME|START_TIME|END_TIME)|TASK_PID|CI_OUT))='
    diff <(grep -Ev "$own" ~/step.env | sort) <(grep -Ev "$own" ~/shell.env | sort)

    run -0 --separate-stderr slurm-ci shell last test --step build --srun -- bash -c 'echo $LEVEL'
    assert_equal "${lines[*]}" 'job job job job'
    assert_equal "$(files_of_run)" "$before"
    has_only_run
    wait_for 30 queue_is_empty
}

@test "on a terminal there is a bash with what setup defined, though a module is missing" {
    use_modules
    cat >.slurm-ci.yml <<'END'
jobs:
  test: {modules: [cc, gone], setup: 'set -eu; plain=kept; greet() { echo "hello-$1"; }', steps: echo again-$((6 * 7))}
END
    run -1 slurm-ci submit
    RUN=$(last_result .run)
    run -1 slurm-ci shell last -- touch ran
    [ ! -e ran ]

    terminal_start slurm-ci shell last
    terminal_shows "$PROMPT"
    terminal_shows "module 'gone' did not load"
    terminal_answers '\x10' again-42
    terminal_answers 'false; module load mpi; greet "$plain-$COMPILER-$MPI-$TERM"' hello-kept-gcc13-ompi-vt100
    terminal resize 31 99
    terminal_answers 'until [[ $(stty size) == 31* ]]; do sleep 0.1; done; stty size' '31 99'
    terminal_answers 'sh -c "echo asleep-$((1 + 1)); exec sleep 600"' asleep-2
    terminal_answers '\x03' '^C'
    terminal_answers 'echo status-$?' status-130
    assert_equal "$(last_result .run)" "$RUN"
    terminal type 'exit 5\r'
    terminal_ends 5
    assert_equal "$(<"$TERMINAL/modes")" kept
    wait_for 30 queue_is_empty
}

@test "a shell says what it waits for, and Ctrl-C or SIGKILL gives its place up" {
    red_run
    stand_in sbatch <<<'exec "$real" --begin=now+1hour "$@"'
    terminal_start slurm-ci shell last
    terminal_shows '(BeginTime)'
    terminal type '\x03'
    terminal_ends 130
    queue_is_empty

    start_watcher shell last -- true
    await_queued
    kill -KILL "$WATCHER"
    wait_for 30 queue_is_empty
    wait_for 30 has_only_run
}

@test "a hang-up, SIGKILL or a cancel frees a running shell's allocation" {
    red_run
    terminal_start slurm-ci shell last
    terminal_shows "$PROMPT"
    terminal hang-up
    wait_for 30 queue_is_empty
    wait_for 30 has_only_run

    start_watcher shell last -- bash -c "$GATED"
    await_start
    kill -KILL "$WATCHER"
    wait_for 30 queue_is_empty
    wait_for 30 has_only_run

    start_watcher shell last -- bash -c "trap 'exit 0' TERM; $GATED"
    await_start 2
    slurm-ci cancel "$(slurm-ci status --json | jq -r '.runs[] | select(.trigger == "shell").run')"
    wait_for_watcher
    assert_status 130
    assert_contains "$stderr" "ended with 'slurm-ci cancel'"
    assert_equal "$(slurm-ci artifacts list --json | jq -r '.artifacts[].run')" "$RUN"
}

@test "a shell goes through the site's sbatch, keeps to its limits, and says when srun is refused" {
    red_run -p v100 --gpus-per-node 4 -t 1 --sbatch=--exclusive
    site_file 'limits: {time: 10m, gpu-hours-per-day: 0.1}'
    assert_refused "over the limit 'time" slurm-ci shell last -t 1h -- true
    assert_refused gpu-hours-per-day slurm-ci shell last -t 5m -- true

    stand_in sbatch <<<'echo "$*" >>"$here/asked"; SLURM_SPANK__SLURM_SPANK_OPTION_uenv_uenv=gnu exec "$real" "$@"'
    stand_in srun <<<'echo "$SLURM_SPANK__SLURM_SPANK_OPTION_uenv_uenv $*" >>"$here/entered"; [[ ! -e $here/refuse ]] && exec "$real" "$@"'
    start_watcher shell last -- bash -c "$GATED"
    await_start
    assert_contains "$(<asked)" --exclusive
    assert_contains "$(<entered)" "gnu --jobid=$JOB --interactive --quiet bash "
    assert_refused 'unfinished runs may use' slurm-ci submit -p v100 --gpus-per-node 4 -t 1 -- true
    touch go
    wait_for_watcher
    assert_status 0
    assert_equal "$(jq -s -c 'map([.trigger, .gpu_seconds > 0, (.jobs | length)]) | sort' "$SLURM_CI_HOME"/history/*)" \
        '[["manual",true,1],["shell",true,0]]'

    touch refuse
    run -125 slurm-ci shell last -- true
    assert_contains "$output" 'srun could not enter'
    wait_for 30 queue_is_empty
}

@test "a shell is in the step's container, with its GPUs and mounts" {
    need apptainer
    image_make "$HOME/image"
    mkdir "$HOME/data"
    echo mounted >"$HOME/data/file"
    cat >.slurm-ci.yml <<'END'
jobs:
  boxed:
    container: ~/image
    mounts: ['~/data:/opt/toolchain']
    slurm: {partition: v100, gpus-per-node: 2}
    setup: export APPTAINER_NO_PRIVS=1
    steps: exit 1
END
    run -1 slurm-ci submit
    terminal_start slurm-ci shell last
    terminal_shows "$PROMPT"
    terminal_answers '[[ -e /usr/bin/srun ]] || echo "$(</opt/toolchain/file) $CUDA_VISIBLE_DEVICES $PWD"' \
        "mounted 0,1 $PWD"
    terminal type 'exit 4\r'
    terminal_ends 4
}

@test "under Pyxis the container's srun gets the terminal" {
    site_file 'container-runtime: pyxis'
    pyxis_stand_ins
    touch image.sqsh
    echo 'jobs: {boxed: {container: image.sqsh, steps: exit 1}}' >.slurm-ci.yml
    run -1 slurm-ci submit
    terminal_start slurm-ci shell last
    terminal_shows "$PROMPT"
    terminal_answers '[[ -t 0 ]] && echo "step-$SLURM_STEP_ID"' step-0
    terminal type 'exit\r'
    terminal_ends 0
}

@test "a script's shell has its variables and folder, masks its secret, and leaves its log alone" {
    mkdir sub
    printf '%s\n' '#!/bin/bash' '#SBATCH -J solver -D sub -o kept.log --array=4 --export=ALL,HIDDEN' \
        'echo "$NAMED"; test -n "$HIDDEN" && exit 2' >job.sh
    export NAMED=here HIDDEN=not-to-be-shown
    run -2 slurm-ci submit --script job.sh --secret HIDDEN
    run -0 --separate-stderr slurm-ci shell last -- bash -c 'echo $SLURM_JOB_NAME $SLURM_ARRAY_TASK_ID $NAMED $PWD $HIDDEN'
    assert_equal "$output" "solver 4 here $PWD/sub ***"
    assert_equal "$(<sub/kept.log)" here
}

@test "a shell has the job's caches, keeps its lasting workspace from later runs, or finds it taken" {
    local where='echo "$PWD $SLURM_CI_CACHE"' first second
    echo "jobs: {b: {cache: [build], steps: '$where'}}" >.slurm-ci.yml
    first=$(slurm-ci submit --snapshot)
    RUN=$(last_result .run)
    assert_equal "$(slurm-ci submit --snapshot)" "$first"
    assert_refused 'has gone to a later run' slurm-ci shell "$RUN" -- true
    assert_equal "$(slurm-ci shell last -- bash -c "$where")" "$first"
    second=$(slurm-ci submit --snapshot)
    refute_contains "$second" "${first% *}"
}

@test "a rerun never tests what was changed in a shell" {
    git init -q
    echo 'jobs: {build: {steps: touch built}, test: {needs: build, steps: test -e mended}}' >.slurm-ci.yml
    commit_all
    run -1 slurm-ci submit --snapshot
    slurm-ci shell last -- true # one that is still open could change it at any time
    run -1 slurm-ci rerun last
    assert_contains "$output" 'has gone to a shell'
    slurm-ci shell last -- touch mended
    run -1 slurm-ci rerun last
}

@test "what no shell can be like is refused with the cure" {
    echo "jobs: {a: {steps: [{name: one, run: 'true'}]}, b: {steps: 'cd ~; $GATED'}}" >.slurm-ci.yml
    start_watcher submit --snapshot
    wait_for 60 test -e ~/started
    assert_refused 'is red so far; name one of: a, b' slurm-ci shell last -- true
    assert_refused "job 'b' is still running" slurm-ci shell last b -- true
    touch ~/go
    wait_for_watcher
    RUN=$(last_result .run)
    assert_refused 'is red; name one of: a, b' slurm-ci shell last -- true
    assert_refused "has no job 'c'" slurm-ci shell last c -- true
    assert_refused "no step 'two'; it has: one" slurm-ci shell last a --step two -- true
    assert_refused 'needs a terminal' slurm-ci shell last a </dev/null
    assert_refused '--time' slurm-ci shell last a -t soon -- true
    SLURM_CI_SANDBOX='' assert_refused "slurm-ci sandbox -- slurm-ci shell $RUN" slurm-ci shell last a -- true
    rm -r "$(job_result a .workspace)"
    assert_refused 'is gone' slurm-ci shell last a -- true
    assert_contains "$(slurm-ci status last)" '(its files are gone)'
    has_only_run
}

@test "a run of the released format gets a shell" {
    RUN=20261225-142512-5prg
    tar -xzf "$SOURCE_DIR/tests/data/format-1.tar.gz" -C "$BATS_TEST_TMPDIR"
    local spec=$SLURM_CI_HOME/runs/$RUN/run.json moved
    moved=$(jq --arg here "$PWD" '.workspace = $here | .sandbox = "/gone"' "$spec")
    echo "$moved" >"$spec"
    run -0 --separate-stderr slurm-ci shell "$RUN" --env BROKEN=8 -- bash -c 'echo "$SLURM_CI_RUN $PWD"'
    assert_equal "$output" "$RUN $PWD"
}
