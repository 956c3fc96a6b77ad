# shellcheck shell=bash
# Archives without a cluster.

# stored_run ID [ORIGIN [ARTIFACT-NAME]]: a finished run in the store whose archive holds
# result.json, and what is in the folder `content` if there is one. ORIGIN is JSON. Its log says ID.
stored_run() {
    local folder=$SLURM_CI_HOME/runs/$1 content
    content=$(mktemp -d "$BATS_TEST_TMPDIR/content.XXXXXX")
    mkdir -p "$folder" "$content/jobs/test"
    jq -n --argjson origin "${2:-null}" --arg name "${3-}" \
        '{format: 1, $origin, plan: {jobs: [{target: "v100"}]}, artifact_name: $name}' \
        >"$folder/run.json"
    printf '{"format": 1, "run": "%s", "verdict": "passed", "archive": "logs.tar.gz"}\n' "$1" |
        tee "$content/result.json" >"$folder/result.json"
    echo "$1" >"$content/jobs/test/slurm.log"
    [[ ! -d content ]] || cp -r content/. "$content"
    tar czf "$folder/logs.tar.gz" -C "$content" .
}

# assert_log FOLDER ID: the archive of that stored run is unpacked there.
assert_log() {
    assert_equal "$(cat "$1/jobs/test/slurm.log")" "$2"
}

assert_nothing_written() {
    assert_prints_nothing ls -A
}
