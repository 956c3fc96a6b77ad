#!/bin/bash
# A job of slurm-ci; what it runs is at the end. Slurm starts this script without arguments, and the
# script starts itself again for each step. Its own names begin with ci_, to keep clear of yours.
# shellcheck disable=SC2030,SC2031,SC2154,SC2317

set +aefuC +o pipefail # whatever the site's BASH_ENV has set

# The watcher knows the job by these lines alone.
ci_record() {
    local IFS=$'\t'
    printf '%s\n' "$*" >>"$ci_dir/records"
}

ci_now() {
    if [[ ${EPOCHREALTIME-} ]]; then
        ci_time=${EPOCHREALTIME/,/.}
    else
        ci_time=$(date +%s.%N)
    fi
}

# SECONDS. A step may kill any `sleep`, so this reads a pipe that nobody writes to.
ci_pause() {
    read -r -t "$1" -u 7
    (($? > 128))
}

# Tells the watcher to wait for all of a file, which NFS may show late.
ci_announce() {
    local size
    size=$(wc -c <"$ci_dir/steps/$1") && ci_record file "$1" "${size// /}"
}

# Only one Slurm job ever gets past this, and none once the watcher has given the attempt up.
ci_claim() {
    local waited=0
    until [[ -e $ci_dir/intent.json ]]; do
        ((waited++ < ci_file_delay)) || return
        sleep 1
        ls "$ci_dir" "${ci_dir%/*}" >/dev/null 2>&1
    done
    ln -sT "$SLURM_JOB_ID" "$ci_dir/claim" 2>/dev/null
    [[ $(readlink "$ci_dir/claim") == "$SLURM_JOB_ID" ]] || return
    if read -r _ 2>/dev/null <"$ci_dir/records"; then
        ci_record requeued
        return 1
    fi
    ci_intent=$(<"$ci_dir/intent.json")
}

# Ends the job when it is told to, or when its watcher's counter stands still.
ci_guard() {
    local seen='' now still=0
    while ci_pause "$ci_guard_period" && [[ ! -L $ci_dir/stop ]]; do
        if ((ci_lease)) && read -r now <"$ci_run_dir/lease" && [[ $now == "$seen" ]]; then
            if (((still += ci_guard_period) >= ci_lease)); then
                ci_record lease
                break
            fi
        else
            seen=${now-} still=0
        fi
    done 2>/dev/null
    kill -TERM $$
    ci_pause 5
    kill -ALRM $$
}

# STEP SECONDS GROUP. It counts pauses and reads no clock, so it stands still in a suspended job.
ci_timer() {
    local left=$2
    while ((left)); do
        ci_pause 1 || return
        [[ -s $ci_dir/steps/$1.listing ]] || ((left--))
    done
    ci_record timeout "$1"
    : >"$ci_dir/steps/$1.late"
    kill -TERM -- "-$3"
    ci_pause 5
    kill -KILL -- "-$3"
}

ci_forward() {
    ci_woken=1
    [[ ! $ci_step ]] || kill "-$1" -- "-$ci_step" 2>/dev/null
}

# As sbatch's --signal=B: has it, for the shell alone: its programs would die of the signal.
ci_warn() {
    ci_woken=1 ci_warned=1
    [[ ! $ci_step ]] || kill "-$1" -- "${ci_image:+-}$ci_step" 2>/dev/null
}

# Slurm ends a job with TERM, so that is never a warning: see src/plan/warning_signal.h.
# shellcheck disable=SC2064
ci_pass_on_warnings() {
    local signal
    for signal in QUIT USR1 USR2 URG XCPU; do
        trap "ci_warn $signal" "$signal"
    done
    ((!ci_warning_sent)) || trap "ci_warn $ci_warning" "$ci_warning_sent"
}

ci_stop() {
    [[ $ci_stopped ]] || ci_record signal "$1"
    ci_stopped=1
    ci_forward TERM
}

# STEP: whether it has left our files alone.
ci_is_intact() {
    [[ -f $ci_dir/intent.json && -L $ci_dir/claim && -s $ci_dir/records && -w $ci_dir/records &&
        -w $ci_dir && -w $ci_dir/steps && $ci_dir/steps/$1.log -ef /dev/fd/6 ]]
}

# STEP: puts back what the watcher needs to learn that it has not.
ci_report_damage() {
    chmod u+rwx "$ci_run_dir" "$ci_run_dir/jobs" "${ci_dir%/*}"
    [[ -d $ci_dir ]] || rm -f "$ci_dir"
    mkdir -p "$ci_dir"
    chmod -R u+rwX "$ci_dir"
    [[ -f $ci_dir/records ]] || rm -rf "$ci_dir/records"
    [[ -f $ci_dir/intent.json ]] || echo "$ci_intent" >"$ci_dir/intent.json"
    cp -n "$0" "$ci_dir/script.sh"
    ln -sT "$SLURM_JOB_ID" "$ci_dir/claim"
    ln -sT "failed final step $1 has removed or changed slurm-ci's own files, in the folder above \
\$SLURM_CI_OUT" "$ci_dir/stop"
    [[ -s $ci_dir/records ]] || ci_record "${ci_start[@]}"
    ci_stopped=1 ci_status=1
} 2>/dev/null

# STEP TIMEOUT: sets ci_step, ci_copier, ci_flusher and ci_timer_group.
ci_start_step() {
    local output
    ((!ci_gpus)) || ci_start_sampling "$1" 6>&- 8<&- 9>&-
    exec {output}> >(exec 8<&- 9>&- && ci_copy_output "$1")
    ci_copier=$!
    set -m # a process group for each, so that it can be ended whole
    "$BASH" "$0" step "$1" </dev/null >&"$output" 2>&1 {output}>&- 6>&- 7<&- 8<&- 9>&- &
    ci_step=$!
    exec {output}>&-
    if (($2)); then
        ci_timer "$1" "$2" "$ci_step" 2>/dev/null 6>&- 8<&- 9>&- &
        ci_timer_group=-$!
        disown
    fi
    ci_flush_output 8<&- 9>&- &
    ci_flusher=$!
    disown
    set +m
    ci_groups+=("-$ci_step")
    [[ ! $ci_stopped ]] || ci_forward TERM
}

# STEP STATUS TIME
ci_record_exit() {
    local status=$2
    if [[ -e $ci_dir/steps/$1.late ]]; then
        status=124
    elif ((status == 0)) && [[ -s $ci_dir/steps/setup.sh ]]; then
        ci_record unready "$1" "'setup' ended the shell, with exit or exec"
        status=1
    elif ((status == 0 && ci_requeues_itself)) && [[ $ci_warned && ! $ci_stopped ]]; then
        ln -sT "timeout final the script was warned of its time limit and may have left its work to \
'scontrol requeue', which slurm-ci cannot follow; give it more time" "$ci_dir/stop"
        status=124
    elif ((status)) && [[ -s $ci_dir/steps/$1.unlaunched && ! $ci_stopped ]]; then
        ci_record fault '' "srun could not start the tasks; the step's log says why"
    fi
    ci_announce "$1.log"
    [[ ! -e $ci_dir/steps/$1.gpu ]] || ci_announce "$1.gpu"
    [[ ! -e $ci_dir/steps/$1.old ]] || ci_collect "$1"
    ci_record exit "$1" "$3" "$status"
    ((ci_status)) || ci_status=$status
}

# STEP TIMEOUT WHEN PATIENCE, where WHEN is "always" or "normally"
ci_run() {
    local status ended ci_copier ci_flusher ci_timer_group=''
    [[ ! $ci_stopped && ($ci_status == 0 || $3 == always) ]] || return
    [[ ! $ci_turns ]] || read -r -u 8
    [[ ! $ci_stopped ]] || return

    [[ -d $SLURM_CI_OUT ]] || mkdir -p "$SLURM_CI_OUT"
    [[ -d $SLURM_CI_CACHE ]] || mkdir -p "$SLURM_CI_CACHE"
    # Before its record, so that the watcher never looks for it in vain.
    if ! exec 6>>"$ci_dir/steps/$1.log"; then
        ci_record fault '' 'the log could not be written (is the disk or the quota full?)'
        ci_stopped=1 ci_status=125
        return
    fi
    ci_now
    ci_record step "$1" "$ci_time"
    ci_start_step "$1" "$2"
    while ci_woken=''; do
        wait "$ci_step" 2>/dev/null
        status=$?
        [[ $ci_woken ]] || break
    done
    [[ ! $ci_timer_group ]] || kill -KILL -- "$ci_timer_group" 2>/dev/null
    ci_now
    ended=$ci_time
    ((!ci_gpus)) || ci_stop_sampling "$status"
    if [[ -e $ci_dir/steps/$1.late ]]; then
        ci_await_output "$1" "$ci_copier" 0
        ci_forward KILL
    else
        ci_await_output "$1" "$ci_copier" "$4"
    fi
    kill -KILL "$ci_flusher" 2>/dev/null
    ci_step=''

    if ci_is_intact "$1"; then
        exec 6>&-
        ci_record_exit "$1" "$status" "$ended"
    else
        ci_report_damage "$1"
    fi
    [[ ! $ci_turns ]] || (echo >&9) 2>/dev/null
}

ci_begin() {
    ci_status=0 ci_step='' ci_stopped='' ci_warned='' ci_groups=()
    ci_pass_on_warnings
    ci_claim || exit 125
    trap 'ci_stop TERM' TERM
    trap 'ci_stop INT' INT
    trap 'ci_stop HUP' HUP
    trap 'ci_forward KILL' ALRM
    ci_pass_on_warnings # again, since INT or HUP may be one
    ci_now
    ci_start=(start "$ci_time" "${SLURM_JOB_NODELIST-}" "${SLURMD_NODENAME-}")
    ci_record "${ci_start[@]}"
    exec 7<> <(:)
    set -m
    ci_guard 8<&- 9>&- &
    ci_groups+=("-$!")
    disown
    set +m
    ci_refresh_workspace 8<&- 9>&-
    if ! cd "$ci_workspace"; then
        ci_record fault '' "the node cannot see the workspace; submit from a shared folder, or use --snapshot"
        ci_stopped=1 ci_status=125
    fi
}

ci_end() {
    kill -KILL -- "${ci_groups[@]}" 2>/dev/null
    ((!ci_gpus)) || gpu_unlink_others
    ! declare -F ci_keep_artifacts >/dev/null || ci_keep_artifacts
    ci_now
    ci_record end "$ci_time"
    exit "$ci_status"
}

@LIBRARY@
# Run @RUN@, job @JOB@.

@SETTINGS@
# Your text is sourced outside any function, where `declare` would be local.
# shellcheck source=/dev/null
case ${1-} in
step | prepare)
    ci_number=${2-0}
    set --
    # shellcheck disable=SC2034 # for job-environment.sh
    ci_inherited_modules=${LOADEDMODULES-}
    [[ ! $ci_image || $ci_number == 0 ]] || ci_forget_host_software
    ci_before_setup
    # Login files do not survive strict mode. The emptied file shows that this shell came through.
    if [[ -s $ci_dir/steps/setup.sh ]]; then
        source "$ci_dir/steps/setup.sh" </dev/null || ci_give_up $? "'setup' failed"
        : >|"$ci_dir/steps/setup.sh"
    fi
    ci_after_setup
    "ci_step_$ci_number" # starts a program, or leaves text for this shell
    set -eo pipefail
    if ((ci_number)); then
        source "$ci_dir/steps/$ci_number.sh"
    else
        (source "$ci_dir/steps/0.sh") # first, since it may build the image
        [[ ! $ci_image ]] || ci_pull
    fi
    exit
    ;;
shell)
    "ci_shell_$2" "${@:3}"
    exit
    ;;
turns) ci_turns=1 ;;
*) ci_turns='' ;;
esac

ci_begin
@STEPS@
ci_end
