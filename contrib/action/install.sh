#!/bin/bash
# install.sh FOLDER: installs the release that the workflow names, or else builds these sources.
set -euo pipefail

source=$(cd "$(dirname "$0")/../.." && pwd)
version=$(sed -n 's/^AC_INIT(\[slurm-ci\], \[\(.*\)\])$/\1/p' "$source/configure.ac")
name=slurm-ci-$version-linux-$(uname -m)
release=${GITHUB_SERVER_URL-}/${GITHUB_ACTION_REPOSITORY-}/releases/download/v$version

die() {
    echo "slurm-ci: $*" >&2
    exit 1
}

download() {
    curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --speed-time 60 \
        --output "$1" "$release/$1"
}

unpack() {
    local expected actual

    download "$name.tar.gz.sha256" || die "the release has no checksum for $name.tar.gz"
    expected=$(<"$name.tar.gz.sha256")
    actual=$(sha256sum "$name.tar.gz")
    [[ $actual == "$expected" ]] || die "$release/$name.tar.gz does not match its checksum"
    tar -xzf "$name.tar.gz"
}

build() {
    # shellcheck source=contrib/deps.sh
    source "$source/contrib/deps.sh"
    # Somebody's own machine gets no packages unasked.
    [[ ${RUNNER_ENVIRONMENT-} != github-hosted ]] || deps_install build || return
    deps_build build --prefix="/$name" --disable-dependency-tracking &&
        make -s -C build install DESTDIR="$PWD" >/dev/null
}

draft=$(mktemp -d "$1.XXXXXX")
trap 'rm -rf "$draft"' EXIT
cd "$draft"
# A branch or a commit may differ from the release whose version it has.
if [[ ${GITHUB_ACTION_REF-} =~ ^v[0-9.]+$ ]] && download "$name.tar.gz"; then
    unpack
else
    echo "slurm-ci: there is no release's tarball for '${GITHUB_ACTION_REF-}', so it is built" >&2
    build || die "the build failed; see docs/install.md for what it needs"
fi
mv -T "$name" "$1"
