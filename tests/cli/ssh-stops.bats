#!/usr/bin/env bats
# Stopping at each stage of a call over ssh, and the ways in which people connect.
# shellcheck disable=SC2016

load ../support/common
load ../support/ssh

setup_file() {
    file_needs sshd ssh python3 script || return 0
    sandbox_start
    sshd_start
}

setup() {
    common_setup
    ssh_setup
}

far_verdict_is() {
    [[ $(far status --json last | jq -r .verdict) == "$1" ]]
}

@test "Ctrl-C cancels through a jump host and a shared connection, which lives on" {
    cp "$SSH_DIR/config" "$SSH_DIR/jump"
    printf '%s\n' 'ControlMaster auto' 'ControlPath master' 'ControlPersist 20' 'Host cluster' \
        'ProxyJump gate' >>"$SSH_DIR/config"
    echo "jobs: {t: {steps: 'echo begun; cd $FAR; $GATED'}}" >.slurm-ci.yml
    status=0
    { wait_for 90 grep -qs begun shown && printf '\3' && wait_for 60 grep -qs '^ended' shown; } |
        env --default-signal=INT script -qefc 'trap : INT; slurm-ci submit; echo; echo ended $?' shown
    far_verdict_is cancelled
    wait_for 30 queue_is_empty
    : >"$SSH_DIR/authorized"
    near status
    $SLURM_CI_SSH_COMMAND -O exit cluster
}

@test "a signal cancels a detached run that is still being prepared" {
    echo "jobs: {t: {prepare: 'touch $FAR/begun; sleep 60', steps: 'true'}}" >.slurm-ci.yml
    start_watcher submit --detach
    wait_for 90 test -e "$FAR/begun"
    kill "$WATCHER"
    wait_for_watcher
    assert_status 130
    wait_for 20 far_verdict_is cancelled
}

@test "a signal ends doctor's trial job" {
    echo 'export PATH=~/bin:$PATH' >>"$FAR/.bash_profile"
    mkdir "$FAR/bin"
    printf '#!/bin/sh\nexec %s --begin=now+1hour "$@"\n' "$(type -P sbatch)" >"$FAR/bin/sbatch"
    chmod +x "$FAR/bin/sbatch"
    start_watcher doctor -p cpu
    wait_for 90 eval '! queue_is_empty'
    kill "$WATCHER"
    wait_for_watcher
    assert_status 130
    wait_for 20 queue_is_empty
}

@test "a try that is still at work makes no run once a later one has cancelled" {
    printf '%s\0' d0 '' folder >list
    digest=$(sha256sum <list | cut -c-64)
    call="\"token\":\"t\",\"request\":{\"command\":[\"true\"],\"detach\":true},\"folders\":[{\"lists\":[\"$digest\"]}]"
    serve() { $SLURM_CI_SSH_COMMAND cluster "$BUILD_DIR/slurm-ci serve"; }
    # shellcheck disable=SC2094 # its input stays open until it has answered
    {
        frame C "{$call}"
        wait_for 60 grep -aqs "$digest" first
        { frame C "{$call,\"cancel\":\"stop\"}" && wait_for 60 grep -aqs '"status"' second; } | serve >second
        printf 'B\0\0\0\x4b%s' "$digest" && cat list && frame B "$digest"
    } | serve >first
    grep -aq 130 second
    assert_prints_nothing find "$FAR/state" -name run.json
}

# Each connection reaches a host of another name.
@test "a run, its logs and its cancel go on through another login node" {
    unshare -ru true || skip 'needs a namespace for the host name'
    printf '#!/bin/bash\necho $$ >>~/logins; hostname login$$; exec %q serve\n' "$BUILD_DIR/slurm-ci" >"$FAR/login"
    chmod +x "$FAR/login"
    authorize "command=\"unshare -cu --keep-caps $FAR/login\""
    start_gated
    slurm-ci logs -f last >followed 3>&- &
    wait_for 90 grep -q begun followed
    # shellcheck disable=SC2046
    kill -KILL $(<"$FAR/logins")
    wait_for 90 has_lines "$FAR/logins" 4
    touch "$FAR/go"
    wait $!
    wait_for_watcher
    assert_status 0
    assert_equal "$output $(<followed)" $'begun\nended begun\nended'

    rm "$FAR/go"
    start_gated
    kill -KILL "$(tail -n 1 "$FAR/logins")" "$(pgrep -P "$WATCHER")"
    kill "$WATCHER"
    wait_for_watcher
    assert_status 130
    far_verdict_is cancelled
    wait_for 30 queue_is_empty
}

@test "a far side that hangs is called again, and one that only waits is not" {
    echo 'echo $$ >>~/logins' >>"$FAR/.bash_profile"
    start_gated --lease 12s
    logins=$(wc -l <"$FAR/logins")
    sleep 7 # longer than the silence that this lease allows
    assert_equal "$(wc -l <"$FAR/logins")" "$logins"
    hung=$(tail -n 1 "$FAR/logins")
    kill -STOP "$hung"
    touch "$FAR/go"
    wait_for_watcher 60 || status=hangs
    kill -KILL "$hung"
    assert_equal "$status $output" $'0 begun\nended'
}

@test "a full disk on either side is named, with the cure" {
    unshare -rm true || skip 'needs a mount namespace'
    printf '#!/bin/bash\nmkdir -p "$1"; exec unshare -cm --keep-caps sh -c %q "$@"\n' \
        'mount -t tmpfs -o size=2m small "$0" && exec "$@"' >"$FAR/small"
    chmod +x "$FAR/small"
    run -125 --separate-stderr "$FAR/small" "$SLURM_CI_HOME" slurm-ci submit -- sh -c 'seq -f %999g 3000; sleep 60'
    assert_contains "$stderr" 'No space left on device; set SLURM_CI_HOME'
    far cancel last

    authorize "command=\"$FAR/small $FAR/state $BUILD_DIR/slurm-ci serve\""
    for size in 1500K 3M; do
        head -c "$size" /dev/urandom >big
        run -125 near submit -- true
        assert_contains "$output" 'No space left on device; set SLURM_CI_HOME'
    done
}
