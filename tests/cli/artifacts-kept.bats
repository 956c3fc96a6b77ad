#!/usr/bin/env bats
# shellcheck disable=SC2016
# Which files a job's artifacts are, and how they are stored.

load ../support/common

setup_file() {
    sandbox_start
}

setup() {
    need jq
    common_setup
}

# artifacts_of JOB: the names in the archive, without those of folders.
artifacts_of() {
    tar -tzf "$(last_result .archive)" --quoting-style=literal | sed -n "\|/\$|d; s|^jobs/$1/artifacts/||p"
}

assert_no_copies() {
    assert_prints_nothing find "$SLURM_CI_HOME/runs" -name artifacts
}

# Runs the job file with nobody watching, until its jobs have ended.
run_unwatched() {
    slurm-ci submit --detach
    wait_for 90 queue_is_empty
}

@test "artifacts are what the files held when their job ended" {
    cat >.slurm-ci.yml <<'END'
jobs:
  unit: {artifacts: Testing/*, steps: mkdir -p Testing; echo unit >Testing/LastTest.log}
  gpu: {needs: unit, artifacts: Testing/*, steps: echo gpu >Testing/LastTest.log; touch Testing/late}
END
    run -0 slurm-ci submit
    assert_equal "$(archived_file jobs/unit/artifacts/Testing/LastTest.log)" unit
    assert_equal "$(archived_file jobs/gpu/artifacts/Testing/LastTest.log)" gpu
    assert_equal "$(artifacts_of unit)" Testing/LastTest.log
    assert_no_copies
}

@test "a pattern follows the links that stay inside, in the job's copy as in the workspace" {
    mkdir -p ../outside real/v1 other out .git
    touch ../outside/key .git/config other/o.xml
    echo one >real/v1/r.xml
    ln -s v1 real/latest
    ln -s "$PWD/real/latest" out/absolute
    ln -s ../real/v1/r.xml out/file.log
    ln -s ../other out/unnamed
    ln -s ../../outside out/leaves
    ln -s ../.git out/git
    ln -s .. out/up
    ln -s self out/self
    ln -s ../../other real/v1/there
    ln -s ../real/v1 other/back
    local expected stored when
    expected='other/back/r.xml other/o.xml out/absolute/r.xml out/absolute/there/o.xml out/file.log out/git@ '
    expected+='out/leaves@ out/self@ out/unnamed@ out/up@ real/latest/r.xml real/latest/there@ real/v1/r.xml '
    # Without its record of a copy, a job's artifacts come from the workspace.
    for when in true 'ln -s stop "$SLURM_CI_OUT/../stop"'; do
        run -0 slurm-ci submit --artifact=out --artifact='out/*.log' --artifact=real/latest \
            --artifact='out/'{leaves,git,up,self}'/*' --artifact='out/absolute/*.xml' --artifact='**/*.xml' \
            --artifact='out/absolute/*/*.xml' --artifact='out/absolute/there/back/*' \
            --artifact=other/back/r.xml -- bash -c "$when"
        stored=$(tar -tvzf "$(last_result .archive)" |
            sed -n '/^d/d; s| -> .*|@|; s| link to .*||; s|.* jobs/[^/]*/artifacts/||p' | LC_ALL=C sort | tr '\n' ' ')
        assert_equal "$stored" "$expected"
        assert_equal "$(archived_file jobs/test/artifacts/out/file.log)" one
    done
}

@test "a failed job keeps its artifacts with nobody watching" {
    echo 'jobs: {a: {artifacts: core, steps: echo then >core; exit 3}}' >.slurm-ci.yml
    run_unwatched
    echo now >core
    run -3 slurm-ci wait last
    assert_equal "$(archived_file jobs/a/artifacts/core)" 'then'
}

@test "a job's copy has just what its patterns match in the workspace" {
    mkdir -p tree/{.git,empty,sub/.git,sub/.hidden,locked} .git deep/{a/b,.c} 'odd [1]*' odd1 ../outside
    touch -- tree/{.git/config,.dot,tool,sub/.git/config,sub/.hidden/f,locked/f} .git/config \
        deep/{a/b,a,.c,.}/r.xml deep/a/.s.xml 'odd [1]*/f' $'odd [1]*/new\nline' odd1/f ../outside/r.xml \
        'x+(1).txt' x1.txt -rf 'a b' '[q]' q log{1,a} absolute
    chmod 751 tree/tool
    chmod 555 tree/locked
    touch -d 2001-02-03 tree/tool
    ln -s ../../outside deep/link
    ln -s ../../outside tree/link
    mkfifo tree/fifo
    export SLURM_CI_HOME=$PWD/tree/sub/state
    cat >.slurm-ci.yml <<'END'
jobs:
  some:
    env: {ODD: 'odd [1]*'}
    artifacts: [tree/tool, tree/, '**/*.xml', deep/link/*, ../outside/*, .git/*, '$ODD/*', '*+(1).txt',
      ./-rf, a b, '\[q]', 'log[[:digit:]]', $PWD/absolute, $UNSET*]
    steps: 'true'
  all: {artifacts: '**', steps: 'true'}
END
    run_unwatched
    folder=$(echo "$SLURM_CI_HOME"/runs/*)
    assert_equal "$(cat "$folder"/jobs/*/1/records | grep -c ^artifacts)" 2
    assert_prints_nothing find "$folder"/jobs/*/1/artifacts -name .git -o -name state
    assert_prints_nothing find "$folder"/jobs/0/1/artifacts -name q -o -name x1.txt -o -path '*/link/*'
    cp -a "$folder" ../unfinished
    run -0 slurm-ci wait last
    tar -tvzf "$(last_result .archive)" | grep '^[^d].*/artifacts/' >../from-copy
    assert_equal "$(artifacts_of some | LC_ALL=C sort | tr '\n' ,)" \
        '-rf,[q],a b,absolute,deep/a/b/r.xml,deep/a/r.xml,deep/r.xml,log1,odd [1]*/f,odd [1]*/new,tree/.dot,tree/link,tree/locked/f,tree/sub/.hidden/f,tree/tool,x+(1).txt,'
    assert_contains "$(tar -tzf "$(last_result .archive)")" jobs/some/artifacts/tree/empty/

    # As a job leaves it that is killed, or that an earlier release started.
    chmod -R u+w "$folder" ../unfinished tree
    rm -r "$folder" ../unfinished/jobs/*/1/artifacts
    sed -i /^artifacts/d ../unfinished/jobs/*/1/records
    mv ../unfinished "$folder"
    run -0 slurm-ci wait last
    tar -tvzf "$(last_result .archive)" | grep '^[^d].*/artifacts/' | diff - ../from-copy
}

@test "what many jobs match is stored once, and unpacks to each job's path" {
    mkdir data
    head -c 1M /dev/urandom >data/shared
    echo 'jobs: {a: {shards: 4, artifacts: data, steps: "true"}}' >.slurm-ci.yml
    run -0 slurm-ci submit
    (($(wc -c <"$(last_result .archive)") < 1500000))
    slurm-ci artifacts download -o ours
    mkdir plain
    tar -xzf "$(last_result .archive)" -C plain
    local files=({ours,plain}/jobs/a/*/artifacts/data/shared) file
    assert_equal "${#files[@]}" 8
    for file in "${files[@]}"; do
        cmp data/shared "$file"
    done
    assert_no_copies
}

@test "a copy that is not whole yet is waited for" {
    echo 'jobs: {a: {artifacts: "*.txt", steps: echo whole | tee a.txt >b.txt}}' >.slurm-ci.yml
    run_unwatched
    rm ./*.txt
    attempt=$(echo "$SLURM_CI_HOME"/runs/*/jobs/0/1)
    printf wh >"$attempt/artifacts/b.txt"
    start_watcher wait last
    wait_for 60 test -e "$attempt/outcome.json"
    assert_equal "$(last_result .state)" running
    echo ole >>"$attempt/artifacts/b.txt"
    wait_for_watcher
    assert_status 0
    assert_equal "$(archived_file jobs/a/artifacts/b.txt)" whole
}

@test "a copy that never becomes whole, or is a link, gives way to the workspace with a notice" {
    site_file 'file-delay: 1s'
    echo 'jobs: {a: {artifacts: "*.txt", steps: echo ours >a.txt}}' >.slurm-ci.yml
    run_unwatched
    mkdir ../private
    echo secret >../private/a.txt
    attempt=$(echo "$SLURM_CI_HOME"/runs/*/jobs/0/1)
    rm -r "$attempt/artifacts"
    ln -s "$PWD/../private" "$attempt/artifacts"
    run -0 slurm-ci wait last
    assert_contains "$output" "taken from the workspace as it is now"
    assert_equal "$(archived_file jobs/a/artifacts/a.txt)" ours
    [[ -e ../private/a.txt ]]
}

@test "a download that meets its limit keeps the logs, and a higher limit gives the rest" {
    run -0 slurm-ci submit --artifact 'core.*' -- bash -c 'truncate -s 1025M core.1; echo small >core.2; echo said'
    run -1 slurm-ci artifacts download -o logs --max-gib 1
    assert_contains "$output" "/artifacts/core.1' and all after it are left out"
    assert_contains "$output" "--max-gib"
    assert_equal "$(ls -A logs) $(cat logs/partial/jobs/*/steps/*.log)" 'partial said'
    assert_prints_nothing find logs -name 'core.*'

    slurm-ci artifacts download -o logs --max-gib 2
    cmp core.1 logs/jobs/*/artifacts/core.1
    cmp core.2 logs/jobs/*/artifacts/core.2
    rm -r logs
}

@test "jobs that take turns both keep their artifacts, also when one fails early" {
    cat >.slurm-ci.yml <<'END'
jobs:
  a:
    artifacts: said
    steps: [{run: 'tee said <value; grep -qv broken value', metrics: {t: {match: 't=([0-9]+)'}}}, 'true']
END
    git init -q
    for value in t=1 't=1 again' broken; do
        echo "$value" >value
        commit_all
    done
    run -0 slurm-ci compare HEAD~2 HEAD~1 --repeat 1
    assert_equal "$(archived_file before/a/artifacts/said), $(archived_file after/a/artifacts/said)" \
        't=1, t=1 again'
    run -1 slurm-ci compare HEAD~1 HEAD --repeat 1
    assert_equal "$(archived_file after/a/artifacts/said)" broken
    assert_equal "$(find "$SLURM_CI_HOME/runs" -name pair.sh | wc -l)" 2
    assert_equal "$(cat "$SLURM_CI_HOME"/runs/*/jobs/*/1/records | grep -c ^artifacts)" 4
}
