# shellcheck shell=bash disable=SC2030,SC2031,SC2154
# The JUnit and metric files of a step. A file that is as it was before the step is no evidence, and
# a copy is safe from later steps. There may be thousands, so no program is started for each.

# ACTION: calls `ACTION KIND FILE STAMP` for the files that the step's patterns match now. Before
# the step this runs in its shell, where nothing that `setup` did may hide a file or change a stamp.
ci_each_file() (
    set +euf +o posix
    unset GLOBIGNORE
    shopt -u failglob
    PATH=$ci_own_path LC_CTYPE=C
    builtin cd "$ci_workspace" || exit
    shopt -s globstar nullglob
    ci_action=$1
    declare -A ci_seen
    "ci_files_$ci_number"
)

# KIND FILE...
ci_files() {
    local ci_file ci_stamp ci_batch=()
    for ci_file in "${@:2}" ''; do
        if [[ -f $ci_file && ! -L $ci_file && ! ${ci_seen[$1$ci_file]-} ]]; then
            ci_seen[$1$ci_file]=1
            ci_batch+=("$ci_file")
            : <"$ci_file" # for NFS
        fi
        ((${#ci_batch[@]} == 200)) || [[ ! $ci_file && ${ci_batch[0]-} ]] || continue
        while IFS= read -r -d '' -u 5 ci_stamp; do
            "$ci_action" "$1" "${ci_stamp#*/}" "${ci_stamp%%/*}"
        done 5< <(exec -c stat --printf '%s %i %.9Y %.9Z/%n\0' -- "${ci_batch[@]}")
        ci_batch=()
    done 2>/dev/null
}

ci_print_stamp() {
    echo "$3"
}

# Before the step. Its timer stands still meanwhile.
ci_list_old_files() {
    echo >"$ci_dir/steps/$ci_number.listing"
    ci_each_file ci_print_stamp >"$ci_dir/steps/$ci_number.old"
    : >|"$ci_dir/steps/$ci_number.listing"
}

# KIND FILE STAMP. Prints the record, and lists the source on descriptor 6.
ci_copy_if_new() {
    local ci_text ci_copy ci_size
    [[ ! ${ci_old[$3]-} ]] || return
    ci_copy=$ci_number.$1.$((++ci_count))
    # `read` succeeds only on a NUL, which a variable cannot hold.
    if ((${3%% *} > 65536)) || IFS= read -r -d '' ci_text <"$2"; then
        ci_save "$ci_copy" <"$2" || ci_unsaved
        ci_size=$(wc -c <"$ci_dir/steps/$ci_copy")
    else
        printf %s "$ci_text" >"$ci_dir/steps/$ci_copy" || ci_unsaved
        ci_size=${#ci_text}
    fi
    printf 'file\t%s\t%d\n' "$ci_copy" "$ci_size"
    printf '%s\0' "$ci_copy" "$3" "$2" >&6
}

# STEP: after it.
ci_collect() (
    ci_number=$1 ci_count=0
    declare -A ci_old
    while read -r ci_stamp; do
        ci_old[$ci_stamp]=1
    done <"$ci_dir/steps/$1.old"
    while IFS= read -r -d '' ci_pair; do
        declare -g "$ci_pair" 2>/dev/null
    done <"$ci_dir/steps/$1.variables"
    unset LC_ALL
    PATH=$ci_own_path
    ci_lines=$(ci_each_file ci_copy_if_new 6>"$ci_dir/steps/$1.sources")
    [[ ! $ci_lines ]] || ci_record "$ci_lines"
    ci_announce "$1.sources"
)
