#!/usr/bin/env bats
# The sources and the manual against the architecture that the manual describes.

load ../support/common

@test "each folder includes only those before it in docs/architecture.md" {
    cd "$SOURCE_DIR"
    # shellcheck disable=SC2016
    mapfile -t order < <(sed -n '/^## The code/,/^## The state/s/^| `\([a-z]*\)` |.*/\1/p' docs/architecture.md)
    assert_equal "$(printf '%s\n' "${order[@]}" | sort)" "$(basename -a src/*/ | sort)"
    allowed=
    for folder in "${order[@]}"; do
        allowed+=${allowed:+|}$folder
        run -1 grep -rP "^#include \"(?!($allowed)/)[a-z]+/" "src/$folder"
    done
}

@test "what reports to GitHub opens no run, whose folder may be on another host" {
    cd "$SOURCE_DIR/src"
    run grep -rE '"(store|engine)/|struct (run|store)\b' github
    assert_equal "$status: $output" '1: '
}

@test "only github/api calls GitHub's REST API" {
    cd "$SOURCE_DIR/src"
    assert_equal "$(grep -rlwE --include='*.c' 'client_(call|list)' . | grep -v '^./github/api')" ./github/client.c
}

@test "only store/ spells the files of a run, and only cmd/ knows options" {
    cd "$SOURCE_DIR/src"
    pattern='"([^" ]*/)?(run\.json|result\.json|intent\.json|outcome\.json|script\.sh)"|"(%s/)?steps/%|store_path.*"runs/'
    assert_equal "$(grep -rlE "$pattern" . | cut -d/ -f2 | sort -u)" store
    assert_equal "$(grep -rlE 'struct args\b' -- */ | cut -d/ -f1 | sort -u)" $'cli\ncmd'
}

@test "every link in the manual leads to a file and a heading" {
    cd "$SOURCE_DIR"
    for page in README.md docs/*.md contrib/*/README.md; do
        while IFS='#' read -r file heading; do
            target=${file:+$(dirname "$page")/$file}
            [[ -e ${target:=$page} ]] || { echo "$page: no $target" && false; }
            [[ ! $heading ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' |
                grep -qx -- "$heading" || { echo "$page: no $target#$heading" && false; }
        done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
    done
}
