# shellcheck shell=bash disable=SC2154

# The run's environment comes through sbatch, unless a wrapper adds --export=NONE, and `prepare`
# has no sbatch at all. Then it is read from the run's folder.
ci_read_environment() {
    local ci_pair ci_name
    export SLURM_EXPORT_ENV=ALL
    [[ -e $ci_run_dir/environment ]] || return
    while IFS= read -r -d '' ci_pair; do
        ci_name=${ci_pair%%=*}
        if [[ $ci_name =~ ^BASH_FUNC_(.*)(%%|\(\))$ ]]; then
            ci_name=${BASH_REMATCH[1]}
            eval "$ci_name ${ci_pair#*=}" && export -f "${ci_name?}"
        elif [[ $ci_name != SLURM_CONF* ]]; then
            export "${ci_pair?}"
        fi
    done <"$ci_run_dir/environment" 2>/dev/null
}

# A container has neither the host's compilers and libraries, nor the programs behind its functions.
ci_forget_host_software() {
    local ci_name
    unset BASH_ENV LD_PRELOAD CC CXX FC F77 F90 PYTHONHOME PYTHONPATH
    for ci_name in $(compgen -A function); do
        export -nf "${ci_name?}"
    done
}

# For a site whose login nodes have no module system, or none in their login files.
ci_find_module() {
    local ci_file ci_path=${MODULEPATH-}
    for ci_file in /etc/profile.d/{modules,lmod,z00_lmod}.sh \
        /usr/share/{lmod/lmod,modules,Modules}/init/bash /etc/profile; do
        type module &>/dev/null && break
        # shellcheck source=/dev/null
        [[ ! -r $ci_file ]] || source "$ci_file"
    done
    [[ ! $ci_path || ${MODULEPATH-} == "$ci_path" ]] || export MODULEPATH=$ci_path:${MODULEPATH-}
    type module &>/dev/null
}

# MODULE: Environment Modules 3.2 exits with 0 whatever happens, so the state is what counts. An
# alias shows as a change, or to `is-loaded` where that can say no.
ci_load_module() {
    local ci_before
    ci_before=$(export -p)
    module load "$1" || return
    [[ $1 == -* || :${LOADEDMODULES-}: == *:"${1%/}"[:/.-]* || $(export -p) != "$ci_before" ]] ||
        { module is-loaded "$1" && ! module is-loaded slurm-ci-has-no-such-module; } &>/dev/null
}

# MODULE...: leaves ci_module at the one that failed.
ci_load_modules() {
    for ci_module; do
        ci_load_module "$ci_module" || return
    done
}

# MODULE...: a job's own modules beat those of the login, which may conflict with them.
ci_load_modules_instead() {
    local ci_left=:$ci_inherited_modules
    echo "slurm-ci: module '$ci_module' did not load; trying again without ${ci_inherited_modules//:/, }" >&2
    while [[ $ci_left ]]; do
        module unload "${ci_left##*:}"
        ci_left=${ci_left%:*}
    done
    ci_load_modules "$@"
}

ci_modules() {
    local ci_module ci_here=$PWD
    ci_find_module || ci_give_up 127 "the node has no 'module' command; define it in 'setup'"
    if [[ $ci_inherited_modules ]]; then
        ci_load_modules "$@" || ci_load_modules_instead "$@"
    else
        ci_load_modules "$@"
    fi || ci_give_up $? "module '$ci_module' did not load"
    cd "$ci_here" || exit
}
