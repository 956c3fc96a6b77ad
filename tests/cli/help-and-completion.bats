#!/usr/bin/env bats
# --help, the manual pages and the completions, held against the program.

load ../support/common

setup() {
    common_setup
    mapfile -t commands < <(slurm-ci --help | sed -nE '/^Commands:/,/^$/s/^  (\S+( \S+)?)  .*/\1/p')
    ((${#commands[@]} > 3))
    assert_contains "$(help_options submit)" --partition
}

# The long options in a command's help.
help_options() {
    # shellcheck disable=SC2086
    slurm-ci $1 --help | sed -nE '/^Examples:/q; s/^  (-., |    )(--[a-z-]+).*/\2/p' | sort
}

# What bash offers for the last word.
bash_completions() {
    COMP_WORDS=(slurm-ci "$@")
    COMP_CWORD=$#
    # Without bats' traps, which would run for each of its many commands.
    (trap - DEBUG ERR; set +eET; _slurm_ci; printf '%s\n' "${COMPREPLY[@]}" | sort -u)
}

@test "every option in a command's help is accepted, and none is there twice" {
    for command in "${commands[@]}"; do
        read -ra words <<<"$command"
        help=$(slurm-ci "${words[@]}" --help)
        assert_contains "$help" "Usage: slurm-ci $command "
        mapfile -t given < <(sed -nE '/^Examples:/q; s/^  (-., |    )(--[a-z-]+)/\2/; T
            s/ DURATION( .*)?$/=1s/; s/^(\S+) \S.*/\1=1/; s/ .*//; p' <<<"$help")
        assert_equal "${#given[@]}" "$(help_options "$command" | wc -l)"
        assert_equal "$(slurm-ci "${words[@]}" "${given[@]}" --help)" "$help"
        assert_prints_nothing uniq -d <(help_options "$command")
    done
}

@test "every command has examples, whose options exist" {
    for command in "${commands[@]}"; do
        # shellcheck disable=SC2086
        slurm-ci $command --help | sed '1,/^Examples:/d' >own
        assert_contains "$(cat own)" "slurm-ci $command"
        cat own >>examples
    done
    for command in "${commands[@]}"; do
        # From the command's name to the end of its own arguments.
        used=$(grep -oP "slurm-ci $command\\K(?= ).*?(?= -- |slurm-ci |[|;)]|&&|\$)" examples |
            grep -oP ' \K--[a-z-]+' | sort -u)
        assert_equal "$command: $(comm -23 <(echo "$used") <(help_options "$command"))" "$command: "
        [[ $command != submit ]] || assert_contains "$used" --
    done
}

@test "each command has a page with the words of its help, and man has no complaint" {
    need man
    slurm-ci manual pages
    export MANWIDTH=2000 LC_ALL=C.UTF-8
    man --warnings -l pages/slurm-ci.1 >overview 2>warnings
    for command in "${commands[@]}"; do
        name=slurm-ci-${command// /-}
        assert_contains "$(cat overview)" "$name(1)"
        man --warnings -l "pages/$name.1" >page 2>>warnings
        # shellcheck disable=SC2086
        missing=$(comm -23 <(slurm-ci $command --help | grep -v '^[A-Z].*:$' |
            sed 's/^Usage://' | tr -s ' ' '\n' | sort -u) <(tr -s ' ' '\n' <page | sort -u))
        assert_equal "$name lacks: $missing" "$name lacks: "
    done
    assert_prints_nothing cat warnings
}

@test "bash completes every command and exactly its options" {
    # shellcheck disable=SC1090
    source <(slurm-ci completion bash)
    assert_equal "$(bash_completions '' | grep -v '^-')" "$(printf '%s\n' "${commands[@]%% *}" | sort -u)"
    for command in "${commands[@]}"; do
        read -ra words <<<"$command"
        assert_equal "$(bash_completions "${words[@]:0:${#words[@]}-1}" "${words[-1]}" | head -n 1)" "${words[-1]}"
        assert_equal "$(bash_completions "${words[@]}" --)" \
            "$({ help_options "$command" && echo --help; } | sort -u)"
    done
    assert_prints_nothing bash_completions sandbox --conf --
    assert_equal "$(bash_completions sandbox -- slurm-prob)" slurm-probe
}

@test "zsh completes commands, options, files and a nested command" {
    need zsh
    slurm-ci completion zsh >_slurm-ci
    touch jobs.yml
    run timeout 50 "$SUPPORT_DIR/complete.zsh" "$PWD" 'slurm-ci sandb' 'slurm-ci sandbox --acc' \
        'slurm-ci check --file jo' 'slurm-ci sandbox -- slurm-ci compl' 'slurm-ci artifacts down' \
        'slurm-ci artifacts list --js' 'slurm-ci submit --dry-r'
    assert_equal "$output" "$(printf 'slurm-ci %s \n' sandbox 'sandbox --accounting' \
        'check --file jobs.yml' 'sandbox -- slurm-ci completion' 'artifacts download' \
        'artifacts list --json' 'submit --dry-run')"
}

@test "another shell is refused" {
    run slurm-ci completion fish
    assert_status 64
    assert_contains "$output" "bash and zsh, not for 'fish'"
}
