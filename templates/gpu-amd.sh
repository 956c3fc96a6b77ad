# shellcheck shell=bash disable=SC2154
# AMD's GPUs, read from sysfs and printed as nvidia-smi would. rocm-smi reads the same files, but
# comes with a module, and exits with 0 when there is no driver.

# Prints "GPU_ID RENDER_MINOR GFX_VERSION" for each GPU, in the order of ROCR_VISIBLE_DEVICES.
# Under device cgroups, reading the files of another job's GPU fails.
gpu_amd_nodes() {
    local folder=$ci_gpu_root/sys/class/kfd/kfd/topology/nodes number id name value minor target

    for ((number = 0; ; number++)); do
        [[ -d $folder/$number ]] || break
        id=0 minor='' target=0
        read -r id <"$folder/$number/gpu_id"
        while read -r name value; do
            [[ $name != drm_render_minor ]] || minor=$value
            [[ $name != gfx_target_version ]] || target=$value
        done <"$folder/$number/properties"
        [[ ${id:-0} == 0 || ! $minor ]] || echo "$id $minor $target"
    done 2>/dev/null
}

# FOLDER: prints the sum of the device's uncorrected errors.
gpu_amd_errors() {
    local block name count sum=0

    for block in umc gfx sdma; do
        while read -r name count; do
            [[ $name != ue: ]] || sum=$((sum + count))
        done <"$1/ras/${block}_err_count"
    done 2>/dev/null
    echo "$sum"
}

# FOLDER RENDER_MINOR: prints the utilization, or why the GPU cannot be used.
gpu_amd_state() {
    local use try

    if [[ ! -e $ci_gpu_root/dev/kfd || ! -e $ci_gpu_root/dev/dri/renderD$2 ]] ||
        ! true <>"$ci_gpu_root/dev/kfd" || ! true <>"$ci_gpu_root/dev/dri/renderD$2"; then
        echo "[GPU does not open; are you in the groups 'render' and 'video'?]"
        return
    fi
    # The read also fails while the GPU is being reset or wakes up.
    for try in 1 2 3 4; do
        ((try == 1)) || sleep 1
        read -r use <"$1/gpu_busy_percent" && echo "$use" && return
    done
    echo '[GPU requires reset]'
} 2>/dev/null

gpu_amd_query() {
    local index=0 minor target device uuid model driver bytes mode state

    read -r driver 2>/dev/null <"$ci_gpu_root/sys/module/amdgpu/version" || driver=$(uname -r)
    while read -r _ minor target; do
        device=$ci_gpu_root/sys/class/drm/renderD$minor/device
        uuid='' model='' bytes=0 mode=Partitioned state=0
        read -r uuid <"$device/unique_id"
        read -r model <"$device/product_name"
        read -r bytes <"$device/mem_info_vram_total"
        [[ $model ]] || printf -v model 'AMD gfx%d%x%x' $((target / 10000)) \
            $((target / 100 % 100)) $((target % 100))
        # A partition of a GPU is no PCI device.
        [[ ! -e $device/gpu_busy_percent ]] || mode=Whole state=$(gpu_amd_state "$device" "$minor")
        echo "$index, GPU-$uuid, ${model//,/}, $driver, $((bytes >> 20)), $mode, $state," \
            "$(gpu_amd_errors "$device")"
        index=$((index + 1))
    done 2>/dev/null < <(gpu_amd_nodes)
    ((index)) || echo 'No devices were found'
}

# Prints "INDEX, queue" for each compute queue that has appeared since the first call. The caller
# has `indexes`, by the GPUs' ids, and `queues`.
gpu_amd_new_queues() {
    local file id

    for file in "$ci_gpu_root"/sys/class/kfd/kfd/proc/*/queues/*/gpuid; do
        [[ ! ${queues[$file]-} ]] || continue
        id=''
        read -r id <"$file" # it has no line end
        [[ $id ]] || continue
        queues[$file]=1
        [[ ! ${queues[listed]-} || ! ${indexes[$id]-} ]] || echo "${indexes[$id]}, queue"
    done
    queues[listed]=1
}

# INDEXES: prints "INDEX, UTILIZATION, MIB" for each, ten times a second.
gpu_amd_stream() {
    local index=0 id minor use own shared
    local -a devices=()
    local -A indexes=() queues=()

    while read -r id minor _; do
        [[ ,$1, != *,$index,* ]] ||
            devices[index]=$ci_gpu_root/sys/class/drm/renderD$minor/device indexes[$id]=$index
        index=$((index + 1))
    done < <(gpu_amd_nodes)
    exec <> <(:) # a pause without a process
    while :; do
        gpu_amd_new_queues
        for index in "${!devices[@]}"; do
            use=- own='' shared=0
            read -r use <"${devices[index]}/gpu_busy_percent"
            read -r own <"${devices[index]}/mem_info_vram_used"
            # An APU such as the MI300A takes its memory from the system's.
            read -r shared <"${devices[index]}/mem_info_gtt_used"
            echo "$index, ${use:--}, ${own:+$(((own + shared) >> 20))}" || return
        done
        read -r -t 0.1
    done
} 2>/dev/null
