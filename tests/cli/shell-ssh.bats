#!/usr/bin/env bats
# `slurm-ci shell` over a real sshd, with a key that gets no terminal and only `serve`.
# shellcheck disable=SC2016

load ../support/common
load ../support/ssh
load ../support/terminal

setup_file() {
    file_needs sshd ssh python3 || return 0
    sandbox_start
    sshd_start
}

setup() {
    common_setup
    ssh_setup
    authorize "restrict,command=\"$BUILD_DIR/slurm-ci serve\""
    run -1 near submit -p v100 --gpus-per-node 2 -- false
}

start_shell() {
    SLURM_CONF=/nonexistent SLURM_CI_SANDBOX='' terminal_start slurm-ci shell last "$@"
    terminal_shows '(slurm-ci) '
}

@test "a restricted key gets a terminal on the node, with its size and Ctrl-C" {
    GIVEN='a b' start_shell --env GIVEN
    terminal_answers 'echo "$GIVEN $TERM $CUDA_VISIBLE_DEVICES $(stty size)"' 'a b vt100 0,1 24 80'
    terminal resize 31 99
    terminal_answers 'until [[ $(stty size) == 31* ]]; do sleep 0.1; done; stty size' '31 99'
    terminal_answers 'sh -c "echo asleep-$((1 + 1)); exec sleep 600"' asleep-2
    terminal_answers '\x03' '^C'
    terminal type 'exit 5\r'
    terminal_ends 5
    assert_equal "$(<"$TERMINAL/modes")" kept
    wait_for 30 queue_is_empty
}

@test "a command's three streams and its status cross whole" {
    head -c 3000000 /dev/urandom >sent
    near shell last -- bash -c 'cat; echo apart >&2; exit 9' <sent >got 2>err || echo $? >status
    assert_equal "$(<status) $(tail -n 1 err)" '9 apart'
    cmp sent got
    assert_refused "has no job 'other'" near shell last other -- true
    assert_equal "$(near shell last -- yes </dev/null | head -n 1)" y
    wait_for 30 queue_is_empty
}

@test "the allocation is freed when the near side hangs up, is killed or goes silent" {
    start_shell
    terminal hang-up
    wait_for 30 queue_is_empty

    start_shell
    kill -KILL "$WATCHER"
    wait_for 30 queue_is_empty

    start_shell --lease 20s
    kill -STOP "$WATCHER"
    wait_for 60 queue_is_empty
    kill -CONT "$WATCHER"
    terminal_ends 125
    terminal_shows 'was lost'
    assert_equal "$(<"$TERMINAL/modes")" kept
}
