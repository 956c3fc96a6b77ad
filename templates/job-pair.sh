#!/bin/bash
# Two jobs of slurm-ci in one allocation. They take turns, step by step, so that both are measured
# on the same GPUs under the same load. Each writes its own records.

work=$(mktemp -d) || exit
mkfifo "$work/first" "$work/second"
@SCRIPTS@

# A line in its pipe gives a job its turn; when the other job is gone, the pipe's end does.
set -m
# shellcheck disable=SC2094
{
    echo >&7
    exec 7>&- "$BASH" "$work/1.sh" turns
} 8<"$work/first" 7>"$work/first" 9>"$work/second" &
"$BASH" "$work/2.sh" turns 9>"$work/first" 8<"$work/second" &

trap : TERM INT HUP
until wait; do :; done
rm -r "$work"
