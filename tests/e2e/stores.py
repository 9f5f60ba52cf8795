"""Reads collections through the verbs, and makes small ones for tests."""
import harness
import workloads


def listing(store, *options):
    """The rows of `replay list`, each a list of its fields."""
    return [line.split("\t") for line in harness.replay("list", *options, store).stdout.split("\n")[1:-1]]


def hashes(store, *options):
    return [row[1] for row in listing(store, *options)]


def awkward_names():
    return harness.shared("awkward-names", lambda _: workloads.program("modes", "names"))


def small(folder, count=8):
    """Two processes, in a pack each, without answers for lending."""
    parts = [folder / "first.db", folder / "second.db"]
    for part, source in zip(parts, [harness.features(), awkward_names()]):
        harness.replay("copy", "-no-borrow", "-c", f"1-{count}", "-o", part, source)
    harness.replay("merge", "-o", folder / "small.db", *parts)
    return folder / "small.db"
