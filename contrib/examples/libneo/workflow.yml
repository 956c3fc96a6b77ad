# Save as .github/workflows/gpu.yml. OWNER is where you got slurm-ci.
# The job file's "on" decides which changes are worth a GPU.
name: OpenACC benchmarks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  checks: write
  statuses: write
  pull-requests: read

jobs:
  openacc:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/slurm-ci/contrib/action@v0.1.0
