#!/usr/bin/env python3
"""kill_watchers.py KILLS SEED: SIGKILLs slurm-ci at seeded random moments, and resumes each time.

Runs in an empty folder, inside a sandbox.
"""
import json
import os
import pathlib
import random
import subprocess
import sys
import time

JOBS = """
jobs:
  first:
    shards: 2
    steps: [{run: 'echo $SLURM_CI_JOB >>"$TALLY.$SLURM_CI_RUN"; sleep 0.2'}]
  second:
    needs: first
    steps: [{run: 'echo $SLURM_CI_JOB >>"$TALLY.$SLURM_CI_RUN"; exit $CODE'}]
"""


def start(command):
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def written(path):
    return path.lstat().st_mtime_ns


def check_run(tool, run, code, tally):
    assert start(tool + ["wait", run]).wait(timeout=120) == code
    result = json.loads(subprocess.check_output(tool + ["status", "--json", run]))
    assert result["verdict"] == ("failed" if code else "passed"), result
    assert [len(job["attempts"]) for job in result["jobs"]] == [1, 1, 1], result
    ran = pathlib.Path(f"{tally}.{run}").read_text().split()
    assert sorted(ran) == ["first/0", "first/1", "second"], (ran, result)
    packed = subprocess.check_output(["tar", "-xzOf", result["archive"], "result.json"])
    assert json.loads(packed) == result


def one_run(number, rng):
    """Returns how many watchers were killed."""
    code = rng.choice([0, 0, 3, 8])
    home = pathlib.Path(os.environ["SLURM_CI_HOME"], str(number))
    tally = home / "tally"
    home.mkdir(parents=True)
    tool = ["env", f"SLURM_CI_HOME={home}", "slurm-ci"]
    submit = tool + ["submit", "--key=k", f"--env=CODE={code}", f"--env=TALLY={tally}"]
    kills = 0
    for _ in range(8):
        # Once the result is there someone may have collected it, and the key would start anew.
        if list(home.glob("runs/*/result.json")):
            break
        watchers = [start(submit) for _ in range(rng.choice([1, 1, 2]))]
        # Most of what can go wrong happens in a watcher's first moments.
        time.sleep(rng.uniform(0, rng.choice([0.05, 0.15, 0.4, 1])))
        for watcher in watchers:
            watcher.kill()
            kills += watcher.wait() == -9
    last = tool + ["wait", "last"] if list(home.glob("runs/*/result.json")) else submit
    watchers = [start(last) for _ in range(rng.choice([1, 2]))]
    statuses = [watcher.wait(timeout=120) for watcher in watchers]
    assert set(statuses) == {code}, (number, statuses)

    # Of two watchers, one may collect the result before the other has looked for the key.
    runs = sorted((spec.parent for spec in home.glob("runs/*/run.json")),
                  key=lambda run: written(run / "creator"))
    assert runs
    for earlier, later in zip(runs, runs[1:]):
        assert written(earlier / "collected") <= written(later / "creator"), runs
    for run in runs:
        check_run(tool, run.name, code, tally)
    queued = subprocess.check_output(["squeue", "-h", "-t", "PD"])
    assert not queued, queued
    return kills


def main():
    wanted, seed = map(int, sys.argv[1:])
    rng = random.Random(seed)
    pathlib.Path(".slurm-ci.yml").write_text(JOBS)
    kills = runs = 0
    while kills < wanted:
        runs += 1
        kills += one_run(runs, rng)
    print(f"{kills} kills in {runs} runs")


main()
