#!/usr/bin/env bats
# What a run tells a workflow, and the two pages.

load ../support/common
load ../support/workflow

setup_file() {
    sandbox_start
}

use_workflow_files() {
    export GITHUB_ACTIONS=true GITHUB_OUTPUT=$HOME/output GITHUB_STEP_SUMMARY=$HOME/summary
}

need_browser() {
    need chromium python3 unshare
    unshare --map-root-user --net true 2>/dev/null || skip "needs a network namespace"
}

browse() {
    "$SUPPORT_DIR/browse" "$@"
}

# A job whose test, message, output and log are all markup.
write_markup_job() {
    cat >junit.xml <<'END'
<testsuite><testcase name="fine"/>
<testcase name="&lt;img src=x onerror=alert(1)&gt; | [a](http://a.invalid)" file="t.cu" line="7">
<failure message="&lt;/script&gt;&lt;script&gt;alert(2)&lt;/script&gt;">::warning::forged</failure>
</testcase></testsuite>
END
    cat >.slurm-ci.yml <<'END'
jobs:
  gpu:
    steps:
      - {name: build, run: 'true'}
      - name: test
        junit: out.xml
        run: |
          cp junit.xml out.xml
          printf '%s\n' '```' '<!-- <script> <iframe src=y> the last words'
          exit 8
      - {name: bench, run: 'true'}
END
}

@test "a failing run sets the outputs, annotates the test and ends the summary with its log" {
    write_markup_job
    use_workflow_files
    run slurm-ci submit
    assert_status 8
    assert_contains "$output" "::error title=slurm-ci%3A Failed::step 'test' exited with 8"
    assert_contains "$output" "::error file=t.cu,line=7,title=<img"
    assert_equal "$(workflow_output verdict) $(workflow_output exit_code)" "failed 8"
    assert_equal "$(workflow_output build_rc) $(workflow_output test_rc) $(workflow_output gpu_test_rc)" "0 8 8"
    assert_prints_nothing workflow_output bench_rc
    assert_equal "$(jq -r '.run + .jobs[0].slurm.id' "$(workflow_output result)")" \
        "$(workflow_output run)$(workflow_output job_id)"
    assert_contains "$(tar tzf "$(workflow_output archive)")" report.html

    need cmark-gfm
    run cmark-gfm --unsafe -e table -e autolink -e strikethrough "$GITHUB_STEP_SUMMARY"
    assert_status 0
    assert_contains "$output" ">&lt;img src=x onerror=alert(1)&gt; | [a](http://a.invalid)</td>"
    assert_contains "$output" $'&lt;iframe src=y&gt; the last words\n</code></pre>'
    refute_contains "$output" "<a "
    refute_contains "$output" "<script"
}

@test "a run of several jobs names each step's code after its job, and compares its variants" {
    cat >.slurm-ci.yml <<'END'
jobs:
  scale:
    slurm: {partition: v100}
    variants:
      one: {slurm: {gpus-per-node: 1}, env: {RATE: 100}}
      four: {slurm: {gpus-per-node: 4}, env: {RATE: 300}}
    steps:
      - name: bench
        run: echo "rate $RATE"
        metrics:
          rate: {match: 'rate ([0-9]+)', better: higher, tolerance: 10%}
END
    use_workflow_files
    run slurm-ci submit
    assert_status 0
    assert_contains "$(tr -s ' ' <<<"$output")" "four 4 300 3.00x 3.00x 75%"
    assert_contains "$output" "no baseline"
    refute_contains "$output" "::error"
    assert_equal "$(workflow_output scale_four_bench_rc)/$(workflow_output bench_rc)/$(workflow_output job_id)" "0//"
    assert_contains "$(cat "$GITHUB_STEP_SUMMARY")" "| four | 4 | 300 | 3.00x | 3.00x | 75% |"

    need_browser
    tar xzf "$(workflow_output archive)"
    run browse --theme dark report.html document.body.innerText
    assert_status 0
    assert_contains "$output" "Passed"
    assert_contains "$output" "Speed-up"
    assert_contains "$output" "no baseline"
}

@test "the page of a run keeps markup as text, asks for nothing and fits a phone" {
    need_browser
    write_markup_job
    run slurm-ci submit --name '</title><b>' --archive logs.tar.gz
    assert_status 8
    tar xzf logs.tar.gz
    run browse --width 360 report.html document.title \
        'document.querySelector("h1").textContent' document.documentElement.scrollWidth \
        'document.querySelectorAll("img, iframe, a, main script").length' document.body.innerText
    assert_status 0
    assert_equal "${lines[*]:0:4}" "Failed: </title><b> Failed 360 0"
    assert_contains "$output" "<img src=x onerror=alert(1)>"
    assert_contains "$output" "</script><script>alert(2)</script>"
    assert_contains "$output" "<!-- <script> <iframe src=y> the last words"
    assert_contains "$output" "slurm-ci submit"
}

@test "a job that the cluster never started reads as the cluster's fault everywhere" {
    use_workflow_files
    run slurm-ci submit --sbatch=--begin=now+1hour --queue-timeout 1s -- true
    assert_status 125
    assert_contains "$output" "::error title=slurm-ci%3A Cluster fault::"
    assert_contains "$(cat "$GITHUB_STEP_SUMMARY")" "The cluster is at fault, not the code."
    assert_equal "$(workflow_output verdict)/$(workflow_output test_rc)" infrastructure/
    assert_contains "$(tar xzOf "$(workflow_output archive)" report.html)" "<title>Cluster fault: "
}

@test "the page of 500 shards and 50,000 tests stays small and finds any test" {
    need_browser
    [[ -x $BUILD_DIR/tests/run-unit ]] || skip "needs the unit tests"
    SLURM_CI_TEST_PAGES=$PWD "$BUILD_DIR/tests/run-unit" run_page
    run browse large.html 'document.querySelectorAll("*").length < 3000' \
        'document.querySelector(".lane .name").textContent' \
        'const box = document.querySelector("[aria-label=\"Find a test\"]");
         box.value = "case_498_99";
         box.dispatchEvent(new Event("input"));
         box.closest("section").querySelector("tbody").innerText.trim()'
    assert_status 0
    assert_equal "${lines[*]}" $'true big/19 case_498_99\tbig/498\tpassed'
}

@test "the history names a test that failed and passed on one commit" {
    git init -q .
    git commit -q --allow-empty -m first
    local outcome
    for outcome in '<failure/>' ''; do
        echo "<testsuite><testcase name='&lt;i&gt;racy'>$outcome</testcase></testsuite>" >"$HOME/in"
        run slurm-ci submit --junit "$HOME/out.xml" -- cp "$HOME/in" "$HOME/out.xml"
    done
    run --separate-stderr slurm-ci report --json
    assert_status 0
    assert_equal "$(jq -c '[.format, .usage.runs, (.flaky_tests[] | .name, .failures, .passes)]' \
        <<<"$output")" '[1,2,"<i>racy",1,1]'
    assert_equal "$(slurm-ci report --json --repo no/such | jq -c .runs)" "[]"

    run slurm-ci report
    assert_contains "$output" "wrote 'slurm-ci-report.html' from 2 runs"
    need_browser
    run browse --width 360 slurm-ci-report.html document.documentElement.scrollWidth \
        document.body.innerText
    assert_status 0
    assert_equal "${lines[0]}" 360
    assert_contains "$output" "2 runs: 1 failed, 1 passed"
    assert_contains "$output" "<i>racy"
}

@test "report says when there is no run, and when it cannot write" {
    run --separate-stderr slurm-ci report -o -
    assert_status 0
    assert_contains "$output" "<!DOCTYPE html>"
    assert_contains "$stderr" "no finished run"
    run slurm-ci report -o missing/page.html
    assert_status 64
    assert_contains "$output" "cannot write 'missing/page.html': No such file"
    run slurm-ci report -o /dev/full
    assert_status 64
    assert_contains "$output" "No space left"
    run slurm-ci report --since 30
    assert_status 64
    assert_contains "$output" "give a unit"
}

@test "a report that goes to an open log is added to it" {
    echo earlier >log
    slurm-ci report --json -o /dev/stdout >>log
    slurm-ci report --json -o /proc/self/fd/5 5>>log
    assert_equal "$(head -n 1 log)" earlier
    assert_equal "$(grep -c flaky_tests log)" 2
    ln -s log link
    slurm-ci report --json -o link
    assert_equal "$(jq .format log)" 1
}
