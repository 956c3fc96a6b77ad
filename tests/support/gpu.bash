# shellcheck shell=bash
# Stand-ins for GPUs and for Pyxis.

# Puts nvidia-smi and use-gpu on PATH; see stand-in-gpu/.
nvidia_stand_ins() {
    local program
    [[ ! -e /dev/nvidiactl && ! -e /dev/kfd ]] || skip "needs a machine without a GPU's driver"
    for program in nvidia-smi use-gpu; do
        stand_in "$program" <<<"GPU_STAND_IN=\$here exec ${SUPPORT_DIR@Q}/stand-in-gpu/$program \"\$@\""
    done
}

# The real srun runs the task outside any container. ~/asked gets what Pyxis and enroot were asked.
pyxis_stand_ins() {
    # shellcheck disable=SC2016
    stand_in enroot <<<'echo "enroot $1 $2 $4" >>"$HOME/asked" && touch "$3"'
    stand_in srun <<'END'
for word; do
    shift
    [[ $word == --container-* ]] && echo "$NVIDIA_VISIBLE_DEVICES $word" >>"$HOME/asked" && continue
    set -- "$@" "$word"
done
exec "$real" "$@"
END
}

# amd_device GPU: its folder in the tree.
amd_device() {
    printf '%s/sys/devices/pci0000:00/0000:%02x:00.0' "$SLURM_CI_DEVICE_ROOT" $((0xc1 + $1))
}

# amd_node NUMBER GPU_ID SIMDS GFX_VERSION VENDOR LOCATION RENDER_MINOR UNIQUE_ID
amd_node() {
    local node=$SLURM_CI_DEVICE_ROOT/sys/class/kfd/kfd/topology/nodes/$1

    mkdir -p "$node/io_links"
    echo "$2" >"$node/gpu_id"
    echo aldebaran >"$node/name"
    printf '%s\n' "cpu_cores_count $(($2 ? 0 : 64))" "simd_count $3" 'simd_arrays_per_engine 1' \
        'array_count 8' 'cu_per_simd_array 14' "gfx_target_version $4" "vendor_id $5" \
        'device_id 29711' "location_id $6" 'domain 0' "drm_render_minor $7" 'hive_id 0' \
        "unique_id $8" >"$node/properties"
}

# amd_link FROM TO NUMBER
amd_link() {
    local link=$SLURM_CI_DEVICE_ROOT/sys/class/kfd/kfd/topology/nodes/$1/io_links/$3

    mkdir -p "$link"
    printf '%s\n' 'type 2' "node_from $1" "node_to $2" 'weight 20' 'min_bandwidth 0' \
        'max_bandwidth 0' 'flags 1' >"$link/properties"
}

amd_gpu() {
    local sys=$SLURM_CI_DEVICE_ROOT/sys device name
    device=$(amd_device "$1")

    mkdir -p "$device"/{"hwmon/hwmon$1",power,ras}
    for name in "card$1" "renderD$((128 + $1))"; do
        mkdir -p "$device/drm/$name"
        ln -sr "$device" "$device/drm/$name/device"
        ln -sr "$device/drm/$name" "$sys/class/drm/$name"
    done
    ln -sr "$device" "$sys/bus/pci/drivers/amdgpu/"
    : >"$SLURM_CI_DEVICE_ROOT/dev/dri/renderD$((128 + $1))"
    echo amdgpu >"$device/hwmon/hwmon$1/name"
    echo active >"$device/power/runtime_status"
    echo 0x1002 >"$device/vendor"
    echo 0x740f >"$device/device"
    echo 'AMD Instinct MI210' >"$device/product_name"
    printf '%016x\n' $((4096 + $1)) >"$device/unique_id"
    echo 0 >"$device/gpu_busy_percent"
    echo 68702699520 >"$device/mem_info_vram_total"
    echo 11000000 >"$device/mem_info_vram_used"
    echo 2000000 >"$device/mem_info_gtt_used"
    printf 'ue: 0\nce: 3\n' >"$device/ras/umc_err_count"
    amd_node $(($1 + 1)) $((1000 + $1)) 416 90010 4098 $(((0xc1 + $1) << 8)) $((128 + $1)) $((4096 + $1))
    amd_link $(($1 + 1)) 0 0
    amd_link 0 $(($1 + 1)) "$1"
}

# amd_tree COUNT: a made-up sys/ and dev/ with so many MI210s, laid out as amdgpu and amdkfd do.
amd_tree() {
    local gpu
    export SLURM_CI_DEVICE_ROOT=$BATS_TEST_TMPDIR/root

    mkdir -p "$SLURM_CI_DEVICE_ROOT"/{dev/dri,sys/{class/{drm,hwmon,kfd/kfd/proc},module/amdgpu,bus/pci/drivers/amdgpu}}
    : >"$SLURM_CI_DEVICE_ROOT/dev/kfd"
    echo live >"$SLURM_CI_DEVICE_ROOT/sys/module/amdgpu/initstate"
    echo 6.8.5 >"$SLURM_CI_DEVICE_ROOT/sys/module/amdgpu/version"
    amd_node 0 0 0 0 0 0 0 0
    for ((gpu = 0; gpu < $1; gpu++)); do
        amd_gpu "$gpu"
    done
}
