# shellcheck shell=bash disable=SC2154
# A step's output. It goes through a pipe, as in a workflow: on a file, `>/dev/stderr` would empty
# the log. The log is open as descriptor 6.

# STEP
ci_copy_output() {
    trap '' INT TERM HUP USR1 USR2 XFSZ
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

# PIPE: whether a program such as tee still reads one pipe and writes to that one. A server that was
# left in the background has no such input.
ci_has_filter() {
    local fd
    for fd in /proc/[0-9]*/fd; do
        [[ -p $fd/0 && ! $fd/0 -ef /dev/fd/0 && ($fd/1 -ef $1 || $fd/2 -ef $1) ]] && return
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
        fi
    done
    [[ ! -e $ci_dir/steps/$1.unfinished ]] || ci_record unfinished "$1"
}

# MARK PATIENCE COMMAND...: for a task of srun, whose filters Slurm would kill when it ends.
ci_run_task() {
    local status
    trap : USR1 USR2
    "${@:3}"
    status=$?
    ci_await_filters /dev/fd/1 "$2" || : >"$1"
    return "$status"
}
