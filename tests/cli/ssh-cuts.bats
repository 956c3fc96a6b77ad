#!/usr/bin/env bats
# Connections that are cut at seeded moments. SLURM_CI_TEST_CUTS says how many (default 25), and
# SLURM_CI_TEST_SEED picks others.
# shellcheck disable=SC2016

load ../support/common
load ../support/ssh

setup_file() {
    file_needs sshd ssh python3 || return 0
    sandbox_start
    sshd_start
}

@test "however the connection is cut, each line is shown once and each job runs once" {
    common_setup
    ssh_setup
    cuts=$BATS_TEST_TMPDIR/cuts wanted=${SLURM_CI_TEST_CUTS:-25} runs=0
    : >"$cuts"
    through_proxy --cuts "$cuts" --seed "${SLURM_CI_TEST_SEED:-1}"
    cat >.slurm-ci.yml <<END
jobs:
  t:
    artifacts: [noise-1]
    steps:
      - echo \$SLURM_CI_RUN >>$FAR/ran; cat noise-* | sha256sum
      - for part in 1 2 3 4; do seq -f "\$part %g" 20000; sleep 0.3; done; exit 5
END
    until has_lines "$cuts" "$wanted"; do
        runs=$((runs + 1))
        for name in $(seq 20); do head -c 15000 /dev/urandom >"noise-$name"; done
        status=0
        # A mask makes the log shorter, and the place to go on from another.
        ((runs % 2)) && shown='***' secret=(--secret PIN) || shown=1234 secret=()
        PIN=1234 near submit "${secret[@]}" --archive ../a.tgz >../out 2>../err || status=$?
        output=$(<../err) assert_status 5
        cmp ../out <({ cat noise-* | sha256sum && for part in 1 2 3 4; do seq -f "$part %g" 20000; done; } |
            sed "s/1234/$shown/g")
        cmp ../a.tgz "$(far status --json last | jq -r .archive)"
        assert_equal "$(wc -l <"$FAR/ran") $(find "$FAR/state/runs" -name run.json | wc -l)" "$runs $runs"
    done
}
