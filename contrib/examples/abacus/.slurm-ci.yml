# In the shape of ABACUS: one build, then a job for each of 100 cases on V100s.
defaults:
  target: v100
  modules: [cuda/12, openmpi/5, cmake]
  queue-timeout: 3h
jobs:
  build:
    slurm: {cpus-per-task: 16, time: 1h}
    cache: [build]
    steps: cmake -B build -DUSE_CUDA=ON && cmake --build build -j 16
  cases:
    needs: build
    shards: 100
    max-parallel: 16
    slurm: {ntasks: 2, gpus-per-node: 2, time: 10m}
    infrastructure: {match: PMIX ERROR} # MPI did not start: try again on another node
    steps:
      - run: >-
          ctest --test-dir build -I $((SLURM_CI_SHARD + 1)),,$SLURM_CI_SHARDS
          --output-on-failure --output-junit "$SLURM_CI_OUT/ctest.xml"
        junit: $SLURM_CI_OUT/ctest.xml
