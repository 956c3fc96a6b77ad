# In the shape of anemoi-core: pytest on 2 GPUs, and coverage that is filed under branch and commit.
jobs:
  pytest:
    target: gpu
    slurm: {gpus-per-node: 2, cpus-per-task: 8, mem: 64G, time: 1h}
    modules: [python3, uv]
    export: {UV_CACHE_DIR: $SLURM_CI_CACHE/uv}
    prepare: uv sync --all-extras
    steps:
      - name: test
        run: uv run --offline pytest --cov --junitxml "$SLURM_CI_OUT/junit.xml"
        junit: $SLURM_CI_OUT/junit.xml
      - name: coverage # reads the secret COVERAGE_TOKEN
        always: true
        run: ci/upload-coverage "$SLURM_CI_REPOSITORY" "$SLURM_CI_BRANCH" "$SLURM_CI_COMMIT"
