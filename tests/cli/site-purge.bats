#!/usr/bin/env bats
# A state folder on scratch, where a purge takes old files and leaves the folders.

load ../support/common
load ../support/cron

setup_file() {
    sandbox_start
}

setup() {
    need git jq
    common_setup
    git init -q -b trunk
    write_project
    commit_all first
    URL=$PWD
}

nightly() {
    slurm-ci nightly --url "$URL" "$@"
}

# Fetches and checks out, and needs no job for it.
preview() {
    nightly --dry-run >/dev/null
}

find_mirror() {
    MIRROR=$(echo "$SLURM_CI_HOME"/mirrors/*)
}

NOTICE='has lost files'

@test "a mirror bears the loss of any one file, with loose objects and with packs" {
    preview
    find_mirror
    git -C "$MIRROR" gc -q
    echo more >>notes
    commit_all second
    preview
    cp -a "$MIRROR" "$HOME/whole"
    mapfile -t files < <(cd "$MIRROR" && find . -type f)
    for kind in .pack .idx commit-graph packed-refs refs/fetched/ HEAD config; do
        assert_contains "${files[*]}" "$kind"
    done

    for file in "${files[@]}"; do
        echo "without $file"
        rm -rf "$MIRROR"
        cp -a "$HOME/whole" "$MIRROR"
        rm -f "$MIRROR/$file"
        run -0 preview
        case $file in
        ./objects/??/* | *.pack | *.idx | ./HEAD | ./config) assert_contains "$output" "$NOTICE" ;;
        esac
        git -C "$MIRROR" fsck --no-dangling
        assert_equal "$(git -C "$MIRROR" config remote.origin.url)" "$URL"
        run -0 preview
        [[ $output != *"$NOTICE"* ]]
    done
}

@test "so does one of a shallow remote, and one that has lost its empty folders too" {
    commit_all second
    URL=$HOME/shallow
    git clone -q --depth 1 "file://$PWD" "$URL"
    preview
    find_mirror
    rm "$MIRROR/shallow"
    run -0 preview
    assert_contains "$output" "$NOTICE"

    rm -rf "${MIRROR:?}"/{objects,refs}
    run -0 preview
    assert_contains "$output" "$NOTICE"
}

@test "a repository around the state folder is not taken for a mirror without HEAD" {
    git init -q "$HOME"
    export SLURM_CI_HOME=$HOME/state
    preview
    find_mirror
    rm "$MIRROR/HEAD"
    preview
    assert_prints_nothing git -C "$HOME" for-each-ref
}

@test "a remote that cannot be reached is no damage" {
    preview
    find_mirror
    before=$(find "$MIRROR" -type f ! -name FETCH_HEAD | sort)
    stand_in git <<<'[[ " $* " == *" fetch "* ]] || exec "$real" "$@"; echo no route >&2; exit 128'
    run ! preview
    assert_contains "$output" 'no route'
    [[ $output != *"$NOTICE"* ]]
    assert_equal "$(find "$MIRROR" -type f ! -name FETCH_HEAD | sort)" "$before"
}

@test "several processes may meet the same damage at once" {
    preview
    find_mirror
    for _ in 1 2 3; do
        find "$MIRROR/objects" "$MIRROR/HEAD" "$MIRROR/config" -type f -delete
        pids=()
        for _ in 1 2 3 4; do
            preview 3>&- &
            pids+=($!)
        done
        for pid in "${pids[@]}"; do
            wait "$pid"
        done
    done
    assert_equal "$(ls -A "$SLURM_CI_HOME/mirrors")" "${MIRROR##*/}"
}

@test "cron goes on whichever part of the state folder is purged, with a night still open" {
    for part in . mirrors cron runs active history \
        'runs -name run.json' 'runs ! -name run.json' 'runs -name intent.json' \
        'runs -path */workspace/*'; do
        echo "without $part"
        commit_all "$part"
        nightly --detach
        wait_for 60 queue_is_empty
        read -ra words <<<"$part"
        (cd "$SLURM_CI_HOME" && find "${words[@]}" ! -type d -delete)

        head=$(commit_all next)
        nightly
        assert_equal "$(last_result '"\(.verdict) \(.commit)"')" "passed $head"
        slurm-ci poll
        slurm-ci status
        slurm-ci gc
    done
}
