"""Usage: registry.py LAYER.tar.gz PORT-FILE

A Docker registry on loopback with one image, ci/toolchain:1, of that one layer. Prints a line
each time the layer is downloaded.
"""
import gzip
import hashlib
import http.server
import json
import os
import platform
import sys

KIND = "application/vnd.docker."
MANIFEST = KIND + "distribution.manifest.v2+json"


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def describe(kind, content):
    return {"mediaType": KIND + kind, "size": len(content), "digest": digest(content)}


with open(sys.argv[1], "rb") as file:
    layer = file.read()
machine = platform.machine()
config = json.dumps({
    "architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine),
    "os": "linux",
    "config": {"Env": ["PATH=/opt/toolchain:/bin", "COMPILER=image", "LEVEL=image"]},
    "rootfs": {"type": "layers", "diff_ids": [digest(gzip.decompress(layer))]},
}).encode()
manifest = json.dumps({
    "schemaVersion": 2,
    "mediaType": MANIFEST,
    "config": describe("container.image.v1+json", config),
    "layers": [describe("image.rootfs.diff.tar.gzip", layer)],
}).encode()
CONTENT = {"/v2/": b"{}"}
CONTENT.update({f"/v2/ci/toolchain/manifests/{name}": manifest for name in ("1", digest(manifest))})
CONTENT.update({f"/v2/ci/toolchain/blobs/{digest(blob)}": blob for blob in (config, layer)})


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        content = CONTENT.get(self.path, b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Type", MANIFEST)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            if content is layer:
                print("layer", flush=True)
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
with open(sys.argv[2] + ".new", "w") as file:
    print(server.server_port, file=file)
os.rename(sys.argv[2] + ".new", sys.argv[2])
server.serve_forever()
