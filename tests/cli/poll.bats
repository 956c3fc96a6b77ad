#!/usr/bin/env bats
# poll when things go wrong, and when nothing happens. The mock stands in for GitHub here, since
# Gitea fails on no request and sends no ETag; without-runner.bats has Gitea.

load ../support/common
load ../support/github
load ../support/cron

setup_file() {
    isolate_network || return 0
    mock_start
    sandbox_start
}

setup() {
    github_setup
    use_mock
    git init -q
    mock_rule '{path: "/repo(/issues/comments)?$", json: []}'
}

# Commits the working folder, and makes that the head of main.
push_to_main() {
    mock_rule "{path: \"/repo/branches/main$\", json: {commit: {sha: \"$(commit_all)\"}}}"
}

# The statuses of HEAD in that context, oldest first, each as "STATE: DESCRIPTION".
head_statuses() {
    mock_state ".statuses[] | select(.sha == \"$(git rev-parse HEAD)\" and .context == \"$1\") |
        .state + \": \" + .description"
}

@test "passes that are killed at any moment start each run once" {
    site_file_for_poll "branches: [main], url: $PWD"
    write_project
    push_to_main
    # With --foreground it waits for the death; a pass that is still dying has the turn.
    for ((ms = 10; ms < 30000; ms += 10 + ms / 8)); do
        if timeout --foreground -s KILL "${ms}e-3" slurm-ci poll; then
            break
        fi
    done
    wait_for 60 poll_settles
    slurm-ci status
    has_run 1
    assert_equal "$(find "$SLURM_CI_HOME/runs" -name run.json | wc -l)" 1
}

@test "poll --for sees a chain through, and holds up no later pass" {
    site_file_for_poll "branches: [main], url: $PWD"
    cat >.slurm-ci.yml <<'END'
jobs:
  a: {steps: 'echo >>~/ran; while [ -e ~/hold ]; do sleep 0.1; done'}
  b: {needs: a, steps: echo >>~/ran}
END
    touch "$HOME/hold"
    push_to_main
    run -0 slurm-ci poll --for 1s
    wait_for 60 has_lines "$HOME/ran" 1
    stand_in squeue <<<'echo >>~/asked; exec "$real" "$@"'
    SLURM_CI_BACKEND=commands start_watcher poll --for 10m
    wait_for 60 has_lines "$HOME/asked" 2

    mock_forget_rules
    mock_rule '{path: "/repo(/issues/comments)?$", json: []}'
    push_to_main
    run -0 slurm-ci poll --verbose --for 10m
    assert_contains "$output" 'started run'
    assert_contains "$output" 'an earlier pass still moves the runs on'
    rm "$HOME/hold"
    wait_for_watcher
    assert_status 0
    has_run 4
    assert_prints_nothing ls "$SLURM_CI_HOME/active"
    assert_contains "$(head_statuses slurm-ci | tail -n 1)" success
    # Looking at the files takes twenty turns a second; these are a few for each job's end.
    (($(wc -l <"$HOME/asked") < 50))
}

@test "a broken job file fails its commit once, whatever else is wrong" {
    site_file "repositories:" "  owner/missing: {branches: [main]}" \
        "  owner/repo: {branches: [gone, main], url: $PWD}"
    echo "jobs: {suite: {step: []}}" >.slurm-ci.yml
    mock_forget_rules
    mock_rule '{path: "/repo$", json: {}}'
    mock_rule '{path: "/comments$", status: 403, json: {message: "no right"}}'
    push_to_main
    run slurm-ci poll
    assert_status 125
    assert_contains "$output" "owner/missing: "
    assert_contains "$output" "the branch 'gone'"
    assert_contains "$output" "cannot read the comments"
    assert_contains "$(head_statuses slurm-ci)" "failure: cannot read '.slurm-ci.yml'"
    run -125 slurm-ci poll
    assert_equal "$(head_statuses slurm-ci | wc -l)" 1
}

@test "a commit that cannot be fetched is tried again, and runs once it can" {
    site_file_for_poll "branches: [main], url: $HOME/remote"
    write_project
    push_to_main
    run slurm-ci poll
    assert_status 125
    assert_contains "$(head_statuses slurm-ci)" "error: Could not start: cannot fetch"
    ln -s "$PWD" "$HOME/remote"
    wait_for 60 poll_settles
    assert_contains "$(head_statuses slurm-ci | tail -n 1)" "success: "
}

@test "a spent budget holds a run back and says so, and paths choose the jobs" {
    site_file_for_poll "branches: [main], pull-requests: true, url: $PWD" "limits: {gpu-hours-per-day: 0.5}"
    write_project "partition: v100, gpus-per-node: 4"
    printf '%s\n' "  manual:" "    on: {pull_request: {paths: [doc/**]}}" \
        "    steps: [{name: spell, run: 'true'}]" >>.slurm-ci.yml
    push_to_main
    git checkout -qb topic
    echo ": faster" >build.sh
    mock_rule "{path: \"/pulls$\", json: [{number: 7, state: \"open\",
        head: {sha: \"$(commit_all)\", repo: {id: 1}}, base: {ref: \"main\", repo: {id: 1}}}]}"
    touch "$HOME/hold"
    slurm-ci poll
    slurm-ci poll
    assert_equal "$(count_runs)" 1
    assert_contains "$(head_statuses slurm-ci)" "pending: Held back: the site's gpu-hours-per-day"
    assert_equal "$(head_statuses slurm-ci | wc -l)" 1
    rm "$HOME/hold"
    wait_for 60 poll_settles
    assert_contains "$(head_statuses slurm-ci | tail -n 1)" "success: "
    assert_equal "$(last_result '[.pull_request, .jobs[].name] | @tsv')" $'7\tsuite'
}

@test "a detached submit gets its check from a later pass" {
    write_project
    touch "$HOME/hold"
    slurm-ci submit --detach --sha "$(commit_all)"
    rm "$HOME/hold"
    wait_for 60 poll_settles
    assert_equal "$(mock_state '.checks[] | .name + " " + .conclusion')" "slurm-ci/suite success"
}

@test "a nightly that a workflow detaches gets statuses, which the site's token can end" {
    write_project
    commit_all
    touch "$HOME/hold"
    GITHUB_ACTIONS=true slurm-ci nightly --repo owner/repo --url "$PWD" --detach
    rm "$HOME/hold"
    GITHUB_TOKEN=ghp_personal wait_for 60 poll_settles
    assert_equal "$(mock_state '.checks | length')" 0
    assert_contains "$(head_statuses 'slurm-ci/suite (full)' | tail -n 1)" "success: "
}

@test "a comment runs the jobs of issue_comment, and a second pull request of the commit keeps the verdict" {
    site_file_for_poll "pull-requests: true, url: $PWD"
    echo 'jobs: {asked: {on: [issue_comment], steps: [{run: "true"}]}}' >.slurm-ci.yml
    head=$(commit_all)
    pull="{number: 7, state: \"open\", head: {sha: \"$head\", repo: {id: 2}},
        base: {ref: \"main\", repo: {id: 1}}}"
    mock_rule '{path: "/pulls$", json: []}'
    slurm-ci poll
    mock_forget_rules
    mock_rule "{path: \"/pulls$\", json: [$pull]}"
    mock_rule "{path: \"/pulls/7$\", json: $pull}"
    mock_rule '{path: "/(reactions|permission)$", json: {permission: "write"}}'
    mock_rule "{path: \"/comments$\", json: [{id: 1, issue_url: \"issues/7\", user: {login: \"me\"},
        created_at: (now + 60 | todate), body: \"/slurm-ci run sha=$head\"}]}"
    wait_for 60 poll_settles
    assert_contains "$(head_statuses slurm-ci | tail -n 1)" "success: "

    mock_forget_rules
    mock_rule "{path: \"/pulls$\", json: [$pull, $pull + {number: 8}]}"
    mock_rule '{path: "/comments$", json: []}'
    slurm-ci poll
    assert_contains "$(head_statuses slurm-ci | tail -n 1)" "success: "
}

@test "an idle pass over 200 pull requests is conditional, and asks Slurm nothing" {
    site_file_for_poll "pull-requests: true"
    pulls='[range(1; 201) | {number: ., state: "open", base: {ref: "main", repo: {id: 1}},
        head: {sha: ("a" * 37 + "\(. + 100)"), repo: {id: 2}}}]'
    mock_rule "{path: \"/pulls\$\", json: $pulls}"
    slurm-ci poll
    assert_equal "$(mock_state '.statuses | length')" 200
    asked=$(mock_requests length)
    before=$(controller_requests)
    slurm-ci poll
    assert_equal "$(controller_requests)" "$before"
    assert_equal "$(mock_requests ".[$asked:] | map(.status) | tojson")" "[304,304,304,304]"

    # A list that has lost an item makes nothing happen twice.
    mock_forget_rules
    mock_rule "{path: \"/pulls\$\", times: 2, json: ${pulls}[1:]}"
    mock_rule "{path: \"/pulls\$\", json: $pulls}"
    mock_rule "{path: \"/pulls/1\$\", json: ${pulls}[0]}"
    mock_rule '{path: "/comments$", json: []}'
    slurm-ci poll
    slurm-ci poll
    assert_equal "$(mock_state '.statuses | length')" 200
}
