#!/usr/bin/env bats
# Whatever was written against the release keeps working. Each test notes facts about the program,
# which must include those that the same test noted about the release.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/cron
load ../support/action
load ../support/released

# The keys whose values differ from run to run, or are prose.
VARYING='run|commit|base|command|created|finished|archive|path|id|slurm_id|nodes|bytes'
VARYING+='|.*seconds|submitted|started|reason'

setup_file() {
    released_setup_file node
}

setup() {
    released_setup
    site_file 'targets: {v100: {slurm: {partition: v100}}}'
}

# What the release shipped for users to copy or to name, and what its `init` wrote.
record_files() {
    local kind
    cp -r "$RELEASE_DIR"/source/contrib/{examples,action} .
    cp "$RELEASE_DIR/source/contrib/demo-project/.slurm-ci.yml" demo.yml
    for kind in cmake make pytest; do
        slurm-ci init --kind "$kind" --target v100 --force
        mv .slurm-ci.yml "init-$kind.yml"
    done
    mkdir -p "$SLURM_CI_HOME"
}

# A project with a job that passes, one in variants and shards, and one that fails.
write_suite() {
    cat >.slurm-ci.yml <<'YAML'
jobs:
  build:
    target: v100
    slurm: {gpus-per-node: 1, time: 5m}
    prepare: echo prepared
    steps:
      - name: configure
        run: echo note >"$SLURM_CI_OUT/note.txt"; mkdir -p made; touch made/file
      - name: build
        run: cat rate
        metrics: {rate: {match: 'rate (.*)', better: higher, tolerance: 10%}}
    artifacts: made/**
    modes: {full: {env: {SIZE: large}}}
  env:
    setup: export FROM_SETUP=setup
    env: {FROM_JOB: job}
    variants: {gcc: {env: {FROM_VARIANT: variant}}}
    shards: [fast]
    steps:
      - run: env | grep -E '^(CI|FROM_.*|SLURM_CI_.*|HOME|PATH)=' | sort >"$SLURM_CI_OUT/env.txt"
        env: {FROM_STEP: step}
  test:
    needs: build
    steps:
      - {name: unit tests, run: bash test.sh, junit: junit.xml}
      - {name: never, run: 'true'}
      - {name: tidy, run: 'true', always: true}
YAML
    echo rate 100 >rate
    tests_fail
}

# output_facts LABEL: of the file GITHUB_OUTPUT.
output_facts() {
    sed -E "s/^(run|result|archive|job_id)=.+/\\1/
        s/^(artifact_name=.*)-[0-9]{6}-[a-z0-9]{4}\$/\\1-TAG/
        s/=/ = /; s/^/$1 /" "$GITHUB_OUTPUT"
}

# sbatch_facts LABEL ARG...: the options that `submit ARG...` would give to sbatch, for each job.
sbatch_facts() {
    slurm-ci submit --dry-run "${@:2}" | awk -v label="$1" '
        /^# Job .* is submitted with/ { job = $3 }
        /^# sbatch / {
            for (i = 3; i <= NF && $i !~ /^--job-name=/; i++) print label, job, $i
            found = 1
        }
        END { exit !found }'
}

@test "every command takes the release's options, long and short" {
    local command words
    slurm-ci --help | sed -nE '/^Commands:/,/^$/s/^  (\S+( \S+)?)  .*/\1/p' >commands
    while read -r command; do
        echo "$command:"
        # shellcheck disable=SC2086
        slurm-ci $command --help | sed -nE "/^Examples:/,\$d
            s/^  (-., |    )(--[a-z-]+)/\\1\\2/; T; s/^ +//
            s/ DURATION( .*)?\$/=1s/; s/(--[a-z-]+) \\S.*/\\1=1/; s/(--[a-z-]+)  .*/\\1/
            s/^(-.), (--[^=]*)(.*)/\\2\\3\\n$command: \\1 = \\2/; s/^/$command: /p"
    done <commands >"$HOME/facts"
    assert_recorded_facts options

    sed -n 's/:$//p' "$RECORDINGS/options.txt" >commands
    while read -r command; do
        mapfile -t words < <(sed -n "s/^$command: --/--/p" "$RECORDINGS/options.txt")
        # shellcheck disable=SC2086
        slurm-ci $command "${words[@]}" --help >/dev/null
    done <commands
}

@test "options and #SBATCH lines ask Slurm for what they did" {
    printf '%s\n' '#!/bin/bash' '#SBATCH -p gpu -N 2 --gres=gpu:4' '#SBATCH --time=1-0' true >job.sh
    {
        sbatch_facts short -p gpu -A ci -q low -t 20 -N 2 -n 8 -c 4 -C big -- true
        sbatch_facts long --target v100 --time 1h30m --ntasks-per-node 4 --mem 8G \
            --gpus-per-node v100:4 --sbatch=--exclusive --sbatch=--signal=TERM@60 -- true
        sbatch_facts gres --gres gpu:v100:2 -- true
        sbatch_facts script --script job.sh -N 3
    } >"$HOME/facts"
    assert_recorded_facts sbatch-options
}

@test "the release's job files and site files give the same jobs" {
    local file
    open_recording files
    cp "$SOURCE_DIR"/tests/data/released/every-*-key.yml .
    export SLURM_CI_CONFIG=$PWD/examples/config.yml
    for file in examples/*/.slurm-ci.yml demo.yml init-*.yml every-job-key.yml; do
        [[ $file != every-* ]] || SLURM_CI_CONFIG=$PWD/every-site-key.yml
        slurm-ci check --offline --json --file "$file" | json_facts "$file" notes
        sbatch_facts "$file" --file "$file"
    done >"$HOME/facts"
    assert_recorded_facts job-files
}

# status_fact LABEL COMMAND...
status_fact() {
    run "${@:2}"
    echo "$1: status = $status"
}

# verdict_fact LABEL ARG...: of `slurm-ci ARG...`.
verdict_fact() {
    status_fact "$1" slurm-ci "$2" --result "$1.json" "${@:3}"
    echo "$1: result = $(jq -r '"\(.verdict) \(.exit_code)"' "$1.json")"
}

@test "each verdict has the release's exit status" {
    local id
    printf '%s\n' 'jobs:' '  slow: {on: manual, steps: [{run: sleep 600, timeout: 1s}]}' \
        '  allowed: {on: manual, allow-failure: true, steps: exit 3}' >.slurm-ci.yml
    id=$(slurm-ci submit --detach --sbatch=--begin=now+1hour -- true)
    {
        verdict_fact passed submit -- true
        verdict_fact failed submit -- sh -c 'exit 8'
        verdict_fact signal submit -- sh -c 'kill -KILL $$'
        verdict_fact check submit --junit none.xml --min-tests 1 -- true
        verdict_fact allowed submit allowed
        verdict_fact timeout submit slow
        verdict_fact infrastructure submit --sbatch=--begin=now+1hour --queue-timeout 1s -- true
        status_fact cancel slurm-ci cancel "$id"
        verdict_fact cancelled wait "$id"
        status_fact refused slurm-ci submit -p nowhere -- true
        status_fact 'bad option' slurm-ci submit --no-such-option
        status_fact 'no such run' slurm-ci status 1999
        status_fact 'no such artifact' slurm-ci artifacts download nothing
        status_fact 'bad job file' slurm-ci check --file "$SLURM_CI_CONFIG"
        in_workflow push "$(commit_all)" refs/heads/main
        verdict_fact skipped submit
    } >"$HOME/facts"
    assert_recorded_facts exit-statuses
}

@test "a workflow's run has the release's outputs, result, archive, variables and checks" {
    write_suite
    in_workflow push "$(commit_all)" refs/heads/main '{repository: {default_branch: "main"}}'
    export GITHUB_OUTPUT=$HOME/outputs
    FROM_SHELL=shell run slurm-ci submit --mode full --name leg --env FROM_OPTION=option \
        --env FROM_SHELL --result "$HOME/result.json" --archive "$HOME/logs.tar.gz"
    assert_status 8
    {
        output_facts output
        jq '.jobs[].notes |= type' "$HOME/result.json" | json_facts result.json "$VARYING"
        archive_facts "$HOME/logs.tar.gz"
        tar -xzOf "$HOME/logs.tar.gz" --wildcards '*/out/env.txt' |
            sed -E 's/^(SLURM_CI_(RUN|OUT)|PATH)=.+/\1/; s/=/ = /; s/^/variable /'
        # A branch rule takes a status of the name as it takes a check run.
        mock_page | sed -E 's/^(.*): (check )?/check \1 = /'
        slurm-ci status --json | jq '.runs[].jobs |= map({name})' | json_facts status "$VARYING"
        slurm-ci artifacts list --json | json_facts artifacts "$VARYING|name"
    } >"$HOME/facts"
    assert_recorded_facts workflow-run
}

@test "a comparison has the release's result and archive" {
    write_suite
    commit_all
    echo rate 50 >rate
    tests_pass
    commit_all
    {
        status_fact compare slurm-ci compare HEAD~1 HEAD --expect red-green --repeat 1 test \
            --result "$HOME/result.json" --archive "$HOME/logs.tar.gz"
        jq '{verdict, comparison, jobs: [.jobs[] | {name, side, verdict}]}' "$HOME/result.json" |
            json_facts result.json base
        archive_facts "$HOME/logs.tar.gz"
    } >"$HOME/facts"
    assert_recorded_facts comparison
}

# What the action in ACTION_DIR declares, and what comes of each of its inputs.
action_facts() {
    local id
    awk '/^[a-z]/ { section = $1 } /^  [a-z]/ && section ~ /puts:/ { print section, name = $1 }
        /^    default:/ { $1 = "="; print section, name, $0 }' "$ACTION_DIR/action.yml"
    mkdir project
    (cd project && write_suite)
    # The mock has no artifact service, so the upload's arguments are only parsed.
    cat >program <<'SH'
#!/bin/bash
echo "$GITHUB_TOKEN" >~/token
[[ $1 == artifacts ]] || exec slurm-ci "$@"
slurm-ci "$@" --help >/dev/null && printf '%s\n' "$@" >~/upload && echo '{}'
SH
    chmod +x program

    in_workflow push "$(commit_all)" refs/heads/main
    action_setup jobs=build mode=full target=v100 name=leg key=k artifact-name=logs \
        retention-days=3 upload=true detach=false subcommand=submit "args=--env 'A=b c' -t 7" \
        token=given working-directory=project "program=$PWD/program"
    status_fact jobs action_main
    output_facts jobs
    echo "token = $(<"$HOME/token")"
    last_result '{name, mode, jobs: [.jobs[] | {name, target}]}' | json_facts jobs
    status_fact post action_post
    sed -E 's/^[0-9]{8}-.*/RUN/; s/^/upload /' "$HOME/upload"

    action_setup 'command=exit 8' detach=true upload=false
    status_fact detach action_main
    status_fact 'post after detach' action_post
    id=$(workflow_output run)
    status_fact command slurm-ci wait "$id"
}

@test "the action takes the release's inputs" {
    [[ ! ${SLURM_CI_TEST_RECORD-} ]] || ACTION_DIR=$RELEASE_DIR/source/contrib/action
    action_facts >"$HOME/facts"
    assert_recorded_facts action
}

@test "the release's action, which a workflow pins, works with this program" {
    open_recording files
    ACTION_DIR=$PWD/action
    action_facts >"$HOME/facts"
    assert_recorded_facts action
}
