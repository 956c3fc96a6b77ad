# Save as .github/workflows/gpu.yml. OWNER is where you got slurm-ci.
# Every night, and on a pull request when a maintainer comments "/slurm-ci run sha=SHA".
name: CUDA tests

on:
  schedule:
    - cron: "43 3 * * *"
  issue_comment:
    types: [created]

permissions:
  contents: read
  checks: write
  statuses: write
  pull-requests: write # for the reaction to the comment

jobs:
  cuda:
    # This only spares the runner: slurm-ci itself checks who commented, and on which commit.
    if: >-
      github.event_name == 'schedule' ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/slurm-ci'))
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.issue.number && format('refs/pull/{0}/head', github.event.issue.number) || '' }}
          persist-credentials: false
      - uses: OWNER/slurm-ci/contrib/action@v0.1.0
        with:
          args: --queue-timeout 3h
          retention-days: 14
