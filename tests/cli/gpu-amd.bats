#!/usr/bin/env bats
# AMD's GPUs, on a made-up sysfs that the real rocm-smi also accepts.

load ../support/common
load ../support/gpu

setup_file() {
    sandbox_start
}

setup() {
    common_setup
    [[ ! -e /dev/nvidiactl ]] || skip "needs a machine without NVIDIA's driver"
    amd_tree 4
    NODES=$SLURM_CI_DEVICE_ROOT/sys/class/kfd/kfd/topology/nodes
    site_file 'pass-env: [SLURM_CI_DEVICE_ROOT]' 'defaults: {slurm: {partition: v100}}'
}

# with_gpus IDS SHELL_TEXT
with_gpus() {
    SLURMD_NODENAME=node1 SLURM_JOB_GPUS=$1 bash -c "$(cat "$SOURCE_DIR"/templates/gpu*.sh); $2" 3>&-
}

uuids_found() {
    with_gpus "$1" gpu_probe | awk '$2 == "gpu" { printf "%s%s", comma, substr($4, 17); comma = "," }'
}

rocm_smi() {
    # shellcheck disable=SC2016
    unshare --map-root-user --mount bash -c 'mount -t tmpfs none /dev/shm &&
        mount --bind "$SLURM_CI_DEVICE_ROOT/sys" /sys && exec rocm-smi "$@"' - "$@"
}

@test "the real rocm-smi reads the same GPUs, use and memory from the tree" {
    need rocm-smi
    unshare --map-root-user --mount true || skip "needs a mount namespace"
    echo 87 >"$(amd_device 1)/gpu_busy_percent"
    echo 911000000 >"$(amd_device 1)/mem_info_vram_used"
    echo 500000000 >"$(amd_device 2)/mem_info_gtt_used"
    rocm_smi --showuse --showmeminfo vram gtt --showuniqueid --showdriverversion --json >theirs
    with_gpus 0,1,2,3 'gpu_inventory nodes; gpu_sample_start samples; gpu_sample_stop 0'

    assert_equal "$(awk -F '\t' '$1 == "gpu" { sub(/GPU-0*/, "0x", $3); print $2, $3, $5, $6 }' nodes/node1.txt)" \
        "$(jq -r '.system as $system | del(.system) | to_entries[] | "\(.key[4:]) \(.value | .["Unique ID"]) \(
            $system["Driver version"]) \(.value["VRAM Total Memory (B)"] | tonumber / 1048576 | floor)"' theirs)"
    assert_equal "$(awk '$1 == "sample" && !seen[$3]++ { print $3, $4, $5 }' samples)" \
        "$(jq -r 'del(.system) | to_entries[] | "\(.key[4:]) \(.value["GPU use (%)"]) \([.value |
            .["VRAM Total Used Memory (B)", "GTT Total Used Memory (B)"] | tonumber] | add / 1048576 | floor)"' theirs)"
    assert_contains "$(<samples)" $'\t1\t87\t870\t'
}

@test "the job's GPUs go by the driver's order, by UUID, or by what device cgroups let it read" {
    local gpu
    for gpu in {4..10}; do
        amd_gpu "$gpu"
    done
    assert_equal "$(uuids_found 1,10)" 1001,100a
    assert_equal "$(ROCR_VISIBLE_DEVICES=GPU-0000000000001003 uuids_found 0)" 1003
    for gpu in 1 2 {5..11}; do
        rm "$NODES/$gpu"/{gpu_id,properties}
        mkdir "$NODES/$gpu"/{gpu_id,properties}
    done
    assert_equal "$(uuids_found 2,3)" 1002,1003
}

@test "a GPU that is missing, does not open or stays in a reset is a fault, and an old error is none" {
    printf 'ue: 4\nce: 3\n' >"$(amd_device 0)/ras/umc_err_count"
    run -0 with_gpus 0 'gpu_inventory nodes'
    run -1 with_gpus 3,4 'gpu_inventory nodes'
    assert_equal "$output" $'node1\t1 of 2 granted GPUs work on node1'
    rm "$SLURM_CI_DEVICE_ROOT/dev/dri/renderD129"
    run -1 with_gpus 1 'gpu_inventory nodes'
    assert_contains "$output" "GPU 1: GPU does not open; are you in the groups 'render' and 'video'?"
    : >"$(amd_device 2)/gpu_busy_percent"
    run -1 with_gpus 2 'gpu_inventory nodes'
    assert_contains "$output" "GPU 2: GPU requires reset"
    rm -r "${NODES:?}"/[1-4]
    run -1 with_gpus 0 'gpu_inventory nodes'
    assert_contains "$output" "0 of 1 granted GPUs work"
}

@test "a board without a name goes by its architecture, and partitions are only noted" {
    rm "$(amd_device 0)/product_name"
    assert_contains "$(with_gpus 0 gpu_probe)" $'\tAMD gfx90a\t'
    rm "$(amd_device 1)/gpu_busy_percent"
    run -0 with_gpus 0,1 'gpu_inventory nodes'
    assert_contains "$(<nodes/node1.txt)" "divided into partitions"
}

@test "gpu-used sees memory, an APU's memory and a new queue, and fails an idle GPU" {
    local queues=$SLURM_CI_DEVICE_ROOT/sys/class/kfd/kfd/proc/77/queues
    mkdir -p "$queues"/{0,1}
    printf 1000 >"$queues/0/gpuid"
    cat >change <<'END'
printf "$3" >"$SLURM_CI_DEVICE_ROOT/new" && mv "$SLURM_CI_DEVICE_ROOT/new" "$2"
until grep -Pqs "$1" "$SLURM_CI_OUT"/../steps/*.gpu; do sleep 0.1; done
END
    cat >.slurm-ci.yml <<END
jobs:
  test:
    slurm: {gpus-per-node: 1, time: 2m}
    steps:
      - run: bash change '\t668\t' '$(amd_device 0)/mem_info_vram_used' '699000000\n'
        expect: {gpu-used: true}
      - run: bash change '\t1143\t' '$(amd_device 0)/mem_info_gtt_used' '500000000\n'
        expect: {gpu-used: true}
      - run: bash change ^queue '$queues/1/gpuid' 1000
        expect: {gpu-used: all}
      - run: sleep 0.3
        expect: {gpu-used: true}
END
    run -1 slurm-ci submit
    assert_equal "$(job_result test '[.steps[].verdict]')" '["passed","passed","passed","failed"]'
    assert_contains "$(job_result test .reason)" "stayed idle"
    assert_equal "$(job_result test '.gpu | [.model, .driver, .found, .peak_memory_mib]')" \
        '["AMD Instinct MI210","6.8.5",1,1143]'
}

@test "only errors that rise under a failing step are the cluster's fault, on whole nodes too" {
    local errors
    errors=$(amd_device 3)/ras/umc_err_count
    echo 'ue: 4' >"$errors"
    run -3 slurm-ci submit -p cpu -N 2 --sbatch=--exclusive -- sh -c 'exit 3'
    assert_equal "$(job_result test '[.gpus, .gpu.found]')" '[8,8]'
    run -125 slurm-ci submit -p cpu --sbatch=--exclusive --infra-retries 0 -- \
        sh -c 'echo "ue: 5" >"$0"; exit 3' "$errors"
    assert_contains "$(job_result test .reason)" "GPU 3 of cpu1 had uncorrectable ECC errors"
}

@test "Apptainer gets --rocm, and enroot is told to leave NVIDIA's driver alone" {
    stand_in apptainer <<<'echo "$*" >"$here/asked"'
    touch image
    echo 'jobs: {test: {container: ./image, slurm: {gpus-per-node: 1}, steps: exit 0}}' >.slurm-ci.yml
    run -0 slurm-ci submit
    assert_contains "$(<asked)" ' --rocm '
    pyxis_stand_ins
    echo 'container-runtime: pyxis' >>"$SLURM_CI_CONFIG"
    run -0 slurm-ci submit
    assert_equal "$(tail -n 1 "$HOME/asked")" "void --container-workdir=$PWD"
}
