    steps:
      - name: configure
        run: cmake -S . -B build-slurm-ci -DCMAKE_BUILD_TYPE=Release
      - name: build
        run: cmake --build build-slurm-ci -j "$(nproc)"
      - name: test # --output-junit needs CMake 3.21
        run: ctest --test-dir build-slurm-ci --output-on-failure --output-junit "$SLURM_CI_OUT/ctest.xml"
        junit: $SLURM_CI_OUT/ctest.xml
        expect: {min-tests: 1}
