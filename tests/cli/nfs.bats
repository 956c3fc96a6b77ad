#!/usr/bin/env bats
# Verdicts and logs where each host is an NFS client with its own caches.
# lab: nfs3 nfs4

load ../support/common
load ../support/lab

setup_file() {
    lab_start
}

@test "a failing JUnit file from the job's second node is seen" {
    in_lab <<'END'
mkdir -p results/n1 results/n2 && cat >.slurm-ci.yml <<'YAML'
jobs:
  t:
    slurm: {nodes: 2, ntasks-per-node: 1}
    steps:
      - launch: srun
        run: |
          [ $SLURMD_NODENAME = n1 ] || failure='<failure/>'
          echo "<testsuite><testcase name='$SLURMD_NODENAME'>$failure</testcase></testsuite>" |
            tee results/$SLURMD_NODENAME/a.xml >$SLURMD_NODENAME.xml
        junit: [n1.xml, n2.xml, "results/*/a.xml"]
YAML
slurm-ci submit
END
    assert_status 1
    assert_equal "$(lab_result '.jobs[0].tests | [.total, .failed]')" '[4,2]'
}

@test "a source that was just edited is tested as it is now, on every node" {
    in_lab <<'END'
mkdir src && echo old >src/main.c && touch -d '1 hour ago' src/main.c && touch -d '1 minute ago' built
check() {
    slurm-ci submit -N 2 --ntasks-per-node 1 -- srun bash -c "$1 && echo \$SLURMD_NODENAME agrees"
}
check '[ built -nt src/main.c ]' >/dev/null && echo new >src/main.c && check '[ src/main.c -nt built ]'
END
    assert_status 0
    assert_contains "$output" 'n1 agrees'
    assert_contains "$output" 'n2 agrees'
}

@test "a job sees the folder of a job that it needs, though its node has looked for it in vain" {
    in_lab <<'END'
mkdir deep && touch -d '1 hour ago' deep && cat >.slurm-ci.yml <<'YAML'
jobs:
  early: {slurm: {nodelist: n2}, steps: test ! -e deep/build}
  build: {needs: early, slurm: {nodelist: n1}, steps: mkdir deep/build; touch deep/build/program}
  test: {needs: build, slurm: {nodelist: n2}, steps: test -e deep/build/program}
YAML
slurm-ci submit
END
    assert_status 0
}

@test "a cancelled step that ignores TERM keeps its log" {
    in_lab <<'END'
slurm-ci submit -- bash -c 'trap "" TERM; seq 100; sleep 3; touch written; sleep 600' >out &
await eval 'ls >/dev/null; test -e written'
kill $! && wait $!
echo "$? $(grep -cx "[0-9]*" out) $(tar -xzOf "$(ls -t ~/.local/state/slurm-ci/runs/*/logs.tar.gz | head -n 1)" \
    --wildcards '*/steps/01-*.log' | wc -l)"
END
    assert_equal "${output##*$'\n'}" '130 100 100'
}

@test "a job's records are there before it starts, so no client remembers them as missing" {
    in_lab <<'END'
run=$(slurm-ci submit --detach --sbatch=--begin=now+1hour -- true)
test -f ~/.local/state/slurm-ci/runs/$run/jobs/0/1/records && slurm-ci cancel "$run"
END
    assert_status 0
}
