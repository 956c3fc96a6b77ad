#!/usr/bin/env bats
# Lasting workspaces, $SLURM_CI_CACHE, and giving their space back.
# shellcheck disable=SC2016

load ../support/common
load ../support/workflow

setup_file() {
    file_needs git jq make ninja || return 0
    sandbox_start
}

setup() {
    common_setup
    git init -q
    echo build >.gitignore
}

# A job that adds the file `word` to what earlier runs have left, and shows that and $SLURM_CI_CACHE.
write_trail() {
    cat >.slurm-ci.yml <<'YAML'
jobs:
  t:
    cache: {paths: [build], key-files: ["**/*.lock"]}
    steps: |
      mkdir -p build && cat word | tee -a build/trail >>"$SLURM_CI_CACHE/trail"
      echo $(<build/trail) / $(<"$SLURM_CI_CACHE/trail")
      bash then
YAML
    touch "then" deps.lock
}

# submit_word WORD [OPTION...]
submit_word() {
    echo "$1" >word
    run --separate-stderr slurm-ci submit --snapshot "${@:2}"
}

# assert_start JOB warm|cold PART-OF-THE-REASON
assert_start() {
    assert_contains "$(job_result "$1" '.cache | if .warm then "warm" else "cold" end')" "$2"
    assert_contains "$(job_result "$1" .cache.reason)" "$3"
}

# push_word WORD EVENT REF PAYLOAD: a workflow's run of a commit with that word.
push_word() {
    echo "$1" >word
    head=$(commit_all)
    in_workflow "$2" "$head" "$3" "$4" --arg head "$head"
    run -0 slurm-ci submit --sha "$head"
    output=$(grep -F ' / ' <<<"$output" | grep -v echo)
}

count_lasting() {
    find "$SLURM_CI_HOME/caches" -mindepth 3 -maxdepth 3 -name files | wc -l
}

has_lasting() {
    (($(count_lasting) == $1))
}

@test "a second run builds only what has changed, and sees nothing else of the first" {
    printf '%s\n' 'all: build/a.o build/b.o build/c.o build/junit.xml' 'build/%.o: %.c; cp $< $@' \
        'build/junit.xml:; echo "<testsuite><testcase name=\"t\"/></testsuite>" >$@' >Makefile
    cat >.slurm-ci.yml <<'YAML'
jobs:
  build:
    cache: build/
    steps: [{run: "test ! -e stray; touch stray; mkdir -p build; make", junit: "build/*.xml"}]
  fetch: {steps: echo fetched >data}
  test: {needs: [build, fetch], steps: "cat data build/*.o"}
  copies: {needs: build, variants: {v: {}}, steps: test -e build/a.o}
  apart: {steps: test ! -e build}
YAML
    echo one | tee a.c b.c c.c README
    mkdir build && echo mine >build/b.o
    run -0 slurm-ci submit --snapshot
    assert_contains "$output" 'started cold: no run by hand'
    refute_contains "$output" mine
    first=$(job_result build .workspace)
    echo two >a.c && touch -d 2001-01-01 a.c && touch b.c && echo more >README
    mkdir first && touch first/c.c
    run -0 slurm-ci submit --snapshot test
    assert_contains "$output" 'started warm: 4 files have changed since run'
    assert_contains "$output" 'cp a.c'
    assert_contains "$output" 'cp c.c'
    refute_contains "$output" 'cp b.c'
    assert_equal "$(job_result test .workspace) $(job_result build .tests.total)" "$first 1"
    assert_equal "$(job_result test .cache)" '{"warm":false,"reason":null}'
    assert_equal "$(cat "$first"/build/*.o)" $'two\none\none'

    run -0 slurm-ci submit build
    assert_start build cold 'only a run with --snapshot'
    assert_equal "$(job_result build .workspace)" "$PWD"
}

@test "a run that cannot trust the cache starts cold, and says why" {
    write_trail
    touch old && ln -s deps.lock link
    submit_word a
    mkdir sub && touch sub/new.lock
    submit_word b
    assert_equal "$output" 'b / a b'
    assert_start t cold "the key file '**/*.lock' has changed"
    submit_word c --env CC=clang
    assert_start t cold '--env CC has changed'
    echo 'touch -d tomorrow build/late; exit 3' >"then"
    submit_word d --env A_TOKEN=new
    assert_equal "$output" 'b d / a b c d'
    echo 'kill -KILL $$' >"then"
    submit_word e
    assert_start t cold "'build/late' is dated"
    : >"then"
    submit_word f
    assert_start t cold 'did not end by itself'
    submit_word g --no-cache
    assert_equal "$output" 'g / g'
    assert_start t cold --no-cache
    submit_word h
    assert_equal "$output" 'g h / a b c d e f h'
    rm old
    submit_word i
    assert_start t cold "'old' is gone"
    ln -sf word link
    submit_word j
    assert_start t cold "the link 'link' leads elsewhere"
}

@test "what a failed recipe of make has written is not taken for built" {
    echo 'jobs: {t: {cache: ., steps: make}}' >.slurm-ci.yml
    printf '%s\n' 'all: good bad' 'good:; echo >$@' 'bad:; false >$@' >Makefile
    run -2 slurm-ci submit --snapshot
    run -2 slurm-ci submit --snapshot
    assert_start t warm '0 files'
    refute_contains "$output" 'echo >good'
}

@test "nor is what a failed command of Ninja has written, when the earlier command comes back" {
    echo 'jobs: {t: {cache: build, steps: "CLICOLOR_FORCE=1 ninja; cat build/one build/two"}}' >.slurm-ci.yml
    for command in 'echo good' false 'echo good'; do
        printf '%s\n' 'builddir = build' 'rule write' "  command = $command | tee \$out | grep -q ." \
            'build build/one build/two: write' >build.ninja
        run --separate-stderr slurm-ci submit --snapshot
    done
    assert_equal "$(tail -n 2 <<<"$output")" $'good\ngood'
    assert_start t warm '1 file'
}

@test "what was made with other settings in a rerun, or with a secret, is not started from" {
    write_trail
    echo '  check: {needs: t, steps: "echo $CC >>build/trail; false"}' >>.slurm-ci.yml
    submit_word a --env CC=gcc
    run -1 slurm-ci rerun last --env CC=gcc
    submit_word b --env CC=gcc
    assert_contains "$output" 'a gcc gcc b / a b'
    run -1 slurm-ci rerun last --env CC=clang
    HIDDEN=first submit_word c --env CC=gcc --secret HIDDEN t
    assert_start t cold 'the secret HIDDEN'
    HIDDEN=second submit_word d --env CC=gcc --secret HIDDEN t
    assert_start t warm '1 file'
    submit_word e --env CC=gcc t
    assert_start t cold 'a rerun with other settings'
}

@test "nothing that a fork, a branch, a pull request or a person has left reaches anyone else" {
    write_trail
    own='{repository: {default_branch: "main"}}'
    pull='{pull_request: {number: 7, head: {sha: $head, ref: "main", repo: {id: 1}},
        base: {sha: $head, ref: "main", repo: {id: 1}}}}'
    export GITHUB_REPOSITORY=owner/repo
    submit_word hand
    push_word main1 push refs/heads/main "$own"
    assert_equal "$output" 'main1 / main1'
    push_word fork1 pull_request refs/pull/7/merge "$pull | .pull_request.head.repo.id = 2"
    assert_equal "$output $(last_result .fork)" 'fork1 / fork1 true'
    push_word pull pull_request refs/pull/7/merge "$pull"
    assert_equal "$output $(last_result .fork)" 'pull / pull false'
    push_word topic push refs/heads/topic "$own"
    assert_equal "$output" 'topic / topic'
    push_word fork2 pull_request refs/pull/7/merge "$pull | .pull_request.head.repo.id = 2"
    assert_equal "$output" 'fork1 fork2 / fork1 fork2'
    push_word main2 push refs/heads/main "$own"
    assert_equal "$output" 'main1 main2 / main1 main2'

    unset "${!GITHUB_@}"
    run -0 slurm-ci nightly --url "$PWD" --verbose
    assert_contains "$output" $'main2 / main2\n'
    assert_start t cold nightly
}

@test "a busy workspace is neither waited for nor removed, and limits.cache removes the oldest" {
    write_trail
    site_file 'limits: {cache: 3M}'
    echo "head -c 2M /dev/zero >build/big; cd $HOME; $GATED" >"then"
    echo a >word
    start_watcher submit --snapshot
    wait_for 60 has_lines "$HOME/started" 1
    busy=$(job_result t .workspace)
    echo 'head -c 4M /dev/zero >build/big' >"then"
    submit_word b
    assert_start t cold 'is still using the workspace'
    wait_for 60 has_lasting 1
    test -e "$busy/build/big"
    touch "$HOME/go"
    wait_for_watcher
    echo 'head -c 2M /dev/zero >build/big' >"then"
    submit_word c --name other
    wait_for 60 test ! -e "$busy"
    test -e "$(job_result t .workspace)/build/big"
    slurm-ci gc --keep 0s
    assert_prints_nothing find "$SLURM_CI_HOME"/cache* -mindepth 1
}

@test "keep-workspace removes a run's files by its verdict, and leaves its logs and the cache" {
    write_trail
    site_file 'keep-workspace: {passed: 0s, failed: 1h}'
    run -1 slurm-ci submit --snapshot -- false
    failed=$(job_result test .workspace)
    run -0 slurm-ci submit -- true
    submit_word a
    wait_for 60 test ! -e "$SLURM_CI_HOME/runs/$(last_result .run)/workspace"
    assert_contains "$(slurm-ci logs last)" 'a / a'
    test -e "$failed/then" -a -e "then"
    site_file 'keep-workspace: 0s'
    run -0 slurm-ci gc --dry-run
    assert_contains "$output" 'would remove the workspace of run'
    test -e "$failed"
    slurm-ci gc
    test ! -e "$failed"
    submit_word b
    assert_equal "$output" 'a b / a b'
}
