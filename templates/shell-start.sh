# shellcheck shell=bash
# The text of the step that `slurm-ci shell` runs for a person. It hands what `setup` and the
# modules have left unexported on to an interactive bash, which reads nobody's start-up files.

set +eu
export ci_state=${BASH_SOURCE[0]%/*}/state
ci_usual=$'\n'$(BASH_ENV='' "$BASH" --norc -c 'compgen -v')$'\n'
{
    echo 'unset PROMPT_COMMAND HISTFILE ci_state; shopt -s extglob'
    while read -r ci_name; do
        [[ $ci_name =~ ^(ci|gpu|container)_ ]] || declare -f -- "$ci_name"
    done < <(compgen -A function)
    while read -r ci_name; do
        [[ $ci_name =~ ^(ci_|container_|BASH|(PIPESTATUS|FUNCNAME|REPLY|HISTFILE)$) ||
            $ci_usual == *$'\n'$ci_name$'\n'* ]] || declare -p -- "$ci_name"
    done < <(compgen -v)
    printf 'PS1=%q\n' '(slurm-ci) \h:\W\$ '
    printf 'history -s -- %q\n' @COMMANDS@
} >|"$ci_state"
# shellcheck disable=SC2016
HISTFILE=$ci_state.history PROMPT_COMMAND='source "$ci_state"' exec "$BASH" --norc -i
