#!/usr/bin/env bats
# How sites give out GPUs: whole nodes, several nodes, Pyxis, and GPUs that break.

load ../support/common
load ../support/gpu

setup_file() {
    sandbox_start
}

setup() {
    common_setup
    nvidia_stand_ins
}

# job_file SLURM STEP [KEY...]
job_file() {
    printf '%s\n' 'jobs:' '  test:' "    slurm: {$1}" "    steps: [$2]" >.slurm-ci.yml
    (($# < 3)) || printf '    %s\n' "${@:3}" >>.slurm-ci.yml
}

# Slurm knows of no GPUs on the sandbox's cpu nodes, and nvidia-smi shows four there.
whole_node_site() {
    site_file 'defaults: {slurm: {partition: cpu}, gpu-option: none, node-gpus: 4}' "$@"
}

# Uses each GPU that the task sees.
USE_MINE='for gpu in ${CUDA_VISIBLE_DEVICES//,/ }; do use-gpu "$gpu" busy; done'

@test "a site of whole nodes is asked for no GPUs, and all are checked, sampled and counted" {
    whole_node_site
    job_file 'gpus: 8' '{run: "[[ $SLURM_NODEID == 0 ]] || use-gpu 3 busy", launch: srun, expect: {gpu-used: true}}'
    run -0 slurm-ci submit
    assert_equal "$(job_result test '[.gpus, .gpu.found, .gpu.peak_utilization, .slurm.nodes]')" '[8,8,100,"cpu[1-2]"]'

    echo 3 >cpu2.count
    run -125 slurm-ci submit -N 2 --infra-retries 0 -- true
    assert_contains "$(job_result test .reason)" "3 of 4 granted GPUs work on cpu2"
}

@test "on whole nodes each way of asking keeps its nodes and tasks, and too many GPUs are refused" {
    local slurm wanted
    whole_node_site
    while IFS='|' read -r slurm wanted; do
        job_file "$slurm" 'exit 0'
        assert_equal "$(slurm-ci check --offline --json | jq -cS '.jobs[0].slurm | del(.partition)')" "$wanted"
    done <<'END'
gpus-per-node: 2, nodes: 2, gpu-bind: closest|{"nodes":"2"}
gres: "gpu:v100:4,nic:1"|{"gres":"nic:1"}
gpus: 5, mem-per-gpu: 1G, cpus-per-gpu: 2|{"nodes":"2"}
ntasks: 8, gpus-per-task: 1|{"nodes":"2","ntasks":"8"}
gpus: 4, gpus-per-task: 2|{"ntasks":"2"}
gpus: 2, ntasks-per-gpu: 3|{"ntasks":"6"}
END
    job_file 'gpus-per-node: 8' 'exit 0'
    run -64 slurm-ci submit
    assert_contains "$output" "asks for 8 GPUs on 1 node, and the site's 'node-gpus' is 4"
}

@test "the limits count the GPUs of whole nodes, also those that only Slurm knows of" {
    whole_node_site 'limits: {gpu-hours-per-run: 0.5}'
    run -64 slurm-ci submit -N 2 -t 10h -- true
    assert_contains "$output" "could cost 80 GPU-hours"
    site_file 'limits: {gpu-hours-per-run: 0.5}'
    run -64 slurm-ci submit -p v100 -N 2 -t 10h --sbatch=--exclusive -- true
    assert_contains "$output" "could cost 80 GPU-hours"
    job_file 'partition: v100, nodes: 2, time: 10h, exclusive: true' 'exit 0'
    run -64 slurm-ci check
    assert_contains "$output" "could cost 80 GPU-hours"
    run -0 slurm-ci submit -p cpu -N 2 -t 10h --sbatch=--exclusive -- true
    assert_equal "$(job_result test '[.gpus, .gpu.found, .notes]')" '[0,null,[]]'
}

@test "an exclusive job has its nodes' GPUs without asking, also in its container" {
    stand_in apptainer <<<'echo "$*" >"$here/asked"; while [[ $1 != bash ]]; do shift; done; exec "$@"'
    touch image.sif
    job_file 'partition: v100, exclusive: true' '{run: use-gpu 2 busy, expect: {gpu-used: true}}' \
        'container: image.sif'
    run -0 slurm-ci submit
    assert_equal "$(job_result test '[.gpus, .gpu.found, .gpu_seconds > 3 * .run_seconds]')" '[4,4,true]'
    assert_contains "$(<asked)" ' --nv '
}

@test "doctor names the cure for a site that refuses requests for GPUs, and for whole nodes" {
    stand_in sbatch <<<'[[ $* != *--gpus* ]] || { echo "sbatch: error: --gpus and --gres are not supported" >&2; exit 1; }
exec "$real" "$@"'
    run ! slurm-ci doctor -p v100
    assert_contains "$output" "'gpu-option: none' and 'node-gpus'"
    site_file 'defaults: {gpu-option: none, slurm: {exclusive: true}}'
    run slurm-ci doctor -p v100
    assert_contains "$output" "set 'node-gpus'"
    site_file 'defaults: {gpu-option: none, node-gpus: 4, slurm: {exclusive: true}}'
    run -0 slurm-ci doctor -p v100
    assert_contains "$output" "4 working: NVIDIA"
}

@test "gpu-used: all names the GPUs that stayed idle, on every node" {
    job_file 'partition: v100, nodes: 2, gpus-per-node: 2' "{run: '$USE_MINE', launch: srun, expect: {gpu-used: all}},
        {run: 'use-gpu 0 busy', launch: srun, expect: {gpu-used: all}}"
    run -1 slurm-ci submit
    assert_equal "$(job_result test '[.steps[].verdict]')" '["passed","failed"]'
    assert_contains "$(job_result test .reason)" "2 of the job's 4 GPUs stayed idle ("
    assert_contains "$(job_result test .reason)" "gpu1:1"
    assert_contains "$(job_result test .reason)" "gpu2:1"
}

@test "however GPUs are asked for, all are watched, and the job's own srun still gets everything" {
    local slurm gpus
    while read -r gpus slurm; do
        job_file "partition: v100, nodes: 2, mem: 1G, $slurm" '"timeout 60 srun --immediate=5 true"'
        run -0 slurm-ci submit --archive logs.tar.gz </dev/null
        assert_equal "$slurm: $(job_result test .gpu.found)" "$slurm: $gpus"
        assert_equal "$slurm: $(tar -xOf logs.tar.gz --wildcards '*.gpu' |
            awk '$1 == "sample" { print $3, $6 }' | sort -u | wc -l)" "$slurm: $gpus"
    done <<'END'
8 gpus-per-node: 4, ntasks-per-node: 4, cpus-per-task: 16
6 gpus: 6
6 ntasks: 6, gpus-per-task: 1
8 ntasks: 16, ntasks-per-gpu: 2
8 exclusive: true, gpus: 2
END
}

@test "a job on several nodes starts two steps of ours, however many it has itself" {
    local before
    before=$(controller_requests STEP_CREATE)
    job_file 'partition: v100, nodes: 2, gpus-per-node: 1' 'exit 0, exit 0, exit 0, exit 0'
    run -0 slurm-ci submit
    assert_equal $(($(controller_requests STEP_CREATE) - before)) 2
}

@test "the other nodes' samplers outlast a warning signal to all steps" {
    job_file 'partition: v100, nodes: 2, gpus-per-node: 1' "'scancel --signal=USR1 \$SLURM_JOB_ID',
        {run: use-gpu 0 busy, launch: srun, expect: {gpu-used: all}}"
    run -0 slurm-ci submit
}

@test "losing the other nodes' samplers fails only a step that needs them" {
    job_file 'partition: v100, nodes: 2, gpus-per-node: 1' "'scancel \$SLURM_JOB_ID.0',
        {run: use-gpu 0 busy, expect: {gpu-used: true}}, {run: use-gpu 0 busy, expect: {gpu-used: all}}"
    run -1 slurm-ci submit
    assert_equal "$(job_result test '[.steps[].verdict]')" '["passed","passed","failed"]'
    assert_contains "$(job_result test .reason)" "cannot see whether a GPU was used: srun did not reach"
}

@test "under Pyxis each way of asking for GPUs gives the container all of its node's" {
    local slurm
    site_file 'container-runtime: pyxis'
    pyxis_stand_ins
    touch image.sqsh
    for slurm in 'ntasks: 4, gpus-per-task: 1' 'nodes: 2, gpus: 8' 'ntasks: 8, ntasks-per-gpu: 2' \
        'exclusive: true' 'exclusive: true, gres: "gpu:1"' 'gpus-per-node: 4, ntasks: 4, gpu-bind: "single:1"'; do
        job_file "partition: v100, $slurm" '"echo $CUDA_VISIBLE_DEVICES >seen"' 'container: image.sqsh'
        run -0 slurm-ci submit
        assert_equal "$slurm: $(<seen), $(tail -n 1 "$HOME/asked")" "$slurm: 0,1,2,3, all --container-workdir=$PWD"
    done
}

@test "a GPU with uncorrectable ECC errors sends the job to another node" {
    echo 0 2 >gpu1.errors
    run -0 slurm-ci submit -p v100 --gpus-per-node 1 -- true
    assert_equal "$(job_result test '[.attempts[] | [.verdict, .nodes]]')" '[["infrastructure","gpu1"],["passed","gpu2"]]'
    assert_contains "$(job_result test '.attempts[0].reason')" "GPU 0 of gpu1 has uncorrectable ECC errors"
}

@test "ECC errors under a step that fails are the fault of their node, and of no other failure" {
    run -3 slurm-ci submit -p v100 -N 2 --gpus-per-node 1 -- sh -c 'echo 1 2 >gpu2.errors; exit 3'
    run -125 slurm-ci submit -p v100 -N 2 --gpus-per-node 1 --infra-retries 0 -- \
        sh -c 'echo 0 2 >gpu2.errors; exit 3'
    assert_contains "$(job_result test .reason)" "GPU 0 of gpu2 had uncorrectable ECC errors during the job"
    assert_equal "$(ls "$SLURM_CI_SANDBOX/failed-nodes/v100")" gpu2
}
