#!/usr/bin/env bats
# Where the action gets slurm-ci, and what it does with the inputs for ssh.
# shellcheck disable=SC2016,SC2034

load ../support/common
load ../support/action
load ../support/tarball

setup() {
    need node curl ssh-keygen ssh
    common_setup
    publish_release "$BATS_TEST_TMPDIR/server"
    export GITHUB_SERVER_URL=file://$BATS_TEST_TMPDIR/server
    export GITHUB_ACTION_REPOSITORY=owner/slurm-ci GITHUB_ACTION_REF=v$VERSION
}

bare_main() {
    PATH=$(path_without_slurm_ci) action_main
}

# Our own build takes minutes, so the action is put beside sources that take none.
small_checkout() {
    mkdir -p checkout/contrib
    cp -r "$SOURCE_DIR"/contrib/{action,deps.sh} checkout/contrib/
    ACTION_DIR=$PWD/checkout/contrib/action
    printf '%s\n' "AC_INIT([slurm-ci], [$VERSION])" 'AM_INIT_AUTOMAKE([foreign])' \
        'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >checkout/configure.ac
    echo 'bin_SCRIPTS = slurm-ci' >checkout/Makefile.am
    printf '#!/bin/sh\necho built from source\n' >checkout/slurm-ci
}

@test "the one on PATH comes first, and then the release's, which is fetched once" {
    action_setup args=--help
    run -0 action_main
    assert_prints_nothing find "$RUNNER_TEMP" -name 'slurm-ci-program-*'
    run -0 bare_main
    assert_contains "$output" --snapshot
    rm "$TARBALL"
    run -0 bare_main
    assert_contains "$output" --snapshot
}

@test "a tarball with a wrong checksum, or none, is neither run nor worked around" {
    action_setup args=--help
    echo >>"$TARBALL"
    run -64 bare_main
    assert_contains "$output" 'does not match its checksum'
    rm "$TARBALL.sha256"
    run -64 bare_main
    assert_contains "$output" 'has no checksum'
    assert_prints_nothing find "$RUNNER_TEMP" -name 'slurm-ci-program-*'
}

@test "a branch, and a release without a tarball, are built from the action's checkout" {
    need autoreconf make
    small_checkout
    action_setup
    GITHUB_ACTION_REF=main run -0 bare_main
    assert_contains "$output" 'built from source'
    rm "$TARBALL"
    action_setup
    run -0 bare_main
    assert_contains "$output" 'built from source'
}

@test "ssh gets the key as a private file, which ends with the step or else with the post step" {
    ssh-keygen -q -t ed25519 -N '' -f key
    cat >recorder <<'SH'
#!/bin/bash
echo "$SLURM_CI_SSH" "$@" >~/call
env >~/env
eval "$SLURM_CI_SSH_COMMAND -F none -G host" | grep -E '^(identit|userknown)' >~/settings
stat -c %a "$RUNNER_TEMP"/*/ssh-key >~/mode
ssh-keygen -y -f "$RUNNER_TEMP"/*/ssh-key >~/public
[[ ! -e ~/kill ]] || kill -KILL $PPID
SH
    chmod +x recorder
    action_setup "program=$PWD/recorder" ssh=me@login "ssh-key=$(sed 's/$/\r/' key)" \
        ssh-known-hosts=line $'send=a b/*\n\n  c '
    RUNNER_TEMP+="/it's odd"
    mkdir "$RUNNER_TEMP"
    run -0 action_main
    assert_equal "$(<~/call) $(<~/mode)" 'me@login submit --send=a b/* --send=c 600'
    assert_equal "$(<~/public)" "$(<key.pub)"
    assert_contains "$(<~/settings)" "identityfile $RUNNER_TEMP/slurm-ci-ssh-"
    assert_not_in_files "$(sed -n 3p key)" "$RUNNER_TEMP" ~/env

    touch ~/kill
    run -137 action_main
    grep -rqF -- "$(sed -n 3p key)" "$RUNNER_TEMP"
    run -0 action_post
    assert_not_in_files "$(sed -n 3p key)" "$RUNNER_TEMP"
}

@test "inputs for ssh that cannot work are refused" {
    action_setup ssh-known-hosts=line
    run -64 action_main
    assert_contains "$output" "needs the input 'ssh'"
    action_setup ssh=me@login.invalid 'ssh-key=ssh-ed25519 AAAA'
    run -64 action_main
    assert_contains "$output" 'the text of a private key'
    action_setup ssh=me@login.invalid subcommand=nightly
    run -64 action_main
    assert_contains "$output" 'does not work over ssh'
}
