#!/usr/bin/env bats
# See page_property.py. SLURM_CI_TEST_SEEDS names other seeds, as in "$(seq 100 140)".

load ../support/common
load ../support/github
load ../support/workflow

setup_file() {
    isolate_network || return 0
    mock_start
    sandbox_start
}

@test "once all has settled, the commit's page is no greener than the truth, and nothing is pending" {
    use_mock
    git init -q
    in_workflow push "$(commit_all)" refs/heads/main
    # shellcheck disable=SC2086
    python3 -B "$SUPPORT_DIR/page_property.py" ${SLURM_CI_TEST_SEEDS:-1 2 3} 3>&-
}
