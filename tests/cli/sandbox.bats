#!/usr/bin/env bats

load ../support/common

teardown() {
    [[ -z ${sandbox-} ]] || kill "$sandbox" 2>/dev/null || true
    common_teardown
}

# Starts a sandbox whose command and whose job each leave an orphan in a session of its own, and
# which ends when the file `finish` appears. Sets `sandbox`, `folder` and `pids`.
start_busy_sandbox() {
    setsid slurm-ci sandbox -- bash -c '
        trap "exit 42" TERM
        (setsid sleep 300 & echo $! >>started)
        sbatch --quiet --wrap "(setsid sleep 300 & echo \$! >>started); echo \$\$ >job; sleep 300"
        until [ -s job ]; do sleep 0.1; done
        { echo $$ $PPID; cat job; paste "$SLURM_CI_SANDBOX"/*.pid; } >>started
        echo "$SLURM_CI_SANDBOX" >folder
        until [ -e finish ]; do sleep 0.1; done' 3>&- &
    sandbox=$!
    wait_for 60 test -s folder
    folder=$(<folder)
    read -r -d '' -a pids <started || true
    assert_equal "${#pids[@]}" 11
}

assert_all_gone() {
    local pid
    for pid in "${pids[@]}"; do
        wait_for 60 process_gone "$pid"
    done
    wait_for 60 test ! -e "$folder"
}

@test "the default cluster has a cpu and a v100 partition, and says that the GPUs are stand-ins" {
    run --separate-stderr slurm-ci sandbox -- bash -c '
        sinfo --noheader --format "%P %N %G %T"
        srun -p v100 -N 2 --gpus-per-node 4 -c 8 --mem 16G printenv CUDA_VISIBLE_DEVICES'
    assert_status 0
    assert_equal "$output" "cpu* cpu[1-2] (null) idle
v100 gpu[1-2] gpu:v100:4 idle
0,1,2,3
0,1,2,3"
    assert_contains "${stderr-}" "stand-in"
}

@test "the command gets its arguments and input, and its status is ours" {
    run --separate-stderr slurm-ci sandbox -- bash -c 'cat; echo "$1"; exit 8' - "a 'b' \$c" <<<in
    assert_status 8
    assert_equal "$output" $'in\n'"a 'b' \$c"
    run slurm-ci sandbox -- bash -c 'kill -SEGV $$'
    assert_status 139
    run -127 slurm-ci sandbox -- no-such-program
    assert_contains "$output" "cannot run 'no-such-program'"
}

@test "everything is gone when the command ends" {
    start_busy_sandbox
    touch finish
    wait_for_exit "$sandbox"
    assert_status 0
    [[ ! -e $folder ]]
    assert_all_gone
}

@test "a signal goes to the command, which decides the status" {
    start_busy_sandbox
    kill -TERM "$sandbox"
    wait_for_exit "$sandbox"
    assert_status 42
    assert_all_gone
}

@test "everything is gone when the sandbox is killed" {
    start_busy_sandbox
    kill -KILL "$sandbox"
    assert_all_gone
}

@test "everything is gone when the sandbox's whole process group is killed" {
    start_busy_sandbox
    kill -KILL -- "-$sandbox"
    assert_all_gone
}

@test "several sandboxes at once are separate clusters" {
    local name pid started=()
    for name in a b c; do
        slurm-ci sandbox --nodes 1 -- bash -c '
            sbatch --quiet --hold --job-name "$1" --wrap true && touch "$1.up"
            until [ -e a.up ] && [ -e b.up ] && [ -e c.up ] || ((SECONDS > 60)); do sleep 0.1; done
            squeue --noheader --format %j' - "$name" >"$name.jobs" 3>&- &
        started+=($!)
    done
    for pid in "${started[@]}"; do
        wait "$pid"
    done
    assert_equal "$(cat {a,b,c}.jobs)" $'a\nb\nc'
}

@test "a later --conf line wins, and changes only what it names" {
    run --separate-stderr slurm-ci sandbox --nodes 3 --gpus 1 --conf KillWait=5 --conf killwait=7 \
        --conf 'PartitionName=v100 MaxTime=10' --conf 'PartitionName=v100 MaxTime=30 # minutes' \
        --conf 'PartitionName=urgent Nodes=gpu1' -- bash -c '
            exec 2>&1
            scontrol show config | grep ^KillWait | tr -d " "
            sinfo --noheader --partition v100,urgent --format "%P %N %G %l"'
    assert_status 0
    assert_equal "$output" "KillWait=7sec
v100 gpu[1-3] gpu:v100:1 30:00
urgent gpu1 gpu:v100:1 infinite"
}

@test "bad options are refused with the cause, and the command does not run" {
    run slurm-ci sandbox --conf NoSuchKey=1 -- touch ran
    assert_status 64
    assert_contains "$output" NoSuchKey
    run slurm-ci sandbox --nodes 0 -- touch ran
    assert_status 64
    assert_contains "$output" "--nodes must be from 1 to 64"
    run slurm-ci sandbox --real-gpus --gpus 16 -- touch ran
    assert_status 64
    assert_contains "$output" "this machine has"
    assert_refused "needs a command" slurm-ci sandbox
    [[ ! -e ran ]]
}

@test "an enclosing job, a long TMPDIR and a PATH without sbin make no difference" {
    local long
    long=$PWD/$(printf 'a long name %.0s' {1..12})
    mkdir "$long"
    run --separate-stderr env TMPDIR="$long" PATH="${PATH//sbin/none}" SLURM_CONF=/nowhere \
        SLURM_JOB_ID=4711 SLURM_CLUSTERS=real SLURM_PARTITION=real SINFO_PARTITION=real \
        slurm-ci sandbox -- srun printenv SLURM_JOB_PARTITION SLURM_CI_HOME
    assert_status 0
    assert_equal "$output" "cpu"$'\n'"$SLURM_CI_HOME"
}

@test "the daemons listen on loopback alone, whatever the host's name stands for" {
    need ss python3
    local list='srun true && cat "$SLURM_CI_SANDBOX"/slurm*.pid | while read -r pid; do
        ss --no-header --listening --tcp --numeric --processes | grep -F "pid=$pid,"; done |
        grep -oE "[^ ]+:[0-9]+" | sed "s/:[0-9]*$//" | uniq -c | tr -d " "'
    run --separate-stderr slurm-ci sandbox -- bash -c "$list"
    assert_equal "$output" 5127.0.0.1

    # Only root can change the name. Anyone can try the library that the daemons then get.
    if unshare --uts true 2>/dev/null; then
        run --separate-stderr unshare --uts bash -c \
            'echo 127.0.1.1 >/proc/sys/kernel/hostname && slurm-ci sandbox -- bash -c "$1"' - "$list"
        assert_equal "$output" 5127.0.0.1
    fi
    run env LD_PRELOAD="$BUILD_DIR/sandbox-loopback.so" python3 -c \
        'import socket; s = socket.socket(); s.bind(("", 0)); print(s.getsockname()[0])'
    assert_equal "$output" 127.0.0.1
}

@test "a machine with no network at all will do" {
    need ip
    local offline=(sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' -)
    # Only root may bring loopback up; a second user namespace gives us our own id back.
    ((EUID == 0)) ||
        offline=(--map-root-user "${offline[@]}" unshare --map-user="$EUID" --map-group="$(id -g)")
    unshare --net "${offline[@]}" true || skip "needs a network namespace"
    run --separate-stderr unshare --net "${offline[@]}" slurm-ci sandbox -- srun --nodes 2 echo ran
    assert_equal "$output" $'ran\nran'
}

is_accounted() {
    [[ $(sacct --noheader --allocations --parsable2 --format State,ExitCode) == 'FAILED|8:0' ]]
}

@test "--accounting records jobs and refuses an unknown account" {
    need slurmdbd mariadbd
    sandbox_start --accounting --nodes 1
    sbatch --account ci --wrap 'exit 8'
    wait_for 60 is_accounted
    run sbatch --account other --wrap true
    assert_contains "$output" "Invalid account"
}

@test "the tests' controller can go away and come back with its jobs, and its requests count" {
    sandbox_start --nodes 1
    local before pid
    before=$(controller_requests)
    sbatch --hold --job-name kept --wrap true
    assert_equal "$(controller_requests)" $((before + 1))
    controller_stop
    controller_start
    assert_equal "$(squeue --noheader --format %j)" kept
    pid=$(controller_pid)
    controller_freeze
    run timeout 1 sinfo
    assert_status 124
    sandbox_stop
    process_gone "$pid"
}
