# shellcheck shell=bash
# Being a step of a workflow. Load it after common.

# in_workflow EVENT SHA REF [FILTER [JQ-OPTION...]]: the payload is written for jq.
in_workflow() {
    export GITHUB_ACTIONS=true GITHUB_EVENT_NAME=$1 GITHUB_SHA=$2 GITHUB_REF=$3 GITHUB_RUN_ID=77
    export GITHUB_EVENT_PATH=$BATS_TEST_TMPDIR/event.json
    jq -n "${@:5}" "${4:-{\}}" >"$GITHUB_EVENT_PATH"
}

# workflow_output NAME: the runner takes the last value.
workflow_output() {
    sed -n -e "s/^$1=//p" -e "/^$1<</{n;p}" "$GITHUB_OUTPUT" | tail -n 1
}
