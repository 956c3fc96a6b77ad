# Every key of the release's job file. It is only planned.
x-shared: &shared {target: v100, modules: [gcc/14, cuda/12]}
jobs:
  build:
    <<: *shared
    slurm: {cpus-per-task: 8, time: "1:30:00", exclusive: true, mem-per-cpu: 1G, --gpu-mps: true}
    env: {FLAGS: -O2}
    setup: source /opt/env.sh
    prepare: ./fetch
    container: docker://example.org/image:1
    infra-retries: 3
    variants:
      gcc: {slurm: {mem: 8G}}
      nvhpc: {modules: nvhpc/25, slurm: {exclusive: null}}
    max-parallel: 1
    steps: make
  test:
    needs: [build]
    slurm: {nodes: 2, gpus-per-node: 4, time: 20}
    shards: [fast, slow]
    allow-failure: true
    artifacts: [build/**, "*.log"]
    on:
      push: {branches: [main, "release/**"], tags: "v[0-9]+.*", paths: [src/**, "!**.md"]}
      pull_request: {branches-ignore: old, paths-ignore: docs/**}
      pull_request_target:
      merge_group:
      schedule:
      workflow_dispatch:
      issue_comment:
      pull_request_review:
      pull_request_review_comment:
      release:
      create:
      deployment:
      repository_dispatch:
      workflow_run:
    steps:
      - name: unit tests
        run: ./test
        launch: srun
        timeout: 1h30m
        env: {LEAST: 2}
        junit: [$SLURM_CI_OUT/*.xml]
        expect:
          min-tests: $LEAST
          max-skipped: 0
          gpu-used: true
          values: [{match: 'device ([0-9]+)', min: 0, max: 3, count: 8, distinct: 4}]
      - run: ./bench
        always: true
        metrics:
          rate: {match: 'rate (.*)', better: higher, tolerance: 10%, min: 1e6, max: 1e9}
          copy: {file: copy.json, benchmark: BM_copy/4096, field: cpu_time, better: lower}
    modes:
      full: {slurm: {nodes: 4, time: 2h}, shards: 3}
  docs:
    target: cpu
    on: {push: {tags-ignore: "*"}}
    steps: [make docs]
  extra:
    on: manual
    slurm: {gpus: 2, time: 90s}
    steps: ./extra
