#!/usr/bin/env bats
# A workflow whose cluster is reached over ssh.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/workflow
load ../support/ssh

setup_file() {
    isolate_network sshd ssh || return 0
    mock_start
    sandbox_start
    sshd_start
}

@test "the near side reports and writes the step's outputs, and its token never crosses" {
    github_setup
    use_mock
    ssh_setup
    git init -q
    echo 'jobs: {t: {steps: "env >$SLURM_CI_OUT/env; echo boom; exit 2"}}' >.slurm-ci.yml
    in_workflow push "$(commit_all)" refs/heads/main
    export GITHUB_OUTPUT=$BATS_TEST_TMPDIR/output GITHUB_STEP_SUMMARY=$BATS_TEST_TMPDIR/summary
    echo 'env >~/seen' >>"$FAR/.bash_profile"
    run -2 near submit
    assert_equal "$(mock_state '[(.checks[] | select(.name == "slurm-ci/t").conclusion),
        (.statuses[] | select(.context == "slurm-ci/t").state)] | last')" failure
    assert_contains "$(<"$GITHUB_STEP_SUMMARY")" boom
    assert_equal "$(workflow_output verdict) $(jq -r .commit "$(workflow_output result)")" "failed $GITHUB_SHA"
    assert_contains "$(tar -xzOf "$(workflow_output archive)" jobs/t/out/env)" "SLURM_CI_COMMIT=$GITHUB_SHA"
    assert_contains "$(<"$FAR/seen")" GITHUB_SHA=
    assert_not_in_files "$GITHUB_TOKEN" "$FAR"
}
