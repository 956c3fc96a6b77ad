# shellcheck shell=bash disable=SC2034
# Containers. RUNTIME is apptainer or pyxis.

container_mistake='' # set when a function fails through the job's fault, and not the cluster's
container_mounts=()  # SOURCE DESTINATION ro|rw, for each of the job's own

container_refuse() {
    container_mistake=${1//[[:cntrl:]]/ }
    return 1
}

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
        container_refuse "$runtime cannot mount $(printf %q "$path"); use a folder without $words"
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

# FILE OFFSET: prints the number in the eight bytes there.
container_number() {
    od --address-radix=n --endian=little --format=u8 --skip-bytes="$2" --read-bytes=8 -- "$1"
}

# Whether FILE starts as a SIF or squashfs image does, and is as long as it says. A purge of
# scratch can take a file's data and leave its name.
container_is_whole() {
    local wanted

    if [[ $(head -c 4 -- "$1") == hsqs ]]; then
        wanted=$(container_number "$1" 40)
    elif [[ $(head -c 41 -- "$1" | tail -c 9) == SIF_MAGIC ]]; then
        wanted="$(container_number "$1" 112) + $(container_number "$1" 120)"
    else
        return 1
    fi
    ((wanted > 0 && $(stat -L -c %s -- "$1") >= wanted))
} 2>/dev/null

# container_download RUNTIME IMAGE CACHE_DIR: returns 2 if the registry has no such image for us.
container_download() (
    local unknown='(manifest|name)[ _]unknown|unauthorized|access to the resource is denied'
    unknown+='|(status|error) ?code:? 40[14]'

    mkdir -p -- "$3" && draft=$(mktemp -d -- "$3/.pull.XXXXXX") || exit 1
    trap 'rm -rf -- "$draft"' EXIT
    set -o pipefail
    if ! container_fetch "$1" "$2" "$draft/image" </dev/null 2>&1 | tee -- "$draft/log" >&2; then
        ! grep -Eiq "$unknown" -- "$draft/log" || exit 2
        container_fail "cannot pull the image '$2'" || exit 1
    fi
    # Never replace a copy that another pull finished first, and that a job may be using.
    ln -T -- "$draft/image" "$container_file" 2>/dev/null || container_is_whole "$container_file" ||
        mv -fT -- "$draft/image" "$container_file"
)

# container_pull RUNTIME IMAGE CACHE_DIR: on the submitting host, in the workspace, since compute
# nodes may be offline.
container_pull() {
    local container_file status=0

    container_check_paths "$1" "$PWD" "$3" && container_locate "$@" || return
    if container_is_local "$2"; then
        if [[ ! -e $container_file ]]; then
            container_refuse "there is no container image at '$container_file'"
        elif [[ $1 == pyxis && -d $container_file ]]; then
            container_refuse "pyxis cannot run the folder '$2'; make a .sqsh file with mksquashfs"
        fi
        return
    elif container_is_whole "$container_file"; then
        touch -c -- "$container_file" # gc and scratch purges go by this
        return 0
    elif [[ -e $container_file ]]; then
        echo "slurm-ci: the copy of $2 is damaged, perhaps by a purge of scratch" >&2
    fi
    printf 'slurm-ci: pulling %s\n' "$2" >&2
    container_download "$@" || status=$?
    ((status != 2)) || container_refuse \
        "cannot pull the image '$2': the registry has no such image, or wants a login"
    return "$status"
}

# container_mount SOURCE DESTINATION ro|rw: adds one of the job's own mounts. A relative source
# starts at the working folder, and an empty destination is the source's own path.
container_mount() {
    local source=$1

    [[ $source == /* ]] || source=$PWD/$source
    container_mounts+=("$source" "${2:-$source}" "$3")
}

# RUNTIME
container_check_mounts() {
    local runtime=$1

    set -- "${container_mounts[@]}"
    while (($#)); do
        container_check_paths "$runtime" "$1" "$2" || return
        [[ -e $1 ]] || container_refuse "there is no '$1' to mount in the container" || return
        [[ $2 == /* ]] || container_refuse "the place '$2' of a mount must start with '/'" || return
        shift 3
    done
}

# USE_SRUN HAS_GPUS WORKING_FOLDER
container_enter_apptainer() {
    local program mount

    program=$(container_apptainer) || return
    ci_launch=("$program" --silent exec --pwd "$3")
    (($1 == 0)) || ci_launch=(srun --kill-on-bad-exit=1 "${ci_launch[@]}")
    if (($2)) && gpu_is_amd; then
        ci_launch+=(--rocm)
    elif (($2)); then
        ci_launch+=(--nv)
    fi
    # Unlike --bind, this is a line of CSV, in which any character can be quoted.
    set -- "${container_mounts[@]//\"/\"\"}"
    while (($#)); do
        mount="type=bind,\"source=$1\",\"destination=$2\""
        [[ $3 == rw ]] || mount+=,ro
        ci_launch+=(--mount "$mount")
        shift 3
    done
    ci_launch+=("$container_file")
}

# HAS_GPUS. Only srun starts a Pyxis container: one task then, with all that the job has
# on one node.
container_one_task() {
    ci_launch+=(--nodes=1 --ntasks=1 --ntasks-per-node=1 --whole --cpu-bind=none --mpi=none
        ${SLURMD_NODENAME:+"--nodelist=$SLURMD_NODENAME"} ${ci_pty:+--pty})
    (($1)) && [[ ${SLURM_JOB_GPUS-} ]] || return 0
    # Asking anew loses the job's other generic resources, so not without need.
    if gpu_is_asked_by_node; then
        unset SLURM_{GPU,TRES}_BIND
    else
        gpu_forget_request
        ci_launch+=("--gpus=$(gpu_granted_count)")
    fi
}

# USE_SRUN HAS_GPUS WORKING_FOLDER
container_enter_pyxis() {
    local mounts='' folder=$3

    # enroot brings NVIDIA's driver in when this is set, and fails without one. CUDA images set it.
    # AMD's GPUs need only /dev, which is there anyway.
    ci_launch=(env NVIDIA_VISIBLE_DEVICES=void)
    (($2 == 0)) || gpu_is_amd || ci_launch=(env NVIDIA_VISIBLE_DEVICES=all
        "NVIDIA_DRIVER_CAPABILITIES=${NVIDIA_DRIVER_CAPABILITIES:-compute,utility}")
    ci_launch+=(srun --kill-on-bad-exit=1)
    (($1)) || container_one_task "$2"
    set -- "${container_mounts[@]}"
    while (($#)); do
        mounts+=${mounts:+,}$1:$2
        [[ $3 == rw ]] || mounts+=:ro
        shift 3
    done
    ci_launch+=("--container-image=$container_file" "--container-mounts=$mounts"
        "--container-workdir=$folder")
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

# container_command RUNTIME IMAGE CACHE_DIR USE_SRUN HAS_GPUS WORKSPACE OWN_FOLDER: sets the array
# `ci_launch` to the words that run a command in the container, in the workspace.
container_command() {
    local container_file

    # Ours come last, so that a read-only mount of a folder above them does not hide them.
    [[ ! -d ${SLURM_CI_CACHE-} ]] || container_mounts+=("$SLURM_CI_CACHE" "$SLURM_CI_CACHE" rw)
    container_mounts+=("$6" "$6" rw "$7" "$7" rw)
    container_check_mounts "$1" && container_locate "$@" || return
    [[ -e $container_file ]] ||
        container_fail "$HOSTNAME cannot see the container image '$container_file'" || return
    "container_enter_$1" "$4" "$5" "$6" && container_keep_variables
}

# container_run ON_FAULT COMMAND...: runs the command after `ci_launch`, and returns its status. A
# runtime that fails exits just as a test does, so after a failure we try the container with no
# command at all. If that fails too the code is not to blame, and `ON_FAULT REASON` is called.
container_run() {
    local status=0 container_stopped=''

    # Signals go to the whole process group. We stay until the container has ended.
    trap : QUIT USR1 USR2 XCPU ${ci_warning:+"$ci_warning"}
    trap 'container_stopped=1' TERM INT HUP
    "${ci_launch[@]}" "${@:2}" || status=$?
    ((status == 0)) || [[ $container_stopped ]] || "${ci_launch[@]}" </dev/null &>/dev/null ||
        [[ $container_stopped ]] ||
        "$1" "the container does not start, or its image has no bash; the step's log says why"
    return "$status"
}
