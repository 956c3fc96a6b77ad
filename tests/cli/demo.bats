#!/usr/bin/env bats

load ../support/common

@test "the demo's project is red with ctest's own code, and then green" {
    need cmake cc make
    run "$SOURCE_DIR/contrib/demo-project/red-green" demo
    assert_status 0
    assert_contains "$output" "GPUs 0,1,2,3 got 1022 of 1023 items"
    assert_contains "$output" "100% tests passed"
    assert_equal "$(find demo -name '*.tar.gz' | wc -l)" 2
}
