#!/usr/bin/env bats
# The cause of a red job, with live tools. Recordings of many more are in tests/data/cause.

load ../support/common

setup_file() {
    sandbox_start
}

@test "a compiler's error in the middle of a long log leads every report" {
    echo 'int main(void) { return cells; }' >broken.c
    printf '%s\n' 'all: before broken after' 'before after:; @seq -f "error%g.o" 20000' \
        'broken:; LC_ALL=C gcc -fdiagnostics-color=always -c $(CURDIR)/broken.c' >Makefile
    GITHUB_STEP_SUMMARY=$PWD/summary run slurm-ci submit -- make -k
    assert_verdict failed 2
    local text="broken.c:1:25: error: 'cells' undeclared (first use in this function)"
    assert_equal "$(last_result '.jobs[0].cause | [.line, .text] | join(" ")')" "20003 $text"
    assert_contains "$output$stderr" "exited with 2"$'\n'"  $text"$'\n'"  line 20003 of the log of step"
    assert_equal "$(sed -n 3p summary)" "\`$text\`"
    assert_contains "$(cat summary)" "Around line 20003"
    assert_contains "$(cat summary)" "int main(void) { return cells; }"
}

@test "each red job has its own cause, and no verdict depends on it" {
    need cmake python3 gfortran
    cp "$SOURCE_DIR/tests/data/cause/project/wave.F90" .
    gfortran -fcheck=bounds wave.F90 -o wave
    echo 'int main(int count, char **v) { volatile int sum = count + 2147483647; }' >sum.c
    gcc -fsanitize=undefined sum.c -o sum
    echo 'add_test(import python3 -c "import mesh")' >CTestTestfile.cmake
    cat >.slurm-ci.yml <<'END'
jobs:
  ranks: {slurm: {ntasks: 2}, steps: [{name: run, run: srun --label ./wave bounds}]}
  ctest: {steps: [{name: run, run: ctest --output-junit out.xml, junit: out.xml}]}
  fetch: {prepare: seq 3; fetch-meshes, steps: 'true'}
  hangs: {steps: [{name: run, run: './wave stop || sleep 60', timeout: 3s}]}
  green: {steps: [{name: run, run: './sum; ./wave stop || true'}]}
  check: {steps: [{name: run, run: './wave stop || true', expect: {values: [{match: converged, count: 1}]}}]}
  quiet: {steps: echo no luck; exit 3}
END
    run --separate-stderr slurm-ci submit
    assert_verdict failed 2
    assert_contains "$output$stderr" "of step 'run' in job 'ranks'"
    assert_contains "$stderr" "job 'hangs' timed out: "
    assert_contains "$stderr" "slurm-ci shell $(last_result .run) ranks"
    assert_contains "$(job_result ranks .cause.text)" "wave.F90:14: Fortran runtime error: Index '6'"
    assert_contains "$(archived_file jobs/ranks/steps/01-run.log |
        sed -n "$(job_result ranks .cause.line)p")" ": Fortran runtime error"
    assert_equal "$(job_result fetch '.cause | [.step, .text]')" \
        '["prepare","the script, line 1: fetch-meshes: command not found"]'
    assert_equal "$(job_result ctest .cause.text)" \
        "test import (Failed): <string>:1: ModuleNotFoundError: No module named 'mesh'"
    assert_equal "$(job_result hangs '[.verdict, .cause.text]')" '["timeout","ERROR STOP the solver diverged"]'
    assert_equal "$(job_result green '[.verdict, .cause]')" '["passed",null]'
    assert_contains "$(job_result green .notes)" "sanitizer's error: sum.c:1:"
    assert_equal "$(job_result check '[.verdict, .cause]')" '["failed",null]'
    assert_equal "$(job_result quiet '[.exit_code, .cause]')" '[3,null]'
}
