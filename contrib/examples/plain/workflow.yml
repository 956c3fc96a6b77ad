# Save as .github/workflows/gpu.yml. A plain step in place of the action.
name: GPU tests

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
  gpu:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: slurm
        # The runner signals the shell alone: without exec, a cancel would not reach slurm-ci.
        run: exec slurm-ci submit
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - if: always() && steps.slurm.outputs.report
        uses: actions/upload-artifact@v7
        continue-on-error: true # the archive has this page too
        with:
          path: ${{ steps.slurm.outputs.report }}
          archive: false # so that it opens in the browser
          include-hidden-files: true
      - if: always() && steps.slurm.outputs.archive
        uses: actions/upload-artifact@v7
        with:
          name: ${{ steps.slurm.outputs.artifact_name }}
          path: ${{ steps.slurm.outputs.archive }}
          compression-level: 0
          include-hidden-files: true # the state folder is below ~/.local
