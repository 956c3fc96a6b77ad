#!/usr/bin/env bats
# templates/gpu*.sh by themselves, with the variables that Slurm would set and a stand-in nvidia-smi.

load ../support/common

setup() {
    common_setup
    export GPU_STAND_IN=$PWD SLURMD_NODENAME=node1 PATH=$SUPPORT_DIR/stand-in-gpu:$PATH
    unset CUDA_VISIBLE_DEVICES
    [[ ! -e /dev/kfd ]] || skip "needs a machine without AMD's GPUs"
}

# with_gpus IDS SHELL_TEXT
with_gpus() {
    SLURM_JOB_GPUS=$1 bash -c "$(cat "$SOURCE_DIR"/templates/gpu*.sh); $2" 3>&-
}

inventory() {
    run with_gpus "$1" "ci_gpu_per_node=${2:-0}; gpu_inventory nodes"
}

gpus_found() {
    awk '$1 == "gpu" { printf "%s%s", comma, $2; comma = "," }' nodes/node1.txt
}

assert_only_noted() {
    assert_no_output
    assert_contains "$(cat nodes/node1.txt)" $'note\t'"$1"
}

@test "without device cgroups the job's GPUs are picked by Slurm's numbers" {
    LOADEDMODULES=gcc/14:cuda/12.4 inventory 1,3
    assert_status 0
    assert_equal "$(gpus_found)" 1,3
    assert_contains "$(cat nodes/node1.txt)" $'\tNVIDIA H200\t580.178.04\t143771'
    assert_contains "$(cat nodes/node1.txt)" $'modules\tgcc/14:cuda/12.4'
}

@test "with device cgroups they are all that nvidia-smi shows" {
    echo 2 >node1.count
    inventory 2,3
    assert_status 0
    assert_equal "$(gpus_found)" 0,1
}

@test "hiding the GPUs from CUDA is no fault of the node" {
    CUDA_VISIBLE_DEVICES=7,8,9 inventory 0
    assert_status 0
    assert_equal "$(gpus_found)" 0
}

@test "a granted GPU that is missing is a fault, and another job's is not" {
    echo 3 >node1.count
    inventory 2,3
    assert_status 1
    assert_equal "$output" $'node1\t1 of 2 granted GPUs work on node1'
    inventory 0,1
    assert_status 0
    inventory "" 4
    assert_equal "$output" $'node1\t3 of 4 granted GPUs work on node1'
}

@test "a driver that finds nothing, or a GPU that needs a reset, is a fault" {
    for answer in "No devices were found" \
        "$(grep -h NVIDIA-SMI "$SOURCE_DIR/tests/data/nvidia-smi/stub-library.txt")" \
        "Failed to initialize NVML: Driver/library version mismatch" \
        "0, GPU-1, NVIDIA H200, 580.178.04, 143771, Disabled, [GPU requires reset]"; do
        echo "$answer" >node1.answer
        inventory 0
        assert_status 1
        assert_contains "$output" $'node1\t0 of 1 granted GPUs work on node1 ('
        assert_contains "$output" "$(tr -d '[]' <<<"${answer##*, }")"
    done
}

@test "uncorrectable ECC errors of the job's GPU are a fault, and another's or no ECC at all are not" {
    echo 2 5 >node1.errors
    inventory 1,2
    assert_status 1
    assert_equal "$output" $'node1\tGPU 2 of node1 has uncorrectable ECC errors (5)'
    inventory 0,1
    assert_status 0
    cp "$SOURCE_DIR/tests/data/nvidia-smi/inventory-ecc.txt" node1.answer
    inventory 0
    assert_status 0
    echo "0, GPU-1, NVIDIA GeForce RTX 4090, 580.178.04, 24564, [N/A], 0, [N/A]" >node1.answer
    inventory 0
    assert_status 0
    assert_equal "$(gpus_found)" 0
}

@test "an unclear answer is only noted" {
    cp "$SOURCE_DIR/tests/data/nvidia-smi/stub-library.txt" node1.answer
    inventory 0
    assert_only_noted "nvidia-smi said"
    echo 'Field "mig.mode.current" is not a valid field to query.' >node1.answer
    inventory 0
    assert_only_noted "nvidia-smi said 'Field"
    echo "0, GPU-1, NVIDIA H200, 580.178.04, 143771, Enabled, [N/A]" >node1.answer
    inventory 0,1
    assert_only_noted "the node's GPUs are divided with MIG"
    rm node1.answer
    inventory "" 2
    assert_only_noted "Slurm does not say"
}

@test "an nvidia-smi that hangs or is missing is only noted" {
    touch node1.hangs
    run with_gpus 0 "ci_gpu_patience=1; gpu_inventory nodes"
    rm node1.hangs
    assert_only_noted "nvidia-smi did not answer"
    run with_gpus 0 "PATH=/nowhere; gpu_inventory nodes"
    assert_only_noted "there is no nvidia-smi"
    SLURM_CI_STAND_IN_GPUS=1 inventory 0
    assert_only_noted "the sandbox's GPUs are stand-ins"
}

@test "the sampler writes a new peak at once, and little else" {
    with_gpus 1 "gpu_sample_start samples; for _ in 1 2 3 4 5; do use-gpu 1 busy; done"
    assert_equal "$(sed -n 4p samples)" $'sample\t0.00\t1\t0\t0\tnode1'
    assert_contains "$(cat samples)" $'\t1\t100\t527'
    # Of 150 samples: those of the first rise, and then five a second at most.
    awk '{ lines++; end = $2 } END { exit !(lines <= 13 + 5 * end) }' samples
}

@test "the sampler ends when it is stopped, and when the script has gone" {
    with_gpus 0 'gpu_sample_start first; gpu_sample_stop 0; wait
        while kill -0 "$(cat node1.samplers)" && ! grep -q " Z " "/proc/$(cat node1.samplers)/stat"; do
            ((SECONDS < 30)) || exit
            sleep 0.1
        done
        gpu_sample_start second'
    wait_for 60 process_gone "$(sed -n 2p node1.samplers)"
}
