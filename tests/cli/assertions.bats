#!/usr/bin/env bats
# The checks of tests/support can fail, also when what they ask is broken.

load ../support/common

setup_file() {
    sandbox_start --nodes 1
}

@test "text is compared as it is, and the empty output of a failed command proves nothing" {
    assert_equal 'a*' 'a*'
    run -1 assert_equal ab 'a*'
    run -1 assert_equal "$(false)" "$(false)"
    assert_contains abc b
    run -1 assert_contains abc '?'
    run -1 assert_contains abc "$(false)"
    refute_contains abc d
    run -1 refute_contains abc b
    run -1 refute_contains "$(false)" d
    run -1 refute_contains abc "$(false)"
}

@test "printing nothing is not enough for a command that fails" {
    broken_pipeline() { false | cat; }
    assert_prints_nothing true
    run -1 assert_prints_nothing echo something
    run -1 assert_prints_nothing false
    run -1 assert_prints_nothing broken_pipeline

    after() { run "${@:2}" && $1; }
    after assert_no_output true
    run -1 after assert_no_output false
    run -1 after assert_no_output echo something
    run -1 after 'assert_status 0' false
}

@test "a refusal for another cause is not the one that was expected" {
    assert_refused 'give a unit' slurm-ci submit --lease 20 -- true
    run -1 assert_refused 'give a unit' slurm-ci submit --laese 20 -- true
    run -1 assert_refused cause sh -c 'echo cause >&2; exit 1'
}

@test "a function ends at its first failure inside a command substitution too" {
    fails_early() { echo before; false; echo after; }
    assert_equal "$(fails_early)" before
}

@test "a secret is found in files, links, names and nested archives" {
    need python3
    mkdir clean plain link name tar zip
    echo harmless | tee {clean,link,name}/file
    { echo s3cret && seq 100; } >plain/file
    ln -s s3cret link/claim
    touch name/s3cret
    tar -czf inner.tar.gz plain
    tar -czf tar/logs.tar.gz inner.tar.gz
    python3 -m zipfile -c zip/logs.zip inner.tar.gz
    tar -czf clean/logs.tar.gz clean/file
    assert_not_in_files s3cret clean
    for folder in plain link name tar zip; do
        run -1 assert_not_in_files s3cret clean "$folder"
        assert_contains "$output" $'got:\n'"$folder/"
    done
}

@test "a search that cannot look does not pass" {
    need python3
    mkdir empty
    seq 1000 | gzip >cut.gz
    truncate -s 100 cut.gz
    for path in missing empty cut.gz; do
        run -1 assert_not_in_files s3cret "$path"
        assert_contains "$output" "failed with status 1"
    done
}

@test "the queue is not empty while it holds a job, or when squeue fails" {
    queue_is_empty
    id=$(sbatch --parsable --hold --wrap true)
    run -1 queue_is_empty
    queue_is PENDING
    scancel "$id"
    wait_for 60 queue_is_empty
    run -1 job_is_purged "$id"
    job_is_purged $((id + 1))

    stand_in squeue <<<'exit 1'
    run -1 queue_is_empty
    run -1 job_is_purged $((id + 1))
}

@test "requests are counted by type, and not at all when sdiag fails" {
    before=$(controller_requests SUBMIT)
    sbatch --hold --wrap true
    assert_equal "$(controller_requests SUBMIT)" $((before + 1))
    stand_in sdiag <<<'exit 1'
    run -1 controller_requests
    assert_equal "${#lines[@]}" 0
}

@test "no run has no verdict" {
    run -64 last_result .verdict
    slurm-ci submit -- true
    run slurm-ci wait last
    assert_verdict passed 0
    verdict_after() { run "$1" && assert_verdict "$2" "$3"; }
    run -1 verdict_after true failed 0
    run -1 verdict_after false passed 0
}

@test "waiting gives up, and a process is gone only once it has ended" {
    run -1 wait_for 0 false
    run -1 process_gone $$
    run -1 process_gone "no process id"
    true &
    wait_for 60 process_gone $!
}
