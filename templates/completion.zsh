#compdef slurm-ci
# Completion of slurm-ci for zsh.

_slurm-ci() {
    # Name and summary.
    local -a table=(
        @COMMANDS@
    )
    # Command, name, letter, kind, value and help.
    local -a rows=(
        @OPTIONS@
    )
    local typed="${words[2,CURRENT-1]}" command= name summary owner letter kind value help action
    local -a choices specs
    local -i dashes=${words[(i)--]}

    for name summary in "${table[@]}"; do
        if [[ "$typed " == "$name "* ]]; then
            command=$name
        elif [[ ( -z $typed || $typed == help ) && $name == *' '* ]]; then
            choices+=("${name%% *}")
        elif [[ -z $typed || $typed == help ]]; then
            choices+=("$name:$summary")
        elif [[ $name == "$typed "* ]]; then
            choices+=("${name#* }:$summary")
        fi
    done
    if [[ -z $command ]]; then
        _describe command choices
        return
    fi
    if (( dashes < CURRENT )); then
        shift $dashes words
        (( CURRENT -= dashes ))
        _normal
        return
    fi

    for owner name letter kind value help in "${rows[@]}"; do
        [[ $owner == $command ]] || continue
        help=${${help//\\/\\\\}//\]/\\]}
        action=":${value//:/\\:}: "
        [[ $kind != path ]] || action=":${value//:/\\:}:_files"
        if [[ $kind == flag ]]; then
            specs+=("--${name}[$help]" ${letter:+"-${letter}[$help]"})
        else
            specs+=("*--$name=[$help]$action" ${letter:+"*-$letter+[$help]$action"})
        fi
    done
    shift ${(w)#command} words
    (( CURRENT -= ${(w)#command} ))
    _arguments -s : "${specs[@]}" '*: :_nothing'
}

if [[ $funcstack[1] == _slurm-ci ]]; then
    _slurm-ci "$@"
else
    compdef _slurm-ci slurm-ci
fi
