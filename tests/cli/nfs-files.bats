#!/usr/bin/env bats
# Artifacts, snapshots, caches and gc where each host is an NFS client with its own caches.
# lab: nfs3 nfs4

load ../support/common
load ../support/lab

setup_file() {
    lab_start
}

@test "a job's artifacts have what its second node wrote, though the first had looked before" {
    in_lab <<'END'
mkdir -p d/e whole && echo old | tee d/e/changed >whole/changed && cat >.slurm-ci.yml <<'YAML'
jobs:
  t:
    slurm: {nodes: 2, ntasks-per-node: 1}
    artifacts: [d/e/new, d/e/changed, "d/**/*.log", whole]
    steps: |
      ls -lR d whole; cat d/e/* whole/*; test ! -e d/e/new -a ! -e d/f
      srun -N 1 -n 1 -w n2 bash -c 'mkdir d/f; echo longer | tee d/e/{new,changed} d/f/a.log whole/{new,changed}'
  later: {needs: t, steps: rm -r d whole}
YAML
slurm-ci submit >/dev/null 2>&1 && slurm-ci artifacts download -o logs 2>/dev/null &&
    cd logs/jobs/t/artifacts && grep -r . | sort | tr '\n' ' '
END
    assert_status 0
    assert_equal "$output" \
        'd/e/changed:longer d/e/new:longer d/f/a.log:longer whole/changed:longer whole/new:longer '
}

@test "a snapshot keeps holes and hard links" {
    in_lab <<'END'
echo data >sparse && truncate -s 32M sparse && echo end >>sparse && ln sparse alias
slurm-ci submit --snapshot -- bash -ec "cmp sparse $PWD/sparse; test sparse -ef alias; ((\$(stat -c %b sparse) < 1000))"
END
    assert_status 0
}

@test "gc removes a run whose log is still open" {
    in_lab <<'END'
export SLURM_CI_HOME=$PWD/state
slurm-ci submit -- echo said >/dev/null 2>&1 || exit
exec 7<state/runs/*/jobs/0/1/steps/1.log
slurm-ci gc --keep 0s && find state/runs ! -type d -printf '%.4f is left\n'
END
    assert_status 0
    assert_contains "$output" 'removed run'
    assert_contains "$output" '.nfs is left'
}

@test "a warm run ends as a cold one does" {
    install -m 644 "$SUPPORT_DIR/cache_property.py" "$LAB_DIR"
    for seed in ${SLURM_CI_TEST_SEEDS:-1}; do
        in_lab <<<"SLURM_CI_TEST_PUSHES=${SLURM_CI_TEST_PUSHES:-2} python3 /out/cache_property.py $seed"
        assert_status 0
        assert_contains "$output" 'were spared some work'
    done
}
