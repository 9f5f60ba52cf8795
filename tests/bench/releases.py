"""Replays 10,000 live contexts and two Arm collections of each release, and diffs servicing releases of 8 and 9."""
import collections
import tempfile
from pathlib import Path

import harness
import workloads

NEWEST = ("8.0.34", "9.0.23", "10.0.15", "11.0.0")
OLDEST = {"8.0.34": "8.0.0", "9.0.23": "9.0.4"}


def tally(rows, *columns):
    counts = collections.Counter("/".join(row[column] for column in columns) for row in rows)
    return f"{len(rows)} contexts: " + ", ".join(f"{count} {kind}" for kind, count in counts.most_common())


def main(arguments):
    clean = True
    for version in arguments or NEWEST:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            live = folder / "live.db"
            for tiered in (False, True):
                for name in ("features", "prepare"):
                    harness.record(live, workloads.program(name, runtime=version, tiered=tiered, ready_to_run=False))
            stores = {"live x64": (live, workloads.jit(version))}
            for target in ("linux-arm", "linux-arm64"):
                stores[target] = (folder / f"{target}.db", workloads.cross_jit(target, version))
                compiler = workloads.crossgen2(target, folder / "in", ["System.Text.Json"], version=version)
                harness.record(stores[target][0], compiler)
            for title, (store, jit) in stores.items():
                rows = harness.rows(folder, "-base", jit, "-no-borrow", store, expect=None)
                print(f"{version} {title}: {tally(rows, 'Result', 'Matches recording')}", flush=True)
                clean &= all(row["Matches recording"] == "True" for row in rows)
            if version in OLDEST:
                sides = ["-base", workloads.jit(OLDEST[version]), "-diff", workloads.jit(version)]
                rows = harness.rows(folder, *sides, live, expect=None)
                print(f"{OLDEST[version]} against {version}: {tally(rows, 'Base result', 'Diff result', 'Has diff')}")
    return 0 if clean else 1
