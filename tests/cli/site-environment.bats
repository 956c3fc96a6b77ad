#!/usr/bin/env bats
# What a step sees at sites with module systems, login files and wrappers around sbatch.
# shellcheck disable=SC2016

load ../support/common

LMOD=/usr/share/lmod/lmod/init/bash

setup_file() {
    sandbox_start
}

# Modules cc/13 and cc/14, each with a gcc that says its version.
setup() {
    common_setup
    local version
    SITE=$BATS_TEST_TMPDIR/site
    for version in 13 14; do
        mkdir -p "$SITE/cc$version" "$SITE/modules/cc"
        printf '#!/bin/sh\necho gcc %s\n' $version >"$SITE/cc$version/gcc"
        chmod +x "$SITE/cc$version/gcc"
        printf '%s\n' '#%Module' 'conflict cc' "prepend-path PATH $SITE/cc$version" \
            "setenv PE_ENV GNU$version" "setenv CC${version}_LICENSE_KEY s3cret" >"$SITE/modules/cc/$version"
    done
}

# login_file LINE...: the site's /etc/profile. Further lines of the site file follow a "--".
login_file() {
    : >"$SITE/profile"
    while (($#)) && [[ $1 != -- ]]; do
        echo "$1" >>"$SITE/profile"
        shift
    done
    site_file "login-files: $SITE/profile" "${@:2}"
}

# Sets INIT to the start-up file of lmod or of environment-modules.
use_system() {
    INIT=$LMOD
    [[ $1 == lmod ]] || INIT=$(dirname "$(realpath "$(type -P modulecmd)")")/../init/bash
    [[ -r $INIT ]] || skip "needs $1"
}

from_cron() {
    env -i HOME="$HOME" PATH="$BUILD_DIR:/usr/bin:/bin" SLURM_CONF="$SLURM_CONF" \
        SLURM_CI_SANDBOX="$SLURM_CI_SANDBOX" SLURM_CI_HOME="$SLURM_CI_HOME" \
        SLURM_CI_CONFIG="$SLURM_CI_CONFIG" "$@"
}

# from_shell TEXT: in a shell that has read the login file.
from_shell() {
    bash -c "source $SITE/profile >/dev/null; $1"
}

modules_work() {
    use_system "$1"
    login_file "source $INIT" "export MODULEPATH=$SITE/modules" 'module load cc/13' 'echo Welcome'
    printf '%s\n' '#!/bin/bash' 'echo "$(gcc) $PE_ENV"' 'module purge; echo "[$PE_ENV]"' \
        'module load cc/14; gcc' >job.sh

    run -0 --separate-stderr from_cron slurm-ci submit --script job.sh
    assert_equal "$output" $'gcc 13 GNU13\n[]\ngcc 14'
    run -0 --separate-stderr from_shell 'slurm-ci submit --script job.sh'
    assert_equal "$output" $'gcc 13 GNU13\n[]\ngcc 14'

    run -0 --separate-stderr from_shell 'module swap cc/13 cc/14; slurm-ci submit -- bash -c \
        "echo \$(gcc) \$PE_ENV \$LOADEDMODULES; module unload cc; echo \${PE_ENV-gone} \$(type -P gcc)"'
    assert_equal "$output" $'gcc 14 GNU14 cc/14\ngone /usr/bin/gcc'
    run -0 --separate-stderr from_shell 'module purge; slurm-ci submit -- bash -c \
        "echo \${PE_ENV-gone} \$(type -P gcc)"'
    assert_equal "$output" 'gone /usr/bin/gcc'

    run -0 from_cron slurm-ci submit --module cc/13 -- true
    run -1 from_cron slurm-ci submit --module cc/15 -- true
    assert_contains "$output" "module 'cc/15' did not load"
}

@test "with Lmod, a step has the login's or the shell's modules, and can change them" {
    modules_work lmod
}

@test "with Environment Modules, the same" {
    need modulecmd
    modules_work environment-modules
}

@test "OpenHPC's login file, which does nothing inside a job, still gives a job its modules" {
    use_system lmod
    login_file '[ -z "$SLURM_NODELIST" ] || return' "source $INIT" "export MODULEPATH=$SITE/modules"
    echo 'jobs: {t: {modules: cc/14, prepare: gcc >prepared, steps: [gcc, {launch: srun, run: module is-loaded cc}]}}' >.slurm-ci.yml
    run -0 --separate-stderr from_cron slurm-ci submit
    assert_equal "$output $(<prepared)" 'gcc 14 gcc 14'
}

@test "a shell that exports no functions, as zsh and tcsh, still passes its module system on" {
    use_system lmod
    login_file 'export SCRATCH=/scratch'
    run -0 --separate-stderr bash -c "source $INIT; export MODULEPATH=$SITE/modules; module load cc/14
        unset -f module ml; slurm-ci submit -- bash -c 'echo \$PE_ENV; module purge; echo \${PE_ENV-gone}'"
    assert_equal "$output" $'GNU14\ngone'
}

@test "a module command that exits with 0 and loads nothing fails the job" {
    login_file 'module() { echo "ERROR:105: Unable to locate a modulefile" >&2; }' 'export LOADEDMODULES=ccx/1'
    run slurm-ci submit --module cc -- true
    assert_verdict failed 1
    assert_contains "$(last_result .reason)" "module 'cc' did not load"
}

@test "the site's variables arrive from a shell and from cron, also if its login file exits" {
    login_file 'shopt -q login_shell && export SCRATCH="/scratch/a b"' 'set -eu; cd /tmp; exit 3'
    for from in env from_cron; do
        run -0 --separate-stderr $from slurm-ci submit -- bash -c 'echo "$SCRATCH $PWD"'
        assert_equal "$output" "/scratch/a b $PWD"
    done
    login_file 'exec true'
    assert_refused "'login-files'" slurm-ci submit -- true
}

@test "no credential comes by a login file, a module, a pattern or a script's text, unless it is named" {
    use_system lmod
    login_file "source $INIT" "export MODULEPATH=$SITE/modules SITE_TOKEN=s3cret" \
        'export https_proxy=http://me:s3cret@proxy' -- 'pass-env: ["MY_*", NAMED_TOKEN]'
    stand_in sbatch <<<'env >"$here/wrapper"; exec "$real" "$@"'
    printf '%s\n' '#!/bin/bash' 'env; echo "$HF_TOKEN $SWITCH"' >job.sh
    export MY_PASSWORD=s3cret MY_PLACE=here NAMED_TOKEN=named HF_TOKEN=s3cret SWITCH=on OTHER=s3cret
    run -0 from_shell 'module load cc/14; slurm-ci submit --script job.sh'
    for part in MY_PLACE=here NAMED_TOKEN=named PE_ENV=GNU14 SWITCH=on 'since it names them: SWITCH' \
        '--env HF_TOKEN'; do
        assert_contains "$output" "$part"
    done
    assert_contains "$(<wrapper)" MY_PLACE=here
    assert_not_in_files s3cret wrapper "$SLURM_CI_HOME"
}

@test "the environment is in neither the script nor the archive, and is gone when the run ends" {
    login_file 'export PROJECT=private-project'
    slurm-ci submit -- bash -c '[[ $PROJECT == p*t ]]'
    assert_not_in_files private-project "$SLURM_CI_HOME"
}

@test "a later job gets the run's environment, whoever submits it" {
    site_file 'pass-env: MINE'
    echo 'jobs: {a: {steps: "true"}, b: {needs: a, steps: "test $MINE = first"}}' >.slurm-ci.yml
    MINE=first slurm-ci submit --detach
    MINE=second run -0 from_cron slurm-ci wait last
}

@test "a variable that will not arrive gets a notice, and no other does" {
    echo 'jobs: {t: {env: {GIVEN: 1}, steps: "OWN=1; echo ${LOST:-} $GIVEN $OWN $NAMED $UNSET $PWD $HOME"}}' >.slurm-ci.yml
    LOST=1 GIVEN=2 OWN=2 NAMED=1 run -0 slurm-ci submit --env NAMED --dry-run
    assert_equal "$(grep -o 'pass it with .*' <<<"$output")" 'pass it with --env LOST'
}

@test "what a plugin puts in front of PATH stays" {
    stand_in sbatch <<<'PATH=/user-environment/bin:$PATH exec "$real" "$@"'
    run -0 --separate-stderr slurm-ci submit -- bash -c 'echo "${PATH%%:*}"'
    assert_equal "$output" /user-environment/bin
}

@test "a wrapper that adds --export=NONE changes nothing for a step, or for its srun" {
    use_system lmod
    login_file "source $INIT" "export MODULEPATH=$SITE/modules" 'module load cc/13'
    # As NONE, but without the login on the node, which needs root.
    stand_in sbatch <<<'exec "$real" --export=NIL "$@"'
    echo 'jobs: {t: {steps: [{launch: srun, run: "gcc; module purge; echo ${PE_ENV-gone}"}]}}' >.slurm-ci.yml
    run -0 --separate-stderr slurm-ci submit
    assert_equal "$output" $'gcc 13\ngone'
}

@test "SBATCH_ACCOUNT and its like are a layer below the site file" {
    login_file 'export SBATCH_QOS=from-login SBATCH_ACCOUNT=unused SBATCH_WAIT=1' -- \
        'defaults: {slurm: {partition: cpu}}'
    export SBATCH_ACCOUNT=mine SBATCH_PARTITION=v100
    run -0 slurm-ci submit -- bash -c 'echo "$SLURM_JOB_ACCOUNT $SLURM_JOB_PARTITION [$SBATCH_WAIT]"'
    assert_contains "$output" 'mine cpu []'
    run -0 slurm-ci submit --dry-run -- true
    assert_contains "$output" --qos=from-login
}

@test "a step is told what is tested" {
    git init -q .
    commit=$(commit_all)
    run -0 --separate-stderr slurm-ci submit -- bash -uc \
        'echo "$SLURM_CI_COMMIT $SLURM_CI_BRANCH [$SLURM_CI_PR$SLURM_CI_BASE$SLURM_CI_EVENT$SLURM_CI_REPOSITORY]"'
    assert_equal "$output" "$commit main []"
}

@test "doctor names what this shell has and cron would lack" {
    use_system lmod
    login_file 'export SCRATCH=/scratch'
    run -0 --separate-stderr bash -c "source $INIT; export MODULEPATH=$SITE/modules; module load cc/14
        SCRATCH=/scratch SBATCH_ACCOUNT=mine slurm-ci doctor --json"
    cures=$(jq -r '.. | objects | select(.name == "environment" and .status == "warning").cure' <<<"$output")
    assert_equal "$(grep -oE "'(login-files|modules|account)'" <<<"$cures" | xargs)" 'login-files modules account'
}

@test "a bad pass-env or login-files is refused" {
    site_file 'pass-env: [A=1]'
    assert_refused "is not a variable's name" slurm-ci check --site-only
    site_file 'login-files: [/no/such/file]'
    assert_refused "cannot read '/no/such/file'" slurm-ci check --site-only
}
