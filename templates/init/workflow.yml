# Runs .slurm-ci.yml from a self-hosted runner that has slurm-ci and sbatch on its PATH.
# Before you use it in a public repository, require approval for workflows from all forks.
name: GPU tests

on:
  pull_request:
  push:
    branches: [@BRANCH@]
  workflow_dispatch:

permissions:
  contents: read
  checks: write
  statuses: write
  pull-requests: read

# A newer push to a pull request cancels the older run, which frees its GPUs.
concurrency:
  group: slurm-ci-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  slurm:
    runs-on: self-hosted
    timeout-minutes: 720 # time in Slurm's queue counts
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
@STEPS@
