jobs:
  share:
    target: v100
    slurm: {gpus-per-node: 4, time: 5m}
    steps:
      - name: configure
        run: cmake -B build
      - name: build
        run: cmake --build build
      - name: test
        run: ctest --test-dir build --output-on-failure --output-junit "$SLURM_CI_OUT/ctest.xml"
        junit: $SLURM_CI_OUT/ctest.xml
        expect: {min-tests: 2}
    artifacts: ["build/Testing/**"]
