#!/usr/bin/env bats
# Secrets reach the job, and nothing that leaves the run's folder has them.
# shellcheck disable=SC2016

load ../support/common
load ../support/github
load ../support/cron
load ../support/ssh
load ../support/terminal

setup_file() {
    file_needs sshd ssh python3 || return 0
    isolate_network || return 0
    mock_start
    sandbox_start
    sshd_start
}

setup() {
    github_setup
    export TOKEN=tok_zq1zq2zq3zq4zq5zq6zq7zq8zq9 ODD=$'zqit\'s <zq>&"zq" \\zq\nsecond zq line'
}

# A job that leaks in every way that we know of.
write_leaky_job() {
    cat >leak.sh <<'SH'
printf 'split %s' "${TOKEN:0:17}"
sleep 0.4
echo "${TOKEN:17} end"
(set -x && : "$ODD" "$TOKEN")
declare -p ODD
printf '%q\n' "$ODD"
echo "$ODD"
echo "size ${#TOKEN} $TOKEN$(printf '%0110d' 0) speed=$TOKEN"
python3 - <<'PY'
import os, xml.etree.ElementTree as tree
token, odd = os.environ["TOKEN"], os.environ["ODD"]
suite = tree.Element("testsuite")
case = tree.SubElement(suite, "testcase", name=f"login[{token}]")
tree.SubElement(case, "failure", message="m" * 1016 + token).text = odd
tree.SubElement(tree.SubElement(suite, "testcase", name="cut"), "failure").text = token + "x" * 4085
tree.ElementTree(suite).write("junit.xml")
PY
echo "$TOKEN" >"$SLURM_CI_OUT/$TOKEN.txt"
printf '\0%s\0' "$TOKEN" >binary
echo "heat.cu:12: error: bad token $TOKEN"
echo "$TOKEN$(printf '%08180d' 0)"
exit 3
SH
    cat >.slurm-ci.yml <<'YAML'
jobs:
  t:
    prepare: echo "prepare $TOKEN"
    artifacts: binary
    steps:
      - {run: bash leak.sh, junit: junit.xml}
  values:
    steps:
      - run: echo "$TOKEN$(printf '%0110d' 0) speed=$TOKEN"
        expect: {values: [{match: 'speed=(.{9})', min: 1}]}
YAML
}

# assert_clean PATH...: also the archives among them.
assert_clean() {
    local part
    for part in tok_zq zq8zq9 zqit 'zq line' 'zq&'; do
        assert_not_in_files "$part" "$@" || return
    done
}

@test "a secret is masked in all that leaves the run's folder, and is not in the controller" {
    write_leaky_job
    mkdir ../seen
    site_file 'pass-env: [TOKEN]'
    stand_in sbatch <<<'{ env; echo "$@"; } >>"$here/../seen/sbatch"; exec "$real" "$@"'
    run -3 --separate-stderr slurm-ci submit --secret TOKEN --secret ODD
    echo "$output$stderr" >../seen/live
    assert_contains "$output" '[t] split *** end'
    assert_contains "$output" '[t] size 31 ***0'
    assert_contains "$output" '[t] prepare ***'
    assert_equal "$(job_result t .cause.text)" 'heat.cu:12: error: bad token ***'
    assert_contains "$(job_result values .reason)" "'***' is not a number"
    assert_equal "$(last_result .command)" 'slurm-ci submit --secret TOKEN --secret ODD'
    assert_equal "$(archived_file 'jobs/t/out/***.txt')" '***'
    assert_equal "$(archived_file jobs/t/artifacts/binary | tr '\0' 0)" "0${TOKEN//?/*}0"
    folder=$SLURM_CI_HOME/runs/$(last_result .run)
    assert_equal "$(archived_file 'jobs/t/steps/01-test.log' | wc -l)" "$(wc -l <"$folder/jobs/0/1/steps/1.log")"

    slurm-ci submit --dry-run --secret TOKEN -- echo "$TOKEN" &>../seen/dry
    assert_contains "$(<../seen/dry)" 'also in the text of a job'
    unset TOKEN ODD
    slurm-ci logs last &>../seen/logs
    slurm-ci status last &>../seen/status
    slurm-ci report --output ../seen/page.html
    grep -q "split \*\*\*" "$folder/report.html"
    assert_clean ../seen "$SLURM_CI_HOME/history" "$folder"/{run.json,result.json,report.html,logs.tar.gz}
}

@test "rerun and shell get a secret again, and mask it" {
    run -1 slurm-ci submit --secret TOKEN --snapshot -- bash -c 'echo "has $TOKEN"; exit 1'
    run -1 slurm-ci rerun last
    assert_contains "$output" 'has ***'
    run -0 --separate-stderr slurm-ci shell last -- bash -c \
        'printf %s "${TOKEN:0:5}"; sleep 0.3; echo "${TOKEN:5}"; printf "error $TOKEN" >&2'
    assert_equal "$output" '***'
    assert_contains "$stderr" 'error ***'

    terminal_start slurm-ci shell last
    terminal_shows '(slurm-ci) '
    terminal_answers 'echo "${#TOKEN} $TOKEN"' '31 ***'
    terminal resize 31 99
    terminal_answers 'until [[ $(stty size) == 31* ]]; do sleep 0.1; done; stty size' '31 99'
    terminal type 'exit 5\r'
    terminal_ends 5
    assert_clean "$TERMINAL/screen"
    unset TOKEN
    assert_refused 'the run had --secret TOKEN' slurm-ci rerun last
}

@test "over ssh a secret never comes back" {
    ssh_setup
    write_leaky_job
    run -3 --separate-stderr near submit --secret TOKEN --secret ODD t
    assert_contains "$output" 'split *** end'
    echo "$output$stderr" >../live
    assert_clean ../live "$SLURM_CI_HOME"
}

@test "poll gives a repository's secrets to its branches, and not to an approved fork" {
    use_mock
    git init -q
    echo "$TOKEN" >"$HOME/token"
    echo 'jobs: {t: {steps: "echo error: ${TOKEN-unset} ${#TOKEN}; exit 1"}}' >.slurm-ci.yml
    local head pull
    head=$(commit_all)
    site_file_for_poll "branches: [main], pull-requests: true, url: $PWD, secrets: {TOKEN: ~/token}" \
        'pass-env: [TOKEN]'
    pull="{number: 7, state: \"open\", head: {sha: \"$head\", repo: {id: 2}}, base: {ref: \"main\", repo: {id: 1}}}"
    mock_rule "{path: \"/branches/main$\", json: {commit: {sha: \"$head\"}}}"
    mock_rule "{path: \"/pulls$\", json: [$pull]}"
    mock_rule "{path: \"/pulls/7$\", json: $pull}"
    mock_rule '{path: "/(reactions|permission)$", json: {permission: "write"}}'
    mock_rule '{path: "/(repo|gh-readonly-queue)$", json: []}'
    mock_rule '{path: "/comments$", json: [], times: 1}'
    mock_rule "{path: \"/comments$\", json: [{id: 1, issue_url: \"issues/7\", user: {login: \"me\"},
        created_at: (now + 60 | todate), body: \"/slurm-ci run sha=$head\"}]}"
    TOKEN=other slurm-ci poll --for 90s
    assert_equal "$(archived_file jobs/t/steps/01-test.log)" 'error: *** 31'

    run -0 slurm-ci poll --for 90s
    assert_contains "$output" "a fork's code gets no secrets; withheld: TOKEN"
    assert_equal "$(archived_file jobs/t/steps/01-test.log)" 'error: unset 0'
    mock_requests >../posted
    assert_clean ../posted "$SLURM_CI_HOME"/{history,cron}
}

@test "a secret or an address that cannot be kept safe is refused, without being repeated" {
    assert_refused "'NONE' is not set here" slurm-ci submit --secret NONE -- true
    assert_refused 'not its value' slurm-ci submit --secret "$TOKEN" -- true
    refute_contains "$output$stderr" zq
    PIN=123 assert_refused 'too short' slurm-ci submit --secret PIN -- true
    assert_refused 'stores its options' slurm-ci nightly --url . --secret A=value
    assert_refused 'github.token-file' slurm-ci nightly --url "http://$TOKEN@127.0.0.1:1/a.git"
    refute_contains "$output$stderr" zq
    site_file 'repositories: {a/b: {secrets: {A-B: file}}}'
    assert_refused "expected a variable's name" slurm-ci poll
}
