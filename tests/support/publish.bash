# shellcheck shell=bash
# A site's web server, for `publish`. Load it after github.

WWW=$BATS_FILE_TMPDIR/www
WWW_URL=http://127.0.0.1:8090

# Starts it, unless the file has one.
web_start() {
    mkdir -p "$WWW"
    [[ -e $SERVERS_DIR/web.pid ]] ||
        server_start web "$WWW_URL/" python3 -B "$SUPPORT_DIR/web_server.py" "${WWW_URL##*:}" "$WWW"
}

# publish_line [COMMAND [KEYS]]: for the site file. The command comes before the copy.
publish_line() {
    echo "publish: {run: '${1:-true}; cp -a \"\$SLURM_CI_FILES\" $WWW/\$SLURM_CI_RUN'," \
        "url: '$WWW_URL/\$SLURM_CI_RUN/'${2:+, $2}}"
}

# mock_links: the page's names, each with the link of its last status, less the stamp.
mock_links() {
    mock_state '.statuses | INDEX(.context)[] | "\(.context): \(.target_url // "" | sub("#.*"; ""))"' |
        LC_ALL=C sort | paste -sd ,
}

# mock_pull COMMIT [FORK-ID]: from now on, pull request 7 has that head.
mock_pull() {
    PULL="{number: 7, state: \"open\", head: {sha: \"$1\", ref: \"topic\", repo: {id: ${2:-1}}},
        base: {ref: \"main\", repo: {id: 1}}}"
    mock_forget_rules
    mock_rule "{path: \"/pulls/7$\", json: $PULL}"
}

# in_pull_workflow: a workflow of that pull request, whose head becomes HEAD.
in_pull_workflow() {
    local head
    head=$(git rev-parse HEAD)
    mock_pull "$head"
    in_workflow pull_request "$head" refs/pull/7/merge "{repository: {id: 1}, pull_request: $PULL}"
}
