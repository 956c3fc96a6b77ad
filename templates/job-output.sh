# shellcheck shell=bash disable=SC2154
# A step's output. It goes through a pipe, as in a workflow: on a file, `>/dev/stderr` would empty
# the log. The log is open as descriptor 6.

# STEP
ci_copy_output() {
    trap '' INT TERM HUP QUIT USR1 USR2 XCPU XFSZ
    until (ulimit -f "$ci_log_kib"; exec cat >&6); do
        (($? > 128)) && continue # the step has killed it
        if (($(wc -c <"$ci_dir/steps/$1.log") >= ci_log_kib * 1024)); then
            ci_record overflow "$1"
            kill -ALRM $$
        else
            ci_record fault '' 'the log could not be written (is the disk or the quota full?)'
            cat >/dev/null
        fi
        return
    done 2>/dev/null
}

# NFS keeps what is written for 30 s, unless a descriptor of the file is closed.
ci_flush_output() {
    while ci_pause 1; do
        : >&6
    done
}

# PROCESS NAME: lowers that variable to a number that grows with each new process.
ci_keep_oldest() {
    local line fields IFS=' '
    read -r line 2>/dev/null <"$1/stat" || return
    # shellcheck disable=SC2206 # a letter and numbers
    fields=(${line##*) })
    line=$((fields[19] << 22 | ${1##*/}))
    [[ ${!2} && ${!2} -lt $line ]] || printf -v "$2" %s "$line"
}

# FILTER: whether it only waits for a server that was left in the background. In `server | sed &`
# the writer is the older one. After `exec > >(sed); server &` it is not, and sed may hold lines of
# the step; a sleeping tee holds none.
ci_waits_for_server() {
    local fd reader='' writer='' line passive='[(](tee|cat|bash)[)] S'
    read -r line 2>/dev/null <"$1/stat" || return
    for fd in /proc/[0-9]*/fd; do
        if [[ $fd/0 -ef $1/fd/0 ]]; then
            ci_keep_oldest "${fd%/fd}" reader
        elif [[ $fd/1 -ef $1/fd/0 || $fd/2 -ef $1/fd/0 ]]; then
            ci_keep_oldest "${fd%/fd}" writer
        fi
    done
    # Pipes can form a ring.
    [[ $writer && ($writer -lt $reader || $line =~ $passive) && ${#FUNCNAME[@]} -lt 30 ]] &&
        ! ci_has_filter "$1/fd/0"
}

# PIPE: whether a program such as tee, which reads another pipe, may have more of the step's output
# for that one.
ci_has_filter() {
    local fd
    for fd in /proc/[0-9]*/fd; do
        [[ -p $fd/0 && ! $fd/0 -ef /dev/fd/0 && ($fd/1 -ef $1 || $fd/2 -ef $1) ]] &&
            ! ci_waits_for_server "${fd%/fd}" && return 0
    done
    return 1
}

# PIPE SECONDS
ci_await_filters() {
    local tenths=0
    while ci_has_filter "$1"; do
        ((tenths++ < $2 * 10)) || return
        sleep 0.1
    done
}

# STEP COPIER PATIENCE. Whatever holds the pipe gets 3 s, and a filter PATIENCE seconds more.
ci_await_output() {
    local pause
    for pause in 0.001 0.002 0.005 0.01 0.02 0.05 0.1 0.3 0.5 1 1 filters 0.1 0.5; do
        kill -0 "$2" 2>/dev/null || break
        if [[ $pause != filters ]]; then
            sleep "$pause"
        elif [[ ! $ci_stopped ]]; then
            ci_await_filters "/proc/$2/fd/0" "$3" || : >"$ci_dir/steps/$1.unfinished"
            ! declare -F ci_await_followers >/dev/null || ci_await_followers "$1" "$3"
        fi
    done
    [[ ! -e $ci_dir/steps/$1.unfinished ]] || ci_record unfinished "$1"
}

# MARK PATIENCE COMMAND...: for a task of srun, whose filters Slurm would kill when it ends.
ci_run_task() {
    local status
    "${@:3}"
    status=$?
    ci_await_filters /dev/fd/1 "$2" || : >"$1"
    return "$status"
}
