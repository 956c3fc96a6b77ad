#!/usr/bin/env bats
# A mistake in the crontab or the site file goes to their owner, and one in the job file to the
# repository.

load ../support/common
load ../support/github
load ../support/cron

setup_file() {
    isolate_network || return 0
    mock_start
    sandbox_start
    scontrol create partition=short nodes=cpu1 maxtime=10
}

setup() {
    github_setup
    use_mock
    git init -q
    write_project
    mock_rule '{path: "/repo(/issues(/comments)?)?$", method: "GET", json: []}'
    mock_rule '{path: "/issues(/1)?$", json: {number: 1}}'
}

nightly() {
    slurm-ci nightly --repo owner/repo --url "$PWD" --issue "$@"
}

states() {
    mock_state '[.statuses[].state] | unique | join(" ")'
}

# owner_is_told TEXT [OPTION...]: the night ends so, and GitHub hears nothing of it.
owner_is_told() {
    run -64 nightly "${@:2}"
    assert_contains "$output" "$1"
    assert_contains "$output" "crontab"
    assert_equal "$(mock_count POST '/issues$|/statuses/')" 0
}

# commit_is_blamed TEXT [OPTION...]
commit_is_blamed() {
    rm -rf "$SLURM_CI_HOME"
    commit_all
    issues=$(mock_count POST '/issues$')
    run -64 nightly "${@:2}"
    assert_contains "$output" "$1"
    refute_contains "$output" "crontab"
    assert_equal "$(mock_count POST '/issues$')" $((issues + 1))
}

# An sbatch that knows only the account `good`, and the default one.
check_accounts() {
    stand_in sbatch <<'END'
if [[ $* == *--account=* && $* != *--account=good* ]]; then
    echo "sbatch: error: Invalid account or account/partition combination specified" >&2
    exit 1
fi
exec "$real" "$@"
END
}

@test "a wrong option of nightly is its owner's mistake" {
    write_project "gpus-per-node: 1"
    commit_all
    owner_is_told "no partition 'v10'" --target v10
    owner_is_told "no partition 'v10'" -p v10
    owner_is_told "'UNSET' is not set" --env UNSET
    owner_is_told "is not the name of a variable" --env 1=2
    owner_is_told soon --time soon
    owner_is_told "time limit of partition 'short'" -p short --time 1h
    owner_is_told "no job file 'other.yml'" -f other.yml
    owner_is_told "job 'sweet'" sweet
    owner_is_told "job 'sweet'" suite sweet
    owner_is_told "mode 'ful'" --mode ful
    site_file "targets: {v100: {slurm: {partition: v100}}}" "limits: {gpus: 1}"
    # In the sandbox, a target that the site lacks is a partition.
    SLURM_CI_SANDBOX='' owner_is_told "target 'v10'" --target v10
    owner_is_told "2 GPUs" --target v100 --nodes 2
}

@test "a site file that is wrong by itself is its owner's mistake" {
    echo "jobs: {a: {target: gpu, steps: 'true'}, b: {target: gpu, steps: 'true'}}" >.slurm-ci.yml
    commit_all
    site_file "targets: {gpu: {slurm: {partition: v10}}}"
    owner_is_told "no partition 'v10'"
    site_file "targets: {gpu: {slurm: {time: 2h}}}" "limits: {time: 1h}"
    owner_is_told "over the limit 'time"
    site_file "targets: {gpu: {slurm: {partition: short}}}" "limits: {time: 1h}"
    owner_is_told "time limit of partition 'short'"
    site_file "targets: {gpu: {slurm: {gpus: 4, time: 1h}}}" "limits: {gpu-hours-per-day: 1}"
    owner_is_told gpu-hours-per-day
    write_project
    commit_all
    site_file "defaults: {target: gup}" "targets: {gpu: {}}"
    SLURM_CI_SANDBOX='' owner_is_told "target 'gup'"
    owner_is_told "no partition 'gup'"
}

@test "what the job file gets wrong is still the commit's, also beside a crontab's options" {
    write_project "partition: v10"
    commit_is_blamed "no partition 'v10'" --time 3
    write_project "nodes: 2"
    site_file "limits: {nodes: 1}" "targets: {gpu: {}}"
    commit_is_blamed "2 nodes" --time 3
    echo "jobs: {a: {target: gup, steps: 'true'}}" >.slurm-ci.yml
    SLURM_CI_SANDBOX='' commit_is_blamed "target 'gup'"
    commit_is_blamed "no partition 'gup'"
    echo "jobs: {a: {slurm: {time: 1h}, steps: 'true'}}" >.slurm-ci.yml
    commit_is_blamed "time limit of partition 'short'" -p short
    echo "jobs: {a: {step: 'true'}}" >.slurm-ci.yml
    commit_is_blamed "unknown key 'step'" a
    rm .slurm-ci.yml
    commit_is_blamed "no job file"
    assert_equal "$(states)" failure
}

@test "a night that Slurm refuses is red only for what the job file asks" {
    check_accounts
    write_project "gpus-per-node: 1"
    commit_all
    for site in "{slurm: {partition: v100, account: typo}}" \
        "{slurm: {partition: v100}, gpu-type: v10}"; do
        site_file "defaults: $site"
        run -64 nightly
        assert_contains "$output" crontab
    done
    site_file "defaults: {slurm: {partition: v100, account: good}}"
    run -64 nightly --mem 100T
    assert_contains "$output" crontab
    assert_equal "$(mock_count POST '/issues$|/statuses/')" 0

    write_project "gpus-per-node: 99"
    commit_is_blamed sbatch
    write_project "account: typo"
    commit_is_blamed "Invalid account"
}

@test "under poll a commit waits for the site file to be mended" {
    site_file_for_poll "branches: [main], url: $PWD" "defaults: {slurm: {partition: v10}}"
    mock_rule "{path: \"/repo/branches/main$\", json: {commit: {sha: \"$(commit_all)\"}}}"
    run -125 slurm-ci poll
    assert_contains "$output" "no partition 'v10'"
    assert_equal "$(states)" pending
    run -0 slurm-ci poll
    assert_no_output

    site_file_for_poll "branches: [main], url: $PWD"
    wait_for 60 poll_settles
    has_run 1
    assert_equal "$(states)" "pending success"
}

@test "poll tells its owner of a run that Slurm refuses" {
    check_accounts
    site_file_for_poll "branches: [main], url: $PWD" "defaults: {slurm: {account: typo}}"
    mock_rule "{path: \"/repo/branches/main$\", json: {commit: {sha: \"$(commit_all)\"}}}"
    wait_for 60 poll_settles 2>"$HOME/mail"
    assert_contains "$(<"$HOME/mail")" "Invalid account"
    assert_equal "$(states)" error
}

poll_has_said() {
    slurm-ci poll 2>>"$HOME/mail" || true
    grep -q "$1" "$HOME/mail"
}

@test "a search that the site file breaks names no suspect, and the next night searches again" {
    check_accounts
    commit_all green
    nightly --bisect
    tests_fail
    culprit=$(commit_all culprit)
    commit_all later
    for mistake in "partition: v10" "account: typo"; do
        site_file "{}"
        night=$(nightly --bisect --detach)
        site_file "defaults: {slurm: {$mistake}}"
        run -8 slurm-ci wait "$night"
        : >"$HOME/mail"
        wait_for 60 poll_has_said bisect
        assert_contains "$(<"$HOME/mail")" crontab
        refute_contains "$(<"$HOME/mail")" "first bad"
    done
    site_file "{}"
    run -8 nightly --bisect
    assert_contains "$output" "the first bad commit is $culprit"
}
