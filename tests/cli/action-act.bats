#!/usr/bin/env bats
# The action in a real workflow, on a real Slurm.

load ../support/common
load ../support/github
load ../support/action

setup_file() {
    isolate_network act node || return 0
    sandbox_start
}

# run_act STEP...: a workflow whose job has a checkout and those steps, each as YAML on one line.
run_act() {
    git init -q
    git remote add origin "$GITHUB_SERVER_URL/cp2k/dbcsr.git"
    mkdir -p .github/workflows
    cp -r "$ACTION_DIR" action
    printf '{on: push, jobs: {gpu: {runs-on: self-hosted, steps: [%s]}}}\n' \
        "{uses: actions/checkout@v5}$(printf ', %s' "$@")" >.github/workflows/gpu.yml
    commit_all >/dev/null
    UPLOADS=$BATS_TEST_TMPDIR/uploads
    ACT_DISABLE_VERSION_CHECK=1 DOCKER_HOST=unix://$HOME/none run act push \
        -P self-hosted=-self-hosted --artifact-server-path "$UPLOADS" \
        --artifact-server-addr 127.0.0.1 --no-cache-server --action-offline-mode \
        --container-daemon-socket - -s GITHUB_TOKEN=none --env "GITHUB_API_URL=$GITHUB_API_URL"
}

# uploaded NAME PATH: a file of the archive that act's server has under that name.
uploaded() {
    local folder
    folder=$(mktemp -d "$BATS_TEST_TMPDIR/uploaded.XXXXXX")
    python3 -m zipfile -e "$UPLOADS/1/$1/$1.zip" "$folder"
    tar -xzOf "$folder/logs.tar.gz" --wildcards "$2"
}

@test "under act, a green workflow sets the outputs and uploads each step's logs" {
    echo 'jobs: {unit: {steps: [{name: build, run: "true"}, {name: test, run: echo fine}]}}' \
        >.slurm-ci.yml
    run_act '{id: s, uses: ./action, with: {name: after, token: ""}}' \
        '{uses: ./action, with: {name: after, command: echo twin, token: ""}}' \
        '{run: "echo got ${{steps.s.outputs.verdict}} ${{steps.s.outputs.test_rc}}."}' \
        '{run: "echo ${{steps.s.outputs.artifact_name}} >'"$HOME"'/name"}'
    assert_status 0
    assert_contains "$output" "| got passed 0."
    assert_contains "$(<"$HOME/name")" dbcsr-after-1-
    assert_equal "$(uploaded "$(<"$HOME/name")" 'jobs/unit/steps/*')" fine
    assert_equal "$(find "$UPLOADS" -name '*.zip' | wc -l)" 2
}

@test "under act, a red workflow fails and uploads, and the job cannot set an output" {
    printf 'echo "::set-output name=forged::yes"\nexit 8\n' >test.sh
    run_act '{id: s, uses: ./action, with: {command: sh test.sh, artifact-name: red, token: ""}}' \
        '{if: always(), run: "echo got ${{steps.s.outputs.test_rc}}${{steps.s.outputs.forged}}."}'
    assert_status 1
    assert_contains "$output" "| got 8."
    assert_equal "$(uploaded red result.json | jq -r .verdict)" failed
}
