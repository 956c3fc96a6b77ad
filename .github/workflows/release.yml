# A tag vVERSION publishes the portable tarball and its checksum, where the action looks for them.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" \
            --override-channels --channel conda-forge micromamba
          PATH=$PATH:$RUNNER_TEMP/mamba/bin contrib/packaging/portable dist
      - name: Check that the tag is the program's version, and that it starts on each system
        run: |
          tar -xzf "dist/slurm-ci-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz" -C "$RUNNER_TEMP"
          for image in almalinux:8 opensuse/leap:15 debian:stable ubuntu:20.04; do
            docker run --rm --volume "$RUNNER_TEMP/slurm-ci-${GITHUB_REF_NAME#v}-linux-x86_64:/opt:ro" \
              "$image" /opt/bin/slurm-ci --version
          done
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  # Apart, so that nothing that the build installs sees a token that can write.
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz ./*.sha256
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
