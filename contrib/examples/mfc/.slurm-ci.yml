# In the shape of MFC: three sites, NVIDIA and AMD, and long builds on the login node.
git-history: true # the tests are chosen by what has changed
jobs:
  test:
    target: gpu
    slurm: {gpus-per-node: 2, time: 2h}
    on:
      push: {branches: [master]}
      pull_request: {drafts: false}
    variants: # their builds run side by side
      acc: {env: {OFFLOAD: acc}, sites: [phoenix, frontier]}
      omp: {env: {OFFLOAD: omp}}
    cache: {paths: [build/dependencies], key-files: [dependencies.txt]}
    prepare: ./project build "$OFFLOAD"
    prepare-timeout: 1h
    shards: 2
    preempt-retries: 10
    infra-retries: 1
    steps:
      - name: preflight
        run: ./project check-node
        infrastructure: {exit-codes: [77]}
      - name: test
        run: ./project test "$SLURM_CI_SHARD/$SLURM_CI_SHARDS" --changed-since "$SLURM_CI_BASE"
