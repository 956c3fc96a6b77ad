# libneo (itpplasma/libneo): the OpenACC spline benchmarks as tests, in NVIDIA's HPC SDK image.
# ../README.md says how much of this has run against libneo.
x-exact: &exact
  values: # the programs exit 0 whatever the difference, and always print a "cpu" line
    - {match: 'max_abs_diff +([^ ]+)', max: $MAX_DIFF}
    - {match: 'openacc +best_s'}
x-rate: &rate {match: 'openacc .*pts_per_s +([^ ]+)', better: higher, tolerance: 10%}

jobs:
  splines:
    target: v100
    slurm: {gpus-per-node: 1, time: 15m}
    container: nvcr.io/nvidia/nvhpc:25.11-devel-cuda12.6-ubuntu24.04
    env: {FC: nvfortran, ACC_DEVICE_TYPE: nvidia, MAX_DIFF: 0}
    on:
      push: {branches: [main]}
      pull_request: {paths: ["src/interpolate/**", "bench/spline_many/**"]}
    steps:
      - name: configure # in the allocation, since it links for the GPU that it sees
        run: cmake -S bench/spline_many -B build -G Ninja -DCMAKE_Fortran_COMPILER=$FC
      - {name: build, run: cmake --build build}
      - {name: spline1d, run: build/bench_spline1d_many, expect: *exact, metrics: {rate1d: *rate}}
      - {name: spline2d, run: build/bench_spline2d_many, expect: *exact, metrics: {rate2d: *rate}}
      - {name: spline3d, run: build/bench_spline3d_many, expect: *exact, metrics: {rate3d: *rate}}
