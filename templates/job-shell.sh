# shellcheck shell=bash disable=SC2154
# The script of `slurm-ci shell`. The batch job only holds the allocation. The submitting host then
# runs `shell srun`, which runs `shell enter` on the first node, which runs the step as a job would.

export -n ci_pty ci_interactive

# In place of the steps. Its record says that the shell can come.
ci_hold() {
    [[ ! $ci_stopped ]] || return
    (umask 077 && { export -p && declare -fx; } >"$ci_dir/steps/environment") || ci_unsaved
    ci_now
    ci_record step 1 "$ci_time"
    while [[ ! $ci_stopped && -e $ci_dir/intent.json ]]; do
        ci_pause 0.5
    done
    rm -f "$ci_dir"/steps/{environment,state}
}

# Sets the variables by which sbatch hands its plugins' options on to srun.
ci_take_plugin_options() {
    local pair
    while IFS= read -r -d '' pair; do
        export "${pair?}"
    done < <(
        # shellcheck source=/dev/null
        source "$ci_dir/steps/environment" &>/dev/null
        for pair in "${!SLURM_SPANK_@}"; do
            printf '%s=%s\0' "$pair" "${!pair}"
        done
    )
}

# PTY INTERACTIVE SRUN OPTION..., where the first two are 1 or empty. Like the batch step, an
# "interactive" one has all of its node's GPUs and takes nothing from the steps that it starts.
ci_shell_srun() {
    ci_refresh_paths "$ci_dir/steps/environment"
    ci_take_plugin_options
    exec "${@:3}" --interactive --quiet ${1:+--pty} bash "$0" shell enter "$1" "$2"
}

# PTY INTERACTIVE. The step gets the batch job's environment, since srun's describes one task. Its
# status goes into the records, so that nobody takes it for srun's own.
ci_shell_enter() {
    local status
    trap : INT QUIT
    # shellcheck disable=SC2016
    (exec -c "$BASH" --norc -c 'source "$1" && export ci_pty=$2 ci_interactive=$3 ${4:+"TERM=$4"} &&
        exec "$BASH" "$0" step 1' "$0" "$ci_dir/steps/environment" "$1" "$2" "${1:+${TERM-}}")
    status=$?
    if ((status == 0)) && [[ -s $ci_dir/steps/setup.sh ]]; then
        echo "slurm-ci: 'setup' ended the shell, with exit or exec" >&2
        status=1
    fi
    ci_now
    ci_record exit 1 "$ci_time" "$status"
}

# The rest replaces functions of a job's step.
[[ ${1-} != step ]] || {
    # A broken GPU may be just what somebody has come to look at.
    ci_check_gpus() {
        :
    }

    ci_fault() {
        echo "slurm-ci: $1" >&2
        exit 125
    }

    # So may a module or a `setup` that fails.
    ci_give_up() {
        echo "slurm-ci: $2" >&2
        [[ $ci_interactive && ${FUNCNAME[1]} =~ ^(main|ci_modules)$ ]] || exit "$1"
    }
}
