# shellcheck shell=bash
# Starts the action's steps as GitHub's runner does.

# shellcheck source=tests/support/workflow.bash
source "$SUPPORT_DIR/workflow.bash"

ACTION_DIR=$SOURCE_DIR/contrib/action

# action_setup [INPUT=VALUE...]: a fresh workflow job whose step has those inputs.
action_setup() {
    local pair name
    RUNNER_TEMP=$(mktemp -d "$BATS_TEST_TMPDIR/runner.XXXXXX")
    export RUNNER_TEMP GITHUB_ACTIONS=true GITHUB_OUTPUT=$RUNNER_TEMP/output
    export GITHUB_STATE=$RUNNER_TEMP/state GITHUB_STEP_SUMMARY=$RUNNER_TEMP/summary
    touch "$GITHUB_OUTPUT" "$GITHUB_STATE" "$GITHUB_STEP_SUMMARY"
    ACTION_INPUTS=()
    for pair; do
        name=${pair%%=*}
        ACTION_INPUTS+=("INPUT_${name^^}=${pair#*=}")
    done
}

action_main() {
    env "${ACTION_INPUTS[@]}" node "$ACTION_DIR/main.mjs"
}

# Starts the main step, whose process is then $! and whose output goes to $RUNNER_TEMP/log.
action_start() {
    env "${ACTION_INPUTS[@]}" node "$ACTION_DIR/main.mjs" >"$RUNNER_TEMP/log" 2>&1 3>&- 4>&- &
}

action_post() {
    local state
    mapfile -t state <"$GITHUB_STATE"
    env "${ACTION_INPUTS[@]}" "${state[@]/#/STATE_}" node "$ACTION_DIR/post.mjs"
}
