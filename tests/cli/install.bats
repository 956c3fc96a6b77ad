#!/usr/bin/env bats
# What `make install` and `make dist` give.

load ../support/common

setup_file() {
    common_setup
    PREFIX=$(sed -n 's/^prefix = //p' "$BUILD_DIR/Makefile")
    make -s -C "$BUILD_DIR" install DESTDIR="$PWD/stage" >/dev/null
    cp -a stage kept
    export KEPT=$PWD/kept MOVED=$PWD/moved-tree
    mv "stage$PREFIX" "$MOVED"
}

@test "an installed tree that was moved runs a job with its own helper and site file" {
    [[ ! -x $BUILD_DIR/slurm-ci-libslurm ]] || export SLURM_CI_BACKEND=libslurm
    mkdir -p "$MOVED/etc/slurm-ci"
    echo 'defaults: {slurm: {partition: v100}}' >"$MOVED/etc/slurm-ci/config.yml"
    # Inside a sandbox the installed site file would be passed over.
    PATH=$MOVED/bin:${PATH#"$BUILD_DIR":} run slurm-ci sandbox -- \
        env -u SLURM_CI_SANDBOX -u SLURM_CI_CONFIG \
        slurm-ci submit -- sh -c 'echo "in $SLURM_JOB_PARTITION"; exit 8'
    assert_status 8
    assert_contains "$output" "in v100"
}

@test "the manual, the completions, the docs and the schemas are installed" {
    cd "$MOVED/share"
    ls man/man1/slurm-ci.1 man/man1/slurm-ci-submit.1 bash-completion/completions/slurm-ci \
        zsh/site-functions/_slurm-ci doc/slurm-ci/install.md doc/slurm-ci/schema/*.json
}

@test "the modulefile finds the moved tree" {
    need /usr/share/lmod/lmod/libexec/lmod tclsh
    MODULEPATH=$MOVED/share/slurm-ci/modulefiles run bash -c \
        'eval "$(/usr/share/lmod/lmod/libexec/lmod bash load slurm-ci)"; command -v slurm-ci'
    assert_equal "$output" "$MOVED/bin/slurm-ci"
}

@test "uninstalling leaves no file" {
    assert_contains "$(find "$KEPT" -type f)" bin/slurm-ci
    make -s -C "$BUILD_DIR" uninstall DESTDIR="$KEPT" >/dev/null
    assert_prints_nothing find "$KEPT" ! -type d
}

@test "the tarball has every file of the repository" {
    [[ -e $SOURCE_DIR/.git ]] || skip "needs a git checkout"
    make -s -C "$BUILD_DIR" distdir distdir="$PWD/dist" top_distdir="$PWD/dist"
    git -C "$SOURCE_DIR" -c safe.directory='*' ls-files >tracked
    grep -qx configure.ac tracked
    assert_prints_nothing comm -23 <(grep -vE '^\.(git|ci/)' tracked | sort) \
        <(find dist ! -type d -printf '%P\n' | sort)
}

@test "the packages have the program's version" {
    version=$(slurm-ci --version)
    version=${version#slurm-ci }
    cd "$SOURCE_DIR/contrib/packaging"
    assert_contains "$(head -n 1 debian/changelog)" "($version)"
    assert_equal "$(awk '$1 == "Version:" { print $2 }' slurm-ci.spec)" "$version"
    assert_contains "$(cat spack/package.py)" "version(\"$version\")"
}
