# Save as .github/workflows/gpu.yml. OWNER is where you got slurm-ci.
# Every night, and on a pull request when a maintainer comments "/slurm-ci run".
name: GPU cases

on:
  schedule:
    - cron: "11 19 * * *"
  issue_comment:
    types: [created]

permissions: {contents: read, statuses: write, pull-requests: write}

jobs:
  v100:
    if: github.event_name == 'schedule' || startsWith(github.event.comment.body, '/slurm-ci')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.issue.pull_request && format('refs/pull/{0}/head', github.event.issue.number) || '' }}
          persist-credentials: false
      - uses: OWNER/slurm-ci/contrib/action@v0.1.0
        with:
          ssh: ${{ vars.CLUSTER }}
          ssh-key: ${{ secrets.CLUSTER_KEY }}
          ssh-known-hosts: ${{ vars.CLUSTER_HOST_KEY }}
