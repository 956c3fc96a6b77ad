#!/usr/bin/env bats
# Whatever the release stored opens, whole. Each record_ function says what the release did before
# its folders were recorded; the tests go on from there.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/cron
load ../support/released

setup_file() {
    released_setup_file
}

setup() {
    released_setup
    # However old the recordings get, gc leaves them.
    site_file_for_poll "branches: [main], pull-requests: true, url: $PWD" "keep: 36000d"
    write_project
}

# result_of RUN FILTER
result_of() {
    slurm-ci status --json "$1" | jq -r "$2"
}

# statuses_of COMMIT: those that the mock has been sent, each as "CONTEXT: STATE".
statuses_of() {
    mock_state ".statuses[] | select(.sha == \"$1\") | .context + \": \" + .state"
}

# mock_pulls [COMMIT]: the open pull request 7 has that head.
mock_pulls() {
    local pull="{number: 7, state: \"open\", head: {sha: \"${1-}\", repo: {id: 1}},
        base: {ref: \"main\", repo: {id: 1}}}"
    mock_rule "{path: \"/pulls$\", json: [${1:+$pull}]}"
    mock_rule "{path: \"/pulls/7$\", json: $pull}"
}

record_finished() {
    sed -i 's/^        junit: .*/&\n        metrics: {rate: {match: "rate (.*)", better: higher}}/' \
        .slurm-ci.yml
    sed -i '1i echo rate 100' test.sh
    echo junit.xml >.gitignore
    slurm-ci submit --sha "$(commit_all)" --name green -p v100 --gpus-per-node 2
    tests_fail
    sed -i '1i echo rate 50' test.sh
    run -8 slurm-ci submit --sha "$(commit_all)" --artifact junit.xml
    run -8 slurm-ci compare HEAD~1 HEAD --repeat 1
    slurm-ci cancel "$(slurm-ci submit --detach --sbatch=--begin=now+1hour)"
}

@test "finished runs have their results, logs and archives" {
    local folder id
    open_recording finished
    for folder in "$SLURM_CI_HOME"/runs/*; do
        id=${folder##*/}
        slurm-ci status --json "$id" | json_facts "$id"
        slurm-ci logs "$id" 2>&1 | sed "s/^/$id log /"
        run slurm-ci wait "$id"
        echo "$id wait = $status"
        slurm-ci artifacts download "$id" -o "$id" >&2
        find "$id" -type f -exec cksum {} + | sort -k 3
    done >"$HOME/facts"
    slurm-ci artifacts list --json | jq '.artifacts | INDEX(.run)' |
        json_facts artifacts created >>"$HOME/facts"
    assert_recorded_facts finished
    assert_equal "$(mock_requests length)" 0
}

@test "the history outlives its runs" {
    open_recording finished
    rm -r "$SLURM_CI_HOME/runs"
    slurm-ci report --json --since 36000d >"$HOME/report"
    # The release drew runs of every --name as one trend. Each name has its own, and no point is lost.
    [[ ${SLURM_CI_TEST_RECORD-} ]] ||
        assert_equal "$(jq -c '[.trends[] | [.run_name, .points[].value]]' "$HOME/report")" \
            '[[null,50],["green",100]]'
    jq '.trends |= [.[0] + {points: map(.points[])}]' "$HOME/report" |
        json_facts report 'since|until' >"$HOME/facts"
    assert_recorded_facts history
}

# The first job has ended, and nobody has looked. The others are still to be submitted, from the
# stored plan, and each step's verdict hangs on another part of it.
record_unfinished() {
    cat >.slurm-ci.yml <<'YAML'
jobs:
  build:
    prepare: echo prepared >prepared
    steps:
      - run: echo build >>~/ran; cp prepared built; bash test.sh; echo rate 100
        junit: junit.xml
        metrics: {rate: {match: 'rate (.*)', better: higher, tolerance: 10%}}
  test:
    needs: build
    slurm: {partition: v100, gpus-per-node: 2, ntasks: 2, time: 5m}
    setup: 'module() { export LOADED=$2; }'
    modules: [gcc]
    env: {FROM_JOB: job}
    variants: {gcc: {}}
    shards: [fast]
    artifacts: built
    steps:
      - run: |
          echo test >>~/ran
          echo "said $(<built) $LOADED $FROM_JOB $FROM_STEP $FROM_OPTION $SLURM_CI_SHARD_NAME"
        env: {FROM_STEP: step}
      - run: echo rank "$SLURM_PROCID"
        launch: srun
        expect: {values: [{match: 'rank (.*)', min: 0, max: 1, count: 2, distinct: 2}]}
  checked:
    needs: build
    allow-failure: true
    steps:
      - {name: few, run: bash test.sh, junit: junit.xml, expect: {min-tests: 2}}
      - {name: high, run: echo 5, always: true, expect: {values: [{match: '(.+)', max: 4}]}}
      - {name: low, run: echo 5, always: true, metrics: {rate: {match: '(.+)', min: 6}}}
      - {name: slow, run: sleep 600, always: true, timeout: 1s}
YAML
    slurm-ci submit --detach --snapshot --key k --env FROM_OPTION=option >"$HOME/id"
    wait_for 60 queue_is_empty
    has_run 1
}

@test "an unfinished run is found by its key, and carried to its end from its stored plan" {
    open_recording unfinished
    run slurm-ci submit --snapshot --key k --env FROM_OPTION=option
    assert_status 0
    assert_equal "$(count_runs)" 1
    assert_equal "$(<"$HOME/ran")" $'build\ntest'
    assert_contains "$output" "said prepared gcc job step option fast"
    {
        result_of "$(<"$HOME/id")" '.jobs | map({name, verdict, exit_code, gpus, tests, metrics,
            attempts: .attempts | length,
            steps: .steps | map({name, verdict})}) | INDEX(.name)' | json_facts job
        archive_facts "$(result_of "$(<"$HOME/id")" .archive)"
    } >"$HOME/facts"
    assert_recorded_facts unfinished
}

# GitHub has the check run, and failed when it was to get the verdict.
record_pending_report() {
    tests_fail
    mock_rule '{method: "PATCH", has: "conclusion", status: 502}'
    run -8 slurm-ci submit --sha "$(commit_all)"
    save_check
}

save_check() {
    mock_state '.checks[0] | {name, head_sha, external_id, status}' |
        jq -e 'select(.name and .status != "completed")' >"$HOME/check"
}

restore_check() {
    curl -fsS -o /dev/null -H "Authorization: token $GITHUB_TOKEN" \
        -H 'Content-Type: application/json' -d "@$HOME/check" \
        "$MOCK_URL/repos/$GITHUB_REPOSITORY/check-runs"
}

@test "a pending report ends the check run that the release made" {
    open_recording pending_report
    restore_check
    site_file "keep: 36000d"
    wait_for 60 poll_settles
    assert_equal "$(mock_state '.checks[] | .name + " " + .conclusion')" "slurm-ci/suite failure"
    assert_contains "$(mock_state '.checks[0].output')" multiplies
    has_run 1
}

# Jobs and options, however they are spelled, choose a night's series.
nightly() {
    slurm-ci nightly --repo owner/repo -t 7 --env SIZE=small --partition=cpu --sbatch=--nice=1 \
        --min-tests 1 --queue-timeout 1h --accept-metrics "$@" suite
}

record_green_night() {
    mock_repository "$(commit_all)"
    nightly
}

@test "a nightly goes on in the release's series, and knows which commit has passed" {
    open_recording green_night
    mock_repository "$(git rev-parse HEAD)"
    run nightly --verbose
    assert_status 0
    assert_contains "$output" "has passed already"
    has_run 1
}

# A green night, a red one that opened issue 5, and a third whose job has ended uncollected.
record_red_nights() {
    record_green_night
    tests_fail
    commit_all "Multiply faster" >"$HOME/culprit"
    commit_all
    mock_rule '{method: "GET", path: "/issues$", json: []}'
    mock_rule '{method: "POST", path: "/issues$", status: 201, json: {number: 5}}'
    run -8 nightly --issue
    commit_all
    nightly --issue --bisect --detach >"$HOME/id"
    wait_for 60 queue_is_empty
    has_run 3
}

has_bisected() {
    slurm-ci poll && [[ $(mock_requests '.[].json.body') == *"the first bad commit is"* ]]
}

@test "the release's last night is collected and bisected, and its issue kept until a green one" {
    open_recording red_nights
    site_file "keep: 36000d"
    mock_repository "$(git rev-parse HEAD)"
    mock_rule '{path: "/issues/5(/comments)?$", json: {}}'
    wait_for 90 has_bisected
    assert_equal "$(result_of "$(<"$HOME/id")" .verdict)" failed
    assert_contains "$(mock_requests '.[] | select(.path | endswith("/issues/5")).json.body')" \
        "the first bad commit is $(<"$HOME/culprit")"

    tests_pass
    commit_all
    nightly --url "$PWD" --issue
    assert_equal "$(mock_requests 'map(select(.path | endswith("/issues/5")))[-1].json.state')" \
        closed
    assert_equal "$(mock_count POST '/issues$')" 0
}

mock_comment() {
    mock_rule '{path: "/(reactions|permission)$", json: {permission: "write"}}'
    mock_rule '{path: "/issues/comments$", json: $comments}' --slurpfile comments "$HOME/comment"
}

# The head of main has had its run. A push to pull request 7 and a comment on it have been seen,
# but its commit could not be fetched.
record_poll() {
    mock_repository "$(commit_all)"
    mock_pulls
    wait_for 60 poll_settles
    git checkout -qb topic
    jq -n '{id: 1, issue_url: "issues/7", user: {login: "me"}, created_at: (now + 60 | todate),
        body: "/slurm-ci run suite mode=full"}' >"$HOME/comment"
    mock_forget_rules
    mock_comment
    mock_repository "$(git rev-parse main)"
    mock_pulls "$(commit_all)"
    mock_rule '{path: "/issues/7/comments$", json: {}}'
    mv .git "$HOME/away"
    run -125 slurm-ci poll
    mv "$HOME/away" .git
    has_run 1
}

@test "poll starts the requests that the release could not, and repeats nothing" {
    local main topic
    open_recording poll
    main=$(git rev-parse main) topic=$(git rev-parse topic)
    mock_comment
    mock_repository "$main"
    mock_pulls "$topic"
    wait_for 60 poll_settles
    slurm-ci poll
    assert_equal "$(sort "$HOME/ran")" \
        "$(printf '%s\n' "$main smoke" "$topic smoke" "$topic full" | sort)"
    assert_equal "$(count_runs)" 3
    assert_prints_nothing statuses_of "$main"
    assert_equal "$(statuses_of "$topic" | tail -n 1)" "slurm-ci: success"
    assert_equal "$(mock_count POST '/comments/1/reactions$')" 1
}

# Locks. Nobody can tell whether a process on another host lives, so only a lock's age counts.

# age_state AGE: as in "5 minutes".
age_state() {
    find "$SLURM_CI_HOME" -exec touch -h -d "$1 ago" {} +
}

# A pass was killed while it ran a job's `prepare`.
record_locked_poll() {
    add_prepare
    mock_repository "$(commit_all)"
    mock_pulls
    touch "$HOME/hold-prepare"
    slurm-ci poll 3>&- &
    wait_for 60 has_prepared 1
    kill_and_wait $!
    rm "$HOME/hold-prepare"
}

@test "the release's locks on poll and on prepare hold for as long as it would have them" {
    open_recording locked_poll
    mock_repository "$(git rev-parse HEAD)"
    mock_pulls
    age_state "1 minute"
    slurm-ci poll
    assert_equal "$(mock_requests length)" 0

    # The release gives no sign of life while it prepares.
    age_state "5 hours"
    slurm-ci poll
    has_requested GET /branches/main
    has_prepared 1

    age_state "7 hours"
    wait_for 60 poll_settles
    has_prepared 2
    has_run 1
}

record_locked_night() {
    mock_repository "$(commit_all)"
    touch "$HOME/hold"
    slurm-ci nightly 3>&- &
    wait_for 60 has_run 1
    kill_and_wait $!
    rm "$HOME/hold"
    wait_for 60 queue_is_empty
}

@test "the release's lock on a nightly series holds until it is stale" {
    open_recording locked_night
    mock_repository "$(git rev-parse HEAD)"
    age_state "1 minute"
    run slurm-ci nightly
    assert_contains "$output" "nothing was submitted"

    age_state "1 hour"
    run slurm-ci nightly --verbose
    assert_status 0
    assert_contains "$output" "carrying on with run"
    has_run 1
}

# It was killed while it waited for GitHub to take the verdict.
record_locked_report() {
    mock_rule '{method: "PATCH", has: "conclusion", delay: 600, drop: true}'
    slurm-ci submit --sha "$(commit_all)" 3>&- &
    wait_for 60 has_sent_verdict
    kill_and_wait $!
    save_check
}

@test "the release's lock on a run's reports holds until it is stale" {
    open_recording locked_report
    restore_check
    run -0 slurm-ci wait last
    assert_equal "$(mock_count PATCH /check-runs)" 0

    age_state "1 hour"
    run -0 slurm-ci wait last
    assert_equal "$(mock_state '.checks[] | .name + " " + .conclusion')" "slurm-ci/suite success"
}
