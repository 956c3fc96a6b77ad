#!/usr/bin/env python3
"""find_text.py TEXT PATH...: prints where the text is, in names, links, files and their archives.

Fails where it cannot look, and where a path holds no file.
"""
import gzip
import io
import os
import pathlib
import sys
import tarfile
import zipfile


def members(data):
    """What a gzip, zip or tar file holds, as pairs of name and bytes."""
    if data.startswith(b"\x1f\x8b"):
        yield "gzip", gzip.decompress(data)
    elif data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        yield from ((name, archive.read(name)) for name in archive.namelist())
    elif data[257:262] == b"ustar":
        archive = tarfile.open(fileobj=io.BytesIO(data))
        yield from ((one.name, archive.extractfile(one).read()) for one in archive if one.isfile())


def search(text, place, data):
    if text in data:
        print(place)
    for name, inner in members(data):
        search(text, f"{place}: {name}", inner)


def search_path(text, path):
    """Returns how many files it has read."""
    search(text, path, os.fsencode(path.name))
    try:
        if path.is_symlink():
            search(text, path, os.fsencode(os.readlink(path)))
        elif path.is_dir():
            return sum(search_path(text, inner) for inner in path.iterdir())
        elif path.is_file():
            # munged's lock is empty, and only root can read it.
            search(text, path, path.read_bytes() if path.stat().st_size else b"")
            return 1
    except FileNotFoundError:
        pass  # a running program has just renamed it
    return 0


if len(sys.argv) < 3:
    sys.exit(__doc__)
for argument in sys.argv[2:]:
    if not search_path(os.fsencode(sys.argv[1]), pathlib.Path(argument)):
        sys.exit(f"find_text.py: there is no file to search in '{argument}'")
