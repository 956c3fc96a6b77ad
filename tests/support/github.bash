# shellcheck shell=bash
# Stand-ins for github.com, in a network namespace with loopback alone. Load it after common.
#
#   setup_file() { isolate_network gitea || return 0; gitea_start; sandbox_start; }
#   setup() { github_setup; gitea_repo "r$BATS_TEST_NUMBER"; }

GITEA_URL=http://127.0.0.1:3000
PRISM_URL=http://127.0.0.1:4010
MOCK_URL=http://127.0.0.1:8080
# The same mock as another origin, and with TLS.
MOCK_OTHER_URL=http://127.0.0.1:8081
MOCK_TLS_URL=https://127.0.0.1:8443
export GITEA_URL PRISM_URL MOCK_URL MOCK_OTHER_URL MOCK_TLS_URL

# isolate_network [TOOL...]: the first command of setup_file. It starts the file again inside the
# namespace. Where that is impossible or a tool is missing, it fails as file_needs does.
isolate_network() {
    local enter again
    # shellcheck disable=SC2034
    BATS_NO_PARALLELIZE_WITHIN_FILE=true
    file_needs unshare setpriv ip curl jq git python3 "$@" || return
    if [[ ${NETWORK_ISOLATED-} == "$$" ]]; then
        mkdir -p "$SERVERS_DIR"
        return
    fi

    # Slurm's name look-ups find no IPv4 at all on a host with 127.0.0.1 alone.
    # shellcheck disable=SC2016
    enter=(--net sh -c '(PATH=$PATH:/usr/sbin; ip link set lo up &&
        ip address add 127.0.0.2/8 dev lo) && exec "$@"' sh)
    if ! unshare "${enter[@]}" true 2>/dev/null; then
        # Only root may bring loopback up; a second user namespace gives us our own id back.
        enter=(--map-root-user "${enter[@]}" unshare --map-user="$(id -u)" --map-group="$(id -g)")
        if ! unshare "${enter[@]}" true 2>/dev/null; then
            export MISSING_TOOL="a network namespace"
            return 1
        fi
    fi
    mapfile -d '' again </proc/$$/cmdline
    rm -rf "$BATS_FILE_TMPDIR" "$BATS_FILE_TMPDIR"-*.source_file
    unset http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
    NETWORK_ISOLATED=$$ exec unshare "${enter[@]}" "${again[@]}" >&3 2>&3
}

setup() {
    github_setup
}

# common_setup, a mock that remembers nothing, and a GitHub that refuses connections until
# use_gitea or use_mock.
github_setup() {
    common_setup
    [[ ${NETWORK_ISOLATED-} ]] || { echo "setup_file must call isolate_network" >&2 && return 1; }
    export GITHUB_API_URL=http://127.0.0.1:9 GITHUB_SERVER_URL=http://127.0.0.1:9
    [[ ! -e $SERVERS_DIR/mock.pid ]] || mock_reset
}

server_answers() {
    curl -sS -o /dev/null "$2" 2>/dev/null || process_gone "$(<"$SERVERS_DIR/$1.pid")"
}

# server_start NAME URL COMMAND...: starts a server, and waits until the URL answers.
server_start() {
    "${@:3}" </dev/null >"$SERVERS_DIR/$1.log" 2>&1 3>&- 4>&- &
    echo $! >"$SERVERS_DIR/$1.pid"
    disown $!
    if ! wait_for 120 server_answers "$1" "$2" || process_gone $!; then
        cat "$SERVERS_DIR/$1.log" >&2
        return 1
    fi
}

# Gitea. Its administrator is `owner`, whose token is GITEA_TOKEN.

gitea_start() {
    local home=$SERVERS_DIR/gitea gitea=()
    mkdir -p "$home"
    cat >"$home/app.ini" <<INI
WORK_PATH = $home
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${GITEA_URL##*:}
ROOT_URL = $GITEA_URL/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = $home/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[i18n]
LANGS = en-US
NAMES = English
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = true
[log]
LEVEL = Warn
INI
    # Gitea will not run as root.
    ((EUID != 0)) || gitea=(unshare --map-user=65534 --map-group=65534)
    gitea+=(setpriv --pdeathsig KILL env -i "PATH=$PATH" "HOME=$home" USER=nobody
        gitea -c "$home/app.ini")
    server_start gitea "$GITEA_URL/api/healthz" "${gitea[@]}" web
    GITEA_TOKEN=$("${gitea[@]}" admin user create --admin --username owner --password password \
        --email owner@example.invalid --must-change-password=false --access-token |
        grep -oE '[0-9a-f]{40}')
    export GITEA_TOKEN
}

# gitea_api METHOD PATH [JSON]: prints the reply. Set GITEA_TOKEN to be someone else.
gitea_api() {
    local reply
    if ! reply=$(curl -sS --fail-with-body -X "$1" -H "Authorization: token $GITEA_TOKEN" \
        -H 'Content-Type: application/json' ${3:+--data-binary "$3"} "$GITEA_URL/api/v1$2"); then
        echo "$1 $2: $reply" >&2
        return 1
    fi
    printf '%s\n' "$reply"
}

# gitea_user NAME: makes a user with no rights on owner's repositories, and prints their token.
gitea_user() {
    gitea_api POST /admin/users "$(jq -n --arg name "$1" '{username: $name, password: "password",
        email: "\($name)@example.invalid", must_change_password: false}')" >/dev/null
    curl -fsS -u "$1:password" -H 'Content-Type: application/json' \
        -d '{"name": "test", "scopes": ["all"]}' "$GITEA_URL/api/v1/users/$1/tokens" | jq -r .sha1
}

# use_gitea [OWNER/NAME]: points slurm-ci at Gitea, with owner's token.
use_gitea() {
    export GITHUB_API_URL=$GITEA_URL/api/v1 GITHUB_SERVER_URL=$GITEA_URL GITHUB_TOKEN=$GITEA_TOKEN
    export GITHUB_REPOSITORY=${1:-${GITHUB_REPOSITORY-}}
}

# gitea_repo NAME [private]: makes the empty repository owner/NAME, the working folder a clone of it
# on branch main, and calls use_gitea. The functions below act on GITHUB_REPOSITORY.
gitea_repo() {
    gitea_api POST /user/repos "$(jq -n --arg name "$1" --arg kind "${2-}" \
        '{name: $name, default_branch: "main", private: ($kind == "private")}')" >/dev/null
    git init -q -b main
    git remote add origin "$GITEA_URL/owner/$1.git"
    use_gitea "owner/$1"
}

gitea_knows() {
    [[ $(gitea_api GET "/repos/$1/branches/$2" 2>/dev/null | jq -r .commit.id) == "$3" ]]
}

# gitea_push [BRANCH [OWNER/NAME]]: forces HEAD onto that branch (default main), there or in a fork.
gitea_push() {
    local branch=${1:-main} repository=${2:-$GITHUB_REPOSITORY} remote=origin
    [[ -z ${2-} ]] || remote=$GITEA_URL/$2.git
    git -c "http.extraHeader=Authorization: token $GITEA_TOKEN" push -qf "$remote" \
        "HEAD:refs/heads/$branch" >&2
    wait_for 60 gitea_knows "$repository" "$branch" "$(git rev-parse HEAD)"
}

# gitea_fork TOKEN: forks the repository as that user, and prints the fork's OWNER/NAME.
gitea_fork() {
    GITEA_TOKEN=$1 gitea_api POST "/repos/$GITHUB_REPOSITORY/forks" '{}' | jq -er .full_name
}

# gitea_pull [USER:]BRANCH: opens a pull request against main, and prints its number.
gitea_pull() {
    gitea_api POST "/repos/$GITHUB_REPOSITORY/pulls" \
        "$(jq -n --arg head "$1" '{head: $head, base: "main", title: $head}')" | jq -er .number
}

# gitea_comment NUMBER TEXT: prints the new comment's JSON.
gitea_comment() {
    gitea_api POST "/repos/$GITHUB_REPOSITORY/issues/$1/comments" \
        "$(jq -n --arg body "$2" '{$body}')"
}

# gitea_statuses COMMIT: every status so far as a line "CONTEXT: STATE: DESCRIPTION", oldest first.
gitea_statuses() {
    gitea_api GET "/repos/$GITHUB_REPOSITORY/statuses/$1?limit=50" |
        jq -r 'sort_by(.id)[] | "\(.context): \(.status): \(.description)"'
}

gitea_runner_call() {
    curl -fsS -H 'Content-Type: application/json' -d "$2" "${@:3}" \
        "$GITEA_URL/api/actions/runner.v1.RunnerService/$1"
}

gitea_fetch_task() {
    gitea_runner_call FetchTask '{}' -H "x-runner-uuid: $1" -H "x-runner-token: $2" |
        jq -e .task.context >"$SERVERS_DIR/task.json"
}

# Commits and pushes a workflow, takes its job as a runner would, and exports what an action gets:
# ACTIONS_RUNTIME_TOKEN, ACTIONS_RESULTS_URL, GITHUB_RUN_ID and GITHUB_SHA.
gitea_runtime() {
    local token runner
    token=$(gitea_api POST "/repos/$GITHUB_REPOSITORY/actions/runners/registration-token" |
        jq -er .token)
    runner=$(gitea_runner_call Register "$(jq -n --arg token "$token" \
        '{name: "test", $token, labels: ["self-hosted"], version: "v0"}')")
    mkdir -p .gitea/workflows
    echo '{on: push, jobs: {test: {runs-on: self-hosted, steps: [{run: "true"}]}}}' \
        >.gitea/workflows/runtime.yml
    GITHUB_SHA=$(commit_all "Start a workflow run")
    gitea_push main
    wait_for 60 gitea_fetch_task "$(jq -r .runner.uuid <<<"$runner")" \
        "$(jq -r .runner.token <<<"$runner")"
    ACTIONS_RUNTIME_TOKEN=$(jq -er .gitea_runtime_token "$SERVERS_DIR/task.json")
    GITHUB_RUN_ID=$(jq -er .run_id "$SERVERS_DIR/task.json")
    export ACTIONS_RUNTIME_TOKEN ACTIONS_RESULTS_URL=$GITEA_URL/ GITHUB_RUN_ID GITHUB_SHA
}

# Prism, which checks requests against GitHub's own description of its API.

# prism_start PATH...: serves those paths of the description, as in /repos/{owner}/{repo}/issues.
prism_start() {
    python3 "$SUPPORT_DIR/cut_openapi.py" \
        "$SLURM_CI_NODE_MODULES/@octokit/openapi/generated/api.github.com.json" "$@" \
        >"$SERVERS_DIR/openapi.json"
    server_start prism "$PRISM_URL/" setpriv --pdeathsig KILL "$SLURM_CI_NODE_MODULES/.bin/prism" \
        mock --multiprocess=false -h 127.0.0.1 -p "${PRISM_URL##*:}" "$SERVERS_DIR/openapi.json"
}

# What Prism has against the requests that the mock has served since the last call.
prism_refusals() {
    curl -fsS "$MOCK_URL/_mock/prism"
}

# The mock. mock_github.py says what it can do.

# mock_start [OPTION...]
mock_start() {
    server_start mock "$MOCK_URL/_mock/requests" setpriv --pdeathsig KILL \
        python3 -B "$SUPPORT_DIR/mock_github.py" "$@"
}

# Points slurm-ci at the mock. After gitea_repo it keeps the token and the repository, and the mock
# hands on to Gitea whatever no rule answers.
use_mock() {
    if [[ $GITHUB_API_URL == "$GITEA_URL"/* ]]; then
        export GITHUB_API_URL=$MOCK_URL/api/v1
    else
        export GITHUB_API_URL=$MOCK_URL GITHUB_SERVER_URL=$MOCK_URL
        export GITHUB_TOKEN=mock-secret-token GITHUB_REPOSITORY=owner/repo
    fi
}

# mock_rule FILTER [JQ-OPTION...]: adds a rule, written for jq, as in '{path: "/x$", status: 502}'.
mock_rule() {
    local rule
    rule=$(jq -n "${@:2}" "$1") && curl -fsS --data-binary @- "$MOCK_URL/_mock/rules" <<<"$rule"
}

# Forgets the rules; mock_reset forgets the requests and the state too.
mock_forget_rules() {
    curl -fsS -X DELETE "$MOCK_URL/_mock/rules"
}

mock_reset() {
    curl -fsS -X DELETE "$MOCK_URL/_mock/all"
}

# mock_requests [FILTER]: jq -r over the array of requests, each with method, path, query, port,
# headers (in lower case), json, size, time and the status that it got.
mock_requests() {
    local requests
    requests=$(curl -fsS "$MOCK_URL/_mock/requests") && jq -r "${1:-.}" <<<"$requests"
}

# mock_count METHOD PATTERN: how many requests had that method and a path that matches.
mock_count() {
    mock_requests . | jq --arg method "$1" --arg pattern "$2" \
        'map(select(.method == $method and (.path | test($pattern)))) | length'
}

# mock_state [FILTER]: jq -r over {checks, statuses, comments}, as they stand.
mock_state() {
    local state
    state=$(curl -fsS "$MOCK_URL/_mock/state") && jq -r "${1:-.}" <<<"$state"
}

# mock_page: what the commit's page shows, as sorted lines "NAME: STATE" and "NAME: check CONCLUSION".
mock_page() {
    mock_state '(.statuses | INDEX(.context)[] | "\(.context): \(.state)"),
        (.checks | INDEX(.name)[] | "\(.name): check \(.conclusion // .status)")' | LC_ALL=C sort
}
