#!/usr/bin/env bats
# The reports of real test tools, through submit. Those of the others are in tests/data/junit.

load ../support/common

setup_file() {
    sandbox_start
}

sources() {
    (cd "$SOURCE_DIR/tests/data/junit" && cp "$@" "$OLDPWD")
}

@test "a GoogleTest that skips in its global set-up, or only lists its tests, ran none" {
    need c++ pkg-config meson
    pkg-config --exists gtest_main || skip "needs GoogleTest"
    sources guard_test.cc
    # shellcheck disable=SC2046  # a list of flags
    c++ guard_test.cc -o guard $(pkg-config --cflags --libs gtest_main)
    printf '%s\n' "project('guard')" "test('guard', find_program('guard'), protocol: 'gtest')" >meson.build
    meson setup build
    cat >.slurm-ci.yml <<'END'
jobs:
  gpu: {steps: [{run: './guard --gtest_output=xml:gpu.xml', junit: gpu.xml}]}
  east: {steps: [{run: 'NO_GPU=1 TZ=JST-9 ./guard --gtest_output=xml:east.xml', junit: east.xml}]}
  west: {steps: [{run: 'NO_GPU=1 TZ=EST5 ./guard --gtest_output=xml:west.xml', junit: west.xml}]}
  list: {steps: [{run: './guard --gtest_list_tests --gtest_output=xml:list.xml', junit: list.xml}]}
  meson: {steps: [{run: NO_GPU=1 meson test -C build, junit: build/meson-logs/*.xml}]}
END
    run slurm-ci submit
    assert_status 1
    assert_equal "$(job_result gpu .verdict)" passed
    for job in east west list meson; do
        assert_contains "$(job_result "$job" .reason)" "no test ran"
    done
}

@test "doctest's warning is no failure, and a test does not hide its namesake" {
    need c++
    [[ -e /usr/include/doctest/doctest.h ]] || skip "needs doctest"
    sources doctest_test.cc
    c++ doctest_test.cc -o kernels
    cat >.slurm-ci.yml <<'END'
jobs:
  warns: {steps: [{run: ./kernels -r=junit -o=warns.xml -tce=twin, junit: warns.xml}]}
  twins: {steps: [{run: ./kernels -r=junit -o=twins.xml || true, junit: twins.xml}]}
END
    run slurm-ci submit
    assert_status 1
    assert_equal "$(job_result warns '[.verdict, .tests.total]')" '["passed",2]'
    assert_equal "$(job_result twins '.failed_tests | map([.name, .file, .line])')" \
        '[["doctest_test.cc.twin","doctest_test.cc",7]]'
}

@test "meson's and bats' reports are read with colours and bad bytes in them" {
    need meson
    sources meson.build
    printf '@test "%s" {\n%s\n}\n' adds "printf '# \\033[32mok\\033[0m\\n' >&3" \
        scales "printf '\\033[31mwrong\\033[0m sum \\377\\001\\n'; false" gpu skip >kernels.bats
    cat >.slurm-ci.yml <<END
jobs:
  meson: {steps: [{run: meson setup build && meson test -C build, junit: build/meson-logs/*.xml}]}
  bats: {steps: [{run: '"$BATS_ROOT/bin/bats" --formatter junit kernels.bats >bats.xml', junit: bats.xml}]}
END
    run slurm-ci submit
    assert_status 1
    assert_equal "$(job_result meson .tests)" '{"total":3,"failed":1,"skipped":1}'
    assert_contains "$(job_result meson '.failed_tests[0].message')" wrong
    assert_equal "$(job_result bats .tests)" '{"total":3,"failed":1,"skipped":1}'
    assert_equal "$(job_result bats '.failed_tests[0] | [.file, .line]')" '["kernels.bats",5]'
    assert_contains "$(job_result bats '.failed_tests[0].message')" "wrong sum"
}

@test "CTest's Test.xml gives the same outcomes as its JUnit file" {
    need ctest
    sources CMakeLists.txt
    cat >.slurm-ci.yml <<'END'
jobs:
  own: {steps: [{run: cmake -B own && cd own && ctest -T Test, junit: own/Testing/*/Test.xml}]}
  junit: {steps: [{run: cmake -B junit && cd junit && ctest --output-junit j.xml, junit: junit/j.xml}]}
END
    run slurm-ci submit
    assert_status 8
    assert_equal "$(job_result own .tests)" '{"total":11,"failed":7,"skipped":3}'
    assert_equal "$(job_result own '.failed_tests | map(.name)')" \
        "$(job_result junit '.failed_tests | map(.name)')"
}

@test "a pass on a retry is flaky in the output, the result and the history" {
    sources retestitems.xml
    git init -q
    git add retestitems.xml
    git -c user.name=t -c user.email=t@example.org commit -qm report
    # shellcheck disable=SC2016  # for the job's shell
    run slurm-ci submit --junit '$SLURM_CI_OUT/*.xml' -- sh -c 'cp retestitems.xml "$SLURM_CI_OUT"'
    assert_status 0
    assert_contains "$output" "1 flaky test passed only on a retry: again"
    assert_equal "$(last_result '.jobs[0].flaky_tests | map([.name, .status, .flaky])')" \
        '[["again","passed",true]]'
    assert_equal "$(slurm-ci report --json | jq -c '.flaky_tests | map([.name, .failures, .passes])')" \
        '[["again",1,1]]'
}
