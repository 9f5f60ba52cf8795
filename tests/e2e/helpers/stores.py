"""Reads collections through the verbs, and makes small ones for tests."""
import contextlib
import re
import sqlite3

import harness
import workloads


def listing(store, *options):
    """The rows of `replay list`, each a list of its fields."""
    return [line.split("\t") for line in harness.replay("list", *options, store).stdout.split("\n")[1:-1]]


def hashes(store, *options):
    return [row[1] for row in listing(store, *options)]


def query(store, sql):
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        return database.execute(sql).fetchall()


def placements(store):
    """(process, context, address, size, time) of each, decoded as docs/formats.md says."""
    found = []
    for process, data in query(store, "SELECT identity, data FROM placements JOIN processes p ON p.id = process"):
        numbers = [sum((byte & 127) << 7 * place for place, byte in enumerate(varint))
                   for varint in re.findall(rb"[\x80-\xff]*[\0-\x7f]", data)]
        context = address = size = time = 0
        for step in zip(*[iter(numbers)] * 4):
            deltas = [number >> 1 ^ -(number & 1) for number in step]
            context, address, size, time = context + deltas[0], address + size + deltas[1], step[2], time + deltas[3]
            found.append((process, context, address, size, time))
    return found


def awkward_names():
    return harness.shared("awkward-names", lambda _: workloads.program("modes", "names"))


def small(folder, count=8):
    """Two processes, in a pack each, without answers to borrow."""
    parts = [folder / "first.db", folder / "second.db"]
    for part, source in zip(parts, [harness.features(), awkward_names()]):
        harness.replay("copy", "-c", f"1-{count}", "-o", part, source)
    harness.replay("merge", "-o", folder / "small.db", *parts)
    return folder / "small.db"
