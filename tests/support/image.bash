# shellcheck shell=bash
# A tiny container image, and a registry that serves it.

# image_make FOLDER: a root file system of this machine's bash, and a program `toolchain`.
image_make() {
    local program path
    mkdir -p "$1"/{bin,dev,etc,opt/toolchain,proc,sys,tmp,var/tmp}
    for program in bash env mkdir true; do
        path=$(type -P "$program")
        cp "$path" "$1/bin"
        ldd "$path" | grep -o '/[^ ]*' | xargs cp --parents --dereference -t "$1"
    done
    ln -s bash "$1/bin/sh"
    printf '#!/bin/sh\necho "toolchain of the image"\n' >"$1/opt/toolchain/toolchain"
    chmod 755 "$1/opt/toolchain/toolchain"
}

# For setup_file. Exports IMAGE_FOLDER, and IMAGE, the name of the same in the registry.
registry_start() {
    local base=$SERVERS_DIR/registry
    mkdir -p "$SERVERS_DIR"
    export IMAGE_FOLDER=$BATS_FILE_TMPDIR/image
    image_make "$IMAGE_FOLDER"
    tar -C "$IMAGE_FOLDER" -c . | gzip -1 >"$base.tar.gz"
    python3 "$SUPPORT_DIR/registry.py" "$base.tar.gz" "$base.port" >"$base.log" 2>&1 3>&- &
    echo $! >"$base.pid"
    disown $!
    wait_for 60 test -e "$base.port"
    IMAGE=127.0.0.1:$(<"$base.port")/ci/toolchain:1
    export IMAGE
}

# How often the image has been downloaded.
registry_downloads() {
    grep -c '^layer' "$SERVERS_DIR/registry.log" || true
}
