# shellcheck shell=bash
# Assertions. A command that fails inside "$(...)" leaves an empty argument, so none of these takes
# an empty argument for success: assert_prints_nothing runs the command itself, and sees its status.

# fail_with LINE...
fail_with() {
    printf '%s\n' "$@" >&2
    return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $2 ]] || fail_with "nothing is expected: use assert_prints_nothing or assert_no_output" ||
        return
    [[ $1 == "$2" ]] || fail_with "expected: $2" "     got: $1"
}

# assert_contains TEXT PART
assert_contains() {
    [[ $2 && $1 == *"$2"* ]] || fail_with "expected to find: ${2:-(it is empty)}" "in:" "$1"
}

# refute_contains TEXT PART
refute_contains() {
    [[ $1 && $1 != *"$2"* ]] || fail_with "expected not to find: $2" "in:" "${1:-(it is empty)}"
}

# assert_status N: of the last `run`.
assert_status() {
    [[ ${status-none} == "$1" ]] ||
        fail_with "expected status $1, got ${status-none}" "${output-}" "${stderr-}"
}

# The last `run` succeeded, and printed nothing.
assert_no_output() {
    assert_status 0 || return
    [[ -z $output ]] || fail_with "expected no output, got:" "$output"
}

# assert_prints_nothing COMMAND...: and it succeeds, as does each part of its pipelines.
assert_prints_nothing() {
    local text
    text=$(set -o pipefail && "$@") || fail_with "failed with status $?: $*" || return
    [[ -z $text ]] || fail_with "expected nothing from: $*" "got:" "$text"
}

# assert_not_in_files TEXT PATH...: nor in the archives among them.
assert_not_in_files() {
    need python3
    assert_prints_nothing "$SUPPORT_DIR/find_text.py" "$@"
}

# assert_refused PART COMMAND...: it ends with 64 and one message, which has that part.
# shellcheck disable=SC2154 # `run` sets them
assert_refused() {
    run --separate-stderr "${@:2}"
    assert_status 64 && assert_contains "$stderr" "$1" && assert_equal "${#stderr_lines[@]}" 1
}
