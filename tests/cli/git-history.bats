#!/usr/bin/env bats
# With git-history, every kind of workspace has history and tags, and no credential.
# shellcheck disable=SC2016

load ../support/common
load ../support/ssh

setup_file() {
    file_needs git jq sshd ssh python3 || return 0
    sandbox_start
    sshd_start
}

# A project two commits after its tag, with a submodule one after its own.
setup() {
    common_setup
    git config --global protocol.file.allow always
    git init -q ../inner
    (cd ../inner && commit_all && git tag inner-1 && echo a >a && commit_all)
    git init -q
    git submodule -q add ../inner sub
    cat >.slurm-ci.yml <<'END'
git-history: true
defaults:
  steps: |
    echo "has $(git describe --dirty --abbrev=0) $(git rev-list --count HEAD) $(git -C sub describe --tags --abbrev=0) $(git submodule status | cut -c1 | tr ' ' =)"
    git fsck --no-progress --no-dangling
    git diff-index --name-only HEAD >/dev/null
    ! grep -r hunter .git sub/.git
jobs:
  plain: {}
END
    commit_all
    git tag -a -m First v1
    commit_all
    commit_all
}

add_credentials() {
    git remote add origin https://me:hunter@example.invalid/r.git
    git config http.extraheader 'AUTHORIZATION: basic hunter'
    git -C sub config http.extraheader 'AUTHORIZATION: basic hunter'
}

# assert_has COUNT TEXT: so many jobs of the last `run` found that.
assert_has() {
    assert_equal "$(grep -c "has $2\$" <<<"$output")" "$1"
}

@test "a snapshot, a variant and a lasting workspace have it, also from a worktree" {
    git worktree add -q ../linked
    cd ../linked
    git submodule -q update --init
    add_credentials
    printf '%s\n' '  varied: {variants: {a: {}, b: {}}}' '  cached: {cache: [build]}' >>.slurm-ci.yml
    run -0 slurm-ci submit --snapshot
    assert_has 4 'v1-dirty 3 inner-1 ='
    refute_contains "$output" shallow

    commit_all
    git tag -a -m Second v2
    run -0 slurm-ci submit --snapshot cached
    assert_has 1 'v2 4 inner-1 ='
    assert_equal "$(job_result cached .cache.warm)" true
}

@test "the checkouts of nightly, rerun and compare have it" {
    run -0 slurm-ci nightly --verbose --url .
    assert_has 1 'v1 3 inner-1 ='
    run -0 slurm-ci rerun last plain
    assert_has 1 'v1 3 inner-1 ='
    add_credentials
    run -0 slurm-ci compare HEAD~1 HEAD
    assert_has 1 'v1 2 inner-1 ='
    assert_has 1 'v1 3 inner-1 ='
}

@test "it crosses ssh" {
    ssh_setup
    add_credentials
    run -0 near submit
    assert_has 1 'v1 3 inner-1 ='
    run -0 near compare HEAD~1 HEAD
    assert_has 1 'v1 2 inner-1 ='
    assert_prints_nothing find "$SLURM_CI_HOME" -name .git
}

@test "a shallow clone gets a notice with the cure, and a partial one is copied as it is" {
    echo old >file && commit_all && echo new >file
    echo 'jobs: {t: {steps: echo "has $(git rev-list --count HEAD)"}}' >.slurm-ci.yml
    echo 'git-history: true' >>.slurm-ci.yml
    commit_all
    git config uploadpack.allowFilter true
    git clone -q --depth 2 "file://$PWD" ../shallow
    git clone -q --filter=blob:none "file://$PWD" ../partial
    cd ../shallow
    run -0 slurm-ci submit --snapshot
    assert_has 1 2
    assert_contains "$output" "fetch-depth: 0"
    cd ../partial
    run -0 slurm-ci submit --snapshot
    assert_has 1 5
    assert_equal "$(git -C "$(job_result t .workspace)" show HEAD~1:file)" old
}
