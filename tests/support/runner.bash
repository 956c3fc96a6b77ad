# shellcheck shell=bash
# Workflows under GitHub's own runner; runner_lab.py says how. Load it after common and github.
#
# The working folder is the repository on GitHub. A workflow can use the action as
# owner/slurm-ci/contrib/action@v0, and the stand-ins in actions/ as actions/NAME@ANY.

# shellcheck source=tests/support/workflow.bash
source "$SUPPORT_DIR/workflow.bash"

# shellcheck disable=SC2034
ACTION=owner/slurm-ci/contrib/action@v0
WORKFLOW=.github/workflows/slurm-ci.yml

setup_file() {
    isolate_network node gh actions-runner actions-artifact || return 0
    mock_start --script "$SUPPORT_DIR/mock_artifacts.py"
    sandbox_start
}

setup() {
    github_setup
    use_mock
    # The toolkit takes any other host for an Enterprise Server. It is only used in links.
    export GITHUB_SERVER_URL=http://github.localhost ACTIONS_RESULTS_URL=$MOCK_URL/
    export GITHUB_RUN_ATTEMPT=1 LAB_ORIGIN=$PWD
    export LAB_TOOLKIT=$SLURM_CI_TEST_LAB_MODULES/@actions/artifact
    ACTIONS=$BATS_TEST_TMPDIR/actions RUNNERS=()
    mkdir -p "$ACTIONS/owner/slurm-ci/contrib" "${WORKFLOW%/*}"
    ln -s "$SUPPORT_DIR/actions" "$ACTIONS/actions"
    ln -s "$SOURCE_DIR/contrib/action" "$ACTIONS/owner/slurm-ci/contrib/"
    git init -q
}

teardown() {
    local pid
    for pid in "${RUNNERS[@]}"; do
        process_gone "$pid" || kill -KILL "$pid"
    done
    [[ ${BATS_TEST_COMPLETED-} || ! -e ${JOB-}/log ]] || job_log | tail -n 80
    common_teardown
}

# workflow STEP...: a job with a checkout and those steps, each as YAML on one line. All outputs of
# the step with the id `s` become the job's output `s`.
workflow() {
    # shellcheck disable=SC2016
    printf '%s\n' 'jobs:' '  gpu:' '    outputs: {s: "${{ toJSON(steps.s.outputs) }}"}' \
        '    steps:' '    - uses: actions/checkout@v5' "${@/#/    - }" >"$WORKFLOW"
}

# Commits, and makes that push the event.
push() {
    in_workflow push "$(commit_all)" refs/heads/main '{repository: {default_branch: "main"}}'
}

# runner_start [MATRIX [RUNNER-NAME]]: starts the workflow's job. Its folder is then $JOB, and its
# process $RUNNER.
# shellcheck disable=SC2120
runner_start() {
    JOB=$(mktemp -d "$BATS_TEST_TMPDIR/job.XXXXXX")
    python3 "$SUPPORT_DIR/runner_lab.py" "$WORKFLOW" "$JOB" --matrix "${1:-null}" \
        --actions "$ACTIONS" --work "$BATS_TEST_TMPDIR/${2:-login1}" \
        --runner "$(dirname "$(realpath "$(type -P actions-runner)")")/../lib/actions-runner" 3>&- 4>&- &
    RUNNER=$!
    RUNNERS+=("$RUNNER")
}

# runner_ends CONCLUSION: succeeded, failed or canceled.
runner_ends() {
    wait_for 240 process_gone "$RUNNER"
    assert_equal "$(job .conclusion)" "$1"
}

# run_workflow CONCLUSION
run_workflow() {
    runner_start
    runner_ends "$1"
}

# job FILTER: jq -r over {conclusion, outputs, annotations}.
job() {
    jq -r "$1" "$JOB/job.json"
}

step_output() {
    job ".outputs.s | fromjson | .[\"$1\"]"
}

job_log() {
    cut -d ' ' -f 2- "$JOB/log"
}

# GitHub's own command line, with the mock as its proxy to GitHub.
gh_mock() {
    HTTP_PROXY=$MOCK_URL GH_HOST=github.localhost GH_REPO=$GITHUB_REPOSITORY \
        GH_NO_UPDATE_NOTIFIER=1 GH_TELEMETRY=false gh "$@"
}

artifact_names() {
    gh_mock api "repos/{owner}/{repo}/actions/runs/$GITHUB_RUN_ID/artifacts" \
        --jq '[.artifacts[].name] | sort | join(" ")'
}

# uploaded NAME PATH: a file of the archive in that artifact, as `gh` downloads it.
uploaded() {
    local folder
    folder=$(mktemp -d "$BATS_TEST_TMPDIR/uploaded.XXXXXX")
    gh_mock run download "$GITHUB_RUN_ID" --name "$1" --dir "$folder"
    tar -xzOf "$folder/logs.tar.gz" --wildcards "$2"
}

# on_commit NAME...: the state of each of those statuses. A workflow's token makes no check run.
on_commit() {
    local name states=()
    assert_equal "$(mock_state '.checks | length')" 0 || return
    for name; do
        states+=("$(mock_state "[.statuses[] | select(.context == \"$name\").state] | last")")
    done
    echo "${states[*]}"
}
