"""A --script of mock_github.py: the service that takes artifacts, its blob store, and the REST
calls that read them. It follows what @actions/artifact sends and expects."""
import hashlib
import re
import urllib.parse

BLOB_ORIGIN = "http://127.0.0.1:8081"
ARTIFACTS = []


def reset():
    ARTIFACTS.clear()


def refusal(status, message):
    return {"status": status, "json": {"msg": message}}


def finished(run):
    return [item for item in ARTIFACTS if "digest" in item and run in (None, item["run"])]


def named(sent):
    return next((item for item in ARTIFACTS if item["name"] == sent["name"]
                 and item["run"] == sent["workflow_run_backend_id"]), None)


def blob_url(artifact):
    return f"{BLOB_ORIGIN}/store/artifacts/{artifact['id']}?sig=hush"


def create(sent):
    if named(sent):
        return refusal(409, "an artifact with this name already exists on the workflow run")
    if (sent["version"] == 7) != ("mime_type" in sent):
        return refusal(400, "mime_type goes with version 7")
    ARTIFACTS.append({"id": len(ARTIFACTS) + 1, "name": sent["name"], "blocks": {},
                      "run": sent["workflow_run_backend_id"],
                      "job": sent["workflow_job_run_backend_id"],
                      "zipped": sent.get("mime_type", "application/zip") == "application/zip"})
    return {"json": {"ok": True, "signed_upload_url": blob_url(ARTIFACTS[-1])}}


def finalize(sent):
    artifact = named(sent)
    digest = "sha256:" + hashlib.sha256(artifact["bytes"]).hexdigest()
    if (sent["size"], sent["hash"]) != (str(len(artifact["bytes"])), digest):
        return refusal(400, "the size or the hash is not that of the blob")
    artifact["digest"] = digest
    return {"json": {"ok": True, "artifact_id": str(artifact["id"])}}


def list_for_job(sent):
    return {"json": {"artifacts": [
        {"workflow_run_backend_id": item["run"], "workflow_job_run_backend_id": item["job"],
         "database_id": str(item["id"]), "name": item["name"], "size": str(len(item["bytes"])),
         "digest": item["digest"]}
        for item in finished(sent["workflow_run_backend_id"])
        if sent.get("name_filter", item["name"]) == item["name"]
        and sent.get("id_filter", str(item["id"])) == str(item["id"])]}}


def sign(sent):
    return {"json": {"signed_url": blob_url(named(sent))}}


def blob(request, artifact):
    if "authorization" in request["headers"]:
        return {"status": 400, "headers": {"x-ms-error-code": "InvalidAuthenticationInfo"}}
    if request["method"] == "GET":
        file = urllib.parse.quote(artifact["name"] + (".zip" if artifact["zipped"] else ""))
        return {"body": artifact["bytes"], "headers": {
            "Content-Type": artifact["type"],
            "Content-Disposition": f"attachment; filename*=UTF-8''{file}"}}
    if request["query"]["comp"] == "block":
        artifact["blocks"][request["query"]["blockid"]] = request["body"]
    else:
        ids = re.findall("<Latest>(.*?)<", request["body"].decode())
        artifact["bytes"] = b"".join(artifact["blocks"][block] for block in ids)
        artifact["type"] = request["headers"]["x-ms-blob-content-type"]
    return {"status": 201}


def list_for_rest(request, repository, run):
    items = [{"id": item["id"], "name": item["name"], "size_in_bytes": len(item["bytes"]),
              "digest": item["digest"], "expired": False,
              "archive_download_url": f"{request['origin']}{repository}/artifacts/{item['id']}/zip",
              "workflow_run": {"id": int(item["run"]), "repository_id": 1, "head_repository_id": 1}}
             for item in reversed(finished(run))
             if request["query"].get("name", item["name"]) == item["name"]]
    return {"json": {"total_count": len(items), "artifacts": items}, "paged": "artifacts"}


METHODS = {"CreateArtifact": create, "FinalizeArtifact": finalize, "ListArtifacts": list_for_job,
           "GetSignedArtifactURL": sign}


def handle(request):
    path = request["path"]
    if found := re.fullmatch(r"/twirp/github.actions.results.api.v1.ArtifactService/(\w+)", path):
        return METHODS[found[1]](request["json"])
    if found := re.fullmatch(r"/store/artifacts/(\d+)", path):
        return blob(request, ARTIFACTS[int(found[1]) - 1])
    if found := re.fullmatch(r"(.*/actions)(?:/runs/(\d+))?/artifacts", path):
        return list_for_rest(request, *found.groups())
    if found := re.search(r"/actions/artifacts/(\d+)/zip$", path):
        return {"status": 302, "headers": {"Location": blob_url(ARTIFACTS[int(found[1]) - 1])}}
    return None
