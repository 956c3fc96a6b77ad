"""Mixes runs, sites, re-runs, cancels, kills, lost replies and outages on one commit, lets all
settle, and holds the commit's page against the runs' results. github-property.bats runs it.

A seed fixes what is done. It cannot fix how the processes interleave.
"""
import json
import os
import pathlib
import random
import signal
import subprocess
import sys
import time
import urllib.request

JOBS = ["a", "b"]
JOB_FILE = "jobs:\n" + "".join(
    f"  {job}: {{steps: 'sleep $PAUSE; test $FAILING != job-{job}'}}\n" for job in JOBS)
TROUBLES = [
    {"status": 503},
    {"method": "GET", "status": 502, "times": 8},
    {"method": "POST", "apply": True, "drop": True, "times": 3},
    {"method": "PATCH", "apply": True, "status": 502, "times": 3},
    {"method": "POST", "delay": 0.5, "times": 4},
    {"status": 429, "headers": {"Retry-After": "1"}, "times": 2},
]
GREEN, PENDING = {"success", "neutral"}, {"pending", None}


def mock(what, body=None, method=None):
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(f"{os.environ['MOCK_URL']}/_mock/{what}", data, method=method)
    with urllib.request.urlopen(request) as reply:
        return json.loads(reply.read() or "null")


class Site:
    def __init__(self, folder, name, token):
        folder.mkdir(parents=True)
        self.state, self.log = folder / "state", folder / "log"
        self.label = f" ({name})" if name else ""
        (folder / "site.yml").write_text(json.dumps({"name": name, "github": {"retry-time": "2s"}}))
        self.env = dict(os.environ, SLURM_CI_HOME=str(self.state), GITHUB_TOKEN=token,
                        SLURM_CI_CONFIG=str(folder / "site.yml"),
                        GITHUB_RUN_ID=str(ord(folder.name)))
        self.attempts = 0

    def start(self, *args):
        with self.log.open("a") as log:
            return subprocess.Popen(["slurm-ci", *args], stdout=log, stderr=log,
                                    env=dict(self.env, GITHUB_RUN_ATTEMPT=str(self.attempts)))

    def submit(self, jobs=(), failing="none", pause=0):
        self.attempts += 1
        return self.start("submit", "--env", f"FAILING=job-{failing}", "--env", f"PAUSE={pause}",
                          *jobs)

    def runs(self):
        return sorted(self.state.glob("runs/*/run.json"), key=lambda path: path.stat().st_mtime_ns)

    def active(self):
        return [run.parent.name for run in self.runs()
                if (self.state / "active" / run.parent.name).exists()]

    def last_verdict(self, job):
        """Of the newest run that has tested the job, or None."""
        verdicts = [entry["verdict"] for run in self.runs()
                    for entry in json.loads(run.with_name("result.json").read_text())["jobs"]
                    if entry["name"] == job and entry["verdict"] != "cancelled"]
        return verdicts[-1] if verdicts else None


def stir(chance, sites):
    processes = []
    for _ in range(12):
        deed = chance.choices(["run", "cancel", "kill", "trouble", "calm"], [6, 1, 1, 3, 2])[0]
        victim = chance.choice(processes) if processes else None
        if deed == "run":
            processes.append(chance.choice(sites).submit(
                chance.choice([[], [], ["a"], ["b"]]),
                chance.choice(["none", "none", "none", *JOBS]), chance.choice([0, 0, 1.5])))
        elif deed == "trouble":
            mock("rules", chance.choice(TROUBLES))
        elif deed == "calm":
            mock("rules", method="DELETE")
        elif victim:
            victim.send_signal(signal.SIGINT if deed == "cancel" else signal.SIGKILL)
        time.sleep(chance.choice([0, 0.1, 0.5, 1]))
    for process in processes:
        process.wait()


def settle(chance, sites):
    mock("rules", method="DELETE")
    late = [(site, run) for site in sites for run in site.active()]
    chance.shuffle(late)
    for site, run in late:
        site.start("wait", run).wait()
    assert not any(site.active() for site in sites), "a report is still pending"


def read_page():
    """For each name, whether it is green."""
    state, shown = mock("state"), {}
    assert all(check["status"] == "completed" for check in state["checks"]), "unfinished check"
    for channel in ({status["context"]: status["state"] for status in state["statuses"]},
                    {check["name"]: check.get("conclusion") for check in state["checks"]}):
        for name, word in channel.items():
            assert word not in PENDING, f"{name} is pending"
            assert shown.setdefault(name, word in GREEN) == (word in GREEN), f"{name} disagrees"
    return shown


def check_page(sites):
    page = read_page()
    for label in {site.label for site in sites}:
        passed = {}
        for job in JOBS:
            verdicts = {site.last_verdict(job) for site in sites if site.label == label} - {None}
            passed[job] = verdicts == {"passed"}
            assert passed[job] or not page.get(f"slurm-ci/{job}{label}"), f"{job}{label} is green"
        assert all(passed.values()) or not page.get(f"slurm-ci{label}"), f"all{label} is green"
        if all(page.get(f"slurm-ci/{job}{label}") for job in JOBS):
            assert page.get(f"slurm-ci{label}"), f"all{label} is not green, unlike each job"


def try_seed(seed, sites):
    chance = random.Random(seed)
    named = chance.random() < 0.3
    token = chance.choice(["ghs_workflow", "ghs_workflow", "ghs_statuses", "ghs_checks"])
    sites += [Site(pathlib.Path.home() / str(seed) / name, name if named else None, token)
              for name in "xy"]
    mock("all", method="DELETE")
    stir(chance, sites)
    settle(chance, sites)
    check_page(sites)
    # A site that is green goes first, as it has the most to paint over.
    for site in sorted(sites, key=lambda site: "failed" in map(site.last_verdict, JOBS)):
        site.submit().wait()
        settle(chance, sites)
        check_page(sites)
    assert all(read_page().values()), "a pass at each site has left something red"


def main(seeds):
    pathlib.Path(".slurm-ci.yml").write_text(JOB_FILE)
    for seed in seeds:
        sites = []
        try:
            try_seed(seed, sites)
        except AssertionError as failure:
            for site in sites:
                for run in site.runs():
                    print(site.state.parent.name, run.parent.name)
            state = mock("state")
            for status in state["statuses"]:
                print(status["context"], status["state"], status["target_url"].partition("#")[2])
            for check in state["checks"]:
                print(check["name"], check.get("conclusion"), check["external_id"],
                      check["output"]["text"])
            sys.exit(f"seed {seed}: {failure}")


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]])
