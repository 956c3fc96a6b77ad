#!/usr/bin/env bats
# The site file's `name`, and a job's `sites`.

load ../support/common

setup_file() {
    file_needs jq || return 0
    sandbox_start
}

# In the sandbox no target needs to exist.
planned() {
    SLURM_CI_SANDBOX='' slurm-ci submit --dry-run "$@" | sed -n 's/.*SLURM_CI_JOB=\([^ ]*\).*/\1/p' | paste -sd ' '
}

@test "the site's name is in the result and in a step's environment" {
    site_file 'name: frontier'
    run -0 --separate-stderr slurm-ci submit -- sh -c 'echo "[$SLURM_CI_SITE]"'
    assert_equal "$output $(last_result .site)" "[frontier] frontier"
    site_file '{}'
    run -0 --separate-stderr slurm-ci submit -- sh -c 'echo "[${SLURM_CI_SITE-unset}]"'
    assert_equal "$output $(last_result .site)" "[] null"
}

@test "a job is left out at other sites, where its target need not exist" {
    cat >.slurm-ci.yml <<'YAML'
jobs:
  build:
    steps: make
    variants: {hip: {sites: frontier, target: mi250}, cuda: {sites: [phoenix, summit]}, cpu: {}}
  test: {needs: build, steps: make test}
YAML
    site_file 'name: frontier' 'targets: {mi250: {}}'
    assert_equal "$(planned)" "build/hip build/cpu test"
    site_file 'name: phoenix' 'targets: {v100: {}}'
    assert_equal "$(planned test)" "build/cuda build/cpu test"
    run -0 slurm-ci submit build/hip
    assert_contains "$output" "left out by 'sites', as this site is 'phoenix': build/hip"
    assert_equal "$(last_result .verdict)" skipped
    site_file '{}'
    run -0 planned
    assert_equal "${lines[-1]}" "build/cpu test"
    assert_contains "$output" "the site file has no 'name': build/hip, build/cuda"
}

@test "a job that needs one of another site is refused, and so are bad names" {
    site_file 'name: phoenix'
    echo 'jobs: {build: {sites: frontier, steps: make}, test: {needs: build, steps: make}}' >.slurm-ci.yml
    run -64 slurm-ci submit
    assert_contains "$output" "'test' needs 'build', whose 'sites' leaves it out here"
    for sites in '[]' '["a, b"]' '{a: b}'; do
        echo "jobs: {build: {sites: $sites, steps: make}}" >.slurm-ci.yml
        run -64 slurm-ci submit
        assert_contains "$output" "line 1"
    done
    site_file 'name: "a) b"'
    run -64 slurm-ci submit -- true
    assert_contains "$output" "site.yml': line 1"
}
