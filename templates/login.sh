# shellcheck shell=bash
# Run on the submitting host as `bash -c THIS - FILE...`. Reads those login files, and prints the
# environment twice: as it is then, and with every module unloaded. A NUL follows each variable, and
# another each of the two lists.

ci_print() {
    /usr/bin/env -0 >&"$ci_out" && printf '\0' >&"$ci_out"
}

ci_purge() {
    [[ ! ${LOADEDMODULES-} ]] || module --force purge
    [[ ! ${LOADEDMODULES-} ]] || module purge # releases that have no --force
}

# Replaces the modules with those of $SLURM_CI_LOAD, which are in the folders $SLURM_CI_LOAD_FROM.
ci_load_instead() {
    local ci_module ci_modules
    [[ ${LOADEDMODULES-} != "$SLURM_CI_LOAD" ]] || return
    ci_purge
    [[ ! $SLURM_CI_LOAD_FROM ]] || export MODULEPATH=$SLURM_CI_LOAD_FROM
    IFS=: read -r -a ci_modules < <(echo "$SLURM_CI_LOAD")
    for ci_module in "${ci_modules[@]}"; do
        [[ :${LOADEDMODULES-}: == *:"$ci_module":* ]] || module load "$ci_module"
    done
}

# Also a trap, since a login file may end with `exit`; not only, since it may set its own.
ci_finish() {
    set +eu
    [[ ! $ci_finished ]] || return
    ci_finished=1
    # From zsh or tcsh only the module system's variables arrive.
    # shellcheck source=/dev/null
    declare -F module || [[ ! ${MODULESHOME-} ]] || source "$MODULESHOME/init/bash"
    export -f module ml _module_raw _moduleraw
    [[ ! -v SLURM_CI_LOAD ]] || ci_load_instead
    ci_print
    ci_purge
    ci_print
}

exec {ci_out}>&1 &>/dev/null
ci_finished=''
trap ci_finish EXIT
ci_files=("$@")
set --
for ci_file in "${ci_files[@]}"; do
    # shellcheck source=/dev/null
    [[ ! -e $ci_file ]] || source "$ci_file"
done
ci_finish
