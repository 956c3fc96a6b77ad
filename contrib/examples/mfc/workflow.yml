# Save as .github/workflows/gpu.yml. OWNER is where you got slurm-ci. Each site has a runner on a
# login node, labelled login-SITE. Require "slurm-ci (SITE)" for each in the branch rule.
name: GPU tests

on:
  push:
    branches: [master]
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]

permissions: {contents: read, statuses: write, pull-requests: read}

concurrency:
  group: gpu-${{ github.event_name == 'pull_request' && github.ref || github.run_id }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        site: [phoenix, frontier, frontier-amd]
    runs-on: [self-hosted, "login-${{ matrix.site }}"]
    timeout-minutes: 720 # time in Slurm's queue counts
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: OWNER/slurm-ci/contrib/action@v0.1.0
