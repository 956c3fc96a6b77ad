#!/usr/bin/env bats
# The job file, the site file and their schemas, without a cluster.

load ../support/common

setup() {
    common_setup
    EXAMPLES=$SOURCE_DIR/contrib/examples
}

schemas() {
    /usr/bin/python3 -c 'import jsonschema, yaml' || skip "needs python3-jsonschema and python3-yaml"
    /usr/bin/python3 "$SUPPORT_DIR/schemas.py" "$@"
}

@test "check lists each job in each mode, and says that no cluster was asked" {
    need jq
    run --separate-stderr slurm-ci check -f "$EXAMPLES/dbcsr/.slurm-ci.yml" --json
    assert_status 0
    assert_equal "$(jq -c '[.valid, (.jobs[] | [.mode, .gpus, .gpu_hours * 60, .cluster])]' <<<"$output")" \
        '[true,["smoke",4,120,null],["full",32,7680,null]]'
    assert_contains "$stderr" "no cluster was asked"
}

@test "check finds what is wrong in a mode or a job that no event would run" {
    echo 'jobs: {a: {steps: x, on: manual, modes: {full: {slurm: {nodes: 9}}}}}' >.slurm-ci.yml
    echo 'limits: {nodes: 8}' >site.yml
    SLURM_CI_CONFIG=site.yml run slurm-ci check --offline
    assert_status 64
    assert_contains "$output" "in mode 'full': job 'a': it asks for 9 nodes"
}

@test "check reports a bad file as JSON too, and a missing one with the cure" {
    need jq
    run slurm-ci check
    assert_status 64
    assert_contains "$output" "slurm-ci init"
    printf 'jobs:\n  a:\n    step: x\n' >.slurm-ci.yml
    run --separate-stderr slurm-ci check --json
    assert_status 64
    assert_equal "$(jq -r '"\(.valid) \(.error)"' <<<"$output")" \
        "false cannot read '.slurm-ci.yml': line 3: unknown key 'step' (did you mean 'steps'?)"
}

@test "the named site file comes before the user's, which the sandbox does not read" {
    echo 'jobs: {a: {steps: x, target: v100}}' >.slurm-ci.yml
    mkdir -p ~/.config/slurm-ci
    echo 'targets: {v100: {slurm: {partition: own}}}' >~/.config/slurm-ci/config.yml
    echo 'targets: {a100: }' >named.yml
    assert_contains "$(slurm-ci check --offline --json)" '"partition": "own"'
    assert_contains "$(SLURM_CI_SANDBOX=1 slurm-ci check --offline --json)" '"partition": "v100"'
    export SLURM_CI_CONFIG=named.yml
    assert_contains "$(SLURM_CI_SANDBOX=1 slurm-ci check --offline --json)" '"partition": "v100"'
    run -64 slurm-ci check --offline
    assert_contains "$output" "unknown target 'v100'"
    SLURM_CI_CONFIG=missing.yml run slurm-ci check --offline
    assert_status 64
    assert_contains "$output" "cannot read 'missing.yml'"
}

@test "init overwrites nothing without --force" {
    touch Makefile
    mkdir -p .github/workflows
    echo mine >.github/workflows/slurm-ci.yml
    assert_refused --force slurm-ci init
    assert_equal "$(cat .github/workflows/slurm-ci.yml)" mine
    [[ ! -e .slurm-ci.yml ]]
    slurm-ci init --force
    assert_contains "$(cat .github/workflows/slurm-ci.yml)" "slurm-ci submit"
}

@test "init tells the kinds of project apart, and asks where it cannot" {
    run slurm-ci init
    assert_status 64
    assert_contains "$output" "--kind"
    assert_prints_nothing ls -A
    printf 'test := 1\ndocs:\n' >Makefile
    touch pyproject.toml
    slurm-ci init
    assert_contains "$(cat .slurm-ci.yml)" "pytest --junitxml"
    echo 'all check: docs' >>Makefile
    slurm-ci init --force
    assert_contains "$(cat .slurm-ci.yml)" "make check"
    touch CMakeLists.txt
    slurm-ci init --force --target v100
    assert_contains "$(cat .slurm-ci.yml)" "ctest"
    assert_contains "$(slurm-ci check --offline --json)" '"target": "v100"'
    schemas job .slurm-ci.yml
}

@test "init's workflows pass actionlint and name the branch" {
    need actionlint git
    git init -q .
    git checkout -q -b "it's-c++"
    git commit -q --allow-empty -m first
    slurm-ci init --kind make
    assert_contains "$(cat .github/workflows/slurm-ci.yml)" "branches: ['it''s-c\+\+']"
    actionlint
    slurm-ci init --kind make --force --action me/slurm-ci/contrib/action@v1
    assert_contains "$(cat .github/workflows/slurm-ci.yml)" "uses: 'me/slurm-ci/contrib/action@v1'"
    actionlint
}

@test "the example projects are valid, and render for the example site" {
    export SLURM_CI_CONFIG=$EXAMPLES/config.yml
    for file in "$EXAMPLES"/*/.slurm-ci.yml; do
        # Those with a site file of their own are in example-pipelines.bats.
        compgen -G "${file%/*}/site*.yml" >/dev/null || slurm-ci check --offline -f "$file"
    done
    run slurm-ci submit --dry-run -f "$EXAMPLES/dbcsr/.slurm-ci.yml" --mode full
    assert_status 0
    for part in --gres=gpu:V100-SXM2:4 --qos=gpu-large --nodes=8 "-L libsmm_acc" "128"; do
        assert_contains "$output" "$part"
    done
    run slurm-ci submit --dry-run -f "$EXAMPLES/nanovdb/.slurm-ci.yml" mgpu
    assert_status 0
    assert_contains "$output" "-DNANOVDB_USE_CUDA=ON"
    assert_contains "$output" --gres=gpu:V100-SXM2:2
    run slurm-ci submit --dry-run -f "$EXAMPLES/libneo/.slurm-ci.yml"
    assert_status 0
    assert_contains "$output" nvcr.io/nvidia/nvhpc
    assert_contains "$output" build/bench_spline3d_many
    schemas job "$EXAMPLES"/*/.slurm-ci.yml
}

@test "the schema and the reference have every key that the program takes" {
    schemas keys
}

@test "the schema and the program agree on good and bad job files" {
    schemas agree
}

@test "every job file and site file in the manual is valid" {
    schemas examples
}
