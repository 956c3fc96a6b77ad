#!/usr/bin/env bats
# Whose fault it is: a site's health checks, a project's own signs of a bad node, and preemption.

load ../support/common

# Each hook runs the text of its file HOOK.once a single time.
setup_file() {
    local hook
    for hook in prolog task-prolog; do
        printf '%s\n' '#!/bin/bash' 'mv "$0.once" "$0.now" 2>/dev/null || exit 0' \
            'source "$0.now"' >"$BATS_FILE_TMPDIR/$hook"
        chmod +x "$BATS_FILE_TMPDIR/$hook"
    done
    sandbox_start --conf "Prolog=$BATS_FILE_TMPDIR/prolog" \
        --conf "TaskProlog=$BATS_FILE_TMPDIR/task-prolog" \
        --conf PreemptType=preempt/partition_prio --conf PreemptMode=cancel \
        --conf 'PartitionName=scavenger Nodes=gpu1 PriorityTier=1 PreemptMode=cancel' \
        --conf 'PartitionName=urgent Nodes=gpu1 PriorityTier=9 PreemptMode=off'
}

# once HOOK TEXT
once() {
    printf 'export SLURM_CONF=%q PATH=%q\n%s\n' "$SLURM_CONF" "$PATH" "$2" >"$BATS_FILE_TMPDIR/$1.once"
}

DRAIN='scontrol update nodename=$SLURMD_NODENAME state=drain reason="NHC: check_nv_smi"'

assert_attempts() {
    assert_equal "$(last_result '[.jobs[0].attempts[].verdict] | join(" ")')" "$*"
}

# assert_moved REASON: the first attempt ended for that reason, and the second passed elsewhere.
assert_moved() {
    assert_verdict passed 0
    assert_attempts infrastructure passed
    assert_contains "$(last_result '.jobs[0].attempts[0].reason')" "$1"
    assert_equal "$(last_result '[.jobs[0].attempts[].nodes] | unique | length')" 2
}

excluded_now() {
    slurm-ci submit -- bash -c 'scontrol show job $SLURM_JOB_ID | grep -oP "ExcNodeList=\K\S*"'
}

@test "a health check in the prolog drains the node with its own reason, and fails or cancels" {
    for ending in 'exit 1' 'scancel $SLURM_JOB_ID; sleep 2'; do
        sandbox_reset
        once prolog "$DRAIN; $ending"
        run slurm-ci submit -- true
        assert_moved 'NHC: check_nv_smi'
    done
}

@test "doctor names the cure for a node whose prolog fails" {
    once prolog "$DRAIN; exit 1"
    run -1 slurm-ci doctor --json
    assert_contains "$output" 'NHC: check_nv_smi'
    assert_contains "$output" "'infra-retries'"
}

@test "a failed prolog is known by its log when its node is back in service, and never a failure" {
    once prolog 'exit 1'
    id=$(slurm-ci submit --detach --infra-retries 0 --sbatch=--begin=now+1hour -- true)
    start_pending_job
    wait_for 60 queue_is_empty
    scontrol update nodename='cpu[1-2]' state=idle
    run slurm-ci wait "$id"
    # Later versions write no log, nor does a slurmd that is not root. Then only accounting could
    # tell this from a scancel.
    if [[ $EUID == 0 && $(sinfo --version) =~ \ 2[0-2]\. ]]; then
        assert_verdict infrastructure 125
        assert_contains "$(last_result .reason)" prolog
    else
        assert_verdict cancelled 130
    fi
}

@test "a user's scancel stays a cancel, in the prolog and on a node that is being drained" {
    once prolog "touch $PWD/in-prolog; until [[ -e $PWD/go ]]; do sleep 0.1; done"
    start_watcher submit -- true
    wait_for 60 test -e in-prolog
    scancel --me
    touch go
    wait_for_watcher
    assert_verdict cancelled 130
    assert_attempts cancelled

    rm go
    start_watcher submit -- bash -c "$GATED"
    await_start
    scontrol update nodename="$NODE" state=drain reason=maintenance
    scancel "$JOB"
    wait_for_watcher
    assert_verdict cancelled 130
    assert_attempts cancelled
}

@test "a launch that fails is retried elsewhere: in the task prolog" {
    once task-prolog 'exit 1'
    run slurm-ci submit -- true
    assert_moved 'before its script'
}

@test "a launch that fails in slurmd or the controller's prolog is too, though no node is drained" {
    need slurmdbd mariadbd
    cp "$BATS_FILE_TMPDIR"/{prolog,controller-prolog}
    sandbox_start --accounting --conf "Prolog=$BATS_FILE_TMPDIR/prolog" \
        --conf "PrologSlurmctld=$BATS_FILE_TMPDIR/controller-prolog"
    # At a real site the daemons have a user of their own.
    stand_in sacct <<<'"$real" "$@" | sed "s/CANCELLED by $UID/CANCELLED by $((UID + 1))/"'

    # slurmd can then not make the job's folder in its spool.
    once prolog "touch $SLURM_CI_SANDBOX/\$SLURMD_NODENAME/\$(printf job%05d \$SLURM_JOB_ID)"
    run slurm-ci submit -- true
    assert_moved 'launch failed'
    rm -r "$SLURM_CI_SANDBOX/failed-nodes"
    once controller-prolog 'exit 1'
    run slurm-ci submit -- true
    assert_moved 'launch failed'

    rm "$BATS_TEST_TMPDIR/bin/sacct"
    once prolog 'scancel $SLURM_JOB_ID; sleep 2'
    run slurm-ci submit -- true
    assert_verdict cancelled 130
}

@test "an srun that cannot start its tasks is retried elsewhere, and later runs avoid nothing" {
    stand_in srun <<<'mkdir "$here/tried" 2>/dev/null || exec "$real" "$@"; exit 1'
    echo 'jobs: {test: {steps: {run: "true", launch: srun}}}' >.slurm-ci.yml
    run slurm-ci submit
    assert_moved 'srun could not start'
    assert_equal "$(excluded_now)" '(null)'
}

@test "a preflight's exit code moves the job to another node, and later runs too" {
    cat >.slurm-ci.yml <<'END'
jobs:
  test:
    steps:
      - {name: preflight, run: '! mkdir tried || exit 77', infrastructure: {exit-codes: 77}}
      - {name: tidy, run: 'true', always: true}
END
    run slurm-ci submit
    assert_moved "step 'preflight' exited with 77"
    bad=$(last_result '.jobs[0].attempts[0].nodes')
    assert_equal "$(excluded_now)" "$bad"
}

@test "the signs of a target, a job and a step add up, and change only a first failure" {
    site_file 'targets: {cpu: {infrastructure: {match: "Xid [0-9]+"}}}' \
        'defaults: {target: cpu, infra-retries: 0}'
    cat >.slurm-ci.yml <<'END'
x-signs: &signs {exit-codes: [77, 124], match: ['^PMIX ERROR']}
jobs:
  target: {infrastructure: *signs, steps: 'echo "NVRM: Xid 79"; exit 1'}
  job: {infrastructure: *signs, steps: 'printf "\e[31mPMIX ERROR: UNREACHABLE\n"; exit 1'}
  setup: {infrastructure: *signs, setup: 'exit 77', steps: 'true'}
  check: {steps: {run: 'echo Xid 48', expect: {values: {match: converged}}}}
  passes: {infrastructure: *signs, steps: 'echo PMIX ERROR'}
  other-code: {infrastructure: *signs, steps: 'echo no PMIX ERROR; exit 7'}
  other-step: {steps: [{run: 'echo Xid 1', infrastructure: *signs}, 'exit 77']}
  second: {infrastructure: *signs, steps: ['exit 3', {run: 'exit 77', always: true}]}
  late: {infrastructure: *signs, steps: {run: 'echo PMIX ERROR; sleep 600', timeout: 1s}}
  unset: {infrastructure: ~, steps: 'echo Xid 79; exit 1'}
END
    run slurm-ci submit
    assert_equal "$(last_result '.jobs[] | "\(.name) \(.verdict) \(.exit_code)"')" "\
target infrastructure 125
job infrastructure 125
setup infrastructure 125
check infrastructure 125
passes passed 0
other-code failed 7
other-step failed 77
second failed 3
late timeout 124
unset failed 1"
    assert_contains "$(last_result '.jobs[0].reason')" 'NVRM: Xid 79'
    assert_equal "$(last_result '.jobs[0].steps[0] | "\(.verdict) \(.exit_code)"')" 'infrastructure 1'
}

@test "a sign that is there on every node never ends in a pass" {
    echo 'jobs: {test: {infra-retries: 2, infrastructure: {exit-codes: 77}, steps: exit 77}}' >.slurm-ci.yml
    run slurm-ci submit
    assert_verdict infrastructure 125
    assert_attempts infrastructure infrastructure infrastructure
}

@test "a bad sign is refused with its line" {
    while IFS='|' read -r signs words; do
        printf 'jobs:\n  test:\n    infrastructure: %s\n    steps: "true"\n' "$signs" >.slurm-ci.yml
        run -64 slurm-ci submit --dry-run
        assert_contains "$output" 'line 3'
        assert_contains "$output" "$words"
    done <<'END'
{exit-codes: [0]}|from 1 to 255
{exit-codes: 256}|from 1 to 255
{exit-codes: [1-3]}|from 1 to 255
{exit-code: 77}|exit-codes
{match: '('}|regular expression
{match: [[a]]}|match
[77]|expected
END
}

# preempt N: takes the node away from the job's Nth start.
preempt() {
    await_start "$1"
    sbatch -Q -p urgent --exclusive -o /dev/null --wrap true
}

@test "preemptions leave the retry for a bad node unspent, also for another process" {
    site_file 'defaults: {infrastructure: {exit-codes: 77}}'
    start_watcher submit --lease 1h -p scavenger --sbatch=--exclusive -- \
        bash -c "$GATED; ! mkdir tried || exit 77"
    preempt 1
    preempt 2
    await_start 3
    kill -KILL "$WATCHER"
    touch go
    run slurm-ci wait last
    assert_verdict passed 0
    assert_attempts infrastructure infrastructure infrastructure passed
}

@test "preempt-retries is their limit, and infra-retries 0 still means no retry at all" {
    start_watcher submit --infra-retries 0 -p scavenger --sbatch=--exclusive -- bash -c "$GATED"
    preempt 1
    wait_for_watcher
    assert_attempts infrastructure

    rm started
    site_file 'defaults: {infra-retries: 5, preempt-retries: 1}'
    start_watcher submit -p scavenger --sbatch=--exclusive -- bash -c "$GATED"
    preempt 1
    preempt 2
    wait_for_watcher
    assert_verdict infrastructure 125
    assert_attempts infrastructure infrastructure
}
