# shellcheck shell=bash disable=SC2154
# Watching the job's GPUs during a step. Each node has a sampler. Those of the other nodes are
# started and stopped through one srun that lasts for the whole job, and their lines come back
# through it, so only the first node writes the file.

ci_gpu_own=''    # the indexes of our GPUs on this node, with commas
ci_gpu_blind=''  # why they cannot be watched if there are none; empty until we have looked
ci_gpu_errors='' # the records of their errors at that time
ci_gpu_file=''
ci_gpu_sampler=''
ci_gpu_fault='' # NODE<TAB>reason, if a GPU has broken under the step that failed
ci_gpu_link=()     # from and to the other nodes
ci_gpu_unlinked='' # why those cannot be watched

# FIELD...: appends a line to the step's samples.
gpu_write() {
    local IFS=$'\t'

    if [[ ${ci_gpu_is_other-} ]]; then
        gpu_record write "${ci_gpu_file##*/}" "$*" >&4
    else
        printf '%s\n' "$*" >>"$ci_gpu_file"
    fi
}

# Prints "INDEX, UTILIZATION, MIB" for our GPUs until it is killed.
gpu_stream() {
    if gpu_is_amd; then
        gpu_amd_stream "$ci_gpu_own"
    else
        exec nvidia-smi --id="$ci_gpu_own" --query-gpu=index,utilization.gpu,memory.used \
            --format=csv,noheader,nounits --loop-ms=50
    fi
}

# Writes samples until it is killed or the job's script has gone. Prints its process id, and closes
# its output once it knows how the GPUs were before the step.
gpu_sample() {
    local index use memory clock time
    local -i now start=0 first=0 count thinning=$(((${SLURM_JOB_NUM_NODES:-1} + 3) / 4))
    local -a due=() held_use=() held_memory=() top_use=() top_memory=() queued=()
    local commas=${ci_gpu_own//[^,]/}

    count=$((${#commas} + 1))
    exec 3< <(gpu_stream)
    # shellcheck disable=SC2064 # the process id is wanted as it is now
    trap "kill -KILL $!" EXIT
    trap exit TERM
    echo "$BASHPID"
    while IFS=', ' read -r -t "$ci_gpu_patience" -u 3 index use memory && kill -0 $$; do
        [[ $index =~ ^[0-9]+$ ]] || continue
        if [[ $use == queue ]]; then
            ((queued[index]++)) || gpu_write queue "$ci_gpu_node" "$index"
            continue
        fi
        [[ $use =~ ^[0-9]+$ ]] || use=-1
        [[ $memory =~ ^[0-9]+$ ]] || memory=-1
        read -r clock _ </proc/uptime
        now=$((10#${clock/./})) # hundredths of a second
        ((first >= count)) || start=$now
        now=$((now - start))
        ((use <= ${held_use[index]:--2})) || held_use[index]=$use
        ((memory <= ${held_memory[index]:--2})) || held_memory[index]=$memory

        # Lines hold the peaks since the last one and grow rarer with time, so the file grows with
        # its logarithm. A new high is written at once: nothing is left to write at the step's end.
        if ((now >= ${due[index]:-0} || use > top_use[index] ||
            memory > top_memory[index] + top_memory[index] / 64)); then
            use=${held_use[index]} memory=${held_memory[index]}
            printf -v time '%d.%02d' $((now / 100)) $((now % 100))
            gpu_write sample "$time" "$index" "${use/-1/-}" "${memory/-1/-}" "$ci_gpu_node"
            top_use[index]=$((use > top_use[index] ? use : top_use[index]))
            top_memory[index]=$((memory > top_memory[index] ? memory : top_memory[index]))
            due[index]=$((now + (20 + now / 200) * thinning))
            held_use[index]=-2 held_memory[index]=-2
        fi
        if ((first < count && ++first == count)); then
            exec >/dev/null
        fi
    done
    gpu_write blind "the driver of $ci_gpu_node stopped answering during the step"
    kill -KILL $!
    trap - EXIT
    # Stay, so that the process id that gpu_stop_here kills is never another's.
    exec >/dev/null
    while kill -0 $$; do
        sleep 1
    done
}

gpu_find_own() {
    local kind first second

    ci_gpu_blind="$ci_gpu_node shows none of the job's GPUs" ci_gpu_own='' ci_gpu_errors=''
    while IFS=$'\t' read -r _ kind first second _; do
        [[ $kind != gpu ]] || ci_gpu_own+=${ci_gpu_own:+,}$first
        [[ $kind != note ]] || ci_gpu_blind=$first
        [[ $kind != errors ]] || ci_gpu_errors+="($first $second)"
    done < <(gpu_probe)
}

# FILE
gpu_start_here() {
    ci_gpu_file=$1 ci_gpu_sampler=''
    [[ ${ci_gpu_blind-} ]] || gpu_find_own
    if [[ -z $ci_gpu_own ]]; then
        gpu_write blind "$ci_gpu_blind"
        return 0
    fi
    gpu_write gpus "$ci_gpu_node" "$ci_gpu_own"
    ci_gpu_sampler=$(
        set +eu
        gpu_sample </dev/null 2>/dev/null &
    )
}

# FAILED: if that is 1, looks for a GPU that has broken since the job began.
gpu_stop_here() {
    local node kind first second

    ci_gpu_fault=''
    [[ $ci_gpu_sampler ]] || return 0
    kill "$ci_gpu_sampler" 2>/dev/null
    ci_gpu_sampler=''
    (($1)) || return 0
    while IFS=$'\t' read -r node kind first second _; do
        if [[ $kind == errors && $ci_gpu_errors != *"($first $second)"* ]]; then
            ci_gpu_fault=$node$'\t'"GPU $first of $node had uncorrectable ECC errors during the job"
        elif [[ $kind == fault ]]; then
            ci_gpu_fault=${ci_gpu_fault:-$node$'\t'$first}
        fi
    done < <(gpu_probe)
}

# FOLDER: appends the other nodes' lines to its files, and passes their answers on.
gpu_collect() {
    local kind name line

    while IFS=$'\t' read -r _ kind name line; do
        if [[ $kind == write && $name =~ ^[[:alnum:]][[:alnum:].]*$ ]]; then
            printf '%s\n' "$line" >>"$1/$name"
        elif [[ $kind == 'done' || $kind == note ]]; then
            printf '%s\t%s\t%s\n' "$kind" "$name" "$line"
        fi
    done
}

# FOLDER
gpu_link_others() {
    # There a step keeps its GPUs from the user's steps, even with --overlap.
    if [[ $(srun --version) =~ \ 2[01]\. ]]; then
        ci_gpu_unlinked='watching nodes other than the first needs Slurm 22.05'
        return
    fi
    coproc ci_gpu_link { gpu_on_others gpu-sample 0 | gpu_collect "$1"; }
    # sbatch's --signal goes to every step.
    gpu_tell_others "trap '' HUP INT QUIT USR1 USR2 XCPU; exec 4>&1; ci_gpu_is_other=1"
} 2>/dev/null

# COMMAND
gpu_tell_others() {
    trap '' PIPE
    [[ ! ${ci_gpu_link[1]-} ]] || printf '%s\n' "$1" >&"${ci_gpu_link[1]}"
    trap - PIPE
} 2>/dev/null

# Waits until each other node has done what it was told, and takes over a fault that it has found.
gpu_await_others() {
    local left=$((${SLURM_JOB_NUM_NODES:-1} - 1)) patience=$((2 * ci_gpu_patience + 60)) kind fault

    # shellcheck disable=SC2016
    gpu_tell_others 'gpu_record done "$ci_gpu_fault"; ci_gpu_fault='
    while ((left--)) && [[ ! $ci_gpu_unlinked ]]; do
        if [[ ${ci_gpu_link[0]-} ]] &&
            IFS=$'\t' read -r -t "$patience" kind fault <&"${ci_gpu_link[0]}" &&
            [[ $kind == 'done' ]]; then
            ci_gpu_fault=${ci_gpu_fault:-$fault}
        else
            ci_gpu_unlinked='srun did not reach the other nodes, or lost them'
        fi
    done 2>/dev/null
    [[ ! $ci_gpu_unlinked ]] || gpu_write blind "$ci_gpu_unlinked"
}

# gpu_sample_start FILE: returns once every node has its first sample.
gpu_sample_start() {
    printf 'format\t1\nnodes\t%s\n' "${SLURM_JOB_NUM_NODES:-1}" >"$1"
    if ((${SLURM_JOB_NUM_NODES:-1} > 1)); then
        [[ $ci_gpu_file ]] || gpu_link_others "${1%/*}"
        gpu_tell_others "gpu_start_here ${1##*/}"
    fi
    gpu_start_here "$1"
    gpu_await_others
}

# gpu_sample_stop FAILED: returns once the file is whole, and sets ci_gpu_fault.
gpu_sample_stop() {
    gpu_tell_others "gpu_stop_here $1"
    gpu_stop_here "$1"
    gpu_await_others
}

# Lets the srun end by itself, which Slurm would otherwise record as a cancelled step.
gpu_unlink_others() {
    local orders=${ci_gpu_link[1]-}

    [[ $orders ]] || return 0
    exec {orders}>&-
    [[ $ci_gpu_unlinked ]] || read -r -t 5 <&"${ci_gpu_link[0]}"
} 2>/dev/null
