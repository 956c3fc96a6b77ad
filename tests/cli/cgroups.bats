#!/usr/bin/env bats
# Jobs that really run out of memory, on a cluster that has no accounting and soon forgets.
# lab: nfs4
# shellcheck disable=SC2016

load ../support/common
load ../support/lab

# A child that takes more than the job's 60 MB.
HOG='dd if=/dev/zero of=/dev/null bs=300M count=1'

setup_file() {
    lab_start MinJobAge=2
}

@test "a job whose child was killed for its memory has not passed, also once Slurm has forgotten it" {
    in_lab <<END
slurm-ci submit --mem 60M --detach -- bash -c '$HOG || true' >id
await eval '[ -z "\$(squeue -h -t all)" ]'
slurm-ci wait "\$(cat id)"
END
    assert_status 137
    assert_equal "$(lab_result '[.verdict, .jobs[0].slurm.state, (.jobs[0].attempts | length)]')" \
        '["out_of_memory",null,1]'
}

@test "out of memory under srun is out_of_memory, whoever calls srun" {
    for step in "{launch: srun, run: $HOG}" "srun $HOG"; do
        in_lab <<END
echo 'jobs: {t: {slurm: {mem: 60M}, steps: [$step]}}' >.slurm-ci.yml
slurm-ci submit
END
        assert_status 137
        assert_equal "$(lab_result '[.verdict, .jobs[0].steps[0].verdict]')" \
            '["out_of_memory","out_of_memory"]'
    done
}
