"""cache_property.py SEED...: a cache never changes a verdict.

For each seed, and with make and with Ninja, it pushes random changes to a small project on two
branches and in a fork, cancels some runs and overlaps others. The status and the program of every
run must be those of the same steps in a fresh folder, and it must find nothing that another branch
has left. The files' times in a checkout are random.
"""
import concurrent.futures
import json
import os
import pathlib
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time

PUSHES = int(os.environ.get("SLURM_CI_TEST_PUSHES", 10))
KINDS_OF_ACTIONS = ["error", "error in flags", "rename"]
ACTIONS = KINDS_OF_ACTIONS + ["push", "push", "push", "patch", "cancel", "overlap", "switch"]
COMMIT = "a" * 40
FORK = "main7"  # its branch is called main too, and its pull request has the number 7
PULL = {"number": 7, "head": {"sha": COMMIT, "ref": "main", "repo": {"id": 2}},
        "base": {"sha": COMMIT, "ref": "main", "repo": {"id": 1}}}
# Like many a generator, it writes its output before it finds a mistake. Killed, it leaves a lock.
COMPILER = """#!/bin/bash
echo "compiling $1"
echo partial >"$2"
if [[ $(<mood) == hang ]]; then touch build/lock; echo hanging; sleep 300; fi
! grep -q error "$1" - <<<"$3" && cat "$1" config.h - <<<"$3" >"$2"
"""
MAKEFILE = """build/app: $(patsubst src/%.c,build/%.o,$(sort $(wildcard src/*.c)))
\tcat $^ >$@
build/%.o: src/%.c config.h flags
\tbash compile $< $@ $$(cat flags)
"""
CONFIGURE = r"""exec >build/build.ninja
printf 'builddir = build\nrule cc\n  command = bash compile $in $out %s\n' "$(<flags)"
printf 'rule link\n  command = cat $in >$out\n  pool = console\n'
for file in src/*.c; do
    name=${file#src/} objects+=" build/${name%.c}.o"
    printf 'build build/%s.o: cc %s | config.h\n  pool = console\n' "${name%.c}" "$file"
done
echo "build build/app: link $objects"
"""
BUILD = {"make": "make", "ninja": "bash configure && ninja -f build/build.ninja"}
STEPS = """mkdir -p build
echo "$SLURM_CI_BRANCH$SLURM_CI_PR" | tee -a build/trail >>"${SLURM_CI_CACHE:-build}/trail"
sed 's/^/left by /' build/trail "${SLURM_CI_CACHE:-build}/trail"
test ! -e build/lock
if [[ $(<mood) == patch ]]; then sed -i s/$/patched/ src/*.c; fi
%s
echo "program $(cksum <build/app) from" build/*.o
! grep -q bug build/app
"""


class Project:
    def __init__(self, seed, tool):
        self.name = f"seed {seed} with {tool}"
        self.random = random.Random(self.name)
        self.top = pathlib.Path(tempfile.mkdtemp(dir=".")).resolve()
        self.steps = STEPS % f"{BUILD[tool]} || exit"
        files = {f"src/{name}.c": name for name in "abc"}
        files.update({"one.h": "1", "two.h": "2", "config.h": ("one.h",), "README": "text",
                      "flags": "-O"})
        self.branches = {"main": [files], "topic": [files], FORK: [files]}
        self.branch = "main"
        self.story = []
        self.warm = 0

    def change(self, kind=None):
        versions = self.branches[self.branch]
        files = dict(versions[-1])
        units = sorted(name for name in files if name.startswith("src/"))
        unit = self.random.choice(units)
        word = f"{self.random.randrange(10000):04}"
        kind = kind or self.random.choice(["edit"] * 3 + ["revert"] * 2 + [
            "header", "readme", "bug", "add", "rename", "delete", "swap", "link", "flags",
            "reset"])
        if kind in ("edit", "error", "bug"):
            files[unit] = f"{kind} {word}"
        elif kind == "revert":
            files = self.random.choice(versions[-3:])
        elif kind == "undo":
            files = versions[-2]
        elif kind == "reset":
            files = self.random.choice(list(self.branches.values()))[-1]
        elif kind in ("flags", "error in flags"):
            files["flags"] = kind.split()[0] + word
        elif kind in ("header", "readme"):
            files[files["config.h"][0] if kind == "header" else "README"] = word
        elif kind in ("add", "rename"):
            files[f"src/{word}.c"] = files.pop(unit) if kind == "rename" else word
        elif kind == "delete" and len(units) > 1:
            del files[unit]
        elif kind == "swap":
            files[unit], files[units[0]] = files[units[0]], files[unit]
        elif kind == "link":
            files["config.h"] = ("two.h" if files["config.h"] == ("one.h",) else "one.h",)
        versions.append(files)
        self.story.append(f"{self.branch}: {kind} {unit}")

    def check_out(self, mood):
        folder = pathlib.Path(tempfile.mkdtemp(dir=self.top))
        (folder / "src").mkdir()
        job = {"cache": "build", "steps": self.steps}
        files = {**self.branches[self.branch][-1], "mood": mood, "compile": COMPILER,
                 "Makefile": MAKEFILE, "configure": CONFIGURE,
                 ".slurm-ci.yml": json.dumps({"jobs": {"build": job}})}
        for name, content in files.items():
            if isinstance(content, tuple):
                (folder / name).symlink_to(content[0])
            else:
                (folder / name).write_text(content + "\n")
                then = time.time() - self.random.choice([1, 1e3, 1e6])
                os.utime(folder / name, (then, then))
        return folder

    def push(self, mood):
        folder = self.check_out(mood)
        event = folder.with_suffix(".event")
        event.write_text(json.dumps({"repository": {"default_branch": "main"},
                                     "pull_request": PULL}))
        env = {**os.environ, "GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": str(event),
               "GITHUB_SHA": COMMIT, "GITHUB_REF": "refs/heads/" + self.branch,
               "GITHUB_REPOSITORY": "owner/" + self.top.name}
        command = ["slurm-ci", "submit", "--result", folder.with_suffix(".json")]
        if self.branch == FORK:
            env.update(GITHUB_EVENT_NAME="pull_request", GITHUB_REF="refs/pull/7/merge")
            command += ["--sha", COMMIT]
        return folder, subprocess.Popen(command, cwd=folder, env=env, text=True,
                                        stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def judge(self, folder, watcher, output="", stopped=False):
        output += watcher.stdout.read()
        watcher.wait()
        assert folder.with_suffix(".json").exists(), output
        job = json.loads(folder.with_suffix(".json").read_text())["jobs"][0]
        self.story.append(f"  {job['verdict']}, {job['cache']}")
        report = "\n".join([self.name, *self.story, output])
        if stopped and job["verdict"] == "cancelled":
            return
        assert set(re.findall(r"left by (\S+)", output)) == {self.branch}, report
        fresh = shutil.copytree(folder, folder.with_suffix(".cold"), symlinks=True)
        cold = subprocess.run(["bash", "-ec", self.steps], cwd=fresh, text=True,
                              capture_output=True)
        assert (watcher.returncode, re.findall("program .*", output)) == (
            cold.returncode, re.findall("program .*", cold.stdout)), f"{report}\ncold: {cold}"
        self.warm += job["cache"]["warm"] and "compiling src" in cold.stdout and (
            output.count("compiling") < cold.stdout.count("compiling"))

    def cancel(self):
        folder, watcher = self.push("hang")
        moment = self.random.choice(["hanging"] * 3 + ["is being copied", "is queued"])
        output = ""
        for line in watcher.stdout:
            output += line
            if moment in line or "hanging" in line:
                watcher.terminate()
                break
        self.judge(folder, watcher, output, stopped=True)

    def act(self, action):
        self.change(action if action in KINDS_OF_ACTIONS else None)
        if action == "cancel":
            self.change("edit")
            self.cancel()
        runs = [self.push("patch" if action == "patch" else "calm")]
        if action == "overlap":
            self.change()
            runs.append(self.push("calm"))
        for run in runs:
            self.judge(*run)
        if action == "error in flags":
            self.change("undo")
        if action.startswith("error"):
            self.judge(*self.push("calm"))
        if action == "error":
            self.change("undo")

    def play(self):
        """Actions are dealt as from a pack of cards, so that even one seed has each."""
        pack = []
        self.judge(*self.push("calm"))
        for _ in range(PUSHES):
            pack = pack or self.random.sample(ACTIONS, len(ACTIONS))
            action = pack.pop()
            self.story.append(f"  {action}")
            if action == "switch":
                self.branch = self.random.choice(sorted(set(self.branches) - {self.branch}))
                self.judge(*self.push("calm"))
            else:
                self.act(action)
        print(f"{self.name}: {self.warm} runs were spared some work")
        return self.warm


with concurrent.futures.ThreadPoolExecutor(2) as pool:
    projects = [Project(seed, tool) for seed in sys.argv[1:] for tool in BUILD]
    assert sum(pool.map(Project.play, projects)), "no run was spared any work"
