# shellcheck shell=bash
# A real sshd on loopback in front of the file's sandbox, as the host "cluster". The test's own side
# has no Slurm. The far side's home is $FAR, and only its login file knows of Slurm and slurm-ci.

sshd_has_answered() {
    grep -qs 'Server listening' "$SERVERS_DIR/sshd.log" || process_gone "$(<"$SERVERS_DIR/sshd.pid")"
}

# For setup_file, after sandbox_start.
sshd_start() {
    export SSH_DIR=$BATS_FILE_TMPDIR/ssh FAR=$BATS_FILE_TMPDIR/far SSH_PORT
    mkdir -p "$SSH_DIR" "$SERVERS_DIR"
    ((EUID != 0)) || mkdir -p /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f "$SSH_DIR/host"
    ssh-keygen -q -t ed25519 -N '' -f "$SSH_DIR/key"
    SSH_PORT=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    printf '%s\n' "ListenAddress 127.0.0.1:$SSH_PORT" "HostKey $SSH_DIR/host" 'PidFile none' \
        "AuthorizedKeysFile $SSH_DIR/authorized" 'StrictModes no' 'UsePAM no' 'MaxStartups 100' \
        'PasswordAuthentication no' 'KbdInteractiveAuthentication no' 'AcceptEnv *' \
        "SetEnv HOME=$FAR" >"$SSH_DIR/sshd.conf"
    "$(PATH=$PATH:/usr/sbin type -P sshd)" -D -e -f "$SSH_DIR/sshd.conf" </dev/null \
        >"$SERVERS_DIR/sshd.log" 2>&1 3>&- 4>&- &
    echo $! >"$SERVERS_DIR/sshd.pid"
    wait_for 60 sshd_has_answered
    assert_contains "$(<"$SERVERS_DIR/sshd.log")" 'Server listening'
}

# For setup, after common_setup.
ssh_setup() {
    rm -rf "$FAR"
    mkdir -p "$FAR"
    {
        echo "export PATH=$BUILD_DIR:\$PATH SLURM_CI_HOME=$FAR/state"
        declare -px | grep -E '^declare -x (SLURM_CONF|SLURM_CI_SANDBOX|SLURM_CI_BACKEND|[A-Z]+SAN_OPTIONS)='
    } >"$FAR/.bash_profile"
    authorize ''
    echo "cluster $(<"$SSH_DIR/host.pub")" >"$SSH_DIR/known"
    printf '%s\n' 'HostName 127.0.0.1' "Port $SSH_PORT" 'HostKeyAlias cluster' "User $(id -un)" \
        "IdentityFile $SSH_DIR/key" 'IdentitiesOnly yes' "UserKnownHostsFile $SSH_DIR/known" \
        'GlobalKnownHostsFile /dev/null' 'KexAlgorithms curve25519-sha256' 'SendEnv GITHUB_* GH_*' \
        >"$SSH_DIR/config"
    export SLURM_CI_SSH=cluster
    export SLURM_CI_SSH_COMMAND="env -u SLURM_CONF -u SLURM_CI_SANDBOX ssh -F $SSH_DIR/config"
}

# authorize OPTIONS: of the key in authorized_keys.
authorize() {
    echo "$1 $(<"$SSH_DIR/key.pub")" >"$SSH_DIR/authorized"
}

# near ARG...: slurm-ci where Slurm cannot be reached.
near() {
    SLURM_CONF=/nonexistent SLURM_CI_SANDBOX='' slurm-ci "$@"
}

# far ARG...: slurm-ci on the cluster itself.
far() {
    SLURM_CI_SSH='' SLURM_CI_HOME=$FAR/state slurm-ci "$@"
}

# through_proxy ARG...: of ssh_proxy.py.
through_proxy() {
    echo "ProxyCommand $SUPPORT_DIR/ssh_proxy.py %p $*" >>"$SSH_DIR/config"
}

# Starts a run in the background whose job waits for $FAR/go.
start_gated() {
    SLURM_CONF=/nonexistent SLURM_CI_SANDBOX='' start_watcher submit "$@" -- \
        bash -c "echo begun; cd $FAR; $GATED; echo ended"
    wait_for 90 grep -q begun out
}

# frame TYPE TEXT
frame() {
    printf "%s\\0\\0\\x$(printf %02x $((${#2} / 256)))\\x$(printf %02x $((${#2} % 256)))%s" "$1" "$2"
}
