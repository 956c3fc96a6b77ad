#!/usr/bin/env bats
# nightly on a plain git remote, with no GitHub.

load ../support/common
load ../support/cron

setup_file() {
    sandbox_start
}

setup() {
    need git jq
    common_setup
    git init -q -b trunk
    write_project
}

teardown() {
    [[ -z ${cron-} ]] || kill "$cron"
    common_teardown
}

nightly() {
    slurm-ci nightly --url "$PWD" "$@"
}

@test "a green night is silent and keeps its archive, and its commit is not run again" {
    head=$(commit_all first)
    run -0 nightly --dry-run -t 7
    assert_contains "$output" "--time=00:07:00"
    assert_equal "$(count_runs)" 0
    run nightly
    assert_no_output
    assert_equal "$(<"$HOME/ran")" "$head full"
    assert_equal "$(last_result '[.verdict, .trigger, .event, .branch, .default_branch] | @tsv')" \
        $'passed\tnightly\tschedule\ttrunk\ttrue'
    assert_contains "$(slurm-ci artifacts list --json)" "$head"
    slurm-ci artifacts download -o "$HOME/logs"
    assert_equal "$(find "$HOME/logs" -name result.json -exec jq -r .commit {} +)" "$head"

    run nightly --verbose --branch trunk
    assert_status 0
    assert_contains "$output" "has passed already"
    assert_equal "$(last_result .verdict)" skipped
    has_run 1
    nightly --force
    has_run 2
}

@test "a red night prints the failed tests and exits with the step's code" {
    tests_fail
    commit_all broken
    run nightly
    assert_status 8
    assert_contains "$output" multiplies
    assert_contains "$output" "off by one"
}

@test "having no job to run, or no way to run it, is an error that names the cure" {
    sed -i 's/^  suite:/&\n    on: {push: }/' .slurm-ci.yml
    commit_all "only for pushes"
    run nightly
    assert_status 64
    assert_contains "$output" "no job of the job file runs on the event 'schedule'"
    run nightly --branch nope
    assert_status 64
    assert_contains "$output" "cannot fetch refs/heads/nope"
    run -64 nightly --issue
    assert_contains "$output" "needs --repo and a token"
    run -64 slurm-ci nightly --url http://me:secret@127.0.0.1:9/r.git
    assert_contains "$output" "credential helper"
    refute_contains "$output" secret
    run -64 slurm-ci nightly
    assert_contains "$output" "--repo OWNER/NAME or --url"
    run env PATH="$BUILD_DIR" slurm-ci nightly --url "$PWD"
    assert_status 64
    assert_contains "$output" "PATH=... with sbatch's folder"
    assert_equal "$(count_runs)" 0
}

@test "an overlapping nightly submits nothing, and a killed one is carried on by the next" {
    tests_fail
    commit_all first
    touch "$HOME/hold"
    slurm-ci nightly --url "$PWD" 3>&- &
    first=$!
    wait_for 60 has_run 1
    run nightly --force
    assert_status 0
    assert_contains "$output" "nothing was submitted"

    kill -KILL "$first"
    wait_for 60 process_gone "$first"
    rm "$HOME/hold"
    run nightly
    assert_status 8
    assert_contains "$output" multiplies
    has_run 1
    assert_equal "$(count_runs)" 1
}

@test "a night that a shutdown interrupted is finished before the newer commit runs" {
    old=$(commit_all first)
    touch "$HOME/hold"
    slurm-ci nightly --url "$PWD" 3>&- &
    first=$!
    wait_for 60 has_run 1
    kill -TERM "$first"
    wait_for 60 process_gone "$first"
    rm "$HOME/hold"
    new=$(commit_all second)
    nightly
    assert_equal "$(jq -r '"\(.commit) \(.verdict)"' "$SLURM_CI_HOME"/history/* | sort)" \
        "$(printf '%s passed\n' "$old" "$new" | sort)"
}

@test "bisect names the first bad commit, past one that does not build" {
    commit_all green
    nightly
    commit_all harmless
    echo false >build.sh
    commit_all "does not build"
    echo true >build.sh
    commit_all "builds again"
    tests_fail
    culprit=$(commit_all "multiply faster")
    commit_all later
    run nightly --bisect
    assert_status 8
    assert_contains "$output" "the first bad commit is $culprit (multiply faster, by Tester)"
    assert_equal "$(last_result '[.trigger, .default_branch] | @tsv')" $'bisect\tfalse'
}

poll_has_said() {
    slurm-ci poll 2>>"$HOME/mail"
    grep -q "$1" "$HOME/mail"
}

@test "poll finishes a detached night, and its bisect blames no commit for the cluster's change" {
    echo "! test -e $HOME/new-driver" >build.sh
    commit_all green
    nightly
    touch "$HOME/new-driver"
    commit_all innocent
    id=$(nightly --detach --bisect)
    wait_for 60 poll_has_said "bisect of suite"
    assert_contains "$(<"$HOME/mail")" "did not pass"
    assert_contains "$(<"$HOME/mail")" "no commit is to blame"
    assert_equal "$(slurm-ci status --json "$id" | jq -r .verdict)" failed
}

@test "as a workflow's step it shows the job and sets the outputs" {
    echo "echo building now" >build.sh
    commit_all first
    GITHUB_ACTIONS=true GITHUB_EVENT_NAME=schedule GITHUB_OUTPUT=$HOME/outputs run nightly
    assert_status 0
    assert_contains "$output" "building now"
    assert_contains "$(<"$HOME/outputs")" passed
}

@test "the real cron mails a red night, and nothing for a green one or for poll" {
    need cron unshare
    ((EUID == 0)) && unshare --mount true || skip "needs root, for cron in a mount namespace"
    commit_all green
    git checkout -qb red
    tests_fail
    commit_all red
    # No job of the machine's own cron runs here, so @reboot means now.
    cat >"$HOME/crontab" <<CRONTAB
PATH=$BUILD_DIR:$(dirname "$(command -v sbatch)"):/usr/bin:/bin
HOME=$HOME
SLURM_CONF=$SLURM_CONF
@reboot slurm-ci nightly --url $PWD --branch trunk && slurm-ci poll && touch green-and-poll
@reboot slurm-ci nightly --url $PWD --branch red
CRONTAB
    unshare --mount "$SUPPORT_DIR/private-cron" "$HOME/crontab" "$HOME/mail" 3>&- &
    cron=$!
    wait_for 60 test -e "$HOME/green-and-poll"
    wait_for 60 grep -qs multiplies "$HOME/mail"
    assert_equal "$(grep -c '^Subject:' "$HOME/mail")" 1
    has_run 2
}
