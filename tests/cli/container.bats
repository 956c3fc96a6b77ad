#!/usr/bin/env bats
# Apptainer is the real one. Debian has no Pyxis, so stand-ins record what srun and enroot are
# asked, unless SLURM_CI_TEST_PYXIS names a spank_pyxis.so and enroot is on PATH.

load ../support/common
load ../support/image
load ../support/gpu

setup_file() {
    file_needs apptainer python3 || return 0
    registry_start
    # Without FUSE an ordinary user cannot mount an image, and Apptainer has to unpack it.
    export UNPACK=false
    [[ -w /dev/fuse ]] || UNPACK=true
    sandbox_start
}

# container_job_file IMAGE: two steps that say what they see, the second once for each task.
container_job_file() {
    cat >.slurm-ci.yml <<EOF
jobs:
  boxed:
    container: '$1'
    slurm: {partition: v100, nodes: ${NODES:-2}, ntasks-per-node: 2, gpus-per-node: 2, time: 5m}
    # The registry has no certificate, and root may lack capabilities that Apptainer asks for.
    setup: export APPTAINER_NOHTTPS=1 APPTAINER_NO_PRIVS=1 APPTAINER_UNSQUASH=$UNPACK ENROOT_ALLOW_HTTP=y
    env: {LEVEL: 'the "job" \$HOME'}
    steps:
      - name: once
        run: |
          /opt/toolchain/toolchain
          echo "once: \$(<input), GPUs \$CUDA_VISIBLE_DEVICES, level \$LEVEL"
          echo "PATH \${PATH%%:*}, compiler \${COMPILER-}"
          echo kept >"\$SLURM_CI_OUT/note"
      - name: each
        launch: srun
        env: {LEVEL: step}
        run: |
          test -x /opt/toolchain/toolchain
          echo "\$CUDA_VISIBLE_DEVICES \$LEVEL" >"task\$SLURM_PROCID"
EOF
    echo 'from the workspace' >input
}

# assert_ran_inside TASKS
assert_ran_inside() {
    assert_status 0
    assert_contains "$output" 'toolchain of the image'
    assert_contains "$output" 'once: from the workspace, GPUs 0,1, level the "job" $HOME'
    assert_equal "$(cat task* | uniq -c | tr -s ' ')" " $1 0,1 step"
    assert_contains "$(tar -tf logs.tar.gz)" /note
}

use_pyxis() {
    site_file 'container-runtime: pyxis'
}

@test "a registry's image is pulled once, and steps run in it with its PATH and their variables" {
    local before
    before=$(registry_downloads)
    container_job_file "$IMAGE"
    run slurm-ci submit --archive logs.tar.gz
    assert_ran_inside 4
    assert_contains "$output" 'PATH /opt/toolchain, compiler image'
    assert_contains "$output" "pulling $IMAGE"

    NODES=1 container_job_file "docker://$IMAGE"
    run slurm-ci submit
    assert_status 0
    assert_equal "$(registry_downloads)" $((before + 1))
}

@test "a local image runs in a workspace with odd characters, and GPUs bring --nv" {
    stand_in apptainer <<<'echo "$*" >>"$here/asked"; exec "$real" "$@"'
    mkdir 'a b,c:d "e" $f é#'
    cd 'a b,c:d "e" $f é#'
    ln -s "$IMAGE_FOLDER" image
    NODES=1 container_job_file ./image
    run slurm-ci submit --archive logs.tar.gz
    assert_ran_inside 2
    assert_equal "$(grep -c -e ' --nv ' ../asked)" 3
}

@test "--container gives a job its image, and export expands inside it" {
    git init -q
    cat >.slurm-ci.yml <<END
jobs:
  boxed:
    setup: export APPTAINER_NO_PRIVS=1 APPTAINER_UNSQUASH=$UNPACK APPTAINER_NOHTTPS=1 FLAGS=-g
    export: {PATH: '/first:\$PATH', FLAGS: \$FLAGS -O2, BY: \$COMPILER of \$SLURM_CI_BRANCH}
    steps: echo "\${PATH:0:21}|\$FLAGS|\$BY|\$SLURM_CI_COMMIT"
    modes: {unset: {export: {BY: \$NOBODY}}}
END
    commit=$(commit_all)
    run -0 --separate-stderr slurm-ci submit --container "$IMAGE"
    assert_contains "$output" "/first:/opt/toolchain|-g -O2|image of main|$commit"
    run -1 slurm-ci submit --container "$IMAGE" --mode unset
    assert_contains "$output" "'export' builds BY from \$NOBODY, which is not set"
}

@test "two pulls at once leave one whole image" {
    local pull='source "$1/templates/container.sh"; container_pull apptainer "$2" "$PWD/cache"'
    APPTAINER_NOHTTPS=1 bash -c "$pull" - "$SOURCE_DIR" "$IMAGE" &
    APPTAINER_NOHTTPS=1 bash -c "$pull" - "$SOURCE_DIR" "$IMAGE"
    wait $!
    assert_equal "$(find cache -mindepth 1 | wc -l)" 1
    apptainer sif list cache/*.sif
}

@test "an image that does not exist is the job's fault, and nothing is queued or kept" {
    local before
    before=$(controller_requests SUBMIT)
    container_job_file missing.sif
    run -1 slurm-ci submit
    assert_equal "$(job_result boxed .reason)" "there is no container image at '$PWD/missing.sif'"
    container_job_file "${IMAGE%:1}:2"
    run -1 slurm-ci submit
    assert_contains "$(job_result boxed .reason)" "'${IMAGE%:1}:2': the registry has no such image"
    assert_prints_nothing ls -A "$SLURM_CI_HOME/images"
    assert_equal "$(controller_requests SUBMIT)" "$before"
}

@test "a pull that fails in another way is the cluster's fault" {
    stand_in apptainer <<<'echo "FATAL: dial tcp: connection refused" >&2; exit 255'
    container_job_file "$IMAGE"
    run -125 slurm-ci submit
    assert_contains "$output" "cannot pull the image '$IMAGE'"
}

@test "an image that has lost its data is pulled again, with a notice" {
    local pull='source "$1/templates/container.sh"; container_pull "$2" "$3" "$PWD/$2"' runtime size
    export APPTAINER_NOHTTPS=1
    stand_in enroot <<<"mksquashfs ${IMAGE_FOLDER@Q} \"\$3\" -quiet -no-progress -processors 1"
    for runtime in apptainer pyxis; do
        bash -c "$pull" - "$SOURCE_DIR" "$runtime" "$IMAGE"
        assert_prints_nothing bash -c "$pull 2>&1" - "$SOURCE_DIR" "$runtime" "$IMAGE"
        for size in 0 -8192; do
            truncate -s "$size" "$runtime"/*
            run -0 bash -c "$pull" - "$SOURCE_DIR" "$runtime" "$IMAGE"
            assert_contains "$output" "is damaged, perhaps by a purge of scratch"
        done
    done
    apptainer sif list apptainer/*.sif
    unsquashfs -quiet -no-progress -dest unpacked pyxis/*.sqsh
    cmp unpacked/bin/bash "$IMAGE_FOLDER/bin/bash"
}

# mounts_job_file IMAGE: the site mounts data read-only, and the job its own folder elsewhere.
mounts_job_file() {
    mkdir -p "$BATS_TEST_TMPDIR"/{data,results}
    echo 'the data' >"$BATS_TEST_TMPDIR/data/set"
    container_job_file "$1"
    sed -i '/steps:/,$d; s/nodes: 2/nodes: 1/; s/env: {/&BASE: '"${BATS_TEST_TMPDIR//\//\\/}"', /' .slurm-ci.yml
    cat >>.slurm-ci.yml <<'END'
    mounts: ['$BASE/results:/results']
    steps: |
      echo "$(</data/set)" >/results/copy
      if echo changed >/data/set; then exit 3; fi
END
    site_file "container-runtime: $2" "defaults: {mounts: '$BATS_TEST_TMPDIR/data:/data:ro'}"
}

@test "the site's mounts and the job's add up, and one that is missing is the job's fault" {
    mounts_job_file "$IMAGE" apptainer
    run -0 slurm-ci submit
    assert_equal "$(<"$BATS_TEST_TMPDIR/results/copy")" 'the data'

    rm -r "$BATS_TEST_TMPDIR/results"
    run -1 slurm-ci submit
    assert_contains "$(job_result boxed .reason)" "there is no '$BATS_TEST_TMPDIR/results' to mount"
    sed -i 's/$BASE/$NO_SUCH/' .slurm-ci.yml
    run -1 slurm-ci submit
    assert_contains "$(job_result boxed .reason)" '$NO_SUCH, of a mount, is not set'
    sed -i 's/mounts: .*/mounts: "a:b"/' .slurm-ci.yml
    run -64 slurm-ci submit
    assert_contains "$output" "expected a mount as in"
}

@test "a container that does not start is the cluster's fault, and a failure inside is the code's" {
    mkdir -p empty/{bin,etc}
    NODES=1 container_job_file ./empty
    run slurm-ci submit --infra-retries 0
    assert_status 125
    assert_contains "$output" "the container does not start"

    NODES=1 container_job_file "$IMAGE_FOLDER"
    sed -i 's/echo kept.*/exit 8/' .slurm-ci.yml
    run slurm-ci submit
    assert_status 8
}

@test "Pyxis refuses a workspace that it cannot mount" {
    use_pyxis
    mkdir a,b
    cd a,b
    container_job_file "$IMAGE"
    run -1 slurm-ci submit
    assert_contains "$(job_result boxed .reason)" "pyxis cannot mount"
}

run_with_real_pyxis() {
    echo "required $SLURM_CI_TEST_PYXIS runtime_path=$BATS_TEST_TMPDIR/pyxis" >plugstack.conf
    # The task prolog would be looked for in the container. One node, as all share enroot's folders.
    NODES=1 container_job_file "$IMAGE"
    stand_in nvidia-container-cli <<<"echo \"\$*\" >'$HOME/asked'"
    run slurm-ci sandbox --conf "PlugStackConfig=$PWD/plugstack.conf" --conf TaskProlog=/bin/true -- \
        slurm-ci submit --archive logs.tar.gz
    assert_ran_inside 2
    assert_contains "$output" 'PATH /opt/toolchain, compiler image'
    assert_contains "$(<"$HOME/asked")" '--device=all --compute --utility'

    mounts_job_file "$IMAGE" pyxis
    sed -i 's/ntasks-per-node: 2, gpus-per-node: 2/ntasks: 4, gpus-per-task: 1/' .slurm-ci.yml
    echo '      echo "GPUs $CUDA_VISIBLE_DEVICES"' >>.slurm-ci.yml
    run -0 slurm-ci sandbox --conf "PlugStackConfig=$PWD/plugstack.conf" --conf TaskProlog=/bin/true -- \
        slurm-ci submit
    assert_contains "$output" 'GPUs 0,1,2,3'
    assert_equal "$(<"$BATS_TEST_TMPDIR/results/copy")" 'the data'
}

@test "with Pyxis the image is imported once, and srun starts every step in it" {
    use_pyxis
    if [[ ${SLURM_CI_TEST_PYXIS-} ]]; then
        run_with_real_pyxis
        return
    fi
    pyxis_stand_ins
    container_job_file registry.example/nvidia/nvhpc:25.11
    sed -i '/toolchain/d' .slurm-ci.yml
    run slurm-ci submit
    assert_status 0
    assert_equal "$(grep -c 'once: from the workspace, GPUs 0,1' <<<"$output")" 1
    assert_equal "$(echo task*)" 'task0 task1 task2 task3'
    run cat "$HOME/asked"
    assert_equal "${lines[0]}" 'enroot import --output docker://registry.example#nvidia/nvhpc:25.11'
    assert_equal "${lines[1]}" "all --container-image=$(echo "$SLURM_CI_HOME"/images/nvhpc*.sqsh)"
    assert_contains "${lines[2]}" "all --container-mounts=$SLURM_CI_HOME/cache-folders/"
    assert_contains "${lines[2]}" ",$PWD:$PWD,$SLURM_CI_HOME/runs/"
    assert_equal "${lines[3]}" "all --container-workdir=$PWD"
    assert_equal "${#lines[@]}" 7
}

@test "a script in a container has its folder, its input and its log" {
    site_file "defaults: {container: '$IMAGE'," \
        "  setup: export APPTAINER_NOHTTPS=1 APPTAINER_NO_PRIVS=1 APPTAINER_UNSQUASH=$UNPACK}"
    mkdir sub
    echo fed >sub/in
    printf '%s\n' '#!/bin/bash' '#SBATCH -D sub -i in -o log' 'test -x /opt/toolchain/toolchain &&' \
        'read -r line && echo "$line in ${PWD##*/}"' >job.sh
    run slurm-ci submit --script job.sh
    assert_status 0
    assert_contains "$(cat sub/log)" 'fed in sub'
}
