    steps:
      - name: build
        run: make -j "$(nproc)"
      - name: test
        run: make @GOAL@
        # To prove that tests ran, require a line of their output:
        # expect: {values: [{match: '([0-9]+) tests passed', min: 1}]}
