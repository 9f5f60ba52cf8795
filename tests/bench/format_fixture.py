"""Records the small collection that every later version must open, and its listing.

    ./dev bench format_fixture

Run it once for each format, when that is first released. It holds methods of our own programs: optimized and tiered
ones with their placements and answers to borrow, and some that were compiled ahead of time for arm64.
"""
import contextlib
import sqlite3
import tempfile
from pathlib import Path

import harness
import workloads


def main(_arguments):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        harness.record(folder / "library.db", workloads.crossgen2("linux-arm64", folder / "in"))
        selections = [["-name", "Exceptions*", "-keep-answers", harness.features()],
                      ["-name", "Tiering*", "-no-borrow", harness.features(tiered=True)],
                      ["-c", "1-5", folder / "library.db"]]
        parts = [folder / f"{number}.db" for number in range(len(selections))]
        for part, selection in zip(parts, selections):
            harness.replay("copy", "-o", part, *selection)
        with contextlib.closing(sqlite3.connect(parts[0])) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
        store = workloads.ROOT / f"tests/fixtures/formats/{version}.db"
        store.parent.mkdir(exist_ok=True)
        harness.replay("merge", "-force", "-o", store, *parts)
    store.with_suffix(".txt").write_text(harness.replay("list", store).stdout)
    print(f"wrote {store} and its listing")
    return 0
