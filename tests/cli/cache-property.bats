#!/usr/bin/env bats
# See cache_property.py. SLURM_CI_TEST_SEEDS names other seeds, as in "$(seq 100 140)".

load ../support/common

setup_file() {
    file_needs python3 make ninja || return 0
    sandbox_start
}

@test "whatever is pushed, cancelled or overlaps, a warm run ends as a cold one does" {
    # shellcheck disable=SC2086
    python3 -B "$SUPPORT_DIR/cache_property.py" ${SLURM_CI_TEST_SEEDS:-1} 3>&-
}
