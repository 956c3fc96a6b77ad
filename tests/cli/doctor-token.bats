#!/usr/bin/env bats
# There is no Slurm here, which doctor reports too; these look at its findings on the token.

load ../support/common
load ../support/github

setup_file() {
    isolate_network || return 0
    mock_start
}

setup() {
    github_setup
    use_mock
    export SLURM_CONF=$PWD/missing.conf
}

# Lets the token do all that no earlier rule forbids.
grant_the_rest() {
    mock_rule '{method: "POST", path: "", status: 422, json: {message: "Validation Failed"}}'
    mock_rule '{method: "GET", path: "", json: {}}'
}

# forbid PATH
forbid() {
    mock_rule "{path: \"$1\", status: 403, json: {message: \"Resource not accessible\"}}"
}

check_token() {
    run --separate-stderr slurm-ci doctor --json "$@"
    refute_contains "$output${stderr-}" mock-secret-token
    findings=$(jq -r '.checks[] | select(.name == "token") |
        "\(.subject) \(.status): \(.detail) -> \(.cure)"' <<<"$output")
}

@test "a token that can post statuses is enough, and what else it lacks is a warning" {
    forbid check-runs
    grant_the_rest
    check_token
    assert_contains "$findings" 'owner/repo ok: GITHUB_TOKEN can see the repository, post commit statuses'
    assert_contains "$findings" 'owner/repo warning: cannot post check runs'
    refute_contains "$findings" failed:
}

@test "a token that cannot report fails, with the right to grant" {
    forbid 'check-runs|statuses'
    grant_the_rest
    check_token --repo other/name
    assert_contains "$findings" 'other/name failed: cannot post commit statuses'
    assert_contains "$findings" "grant 'Commit statuses: write'"
}

@test "each repository of the site file is tried" {
    site_file 'repositories: {a/open: {branches: [main]}, a/hidden: {branches: [main]}}'
    unset GITHUB_REPOSITORY
    forbid hidden
    grant_the_rest
    check_token
    assert_contains "$findings" 'a/open ok: '
    assert_contains "$findings" 'a/hidden failed: cannot see the repository'
}

@test "no token fails where a repository is asked about" {
    unset GITHUB_TOKEN
    check_token --repo owner/repo
    assert_contains "$findings" 'failed: there is none'
    assert_refused OWNER/NAME slurm-ci doctor --repo nonsense
}
