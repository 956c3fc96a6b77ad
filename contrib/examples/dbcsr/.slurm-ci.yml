# DBCSR (cp2k/dbcsr): libsmm_acc on 4 V100s for each change, and on 32 every night.
# ../README.md says how much of this has run against DBCSR.
jobs:
  libsmm:
    target: v100
    slurm: {nodes: 1, gpus-per-node: 4, ntasks-per-node: 4, cpus-per-task: 4, time: 30m}
    modules: [gcc/14, cuda/12.4, openmpi/5, openblas, cmake] # CUDA 13 cannot target the V100
    env: {RANKS: 4, LIMIT: 64, TEST_TIMEOUT: 300}
    on:
      pull_request: {paths: ["src/acc/**", "tests/libsmm_acc*", "**/CMakeLists.txt", .slurm-ci.yml]}
      push: {branches: [develop]}
      schedule:
    steps:
      - name: configure # LIBXS would be downloaded, and the nodes are offline
        run: >-
          cmake -B build -DUSE_ACCEL=cuda -DWITH_GPU=V100 -DUSE_MPI=ON -DBUILD_TESTING=ON
          -DUSE_LIBXS=OFF
          -DDBCSR_LIBSMM_ACC_TEST_SAMPLES=$LIMIT
          -DDBCSR_LIBSMM_ACC_TEST_MAX_AUTOTUNED=$LIMIT
          -DDBCSR_LIBSMM_ACC_TEST_MAX_TRANSPOSE_PAIRS=$LIMIT
          -DDBCSR_LIBSMM_ACC_TEST_MPI_RANKS=$RANKS
          -DDBCSR_LIBSMM_ACC_TEST_TIMEOUT=$TEST_TIMEOUT
      - name: build
        run: cmake --build build -j 16
      - name: test # ctest starts mpiexec itself
        run: ctest --test-dir build -V -L libsmm_acc --output-junit "$SLURM_CI_OUT/ctest.xml"
        junit: $SLURM_CI_OUT/ctest.xml
        expect:
          min-tests: 2
          values: # too few GPUs is no error to DBCSR
            - {match: 'activated device ([0-9]+)/', distinct: 4}
    artifacts: ["build/Testing/**"]
    modes:
      full:
        slurm: {nodes: 8, time: 4h}
        env: {RANKS: 32, LIMIT: 0, TEST_TIMEOUT: 6000}
