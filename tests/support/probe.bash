# shellcheck shell=bash
# For the tests of src/slurm, which go through slurm-probe.

# queue NAME COMMAND [OPTION=VALUE...]: submits a job and prints its id.
queue() {
    printf '#!/bin/bash\n%s\n' "$2" >"$1.sh"
    slurm-probe submit "$1" "$PWD/$1.sh" "$PWD/$1.log" "${@:3}"
}

# job NAME FILTER: what jq makes of that job's record.
job() {
    slurm-probe jobs "$1" 2>/dev/null | jq -c -r "$2"
}

job_is() {
    [[ $(job "$1" 'select(.completing | not).state') == "$2" ]]
}

job_waits_for() {
    [[ $(job "$1" .reason) == "$2"* ]]
}
