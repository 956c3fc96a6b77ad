# shellcheck shell=bash
# Finding and watching the job's GPUs. Records are lines with tabs between their fields.

gpu_patience=30 # seconds for nvidia-smi to answer; it may have to start the driver
gpu_own=""      # its indexes of our GPUs on this node, with commas
gpu_blind=""    # why they cannot be watched if there are none; empty until we have looked
gpu_sampler=""

# Prints this node's records, each after the node's name. $1 is the number of GPUs that was asked
# for, or 0.
gpu_probe() {
    local node=${SLURMD_NODENAME:-$HOSTNAME} answer="" line said="" ours id
    local ids=${SLURM_STEP_GPUS:-${SLURM_JOB_GPUS:-${CUDA_VISIBLE_DEVICES:-}}}
    local query=index,uuid,name,driver_version,memory.total,mig.mode.current,utilization.gpu
    local -a granted=() rows=() field=()
    local -i wanted=$1 working=0

    gpu_record() {
        local IFS=$'\t'
        printf '%s\t%s\n' "$node" "$*"
    }

    IFS=, read -r -a granted < <(echo "$ids")
    ((${#granted[@]} == 0)) || wanted=${#granted[@]}
    gpu_record granted "$wanted" "$ids"
    gpu_record modules "${LOADEDMODULES:-}"
    if [[ ${SLURM_CI_STAND_IN_GPUS:-} == 1 ]]; then
        gpu_record note "the sandbox's GPUs are stand-ins"
        return
    elif ! command -v nvidia-smi >/dev/null; then
        gpu_record note "there is no nvidia-smi on the node"
        return
    fi

    # A process that is stuck in the driver outlives any signal, so we do not wait for its end.
    read -r -d '' -t "$gpu_patience" answer < <(
        exec timeout -s KILL "$((gpu_patience + 1))" nvidia-smi --query-gpu="$query" \
            --format=csv,noheader,nounits </dev/null 2>&1
    ) || if (($? > 128)); then
        gpu_record note "nvidia-smi did not answer in $gpu_patience s"
        return
    fi
    while read -r line; do
        if [[ $line =~ ^[0-9]+,\ .*,.*,.*,.*,.*, ]]; then
            rows+=("${line//, /,}")
        else
            said=${said:-${line:0:200}}
        fi
    done < <(echo "${answer//$'\t'/ }")

    # Only these words prove that there is no GPU to use. They prove nothing when they come from
    # a toolkit's stub library, or on a node with AMD's GPUs.
    local broken="No devices were found|communicate with the NVIDIA driver|version mismatch"
    broken+="|Unable to determine the device handle"
    if ((${#rows[@]} == 0)) &&
        [[ ! $answer =~ $broken || $answer == *libnvidia-ml.so* || -e /dev/kfd ]]; then
        gpu_record note "nvidia-smi said '$said'"
        return
    elif [[ $answer == *", Enabled, "* ]]; then
        gpu_record note "the node's GPUs are divided with MIG"
        return
    elif ((${#rows[@]} > wanted && ${#granted[@]} == 0)); then
        gpu_record note "Slurm does not say which of the node's GPUs are the job's"
        return
    fi

    for line in "${rows[@]}"; do
        IFS=, read -r -a field < <(echo "$line")
        # Device cgroups hide the other jobs' GPUs and number ours from 0. Without them we see
        # more than we were granted, under Slurm's numbers.
        ours=$((${#rows[@]} <= wanted))
        for id in "${granted[@]}"; do
            [[ $id != "${field[0]}" && $id != "${field[1]}" ]] || ours=1
        done
        if ((ours)) && [[ $line =~ GPU\ is\ lost|GPU\ requires\ reset ]]; then
            said="GPU ${field[0]}: ${BASH_REMATCH[0]}"
        elif ((ours)); then
            gpu_record gpu "${field[@]:0:5}"
            working+=1
        fi
    done
    if ((working < wanted)); then
        said=${said:+ (nvidia-smi: $said)}
        gpu_record fault "$working of $wanted granted GPUs work on $node$said"
    fi
}

# gpu_probe_task GPUS_PER_NODE FIRST_NODE
# One task speaks for its node, unless Slurm has dealt the GPUs out among the tasks.
gpu_probe_task() {
    if [[ $SLURMD_NODENAME == "$2" ]]; then
        return 0
    elif [[ -n ${SLURM_GPUS_PER_TASK:-}${SLURM_NTASKS_PER_GPU:-} || ${SLURM_TRES_PER_TASK:-} == *gpu* ]]; then
        gpu_probe 0
    elif [[ $SLURM_LOCALID == 0 ]]; then
        gpu_probe "$1"
    fi
}

# Probes the job's other nodes. Only a step with all the job's tasks is sure to get all its GPUs.
gpu_probe_others() {
    local here=${SLURMD_NODENAME:-$HOSTNAME}

    ((${SLURM_JOB_NUM_NODES:-1} > 1)) || return 0
    unset SLURM_JOB_GPUS CUDA_VISIBLE_DEVICES SLURM_GPU_BIND SLURM_TRES_BIND
    {
        declare -p gpu_patience
        declare -f gpu_probe gpu_probe_task
        printf 'gpu_probe_task %d %q\n' "$1" "$here"
    } |
        timeout -k 5 "$((gpu_patience + 60))" srun --job-name=gpu-inventory \
            --mpi=none --export=ALL --input=all --quiet "$BASH" -s ||
        printf '%s\tnote\tsrun did not reach the other nodes\n' "$here"
}

# gpu_inventory DIR GPUS_PER_NODE
# Writes DIR/NODE.txt for each node. If one has fewer working GPUs than it was granted, prints
# NODE<TAB>reason and returns 1.
gpu_inventory() {
    local records node kind rest fault=""
    local -A files=()

    records=$(
        gpu_probe "$2"
        gpu_probe_others "$2"
    )
    while IFS=$'\t' read -r node kind rest; do
        # A site's task prolog may print too.
        [[ $node =~ ^[[:alnum:]][[:alnum:]._-]*$ && -n $kind ]] || continue
        [[ -n ${files[$node]:-} ]] || files[$node]=$'format\t1\n'
        [[ ${files[$node]} != *$'\n'"$kind"$'\t'"$rest"$'\n'* ]] || continue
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

# Appends samples to $1 until it is killed or the job's script has gone. Prints its process id,
# and closes its output once it knows how the GPUs were before the step.
gpu_sample() {
    local index use memory clock
    local -i now start=0 first=0 count
    local -a due=() held_use=() held_memory=() top_use=() top_memory=()
    local commas=${gpu_own//[^,]/}

    count=$((${#commas} + 1))
    exec 3< <(exec nvidia-smi --id="$gpu_own" --query-gpu=index,utilization.gpu,memory.used \
        --format=csv,noheader,nounits --loop-ms=50)
    # shellcheck disable=SC2064 # the process id is wanted as it is now
    trap "kill -KILL $!" EXIT
    trap exit TERM
    echo "$BASHPID"
    while IFS=', ' read -r -t "$gpu_patience" -u 3 index use memory && kill -0 $$; do
        [[ $index =~ ^[0-9]+$ ]] || continue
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
            printf 'sample\t%d.%02d\t%d\t%s\t%s\n' $((now / 100)) $((now % 100)) "$index" \
                "${use/-1/-}" "${memory/-1/-}" >>"$1"
            top_use[index]=$((use > top_use[index] ? use : top_use[index]))
            top_memory[index]=$((memory > top_memory[index] ? memory : top_memory[index]))
            due[index]=$((now + 20 + now / 200)) held_use[index]=-2 held_memory[index]=-2
        fi
        if ((first < count && ++first == count)); then
            exec >/dev/null
        fi
    done
    printf 'blind\tnvidia-smi stopped answering during the step\n' >>"$1"
    kill -KILL $!
    trap - EXIT
    # Stay, so that the process id that gpu_sample_stop kills is never another's.
    exec >/dev/null
    while kill -0 $$; do
        sleep 1
    done
}

gpu_find_own() {
    local records kind first

    gpu_blind="nvidia-smi shows none of the job's GPUs on its first node"
    records=$(gpu_probe 0)
    while IFS=$'\t' read -r _ kind first _; do
        [[ $kind != gpu ]] || gpu_own+=${gpu_own:+,}$first
        [[ $kind != note ]] || gpu_blind=$first
    done < <(echo "$records")
}

# gpu_sample_start FILE
gpu_sample_start() {
    [[ -n $gpu_blind ]] || gpu_find_own
    printf 'format\t1\nnodes\t%s\n' "${SLURM_JOB_NUM_NODES:-1}" >"$1"
    if [[ -z $gpu_own ]]; then
        printf 'blind\t%s\n' "$gpu_blind" >>"$1"
        return 0
    fi
    gpu_sampler=$(
        set +eu
        gpu_sample "$1" </dev/null 2>/dev/null &
    )
}

gpu_sample_stop() {
    [[ -z $gpu_sampler ]] || kill "$gpu_sampler" 2>/dev/null || true
    gpu_sampler=""
}
