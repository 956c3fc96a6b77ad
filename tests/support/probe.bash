# shellcheck shell=bash
# For the tests of src/slurm, which go through slurm-probe.

# probe_submit NAME COMMAND [OPTION=VALUE...]: submits a job and prints its id.
probe_submit() {
    printf '#!/bin/bash\n%s\n' "$2" >"$1.sh"
    slurm-probe submit "$1" "$PWD/$1.sh" "$PWD/$1.log" "${@:3}"
}

# probe_job NAME FILTER: what jq makes of that job's record.
probe_job() {
    slurm-probe jobs "$1" 2>/dev/null | jq -c -r "$2"
}

probe_job_is() {
    [[ $(probe_job "$1" 'select(.completing | not).state') == "$2" ]]
}

probe_job_waits_for() {
    [[ $(probe_job "$1" .reason) == "$2"* ]]
}
