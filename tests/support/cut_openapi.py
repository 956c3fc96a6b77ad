"""Usage: cut_openapi.py FILE PATH...

Prints those paths of an OpenAPI file with all that they refer to. Prism starts on that in seconds.
"""
import json
import sys


def references(node):
    if isinstance(node, dict):
        if isinstance(node.get("$ref"), str):
            yield node["$ref"]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from references(child)


def cut(whole, paths):
    part = {key: whole[key] for key in ("openapi", "info")}
    part["paths"] = {path: whole["paths"][path] for path in paths}
    part["components"] = {}
    wanted = list(references(part["paths"]))
    while wanted:
        _, _, kind, name = wanted.pop().split("/")
        kept = part["components"].setdefault(kind, {})
        if name not in kept:
            kept[name] = whole["components"][kind][name]
            wanted.extend(references(kept[name]))
    return part


with open(sys.argv[1], encoding="utf-8") as source:
    json.dump(cut(json.load(source), sys.argv[2:]), sys.stdout)
