"""What Gitea and Prism cannot show of GitHub. Run it through github.bash.

A request is answered by the first of these:

1. The oldest rule that matches and is not used up. A rule is a JSON object:
     method, path   what it matches; the path is a regular expression that is searched for
     has            text that the request's body must hold
     skip, times    let so many matches go by first; then answer so many (default: all)
     delay          seconds to wait before answering
     until          first wait until a status with this state has been posted
     apply          first let the request take effect, as if only its reply were lost
     drop           close the connection without a reply
     status, headers, and one of json, body or file
                    the reply; a JSON array comes in pages, as does the array under the key `paged`
     cut            close the connection after so many bytes of the body
   A rule with no reply of its own only delays.
2. A --script: a Python file whose handle(request) returns None, or a reply written like a rule.
   Its reset(), if there is one, is called between tests.
3. Gitea, for paths below /api/v1.
4. Check runs, statuses, comments and an App's tokens, in memory. A token that starts with ghp_ is
   personal, and may not write checks; one that ends in _checks or _statuses may use only those. A
   check run can be changed only by its maker: the App, or else any workflow.

/_mock/prism shows Prism the requests of the fourth kind since the last call, and lists those that
it refuses. Prism is not asked sooner: on a loaded machine it takes longer than slurm-ci waits.

Every 200 to a GET has an ETag and honours If-None-Match. CONNECT makes the mock a proxy to itself.
"""
import argparse
import base64
import hashlib
import http.client
import http.server
import json
import os
import re
import runpy
import select
import socket
import socketserver
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.parse

PORT, OTHER_PORT, TLS_PORT, GITEA_PORT, PRISM_PORT = 8080, 8081, 8443, 3000, 4010
REPLY_KEYS = {"status", "json", "body", "file", "drop"}


def refusal(status, message):
    return {"status": status, "json": {"message": message}}


def forward(request, port):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    headers = {name: value for name, value in request["headers"].items()
               if name not in ("host", "accept-encoding", "if-none-match")}
    connection.request(request["method"], request["target"], request["body"], headers)
    reply = connection.getresponse()
    kept = {name: value.replace(f":{port}/", f":{PORT}/") for name, value in reply.getheaders()
            if name.lower() in ("link", "location", "content-type")}
    body = reply.read()
    connection.close()
    return {"status": reply.status, "headers": kept, "body": body}


def prism_refusals():
    while FOR_PRISM:
        request = FOR_PRISM.pop(0)
        reply = forward(request, PRISM_PORT)
        if reply["status"] >= 400:
            yield f"{request['method']} {request['path']}: {reply['status']} {reply['body']}\n"


def unbase64(text):
    return base64.urlsafe_b64decode(text + "==")


def maker(token):
    return {"slug": "slurm-ci" if token.startswith("ghs_app") else "github-actions"}


class GitHub:
    def __init__(self):
        self.rules, self.requests, self.checks, self.statuses, self.tokens = [], [], [], [], {}
        self.comments = []

    def take_rule(self, request):
        for rule in self.rules:
            if (rule.get("method", request["method"]) != request["method"]
                    or rule.get("has", "").encode() not in request["body"]
                    or not re.search(rule.get("path", ""), request["path"])):
                continue
            rule["seen"] = rule.get("seen", 0) + 1
            if 0 < rule["seen"] - rule.get("skip", 0) <= rule.get("times", rule["seen"]):
                return rule
        return {}

    def answer(self, request):
        for script in SCRIPTS:
            reply = script["handle"](request)
            if reply is not None:
                return reply
        if request["path"].startswith("/api/v1/"):
            return forward(request, GITEA_PORT)
        path = re.sub(r"^(/api/v3)?(/repos/[^/]+/[^/]+)?", "", request["path"])
        token = request["headers"].get("authorization", "").partition(" ")[2]
        if not token or token.startswith("ghs_app") and self.tokens.get(token, 0) < time.time():
            return refusal(401, "Bad credentials")
        for pattern, route in self.ROUTES:
            match = re.fullmatch(pattern, f"{request['method']} {path}")
            if not match:
                continue
            FOR_PRISM.append(dict(request, target=request["target"].removeprefix("/api/v3")))
            if token.startswith("ghp_") and re.match("(POST|PATCH) /check-runs", pattern):
                return refusal(403, "You must authenticate via a GitHub App.")
            if (token.endswith("_checks") and "statuses" in pattern
                    or token.endswith("_statuses") and "check-runs" in pattern):
                return refusal(403, "Resource not accessible by integration")
            with LOCK:
                return route(self, request, token, *match.groups())
        return refusal(404, "Not Found")

    def create_check(self, request, token):
        if not request["json"].get("head_sha"):
            return refusal(422, "Invalid request")
        self.checks.append({"id": len(self.checks) + 1, "status": "queued", "annotations": [],
                            "app": maker(token)})
        return dict(self.update_check(request, token, len(self.checks)), status=201)

    def update_check(self, request, token, number):
        if not 0 < int(number) <= len(self.checks):
            return refusal(404, "Not Found")
        check = self.checks[int(number) - 1]
        if check["app"] != maker(token):
            return refusal(403, "Invalid app_id - check run can only be modified by its maker")
        output = dict(request["json"].get("output", {}))
        if len(output.get("annotations", [])) > 50:
            return refusal(422, "No more than 50 annotations are allowed")
        check["annotations"] += output.pop("annotations", [])
        output = dict(check.get("output", {}), **output)
        check.update(request["json"],
                     output=dict(output, annotations_count=len(check["annotations"])))
        return {"json": check}

    def get_check(self, request, token, number):
        if not 0 < int(number) <= len(self.checks):
            return refusal(404, "Not Found")
        return {"json": self.checks[int(number) - 1]}

    def list_checks(self, request, token, commit):
        found = [check for check in self.checks if check["head_sha"] == commit
                 and request["query"].get("check_name", check["name"]) == check["name"]]
        return {"json": {"total_count": len(found), "check_runs": found}, "paged": "check_runs"}

    def create_status(self, request, token, commit):
        text = request["json"].get("description", "")
        if len(text) > 140 or max(text, default="") > "\uffff" or "state" not in request["json"]:
            return refusal(422, "Validation Failed")
        self.statuses.append(dict(request["json"], sha=commit, id=len(self.statuses) + 1))
        return {"status": 201, "json": request["json"]}

    def list_statuses(self, request, token, commit):
        return {"json": [status for status in reversed(self.statuses) if status["sha"] == commit]}

    def create_comment(self, request, token, issue):
        self.comments.append(dict(request["json"], id=len(self.comments) + 1, issue=issue,
                                  user={"type": "Bot"}))
        return {"status": 201, "json": self.comments[-1]}

    def update_comment(self, request, token, number):
        self.comments[int(number) - 1].update(request["json"])
        return {"json": self.comments[int(number) - 1]}

    def list_comments(self, request, token, issue):
        return {"json": [comment for comment in self.comments if comment["issue"] == issue]}

    def is_app(self, jwt):
        if not OPTIONS.app_key or jwt.count(".") != 2:
            return False
        signed, _, signature = jwt.rpartition(".")
        header, claims = (json.loads(unbase64(part)) for part in signed.split("."))
        with tempfile.NamedTemporaryFile() as file:
            file.write(unbase64(signature))
            file.flush()
            verified = subprocess.run(
                ["openssl", "dgst", "-sha256", "-prverify", OPTIONS.app_key,
                 "-signature", file.name], input=signed.encode(), stdout=subprocess.DEVNULL)
        now = time.time()
        return (verified.returncode == 0 and header["alg"] == "RS256" and claims["iss"] == "42"
                and claims["iat"] <= now < claims["exp"] <= now + 600)

    def find_installation(self, request, token):
        return {"json": {"id": 7}} if self.is_app(token) else refusal(401, "Bad JSON web token")

    def make_token(self, request, token):
        if not self.is_app(token):
            return refusal(401, "Bad JSON web token")
        token = f"ghs_app{len(self.tokens) + 1}_" + "x" * 500
        self.tokens[token] = time.time() + 3600
        expires = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.tokens[token]))
        return {"status": 201, "json": {"token": token, "expires_at": expires}}

    ROUTES = [
        (r"POST /check-runs", create_check),
        (r"PATCH /check-runs/(\d+)", update_check),
        (r"GET /check-runs/(\d+)", get_check),
        (r"GET /commits/(\w+)/check-runs", list_checks),
        (r"POST /statuses/(\w+)", create_status),
        (r"GET /commits/(\w+)/statuses", list_statuses),
        (r"POST /issues/(\d+)/comments", create_comment),
        (r"PATCH /issues/comments/(\d+)", update_comment),
        (r"GET /issues/(\d+)/comments", list_comments),
        (r"GET /git/matching-refs/.*", lambda *_: {"json": []}),
        (r"GET /installation", find_installation),
        (r"POST /app/installations/7/access_tokens", make_token),
    ]


def one_page(request, reply, headers):
    whole, key = reply["json"], reply.get("paged")
    items = whole[key] if key else whole
    if not isinstance(items, list):
        return whole
    size = min(int(request["query"].get("per_page", 30)), 100)
    page = int(request["query"].get("page", 1))
    if page * size < len(items):
        query = urllib.parse.urlencode(dict(request["query"], page=page + 1))
        headers.setdefault("Link", f'<{request["origin"]}{request["path"]}?{query}>; rel="next"')
    items = items[(page - 1) * size:page * size]
    return dict(whole, **{key: items}) if key else items


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def read_request(self):
        url = urllib.parse.urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        port = self.server.server_port
        request = {"method": self.command, "path": url.path, "port": port, "size": len(body),
                   "origin": f"{'https' if port == TLS_PORT else 'http'}://127.0.0.1:{port}",
                   "target": url.path + (url.query and "?" + url.query), "body": body,
                   "query": dict(urllib.parse.parse_qsl(url.query)), "json": None,
                   "headers": {name.lower(): value for name, value in self.headers.items()}}
        if body and "json" in self.headers.get("Content-Type", ""):
            request["json"] = json.loads(body)
        return request

    def control(self, request):
        global STATE
        what = request["path"].rpartition("/")[2]
        if what == "all":
            STATE = GitHub()
            for script in SCRIPTS:
                script.get("reset", lambda: None)()
        elif what == "rules":
            STATE.rules = STATE.rules + [json.loads(request["body"])] if request["body"] else []
        elif what == "prism":
            return {"body": "".join(prism_refusals())}
        elif what == "requests":
            return {"body": json.dumps(STATE.requests)}
        else:
            return {"body": json.dumps({"checks": STATE.checks, "statuses": STATE.statuses,
                                        "comments": STATE.comments})}
        return {"status": 204}

    def serve(self):
        request = self.read_request()
        if request["path"].startswith("/_mock/"):
            return self.send(request, self.control(request), {})
        state = STATE
        record = {key: value for key, value in request.items() if key != "body"}
        record["time"] = time.time()
        with LOCK:
            state.requests.append(record)
            rule = state.take_rule(request)
        while "until" in rule and state is STATE and not any(
                status["state"] == rule["until"] for status in state.statuses):
            time.sleep(0.05)
        real = state.answer(request) if rule.get("apply") else None
        time.sleep(rule.get("delay", 0))
        reply = rule if REPLY_KEYS & rule.keys() else real or state.answer(request)
        self.send(request, reply, record)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def send(self, request, reply, record):
        self.close_connection |= "cut" in reply or "drop" in reply
        if "drop" in reply:
            return
        status, headers = reply.get("status", 200), dict(reply.get("headers", {}))
        body = reply.get("body", b"")
        if "json" in reply:
            body = json.dumps(one_page(request, reply, headers))
            headers.setdefault("Content-Type", "application/json")
        elif "file" in reply:
            with open(reply["file"], "rb") as file:
                body = file.read()
        body = body.encode() if isinstance(body, str) else body
        if status == 200 and request["method"] == "GET":
            headers["ETag"] = f'W/"{hashlib.sha1(body).hexdigest()}"'
            if request["headers"].get("if-none-match") == headers["ETag"]:
                status, body = 304, b""
        record["status"] = status
        self.send_response(status)
        for name, value in dict(headers, **{"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:reply.get("cut")])

    def do_CONNECT(self):
        STATE.requests.append({"method": "CONNECT", "path": self.path})
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", TLS_PORT)) as far:
            self.send_response(200)
            self.end_headers()
            while True:
                source = select.select([far, self.connection], [], [])[0][0]
                data = source.recv(65536)
                if not data:
                    return
                (self.connection if source is far else far).sendall(data)


class Server(socketserver.ThreadingMixIn, http.server.HTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def server_bind(self):
        # HTTPServer would look up this host's name, and there is no name server here.
        socketserver.TCPServer.server_bind(self)
        self.server_port = self.server_address[1]


def main():
    servers = [Server(("127.0.0.1", OTHER_PORT), Handler)]
    if OPTIONS.tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(OPTIONS.tls)
        servers.append(Server(("127.0.0.1", TLS_PORT), Handler))
        servers[-1].socket = context.wrap_socket(servers[-1].socket, server_side=True)
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    Server(("127.0.0.1", PORT), Handler).serve_forever()


PARSER = argparse.ArgumentParser(description=__doc__,
                                 formatter_class=argparse.RawDescriptionHelpFormatter)
PARSER.add_argument("--script", action="append", default=[], type=os.path.abspath)
PARSER.add_argument("--tls", metavar="PEM", help="a key and its certificate")
PARSER.add_argument("--app-key", metavar="PEM", help="the private key of the App with id 42")
OPTIONS = PARSER.parse_args()
SCRIPTS = [runpy.run_path(path) for path in OPTIONS.script]
LOCK = threading.Lock()
STATE = GitHub()
FOR_PRISM = []

if __name__ == "__main__":
    main()
