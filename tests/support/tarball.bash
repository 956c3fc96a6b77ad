# shellcheck shell=bash
# This build in the form of the portable tarball, and hosts that have no slurm-ci.

# Makes the folder $TREE, and the tarball's name $TARBALL_NAME.
portable_tree() {
    VERSION=$(slurm-ci --version | awk '{print $2; exit}')
    TREE=$BATS_TEST_TMPDIR/slurm-ci-$VERSION-linux-$(uname -m)
    TARBALL_NAME=${TREE##*/}.tar.gz
    mkdir -p "$TREE"/{bin,libexec/slurm-ci}
    cp "$BUILD_DIR/slurm-ci" "$TREE/bin/"
    printf '%s\n' bin/slurm-ci libexec/slurm-ci/portable-files >"$TREE/libexec/slurm-ci/portable-files"
}

# publish_release FOLDER: puts $TARBALL and its checksum where GitHub's server has them.
publish_release() {
    portable_tree
    TARBALL=$1/owner/slurm-ci/releases/download/v$VERSION/$TARBALL_NAME
    mkdir -p "${TARBALL%/*}"
    tar -C "${TREE%/*}" -czf "$TARBALL" "${TREE##*/}"
    (cd "${TARBALL%/*}" && sha256sum "$TARBALL_NAME" >"$TARBALL.sha256")
}

# After ssh_setup.
far_without_slurm_ci() {
    mkdir "$FAR/bin"
    sed -i "s|PATH=$BUILD_DIR:|PATH=$FAR/bin:|" "$FAR/.bash_profile"
    echo 'export SLURM_CI_BACKEND=commands' >>"$FAR/.bash_profile"
}

path_without_slurm_ci() {
    local folder folders kept=
    IFS=: read -ra folders <<<"$PATH"
    for folder in "${folders[@]}"; do
        [[ -e $folder/slurm-ci ]] || kept+=:$folder
    done
    echo "${kept#:}"
}
