#!/usr/bin/env bats
# The site's `publish` when things go wrong, and what `artifacts` finds through statuses. Gitea has
# the whole story in without-runner.bats, and the comment is in github-reports.bats.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/cron
load ../support/workflow
load ../support/publish

setup_file() {
    isolate_network || return 0
    mock_start
    web_start
    sandbox_start
}

setup() {
    github_setup
    use_mock
    GITHUB_TOKEN=ghp_personal-token
    git init -q
    echo 'jobs: {t: {steps: "echo boom; install -m 700 /dev/null $SLURM_CI_OUT/x; exit ${CODE:-0}"}}' >.slurm-ci.yml
    head=$(commit_all)
    commit_url=$MOCK_URL/owner/repo/commit/$head
}

last_id() {
    slurm-ci status --json last | jq -r .run
}

@test "a run on a commit is published once, readable and without the token; a private one is not" {
    site_file "$(publish_line 'env >>$HOME/env')"
    slurm-ci submit
    [[ ! -e $HOME/env ]]

    umask 077
    COPY="Bearer $GITHUB_TOKEN" OTHER=kept run -2 slurm-ci submit --sha "$head" --env CODE=2
    id=$(last_id)
    assert_contains "$output" "are at $WWW_URL/$id/"
    assert_equal "$(mock_links)" "slurm-ci/t: $WWW_URL/$id/"
    assert_equal "$(mock_page)" "slurm-ci/t: failure"
    cmp <(curl -fsS "$WWW_URL/$id/") "$SLURM_CI_HOME/runs/$id/report.html"
    assert_prints_nothing find "$WWW/$id" -type d ! -perm 755 -o -type f ! -perm 644
    assert_not_in_files "$GITHUB_TOKEN" "$HOME/env"
    assert_equal "$(slurm-ci status --json "$id" | jq -r .logs_url)" "$WWW_URL/$id/"
    assert_equal "$(jq -r .logs_url "$SLURM_CI_HOME/history/$id.json")" "$WWW_URL/$id/"
    [[ ! -e $SLURM_CI_HOME/runs/$id/publish/files ]]

    posts=$(mock_count POST .)
    run -2 slurm-ci wait "$id"
    assert_equal "$(grep -c OTHER=kept "$HOME/env") $(mock_count POST .)" "1 $posts"
    assert_prints_nothing ls "$SLURM_CI_HOME/active"

    site_file "$(publish_line)" 'repositories: {Owner/Repo: {publish: false}}'
    slurm-ci submit --sha "$head"
    [[ ! -e $WWW/$(last_id) ]]
}

@test "a command that fails changes no verdict and leaves no link, and its late success only adds one" {
    site_file "$(publish_line 'cat $HOME/works')"
    run -2 slurm-ci submit --sha "$head" --env CODE=2
    old=$(last_id)
    assert_contains "$output" "cannot publish run $old: 'publish.run' exited with 1: cat: "
    assert_equal "$(mock_page) $(mock_links)" "slurm-ci/t: failure slurm-ci/t: $commit_url"
    run -0 slurm-ci submit --sha "$head"
    new=$(last_id)
    run -0 slurm-ci poll
    assert_no_output
    assert_equal "$(ls "$SLURM_CI_HOME/active")" "$(ls "$SLURM_CI_HOME/runs")"

    touch "$HOME/works"
    slurm-ci wait --report-only "$new"
    wait_for 60 poll_settles
    [[ -e $WWW/$old/logs.tar.gz ]]
    assert_equal "$(mock_page) $(mock_links)" "slurm-ci/t: success slurm-ci/t: $WWW_URL/$new/"
}

@test "a command that hangs holds up neither the verdict nor poll, and is ended at its time limit" {
    hang='sleep 600 & echo $! >$HOME/pid; wait'
    site_file_for_poll "branches: [main], url: $PWD" "$(publish_line "$hang")"
    mock_rule '{path: "/repo(/issues/comments)?$", json: []}'
    mock_rule "{path: \"/repo/branches/main$\", json: {commit: {sha: \"$head\"}}}"
    has_begun() { slurm-ci poll && [[ -s $HOME/pid ]]; }
    wait_for 60 has_begun
    pid=$(<"$HOME/pid")
    slurm-ci poll
    assert_equal "$(mock_page | paste -sd ,) $(mock_links)" \
        "slurm-ci/t: success,slurm-ci: success slurm-ci/t: ,slurm-ci: "
    assert_equal "$(<"$HOME/pid")" "$pid"
    run -1 process_gone "$pid"

    # The owner of the lock is the process that we have started.
    site_file_for_poll "branches: [main], url: $PWD" "$(publish_line "$hang" 'timeout: 1s')"
    owner=$(cut -d ' ' -f 4 "$SLURM_CI_HOME"/runs/*/publish/lock)
    kill -KILL "$owner"
    wait_for 60 process_gone "$pid"
    run -0 slurm-ci wait last
    assert_contains "$output" "'publish.run' did not finish in 1"
    process_gone "$(<"$HOME/pid")"

    site_file_for_poll "branches: [main], url: $PWD" "$(publish_line)"
    wait_for 60 poll_settles
    assert_equal "$(mock_links)" "slurm-ci/t: $WWW_URL/$(last_id)/,slurm-ci: $WWW_URL/$(last_id)/"
}

@test "a workflow's statuses keep the link to its run, unless it has detached" {
    site_file "$(publish_line)"
    in_workflow push "$head" refs/heads/main
    slurm-ci submit
    [[ -e $WWW/$(last_id)/index.html ]]
    workflow=$MOCK_URL/owner/repo/actions/runs/77
    assert_equal "$(mock_links)" "slurm-ci/t: $workflow,slurm-ci: $workflow"
    id=$(slurm-ci submit --detach)
    slurm-ci wait "$id"
    assert_equal "$(mock_links)" "slurm-ci/t: $WWW_URL/$id/,slurm-ci: $WWW_URL/$id/"
}

# link_to URL: a status of the head.
link_to() {
    curl -fsS -o /dev/null -H "Authorization: Bearer $GITHUB_TOKEN" -H 'Content-Type: application/json' \
        -d "{\"state\": \"failure\", \"context\": \"slurm-ci/t\", \"target_url\": \"$1\"}" \
        "$MOCK_URL/repos/owner/repo/statuses/$head"
}

download() {
    slurm-ci artifacts download --repo owner/repo --pr 7 "$@"
}

@test "--pr takes the newest of what the statuses link to: a comment's workflow run, or published logs" {
    mock_pull "$head" 2
    mock_rule '{path: "/actions/runs$", json: {workflow_runs: []}}'
    run -1 download
    echo workflow >log
    python3 -m zipfile -c up.zip log
    mock_rule '{path: "/runs/88/artifacts$", json: {total_count: 1, artifacts: [{id: 5, name: "up",
        created_at: "2026-01-02T00:00:00Z", workflow_run: {id: 88, head_sha: ("a" * 40)}}]}}'
    mock_rule "{path: \"/artifacts/5/zip$\", file: \"$PWD/up.zip\"}"
    link_to "$MOCK_URL/owner/repo/actions/runs/88#slurm-ci:stamp"
    link_to "$MOCK_URL/owner/repo/actions/runs/89" # which has been deleted
    link_to "$WWW_URL/home-page"
    download -o alone
    link_to "$WWW_URL/20260101-000000-gone"
    run -0 download
    assert_contains "$output" "'up', from a fork,"
    assert_equal "$(<up/log)" workflow
    run -1 download 20260101
    assert_contains "$output" "20260101-000000-gone/logs.tar.gz is not there"

    id=20260103-000000-good
    mkdir "$WWW/$id"
    echo published >log
    tar czf "$WWW/$id/logs.tar.gz" log
    link_to "$WWW_URL/$id/report.html"
    download --max-gib 1
    assert_equal "$(<"repo-$id/log")" published
    assert_equal "$(slurm-ci artifacts list --repo owner/repo --sha "$head" --json |
        jq -r '[.artifacts[].name] | join(" ")')" "repo-$id up repo-20260101-000000-gone"
    assert_equal "$(grep "$id" "$SERVERS_DIR/web.log")" "/$id/logs.tar.gz 200 anonymous"

    tar czPf "$WWW/$id/logs.tar.gz" --transform 's,^,../,' log
    run -1 download -o sub/bad
    assert_contains "$output" "leads out of the folder"
    [[ ! -e sub/log && ! -e sub/bad ]]
}
