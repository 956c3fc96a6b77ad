# shellcheck shell=bash
# For the tests of what the release promised. Load it after common, github and cron.
#
# A recording is something that the released program wrote, kept in tests/data/released. The test
# that uses one also says how it is made: tests/data/released/record runs the same tests with the
# release as `slurm-ci` and SLURM_CI_TEST_RECORD set, and they then write the recordings they lack.

RELEASE=$(<"$SOURCE_DIR/tests/data/released/commits")
RECORDINGS=$SOURCE_DIR/tests/data/released/${RELEASE:0:7}
# Where contrib/deps.sh builds the release, if git has its commit.
# shellcheck disable=SC2034
RELEASE_DIR=${SLURM_CI_TEST_RELEASES:-/nonexistent}/$RELEASE
# What recordings have in place of the test's folder and the sandbox's slurm.conf.
RECORDED_ROOT=/home/ci RECORDED_CONF=/etc/slurm/slurm.conf

released_setup_file() {
    isolate_network "$@" || return 0
    mock_start
    sandbox_start
}

# An empty repository, the mock as GitHub, and the sandbox in the part of a real cluster: what is
# stored inside a sandbox is kept apart, and ends with it.
released_setup() {
    github_setup
    use_mock
    export -n SLURM_CI_SANDBOX
    set -o pipefail
    mkdir "$HOME/git-template"
    git config --global init.templateDir "$HOME/git-template"
    git init -q
}

# must_record FILE: whether that recording is to be made now. One that exists is never rewritten.
must_record() {
    [[ ${SLURM_CI_TEST_RECORD-} && ! -e $RECORDINGS/$1 ]] && mkdir -p "$RECORDINGS"
}

# Facts are lines of the form "SUBJECT" or "SUBJECT = VALUE". A later program may state more of
# them, and give a value where the release had none.

# json_facts LABEL [KEYS]: a fact for each value of the JSON on standard input. Where a key matches
# the expression KEYS, only the value's type is given.
json_facts() {
    jq -er --arg subject "$1" --arg keys "^(${2-})\$" '
        paths(type != "object" and type != "array" or length == 0) as $path | getpath($path) |
        "\($subject) \($path | map(tostring) | join("."))" +
        if . == null or . == [] or . == {} then ""
        elif $path | map(strings) | last | test($keys) then " = a \(type)"
        else " = \(tojson)" end'
}

# archive_facts FILE: its paths, whichever nodes the jobs got.
archive_facts() {
    tar -tzf "$1" | sed -E 's|/nodes/gpu[0-9]+|/nodes/NODE|; s/^/archive /'
}

# assert_recorded_facts NAME: the file $HOME/facts has every fact of the recording NAME.txt.
assert_recorded_facts() {
    local facts lost
    facts=$(<"$HOME/facts")
    facts=${facts//"$BATS_TEST_TMPDIR"/$RECORDED_ROOT}
    ! must_record "$1.txt" || echo "$facts" >"$RECORDINGS/$1.txt"
    [[ $(<"$RECORDINGS/$1.txt") ]] || return

    lost=$(comm -23 <(sort -u "$RECORDINGS/$1.txt") <(sed 'p; s/ = .*//' <<<"$facts" | sort -u))
    [[ $lost ]] || return 0
    printf 'the release had:\n%s\nwhere this program has:\n' "$lost" >&2
    grep -Ff <(cut -d = -f 1 <<<"$lost") <<<"$facts" >&2 || echo nothing >&2
    return 1
}

# replace_in_files OLD NEW FOLDER...: in text files alone.
replace_in_files() {
    { grep -rlIFZ -- "$1" "${@:3}" || (($? == 1)); } | xargs -0r sed -i "s|$1|$2|g"
}

# open_recording NAME: makes the state, home and working folders what the release left after the
# function record_NAME, with every file's age at zero. To the tests, that was on the host `login1`.
open_recording() {
    local file=${1//_/-}.tar.gz folders=(home state work)

    if must_record "$file"; then
        (
            # A run stores its PATH.
            mkdir "$BATS_TEST_TMPDIR/bin"
            ln -s "$BUILD_DIR/slurm-ci" "$BATS_TEST_TMPDIR/bin/"
            PATH=$BATS_TEST_TMPDIR/bin:/usr/bin:/bin
            "record_$1"
            cd "$BATS_TEST_TMPDIR" || exit
            replace_in_files "$BATS_TEST_TMPDIR" "$RECORDED_ROOT" "${folders[@]}"
            replace_in_files "$SLURM_CONF" "$RECORDED_CONF" "${folders[@]}"
            replace_in_files "$HOSTNAME $(</proc/sys/kernel/random/boot_id)" \
                "login1 00000000-0000-4000-8000-000000000000" state
            tar --sort=name --owner=0 --group=0 --numeric-owner -czf "$RECORDINGS/$file" \
                "${folders[@]}"
        )
        mock_reset
    fi
    cd "$BATS_TEST_TMPDIR" || return
    rm -rf "${folders[@]}"
    tar --touch --no-same-owner -xzf "$RECORDINGS/$file"
    replace_in_files "$RECORDED_ROOT" "$BATS_TEST_TMPDIR" "${folders[@]}"
    replace_in_files "$RECORDED_CONF" "$SLURM_CONF" "${folders[@]}"
    cd work || return
}

# Gives the project's job a `prepare`, which adds a line to $HOME/prepared and then waits while
# $HOME/hold-prepare exists.
add_prepare() {
    : >>"$HOME/prepared"
    # shellcheck disable=SC2016
    echo '    prepare: echo >>~/prepared; while [[ -e $HOME/hold-prepare ]]; do sleep 0.1; done' \
        >>.slurm-ci.yml
}

# has_prepared COUNT
has_prepared() {
    [[ $(wc -l <"$HOME/prepared") == "$1" ]]
}

# mock_repository COMMIT: the mock has a repository whose branch main is at that commit.
mock_repository() {
    mock_rule '{method: "GET", path: "/repo$", json: {default_branch: "main"}}'
    mock_rule "{path: \"/repo/branches/main$\", json: {commit: {sha: \"$1\"}}}"
    mock_rule '{method: "GET", path: "/comments$", json: []}'
}

# has_requested METHOD PATTERN
has_requested() {
    (($(mock_count "$1" "$2") > 0))
}

# kill_and_wait PID
kill_and_wait() {
    kill -KILL "$1"
    wait_for 30 process_gone "$1"
}

# Whether a check run's conclusion has reached the mock, which need not have answered.
has_sent_verdict() {
    [[ $(mock_requests 'any(.json.conclusion?)') == true ]]
}
