#!/usr/bin/env bats
# compare, and metrics against their baseline.

load ../support/common

setup_file() {
    sandbox_start
}

setup() {
    need git
    common_setup
}

# commit_files FILE=CONTENT...
commit_files() {
    [[ -e .git ]] || git init -q -b main
    for change; do
        echo "${change#*=}" >"${change%%=*}"
    done
    commit_all "$*"
}

SUITE='jobs:
  unit:
    steps:
      - name: test
        junit: r.xml
        run: |
          { echo "<testsuite>"; for t in $(cat tests); do
              echo "<testcase name=\"${t#!}\">$([[ $t != !* ]] || echo "<failure/>")</testcase>"
            done; echo "</testsuite>"; } >r.xml
          ! grep -q ! tests || exit 8'

BENCH='jobs:
  bench:
    slurm: {time: 5m}
    steps:
      - {name: build, run: "true"}
      - name: run
        run: |
          echo "${SLURM_CI_SIDE-} $SLURM_JOB_ID" >>"$ORDER"
          echo "rate $(head -n 1 rates)"
          [ "$(wc -l <rates)" = 1 ] || sed -i 1d rates
        metrics: {rate: {match: "rate (.*)", better: higher, tolerance: 10%}}'

@test "red then green passes, with HEAD's job file, and names the tests that changed" {
    commit_files 'tests=same !mended gone' '.slurm-ci.yml=broken: yes'
    commit_files 'tests=same mended new' ".slurm-ci.yml=$SUITE"
    echo '!dirty' >tests
    run slurm-ci compare HEAD~1 HEAD --expect red-green
    assert_verdict passed 0
    assert_equal "$(last_result '[.jobs[] | "\(.name) \(.steps[0].exit_code)"] | @csv')" '"before/unit 8","after/unit 0"'
    assert_equal "$(last_result '.comparison.jobs[0] | [.fixed, .broken, .added, .lost] | map(.names) | @json')" \
        '[["mended"],[],["new"],["gone"]]'
    assert_contains "$output" mended
    archived_file before/unit/steps/01-test.log
    archived_file after/unit/tests.jsonl

    git checkout -q tests
    commit_files 'tests=!same mended new'
    run slurm-ci compare HEAD~1 HEAD
    assert_verdict failed 8
    assert_equal "$(last_result '.comparison.jobs[0].broken.names[]')" same
}

@test "red-green needs a base that failed: neither a pass nor a cluster fault will do" {
    commit_files 'do=true' '.slurm-ci.yml=jobs: {a: {steps: [{run: source ./do}]}}'
    commit_files 'do=kill -TERM $PPID; sleep 300'
    commit_files 'do=true'
    run slurm-ci compare HEAD~2 HEAD --expect red-green
    assert_verdict failed 1
    assert_contains "$(last_result .reason)" 'passes too'
    run slurm-ci compare HEAD~1 HEAD --expect red-green --infra-retries 0
    assert_verdict failed 1
    assert_contains "$(last_result .reason)" 'proves nothing'
}

@test "both sides of a metric take turns in one allocation, and medians are compared" {
    commit_files $'rates=100\n5\n102' ".slurm-ci.yml=$BENCH"
    commit_files $'rates=1\n99\n97'
    commit_files rates=80
    export ORDER=$BATS_TEST_TMPDIR/order
    run slurm-ci compare HEAD~2 HEAD~1 --env ORDER
    assert_verdict passed 0
    id=$(last_result '.jobs[0].slurm.id')
    assert_equal "$(paste -sd, "$ORDER")" "before $id,after $id,before $id,after $id,before $id,after $id"
    assert_equal "$(last_result '.comparison.jobs[0].metrics[0] | "\(.before) \(.after)"')" '100 97'
    run slurm-ci compare HEAD~2 HEAD --env ORDER --repeat 1
    assert_verdict failed 1
    assert_contains "$(last_result .reason)" 'from 100 to 80'
}

@test "a base that fails does not keep its partner from running" {
    commit_files other=1 ".slurm-ci.yml=$BENCH"
    commit_files rates=80
    run slurm-ci compare HEAD~1 HEAD --env ORDER=/dev/null --expect red-green
    assert_verdict passed 0
    assert_equal "$(last_result '[.jobs[1].steps[].exit_code] | @json')" '[0,0,0,0]'
}

@test "metrics that a cluster fault left uncompared are no pass" {
    commit_files 'do=kill -TERM $PPID; sleep 300' rates=80 ".slurm-ci.yml=${BENCH/'"true"'/source ./do}"
    commit_files 'do=true'
    run slurm-ci compare HEAD~1 HEAD --env ORDER=/dev/null --infra-retries 0 --repeat 1
    assert_verdict infrastructure 125
    assert_contains "$(last_result .reason)" 'could not be compared'
}

@test "bad commits and options are refused, and leave no run" {
    commit_files tests=a ".slurm-ci.yml=$SUITE"
    assert_refused "no commit 'nowhere'" slurm-ci compare nowhere HEAD
    assert_refused "name two commits" slurm-ci compare HEAD
    assert_refused "--expect takes" slurm-ci compare HEAD HEAD --expect green
    assert_refused "--repeat takes" slurm-ci compare HEAD HEAD --repeat 0
    assert_refused "'absent'" slurm-ci compare HEAD HEAD absent
    assert_prints_nothing ls "$SLURM_CI_HOME/runs"
}

@test "the baseline comes from the default branch alone, and a slow-down can be accepted" {
    commit_files rates=100 ".slurm-ci.yml=$BENCH"
    git clone -q --bare . ../origin.git
    git clone -q ../origin.git ../clone
    cd ../clone
    measure() {
        [[ $(cat rates) == "$1" ]] || commit_files "rates=$1"
        git push -q origin HEAD
        run slurm-ci submit --env ORDER=/dev/null "${@:2}"
    }
    measure 100
    assert_contains "$output" 'no baseline'
    git checkout -q -b faster
    measure 500
    git checkout -q main
    measure 80
    assert_verdict failed 1
    assert_equal "$(last_result '.jobs[0].metric_details[0] | "\(.baseline) \(.baseline_runs)"')" '100 1'
    measure 80 --accept-metrics
    assert_verdict passed 0
    measure 79
    assert_verdict passed 0
    assert_equal "$(last_result '.jobs[0].metric_details[0].baseline')" 80
}
