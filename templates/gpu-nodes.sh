# shellcheck shell=bash disable=SC2154
# Reaching the GPUs of the job's other nodes. A step that inherits the job's options does not get
# them all: with --gpus-per-task it gets a task's, with --exclusive those that were asked for, and
# with --gpus and --overlap any number. So each step is told how many its nodes have.

# Drops the job's options for GPUs, which srun would inherit.
gpu_forget_request() {
    unset SLURM_GPUS SLURM_GPUS_PER_{NODE,SOCKET,TASK} SLURM_NTASKS_PER_{GPU,TRES} \
        SLURM_TRES_PER_TASK SLURM_{GPU,TRES}_BIND SLURM_{CPUS,MEM}_PER_GPU
}

# Prints how many GPUs Slurm has granted the job on its first node.
gpu_granted_count() {
    local commas=${SLURM_JOB_GPUS:+,${SLURM_JOB_GPUS//[^,]/}}

    echo "${#commas}"
}

# Whether the job has just what it asked for with --gres or --gpus-per-node.
gpu_is_asked_by_node() {
    ((!ci_gpu_whole && ci_gpu_per_node == $(gpu_granted_count))) &&
        [[ ! ${SLURM_GPUS-}${SLURM_GPUS_PER_TASK-}${SLURM_NTASKS_PER_GPU-} ]]
}

# Prints "GPUS HOSTLIST" for the job's nodes, as the controller has dealt them out.
gpu_ask_counts() {
    local hosts rest count

    while read -r hosts rest; do
        [[ $hosts == Nodes=* ]] || continue
        count=0
        while [[ $rest =~ [=,]gpu:([^,\(]*:|\(null\):)?([0-9]+)\((.*) ]]; do
            count=$((count + BASH_REMATCH[2])) rest=${BASH_REMATCH[3]}
        done
        echo "$count ${hosts#*=}"
    done < <(scontrol --details show job "$SLURM_JOB_ID")
}

# Prints srun's options for each step that it takes to reach the other nodes: one in all where
# they have equally many GPUs, else one for each.
gpu_steps() {
    local others=$((SLURM_JOB_NUM_NODES - 1)) counts='' here count hosts host uneven=''
    local option=--gres=gpu:

    here=$(gpu_granted_count)
    ((here == 0)) || gpu_is_asked_by_node || counts=$(gpu_ask_counts)
    while read -r count _; do
        ((${count:-$here} == here)) || uneven=1
    done < <(echo "$counts")
    if [[ ! $uneven ]]; then
        ((here)) || here=''
        echo "--nodes=$others --ntasks=$others --exclude=$ci_gpu_node ${here:+--gres=gpu:$here}"
        return
    fi
    # With --gres, 22.05 refuses all but the smallest node; with --gpus, 24.11 waits in vain.
    [[ ! $(srun --version) =~ \ 2[0-2]\. ]] || option=--gpus=
    while read -r count hosts; do
        for host in $(scontrol show hostnames "$hosts"); do
            [[ $host == "$ci_gpu_node" ]] ||
                echo "--nodes=1 --ntasks=1 --nodelist=$host $option$count"
        done
    done < <(echo "$counts")
}

# NAME SECONDS OPTION...
gpu_srun() {
    gpu_forget_request
    unset SLURM_JOB_GPUS {CUDA,ROCR}_VISIBLE_DEVICES SLURM_DISTRIBUTION SLURM_LABELIO
    timeout -k 5 "$2" srun --job-name="$1" "${@:3}" --ntasks-per-node=1 --overlap --whole \
        --immediate=60 --mpi=none --export=ALL --input=all --quiet "$BASH" -s ||
        gpu_record note 'srun did not reach the other nodes'
}

# gpu_on_others NAME SECONDS: runs each line of its input on every other node as it comes, in a
# shell that has our functions. SECONDS may be 0 for no limit.
gpu_on_others() (
    local line input inputs=() options=() functions=()

    ((${SLURM_JOB_NUM_NODES:-1} > 1)) || exit 0
    while read -r -a options; do
        exec {input}> >(gpu_srun "$1" "$2" "${options[@]}")
        inputs+=("$input")
    done < <(gpu_steps)
    mapfile -t functions < <(compgen -A function gpu_)
    line=$(
        declare -p ci_gpu_patience ci_gpu_root ci_gpu_whole ci_gpu_per_node
        declare -f "${functions[@]}"
        # shellcheck disable=SC2016
        echo 'ci_gpu_node=$SLURMD_NODENAME'
    )
    trap '' PIPE
    while :; do
        for input in "${inputs[@]}"; do
            printf '%s\n' "$line" 1>&"$input" 2>/dev/null
        done
        IFS= read -r line || exit 0
    done
)
