#!/usr/bin/env bats
# Checking and watching GPUs through submit, with what a real nvidia-smi printed.

load ../support/common
load ../support/gpu

setup_file() {
    sandbox_start
}

setup() {
    common_setup
    nvidia_stand_ins
}

# expect_gpu_used SHELL_TEXT...: a job with a step for each
expect_gpu_used() {
    local text
    echo 'jobs: {test: {target: v100, slurm: {gpus-per-node: 1}, steps: [' >.slurm-ci.yml
    for text; do
        echo "  {run: '$text', expect: {gpu-used: true}},"
    done >>.slurm-ci.yml
    echo ']}}' >>.slurm-ci.yml
    run slurm-ci submit
}

@test "gpu-used passes a busy kernel and an empty one, and the result has the peaks" {
    expect_gpu_used "use-gpu 0 busy" "use-gpu 0 empty-kernel"
    assert_status 0
    assert_equal "$(job_result test '.gpu | [.model, .driver, .found]')" '["NVIDIA H200","580.178.04",1]'
    assert_equal "$(job_result test '.gpu | [.peak_utilization, .peak_memory_mib]')" '[100,527]'
    assert_contains "$(job_result test .notes)" "step 'step2' took GPU memory, but no kernel"
}

@test "gpu-used fails a step that only counts the devices, even after a busy one" {
    expect_gpu_used "use-gpu 0 busy" "use-gpu 0 counts-devices"
    assert_status 1
    assert_contains "$(job_result test .reason)" "step 'step2': gpu-used: the job's GPUs stayed idle"
}

@test "another job's busy GPU does not count" {
    expect_gpu_used "use-gpu 1 busy"
    assert_status 1
    assert_equal "$(job_result test .gpu.peak_utilization)" 0
}

@test "an unclear nvidia-smi is noted, and fails only a step that expects gpu-used" {
    echo "Segmentation fault" | tee gpu1.answer >gpu2.answer
    run slurm-ci submit --target v100 --gpus-per-node 1 -- true
    assert_status 0
    assert_contains "$(job_result test .notes)" "GPUs were not checked"
    expect_gpu_used true
    assert_status 1
    assert_contains "$output" "cannot see whether a GPU was used: nvidia-smi said"
}

@test "a node with fewer GPUs than were granted is infrastructure, and the job moves" {
    echo 3 >gpu1.count
    run slurm-ci submit --target v100 --gpus-per-node 4 -- \
        sh -c 'echo "$SLURMD_NODENAME" >>ran'
    assert_status 0
    assert_equal "$(job_result test '[.attempts[] | [.verdict, .nodes]]')" \
        '[["infrastructure","gpu1"],["passed","gpu2"]]'
    assert_contains "$(job_result test '.attempts[0].reason')" "3 of 4 granted GPUs work"
    assert_equal "$(cat ran)" gpu2
}

@test "every node's GPUs are checked, also when they are bound to tasks" {
    run slurm-ci submit --target v100 -N 2 --ntasks-per-node 4 --sbatch=--gpus-per-task=1 -- true
    assert_status 0
    assert_equal "$(job_result test .gpu.found)" 8

    echo 3 >gpu2.count
    run slurm-ci submit --target v100 -N 2 --ntasks-per-node 4 --gpus-per-node 4 --infra-retries 0 -- true
    assert_status 125
    assert_contains "$(job_result test .reason)" "3 of 4 granted GPUs work on gpu2"
    assert_equal "$(job_result test .gpu.found)" 7
}
