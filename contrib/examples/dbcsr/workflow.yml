# Save as .github/workflows/gpu.yml. OWNER is where you got slurm-ci.
# Smoke tests on pull requests and pushes, full coverage every night.
name: GPU tests

on:
  pull_request:
  push:
    branches: [develop]
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read
  checks: write
  statuses: write
  pull-requests: read

# A newer push to a pull request cancels the older run, which frees its GPUs. Any other run has a
# group to itself, since GitHub drops all but one of the runs that wait in a group.
concurrency:
  group: gpu-${{ github.event_name == 'pull_request' && github.ref || github.run_id }}
  cancel-in-progress: true

jobs:
  v100:
    runs-on: self-hosted
    timeout-minutes: 720 # time in Slurm's queue counts
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          persist-credentials: false
      - uses: OWNER/slurm-ci/contrib/action@v0.1.0
        with:
          mode: ${{ github.event_name == 'schedule' && 'full' || 'smoke' }}
          key: dbcsr-${{ github.run_id }}
          upload-report: true
