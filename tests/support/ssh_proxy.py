#!/usr/bin/env python3
"""A ProxyCommand for a port on loopback, which delays, counts or cuts the connection."""
import argparse
import collections
import os
import random
import select
import socket
import time


def choose_cut(arguments):
    """After how many bytes or seconds this connection ends, and whether the server hears of it."""
    with open(arguments.cuts, "a+") as counts:
        counts.seek(0)
        rng = random.Random(f"{arguments.seed} {len(counts.readlines())}")
    if rng.random() < 0.5:
        return 10 ** rng.uniform(3.3, 6), float("inf"), rng.random() < 0.7
    return float("inf"), rng.uniform(0.1, 1.5), rng.random() < 0.7


def note(path, text):
    with open(path, "a") as file:
        print(text, file=file)


def relay(server, arguments, most_bytes, most_seconds):
    """Returns the bytes that the client has sent, and whether the connection was cut."""
    peers = {0: server.fileno(), server.fileno(): 1}
    held = collections.deque()
    moved = collections.Counter()
    start = time.monotonic()
    while peers or held:
        now = time.monotonic()
        if sum(moved.values()) > most_bytes or now - start > most_seconds:
            return moved[0], True
        while held and held[0][0] <= now:
            _, target, data = held.popleft()
            if not data:
                return moved[0], False
            while data:
                data = data[os.write(target, data):]
        pause = min(held[0][0] - now, 0.02) if held else 0.02
        for source in select.select(list(peers), [], [], pause)[0]:
            data = os.read(source, 1 << 18 if arguments.cuts is None else 4096)
            moved[source] += len(data)
            if arguments.count and source == 0:
                note(arguments.count, len(data))
            held.append((time.monotonic() + arguments.round_trip / 2, peers[source], data))
            if not data:
                del peers[source]
    return moved[0], False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    parser.add_argument("--round-trip", type=float, default=0)
    parser.add_argument("--count", help="a file that gets the size of each piece that is sent")
    parser.add_argument("--cuts", help="a file that gets a line for each cut")
    parser.add_argument("--seed")
    arguments = parser.parse_args()
    most_bytes, most_seconds, heard = float("inf"), float("inf"), True
    if arguments.cuts:
        most_bytes, most_seconds, heard = choose_cut(arguments)
    server = socket.create_connection(("127.0.0.1", arguments.port))
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        sent, was_cut = relay(server, arguments, most_bytes, most_seconds)
    except ConnectionError:
        return
    if was_cut:
        note(arguments.cuts, sent)
    if was_cut and not heard and os.fork() == 0:
        for stream in 0, 1, 2:
            os.close(stream)
        time.sleep(3)


main()
