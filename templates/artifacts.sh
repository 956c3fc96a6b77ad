# shellcheck shell=bash disable=SC2154

# A later job may change this one's artifacts, and nobody may be watching, so the job copies them
# into its own folder as it ends. The run's archive applies the patterns again, to that copy, or to
# the workspace if no copy was recorded. Paths here start with "." for the workspace.

# PATH: sets ci_real to where it is, without the links that were followed to it.
ci_locate_artifact() {
    local above=.
    if ((${#ci_followed[@]})); then
        above=$1
        while [[ $above != . && ! ${ci_followed[$above]-} ]]; do
            above=${above%/*}
        done
    fi
    ci_real=${ci_followed[$above]-$PWD}${1#"$above"}
}

# PATH: all of it, but for the state folder and a checkout's .git. A link that was followed is
# copied as what it leads to, so the folders above it are not copied whole.
ci_take_artifact() {
    local path
    ci_locate_artifact "$1"
    if [[ (-L $1 && ! ${ci_split[$1]-}) || ! -d $1 || ($1 != . && ! ${ci_split[$1]-} && ! -e $1/.git &&
        $ci_home != "$ci_real"/*) ]]; then
        ci_taken[$1]=1
        return
    fi
    ci_folders[$1]=1
    for path in "$1"/* "$1"/.*; do
        [[ ! -L $path || ! ${ci_split[$path]-} ]] || continue # only what has matched through it
        ! ci_may_be_artifact "$path" || ci_take_artifact "$path"
    done
}

ci_may_be_artifact() {
    [[ $1 != */. && $1 != */.. && $1 != */.git ]] && ci_locate_artifact "$1" &&
        [[ $ci_real != "$ci_home" ]]
}

# LINK: notes it as followed, if it leads to what a pattern could name without it, and not back to
# a folder on the way to it.
ci_follow_link() {
    local target above=$1
    IFS='' read -r -d '' target < <(realpath -ezq "$1") || return
    [[ $target == "$PWD"/* && ${target#"$PWD"}/ != */.git/* ]] || return
    [[ $ci_home != "$PWD"/* || $target/ != "$ci_home"/* ]] || return
    while [[ $above != . ]]; do
        above=${above%/*}
        ci_locate_artifact "$above"
        [[ $ci_real/ != "$target"/* ]] || return
    done
    ci_followed[$1]=$target
}

# PATH: it is an artifact.
ci_note_match() {
    local above=$1 through=''
    ci_matches+=("$1")
    while ((${#ci_followed[@]})) && [[ $above != . ]]; do
        through+=${ci_followed[$above]+1}
        [[ ! $through ]] || ci_split[$above]=1
        above=${above%/*}
    done
}

# PATH NAME...: finds what matches those names of a pattern below PATH. Bash's own expansion would
# follow any link. Listing each folder also makes NFS show what another node has written there.
ci_match_artifacts() {
    local path
    (($# > 1)) || { ci_note_match "$1" && return; }
    [[ $2 != '**' ]] || ci_match_artifacts "$1" "${@:3}"
    [[ -d $1 && (! -L $1 || ${ci_followed[$1]-}) ]] || return 0
    if [[ $2 != '**' ]]; then
        # shellcheck disable=SC2053,SC2231 # a pattern, in which only ( would mean more than it should
        for path in "$1"/$2*; do
            [[ ${path##*/} == ${2//\(/\\(} ]] || continue
            [[ ! -L $path || $path == */.git ]] || ci_follow_link "$path"
            ci_may_be_artifact "$path" && ci_match_artifacts "$path" "${@:3}"
        done
    elif (($# > 2)); then
        for path in "$1"/*/; do
            [[ ! -L ${path%/} ]] && ci_may_be_artifact "${path%/}" &&
                ci_match_artifacts "${path%/}" "${@:2}"
        done
    fi
    return 0
}

# TEXT [VARIABLE TEXT]...: one pattern, in pieces.
ci_artifact() {
    local pattern=$1 name names=()
    while (($# > 1)); do
        [[ ${ci_values[$2]+set} ]] || return 0
        pattern+=${ci_values[$2]}$3
        shift 2
    done
    [[ $pattern ]] || return 0
    pattern+=/
    if [[ $pattern == /* ]]; then
        [[ $pattern == "${ci_workspace%/}"/* ]] || return 0
        pattern=${pattern#"${ci_workspace%/}"}
    fi
    while IFS= read -r -d / name; do
        [[ ! $name || $name == . ]] || names+=("$name")
    done < <(printf %s "$pattern")
    ci_match_artifacts . "${names[@]}"
}

# Fills `ci_values` with the steps' variables, their wildcards escaped. A later step's value wins.
ci_read_artifact_variables() {
    local step pair special
    for ((step = 1; step <= ci_step_count; step++)); do
        [[ -e $ci_dir/steps/$step.variables ]] || continue
        while IFS= read -r -d '' pair; do
            for special in \\ '*' '?' '['; do
                pair=${pair//"$special"/\\"$special"}
            done
            ci_values[${pair%%=*}]=${pair#*=}
        done <"$ci_dir/steps/$step.variables"
    done
}

# Fills `ci_paths` with what is taken and lies in no folder that is, and `ci_links` with the links
# among those that stand for their files.
ci_list_artifacts() {
    local path above
    for path in "${ci_matches[@]}"; do
        ci_take_artifact "$path"
    done
    for path in "${!ci_taken[@]}"; do
        above=${path%/*}
        while [[ $above != . && ! ${ci_taken[$above]-} ]]; do
            above=${above%/*}
        done
        [[ $above == . ]] || continue
        if [[ ${ci_split[$path]-} ]]; then
            ci_links+=("$path") ci_targets+=("${ci_followed[$path]}")
        else
            ci_paths+=("$path")
        fi
        ci_folders[${path%/*}]=1
    done
}

# A large copy would use up the job's time, or the room that the logs need.
ci_check_artifact_size() {
    local kib blocks block_size
    ((${#ci_paths[@]} + ${#ci_links[@]})) || return 0
    read -r kib _ < <(printf '%s\0' "${ci_paths[@]}" "${ci_targets[@]}" |
        du -sck --files0-from=- 2>/dev/null | tail -n 1)
    read -r blocks block_size < <(stat -f -c '%a %S' "$ci_dir")
    if ((kib > 4 * 1024 * 1024)); then
        echo 'they are larger than 4 GiB'
    elif ((kib * 1024 > blocks * block_size / 4)); then
        echo 'the state folder has too little room'
    fi
}

# OPTION PATH...: the option tells cp whether to follow those paths.
ci_copy_paths() {
    local at paths=("${@:2}")
    for ((at = 0; at < ${#paths[@]}; at += 200)); do
        cp -R "$1" --parents --preserve=timestamps,links --reflink=auto -t "$ci_dir/artifacts" \
            "${paths[@]:at:200}" 2>&1 || (($? == 1)) || echo 'cp was interrupted'
    done
}

# Prints what went wrong. A file that is unreadable or has just been removed is no artifact.
ci_copy_artifacts() {
    local at line folders=(. "${!ci_folders[@]}")
    for ((at = 0; at < ${#folders[@]}; at += 200)); do
        (mkdir -p "$ci_dir/artifacts" && cd "$ci_dir/artifacts" && mkdir -p "${folders[@]:at:200}") 2>&1
    done
    umask 0 # keeps the modes; --preserve=mode would also want ACLs, which not every disk has
    {
        ci_copy_paths -P "${ci_paths[@]}"
        ci_copy_paths -H "${ci_links[@]}"
    } | while read -r line; do
        [[ $line == *': Permission denied' || $line == *': No such file or directory' ]] || echo "$line"
    done
}

# The watcher waits until it sees that many files and bytes.
ci_announce_artifacts() {
    local mode size files=0 bytes=0
    cd "$ci_dir/artifacts" || return
    while read -r mode _ _ _ size _; do
        [[ $mode != -* ]] || ((files++, bytes += size))
    done < <(ls -ARbn --block-size=1 --time-style=+- 2>/dev/null)
    ci_record artifacts "$files" "$bytes"
}

ci_collect_artifacts() (
    local ci_home ci_real ci_matches=() ci_paths=() ci_links=() ci_targets=() trouble IFS='' LC_ALL=C
    local -A ci_values=() ci_taken=() ci_folders=() ci_followed=() ci_split=()
    export LC_ALL
    shopt -s nullglob
    ci_home=$(realpath "$ci_run_dir/../..") && cd -P "$ci_workspace" || exit
    ci_read_artifact_variables
    ci_artifacts
    ci_list_artifacts
    IFS=$' \t\n'
    trouble=$(ci_check_artifact_size) || exit
    [[ $trouble ]] || trouble=$(ci_copy_artifacts) || exit
    if [[ $trouble ]]; then
        echo "slurm-ci: the artifacts will be taken when the run ends, not now: ${trouble%%$'\n'*}" >&2
        exit 1
    fi
    ci_announce_artifacts
)

ci_keep_artifacts() {
    [[ ! -L $ci_dir/stop ]] || return 0 # the watcher will not wait for a copy
    [[ ! $ci_turns || $ci_stopped ]] || read -r -u 8 # not while the other side is being measured
    ci_collect_artifacts && return
    chmod -R u+rwX "$ci_dir/artifacts" 2>/dev/null
    rm -rf "$ci_dir/artifacts"
}
