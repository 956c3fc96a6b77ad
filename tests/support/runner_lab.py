"""Runs the first job of a workflow under GitHub's own Runner.Worker. Run it through runner.bash.

The worker takes a job over a pipe, and needs no registration. This program plays GitHub's part: it
turns the workflow into the worker's message, serves the actions, and keeps what the worker reports.
The worker evaluates every expression. The event, the token and the addresses of the REST API and
the artifact service come from the variables that a step would have.

FOLDER gets `log` and `summary.md`, and `job.json` with the conclusion, the outputs and the
annotations. The output `concurrency` is the workflow's group. SIGUSR1 cancels the job, and SIGUSR2
stops the runner's service.

This runner has no node24, so actions are served with `using: node20`, which is the node on PATH.
"""
import argparse
import base64
import http.server
import io
import json
import os
import pathlib
import re
import shutil
import signal
import socketserver
import struct
import subprocess
import tarfile
import threading
import time
import urllib.parse
import uuid

import yaml

NEW_JOB, CANCEL, SHUTDOWN = 1, 2, 3
SEQUENCE, MAPPING, EXPRESSION = 1, 2, 3


def context(value):
    """The worker's form of `github`, `matrix` and the other contexts."""
    if isinstance(value, dict):
        return {"t": MAPPING, "d": [{"k": k, "v": context(v)} for k, v in value.items()]}
    if isinstance(value, list):
        return {"t": SEQUENCE, "a": [context(item) for item in value]}
    return value


def template(value):
    """Its form of a part of the workflow, in which text may hold expressions."""
    if isinstance(value, dict):
        pairs = [{"Key": key, "Value": template(item)} for key, item in value.items()]
        return {"type": MAPPING, "map": pairs}
    parts = re.split(r"\$\{\{(.*?)\}\}", value, flags=re.S) if isinstance(value, str) else [value]
    if len(parts) == 1:
        return value
    texts = [text.replace("'", "''").replace("{", "{{").replace("}", "}}") for text in parts[::2]]
    form = "".join(f"{text}{{{i}}}" for i, text in enumerate(texts[:-1])) + texts[-1]
    return {"type": EXPRESSION, "expr": f"format('{form}', {', '.join(parts[1::2])})"}


def step_message(number, step, job_condition):
    condition = step.get("if", "true")
    if not re.search(r"\b(always|success|failure|cancelled)\(", condition):
        condition = f"success() && ({condition})"
    if "uses" in step:
        name, path, ref = re.fullmatch(r"([^/]+/[^/]+)/?(.*)@(.+)", step["uses"]).groups()
        reference = {"type": "repository", "repositoryType": "GitHub", "name": name, "path": path,
                     "ref": ref}
        inputs = step.get("with", {})
    else:
        reference, inputs = {"type": "script"}, {"script": step["run"]}
    name = step.get("id", f"__{number}")
    return {"type": "action", "id": str(uuid.uuid4()), "name": name, "contextName": name,
            "reference": reference, "condition": f"({job_condition}) && ({condition})",
            "inputs": template(inputs), "environment": template(step.get("env", {})),
            "timeoutInMinutes": step.get("timeout-minutes"),
            "continueOnError": step.get("continue-on-error")}


def runtime_token(run, job):
    claims = {"scp": f"Actions.Results:{run}:{job}", "exp": int(time.time()) + 3600}
    parts = [json.dumps({"alg": "none"}), json.dumps(claims), "signature"]
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def job_message(url):
    workflow = yaml.safe_load(OPTIONS.workflow.read_text())
    name, job = next(iter(workflow["jobs"].items()))
    job_id = str(uuid.uuid4())
    github = {key: os.environ["GITHUB_" + key.upper()] for key in
              ("repository", "sha", "ref", "event_name", "run_id", "run_attempt", "server_url",
               "api_url")}
    github["event"] = json.loads(pathlib.Path(os.environ["GITHUB_EVENT_PATH"]).read_text())
    outputs = job.get("outputs", {})
    if "concurrency" in workflow:
        outputs["concurrency"] = workflow["concurrency"]["group"]
    variables = {key: {"value": value} for key, value in {
        "system.github.launch_endpoint": url, "system.github.results_endpoint": url + "/",
        "system.github.job": name, "system.github.results_upload_with_sdk": "false",
        "DistributedTask.UploadStepSummary": "true",
        "DistributedTask.EnhancedAnnotations": "true"}.items()}
    variables["system.github.token"] = {"value": os.environ["GITHUB_TOKEN"], "isSecret": True}
    service = {"name": "SystemVssConnection", "url": url + "/",
               "data": {"ResultsServiceUrl": os.environ["ACTIONS_RESULTS_URL"]},
               "authorization": {"scheme": "OAuth", "parameters": {
                   "AccessToken": runtime_token(github["run_id"], job_id)}}}
    contexts = {"github": github, "matrix": OPTIONS.matrix, "needs": {}, "vars": {}, "inputs": {},
                "strategy": {}}
    return {"messageType": "RunnerJobRequest", "requestId": 1, "jobId": job_id,
            "plan": {"planId": str(uuid.uuid4()), "planType": "actions", "version": 12},
            "timeline": {"id": str(uuid.uuid4())}, "jobDisplayName": name, "jobName": "__default",
            "resources": {"endpoints": [service]}, "variables": variables, "mask": [],
            "contextData": {key: context(value) for key, value in contexts.items()},
            "jobOutputs": template(outputs), "fileTable": [OPTIONS.workflow.name],
            "steps": [step_message(number, step, job.get("if", "true"))
                      for number, step in enumerate(job["steps"])]}


def action_tarball(name):
    """OPTIONS.actions has a folder OWNER/NAME for each repository."""
    top, packed = OPTIONS.actions / name, io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for folder, _, files in os.walk(top, followlinks=True):
            for path in (pathlib.Path(folder, file) for file in files):
                data = path.read_bytes()
                if path.name == "action.yml":
                    data = data.replace(b"using: node24", b"using: node20")
                entry = tar.gettarinfo(path, f"top/{path.relative_to(top)}")
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def write_job(done):
    job = {"conclusion": done["conclusion"],
           "outputs": {key: item["value"] for key, item in done.get("outputs", {}).items()},
           "annotations": [item for step in done["stepResults"]
                           for item in step.get("annotations", [])]}
    (OPTIONS.folder / "job.json").write_text(json.dumps(job))


def answer(url, path, body):
    call = path.rpartition("/")[2]
    if path.startswith("/tarball/"):
        return action_tarball(path.removeprefix("/tarball/"))
    if path.startswith("/blob/"):
        with open(OPTIONS.folder / call, "ab") as file:
            file.write(body.removeprefix(b"\xef\xbb\xbf"))
        return b""
    if path.endswith("/runnerresolve/actions"):
        return {"actions": {f"{item['action']}@{item['version']}": {
            "name": item["action"], "resolved_name": item["action"], "resolved_sha": "a" * 40,
            "version": item["version"], "tar_url": f"{url}/tarball/{item['action']}", "zip_url": ""}
            for item in json.loads(body)["actions"]}}
    if call.endswith("SignedBlobURL"):
        file = "summary.md" if "Summary" in call else "log" if "JobLogs" in call else "other-logs"
        return {"blob_storage_type": "BLOB_STORAGE_TYPE_UNSPECIFIED", "soft_size_limit": 1 << 20,
                **dict.fromkeys(("logs_url", "summary_url"), f"{url}/blob/{file}?sig=x")}
    if call == "completejob":
        write_job(json.loads(body))
    return {"ok": True}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def serve(self):
        reply = answer(self.server.url, urllib.parse.urlsplit(self.path).path, self.read_body())
        is_json = not isinstance(reply, bytes)
        body = json.dumps(reply).encode() if is_json else reply
        self.send_response(201 if self.command == "PUT" else 200)
        self.send_header("Content-Type", "application/" + ("json" if is_json else "octet-stream"))
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = serve


def install_runner(url):
    """The worker keeps its settings and its own log beside its program."""
    runner = OPTIONS.folder / "runner"
    shutil.copytree(OPTIONS.runner / "bin", runner / "bin")
    (runner / "externals/node20/bin").mkdir(parents=True)
    (runner / "externals/node20/bin/node").symlink_to(shutil.which("node"))
    (runner / ".runner").write_text(json.dumps({
        "agentId": 1, "agentName": "login1", "poolId": 1, "serverUrl": url, "gitHubUrl": url,
        "workFolder": str(OPTIONS.work)}))
    return runner


def main():
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    server.url = f"http://127.0.0.1:{server.server_address[1]}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    runner = install_runner(server.url)
    (its_input, to_worker), (_, its_output) = os.pipe(), os.pipe()
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("GITHUB_", "ACTIONS_"))}
    worker = subprocess.Popen(
        ["setpriv", "--pdeathsig", "KILL", runner / "bin/Runner.Worker", "spawnclient",
         str(its_input), str(its_output)], cwd=runner, pass_fds=(its_input, its_output),
        env=dict(environment, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1",
                 DOTNET_EnableDiagnostics="0"),
        # A shell starts background commands with SIGINT ignored, which the steps would inherit.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))

    def send(kind, text=""):
        data = text.encode("utf-16-le")
        os.write(to_worker, struct.pack("<ii", kind, len(data)) + data)

    signal.signal(signal.SIGUSR1, lambda *_: send(CANCEL))
    signal.signal(signal.SIGUSR2, lambda *_: send(SHUTDOWN))
    send(NEW_JOB, json.dumps(job_message(server.url)))
    worker.wait()
    shutil.rmtree(runner / "bin")


PARSER = argparse.ArgumentParser(description=__doc__,
                                 formatter_class=argparse.RawDescriptionHelpFormatter)
PARSER.add_argument("workflow", type=pathlib.Path)
PARSER.add_argument("folder", type=pathlib.Path)
PARSER.add_argument("--runner", type=pathlib.Path, required=True, help="where it is installed")
PARSER.add_argument("--actions", type=pathlib.Path, required=True)
PARSER.add_argument("--work", type=pathlib.Path, required=True, help="the runner's work folder")
PARSER.add_argument("--matrix", type=json.loads, help="the values of this leg")
OPTIONS = PARSER.parse_args()

if __name__ == "__main__":
    main()
