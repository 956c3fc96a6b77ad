# shellcheck shell=bash
# Unpacks slurm-ci under the user's home. The script comes on standard input, and the archive right
# after it, so its last line must be the one that does everything.

install_copy() {
    local target=$HOME/$1 size=$2

    [[ ! -e $target ]] || return 0
    mkdir -p "${target%/*}"
    # What a killed try has left.
    find "${target%/*}" -maxdepth 1 -name '.slurm-ci-draft.*' -mtime +0 -exec rm -rf {} + || true
    draft=$(mktemp -d "${target%/*}/.slurm-ci-draft.XXXXXX")
    trap 'rm -rf "$draft"' EXIT
    trap 'exit 1' HUP PIPE TERM
    head -c "$size" | TAR_OPTIONS='' tar -xzmf - -C "$draft" --no-same-owner 2>&1 | sed -n 1p >&2
    "$draft/bin/slurm-ci" --version >/dev/null
    # Another near side may have been faster.
    mv -T "$draft" "$target" || [[ -e $target ]]
}

set -e -o pipefail
umask 077
install_copy "@FOLDER@" "@SIZE@"; exit
