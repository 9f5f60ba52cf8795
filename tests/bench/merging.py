"""The CPU time and peak memory of `replay report -details` on four shards, by the number of rows.

The rows are those of a real run, repeated under new context numbers. Arguments: numbers of rows.
"""
import os
import sqlite3
import tempfile
from pathlib import Path

import harness
import measure
import workloads


def multiply(path, times, contexts):
    database = sqlite3.connect(path)
    for table in ("rows", "attachments"):
        rest = ", ".join([column[1] for column in database.execute(f"PRAGMA table_info({table})")][2:])
        database.execute(f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies LIMIT {times - 1})
            INSERT INTO {table} SELECT collection, context + n * {contexts}, {rest} FROM copies CROSS JOIN {table}""")
    for table, first in (("totals", 2), ("collections", 3)):
        for column in database.execute(f"PRAGMA table_info({table})").fetchall()[first:]:
            database.execute(f"UPDATE {table} SET {column[1]} = {column[1]} * {times}")
    database.commit()
    database.close()


def time_merge(folder, wanted):
    job = ["-base", workloads.jit(), "-jit2option", "JitEnablePhysicalPromotion=0", folder / "mch.db"]
    contexts = len(harness.rows(folder, *job, expect=None, binary=harness.RELEASE_REPLAY))
    times, files = max(2, wanted // contexts), [folder / f"{index}.db" for index in range(1, 5)]
    for index, path in enumerate(files, 1):
        harness.replay(*job, "-shard", f"{index}/4", "-results", path, expect=None, binary=harness.RELEASE_REPLAY)
        multiply(path, times, contexts)
    cost = measure.once(harness.command("report", *files, "-details", os.devnull, binary=harness.RELEASE_REPLAY), (2,))
    rows, size = times * contexts, sum(path.stat().st_size for path in files)
    print(f"{rows:9} rows, {size // rows} bytes each: {cost.cpu:6.2f} s, {cost.megabytes:.0f} MB")


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        harness.record(folder / "mch.db", workloads.program("features", tiered=True, ready_to_run=False),
                       binary=harness.RELEASE_REPLAY)
        for wanted in arguments or (30000, 300000, 3000000):
            time_merge(folder, int(wanted))
