# NanoVDB (AcademySoftwareFoundation/openvdb): the CUDA unit tests, every night and on request.
# ../README.md says how much of this has run against NanoVDB.
x-shared: &shared
  target: v100
  modules: [gcc, cuda/12, cmake]
  on: [schedule, issue_comment]

jobs:
  build:
    <<: *shared
    slurm: {cpus-per-task: 16, time: 30m}
    cache: build # a pull request's next run compiles only what has changed
    prepare: >- # configuring downloads dependencies, and the nodes are offline
      cmake -S nanovdb/nanovdb -B build -DCMAKE_BUILD_TYPE=Release -DNANOVDB_BUILD_UNITTESTS=ON
      -DNANOVDB_USE_OPENVDB=OFF -DNANOVDB_USE_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=70
    steps:
      - {name: build, run: cmake --build build -j 16}

  cuda:
    <<: *shared
    needs: build
    slurm: {gpus-per-node: 1, time: 20m}
    steps:
      - name: test
        run: >- # a CUDA test reads the files that the CPU test writes
          ctest --test-dir build -V -R 'cuda|nanovdb_unit_test'
          --output-junit "$SLURM_CI_OUT/ctest.xml"
        junit: $SLURM_CI_OUT/ctest.xml
        expect: {min-tests: 6, gpu-used: true} # also red when a test is renamed out of the filter
        metrics:
          seconds: {match: 'Total Test time \(real\) = +([^ ]+)', better: lower, tolerance: 25%}
    artifacts: build/Testing/Temporary/*.log # the tests leave hundreds of MB of data in build/

  mgpu: # one process that needs two GPUs and does not check for them
    <<: *shared
    on: manual
    needs: build
    slurm: {gpus-per-node: 2, time: 20m}
    steps:
      - name: test
        run: ctest --test-dir build -V -R mgpu --output-junit "$SLURM_CI_OUT/ctest.xml"
        junit: $SLURM_CI_OUT/ctest.xml
        expect: {min-tests: 1, gpu-used: true}
