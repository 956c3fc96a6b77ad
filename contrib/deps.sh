# shellcheck shell=bash
# Installs what is missing to build and test slurm-ci, on Debian and Ubuntu. To be sourced:
#
#   deps_install build|demo|check|lint   each includes those before it
#   deps_build DIR [CONFIGURE-ARG...]    builds in DIR
#   deps_releases                        builds the released programs into the tests' cache

deps_source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# For the tests' tools that Debian does not have.
deps_cache=${SLURM_CI_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/slurm-ci-tests}

# PACKAGE, or PACKAGE:PROGRAM where that program will do from any source.
deps_for_build=(gcc:gcc libc6-dev make:make autoconf:autoconf automake:automake
    pkg-config:pkg-config libjansson-dev libarchive-dev libcurl4-openssl-dev:curl-config libssl-dev
    libyaml-dev libexpat1-dev zlib1g-dev libslurm-dev)
deps_for_demo=(slurm-client slurmctld slurmd munge cmake:cmake git:git)
deps_for_check=(
    # Running the tests
    bats libcmocka-dev ca-certificates curl:curl iproute2 jq:jq openssl:openssl procps unzip:unzip
    zip:zip bsdutils:script strace:strace time python3 python3-jsonschema python3-yaml nodejs:node
    npm:npm
    # Accounting, without MariaDB's service
    slurmdbd mariadb-server-core:mariadb-install-db mariadb-client-core:my_print_defaults
    # What the tests' jobs use
    g++:g++ gfortran:gfortran libgtest-dev python3-pytest:pytest openmpi-bin libopenmpi-dev
    libpmix-dev lmod locales tcl squashfs-tools doctest-dev meson:meson ninja-build:ninja
    # Over ssh
    openssh-client:ssh openssh-server:sshd tcsh:tcsh
    # What reads our output
    cmark-gfm cron:cron man-db:man zsh:zsh
)
# Ubuntu has it only as a snap.
! grep -qsx ID=debian /etc/os-release || deps_for_check+=(chromium:chromium)
# For tests/support/nfs-lab.
[[ ! ${TEST_LABS-} ]] || deps_for_check+=(user-mode-linux nfs-kernel-server kmod e2fsprogs)
deps_for_lint=(clang-format clang-tidy shellcheck flake8:flake8)
# PACKAGE=VERSION, and :PROGRAM where that has another name. Debian's Environment Modules cannot be
# installed beside Lmod.
deps_from_conda=(actionlint=1.7 apptainer=1.4 gitea=1.25 environment-modules=5:modulecmd rocm-smi=7.0)
# For tests/support/runner.bash.
deps_from_conda_for_labs=(actions-runner=2.324 gh=2)

deps_say() {
    echo "deps: $*" >&2
}

deps_have() {
    PATH=$PATH:/usr/sbin command -v "$1" >/dev/null
}

deps_installed() {
    [[ $(dpkg-query -W -f ' ${db:Status-Status}' "$1" 2>/dev/null) == *' installed'* ]]
}

# Whether this host belongs to a cluster, or has a Slurm that is not Debian's.
deps_has_own_slurm() {
    [[ -e /etc/slurm/slurm.conf || -e /run/slurm/conf/slurm.conf ]] ||
        { deps_have sbatch && ! deps_installed slurm-client; }
}

# Runs as root. The packages would start their daemons, now and at each boot; the sandbox starts
# its own.
deps_apt_as_root() {
    local policy=/usr/sbin/policy-rc.d unit new_units=()

    set -e
    for unit in cron munge slurmctld slurmd slurmdbd nfs-server rpcbind ssh; do
        [[ -e /lib/systemd/system/$unit.service ]] || new_units+=("$unit")
    done
    if [[ ! -e $policy ]]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >"$policy"
        chmod 755 "$policy"
    fi
    export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
    # One broken source among the host's should not stop us.
    apt-get -qq update || true
    apt-get -qq install --no-install-recommends --no-remove -o DPkg::Lock::Timeout=120 "$@" >/dev/null
    for unit in "${new_units[@]}"; do
        if [[ -e /lib/systemd/system/$unit.service && -d /run/systemd/system ]]; then
            systemctl --quiet disable --now "$unit"
        fi
    done
}

deps_apt() {
    local entry package missing=() withheld=() as_root=()

    if ! deps_have apt-get; then
        deps_say "this is not Debian or Ubuntu, so nothing is installed; see docs/install.md"
        return
    fi
    for entry; do
        package=${entry%:*}
        if deps_installed "$package" || { [[ $entry == *:* ]] && deps_have "${entry#*:}"; }; then
            continue
        elif [[ $package == *slurm* || $package == munge ]] && deps_has_own_slurm; then
            withheld+=("$package")
        else
            missing+=("$package")
        fi
    done
    ((${#withheld[@]} == 0)) ||
        deps_say "this host has a Slurm of its own, so these are not installed: ${withheld[*]}"
    ((${#missing[@]})) || return 0

    ((EUID == 0)) || as_root=(sudo)
    if ((EUID != 0)) && ! deps_have sudo; then
        deps_say "there is no sudo; as root, run: apt-get install ${missing[*]}"
        return 1
    fi
    deps_say "installing with ${as_root[*]:+sudo }apt-get, starting no daemon: ${missing[*]}"
    "${as_root[@]}" bash -c "$(declare -f deps_apt_as_root); deps_apt_as_root \"\$@\"" - \
        "${missing[@]}"
}

# Lets the tests find the tools in the cache.
deps_use_cache() {
    [[ :$PATH: == *:"$deps_cache/bin":* ]] || export PATH=$PATH:$deps_cache/bin
    export SLURM_CI_NODE_MODULES=${SLURM_CI_NODE_MODULES:-$deps_cache/npm/node_modules}
    export SLURM_CI_TEST_LAB_MODULES=$deps_cache/npm-labs/node_modules
    export SLURM_CI_TEST_RELEASES=$deps_cache/releases
}

# deps_conda SPEC...: each gets a prefix of its own, since their dependencies conflict.
deps_conda() {
    local spec program prefix status=0

    mkdir -p "$deps_cache/bin"
    for spec; do
        program=${spec#*:} spec=${spec%:*}
        program=${program%=*} prefix=$deps_cache/conda-${spec%=*}
        ! deps_have "$program" || continue
        if ! deps_have micromamba; then
            deps_say "there is no micromamba, so the tests that need ${spec%=*} are skipped"
            continue
        fi
        deps_say "installing from conda-forge into $deps_cache: $spec"
        # Only this program goes on PATH, not those of its dependencies.
        micromamba create --yes --quiet --root-prefix "$deps_cache/mamba" --prefix "$prefix" \
            --override-channels --channel conda-forge "$spec" >/dev/null &&
            ln -sf "$prefix/bin/$program" "$deps_cache/bin/" || status=1
    done
    return "$status"
}

# deps_npm FOLDER PACKAGE-FILE
deps_npm() {
    local folder=$deps_cache/$1 wanted=$deps_source/$2

    ! cmp -s "$wanted" "$folder/installed.json" || return 0
    deps_say "installing the npm packages of $2 into $folder"
    mkdir -p "$folder" && cp -f "$wanted" "$folder/" &&
        (cd "$folder" && npm install --ignore-scripts --no-audit --no-fund --loglevel=error) \
            >/dev/null &&
        cp -f "$wanted" "$folder/installed.json"
}

deps_install() {
    local packages=("${deps_for_build[@]}")
    local skipped="that failed, so the tests that need them are skipped"

    [[ $1 == build ]] || packages+=("${deps_for_demo[@]}")
    [[ $1 == build || $1 == demo ]] || packages+=("${deps_for_check[@]}")
    [[ $1 != lint ]] || packages+=("${deps_for_lint[@]}")
    deps_apt "${packages[@]}" || return
    [[ $1 == check || $1 == lint ]] || return 0

    deps_use_cache
    deps_conda "${deps_from_conda[@]}" || deps_say "$skipped"
    [[ $SLURM_CI_NODE_MODULES != "$deps_cache/npm/node_modules" ]] ||
        deps_npm npm tests/package.json || deps_say "$skipped"
    [[ ${TEST_LABS-} ]] || return 0
    deps_conda "${deps_from_conda_for_labs[@]}" || deps_say "$skipped"
    deps_npm npm-labs tests/support/actions/package.json || deps_say "$skipped"
}

deps_configure() {
    local folder=$1

    shift
    [[ -x $deps_source/configure ]] || (cd "$deps_source" && autoreconf --install) || return
    mkdir -p "$folder"
    if (($#)) || [[ ! -f $folder/Makefile ]]; then
        # Automake refuses a path to the sources that has a space.
        (cd "$folder" && "$(realpath --relative-to=. "$deps_source")/configure" --quiet "$@")
    fi
}

deps_build() {
    deps_say "building in $1"
    deps_configure "$@" && make -s -C "$1" -j"$(nproc)" >/dev/null
}

deps_git() {
    git -C "$deps_source" -c safe.directory="$deps_source" "$@"
}

# deps_release COMMIT FOLDER: the folder gets the installed program, and its sources in source/.
deps_release() (
    # Beside the folder, which then appears whole or not at all.
    draft=$(mktemp -d "$2.XXXXXX") || exit
    trap 'rm -rf "$draft"' EXIT
    mkdir -p "$draft/build" "$draft/tree/source" &&
        deps_git archive --output="$draft/tar" "$1" &&
        tar -xf "$draft/tar" -C "$draft/build" && tar -xf "$draft/tar" -C "$draft/tree/source" &&
        cd "$draft/build" && autoreconf --install 2>/dev/null &&
        ./configure --quiet --disable-dependency-tracking --prefix=/tree CFLAGS=-O0 &&
        make -s -j"$(nproc)" >/dev/null && make -s install DESTDIR="$draft" >/dev/null &&
        { mv -T "$draft/tree" "$2" || [[ -d $2 ]]; }
)

deps_releases() {
    local commit

    mkdir -p "$deps_cache/releases" || return
    for commit in $(<"$deps_source/tests/data/released/commits"); do
        if [[ -d $deps_cache/releases/$commit ]]; then
            continue
        elif deps_git cat-file -e "$commit" 2>/dev/null; then
            deps_say "building the release ${commit:0:7} into $deps_cache/releases"
            deps_release "$commit" "$deps_cache/releases/$commit" || return
        else
            deps_say "git has no commit ${commit:0:7} here, so that release is tried by its recordings alone"
        fi
    done
}
