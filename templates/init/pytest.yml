    # setup: source .venv/bin/activate
    steps:
      - name: test
        run: PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH} pytest --junitxml "$SLURM_CI_OUT/pytest.xml"
        junit: $SLURM_CI_OUT/pytest.xml
        expect: {min-tests: 1}
