# Runs .slurm-ci.yml from a self-hosted runner that has slurm-ci and sbatch on its PATH.
# Before you use it in a public repository, require approval for workflows from all forks.
name: GPU tests

on:
  pull_request:
  push:
    branches: [@BRANCH@]
  merge_group:
  issue_comment: # "/slurm-ci run", "rerun" and "cancel" on a pull request
    types: [created]
  workflow_dispatch:

permissions:
  contents: read
  checks: write
  statuses: write
  pull-requests: write # to answer comments

# A newer push to a pull request cancels the older run, which frees its GPUs. Any other run has a
# group to itself, since GitHub drops all but one of the runs that wait in a group.
concurrency:
  group: slurm-ci-${{ github.event_name == 'pull_request' && github.ref || github.run_id }}
  cancel-in-progress: true

jobs:
  slurm:
    # This only spares the runner: slurm-ci itself checks who commented.
    if: >-
      github.event_name != 'issue_comment' ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/slurm-ci'))
    runs-on: self-hosted
    timeout-minutes: 720 # time in Slurm's queue counts
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.issue.number && format('refs/pull/{0}/head', github.event.issue.number) || '' }}
          persist-credentials: false
@STEPS@
