#!/usr/bin/env bats

load ../support/common

setup_file() {
    file_needs mpicc mpiexec ctest || return 0
    export RANKS=$BATS_FILE_TMPDIR/ranks
    mpicc -o "$RANKS" "$SOURCE_DIR/tests/data/mpi/ranks.c"
    sandbox_start --nodes 8
}

setup() {
    common_setup
    cp "$RANKS" ranks
}

# mpi_job_file NODES STEP-KEY...
mpi_job_file() {
    cat >.slurm-ci.yml <<EOF
jobs:
  mpi:
    slurm: {partition: v100, nodes: $1, ntasks-per-node: 4, gpus-per-node: 4, time: 5m}
    steps:
      - name: test
$(printf '        %s\n' "${@:2}")
        expect:
          values:
            - {match: 'took (gpu[0-9]+:[0-3])', count: $(($1 * 4)), distinct: $(($1 * 4))}
EOF
}

# assert_layout NODES: ranks 0 to 3 took the devices of one node, 4 to 7 of the next, and so on.
assert_layout() {
    local rank nodes expected=''
    mapfile -t nodes < <(scontrol show hostnames "$(jq -r '.jobs[0].slurm.nodes' result.json)")
    for ((rank = 0; rank < $1 * 4; rank++)); do
        expected+=$'\n'"rank $rank/$(($1 * 4)) took ${nodes[rank / 4]}:$((rank % 4))"
    done
    assert_equal $'\n'"$(grep -o 'rank .* took .*' <<<"$output")" "$expected"
}

@test "with 'launch: srun', 8 ranks on two nodes take devices 0 to 3 on each" {
    mpi_job_file 2 'launch: srun' 'run: ./ranks'
    run --separate-stderr slurm-ci submit --result result.json
    assert_status 0
    assert_layout 2
}

@test "a ctest that starts mpiexec itself runs once, and gets the same 8 ranks" {
    echo 'add_test(ranks mpiexec -n 8 ./ranks)' >CTestTestfile.cmake
    mpi_job_file 2 'run: ctest --verbose'
    run --separate-stderr slurm-ci submit --result result.json
    assert_status 0
    assert_layout 2
}

@test "32 ranks on eight nodes take 32 different GPUs" {
    mpi_job_file 8 'launch: srun' 'run: ./ranks'
    run --separate-stderr slurm-ci submit --result result.json
    assert_status 0
    assert_layout 8
    assert_equal "$(jq '.jobs[0].gpus' result.json)" 32
}

@test "a rank that dies fails the step, and the others do not wait for it" {
    mpi_job_file 2 'launch: srun' 'run: test $SLURM_PROCID != 5; ./ranks'
    run slurm-ci submit --result result.json
    assert_equal "$(jq -r .verdict result.json)" failed
}
