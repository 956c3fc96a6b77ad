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

# Expressions for it.
PAGE_FAULTS=$(<"$SUPPORT_DIR/page-faults.js")
CHOSEN_LINES='[...document.querySelectorAll("dialog[open] .chosen")]
    .filter((row) => row.getBoundingClientRect().top > 0 && row.getBoundingClientRect().top < 800)
    .map((row) => `${row.firstChild.text}: ${row.lastChild.textContent.slice(0, 40).trim()}`).join()'
WEB_LINKS='[...new Set([...document.links].map((a) => a.href))].filter((to) => /^http/.test(to)).join(" ")'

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
    run browse --theme dark --width 390 report.html document.body.innerText "$PAGE_FAULTS" \
        tab-to:Speed-up press:ArrowLeft press:Enter 'document.querySelector(".pane").innerText'
    assert_status 0
    assert_equal "${lines[*]: -3}" "none 1 rate 100"
    assert_contains "$output" "Passed"
    assert_contains "$output" "3× on 4 GPUs"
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
        'document.querySelectorAll("img, iframe, main script").length' "$PAGE_FAULTS" \
        document.body.innerText 'tab-to:Find in all logs' 'type:<script> <' press:Tab press:Enter \
        "$CHOSEN_LINES" "$PAGE_FAULTS"
    assert_status 0
    assert_equal "${lines[*]:0:5}" "Failed: </title><b> Failed 360 0 none"
    assert_equal "${lines[*]: -2}" "2: <!-- <script> <iframe src=y> the last wo none"
    assert_contains "$output" "<img src=x onerror=alert(1)>"
    assert_contains "$output" "</script><script>alert(2)</script>"
    assert_contains "$output" "<!-- <script> <iframe src=y> the last words"
    assert_contains "$output" "slurm-ci submit"
}

@test "a red run's page opens on the cause, and the keyboard reaches each log, try and command" {
    need_browser
    need git
    cat >.slurm-ci.yml <<'END'
jobs:
  build:
    steps:
      - name: make all
        run: 'seq 1500; echo "a.c:4:2: error: no $TOKEN here"; seq 1502 3000; exit 2'
  unit:
    steps:
      - junit: r.xml
        run: |
          printf '%s\n' 'sum_all FAILED' 'sum started' 'sum FAILED'
          echo "<testsuite><testcase classname='tests.math' name='sum'>
            <failure>$TOKEN</failure></testcase></testsuite>" >r.xml
  racy:
    retries: 1
    steps: 'test -e tried || { touch tried; echo the first try; exit 1; }'
END
    git init -q -b main
    local commit repository=https://ghe.invalid/o/r
    commit=$(commit_all first)
    use_workflow_files
    in_workflow pull_request "$commit" refs/pull/5/merge '{pull_request: {number: 5,
        head: {$sha, repo: {id: 1}}, base: {ref: "main", repo: {id: 1}}}}' --arg sha "$commit"
    export GITHUB_SERVER_URL=https://ghe.invalid GITHUB_REPOSITORY=o/r TOKEN=hunter2hunter2
    run -2 slurm-ci submit --secret TOKEN
    archived_file report.html >page.html
    archived_file jobs/racy/attempt-1/steps/01-test.log
    refute_contains "$(<page.html)" "$TOKEN"

    run browse --width 390 --theme dark page.html "$WEB_LINKS" \
        'document.elementsFromPoint(195, document.querySelector(".why").offsetTop + 9)[0].innerText' \
        'tab-to:Open the log at line' press:Enter "$CHOSEN_LINES" \
        press:/ type:299 press:Enter "$CHOSEN_LINES" press:Shift+Enter press:Shift+Enter \
        'location.hash + " " + document.querySelector("[role=status]").innerText' "$PAGE_FAULTS" \
        tab-to:Close press:Enter 'document.activeElement.innerText' \
        'tab-to:Find it in the log' press:Enter "$CHOSEN_LINES" press:Escape \
        'tab-to:Open the log at its end' press:Enter \
        'location.hash + " " + document.querySelector(".pane .row span").innerText' \
        '[...document.querySelectorAll(".command code")].slice(0, 2).map((one) => one.textContent).join("\n")'
    assert_status 0
    assert_equal "$output" "$repository $repository/pull/5 $repository/commit/$commit $repository/actions/runs/77
a.c:4:2: error: no *** here
1501: a.c:4:2: error: no ************** here
2990: 2990
#jobs/build/steps/01-make-all.log:1299?find=299 2 of 13 lines
none
Open the log at line 1,501
3: sum FAILED
#jobs/racy/attempt-1/steps/01-test.log the first try
slurm-ci rerun $(last_result .run)
slurm-ci shell $(last_result .run) build --step 'make all'"

    sed 's/"trigger":"workflow"/"trigger":"poll"/; s/"fork":false/"fork":true/' page.html >fork.html
    run -0 browse fork.html 'document.querySelectorAll(".command code")[1].textContent'
    assert_equal "$output" "/slurm-ci rerun sha=$commit"

    local first
    first=$(last_result .run)
    run -2 slurm-ci rerun last build
    archived_file report.html >page.html
    run browse page.html "$PAGE_FAULTS" 'document.querySelector("header .aside").innerText' \
        'document.querySelector("header a").href' document.body.innerText
    assert_status 0
    assert_equal "${lines[*]:0:3}" \
        "none A rerun of $first, with the results of 2 jobs carried over $repository/actions/runs/77"
    assert_contains "$output" "unit carried over"
    assert_contains "$output" "This is its result in run $first, which has its logs"
    assert_contains "$output" "tests.math.sum"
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

@test "a comparison's page has both sides, and a changed test leads to its side's log" {
    need_browser
    need git
    git init -q -b main
    git remote add origin https://ghe.invalid/o/r.git
    site_file 'github: {server-url: "https://ghe.invalid"}'
    echo 'jobs: {fix: {steps: [{run: cat r.xml; cp r.xml out.xml, junit: out.xml}]}}' >.slurm-ci.yml
    local base head
    echo '<testsuite><testcase name="halo"><failure/></testcase></testsuite>' >r.xml
    base=$(commit_all broken)
    echo '<testsuite><testcase name="halo"/></testsuite>' >r.xml
    head=$(commit_all mended)
    run -0 slurm-ci compare HEAD~1 HEAD --expect red-green
    archived_file report.html >page.html
    run browse --width 390 page.html "$WEB_LINKS" document.body.innerText "$PAGE_FAULTS" \
        tab-to:halo press:Enter location.hash
    assert_status 0
    assert_contains "${lines[0]}" "https://ghe.invalid/o/r/compare/$base...$head https://ghe.invalid/o/r/commit/$base"
    assert_equal "${lines[*]: -2}" "none #before/fix/steps/01-test.log?test=halo"
    assert_contains "$output" "exit code of test"
    refute_contains "$output" "slurm-ci rerun"
}

@test "the pages of 50,000 tests and of a huge log draw little, and find any test and line" {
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

    run browse --width 390 'logs.html#jobs/big/99/steps/01-test.log:99999-100000' "$CHOSEN_LINES" \
        press:End "$CHOSEN_LINES" 'tab-to:Go to line' type:50000 press:Enter \
        'document.querySelector(".pane .gap").innerText.replace(/^[0-9,]+/, "N")' \
        'document.querySelectorAll("*").length < 4000' "$PAGE_FAULTS"
    assert_status 0
    assert_equal "$output" "99999: line 99999 of job 99,100000: line 100000 of job 99
200000: line 200000 of job 99
N lines left out. The whole log is jobs/big/99/steps/01-test.log in the archive.
true
none"
}

# stored_night DAYS-AGO VERDICT [JQ-OBJECT]: its commit is that number.
stored_night() {
    local id
    id=$(date -u -d "$1 days ago" +%Y%m%d-%H%M%S)-aaaa
    mkdir -p "$SLURM_CI_HOME/history"
    jq -n --arg id "$id" --arg commit "$1" --arg verdict "$2" "{format: 1, run: \$id,
        state: \"finished\", verdict: \$verdict, commit: \$commit, trigger: \"nightly\",
        repository: \"o/r\", branch: \"main\", series: \"slurm-ci nightly\"} + ${3:-{\}} +
        {jobs: [{name: \"gpu\", state: \"finished\", verdict: \$verdict,
            cause: {text: \"<b>cause \(\$commit)\"},
            metric_details: [{name: \"rate\", value: 1, regressed: (\$verdict == \"failed\")}]}]}" \
        >"$SLURM_CI_HOME/history/$id.json"
}

@test "the history says when a series turned red, and each night and point leads to its run" {
    need_browser
    stored_night 7 failed
    stored_night 6 passed
    stored_night 5 infrastructure '{logs_url: "javascript:alert(1)"}'
    stored_night 4 failed '{logs_url: "https://www.invalid/ci/4/"}'
    stored_night 3 failed '{workflow_run: "77"}'
    stored_night 2 passed '{series: "slurm-ci nightly other", server: "https://ghe.invalid"}'
    stored_night 1 passed '{repository: "o/s", server: "javascript:alert(1)//"}'
    slurm-ci report -o page.html
    local nights='[...document.querySelectorAll(".nights a")].map((a) => a.getAttribute("href"))'
    run browse --width 390 --theme dark page.html "$PAGE_FAULTS" "$nights.slice(0, 5).join(' ')" \
        'document.querySelector(".turn").innerText.replace(/[A-Z][a-z]{2} \d+/g, "DAY")' \
        'document.querySelector(".turn p > a:last-child").href' \
        'tab-to:: failed' press:ArrowLeft 'document.activeElement.href' \
        'tab-to:: passed' press:Enter 'document.activeElement.querySelectorAll("tbody tr").length' \
        'click:[...document.querySelectorAll(".plot")].at(-1)' \
        'document.activeElement.querySelector("h2").innerText'
    assert_status 0
    local repository=https://ghe.invalid/o/r
    assert_equal "$output" "none
$repository/commit/7 $repository/commit/6 $repository/commit/5 https://www.invalid/ci/4/ $repository/actions/runs/77
Red since DAY, at 4; 2 red nights. Last green on DAY, at 6. See what changed

<b>cause 4
$repository/compare/6...4
https://www.invalid/ci/4/
1
Runs"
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
