# shellcheck shell=bash
# Assertions.

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\nin:\n%s\n' "$2" "$1" >&2
    return 1
}

# refute_contains TEXT PART
refute_contains() {
    [[ $1 != *"$2"* ]] && return
    printf 'expected not to find: %s\nin:\n%s\n' "$2" "$1" >&2
    return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] && return
    printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
    return 1
}

# assert_status N: of the last `run`.
assert_status() {
    [[ ${status-} == "$1" ]] && return
    printf 'expected status %s, got %s\n%s\n%s\n' "$1" "${status-}" "${output-}" "${stderr-}" >&2
    return 1
}
