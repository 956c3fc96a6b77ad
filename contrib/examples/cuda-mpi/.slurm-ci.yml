# A CUDA and MPI program. Run `slurm-ci submit` in this folder, with nvcc, CMake and MPI
# on the PATH or named under `modules`.
jobs:
  heat:
    slurm: {gpus-per-node: 1, ntasks-per-node: 2, time: 10m}
    steps:
      - name: configure
        run: cmake -B build -DCMAKE_BUILD_TYPE=Release
      - name: build
        run: cmake --build build
      - name: test
        run: ctest --test-dir build -V --output-junit "$SLURM_CI_OUT/ctest.xml"
        junit: $SLURM_CI_OUT/ctest.xml
        expect:
          min-tests: 4
          gpu-used: true
          values:
            - {match: 'max_abs_diff ([^ ]+)', max: 1e-11, count: 4}
      - name: bench
        run: mpiexec build/heat 67108864 10000
        expect: {gpu-used: true}
        metrics:
          cells_per_s: {match: 'cells_per_s ([^ ]+)', better: higher, tolerance: 10%}
