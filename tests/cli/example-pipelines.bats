#!/usr/bin/env bats
# The five pipelines of contrib/examples, each by its own way in. Their files are used as they are,
# but for fewer shards and one repository's name; tests/data/pipelines stands in for the projects.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/action
load ../support/cron
load ../support/gpu
load ../support/ssh

EXAMPLES=$SOURCE_DIR/contrib/examples
PROJECTS=$SOURCE_DIR/tests/data/pipelines

setup_file() {
    local partition conf=()
    isolate_network node sshd ssh cmake || return 0
    for partition in 16V100 gpu gpu-v100 batch; do
        conf+=(--conf "PartitionName=$partition Nodes=gpu[1-2]")
    done
    mock_start
    sandbox_start "${conf[@]}"
    sshd_start
}

setup() {
    github_setup
    use_mock
    # shellcheck source=tests/data/pipelines/login.sh
    source "$PROJECTS/login.sh"
    git init -q
    BASE=$(commit_all)
}

# use_site FILE [LINE...]
use_site() {
    site_file "$(sed -E 's|^  [^ ]+/[^ ]+:|  owner/repo:|' "$EXAMPLES/$1")" \
        "login-files: [$PROJECTS/login.sh]" "${@:2}"
}

# use_example NAME [SHARDS]: checks it at its full size, and makes it pull request 7.
use_example() {
    [[ ! -d $PROJECTS/$1 ]] || cp -r "$PROJECTS/$1/." .
    cp "$EXAMPLES/$1/.slurm-ci.yml" .
    CHECKED=$(slurm-ci check --json)
    assert_equal "$(jq -c '[.notes[] | select(startswith("left out") | not)], ([.jobs[].cluster] | unique)' <<<"$CHECKED")" \
        $'[]\n["accepted"]'
    sed -Ei "s/shards: [0-9]+/shards: ${2:-2}/" .slurm-ci.yml
    WORKFLOW=$EXAMPLES/$1/workflow.yml
    push_to_pull
}

# push_to_pull [MORE-KEYS]
push_to_pull() {
    HEAD=$(commit_all)
    PULL="{number: 7, state: \"open\", head: {sha: \"$HEAD\", ref: \"topic\", repo: {id: 1}},
        base: {sha: \"$BASE\", ref: \"main\", repo: {id: 1}}${1:+, $1}}"
    mock_forget_rules
    mock_rule "{path: \"/pulls/7$\", json: $PULL}"
}

in_pull_request() {
    in_workflow pull_request "$HEAD" refs/pull/7/merge "{repository: {id: 1}, pull_request: $PULL}"
}

# Moves the site file to the far side, and leaves this one without Slurm.
go_over_ssh() {
    ssh_setup
    printf '%s\n' "export SLURM_CI_CONFIG=$SLURM_CI_CONFIG PATH=$BATS_TEST_TMPDIR/bin:\$PATH" \
        "source $PROJECTS/login.sh" >>"$FAR/.bash_profile"
    unset SLURM_CI_SSH SLURM_CI_CONFIG
    # In a user namespace the system's files are nobody's, and ssh refuses them.
    export SLURM_CI_SSH_COMMAND='ssh -F /dev/null'
    NEAR=(SLURM_CONF=/nonexistent SLURM_CI_SANDBOX=)
}

# workflow_step [EXPRESSION=VALUE...]: runs the action as the example's workflow has it.
# shellcheck disable=SC2120
workflow_step() {
    mapfile -d '' -t ACTION_INPUTS < <(/usr/bin/python3 "$SUPPORT_DIR/action_step.py" "$WORKFLOW" "$@" \
        "vars.CLUSTER=ssh://$(id -un)@127.0.0.1:$SSH_PORT" "secrets.CLUSTER_KEY=$(<"$SSH_DIR/key")" \
        "vars.CLUSTER_HOST_KEY=[127.0.0.1]:$SSH_PORT $(<"$SSH_DIR/host.pub")")
    wait $!
    ACTION_INPUTS+=(INPUT_UPLOAD=false "INPUT_TOKEN=$GITHUB_TOKEN" "${NEAR[@]}")
    action_main
}

step_result() {
    jq -c "$1" "$(workflow_output result)"
}

pull_origin() {
    echo "origin: owner/repo $1 #7 topic $BASE..$HEAD"
}

@test "ABACUS: a comment runs the cases over ssh, PMIx is retried, and the answer links to the files" {
    use_site abacus/site.yml
    use_example abacus
    assert_equal "$(jq '.jobs[1].shards' <<<"$CHECKED")" 100
    mock_rule '{path: "/(reactions|permission)$", json: {permission: "write"}}'
    in_workflow issue_comment "$BASE" refs/heads/main '{action: "created", issue: {number: 7, pull_request: {}},
        comment: {id: 1, user: {login: "me"}, body: "/slurm-ci run"}}'
    go_over_ssh
    action_setup
    run -8 workflow_step
    assert_equal "$(step_result '[.jobs[] | [.attempts[].verdict]]')" \
        '[["passed"],["infrastructure","passed"],["failed"]]'
    id=$(workflow_output run)
    assert_contains "$(mock_state '.comments[].body')" 'energy is off'
    assert_contains "$(mock_state '.comments[].body')" "https://hpc.example.org/~ci/ci/$id/"
    assert_contains "$(cat "$FAR/public_html/ci/$id"/jobs/cases/1/steps/*.log)" 'energy is off'
}

@test "MFC: runners at two sites skip a draft, build side by side, leave a bad node, and start warm" {
    use_site mfc/site-phoenix.yml
    use_example mfc 1
    echo 2 >"$HOME/builds"
    push_to_pull 'draft: true'
    in_pull_request
    action_setup
    run -0 workflow_step
    assert_equal "$(workflow_output verdict)" skipped

    push_to_pull
    in_pull_request
    run -0 workflow_step
    assert_contains "$output" 'building the dependencies for acc'
    assert_contains "$output" 'shard 0/1 with nvhpc tests .slurm-ci.yml'
    assert_contains "$output" "$(pull_origin pull_request)"
    mkdir "$HOME/bad-node"
    push_to_pull
    in_pull_request
    run -0 workflow_step
    assert_equal "$(step_result '[.jobs[].cache.warm]') $(grep -c 'building the' <<<"$output")" '[true,true] 0'
    assert_equal "$(step_result '[.jobs[].attempts[].verdict] | sort')" '["infrastructure","passed","passed"]'

    [[ ! -e /dev/nvidiactl ]] || skip "needs a machine without NVIDIA's driver"
    amd_tree 8
    use_site mfc/site-frontier-amd.yml 'pass-env: [SLURM_CI_DEVICE_ROOT]'
    run -0 workflow_step
    assert_equal "$(step_result '.jobs[] | [.name, .gpu.found, .gpu.model]')" '["test/omp/0",8,"AMD Instinct MI210"]'
    assert_equal "$(mock_page | grep -c -Fx -e 'slurm-ci (phoenix): success' -e 'slurm-ci (frontier-amd): success')" 2
    use_site mfc/site-frontier.yml
    slurm-ci check
}

@test "JAX-Toolbox: the workflow's image is pulled with its secret, and Pyxis gets the mounts" {
    use_site jax-toolbox/site.yml
    use_example jax-toolbox
    pyxis_stand_ins
    stand_in enroot <<<'[[ $REGISTRY_TOKEN == open-sesame ]] && echo "$4 with $REGISTRY_TOKEN" && touch "$3"'
    in_workflow push "$HEAD" refs/heads/main
    go_over_ssh
    mkdir -p "$FAR/scratch/datasets"
    action_setup
    run -0 workflow_step "github.sha=$HEAD" secrets.REGISTRY_TOKEN=open-sesame
    assert_contains "$output" "docker://ghcr.io#example/jax:$HEAD with ***"
    assert_contains "$output" 'rank 7 of 8: final loss'
    assert_contains "$(<"$FAR/asked")" "--container-mounts=$FAR/scratch/datasets:/datasets:ro"
}

@test "ClimaAtmos: poll makes the table after a failure, from a lasting depot, with the linked files" {
    mkdir -p ~/.config/slurm-ci
    echo "$GITHUB_TOKEN" >~/.config/slurm-ci/token
    use_site climaatmos/site.yml
    sed -i "s|branches: \[main\]|url: $PWD|" "$SLURM_CI_CONFIG"
    git switch -qc topic
    use_example climaatmos 1
    assert_equal "$(jq '[.jobs[] | select(.name | startswith("run-")) | .shards // 1] | add' <<<"$CHECKED")" 104
    mock_rule "{path: \"/pulls$\", json: [$PULL]}"
    mock_rule "{path: \"/branches/main$\", json: {commit: {sha: \"$BASE\"}}}"
    mock_rule '{path: "/repo(/issues/comments|/git/matching-refs/.*)?$", json: []}'
    slurm-ci poll --for 110s
    assert_equal "$(last_result '[.jobs[].verdict] | join(" ")')" 'passed passed failed passed passed passed'
    assert_equal "$(archived_file jobs/tables/artifacts/output/tables.txt | wc -l)" 3
    assert_equal "$(archived_file jobs/run-gpu/0/artifacts/output/run-gpu/0/output_active/errors.txt)" \
        config/run-gpu/0.yml
    assert_equal "$(archived_file jobs/init/steps/01-test.log)" "$(pull_origin pull_request)"
    wait_for 60 poll_settles
    assert_contains "$(mock_page)" 'slurm-ci: failure'
    [[ -e ~/public_html/ci/$(last_result .run)/index.html ]]

    mock_forget_rules
    mock_rule "{path: \"/pulls$\", json: [$PULL]}"
    mock_rule "{path: \"/pulls/7$\", json: $PULL}"
    mock_rule '{path: "/(reactions|permission)$", json: {permission: "write"}}'
    mock_rule '{path: "/repo/issues/comments$", json: [{id: 1, issue_url: "issues/7", user: {login: "me"},
        created_at: (now + 60 | todate), body: "/slurm-ci run init"}]}'
    mock_rule '{path: "/git/matching-refs/", json: []}'
    slurm-ci poll --for 110s
    assert_contains "$(archived_file jobs/init/steps/01-test.log)" 'the depot is there'
    wait_for 60 poll_settles
}

@test "anemoi: pytest gets 2 GPUs over ssh, and coverage the branch, the commit and a masked secret" {
    use_site anemoi/site.yml
    use_example anemoi
    in_pull_request
    go_over_ssh
    action_setup
    run -0 workflow_step secrets.COVERAGE_TOKEN=open-sesame
    assert_contains "$output" 'pytest on GPUs 0,1'
    assert_contains "$output" "coverage of owner/repo topic $HEAD with ***, of 11 characters"
    assert_contains "$output" "$(pull_origin pull_request)"
    assert_equal "$(step_result '.jobs[0].tests.total')" 1
}
