#!/usr/bin/env bats
# What the action asks of slurm-ci, seen by a program that only takes notes.
# shellcheck disable=SC2089

load ../support/common
load ../support/action

setup() {
    need node
    common_setup
    cat >recorder <<'SH'
#!/bin/bash
{ printf '[%s]' "$@"; echo; } >>"$HOME/calls"
env >"$HOME/env"
case $1 in
cancel | artifacts) exit 1 ;;
esac
printf 'run=one\nreason<<END\nrun=forged\nEND\nrun<<END\ntwo\nEND\n' >>"$GITHUB_OUTPUT"
exit 8
SH
    chmod +x recorder
    PROGRAM=program=$PWD/recorder
}

@test "secrets reach slurm-ci by name alone" {
    action_setup "$PROGRAM" $'secrets=A,\n B'
    A=one B='' run -8 action_main
    assert_equal "$(head -n 1 "$HOME/calls")" '[submit][--secret=A][--secret=B]'
    grep -qx A=one "$HOME/env"
    action_setup "$PROGRAM" secrets=hunter2
    run -64 action_main
    refute_contains "$output" hunter2
}

@test "inputs become arguments, with nothing expanded" {
    action_setup "$PROGRAM" subcommand=compare $'jobs=a\n b/1' mode=full 'key=-k $x' token=hush \
        "args=--env 'A=b c' \"\\\"\$HOME\"x\\ y '' \\"$'\n*'
    ACTIONS_RUNTIME_TOKEN=runtime run -8 action_main
    assert_equal "$(<"$HOME/calls")" \
        '[compare][--mode=full][--key=-k $x][--env][A=b c]["$HOMEx y][][*][a][b/1]'
    assert_equal "$(grep -E '=(hush|runtime)$' "$HOME/env")" GITHUB_TOKEN=hush
    assert_equal "$(workflow_output run)" two
}

@test "a bad input is one error, and nothing runs" {
    local inputs
    for inputs in "args='open" detach=yes subcommand=gc "command=x jobs=y" jobs=--detach \
        retention-days=0 working-directory=nowhere; do
        # shellcheck disable=SC2086,SC2090
        action_setup "$PROGRAM" $inputs
        run -64 action_main
        assert_contains "$output" "the input '${inputs%%=*}'"
    done
    [[ ! -e $HOME/calls ]]
    action_setup $'program=missing\n::warning::x'
    run -64 action_main
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "::error title=slurm-ci::cannot run 'missing%0A"
}

@test "the post step cancels every unfinished run, uploads the last, and only warns of trouble" {
    action_setup "$PROGRAM" retention-days=3
    run -8 action_main
    run -0 action_post
    assert_equal "$(tail -n +2 "$HOME/calls")" '[cancel][one]
[cancel][two]
[wait][--report-only][one]
[wait][--report-only][two]
[artifacts][upload][--json][--retention=3d][two]'
    assert_contains "$output" "::warning title=slurm-ci::run one may still hold the cluster"
    assert_contains "$output" "::warning title=slurm-ci::the commit may lack the verdict of run one"
    assert_contains "$output" "::warning title=slurm-ci::the logs were not uploaded"
}
