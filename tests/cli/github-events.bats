#!/usr/bin/env bats
# Which commit a run tests, and whether it may: on Gitea, and on Octokit's example payloads.

load ../support/common
load ../support/github
load ../support/workflow

# One repository for all: main, the pull request 1 from its own branch, and 2 from a fork.
setup_file() {
    isolate_network gitea webhooks-examples || return 0
    gitea_start
    mock_start
    sandbox_start
    github_setup
    gitea_repo project
    cat >.slurm-ci.yml <<'YAML'
jobs:
  kernels:
    on: {pull_request: {paths: ["src/**"]}, push: {branches: [main], paths: ["src/**"]}}
    steps: [{name: test, run: 'echo "kernels in $SLURM_CI_MODE"; exit "$(cat src/code)"'}]
    modes: {full: {env: {ALL: 1}}}
  manuals:
    on: {pull_request: {paths: ["docs/**"]}, push: {paths: ["docs/**"]}}
    steps: [{name: test, run: echo manuals}]
YAML
    mkdir src docs
    echo 1 >src/code
    FIRST=$(commit_all)
    echo 8 >src/code
    MAIN=$(commit_all)
    gitea_push
    GUEST_TOKEN=$(gitea_user guest)
    fork=$(gitea_fork "$GUEST_TOKEN")
    echo 0 >src/code
    OWN=$(commit_all)
    gitea_push topic
    gitea_pull topic
    echo more >src/more
    FORK=$(commit_all)
    gitea_push topic "$fork"
    gitea_pull guest:topic
    export FIRST MAIN OWN FORK GUEST_TOKEN
}

setup() {
    github_setup
    use_gitea owner/project
    use_mock
    git init -q
    git remote add origin "$GITEA_URL/owner/project.git"
}

# As actions/checkout does it: one commit, without history.
checkout() {
    git fetch -q --depth 1 origin "$1"
    git checkout -q FETCH_HEAD
}

pull_event() {
    in_workflow "$1" "$3" "refs/pull/$2/merge" '{$pull_request}' \
        --argjson pull_request "$(gitea_api GET "/repos/owner/project/pulls/$2")"
}

# comment_event NUMBER TEXT [ACTION]
comment_event() {
    local comment
    comment=$(gitea_comment "$1" "$2")
    COMMENT=$(jq .id <<<"$comment")
    in_workflow issue_comment "$MAIN" refs/heads/main \
        '{$action, $comment, issue: {$number, pull_request: {}}}' \
        --arg action "${3:-created}" --argjson comment "$comment" --argjson number "$1"
}

reactions() {
    gitea_api GET "/repos/owner/project/issues/comments/$COMMENT/reactions" | jq -r '.[]?.content'
}

replies() {
    gitea_api GET "/repos/owner/project/issues/$1/comments" |
        jq -r --arg marker "reply-$COMMENT " '.[].body | select(contains($marker))'
}

assert_skipped() {
    assert_status 0
    assert_contains "$output" "$1"
    assert_equal "$(last_result .verdict)" skipped
    assert_equal "$(mock_count POST '/statuses/|/check-runs')" 0
}

@test "a push runs the jobs whose paths it changed, and its commit goes from pending to failure" {
    checkout main
    in_workflow push "$MAIN" refs/heads/main '{$before, repository: {default_branch: "main"}}' \
        --arg before "$FIRST"
    run slurm-ci submit
    assert_status 8
    assert_equal "$(last_result '[.commit, .branch, .default_branch, .event, .jobs[].name] | join(" ")')" \
        "$MAIN main true push kernels"
    run gitea_statuses "$MAIN"
    assert_contains "${lines[0]}" "slurm-ci/kernels: pending: "
    assert_contains "${lines[-2]}" "slurm-ci/kernels: failure: Failed (test_rc=8)"
    assert_contains "${lines[-1]}" "slurm-ci: failure: Failed (test_rc=8)"
}

@test "every job of the event runs when the changed paths cannot be known" {
    checkout main
    in_workflow push "$MAIN" refs/heads/main '{$before}' --arg before "$FIRST"
    mock_rule '{path: "/compare/", status: 403}'
    run slurm-ci submit --dry-run
    assert_status 0
    assert_contains "$output" kernels
    assert_contains "$output" manuals
}

@test "a pull request tests the merge and reports on its head" {
    checkout topic
    merge=$(git commit-tree -p "$(git fetch -q --depth 1 origin main && echo "$MAIN")" -p "$OWN" \
        -m Merge "$OWN^{tree}")
    git checkout -q "$merge"
    pull_event pull_request 1 "$merge"
    run slurm-ci submit --name merge
    assert_status 0
    assert_equal "$(last_result '[.commit, .pull_request, .default_branch, .jobs[].name] | join(" ")')" \
        "$OWN 1 false kernels"
    assert_contains "$(gitea_statuses "$OWN" | grep ^slurm-ci/ | tail -1)" "slurm-ci/kernels (merge): success: Passed"
    assert_equal "$(mock_count POST "$merge")" 0
}

@test "a merge that is not GitHub's own does not stand for the head" {
    checkout main
    checkout topic
    merge=$(git commit-tree -p "$MAIN" -p "$OWN" -m Merge "$MAIN^{tree}")
    git checkout -q "$merge"
    pull_event pull_request_target 1 "$MAIN"
    run slurm-ci submit --dry-run
    assert_status 64
    assert_contains "$output" "the checkout is at ${merge:0:10};"

    mock_rule '{path: "/pulls/1$", json: ($pull | .merge_commit_sha = $merge)}' --arg merge "$merge" \
        --argjson pull "$(gitea_api GET /repos/owner/project/pulls/1)"
    slurm-ci submit --dry-run
}

@test "the base's checkout is refused for pull_request_target and for a comment, with the cure" {
    checkout main
    pull_event pull_request_target 1 "$MAIN"
    run slurm-ci submit
    assert_status 64
    assert_contains "$output" 'ref: ${{ github.event.pull_request.head.sha }}'

    comment_event 1 '/slurm-ci run'
    run slurm-ci submit
    assert_status 64
    assert_contains "$(replies 1)" 'ref: refs/pull/${{ github.event.issue.number }}/head'
    assert_equal "$(mock_count POST /statuses/)" 0
}

@test "a fork does not run until its whole commit id is named, whatever the event" {
    checkout refs/pull/2/head
    run slurm-ci submit --pr 2
    assert_skipped "--sha $FORK"
    run slurm-ci submit --pr 2 --sha "${FORK:0:12}"
    assert_skipped "--sha $FORK"
    for event in pull_request pull_request_target; do
        pull_event "$event" 2 "$FORK"
        run slurm-ci submit kernels
        assert_skipped "/slurm-ci run sha=$FORK"
    done
    for text in '/slurm-ci run' "/slurm-ci run sha=$OWN"; do
        comment_event 2 "$text"
        run slurm-ci submit
        assert_skipped "/slurm-ci run sha=$FORK"
        assert_equal "$(reactions)" confused
        assert_contains "$(replies 2)" "/slurm-ci run sha=$FORK"
    done
}

@test "a maintainer's comment runs a fork's commit, with its jobs and mode, and gets a reaction" {
    checkout refs/pull/2/head
    comment_event 2 "/slurm-ci run kernels mode=full sha=$FORK"
    slurm-ci submit --dry-run
    assert_prints_nothing reactions
    run slurm-ci submit
    assert_status 0
    assert_contains "$output" "kernels in full"
    assert_equal "$(reactions)" rocket
    assert_contains "$(gitea_statuses "$FORK" | grep ^slurm-ci/ | tail -1)" "slurm-ci/kernels (full): success"
}

@test "a guest's, an edited and an unrelated comment run nothing" {
    checkout refs/pull/2/head
    GITEA_TOKEN=$GUEST_TOKEN comment_event 2 "/slurm-ci run sha=$FORK"
    run slurm-ci submit
    assert_skipped "'guest' has no write permission"
    mock_rule '{path: "/permission$", status: 403}'
    run slurm-ci submit
    assert_status 64
    assert_contains "$output" "cannot look up the rights of 'guest'"

    comment_event 2 "/slurm-ci run sha=$FORK" edited
    run slurm-ci submit
    assert_skipped "only a new comment"
    comment_event 2 "Shall we /slurm-ci run sha=$FORK ?"
    run slurm-ci submit
    assert_skipped "does not start with"
}

@test "a mistyped command gets one reply, though the first answer is lost and the step runs again" {
    checkout topic
    comment_event 1 '/slurm-ci run --script=x'
    mock_rule '{method: "POST", path: "/comments$", times: 1, apply: true, status: 502}'
    run slurm-ci submit
    assert_status 64
    run slurm-ci submit
    assert_status 64
    assert_equal "$(replies 1 | grep -c "cannot use '--script=x'")" 1
}

@test "by hand nothing is posted, and --pr reports only on a clean checkout of its head" {
    checkout main
    unset GITHUB_REPOSITORY
    run slurm-ci submit --pr 1 kernels
    assert_status 64
    assert_contains "$output" "git checkout $OWN"

    checkout topic
    echo 3 >src/code
    run slurm-ci submit --pr 1 kernels
    assert_status 64
    assert_contains "$output" "tracked files differ"
    run slurm-ci submit kernels
    assert_status 3
    assert_equal "$(last_result '[.trigger, .repository, .commit, .default_branch] | join(" ")')" \
        "manual owner/project $OWN false"
    assert_equal "$(mock_count POST .)" 0

    git checkout -q src/code
    slurm-ci submit --pr 1 --name hand kernels
    use_gitea owner/project
    assert_contains "$(gitea_statuses "$OWN" | grep ^slurm-ci/ | tail -1)" "slurm-ci/kernels (hand): success"
}

@test "by hand, only a clean and pushed tip of the default branch counts as that branch" {
    git fetch -q origin
    git remote set-head origin main
    git checkout -q main
    echo 'jobs: {never: {on: manual, steps: [{run: "false"}]}}' >../none.yml
    is_default() {
        rm -f ../result.json
        slurm-ci submit -f ../none.yml --result ../result.json 2>/dev/null
        jq .default_branch ../result.json
    }
    assert_equal "$(is_default)" true
    echo 2 >src/code
    assert_equal "$(is_default)" false
    commit_all
    assert_equal "$(is_default)" false
}

@test "doctor tells a writer's token from a guest's, and leaves nothing behind" {
    token_findings() {
        SLURM_CONF=/dev/null slurm-ci doctor --json --repo owner/project 2>/dev/null |
            jq -c '.checks[] | select(.name == "token")'
    }
    assert_contains "$(token_findings)" "can see the repository, post commit statuses"
    assert_contains "$(GITHUB_TOKEN=$GUEST_TOKEN token_findings)" "cannot post commit statuses"
    assert_equal "$(mock_requests 'map(select(.method != "GET" and .status < 400)) | length')" 0
}

@test "a dispatch's inputs choose the jobs and the mode" {
    checkout main
    in_workflow workflow_dispatch "$MAIN" refs/heads/main '{inputs: {jobs: "kernels", mode: "full"}}'
    run slurm-ci submit --dry-run
    assert_status 0
    assert_contains "$output" "SLURM_CI_MODE=full"
    refute_contains "$output" manuals
}

@test "a dispatch's input that is the workflow's own is refused with its source, and can be ignored" {
    checkout main
    for input in 'jobs: "8"' 'mode: "Debug"' 'mode: "with MPI"'; do
        in_workflow workflow_dispatch "$MAIN" refs/heads/main "{inputs: {$input}}"
        run slurm-ci submit --dry-run --mode full kernels
        assert_status 64
        assert_contains "$output" "the dispatch's input '${input%%:*}'"
        assert_contains "$output" "add --ignore-inputs"
        run slurm-ci submit --dry-run --mode full kernels --ignore-inputs
        assert_status 0
        assert_contains "$output" "SLURM_CI_MODE=full"
    done
    run slurm-ci submit --dry-run --ignore-inputs misspelt
    assert_status 64
    refute_contains "$output" dispatch
}

@test "a schedule runs its own jobs, as the default branch" {
    checkout main
    echo '  nights: {on: [schedule], steps: [{name: test, run: "true"}]}' >>.slurm-ci.yml
    in_workflow schedule "$MAIN" refs/heads/main '{schedule: "17 2 * * *"}'
    slurm-ci submit
    assert_equal "$(last_result '[.commit, .branch, .default_branch, .event, .jobs[].name] | join(" ")')" \
        "$MAIN main true schedule nights"
    assert_contains "$(gitea_statuses "$MAIN" | tail -n 1)" "slurm-ci/nights: success: "
}

@test "a payload that cannot be read is an error, not a run" {
    checkout main
    in_workflow pull_request "$MAIN" refs/pull/1/merge
    run slurm-ci submit
    assert_status 64
    assert_contains "$output" "lacks the pull request's number"
    echo '{"pull_request":' >"$GITHUB_EVENT_PATH"
    run slurm-ci submit
    assert_status 64
    assert_contains "$output" "cannot read the workflow's event"
}

@test "each of Octokit's example payloads gives the commit to report on" {
    rm -rf .git
    unset GITHUB_TOKEN
    mock_rule '{status: 404}'
    echo 'jobs: {never: {on: manual, steps: [{run: "false"}]}}' >.slurm-ci.yml
    other=1111111111111111111111111111111111111111
    # Lines of: the event, GITHUB_SHA, the commit to expect, and the payload.
    jq -r --arg other "$other" '.[] | .name as $name | .examples[] |
        if $name == "push" and (.deleted | not) then [.after, .after]
        elif $name == "pull_request" and (.action | IN("opened", "synchronize", "closed"))
            then [$other, .pull_request.head.sha]
        elif $name == "merge_group" then [.merge_group.head_sha, .merge_group.head_sha]
        elif $name == "workflow_run" then [.workflow_run.head_sha, .workflow_run.head_sha]
        elif $name == "workflow_dispatch" then [$other, $other]
        elif $name == "issue_comment" and .action == "created" then [$other, "null"]
        else empty end + [tojson] | "\($name) \(join(" "))"' \
        "$SLURM_CI_NODE_MODULES/@octokit/webhooks-examples/api.github.com/index.json" >examples
    assert_equal "$(cut -d' ' -f1 examples | sort -u | wc -l)" 6
    export GITHUB_EVENT_PATH=$PWD/event.json
    while read -r name sha expected payload; do
        printf '%s\n' "$payload" >event.json
        GITHUB_EVENT_NAME=$name GITHUB_SHA=$sha slurm-ci submit --result result.json </dev/null
        assert_contains "$(<result.json)" "\"commit\": $([[ $expected == null ]] || echo \")$expected"
    done <examples
}

@test "compare takes a pull request's own commits from a shallow checkout, and keeps one comment" {
    checkout topic
    pull_event pull_request 1 "$OWN"
    for _ in 1 2; do
        run slurm-ci compare --expect red-green --comment
        assert_status 0
    done
    assert_equal "$(last_result '"\(.comparison.base) \(.commit) \([.jobs[].exit_code])"')" "$MAIN $OWN [8,0]"
    run gitea_api GET /repos/owner/project/issues/1/comments
    assert_equal "$(jq '[.[].body | select(contains("red, then green"))] | length' <<<"$output")" 1
}
