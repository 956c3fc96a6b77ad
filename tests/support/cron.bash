# shellcheck shell=bash
# For the tests of gc, nightly and poll. Load it after common.

# Writes a project whose job builds with build.sh and tests with test.sh. Each time that it runs, it
# adds its commit and mode to the file $HOME/ran; then it waits while $HOME/hold exists.
write_project() {
    : >>"$HOME/ran"
    cat >.slurm-ci.yml <<YAML
jobs:
  suite:
    slurm: {time: 5m${1:+, $1}}
    steps:
      - name: build
        run: |
          echo "\$(git rev-parse HEAD) \$SLURM_CI_MODE" >>"\$HOME/ran"
          while [[ -e \$HOME/hold ]]; do sleep 0.1; done
          bash build.sh
      - name: test
        run: bash test.sh
        junit: junit.xml
    modes:
      full: {env: {SIZE: large}}
YAML
    echo true >build.sh
    tests_pass
}

tests_pass() {
    echo "echo '<testsuite><testcase name=\"adds\"/></testsuite>' >junit.xml" >test.sh
}

tests_fail() {
    echo "echo '<testsuite><testcase name=\"multiplies\"><failure message=\"off by one\"/>" \
        "</testcase></testsuite>' >junit.xml; exit 8" >test.sh
}

# has_run COUNT: whether the project's job has started exactly so often.
has_run() {
    [[ $(wc -l <"$HOME/ran") == "$1" ]]
}

count_runs() {
    local runs=
    [[ ! -e $SLURM_CI_HOME/runs ]] || runs=$(ls -A "$SLURM_CI_HOME/runs") || return
    wc -w <<<"$runs"
}

# One pass of poll; true once no run is left to move on.
poll_settles() {
    local active
    slurm-ci poll && active=$(ls "$SLURM_CI_HOME/active") && [[ -z $active ]]
}

# site_file_for_poll SETTINGS [LINE...]: the site file, for the current repository.
site_file_for_poll() {
    site_file "repositories: {$GITHUB_REPOSITORY: {$1}}" "${@:2}"
}
