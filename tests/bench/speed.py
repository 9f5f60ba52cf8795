"""The headline figures, and every verb's time on small and large collections of three targets. `quick` is less."""
import os
import sqlite3
import statistics
import tempfile
from pathlib import Path

import harness
import measure
import workloads

OPTION = "JitEnablePhysicalPromotion=0"


def count_of(store):
    with sqlite3.connect(store) as database:
        return database.execute("SELECT count(*) FROM contexts").fetchone()[0]


def live_programs(folder, quick):
    """Each is recorded optimized and tiered."""
    sources = sorted((workloads.PROGRAMS / "features").glob("*.cs"))
    for tiered in (False, True):
        kind = "tiered" if tiered else "optimized"
        yield f"features, {kind}", workloads.program("features", tiered=tiered, ready_to_run=False)
        if not quick:
            yield f"csc, {kind}", workloads.csc(folder / "out.dll", sources, "-unsafe", tiered=tiered)
            yield f"prepare, {kind}", workloads.program("prepare", "System.Private.Xml", "System.Data.Common",
                                                        tiered=tiered, ready_to_run=False)


def own_seconds(command, *prefix):
    """From the program's start to its end, whatever runs around it."""
    timed = command.under("bash", "-c", 'TIMEFORMAT="own %R"; time "$@"', "bash").under(*prefix)
    return float(next(line for line in timed.run().stderr.splitlines() if line.startswith("own ")).split()[1])


def measure_recording(folder, store, quick, rounds):
    print("Recording: the program's own wall time, alone and recorded; and the whole command's")
    for title, command in live_programs(folder, quick):
        harness.record(store, command)
        scratch = folder / "scratch.db"
        recorder = [harness.REPLAY, "record", "-o", scratch, "--"]
        pairs = [(own_seconds(command), own_seconds(command, *recorder)) for _ in range(rounds)]
        alone, recorded = map(statistics.median, zip(*pairs))
        scratch.unlink()
        whole = measure.once(command.under(*recorder))
        print(f"  {title:22} {count_of(scratch):7} contexts {alone:6.2f} s {recorded / alone:5.2f} times"
              f" {whole.wall / alone:5.2f} times", flush=True)
        scratch.unlink()


def measure_replay(title, folder, store, jit, older, rounds):
    one = ["-p", "1", store]
    replay = harness.command("-base", jit, *one)
    own, called = measure.jit_share(replay, folder)
    known = harness.command("-base", older, "-diff", jit, *one)
    measure.once(known, (0, 2, 3))
    first_time = harness.command("-base", jit, "-diff", older, *one).with_settings(REPLAY_CACHE="/dev/null/none")
    commands = [replay, known, first_time, harness.command("-no-cache", "-base", older, "-diff", jit, *one),
                harness.command("-base", jit, "-p", "2", store)]
    single, cached, recorded, cold, double = measure.medians(commands, rounds)
    inside = own * single.cpu
    count = count_of(store)
    print(f"{title}: {count} contexts, {store.stat().st_size / count:.0f} bytes each; T = {inside:.2f} s\n"
          f"  inside the JIT library {own:.1%}; with the C library functions that it calls {called:.1%}\n"
          f"  replay {single.cpu / inside:.2f} T; asmdiffs with a cached base {cached.cpu / inside:.2f} T, with the "
          f"recording as base {recorded.cpu / inside:.2f} T, with -no-cache {cold.cpu / inside:.2f} T\n"
          f"  two workers {single.wall / double.wall:.2f} times as fast as one; peak {cold.megabytes:.0f} MB",
          flush=True)


def verbs(folder, store, jit):
    out, results, middle = ["-force", "-o", folder / "out.db"], folder / "results.db", str(count_of(store) // 2)
    option = ["-base", jit, "-jit2option", OPTION]
    return {"replay": ["-base", jit, store], "replay -c": ["-base", jit, "-c", middle, store],
            "asmdiffs": [*option, "-results", results, store], "report": ["report", "-o", folder / "report", results],
            "tpdiff": ["tpdiff", *option, "-shard", "1/8", store],
            "determinism": ["determinism", "-base", jit, "-shard", "1/8", store],
            "minimize": ["minimize", *option, *out, store],
            "list": ["list", store], "show -c": ["show", "-c", middle, store], "stats": ["stats", store],
            "verify": ["verify", store], "merge": ["merge", *out, store],
            "copy -c": ["copy", "-c", middle, *out, store], "strip -c": ["strip", "-c", middle, *out, store]}


def measure_verbs(folder, collections):
    print("Wall seconds of each verb, on all cores; tpdiff and determinism take an eighth of the contexts")
    print(f"  {'':12}" + "".join(f"{title:>10}" for title in collections))
    print(f"  {'contexts':12}" + "".join(f"{count_of(store):10}" for store, _ in collections.values()))
    costs = [{name: measure.once(harness.command(*arguments), (0, 2, 3)).wall
              for name, arguments in verbs(folder, store, jit).items()} for store, jit in collections.values()]
    for name in costs[0]:
        print(f"  {name:12}" + "".join(f"{column[name]:10.3f}" for column in costs))


def main(arguments):
    quick = arguments == ["quick"]
    rounds = 1 if quick else 3
    print(f"{os.cpu_count()} cores; medians of {rounds}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        live = folder / "live.db"
        measure_recording(folder, live, quick, rounds)
        measure_replay("live x64", folder, live, workloads.jit(), workloads.jit("10.0.0"), rounds)
        collections = {"x64 small": (harness.features(ready_to_run=False), workloads.jit())}
        collections |= {} if quick else {"x64": (live, workloads.jit())}
        for target in () if quick else ("linux-arm64", "linux-arm"):
            name, jit = target.split("-")[1], workloads.cross_jit(target)
            store = folder / f"{name}.db"
            inputs = ["System.Private.Xml", "System.Text.Json"]
            harness.record(store, workloads.crossgen2(target, folder / "in", inputs))
            measure_replay(f"crossgen2 {name}", folder, store, jit, workloads.cross_jit(target, "10.0.0"), rounds)
            collections |= {f"{name} sm.": (harness.crossgen2(target), jit), name: (store, jit)}
        measure_verbs(folder, collections)
