# shellcheck shell=bash
# A program on a real terminal; see terminal.py.

# terminal_start COMMAND...: sets TERMINAL to the folder, and WATCHER to the command's process.
# shellcheck disable=SC2034
terminal_start() {
    TERMINAL=$(mktemp -d "$BATS_TEST_TMPDIR/terminal.XXXXXX")
    mkfifo "$TERMINAL/orders"
    TERM=vt100 "$SUPPORT_DIR/terminal.py" "$TERMINAL" "$@" 3>&- &
    wait_for 60 test -e "$TERMINAL/screen"
    WATCHER=$(<"$TERMINAL/pid")
}

# terminal WORD...: an order.
terminal() {
    printf '%s\n' "$*" 1<>"$TERMINAL/orders"
}

# terminal_shows TEXT: waits for it. What is typed is shown too.
terminal_shows() {
    wait_for 60 grep -aqF -- "$1" "$TERMINAL/screen" || { cat -v "$TERMINAL/screen" >&2 && return 1; }
}

# terminal_answers COMMAND TEXT
terminal_answers() {
    terminal type "$1\\r"
    terminal_shows "$2"
}

# terminal_ends STATUS
terminal_ends() {
    wait_for 60 test -s "$TERMINAL/status" || true
    assert_equal "$(cat "$TERMINAL/status")" "$1" || { cat -v "$TERMINAL/screen" >&2 && return 1; }
}
