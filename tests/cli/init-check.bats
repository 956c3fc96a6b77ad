#!/usr/bin/env bats
# init, check and #SBATCH lines, against a real Slurm.

load ../support/common

setup_file() {
    sandbox_start --conf 'PartitionName=v100 MaxTime=10'
}

setup() {
    common_setup
    need jq
}

# Prints the verdict, the partition, the GPUs and the number of tests of a first run.
first_run() {
    slurm-ci init >&2
    slurm-ci check >&2
    slurm-ci submit --result result.json >&2 || true
    jq -r '.jobs[0] | "\(.verdict) \(.slurm.partition) \(.gpus) \(.tests.total)"' result.json
}

@test "init's job runs a CMake project on a GPU, within the partition's time limit" {
    need cmake make
    printf '%s\n' 'cmake_minimum_required(VERSION 3.10)' 'project(p NONE)' 'enable_testing()' \
        'add_test(NAME gpu COMMAND printenv CUDA_VISIBLE_DEVICES)' >CMakeLists.txt
    assert_equal "$(first_run)" "passed v100 1 1"
    assert_contains "$(cat .slurm-ci.yml)" "time: 10m"
}

@test "init's job runs a make project" {
    need make
    printf 'built:\n\ttouch built\ntest:\n\tmv built tested\n' >Makefile
    assert_equal "$(first_run)" "passed v100 1 null"
    [[ -e tested ]]
}

@test "init's job runs a pytest project, whose red result follows the schema" {
    need pytest
    mkdir tests
    echo 'ANSWER = 41' >mine.py
    printf '%s\n' 'import mine' 'def test_a(): pass' 'def test_b(): assert mine.ANSWER == 42' >tests/test_it.py
    assert_equal "$(first_run)" "failed v100 1 2"
    /usr/bin/python3 -c 'import jsonschema, yaml' || skip "needs python3-jsonschema and python3-yaml"
    /usr/bin/python3 "$SUPPORT_DIR/schemas.py" result result.json
    jq '.jobs[0].verdict = "red"' result.json >wrong.json
    run /usr/bin/python3 "$SUPPORT_DIR/schemas.py" result wrong.json
    assert_contains "$output" "'red' is not one of"
}

@test "init names the partitions when it is given one that is not there" {
    run slurm-ci init --kind make -p a100
    assert_status 64
    assert_contains "$output" "cpu, v100"
}

@test "check asks once for each distinct request, finds what would never run, and queues nothing" {
    cat >.slurm-ci.yml <<'END'
jobs:
  fine: {steps: x, target: v100, slurm: {gpus-per-node: 4}, shards: 50, modes: {full: }}
  long: {steps: x, target: v100, slurm: {time: 11m}}
  wide: {steps: x, target: v100, slurm: {gpus-per-node: 5}}
  lost: {steps: x, target: a100}
END
    local asked submitted
    asked=$(controller_requests WILL_RUN)
    submitted=$(controller_requests SUBMIT)
    run --separate-stderr slurm-ci check --json
    assert_status 64
    assert_equal "$(jq -r '[.jobs[] | select(.mode == "full").cluster] | join(" ")' <<<"$output")" \
        "accepted refused refused refused"
    assert_contains "$stderr" "the time limit of partition 'v100' is 10m"
    assert_equal "$(($(controller_requests WILL_RUN) - asked))" 2
    assert_equal "$(controller_requests SUBMIT)" "$submitted"
}

@test "every option that this sbatch lists is known" {
    local name
    for name in $(sbatch --help | sed -nE 's/^ {2,6}(-., )?--([a-z-]+).*/\2/p' | sort -u); do
        grep -qF "{\"$name\"" "$SOURCE_DIR/src/plan/option_table.c" || echo "$name"
    done >unknown
    [[ $name ]]
    assert_prints_nothing cat unknown
}

@test "#SBATCH lines give the job that sbatch itself makes of them" {
    cat >job.sh <<'END'
#!/bin/bash
#SBATCH -pv100 -N 2 --ntasks-per-n=2 # -N1
  # a comment
#SBATCH --comment="a #1 'b'"c\"#d -t 1:01
#SBATCH --gres
#SBATCH gpu:3 -sc2
 #SBATCH -N1
scontrol show job "$SLURM_JOB_ID" |
    grep -oE '(Partition|NumNodes|NumTasks|TimeLimit|TresPerNode|CPUs/Task)=[^ ]*|Comment=.*' >"$1"
#SBATCH -N1
END
    sbatch job.sh theirs
    slurm-ci submit --script job.sh -- ours
    wait_for 60 cmp -s ours theirs
    assert_contains "$(cat ours)" "Comment=a #1 'b'c\""
}
