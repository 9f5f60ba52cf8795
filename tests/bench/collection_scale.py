"""Times the collection verbs on 100,000 and on a million contexts, in CPU seconds and peak memory.

    ./dev bench collection_scale [COUNT...]

The collections repeat a tiered and an optimized recording of the C# compiler, as tests/tools/store_grow.c says.
"""
import statistics
import tempfile
from pathlib import Path

import harness
import measure
import workloads


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        seed, store, output = (Path(name) / file for file in ("seed.db", "store.db", "out.db"))
        harness.replay("merge", "-o", seed, harness.csc(), harness.csc(tiered=True))
        replace = ["-force", "-o", output]
        for count in map(int, arguments or [100_000, 1_000_000]):
            workloads.Command([workloads.BUILD / "tests/store_grow", seed, store, count], {}).run()
            last = int(harness.replay("list", "-mcl", store).stdout.split()[-1])
            print(f"{last} contexts, {store.stat().st_size >> 20} MB")
            for verb in (["merge", *replace], ["verify"], ["strip", "-c", last, *replace], ["list"], ["stats"]):
                cost = measure.once(harness.command(*verb, store))
                print(f"  {verb[0]:7} {cost.cpu:7.2f} s {cost.megabytes:5.0f} MB", flush=True)
            shows = [1000 * measure.once(harness.command("show", "-c", 1 + last * part // 21, store)).cpu
                     for part in range(21)]
            print(f"  show    {statistics.median(shows):7.1f} ms, the median of 21 contexts; at most {max(shows):.1f}")
    return 0
