# Save as .github/workflows/gpu.yml. OWNER is where you got slurm-ci.
name: Image and GPU tests

on:
  push:
    branches: [main]

permissions: {contents: read, statuses: write, packages: write}

env:
  IMAGE: ghcr.io/example/jax:${{ github.sha }}

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: docker/login-action@v3
        with: {registry: ghcr.io, username: "${{ github.actor }}", password: "${{ github.token }}"}
      - uses: docker/build-push-action@v6
        with: {push: true, tags: "${{ env.IMAGE }}"}
      - uses: OWNER/slurm-ci/contrib/action@v0.1.0
        with:
          ssh: ${{ vars.CLUSTER }}
          ssh-key: ${{ secrets.CLUSTER_KEY }}
          ssh-known-hosts: ${{ vars.CLUSTER_HOST_KEY }}
          args: --container ${{ env.IMAGE }}
          secrets: REGISTRY_TOKEN
        env:
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
