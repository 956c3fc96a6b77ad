#!/usr/bin/env bats
# Check runs and statuses, on a mock. Prism checks each test's requests against GitHub's OpenAPI file.

load ../support/common
load ../support/github
load ../support/workflow
load ../support/publish

setup_file() {
    isolate_network prism openssl || return 0
    local repository='/repos/{owner}/{repo}'
    openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=github.test \
        -addext subjectAltName=DNS:github.test -keyout "$SERVERS_DIR/key.pem" -out "$SERVERS_DIR/ca.pem"
    cat "$SERVERS_DIR/key.pem" "$SERVERS_DIR/ca.pem" >"$SERVERS_DIR/tls.pem"
    prism_start "$repository/check-runs" "$repository/check-runs/{check_run_id}" \
        "$repository/commits/{ref}/check-runs" "$repository/statuses/{sha}" \
        "$repository/commits/{ref}/statuses" "$repository/installation" \
        "$repository/issues/{issue_number}/comments" "$repository/issues/comments/{comment_id}" \
        '/app/installations/{installation_id}/access_tokens'
    mock_start --tls "$SERVERS_DIR/tls.pem" --app-key "$SERVERS_DIR/key.pem"
    sandbox_start
}

setup() {
    github_setup
    use_mock
    GITHUB_TOKEN=ghs_checks
    site_file 'github: {retry-time: 0s}'
    git init -q
    COMMIT=$(commit_all)
    in_workflow push "$COMMIT" refs/heads/main
}

teardown() {
    common_teardown && { [[ ${MISSING_TOOL-} ]] || assert_prints_nothing prism_refusals; }
}

# These two leave out the overall status, which is for github-overall.bats.
check_states() {
    mock_state '.checks[] | select(.name != "slurm-ci") | "\(.name): \(.conclusion // .status)"'
}

status_states() {
    mock_state '.statuses[] | select(.context | contains("/")) | "\(.context): \(.state)"'
}

check_title_has() {
    mock_state '.checks[].output.title' | grep -q "$1"
}

write_failing_tests() {
    cat >report.xml <<'XML'
<testsuite><testcase name="gemm" file="src/gemm.cu" line="12"><failure message="off by 1e-3"/>
</testcase><testcase name="axpy"/></testsuite>
XML
    echo 'cp report.xml out.xml; exit 8' >test.sh
}

# A run that never starts, for tests that are about the requests alone.
submit_pending() {
    [[ ${GITHUB_TOKEN-} != ghs_checks ]] || GITHUB_TOKEN=ghs_workflow
    slurm-ci submit --detach --sbatch=--begin=now+1hour "$@" -- true
}

@test "Prism finds a request that GitHub's description does not allow" {
    curl -fsS -H 'Authorization: token any' -H 'Content-Type: application/json' \
        -d '{"state": "splendid"}' "$MOCK_URL/repos/owner/repo/statuses/$COMMIT"
    assert_contains "$(prism_refusals)" "POST /repos/owner/repo/statuses/$COMMIT: 422"
}

@test "each group gets one check run with its verdict, and the token is nowhere to be found" {
    write_failing_tests
    cat >.slurm-ci.yml <<'YAML'
jobs:
  unit:
    prepare: env
    steps: [{name: test, run: sh test.sh, junit: out.xml}]
  sharded:
    shards: 2
    steps: [{name: test, run: 'env; grep -ahos "ghs_once[0-9]*" /proc/[0-9]*/cmdline || true'}]
  later:
    needs: [unit]
    steps: [{name: test, run: "true"}]
YAML
    export GITHUB_TOKEN=ghs_once$$_checks
    run slurm-ci submit --archive logs.tar.gz
    assert_status 8
    refute_contains "$output" "$GITHUB_TOKEN"
    assert_equal "$(check_states)" "slurm-ci/unit: failure
slurm-ci/sharded: success
slurm-ci/later: cancelled"
    assert_equal "$(mock_requests 'map(select(.status >= 400 and (.path | test("statuses") | not))) | length')" 0
    assert_equal "$(mock_state '.checks[0] | .head_sha, .details_url')" "$COMMIT
$MOCK_URL/owner/repo/actions/runs/77"
    assert_contains "$(mock_state '.checks[0].output.summary')" 'test_rc=8'
    assert_equal "$(mock_state '.checks[0].annotations[] | "\(.path):\(.start_line) \(.message)"')" \
        "src/gemm.cu:12 off by 1e-3"
    assert_not_in_files "$GITHUB_TOKEN" "$SLURM_CI_HOME" logs.tar.gz

    before=$(mock_requests length)
    run -8 slurm-ci wait last
    assert_equal "$(mock_requests length)" "$before"
}

@test "no value of --env and no path is posted, also by a later process" {
    cat >test.sh <<'SH'
echo "key $KEY, in $PWD/src/a.cu and /lustre/proj42/lib/b.so; $SLURM_CI_OUT"
echo "<testsuite><testcase name='t $KEY' file='a.cu' line='1'>
    <failure message='bad $KEY in /lustre/proj42/c.h'/></testcase></testsuite>" >out.xml
SH
    unset GITHUB_ACTIONS GITHUB_EVENT_NAME
    COMMIT=$(commit_all)
    for GITHUB_TOKEN in ghs_any ghp_personal; do
        mock_rule '{status: 429}'
        KEY='s3cr*t_|pw' run -1 slurm-ci submit --sha "$COMMIT" --env KEY --junit out.xml -- sh test.sh
        assert_prints_nothing find "$SLURM_CI_HOME" -name env
        mock_forget_rules
        run -1 slurm-ci wait last
    done
    posted=$(mock_requests '.[].json | .. | strings')
    for text in s3cr proj42 "$BATS_TEST_TMPDIR"; do
        refute_contains "$posted" "$text"
    done
    assert_contains "$(mock_state '.checks[0].output.summary')" "key ***, in src/a.cu and .../b.so"
    assert_equal "$(mock_state '.checks[0].annotations[].message')" "bad *** in .../c.h"
    assert_contains "$(mock_state '.statuses[-1].description')" "t ***"
    assert_not_in_files s3cr "$SLURM_CI_HOME"/runs/*/run.json
}

@test "some of a job's shards do not pass for the whole job" {
    echo 'jobs: {unit: {shards: 3, steps: [{run: exit $((SLURM_CI_SHARD == 1))}]}}' >.slurm-ci.yml
    slurm-ci submit unit/0 unit/2
    assert_equal "$(check_states)" "slurm-ci/unit (only 0 2): success"
}

@test "a queued job shows Slurm's reason, and a signal ends its check as cancelled" {
    slurm-ci submit --sbatch=--begin=now+1hour -- true >log 2>&1 3>&- &
    wait_for 60 check_title_has "Queued: "
    assert_equal "$(check_states)" "slurm-ci/test: queued"
    kill -INT $!
    kill -TERM $! || true
    wait_for_exit $!
    assert_status 130
    assert_equal "$(check_states)" "slurm-ci/test: cancelled"
}

@test "a running job is in progress, and a job that is lost with its node is no failure" {
    slurm-ci submit --infra-retries 0 --sbatch=--nodelist=cpu2 -- sleep 600 >log 2>&1 3>&- &
    wait_for 60 check_title_has Running
    assert_equal "$(check_states)" "slurm-ci/test: in_progress"
    scontrol update nodename=cpu2 state=down reason=test
    wait_for_exit $!
    assert_status 125
    assert_equal "$(check_states)" "slurm-ci/test: action_required"
    check_title_has "Cluster fault"
}

@test "a comparison is one check, in which a red base is no failure" {
    write_failing_tests
    echo 'jobs: {unit: {steps: [{name: test, run: sh test.sh, junit: out.xml}]}}' >.slurm-ci.yml
    base=$(commit_all)
    echo 'echo "<testsuite><testcase name=\"gemm\"/></testsuite>" >out.xml' >test.sh
    in_workflow push "$(commit_all)" refs/heads/main
    run slurm-ci compare "$base" HEAD --expect red-green
    assert_status 0
    assert_equal "$(check_states)" "slurm-ci/compare: success"
    assert_equal "$(mock_state '.checks[0] | .head_sha, (.annotations | length)')" "$GITHUB_SHA
0"
}

@test "a request that Slurm refuses leaves nothing pending" {
    echo 'jobs: {a: {steps: [{run: "true"}]},
        b: {needs: [a], slurm: {constraint: nonesuch}, steps: [{run: "true"}]}}' >.slurm-ci.yml
    run slurm-ci submit
    assert_status 64
    assert_equal "$(check_states | tail -1)" "slurm-ci/b: action_required"
    assert_equal "$(mock_state '[.checks[].status] | unique[]')" completed
}

@test "lost replies double neither the check run nor its annotations" {
    write_failing_tests
    mock_rule '{method: "POST", path: "/check-runs", times: 1, apply: true, drop: true}'
    mock_rule '{method: "PATCH", has: "annotations", times: 1, apply: true, status: 502}'
    run slurm-ci submit --junit out.xml -- sh test.sh
    assert_status 8
    refute_contains "$output" "cannot report"
    assert_equal "$(check_states)" "slurm-ci/test: failure"
    assert_equal "$(mock_state '.checks[0].annotations | length')" 1
}

@test "a personal token gets commit statuses, each once, through 5xx and lost replies" {
    export GITHUB_TOKEN=ghp_personal
    unset GITHUB_ACTIONS GITHUB_EVENT_NAME
    mock_rule '{method: "POST", path: "/statuses/", times: 1, status: 503}'
    mock_rule '{method: "POST", path: "/statuses/", has: "success", times: 1, apply: true, drop: true}'
    run slurm-ci submit --sha "$COMMIT" --name 'übung 🚀' -- true
    assert_status 0
    refute_contains "$output" "cannot report"
    assert_equal "$(status_states | grep -v pending)" "slurm-ci/test (übung ?): success"
    assert_equal "$(mock_count POST /check-runs)" 1
}

@test "a read-only token costs one warning, and the verdict and the archive stand" {
    mock_rule '{status: 403, headers: {"X-Accepted-GitHub-Permissions": "statuses=write"},
        json: {message: "Resource not accessible by integration"}}'
    run slurm-ci submit --archive logs.tar.gz -- sh -c 'exit 3'
    assert_status 3
    assert_equal "$(grep -c 'cannot report' <<<"$output")" 1
    assert_contains "$output" "the token needs statuses=write"
    tar -tzf logs.tar.gz >/dev/null
    assert_prints_nothing ls "$SLURM_CI_HOME/active"
}

@test "when GitHub hangs, the verdict stands, and two later processes deliver it once" {
    mock_rule '{delay: 600, drop: true}'
    run slurm-ci submit -- true
    assert_status 0
    assert_equal "$(grep -c 'cannot report' <<<"$output")" 1
    assert_prints_nothing check_states

    mock_forget_rules
    GITHUB_API_URL=$MOCK_OTHER_URL slurm-ci wait last
    assert_prints_nothing check_states
    mock_rule '{method: "POST", delay: 0.3}'
    slurm-ci wait last 3>&- &
    slurm-ci wait last
    wait $!
    assert_equal "$(check_states)" "slurm-ci/test: success"
    assert_prints_nothing ls "$SLURM_CI_HOME/active"
}

@test "a report that comes late outlives gc, and does not replace a newer run's" {
    for GITHUB_TOKEN in ghs_checks ghp_personal; do
        mock_reset
        mock_rule '{status: 429}'
        run -0 slurm-ci submit -- true
        assert_contains "$output" "will try again"
        slurm-ci gc --keep 0s
        late=$(ls "$SLURM_CI_HOME/active")
        mock_forget_rules
        run -1 slurm-ci submit -- false
        slurm-ci wait "$late"
        assert_equal "$({ check_states && status_states; } | grep -v pending)" "slurm-ci/test: failure"
        assert_prints_nothing ls "$SLURM_CI_HOME/active"
    done
}

@test "an older run's end is posted only when the newer run has been cancelled" {
    GITHUB_TOKEN=ghs_workflow
    first=$(submit_pending)
    second=$(submit_pending)
    third=$(submit_pending)
    slurm-ci cancel "$first"
    assert_equal "$(status_states | uniq)" "slurm-ci/test: pending"
    slurm-ci cancel "$third"
    slurm-ci cancel "$second"
    assert_equal "$(status_states | grep -c error)" 2
}

@test "a process that is killed while it reports blocks nobody and doubles nothing" {
    mock_rule '{method: "POST", path: "/check-runs", times: 1, apply: true, delay: 600}'
    slurm-ci submit --sbatch=--begin=now+1hour -- true >log 2>&1 3>&- &
    wait_for 60 check_title_has .
    kill -KILL $!
    wait $! || true
    slurm-ci cancel last
    assert_equal "$(check_states)" "slurm-ci/test: cancelled"
}

@test "a run that outlives its workflow's token gets statuses, which another token can end" {
    submit_pending
    assert_equal "$(status_states | uniq)" "slurm-ci/test: pending"
    unset GITHUB_TOKEN
    echo ghp_personal >"$HOME/token"
    site_file 'github: {token-file: ~/token}'
    slurm-ci cancel last
    assert_equal "$(status_states | tail -1)" "slurm-ci/test: error"
    assert_equal "$(mock_requests '.[-1].headers.authorization')" "Bearer ghp_personal"
}

@test "both rate limits are waited out when short, and not knocked on again when long" {
    submit_pending
    mock_rule '{times: 1, status: 403, headers: {"Retry-After": "1"}}'
    mock_rule '{times: 1, status: 403,
        headers: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}}'
    slurm-ci cancel last
    assert_equal "$(mock_requests 'map(select(.status == 403)) | length') $(status_states | tail -1)" \
        "2 slurm-ci/test: error"

    submit_pending
    mock_reset
    mock_rule '{status: 403, json: {message: "You have exceeded a secondary rate limit"}}'
    run slurm-ci cancel last
    assert_status 0
    assert_contains "$output" "rate limit reached"
    assert_equal "$(mock_requests length)" 1
}

@test "a redirect keeps the method, and the token stays with its origin" {
    path=/repos/owner/moved/statuses/$COMMIT
    mock_rule '{method: "POST", path: "/repo/", status: 307, headers: {Location: $path}}' --arg path "$path"
    mock_rule '{path: "/moved/", times: 1, status: 307, headers: {Location: $url}}' \
        --arg url "$MOCK_OTHER_URL$path"
    submit_pending
    assert_equal "$(mock_requests 'map(select(.method == "POST"))[:3][] |
        "\(.method) \(.port) \(.headers.authorization)"')" \
        "POST 8080 Bearer $GITHUB_TOKEN
POST 8080 Bearer $GITHUB_TOKEN
POST 8081 null"
    slurm-ci cancel last
}

@test "changed files are read page by page, but not from another host" {
    echo 'jobs: {last: {on: {pull_request: {paths: [f249]}}, steps: [{run: "true"}]},
        other: {on: {pull_request: {paths: [g]}}, steps: [{run: "true"}]}}' >.slurm-ci.yml
    pull='{number: 1, head: {$sha, repo: {id: 1}}, base: {ref: "main", repo: {id: 1}}}'
    in_workflow pull_request "$COMMIT" refs/pull/1/merge "{pull_request: $pull}" --arg sha "$COMMIT"
    mock_rule '{path: "/files$", times: 3, json: [range(250) | {filename: "f\(.)"}]}'
    mock_rule '{path: "/files$", json: [], headers: {Link: "<\(env.MOCK_OTHER_URL)/2>; rel=\"next\""}}'
    mock_rule "{path: \"/pulls/1$\", json: $pull}" --arg sha "$COMMIT"
    run -0 slurm-ci submit --dry-run
    assert_contains "$output" SLURM_CI_JOB=last
    refute_contains "$output" SLURM_CI_JOB=other

    run -0 slurm-ci submit --dry-run
    assert_contains "$output" SLURM_CI_JOB=other
    assert_equal "$(mock_requests 'map(.port) | unique | join(" ")')" 8080
}

@test "a reply past the size limit, or one that is no JSON, is an error that says so" {
    unset GITHUB_ACTIONS GITHUB_EVENT_NAME
    truncate -s 33M huge
    mock_rule '{times: 1, $file}' --arg file "$PWD/huge"
    mock_rule '{body: "<html>Sign in to the campus network</html>"}'
    run slurm-ci submit --pr 1 -- true
    assert_status 64
    assert_contains "$output" "larger than 32 MiB"
    run slurm-ci submit --pr 1 -- true
    assert_status 64
    assert_contains "$output" "is no JSON"
}

@test "an App signs in, waits out a new token's 401, and renews one that is refused or expires" {
    site_file "github: {app-id: 42, key-file: $SERVERS_DIR/key.pem}"
    echo 'jobs: {a: {steps: [{run: "true"}]}, b: {steps: [{run: "true"}]}}' >.slurm-ci.yml
    unset GITHUB_TOKEN
    mock_rule '{path: "/access_tokens$", times: 1, status: 201,
        json: {token: "ghs_short", expires_at: (now + 60 | todate)}}'
    mock_rule '{path: "/check-runs$", times: 1, status: 401}'
    run -0 slurm-ci submit --detach --sbatch=--begin=now+1hour
    refute_contains "$output" "cannot report"
    assert_equal "$(mock_requests 'map(select(.path | test("/commits/")))[:3][] |
        "\(.headers.authorization[7:16]) \(.status)"')" "ghs_short 200
ghs_app1_ 401
ghs_app1_ 200"

    mock_rule '{path: "/access_tokens$", times: 1, status: 201, json: {token: "ghs_app_revoked"}}'
    slurm-ci cancel last
    assert_equal "$(mock_page)" "slurm-ci/a: check cancelled
slurm-ci/b: check cancelled
slurm-ci: error"
    assert_not_in_files ghs_ "$SLURM_CI_HOME"
}

# On a busy machine a report may run out of time in silence, and is then left to poll.
has_said() {
    grep -qF "$1" said || slurm-ci poll 2>>said
    grep -qF "$1" said
}

@test "an Enterprise Server is reached through a proxy, once its private CA is named" {
    unset GITHUB_API_URL GITHUB_SERVER_URL SSL_CERT_FILE CURL_CA_BUNDLE
    export https_proxy=$MOCK_OTHER_URL
    echo ghs_site >"$HOME/token"
    site_file 'github: {server-url: "https://github.test", token-file: ~/token}'
    # Outside a workflow, so with the site file's credentials.
    unset GITHUB_ACTIONS GITHUB_EVENT_NAME GITHUB_TOKEN
    submit_pending --sha "$COMMIT" 2>said
    wait_for 60 has_said github.ca-file
    assert_equal "$(mock_count POST .)" 0

    site_file "github: {server-url: 'https://github.test', token-file: ~/token,
        ca-file: $SERVERS_DIR/ca.pem}"
    slurm-ci cancel last
    assert_equal "$(mock_requests '.[0] | "\(.method) \(.path)"')" "CONNECT github.test:443"
    assert_equal "$(mock_requests 'map(select(.json))[-1] | "\(.port) \(.json.conclusion)"')" "8443 cancelled"
}

comments() {
    mock_state '.comments | "\(length): \(.[0].body)"'
}

@test "one comment follows a pull request: a failure, then only its cure, and never an older run" {
    web_start
    # shellcheck disable=SC2016
    site_file 'github: {retry-time: 0s}' 'repositories: {owner/repo: {comment: on-failure}}' \
        "$(publish_line 'test -e $HOME/works')"
    # shellcheck disable=SC2016
    printf '%s\n' 'jobs:' '  b: {steps: "true"}' '  a:' '    retries: 1' '    steps: |' \
        '      if ((CODE == 0)) && mkdir ~/tried; then exit 1; fi' \
        '      echo "$PWD/x.c:1:5: error: $KEY \`\`\` @all"; exit $CODE' >.slurm-ci.yml
    GITHUB_TOKEN=ghs_workflow
    commit_all && in_pull_workflow
    slurm-ci submit b
    assert_equal "$(comments)" "0: null"
    run -2 slurm-ci submit a --env CODE=2 --env KEY=open-sesame
    old=$(slurm-ci status --json last | jq -r .run)
    assert_contains "$(comments)" "has failed on $GITHUB_SHA. [The workflow's run]($MOCK_URL/owner/repo/actions/runs/77)"
    assert_contains "$(comments)" $'````text\nx.c:1:5: error: *** ``` @all'
    assert_contains "$(comments)" $'Failed\n\n```` x.c:1:5: error: *** ``` @all ````\n'
    refute_contains "$(comments)" "$PWD"

    commit_all && in_pull_workflow
    slurm-ci submit b
    assert_contains "$(comments)" "has failed"
    slurm-ci submit a --env CODE=0
    cured=$(comments)
    assert_contains "$cured" "passes now, on $GITHUB_SHA, but 1 is flaky: 'a' passed only on a retry."
    # The old run comes back with its link, and its commit is even the head again.
    touch "$HOME/works"
    mock_pull "$(git rev-parse HEAD^)"
    slurm-ci wait --report-only "$old"
    # This one is newer, but not of the head.
    run -2 slurm-ci submit a --env CODE=2
    assert_equal "$(comments)" "$cured"
    assert_equal "$(mock_state '.comments | length')" 1
}

@test "a comment that GitHub drops stays pending, one that it forbids does not, and check runs get the link" {
    web_start
    site_file 'github: {retry-time: 0s}' 'repositories: {owner/repo: {comment: on-failure}}' "$(publish_line)"
    unset GITHUB_ACTIONS GITHUB_EVENT_NAME GITHUB_RUN_ID
    mock_pull "$COMMIT"
    mock_rule '{method: "POST", path: "/comments$", status: 502}'
    run -2 slurm-ci submit --pr 7 -- sh -c 'exit 2'
    id=$(ls "$SLURM_CI_HOME/active")
    assert_equal "$(mock_state '.checks[] | "\(.conclusion) \(.details_url)"')" "failure $WWW_URL/$id/"
    mock_pull "$COMMIT"
    slurm-ci wait --report-only "$id"
    assert_contains "$(comments)" "($WWW_URL/$id/)"
    mock_rule '{path: "/comments$", status: 403, json: {message: "no right"}}'
    run -2 slurm-ci submit --pr 7 -- sh -c 'exit 2'
    assert_contains "$output" "cannot comment on pull request 7"
    assert_prints_nothing ls "$SLURM_CI_HOME/active"
}
