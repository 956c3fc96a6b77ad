# shellcheck shell=bash disable=SC2034
# Finding the job's GPUs, and whether they work. Records are lines with tabs between their fields.

ci_gpu_patience=30 # seconds for the driver to answer; it may have to start first
ci_gpu_whole=0     # 1: the job has its nodes to itself, with all their GPUs
ci_gpu_per_node=0  # how many each node is sure to have; 0 if that is not known
ci_gpu_root=${SLURM_CI_DEVICE_ROOT-} # for tests: a folder with a made-up sys/ and dev/
ci_gpu_node=${SLURMD_NODENAME:-$HOSTNAME}

gpu_record() {
    local IFS=$'\t'
    printf '%s\t%s\n' "$ci_gpu_node" "$*"
}

# Slurm sets every maker's variables alike, so the driver decides. Beside NVIDIA's cards, an AMD
# GPU is likely to be the one in the processor.
gpu_is_amd() {
    [[ -d $ci_gpu_root/sys/class/kfd/kfd/topology/nodes && ! -d $ci_gpu_root/sys/module/nvidia ]]
}

# Whether a job on a whole node has GPUs, which Slurm need not know of.
gpu_is_present() {
    [[ ${SLURM_JOB_GPUS-} ]] || compgen -G "$ci_gpu_root/dev/nvidia[0-9]*" >/dev/null ||
        { gpu_is_amd && [[ $(gpu_amd_nodes) ]]; }
}

# Prints a row for each GPU: index, UUID, model, driver, MiB, MIG, utilization, uncorrected errors.
gpu_query() {
    local query=index,uuid,name,driver_version,memory.total,mig.mode.current,utilization.gpu

    if gpu_is_amd; then
        gpu_amd_query
    else
        exec timeout -s KILL "$((ci_gpu_patience + 1))" nvidia-smi \
            --query-gpu="$query,ecc.errors.uncorrected.volatile.total" --format=csv,noheader,nounits
    fi
}

# Sets the caller's `rows`, and `said` to the first line that is none. Where the answer proves
# nothing, prints a note and returns 1.
gpu_list() {
    local answer="" line source=nvidia-smi

    ! gpu_is_amd || source=amdgpu
    if [[ ${SLURM_CI_STAND_IN_GPUS:-} == 1 ]]; then
        gpu_record note "the sandbox's GPUs are stand-ins"
        return 1
    elif ! gpu_is_amd && ! command -v nvidia-smi >/dev/null; then
        gpu_record note "there is no nvidia-smi on the node, and no driver for AMD's GPUs"
        return 1
    fi

    # A process that is stuck in the driver outlives any signal, so we do not wait for its end.
    read -r -d '' -t "$ci_gpu_patience" answer < <(gpu_query </dev/null 2>&1)
    if (($? > 128)); then
        gpu_record note "$source did not answer in $ci_gpu_patience s"
        return 1
    fi
    while read -r line; do
        if [[ $line =~ ^[0-9]+,\ .*,.*,.*,.*,.*, ]]; then
            rows+=("${line//, /,}")
        elif [[ $line ]]; then
            said=${said:-$source: ${line:0:200}}
        fi
    done < <(echo "${answer//$'\t'/ }")

    # Only these words prove that there is no GPU to use. They prove nothing when they come from
    # a toolkit's stub library.
    local broken="No devices were found|communicate with the NVIDIA driver|version mismatch"
    broken+="|Unable to determine the device handle"
    if ((${#rows[@]} == 0)) && [[ ! $answer =~ $broken || $answer == *libnvidia-ml.so* ]]; then
        gpu_record note "$source said '${said#*: }'"
    elif [[ $answer == *", Enabled, "* ]]; then
        gpu_record note "the node's GPUs are divided with MIG"
    elif [[ $answer == *", Partitioned, "* ]]; then
        gpu_record note "the node's GPUs are divided into partitions"
    else
        return 0
    fi
    return 1
}

# Prints the indexes or UUIDs of the GPUs that Slurm has granted on this node, with commas.
gpu_granted() {
    local ids=${SLURM_STEP_GPUS:-${SLURM_JOB_GPUS:-}}

    # Slurm may number AMD's GPUs in another order than the runtime, which UUIDs avoid.
    if gpu_is_amd && [[ ${ROCR_VISIBLE_DEVICES-} == GPU-* ]]; then
        ids=$ROCR_VISIBLE_DEVICES
    elif ((!ci_gpu_whole)); then
        ids=${ids:-${CUDA_VISIBLE_DEVICES:-}}
    fi
    echo "$ids"
}

# Prints this node's records, each after the node's name.
gpu_probe() {
    local ids line said="" ours id
    local -a granted=() rows=() field=()
    local -i wanted=$ci_gpu_per_node working=0

    ids=$(gpu_granted)
    IFS=, read -r -a granted < <(echo "$ids")
    ((${#granted[@]} == 0)) || wanted=${#granted[@]}
    gpu_record granted "$wanted" "$ids"
    gpu_record modules "${LOADEDMODULES:-}"
    gpu_list || return 0
    if ((!ci_gpu_whole && ${#rows[@]} > wanted && ${#granted[@]} == 0)); then
        gpu_record note "Slurm does not say which of the node's GPUs are the job's"
        return
    fi

    for line in "${rows[@]}"; do
        IFS=, read -r -a field < <(echo "$line")
        # Device cgroups hide the other jobs' GPUs and number ours from 0. Without them we see
        # more than we were granted, under Slurm's numbers.
        ours=$((${#rows[@]} <= wanted || ${#granted[@]} == 0))
        for id in "${granted[@]}"; do
            [[ $id != "${field[0]}" && $id != "${field[1]}" ]] || ours=1
        done
        if ((!ours)); then
            continue
        elif [[ $line =~ GPU\ (is\ lost|requires\ reset|does\ not\ open[^]]*) ]]; then
            said="GPU ${field[0]}: ${BASH_REMATCH[0]}"
            continue
        elif [[ ${field[7]-} =~ ^[1-9][0-9]*$ ]]; then
            gpu_record errors "${field[0]}" "${field[7]}"
            # NVIDIA's count ends with the reset that cures the GPU. AMD's goes on.
            if ! gpu_is_amd; then
                gpu_record fault \
                    "GPU ${field[0]} of $ci_gpu_node has uncorrectable ECC errors (${field[7]})"
                continue
            fi
        fi
        gpu_record gpu "${field[@]:0:5}"
        working+=1
    done
    ((working >= wanted)) ||
        gpu_record fault "$working of $wanted granted GPUs work on $ci_gpu_node${said:+ ($said)}"
}

# gpu_inventory DIR
# Writes DIR/NODE.txt for each node. If one has a GPU that is missing or broken, prints
# NODE<TAB>reason and returns 1.
gpu_inventory() {
    local records node kind rest fault="" IFS=$' \t\n' # the job's setup may have changed it
    local -A files=()

    records=$(
        gpu_probe
        echo gpu_probe | gpu_on_others gpu-inventory "$((ci_gpu_patience + 60))"
    )
    while IFS=$'\t' read -r node kind rest; do
        # A site's task prolog may print too.
        [[ $node =~ ^[[:alnum:]][[:alnum:]._-]*$ && -n $kind ]] || continue
        [[ -n ${files[$node]:-} ]] || files[$node]=$'format\t1\n'
        files[$node]+=$kind$'\t'$rest$'\n'
        [[ $kind != fault ]] || fault=${fault:-$node$'\t'$rest}
    done < <(echo "$records")
    [[ -d $1 ]] || mkdir -p -- "$1"
    for node in "${!files[@]}"; do
        printf '%s' "${files[$node]}" >"$1/$node.txt"
    done
    [[ -z $fault ]] || printf '%s\n' "$fault"
    [[ -z $fault ]]
}
