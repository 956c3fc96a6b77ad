#!/usr/bin/env bats
# Apptainer is the real one. Debian has no Pyxis, so stand-ins record what srun and enroot are
# asked, unless SLURM_CI_TEST_PYXIS names a spank_pyxis.so and enroot is on PATH.

load ../support/common
load ../support/image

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

@test "two pulls at once leave one whole image" {
    local pull='source "$1/templates/container.sh"; container_pull apptainer "$2" "$PWD/cache"'
    APPTAINER_NOHTTPS=1 bash -c "$pull" - "$SOURCE_DIR" "$IMAGE" &
    APPTAINER_NOHTTPS=1 bash -c "$pull" - "$SOURCE_DIR" "$IMAGE"
    wait $!
    assert_equal "$(find cache -mindepth 1 | wc -l)" 1
    apptainer sif list cache/*.sif
}

@test "an image that is missing or cannot be pulled is named, and nothing is queued or kept" {
    local before
    before=$(controller_requests SUBMIT)
    container_job_file missing.sif
    run -125 slurm-ci submit
    assert_contains "$output" "there is no container image at '$PWD/missing.sif'"
    container_job_file "${IMAGE%:1}:2"
    run -125 slurm-ci submit
    assert_contains "$output" "cannot pull the image '${IMAGE%:1}:2'"
    assert_prints_nothing ls -A "$SLURM_CI_HOME/images"
    assert_equal "$(controller_requests SUBMIT)" "$before"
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
    run -125 slurm-ci submit
    assert_contains "$output" "pyxis cannot mount"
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
}

@test "with Pyxis the image is imported once, and srun starts every step in it" {
    use_pyxis
    if [[ ${SLURM_CI_TEST_PYXIS-} ]]; then
        run_with_real_pyxis
        return
    fi
    stand_in enroot <<<'echo "enroot $1 $2 $4" >>"$HOME/asked" && touch "$3"'
    stand_in srun <<EOF
for word; do
    shift
    [[ \$word == --container-* ]] && echo "\$NVIDIA_VISIBLE_DEVICES \$word" >>"\$HOME/asked" && continue
    set -- "\$@" "\$word"
done
exec "\$real" "\$@"
EOF
    container_job_file registry.example/nvidia/nvhpc:25.11
    sed -i '/toolchain/d' .slurm-ci.yml
    run slurm-ci submit
    assert_status 0
    assert_equal "$(grep -c 'once: from the workspace, GPUs 0,1' <<<"$output")" 1
    assert_equal "$(echo task*)" 'task0 task1 task2 task3'
    run cat "$HOME/asked"
    assert_equal "${lines[0]}" 'enroot import --output docker://registry.example#nvidia/nvhpc:25.11'
    assert_equal "${lines[1]}" "all --container-image=$(echo "$SLURM_CI_HOME"/images/nvhpc*.sqsh)"
    assert_contains "${lines[2]}" "all --container-mounts=$PWD:$PWD,$SLURM_CI_HOME/"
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
