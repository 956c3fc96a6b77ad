# shellcheck shell=bash
# Containers. RUNTIME is apptainer or pyxis.

container_fail() {
    printf 'slurm-ci: %s\n' "$1" >&2
    return 1
}

# Whether IMAGE is a file or a folder here rather than a name in a registry. "python" is a name
# even beside a folder of that name, unless the folder looks like a root file system.
container_is_local() {
    case $1 in
    *://*) return 1 ;;
    /* | ./* | ../* | \~/* | *.sif | *.simg | *.sqsh | *.squashfs) return 0 ;;
    *) [[ -d $1/etc && -e $1/bin ]] ;;
    esac
}

# container_locate RUNTIME IMAGE CACHE_DIR: sets container_file to where the image is or will be.
# A relative path starts at the working folder.
container_locate() {
    local name=${2#docker://} sum extension=sif

    if container_is_local "$2"; then
        case $2 in
        /*) container_file=$2 ;;
        \~/*) container_file=$HOME/${2#*/} ;;
        *) container_file=$PWD/$2 ;;
        esac
        return
    fi
    [[ $1 == apptainer ]] || extension=sqsh
    sum=$(printf %s "$name" | sha256sum) || return
    name=$(LC_ALL=C tr -c 'A-Za-z0-9._-' _ < <(printf %s "${name##*/}"))
    container_file=$3/${name:0:80}-${sum:0:16}.$extension
}

# container_check_paths RUNTIME PATH...: refuses what the runtime cannot mount.
container_check_paths() {
    local runtime=$1 path refused=$'[\n\r]' words='a line break'
    shift
    # Pyxis splits its list at some of these, and writes each path unquoted into a shell script.
    if [[ $runtime == pyxis ]]; then
        refused='[[:space:],:"$`\\#]'
        words="white space or one of , : \" \$ \` \\ #"
    fi
    for path; do
        [[ $path =~ $refused ]] || continue
        container_fail "$runtime cannot mount $(printf %q "$path"); use a folder without $words"
        return
    done
}

# Apptainer was called Singularity, and still is at some sites.
container_apptainer() {
    type -P apptainer || type -P singularity ||
        container_fail "cannot find apptainer on $HOSTNAME; load its module, or set \
'container-runtime: pyxis' in the site file"
}

# container_fetch RUNTIME IMAGE FILE
container_fetch() {
    local uri=$2 program

    [[ $uri == *://* ]] || uri=docker://$uri
    if [[ $1 == apptainer ]]; then
        program=$(container_apptainer) || return
        # Its own cache would keep a second copy in the home folder.
        "$program" pull --disable-cache "$3" "${uri/\#//}"
        return
    fi
    type -P enroot >/dev/null ||
        container_fail "cannot find enroot on $HOSTNAME; import the image where it is installed, \
and name the .sqsh file as the container" || return
    # Older releases of enroot know a registry only by a '#' after it.
    if [[ $uri != *#* && $uri =~ ^docker://([^/]*[.:][^/]*|localhost)/(.*) ]]; then
        uri=docker://${BASH_REMATCH[1]/#docker.io/registry-1.docker.io}#${BASH_REMATCH[2]}
    fi
    enroot import --output "$3" "$uri"
}

# container_pull RUNTIME IMAGE CACHE_DIR: on the submitting host, in the workspace, since compute
# nodes may be offline.
container_pull() (
    container_check_paths "$1" "$PWD" "$3" && container_locate "$@" || exit
    if [[ $1 == pyxis && -d $container_file ]]; then
        container_fail "pyxis cannot run the folder '$2'; make a .sqsh file of it with mksquashfs"
        exit
    fi
    if container_is_local "$2"; then
        [[ -e $container_file ]] || container_fail "there is no container image at '$container_file'"
        exit
    elif [[ -e $container_file ]]; then
        touch -c -- "$container_file" # gc goes by this
        exit 0
    fi

    printf 'slurm-ci: pulling %s\n' "$2" >&2
    mkdir -p -- "$3" && draft=$(mktemp -d -- "$3/.pull.XXXXXX") || exit
    trap 'rm -rf -- "$draft"' EXIT
    container_fetch "$1" "$2" "$draft/image" >&2 </dev/null ||
        container_fail "cannot pull the image '$2'" || exit
    # A link never replaces a copy that another pull finished first, and that a job may be using.
    ln -T -- "$draft/image" "$container_file" 2>/dev/null || [[ -e $container_file ]] ||
        mv -T -- "$draft/image" "$container_file"
)

# USE_SRUN HAS_GPUS MOUNT...
container_enter_apptainer() {
    local program path

    program=$(container_apptainer) || return
    ci_launch=("$program" --silent exec --pwd "$3")
    (($1 == 0)) || ci_launch=(srun --kill-on-bad-exit=1 "${ci_launch[@]}")
    (($2 == 0)) || ci_launch+=(--nv)
    # Unlike --bind, this is a line of CSV, in which any character can be quoted.
    for path in "${@:3}"; do
        path=${path//\"/\"\"}
        ci_launch+=(--mount "type=bind,\"source=$path\",\"destination=$path\"")
    done
    ci_launch+=("$container_file")
}

# USE_SRUN HAS_GPUS MOUNT...
container_enter_pyxis() {
    local path mounts=''

    # enroot brings the driver in when this is set. CUDA images set it, even on a node without one.
    ci_launch=(env NVIDIA_VISIBLE_DEVICES=void)
    (($2 == 0)) || ci_launch=(env NVIDIA_VISIBLE_DEVICES=all
        "NVIDIA_DRIVER_CAPABILITIES=${NVIDIA_DRIVER_CAPABILITIES:-compute,utility}")
    ci_launch+=(srun --kill-on-bad-exit=1)
    # Only srun starts a Pyxis container: one task then, with all that the job has on one node.
    (($1)) || ci_launch+=(--nodes=1 --ntasks=1 --ntasks-per-node=1 --whole --cpu-bind=none
        --mpi=none ${SLURMD_NODENAME:+"--nodelist=$SLURMD_NODENAME"})
    for path in "${@:3}"; do
        mounts+=${mounts:+,}$path:$path
    done
    ci_launch+=("--container-image=$container_file" "--container-mounts=$mounts"
        "--container-workdir=$3")
}

# Both runtimes let the image's ENV beat what is inherited, so the variables that the array
# container_variables names are set again inside. Their values stay off the command line.
container_keep_variables() {
    local container_name

    export SLURM_CI_EXPORTS='unset SLURM_CI_EXPORTS'
    # shellcheck disable=SC2154 # the caller sets it
    for container_name in "${container_variables[@]}"; do
        [[ ! -v $container_name ]] || printf -v SLURM_CI_EXPORTS '%s; export %s=%q' \
            "$SLURM_CI_EXPORTS" "$container_name" "${!container_name}"
    done
    # shellcheck disable=SC2016
    ci_launch+=(bash -c 'eval "$SLURM_CI_EXPORTS" && exec -- "$@"' slurm-ci)
}

# container_command RUNTIME IMAGE CACHE_DIR USE_SRUN HAS_GPUS MOUNT...: sets the array `ci_launch`
# to the words that run a command in the container. The first MOUNT is the workspace, and the
# working folder of both the caller and the command.
container_command() {
    local container_file

    container_check_paths "$1" "${@:6}" && container_locate "$@" || return
    [[ -e $container_file ]] ||
        container_fail "$HOSTNAME cannot see the container image '$container_file'" || return
    "container_enter_$1" "${@:4}" && container_keep_variables
}

# container_run ON_FAULT COMMAND...: runs the command after `ci_launch`, and returns its status. A
# runtime that fails exits just as a test does, so after a failure we try the container with no
# command at all. If that fails too the code is not to blame, and `ON_FAULT REASON` is called.
container_run() {
    local status=0 container_stopped=''

    # Signals go to the whole process group. We stay until the container has ended.
    trap : QUIT USR1 USR2 XCPU ${ci_warning:+"$ci_warning"}
    trap 'container_stopped=1' TERM INT HUP
    "${ci_launch[@]}" "${@:2}" <"${ci_input:-/dev/null}" || status=$?
    ((status == 0)) || [[ $container_stopped ]] || "${ci_launch[@]}" </dev/null &>/dev/null ||
        [[ $container_stopped ]] ||
        "$1" "the container does not start, or its image has no bash; the step's log says why"
    return "$status"
}
