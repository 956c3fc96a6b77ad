#!/usr/bin/env bats
# A far side that has no slurm-ci that fits. The near side is this build, laid out as the portable
# tarball is.
# shellcheck disable=SC2016

load ../support/common
load ../support/ssh
load ../support/tarball

setup_file() {
    file_needs sshd ssh python3 tcsh || return 0
    sandbox_start
    sshd_start
}

setup() {
    common_setup
    ssh_setup
    far_without_slurm_ci
    portable_tree
    PATH=$TREE/bin:$PATH
}

# far_has TEXT: a script as the far side's slurm-ci.
far_has() {
    printf '#!/bin/sh\n%s\n' "$1" >"$FAR/bin/slurm-ci"
    chmod +x "$FAR/bin/slurm-ci"
}

assert_one_whole_copy() {
    assert_equal "$(find "$FAR/.local/opt" -mindepth 1 -maxdepth 1 | wc -l)" 1
    cmp "$TREE/bin/slurm-ci" "$FAR"/.local/opt/slurm-ci-*/bin/slurm-ci
}

no_draft() {
    [[ -z $(find "$FAR" -name '.slurm-ci-draft.*' -prune) ]]
}

@test "it is installed once, under tcsh and start-up files that print, and runs a job" {
    echo 'printf "From cshrc"' >"$FAR/.cshrc"
    authorize 'restrict,command="tcsh -c \"$SSH_ORIGINAL_COMMAND\""'
    touch "$TREE/bin/unrelated"
    run -0 --separate-stderr near submit -- echo hello
    assert_equal "$output" hello
    assert_contains "$stderr" installing
    assert_one_whole_copy
    assert_prints_nothing find "$FAR/.local" -name unrelated
    run -0 near status
    [[ $output != *installing* ]]
}

@test "one that has no serve, or another protocol, stays as it is beside the copy" {
    local script
    for script in 'echo "unknown command" >&2; exit 64' 'echo; echo slurm-ci serves protocol 999; cat'; do
        rm -rf "$FAR/.local"
        far_has "$script"
        run -0 near status
        assert_one_whole_copy
        assert_contains "$(<"$FAR/bin/slurm-ci")" "$script"
    done
}

@test "several near sides at once leave one copy" {
    local pid pids=()
    for _ in 1 2 3; do
        near status 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid"
    done
    assert_one_whole_copy
}

# A host that never answers is given up after five tries.
@test "connections that are cut in the middle leave nothing, and a later one installs it" {
    # Only the archive is long enough to reach the end of dd.
    cat >proxy <<SH
#!/bin/bash
(( \$(wc -l <$PWD/cuts) < 5 )) || exec $SUPPORT_DIR/ssh_proxy.py \$1
exec $SUPPORT_DIR/ssh_proxy.py \$1 < <(
    dd bs=1 count=100000 2>$PWD/moved.\$\$
    ! grep -q ^100000 $PWD/moved.\$\$ || echo >>$PWD/cuts
)
SH
    chmod +x proxy
    touch cuts
    echo "ProxyCommand $PWD/proxy %p" >>"$SSH_DIR/config"
    run -0 near status
    assert_equal "$(grep -c installing <<<"$output")" 6
    wait_for 60 no_draft
    assert_one_whole_copy
}

@test "a home that takes no copy, and a copy that does not start, are named" {
    touch "$FAR/.local"
    run -64 near status
    assert_contains "$output" 'cannot install slurm-ci on cluster (mkdir: '
    rm "$FAR/.local"

    echo 'PATH=~/bin:$PATH' >"$FAR/.bashrc"
    printf '#!/bin/sh\necho "tar: Disk quota exceeded" >&2; exit 2\n' >"$FAR/bin/tar"
    chmod +x "$FAR/bin/tar"
    run -64 near status
    assert_contains "$output" 'Disk quota exceeded'
    assert_prints_nothing ls -A "$FAR/.local/opt"
    rm "$FAR/bin/tar"

    near status
    rm "$FAR"/.local/opt/*/bin/slurm-ci
    run -64 near status
    assert_contains "$output" 'remove ~/.local/opt/slurm-ci-'
}

@test "a forced command, or a near side that is not portable, gets a command that works" {
    authorize 'restrict,command="slurm-ci serve"'
    assert_refused 'mkdir -p ~/.local/opt/' near status
    authorize 'restrict,command="echo; echo slurm-ci serves protocol 999; cat"'
    assert_refused 'mkdir -p ~/.local/opt/' near status
    authorize ''
    rm "$TREE/libexec/slurm-ci/portable-files"
    assert_refused 'mkdir -p ~/.local/opt/' near status
    [[ ! -e $FAR/.local ]]

    tar -C "${TREE%/*}" -czf "$TARBALL_NAME" "${TREE##*/}"
    HOME=$FAR tcsh -c "mkdir ${stderr#*: mkdir }"
    near status
}
