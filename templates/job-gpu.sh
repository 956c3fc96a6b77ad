# shellcheck shell=bash disable=SC2154
# What the job's script does about its GPUs.

ci_check_gpus() {
    local finding
    ((ci_gpus)) || return 0
    finding=$(gpu_inventory "$ci_dir/nodes") && return
    ci_record fault "$finding"
    exit 125
}

# STEP
ci_start_sampling() {
    local commas
    gpu_sample_start "$ci_dir/steps/$1.gpu"
    ((ci_gpu_whole && $1 == 1)) || return 0
    # Nobody has asked for these, and Slurm counts GPUs only where it accounts for them.
    commas=${SLURM_JOB_GPUS:-$ci_gpu_own}
    commas=${commas:+,${commas//[^,]/}}
    ci_record gpus $((${#commas} * ${SLURM_JOB_NUM_NODES:-1}))
}

# STATUS: a step that fails on a GPU that has broken under it is not to blame.
ci_stop_sampling() {
    if [[ $ci_stopped ]]; then
        gpu_stop_here 0 # Slurm may have ended the other samplers, and leaves us little time
        return
    fi
    gpu_sample_stop $(($1 != 0))
    [[ ! $ci_gpu_fault ]] || ci_record fault "$ci_gpu_fault"
}
