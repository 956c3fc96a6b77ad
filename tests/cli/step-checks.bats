#!/usr/bin/env bats
# junit, expect and metrics, through submit.

load ../support/common

setup_file() {
    sandbox_start
}

@test "the reports of real ctest, GoogleTest and pytest give totals, names and places" {
    need ctest c++ pytest pkg-config
    pkg-config --exists gtest_main || skip "needs GoogleTest"
    cp "$SOURCE_DIR"/tests/data/junit/{CMakeLists.txt,saxpy_test.cc,test_kernels.py} .
    cat >.slurm-ci.yml <<'END'
jobs:
  ctest:
    steps:
      - run: cmake -B build && ctest --test-dir build --output-junit "$SLURM_CI_OUT/ctest.xml"
        junit: $SLURM_CI_OUT/ctest.xml
  gtest:
    steps:
      - run: |
          c++ "$PWD/saxpy_test.cc" -o saxpy $(pkg-config --cflags --libs gtest_main)
          ./saxpy --gtest_output=xml:reports/ || true
        junit: reports/*.xml
  pytest:
    steps:
      - {run: pytest --junitxml=pytest.xml, junit: pytest.xml}
END
    run slurm-ci submit
    assert_status 8
    assert_equal "$(job_result ctest .tests)" '{"total":11,"failed":7,"skipped":3}'
    assert_equal "$(job_result gtest .tests)" '{"total":4,"failed":1,"skipped":2}'
    assert_equal "$(job_result gtest '[.verdict, .exit_code]')" '["failed",1]'
    assert_equal "$(job_result gtest '.failed_tests[0] | [.name, .file, .line]')" \
        '["Saxpy.Scales","saxpy_test.cc",10]'
    assert_equal "$(job_result pytest .tests)" '{"total":5,"failed":2,"skipped":2}'
    assert_equal "$(job_result pytest '.failed_tests[0] | [.message, .file, .line]')" \
        '["assert (2 + 3) == 6","test_kernels.py",9]'
    assert_contains "$output" Saxpy.Scales
}

@test "a ctest that selects nothing is red, with or without junit" {
    need ctest
    printf 'add_test(one true)\nadd_test(two true)\n' >CTestTestfile.cmake
    cat >.slurm-ci.yml <<'END'
jobs:
  bare: {steps: [ctest -R cuda]}
  junit: {steps: [{run: ctest -R cuda --output-junit none.xml, junit: none.xml}]}
  permitted: {steps: [{run: ctest -R cuda, expect: {min-tests: 0}}]}
END
    run slurm-ci submit
    assert_status 1
    assert_equal "$(last_result '[.jobs[].verdict]')" '["failed","failed","passed"]'
    assert_contains "$(job_result bare .reason)" "no test ran"
    assert_contains "$(job_result junit .reason)" "no test ran"
}

@test "--min-tests counts only a report that the step wrote" {
    echo '<testsuite><testcase name="a"/><testcase name="b"/></testsuite>' >old.xml
    run slurm-ci submit --junit '*.xml' -- true
    assert_status 1
    assert_contains "$output" "wrote no JUnit file"
    run slurm-ci submit --junit '*.xml' --min-tests 3 -- cp old.xml new.xml
    assert_status 1
    assert_contains "$output" "only 2 tests ran"
    run slurm-ci submit --junit '*.xml' --min-tests 2 -- cp old.xml new.xml
    assert_status 0
}

@test "every value that a Fortran program prints is checked, and a failure quotes its line" {
    need gfortran
    cat >spline.f90 <<'END'
program spline
  print *, "cpu max_abs_diff", 0d0
  print '(a, d12.3)', "small max_abs_diff", 2.8d-16
  print '(a, e12.3)', "tiny max_abs_diff", 1d-120
  print '(a, f4.2)', "openacc too_wide ", 1d3
end program
END
    gfortran spline.f90 -o spline
    cat >.slurm-ci.yml <<'END'
jobs:
  close:
    env: {LIMIT: 1e-15}
    steps: [{run: ./spline, expect: {values: [{match: 'diff +([^ ]+)', max: $LIMIT, count: 3}]}}]
  exact:
    steps: [{run: ./spline, expect: {values: [{match: 'diff +([^ ]+)', max: 0}]}}]
  stars:
    steps: [{run: ./spline, expect: {values: [{match: 'too_wide +([^ ]+)', min: 0}]}}]
END
    run slurm-ci submit
    assert_status 1
    assert_equal "$(last_result '[.jobs[].verdict]')" '["passed","failed","failed"]'
    assert_contains "$(job_result exact .reason)" "in the line 'small max_abs_diff   0.280D-15'"
    assert_contains "$(job_result stars .reason)" "'****' is not a number"
}

@test "metrics come from the output and from Google Benchmark, and a missing one fails" {
    cp "$SOURCE_DIR/tests/data/benchmark/repeated.json" old.json
    cat >.slurm-ci.yml <<'END'
jobs:
  found:
    steps:
      - run: echo rate 2.1E+006; cp old.json new.json
        metrics:
          rate: {match: 'rate (.*)', min: 1e6}
          runs: {file: new.json, benchmark: BM_copy/8/iterations:1000/repeats:3, field: iterations}
  silent:
    steps: [{run: 'true', metrics: {rate: {match: 'rate (.*)'}}}]
  stale:
    steps: [{run: 'true', metrics: {time: {file: old.json, benchmark: BM_err}}}]
END
    run slurm-ci submit
    assert_status 1
    assert_equal "$(job_result found '[.verdict, .metrics.rate, .metrics.runs]')" '["passed",2100000,1000]'
    assert_contains "$(job_result silent .reason)" "metric 'rate': no line of the output matches"
    assert_contains "$(job_result stale .reason)" "wrote no file 'old.json'"
}
