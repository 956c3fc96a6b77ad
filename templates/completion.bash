# shellcheck shell=bash
# Completion of slurm-ci for bash.

_slurm_ci() {
    # Name and summary.
    local commands=(
        @COMMANDS@
    )
    # Command, name, letter, kind, value and help.
    local options=(
        @OPTIONS@
    )
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local typed=${COMP_WORDS[*]:1:COMP_CWORD-1} command='' choices=() i

    COMPREPLY=()
    for ((i = 0; i < ${#commands[@]}; i += 2)); do
        if [[ "$typed " == "${commands[i]} "* ]]; then
            command=${commands[i]}
        elif [[ -z $typed || $typed == help ]]; then
            choices+=("${commands[i]%% *}")
        elif [[ ${commands[i]} == "$typed "* ]]; then
            choices+=("${commands[i]#* }")
        fi
    done

    if [[ -z $command ]]; then
        [[ $typed ]] || choices+=(--help --version)
    elif [[ $previous == -- ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    elif [[ " $typed " == *" -- "* ]]; then
        compopt -o default 2>/dev/null
        return
    else
        # bash makes a word of the "=" in --name=value.
        [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
        for ((i = 0; i < ${#options[@]}; i += 6)); do
            [[ ${options[i]} == "$command" ]] || continue
            [[ $word != -* ]] || choices+=("--${options[i + 1]}")
            if [[ $previous == "--${options[i + 1]}" || $previous == "-${options[i + 2]:--}" ]]; then
                [[ ${options[i + 3]} != path ]] || compopt -o default 2>/dev/null
                [[ ${options[i + 3]} == flag ]] || return 0
            fi
        done
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices[*]-}" -- "$word")
}

complete -F _slurm_ci slurm-ci
