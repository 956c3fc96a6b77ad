# shellcheck shell=bash disable=SC2030,SC2031,SC2154

# REASON: the cluster is at fault.
ci_fault() {
    ci_record fault '' "$1"
    exit 125
}

# STATUS REASON: the job is at fault.
ci_give_up() {
    echo "slurm-ci: $2" >&2
    ci_record unready "$ci_number" "$2"
    exit "$1"
}

# NAME; the text is on standard input
ci_save() {
    PATH=$ci_own_path cat >"$ci_dir/steps/$1"
}

# Bash may keep a here-document in /tmp, and then fails before it calls ci_save.
ci_unsaved() {
    ci_fault 'the state folder or /tmp could not be written (is the disk or the quota full?)'
}

# The values of --env are kept apart, so that neither the controller nor the archive gets them.
ci_named_variables() {
    # shellcheck source=/dev/null
    source "$ci_run_dir/env" || ci_fault 'the node cannot read the values of --env'
}

# Keeps the values of the variables that the step's patterns and bounds refer to.
ci_keep_variables() {
    local ci_name
    for ci_name in SLURM_CI_OUT "$@"; do
        [[ ! -v $ci_name ]] || printf '%s=%s\0' "$ci_name" "${!ci_name}"
    done >"$ci_dir/steps/$ci_number.variables"
    PATH=$ci_own_path ci_announce "$ci_number.variables"
}

ci_pull() {
    container_pull "$ci_runtime" "$ci_image" "$ci_images" ||
        ci_container_failed 'the image could not be pulled'
}

# REASON, for when the job is not at fault.
ci_container_failed() {
    [[ ! $container_mistake ]] || ci_give_up 1 "$container_mistake"
    ci_fault "$1"
}

# Sets `ci_launch` to the words that start a step's program: USE_SRUN
ci_launcher() {
    if (($1)); then
        ci_launch=(srun --kill-on-bad-exit=1)
        # Some releases of srun do not inherit it.
        [[ ! ${SLURM_CPUS_PER_TASK-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
    fi
    if [[ $ci_image ]]; then
        container_command "$ci_runtime" "$ci_image" "$ci_images" "$1" "$ci_gpus" \
            "$ci_workspace" "$ci_dir" ||
            ci_container_failed 'the node could not start the container'
    else
        # An srun that fails exits just as a test does, so the tasks empty this file.
        echo >"$ci_dir/steps/$ci_number.unlaunched"
        # shellcheck disable=SC2016
        ci_launch+=(bash -c ': >|"$0"; exec "$@"' "$ci_dir/steps/$ci_number.unlaunched")
    fi
}

# PATIENCE: lets each task of srun wait for its filters.
ci_await_tasks_output() {
    local ci_needed=(ci_keep_oldest ci_waits_for_server ci_has_filter ci_await_filters ci_run_task)
    ci_launch+=(bash -c "$(declare -f "${ci_needed[@]}")
        trap : USR1 USR2 $ci_warning; ci_run_task \"\$@\""
        slurm-ci "$ci_dir/steps/$ci_number.unfinished" "$1")
}

ci_exec() {
    [[ ! ${ci_input-} ]] || exec <"$ci_input"
    if [[ ! $ci_image ]]; then
        [[ -e $1 && $1 == */* ]] || type -P -- "$1" >/dev/null ||
            ci_give_up 127 "the node has no program '${1//[[:cntrl:]]/ }'"
        exec -- "${ci_launch[@]}" "$@"
    fi
    container_run ci_fault ${ci_inside[@]+"${ci_inside[@]}"} "$@"
    exit
}
