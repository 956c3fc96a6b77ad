# shellcheck shell=bash disable=SC2154
# An NFS client remembers for up to a minute that a name was missing, and how large and old a file
# was. Opening a folder or a file makes it ask the server again.

# PATH...: opens the folders that lead to each, from the top.
ci_refresh_paths() {
    local ci_path ci_done
    for ci_path; do
        [[ $ci_path == /* ]] && ci_done=/ || ci_done=./
        while :; do
            [[ ! -d $ci_done ]] || : <"$ci_done"
            [[ $ci_path == */* ]] || break
            ci_done+=${ci_path%%/*}/ ci_path=${ci_path#*/}
        done
    done 2>/dev/null
}

# FOLDER [SECONDS]: opens all that is below it, if that is on NFS. It stops after SECONDS, when what
# the client remembers has run out by itself.
ci_refresh_tree() (
    ci_refresh_paths "$1/"
    [[ $(stat -f -c %T -- "$1") == nfs* ]] || exit 0
    shopt -s dotglob nullglob
    set +ef
    ci_folders=("$1") ci_deadline=$((SECONDS + ${2:-$ci_file_delay}))
    for ((ci_next = 0; ci_next < ${#ci_folders[@]}; ci_next++)); do
        for ci_path in "${ci_folders[ci_next]}"/*; do
            if ((SECONDS >= ci_deadline)); then
                exit 0
            elif [[ -d $ci_path && ! -L $ci_path ]]; then
                ci_folders+=("$ci_path")
            elif [[ -f $ci_path ]]; then
                : <"$ci_path"
            fi
        done
    done
    exit 0
) 2>/dev/null

# Makes each node see the workspace as it was when the job was submitted. The longer the job was
# queued, the less is left to do.
ci_refresh_workspace() {
    local submitted started left
    ci_refresh_paths "$ci_workspace/"
    [[ $(stat -f -c %T -- "$ci_workspace") == nfs* ]] || return
    { read -r submitted && read -r started; } < <(stat -c %Y "$ci_dir"/{intent.json,claim})
    left=$((ci_file_delay - (started - submitted)))
    if ((left <= 0)); then
        return
    elif ((${SLURM_JOB_NUM_NODES:-1} == 1)); then
        ci_refresh_tree "$ci_workspace" "$left"
        return
    fi
    {
        declare -f ci_refresh_paths ci_refresh_tree
        printf '((SLURM_LOCALID)) || ci_refresh_tree %q %d\n' "$ci_workspace" "$left"
    } | timeout -k 5 "$((left + 60))" srun --job-name=refresh --mpi=none --export=ALL \
        --input=all --quiet "$BASH" -s
}
