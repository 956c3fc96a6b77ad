# shellcheck shell=bash
# A project for the tests of rerun. Load it after common.

# A build, three shards that need its files at the same path, and a job that needs those.
write_shards() {
    echo 1 >source
    echo build >.gitignore
    cat >.slurm-ci.yml <<YAML
defaults: {env: {NOTES: "$HOME"}, setup: 'echo \$SLURM_CI_JOB >>\$NOTES/ran'}
jobs:
  build: {steps: mkdir -p build && cp source build && pwd >build/where}
  test:
    needs: build
    shards: 3
    steps:
      - name: test
        run: |
          [[ \$(<build/where) == "\$PWD" ]]
          echo "tested \$(<build/source)"
          while [[ -e \$NOTES/hold ]]; do sleep 0.1; done
          [[ ! -e \$NOTES/broken-\$SLURM_CI_SHARD ]] || exit 8
  sum: {needs: test, steps: cat build/source}
YAML
}

# break_shards [NUMBER...]: those fail from now on, and the others pass.
break_shards() {
    local number
    rm -f "$HOME"/broken-*
    for number; do
        touch "$HOME/broken-$number"
    done
}

# The jobs of that project which have run since the last call, sorted.
ran() {
    grep -v ^other "$HOME/ran" | sort | xargs
    : >"$HOME/ran"
}
