"""Builds stores of 100,000 and of a million real contexts (or N/10 and N), and compares time and memory on them."""
import itertools
import shutil
import tempfile
from pathlib import Path

import harness
import measure
import speed
import workloads

ASSEMBLIES = ("System.Private.Xml", "System.Data.Common", "System.Linq.Expressions", "System.Text.Json",
              "System.Private.DataContractSerialization", "System.Security.Cryptography", "System.Net.Http",
              "System.Text.RegularExpressions", "System.Reflection.Metadata", "Microsoft.VisualBasic.Core")


def recordings(folder, large):
    """Every run has other addresses, so none of its contexts is dropped as a duplicate."""
    if not large:
        return itertools.repeat(workloads.program("features", ready_to_run=False))
    prepare = workloads.program("prepare", *ASSEMBLIES, tiered=True, ready_to_run=False)
    return itertools.cycle([workloads.csc(folder / "out.dll"), prepare, workloads.csc(folder / "out.dll", tiered=True),
                            prepare])


def main(arguments):
    size = int(arguments[0]) if arguments else 1_000_000
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        small, large, results = folder / "small.db", folder / "large.db", folder / "results.db"
        for command in recordings(folder, size >= 100_000):
            harness.record(large, command)
            if speed.count_of(large) >= size / 10 and not small.exists():
                shutil.copy(large, small)
            if speed.count_of(large) >= size:
                break
        for store in (small, large):
            count, jit = speed.count_of(store), workloads.jit()
            print(f"{count} contexts, {store.stat().st_size / count:.0f} bytes each")
            verbs = {"replay": ["-base", jit, store],
                     "asmdiffs": ["-base", jit, "-jit2option", speed.OPTION, "-results", results, store],
                     "report": ["report", "-o", folder / "report", results],
                     "merge": ["merge", "-force", "-o", folder / "merged.db", store], "verify": ["verify", store]}
            for name, verb in verbs.items():
                cost = measure.once(harness.command(*verb), (0, 2, 3))
                print(f"  {name:10} {cost.wall:7.2f} s {cost.cpu / count * 1e6:7.1f} CPU us a context"
                      f" {cost.megabytes:5.0f} MB", flush=True)
            for verb in (["show"], ["-base", jit]):
                indices = [str(1 + count * step // 21) for step in range(21)]
                times = sorted(measure.once(harness.command(*verb, "-c", index, store)).wall for index in indices)
                print(f"  {verb[0]} -c: median {times[10] * 1000:.1f} ms, slowest {times[-1] * 1000:.1f} ms")
