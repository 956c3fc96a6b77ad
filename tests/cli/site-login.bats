#!/usr/bin/env bats
# What login files and modules bring along that must neither harm a job nor get lost in silence.
# shellcheck disable=SC2016

load ../support/common

setup_file() {
    sandbox_start
}

# login_file LINE...
login_file() {
    printf '%s\n' "$@" >"$HOME/profile"
    site_file "login-files: $HOME/profile"
}

# module_file LINE...: the module m.
module_file() {
    mkdir -p "$HOME/modules"
    printf '%s\n' '#%Module' "$@" >"$HOME/modules/m"
}

# with_module INIT TEXT: runs the text in a shell that has loaded m.
with_module() {
    bash -c "source $1; export MODULEPATH=$HOME/modules; module load m; $2"
}

modules_init() {
    echo "$(dirname "$(realpath "$(type -P modulecmd)")")/../init/bash"
}

LMOD=/usr/share/lmod/lmod/init/bash

@test "a login file may have a trap of its own" {
    login_file "trap 'touch $PWD/tidied' EXIT" 'export SCRATCH=/scratch'
    run -0 slurm-ci submit -- bash -c '[[ $SCRATCH == /scratch ]]'
    [[ -e tidied ]]
}

@test "a login's idle timeout and its SLURM_EXPORT_ENV stay behind" {
    login_file 'export TMOUT=1 SLURM_EXPORT_ENV=NONE'
    echo 'jobs: {t: {steps: [{launch: srun, run: "(sleep 2; echo late) | read -r"}]}}' >.slurm-ci.yml
    run -0 slurm-ci submit
}

@test "shell options from BASH_ENV do not reach our own script" {
    echo 'set -euCf' >"$HOME/strict"
    login_file "export BASH_ENV=$HOME/strict"
    run slurm-ci submit -- sh -c 'exit 3'
    assert_verdict failed 3
    run -0 slurm-ci submit --junit '*.xml' --min-tests 1 -- \
        sh -c 'echo "<testsuite><testcase name=\"t\"/></testsuite>" >t.xml'
}

@test "a container gets the site's variables, but not what leads to the host's software" {
    stand_in apptainer <<<'while [[ $1 != *.sif ]]; do shift; done; exec "${@:2}"'
    touch image.sif "$HOME/init"
    login_file "export SCRATCH=/scratch LD_PRELOAD=libm.so.6 BASH_ENV=$HOME/init CC=cc PYTHONPATH=/host" \
        'module() { export LOADEDMODULES=$2; }; which() { false; }; export -f which'
    cat >.slurm-ci.yml <<'END'
jobs:
  t:
    container: ./image.sif
    modules: m
    setup: export CC=mine
    steps: echo "$SCRATCH $CC $LOADEDMODULES [$LD_PRELOAD$BASH_ENV$PYTHONPATH$(declare -F)]"
END
    run -0 --separate-stderr slurm-ci submit
    assert_equal "$output" '/scratch mine m []'
}

@test "a script that names a search path gets the shell's, though the login has one too" {
    login_file 'export PYTHONPATH=/site'
    printf '%s\n' '#!/bin/bash' 'echo "$PYTHONPATH"' >job.sh
    PYTHONPATH=/mine:/site run -0 --separate-stderr slurm-ci submit --script job.sh
    assert_equal "$output" /mine:/site
}

@test "a credential is also known by joined words and by its value" {
    login_file 'export S3_ACCESSKEY=s3cret AUTHORIZATION=s3cret GH=ghp_s3cret MY_PAT=s3cret' \
        'export DEPLOY="-----BEGIN OPENSSH PRIVATE KEY----- s3cret" PAT_RT_SUMMARY=0'
    run -0 slurm-ci submit -- env
    assert_contains "$output" PAT_RT_SUMMARY=0
    assert_not_in_files s3cret "$SLURM_CI_HOME"
}

@test "a module's variable that is taken for a credential gets a notice, until pass-env names it" {
    [[ -r $LMOD ]] || skip 'needs lmod'
    module_file 'setenv SOLVER_KEY_DIR /opt/solver'
    login_file "source $LMOD" "export MODULEPATH=$HOME/modules SITE_TOKEN=1" 'module load m'
    run -0 slurm-ci submit --dry-run -- true
    assert_contains "$output" "name them in 'pass-env': SOLVER_KEY_DIR"$'\n'
    run -0 with_module "$LMOD" 'slurm-ci submit --dry-run -- true'
    assert_contains "$output" "name them in 'pass-env': SOLVER_KEY_DIR"$'\n'
    echo 'pass-env: SOLVER_KEY_DIR' >>"$SLURM_CI_CONFIG"
    run -0 slurm-ci submit -- printenv SOLVER_KEY_DIR
    [[ $output != *pass-env* ]]
}

@test "Lmod's stack of earlier values carries no credential" {
    [[ -r $LMOD ]] || skip 'needs lmod'
    mkdir "$HOME/modules"
    echo 'pushenv("ftp_proxy", "http://site") pushenv("PLAIN", "new")' >"$HOME/modules/m.lua"
    login_file :
    export ftp_proxy=http://me:s3cret@proxy PLAIN=old
    run -0 --separate-stderr with_module "$LMOD" 'slurm-ci submit -- bash -c \
        "echo \$ftp_proxy; module purge; echo \$PLAIN \${ftp_proxy#*me:}"'
    assert_equal "$output" $'http://site\nold'
}

@test "what a module in Tcl has pushed arrives, though Lmod would not unload it" {
    [[ -r $LMOD ]] || skip 'needs lmod'
    module_file 'pushenv PUSHED new'
    login_file :
    run -0 --separate-stderr with_module "$LMOD" 'slurm-ci submit -- printenv PUSHED'
    assert_equal "$output" new
}

@test "what Environment Modules remembers of a sourced file carries no credential" {
    need modulecmd
    echo 'export HF_TOKEN=very-s3cret PLAIN=here' >"$HOME/vars.sh"
    module_file "source-sh bash $HOME/vars.sh"
    login_file :
    run -0 with_module "$(modules_init)" 'slurm-ci submit -- env'
    assert_contains "$output" PLAIN=here
    assert_not_in_files s3cret "$SLURM_CI_HOME"
}

@test "a job's modules load though one of the login's conflicts with them" {
    need modulecmd
    module_file 'setenv COMPILER default'
    printf '%s\n' '#%Module' 'conflict m' 'setenv COMPILER wanted' >"$HOME/modules/other"
    login_file "source $(modules_init)" "export MODULEPATH=$HOME/modules" 'module load m'
    run -0 slurm-ci submit --module other -- bash -c 'echo "<$COMPILER $LOADEDMODULES>"'
    assert_contains "$output" '<wanted other>'
    assert_contains "$output" 'trying again without'
    run -1 slurm-ci submit --module m --module other -- true
}
