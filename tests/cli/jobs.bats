#!/usr/bin/env bats
# Jobs of the job file, on the sandbox.

load ../support/common

setup_file() {
    sandbox_start
}

@test "steps have a code and a log each, stop at a failure, and 'always' still runs" {
    cat >.slurm-ci.yml <<'END'
jobs:
  unit:
    env: {WHO: job, LEVEL: job}
    setup: 'greet() { echo "hello $WHO $LEVEL"; }'
    prepare: echo "${SLURM_JOB_ID-outside}" >prepared
    steps:
      - {name: configure, run: greet; cat prepared, env: {LEVEL: step}}
      - {name: build, run: "(exit 7) | cat\necho unreached"}
      - {name: test, run: echo unreached}
      - {name: clean up, run: greet; exit 9, always: true}
END
    run --separate-stderr slurm-ci submit
    assert_verdict failed 7
    assert_equal "$output" $'hello job step\noutside\nhello job job'
    assert_equal "$(last_result '[.jobs[0].steps[].exit_code] | @json')" '[0,7,null,9]'
    assert_equal "$(archived_file jobs/unit/steps/04-clean-up.log)" 'hello job job'
}

@test "a step's time limit ends all its processes, and its own 124 is a failure" {
    cat >.slurm-ci.yml <<'END'
jobs:
  slow:
    steps:
      - {run: 'sleep 1000 & echo $! >child; trap "exit 0" TERM; wait', timeout: 10s}
      - {run: touch cleaned, always: true}
  own: {steps: [{run: exit 124, timeout: 1h}]}
END
    run slurm-ci submit
    assert_verdict failed 124
    assert_equal "$(last_result '[.jobs[].verdict] | @csv')" '"timeout","failed"'
    process_gone "$(cat child)"
    [[ -e cleaned ]]
}

@test "needs share files, variants get a copy each, and a failure blocks what needs it" {
    cat >.slurm-ci.yml <<'END'
jobs:
  build: {steps: [{run: echo built >product}]}
  test:
    needs: build
    variants: {good: {env: {CODE: 0}}, bad: {env: {CODE: 5}}}
    steps: [{run: 'echo $SLURM_CI_VARIANT >>product; paste -s product; exit $CODE'}]
  publish: {needs: test, steps: [{run: touch published}]}
END
    run --separate-stderr slurm-ci submit
    assert_verdict failed 5
    assert_contains "$output" $'[test/good] built\tgood'
    assert_contains "$output" $'[test/bad] built\tbad'
    assert_equal "$(cat product)" built
    assert_equal "$(last_result '.jobs[3] | "\(.verdict) \(.blocked_by)"')" 'skipped test/bad'
    [[ ! -e published ]]
}

@test "shards are prepared once, keep to max-parallel, and are retried alone" {
    cat >.slurm-ci.yml <<'END'
jobs:
  test:
    shards: [a, b, c]
    max-parallel: 1
    prepare: echo prepare >>order
    steps:
      - run: |
          echo "$SLURM_CI_SHARD/$SLURM_CI_SHARDS $SLURM_CI_SHARD_NAME" >>order
          sleep 0.2
          echo end >>order
          [ $SLURM_CI_SHARD_NAME != c ] || [ -e once ] || { touch once; kill -TERM $PPID; sleep 300; }
END
    run slurm-ci submit
    assert_verdict passed 0
    assert_equal "$(paste -sd, order)" 'prepare,0/3 a,end,1/3 b,end,2/3 c,end,2/3 c,end'
}

@test "allow-failure keeps the run green, and says so" {
    echo 'jobs: {a: {steps: [{run: "true"}]}, b: {allow-failure: true, steps: [{run: exit 3}]}}' >.slurm-ci.yml
    run slurm-ci submit
    assert_verdict passed 0
    assert_equal "$(last_result '.jobs[1].verdict')" failed
    assert_contains "$(last_result .reason)" allow-failure
}

@test "an allowed failure that keeps a required job from running is no pass" {
    cat >.slurm-ci.yml <<'END'
jobs:
  build: {allow-failure: true, steps: exit 3}
  pack: {allow-failure: true, needs: build, steps: "true"}
  test: {needs: pack, steps: "true"}
END
    run slurm-ci submit
    assert_verdict failed 3
}

@test "a failing prepare submits nothing, and gets no token" {
    echo 'jobs: {a: {prepare: "echo token ${GITHUB_TOKEN-none}; exit 6", steps: [{run: "true"}]}}' >.slurm-ci.yml
    GITHUB_TOKEN=secret run slurm-ci submit
    assert_verdict failed 6
    assert_equal "$(last_result '.jobs[0].attempts | length')" 0
    assert_equal "$(archived_file jobs/a/prepare.log)" 'token none'
}

@test "when Slurm refuses one job, the others are taken off the queue" {
    cat >.slurm-ci.yml <<'END'
jobs:
  fine: {slurm: {begin: now+1hour}, steps: [{run: "true"}]}
  greedy: {target: v100, slurm: {gpus-per-node: 9}, steps: [{run: "true"}]}
END
    run slurm-ci submit
    assert_status 64
    assert_contains "$output" greedy
    queue_is_empty
}

@test "a mode is laid over the job, and variables expand in artifacts" {
    cat >.slurm-ci.yml <<'END'
jobs:
  a:
    env: {DIR: small}
    artifacts: $DIR/*.txt
    steps: [{run: 'mkdir $DIR; echo $SLURM_CI_MODE $SLURM_NNODES >$DIR/x.txt'}]
    modes: {full: {env: {DIR: large}, slurm: {nodes: 2}}}
END
    run slurm-ci submit --mode full
    assert_verdict passed 0
    assert_equal "$(archived_file jobs/a/artifacts/large/x.txt)" 'full 2'
}

@test "the day's GPU-hours count what unfinished runs could cost" {
    site_file 'limits: {gpu-hours-per-day: 5}'
    ask=(-p v100 --gpus-per-node 3 -t 1h --sbatch=--begin=now+1hour)
    slurm-ci submit --detach "${ask[@]}" -- true
    run slurm-ci submit --detach "${ask[@]}" -- true
    assert_status 64
    assert_contains "$output" gpu-hours-per-day
    slurm-ci cancel last
    slurm-ci submit --detach "${ask[@]}" -- true
}

@test "status requests do not grow with the number of jobs" {
    echo 'jobs: {a: {shards: 24, steps: [{run: "true"}]}}' >.slurm-ci.yml
    before=$(controller_requests JOB_.*INFO)
    run slurm-ci submit
    assert_verdict passed 0
    after=$(controller_requests JOB_.*INFO)
    ((after > before && after - before < 12))
}

@test "'setup' keeps its variables, may replace PATH, and cannot pass in the step's place" {
    cat >.slurm-ci.yml <<'END'
jobs:
  exits: {setup: exit 0, steps: [{run: 'true'}]}
  execs: {setup: exec bash, steps: [{run: 'true'}]}
  keeps:
    setup: declare -x WHO=declared; launcher=mpirun; PATH=/nowhere
    steps: [{run: 'echo "$WHO $launcher"; echo "<testsuite><testcase/></testsuite>" >x', junit: x}]
END
    run --separate-stderr slurm-ci submit
    assert_verdict failed 1
    assert_equal "$(last_result '[.jobs[].verdict] | @csv')" '"failed","failed","passed"'
    assert_contains "$(last_result .reason)" "'setup' ended the shell"
    assert_equal "$output" '[keeps] declared mpirun'
}

@test "an srun that starts no task is the cluster's fault, and a task that fails is not" {
    cat >.slurm-ci.yml <<'END'
jobs:
  unlaunched: {env: {SLURM_CONF: /dev/null}, steps: [{run: 'true', launch: srun}]}
  launched: {steps: [{run: exit 1, launch: srun}]}
END
    run slurm-ci submit --infra-retries 0
    assert_equal "$(last_result '[.jobs[].verdict] | @csv')" '"infrastructure","failed"'
}

@test "what a step declares is still there for its EXIT trap" {
    cat >.slurm-ci.yml <<'END'
jobs:
  unit: {steps: [{run: "declare -i failures=3; trap 'exit $failures' EXIT"}]}
END
    run slurm-ci submit
    assert_verdict failed 3
}
