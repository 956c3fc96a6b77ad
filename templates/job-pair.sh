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
first=$!
"$BASH" "$work/2.sh" turns 9>"$work/first" 8<"$work/second" &

# Slurm sends TERM to every process, but a warning (--signal=B:) to this one alone.
trap : TERM
for signal in HUP INT QUIT USR1 USR2 URG XCPU 64; do
    # shellcheck disable=SC2064
    trap "kill -$signal $first $! 2>/dev/null" "$signal"
done
until wait; do :; done
rm -r "$work"
