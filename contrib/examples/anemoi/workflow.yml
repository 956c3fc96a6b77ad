# Save as .github/workflows/gpu.yml. OWNER is where you got slurm-ci. The runner is any host that
# can reach the login node.
name: GPU tests

on:
  pull_request:
  schedule:
    - cron: "29 23 * * *"

permissions: {contents: read, statuses: write, pull-requests: read}

jobs:
  pytest:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: OWNER/slurm-ci/contrib/action@v0.1.0
        with:
          ssh: ${{ vars.CLUSTER }}
          ssh-key: ${{ secrets.CLUSTER_KEY }}
          ssh-known-hosts: ${{ vars.CLUSTER_HOST_KEY }}
          secrets: COVERAGE_TOKEN
        env:
          COVERAGE_TOKEN: ${{ secrets.COVERAGE_TOKEN }}
