# shellcheck shell=bash disable=SC2034,SC2154
# A user's sbatch script gets here what its options would have given it under sbatch.

# INDEX. The tasks are jobs of their own, and the first to start lends the array its id.
ci_join_array() {
    local PATH=$ci_own_path
    ln -sT "$SLURM_JOB_ID" "$ci_run_dir/array" 2>/dev/null
    SLURM_ARRAY_JOB_ID=$(readlink "$ci_run_dir/array") || ci_unsaved
    export SLURM_ARRAY_JOB_ID SLURM_ARRAY_TASK_ID=$1
}

# FOLDER
ci_enter() {
    CDPATH='' cd -P -- "$1" 2>/dev/null ||
        printf "slurm-ci: the script's --chdir is overridden: the node cannot enter %q\n" "$1" >&2
    # shellcheck disable=SC2016
    [[ ! $ci_image ]] || ci_launch+=(bash -c 'cd "$0" && exec "$@"' "$PWD")
}

# PATTERN: sets ci_file, as the "filename pattern" of sbatch's manual says.
ci_expand_pattern() {
    local rest=$1 width value no_task=4294967294
    ci_file=''
    if [[ $rest == *\\* ]]; then
        ci_file=${rest//\\/}
        return
    fi
    while [[ $rest =~ ^([^%]*)%([0-9]*)(.)(.*)$ ]]; do
        ci_file+=${BASH_REMATCH[1]} width=${BASH_REMATCH[2]} rest=${BASH_REMATCH[4]}
        case ${BASH_REMATCH[3]} in
        A) value=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} ;;
        a) value=${SLURM_ARRAY_TASK_ID:-$no_task} ;;
        b) value=$((${SLURM_ARRAY_TASK_ID:-$no_task} % 10)) ;;
        J | j) value=$SLURM_JOB_ID ;;
        n | r | t) value=0 ;;
        N) value=$(uname -n | cut -d . -f 1) width='' ;;
        S) value=${SLURM_JOB_SLUID:-%S} width='' ;;
        s) value=batch width='' ;;
        u) value=${SLURM_JOB_USER:-$(id -un)} width='' ;;
        x) value=$SLURM_JOB_NAME width='' ;;
        %) value=% width='' ;;
        *) value=%$width${BASH_REMATCH[3]} width='' ;;
        esac
        [[ ! $width ]] || printf -v value '%0*d' $((10#$width > 10 ? 10 : 10#$width)) "$value"
        ci_file+=$value
    done
    ci_file+=$rest
}

# PATTERN
ci_open_input() {
    ci_expand_pattern "$1"
    [[ -r $ci_file ]] || ci_give_up 1 "the node cannot read the file of the script's --input"
    [[ $ci_file == /* ]] || ci_file=$PWD/$ci_file
    ci_input=$ci_file
}

# The script's log is on standard input. Prints what it gains, until the script and its filters end.
# OFFSET PATIENCE
ci_follow_log() {
    local followed
    {
        tail -f -s 0.1 --pid=$$ /dev/null
        ci_await_filters /dev/fd/4 "$2"
    } 4<&0 </dev/null &>/dev/null &
    { followed=$(tail -c "+$(($1 + 1))" -f -s 0.1 --pid=$! 2>/dev/null | tee /dev/fd/4 | cksum); } 4>&1
    if [[ $followed != "$(tail -c "+$(($1 + 1))" /dev/fd/0 | cksum)" ]]; then
        printf '\nslurm-ci: the script emptied or changed its log, which now holds:\n'
        cat /dev/fd/0
    fi
}

# PATTERN: whether the script's commands have its last plain part, such as ".out".
ci_names_log() {
    local part=$1
    [[ ! $1 =~ ^.*(/|%[0-9]*.)(.*)$ ]] || part=${BASH_REMATCH[2]}
    [[ $(grep -av '^#' "$ci_dir/steps/slurm_script") == *"$part"* ]]
}

# PATTERN: sets ci_file, which is empty unless that is a plain file.
ci_make_log() {
    ci_expand_pattern "$1"
    if [[ ! $ci_file || (-e $ci_file && ! -f $ci_file && ! -d $ci_file) ]]; then
        ci_file=''
        return
    fi
    [[ $ci_file != ?*/* ]] || mkdir -p -- "${ci_file%/*}"
    { : >>"$ci_file" && : <"$ci_file"; } && return
    # It might search the missing log for failures, and find none.
    ! ci_names_log "$1" ||
        ci_give_up 1 "the node cannot write the file of the script's --output or --error"
    echo "slurm-ci: the node cannot write '${ci_file//[[:cntrl:]]/ }', so the script's output is here alone" >&2
    ci_file=''
}

# FILE MODE PATIENCE STREAM. The follower is no child of the script and outside its process group,
# where neither `wait` nor `kill 0` finds it. Its mark has content for as long as it works.
ci_start_follower() (
    [[ $2 == append ]] || : >|"$1"
    local offset mark=$ci_dir/steps/$ci_number.following.$4
    offset=$(wc -c <"$1")
    trap '' INT TERM HUP QUIT USR1 USR2
    echo >"$mark"
    set -m
    {
        ci_follow_log "$offset" "$3"
        : >|"$mark"
    } <"$1" &
)

# STEP PATIENCE: in the job's shell. A follower waits that long itself, and then has to copy.
ci_await_followers() {
    local mark=$ci_dir/steps/$1.following tenths=0
    while [[ -s $mark.output || -s $mark.error ]]; do
        ((tenths++ < $2 * 20)) || return
        sleep 0.1
    done
}

# OUTPUT ERROR MODE PATIENCE. The script writes to the files themselves, and not through tee, since
# it may read a line back as soon as it has written it. An empty pattern leaves the stream ours.
ci_open_logs() {
    local PATH=$ci_own_path output error
    ci_make_log "$1"
    output=$ci_file
    ci_make_log "$2"
    error=$ci_file
    [[ ! $output ]] || ci_start_follower "$output" "$3" "$4" output
    [[ ! $error || $error -ef $output ]] || ci_start_follower "$error" "$3" "$4" error
    [[ ! $output ]] || exec >>"$output"
    [[ ! $error ]] || exec 2>>"$error"
}
