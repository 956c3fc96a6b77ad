#!/usr/bin/env bats
# A workflow whose cluster is reached over ssh.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/workflow
load ../support/publish
load ../support/ssh

setup_file() {
    isolate_network sshd ssh || return 0
    mock_start
    sandbox_start
    sshd_start
}

setup() {
    github_setup
    use_mock
    ssh_setup
    git init -q
}

@test "the near side reports and writes the step's outputs, and its token never crosses" {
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
    cmp "$(workflow_output report)" <(tar -xzOf "$(workflow_output archive)" report.html)
    assert_contains "$(<"$FAR/seen")" GITHUB_SHA=
    assert_not_in_files "$GITHUB_TOKEN" "$FAR"
}

@test "a report masks --env and has paths as a local one, and wait sends one that is pending" {
    echo 'jobs: {t: {steps: "echo key $KEY in $PWD/src/a.c; exit 2"}}' >.slurm-ci.yml
    in_workflow push "$(commit_all)" refs/heads/main
    GITHUB_TOKEN=ghs_checks
    site_file 'github: {retry-time: 0s}'
    mock_rule '{path: ".", status: 502}'
    KEY=open-sesame run -2 near submit --env KEY
    id=$(far status --json last | jq -r .run)
    said=$output
    mock_reset
    run -2 near wait "$id"
    assert_contains "$(mock_state .checks)" 'key *** in src/a.c'
    assert_contains "$said" "'slurm-ci wait $id --ssh cluster' will try again"
}

@test "runs from several runners add up to the overall status, since the cluster is the site" {
    echo 'jobs: {a: {steps: exit $CODE}, b: {steps: "true"}}' >.slurm-ci.yml
    in_workflow push "$(commit_all)" refs/heads/main
    SLURM_CI_HOME=$HOME/one run -2 near submit a --env CODE=2
    SLURM_CI_HOME=$HOME/two near submit b
    assert_contains "$(mock_page)" "slurm-ci: failure"
    SLURM_CI_HOME=$HOME/three GITHUB_RUN_ID=78 near submit a --env CODE=0
    assert_equal "$(mock_page | paste -sd ,)" "slurm-ci/a: success,slurm-ci/b: success,slurm-ci: success"
}

@test "a connection that stays lost ends the statuses as errors, until wait has the verdict" {
    local ending
    echo "jobs: {a: {steps: 'true'}, b: {needs: a, steps: 'cd $FAR; $GATED'}}" >.slurm-ci.yml
    in_workflow push "$(commit_all)" refs/heads/main
    # Its own process sees the loss; or it is killed, and the action's post step cancels.
    for ending in lost killed; do
        mock_reset
        rm -f "$FAR/go"
        start_watcher submit
        wait_for 90 eval 'mock_page | grep -q "a: success"'
        id=$(far status --json last | jq -r .run)
        : >"$SSH_DIR/authorized"
        [[ $ending == lost ]] && kill -KILL "$(pgrep -P "$WATCHER")" || kill -KILL "$WATCHER"
        wait_for_watcher
        [[ $ending == lost ]] || run -64 near cancel "$id"
        assert_equal "$(mock_page | paste -sd ,)" "slurm-ci/a: success,slurm-ci/b: error,slurm-ci: error"

        authorize ''
        touch "$FAR/go"
        near wait "$id"
        assert_equal "$(mock_page | paste -sd ,)" "slurm-ci/a: success,slurm-ci/b: success,slurm-ci: success"
    done
}

@test "compare leaves its comment from the near side" {
    echo 'jobs: {t: {steps: "true"}}' >.slurm-ci.yml
    base=$(commit_all)
    touch more
    mock_rule '{method: "GET", path: "/comments$", status: 200, json: []}'
    mock_rule '{method: "POST", path: "/comments$", status: 201, json: {id: 1}}'
    in_workflow pull_request "$(commit_all)" refs/pull/1/merge '{repository: {id: 1, full_name: "owner/repo"},
        pull_request: {number: 1, base: {sha: $base, ref: "main", repo: {id: 1, full_name: "owner/repo"}},
        head: {sha: $head, ref: "topic", repo: {id: 1, full_name: "owner/repo"}}}}' \
        --arg base "$base" --arg head "$(git rev-parse HEAD)"
    run -0 near compare "$base" HEAD --comment
    assert_equal "$(mock_count POST '/issues/1/comments$')" 1
}

@test "the far side never reports, though it has a token" {
    echo 'jobs: {t: {steps: "true"}}' >.slurm-ci.yml
    in_workflow push "$(commit_all)" refs/heads/main
    echo "export GITHUB_TOKEN=far-token GITHUB_API_URL=$MOCK_URL" >>"$FAR/.bash_profile"
    id=$(near submit --detach)
    GITHUB_TOKEN=far-token far wait "$id"
    near wait "$id"
    assert_equal "$(mock_page | paste -sd ,)" "slurm-ci/t: success,slurm-ci: success"
    assert_equal "$(mock_requests '[.[].headers.authorization | select(test("far-token"))] | length')" 0
}

@test "the far side's site file publishes and asks for a comment, and the near side links" {
    web_start
    echo 'jobs: {t: {steps: "echo boom; exit 2"}}' >.slurm-ci.yml
    mock_pull "$(commit_all)"
    printf '%s\n' "$(publish_line 'test ! -e $HOME/down')" \
        'repositories: {owner/repo: {comment: on-failure}}' >"$FAR/site.yml"
    echo "export SLURM_CI_CONFIG=$FAR/site.yml" >>"$FAR/.bash_profile"
    touch "$FAR/down"
    GITHUB_TOKEN=ghp_personal-token
    run -2 near submit --pr 7
    id=$(far status --json last | jq -r .run)
    assert_contains "$output" "cannot publish run $id"
    refute_contains "$(mock_state)" "$WWW_URL"
    rm "$FAR/down"
    run -2 near wait "$id"
    assert_equal "$(mock_links)" "slurm-ci/t: $WWW_URL/$id/"
    assert_contains "$(mock_state '.comments[].body')" "($WWW_URL/$id/)"
    assert_contains "$(curl -fsS "$WWW_URL/$id/")" boom
}

@test "an address from the far side is posted only if it is a plain one" {
    head=$(commit_all)
    GITHUB_TOKEN=ghp_personal-token
    names='name: "t", base: "t", group: "t"' ended='state: "finished", verdict: "passed", exit_code: 0, reason: "ok"'
    authorize "command=\"echo; echo slurm-ci serves protocol 1; cat $FAR/frames; cat >/dev/null\""
    answer() {
        frame R "$(jq -cn "{id: \"$1\", spec: {publishes_logs: true,
            plan: {mode: \"smoke\", jobs: [{$names, steps: [{name: \"s\"}]}]}}}")"
        frame S "$(jq -cn --arg url "$2" "{format: 1, run: \"$1\", logs_url: \$url, $ended, jobs: [{$names, $ended}]}")"
        frame U "$2" && frame E '{"status": 0}'
    }
    answer 20260101-000000-aaaa "$WWW_URL/a) @all" >"$FAR/frames"
    run -0 near submit --sha "$head" -- true
    assert_contains "$output" "no usable address"
    assert_equal "$(mock_links)" "slurm-ci/t: "
    assert_not_in_files @all "$SLURM_CI_HOME"
    answer 20260101-000001-aaaa "$WWW_URL/a" >"$FAR/frames"
    run -0 near submit --sha "$head" -- true
    assert_equal "$(mock_links)" "slurm-ci/t: $WWW_URL/a"
}
