# shellcheck shell=bash disable=SC2034,SC2154
# The job's `export`.

# NAME TEXT [VARIABLE TEXT]...: sets NAME to the texts with the variables' values between them.
# Only NAME itself may be unset, since $SCRATCH/x must never become /x.
ci_export() {
    local ci_name=$1 ci_value=$2
    shift 2
    while (($#)); do
        if [[ ! -v $1 && $1 != "$ci_name" ]]; then
            : "${ci_unexported:="'export' builds $ci_name from \$$1, which is not set"}"
            return 0
        fi
        ci_value+=${!1-}$2
        shift 2
    done
    export "$ci_name=$ci_value"
}

# FUNCTION: has it called inside the container, where $PATH and the like are the image's.
ci_export_inside() {
    ci_inside=(bash -c "$(declare -f ci_export "$1")
        $1
        [[ ! \${ci_unexported-} ]] || { echo \"slurm-ci: \$ci_unexported\" >&2; exit 1; }
        exec -- \"\$@\"" slurm-ci)
}
