"""Records crossgen2 and ilc for every target, and puts the near-differ and the debug checks through their outputs.

    ./dev bench cross [--keep FOLDER] [COLLECTION...]

Every context is replayed, compared with a rebased copy, and relocated; the other checks take the first 8,000.
It stops at the first check that fails. With --keep, the collections stay in FOLDER, and those there already are used.
"""
import argparse
import tempfile
from functools import partial
from pathlib import Path

import aot
import harness
import workloads

SAMPLE_SIZE = 8000
SAMPLE = f"last={SAMPLE_SIZE}"
MUTATIONS_EACH = 5


def collections():
    """For each name: the target, what to record given that and a folder, and the least number of contexts."""
    table = {}
    for target in aot.LINUX_TARGETS:
        table[f"crossgen2-{target}"] = target, partial(workloads.crossgen2, inputs=["System.Private.CoreLib"]), 30000
        table[f"split-{target}"] = target, partial(aot.split, inputs=["System.Text.Json"]), 2000
        table[f"ilc-{target}"] = target, lambda target, folder: aot.ilc(target, folder / "out.o", True), 500
    for target in ("win-x64", "win-arm64"):
        table[f"crossgen2-{target}"] = target, partial(workloads.crossgen2, inputs=["System.Linq.Expressions"]), 2000
    return table


def say(what, counts):
    print(f"  {what}: " + ", ".join(f"{name} {count}" for name, count in counts.items() if "nanoseconds" not in name),
          flush=True)


def percent(counts, *names):
    return f"{100 * sum(counts[f'{name} nanoseconds'] for name in names) / counts['compile nanoseconds']:.2f}%"


def check_differ(folder, store, jit):
    for rebase in aot.REBASES:
        print(f"  a copy, rebased by {rebase:#x}: {aot.check_copy(folder, store, jit, rebase)} equal", flush=True)
    say("reach, rebased by 5 GB", aot.tool("reach", store, jit, f"rebase={5 << 30}")[0])
    say("patched, rebased by 17 MB", aot.tool("patch", store, jit, f"rebase={17 << 20}", SAMPLE)[0])
    say("mutated", aot.tool("mutate", store, jit, aot.RICH, SAMPLE, f"rounds={MUTATIONS_EACH}")[0])
    counts, _ = aot.tool("cost", store, jit, SAMPLE)
    counts["verdict nanoseconds"] -= counts["clock nanoseconds"]
    print(f"  the verdict costs {percent(counts, 'verdict')} of the compiles")


def check_debug_ranges(store, jit):
    counts, text = aot.tool("check-pair", store, jit, aot.RICH, SAMPLE)
    assert not counts["findings"], text
    say("debug ranges, against a copy", counts)
    counts, _ = aot.tool("check-diff", store, jit, aot.RICH, SAMPLE, *aot.diff_words(aot.OTHER_OPTIONS))
    say("debug ranges, with other options", counts)
    print(f"  the checks cost {percent(counts, 'check')} of those compiles, and with their alignments "
          f"{percent(counts, 'check', 'alignment')}")


def check_collection(name, keep, folder):
    target, workload, least = collections()[name]
    store, jit = keep / f"{name}.db", workloads.ilc_jit(target) if "ilc" in name else workloads.cross_jit(target)
    if not store.exists():
        harness.record(store, workload(target, folder))
    count = len(aot.check_matches(folder, store, jit))
    assert count >= least
    print(f"{name}: {count} contexts match their recordings", flush=True)
    check_differ(folder, store, jit)
    old = workloads.cross_jit(target, "10.0.0")
    sample = ["-c", f"1-{min(count, SAMPLE_SIZE)}"]
    say(f"10.0.0 against {workloads.DEFAULT}", aot.compare(folder, store, *sample, "-base", old, "-diff", jit))
    say("other options", aot.compare(folder, store, *sample, "-base", jit, *aot.option_arguments(aot.OTHER_OPTIONS)))
    check_debug_ranges(store, jit)
    for rebase in aot.REBASES if name == "ilc-linux-arm" else ():
        words = [store, *aot.near_calls(jit), f"rebase={rebase}"]
        say(f"with BLs, rebased by {rebase:#x}", aot.tool("patch", *words)[0] | aot.tool("reach", *words)[0])


def check_whole_builds(folder):
    for native_aot in (False, True):
        place = folder / f"publish-{native_aot}"
        place.mkdir()
        rows = aot.check_publish(place, native_aot)
        print(f"dotnet publish with {'NativeAOT' if native_aot else 'ReadyToRun'}: {len(rows)} contexts match")
    aot.check_unchanged_by_recording(folder, workloads.crossgen2("linux-arm64", folder, ["System.Text.Json"]),
                                     folder / "System.Text.Json.ni.dll")
    aot.check_unchanged_by_recording(folder, aot.ilc("linux-x64", folder / "out.o", True), folder / "out.o")
    print("crossgen2's image and ilc's object are the same with and without the recorder")


def main(arguments):
    names = [*collections(), "builds"]
    parser = argparse.ArgumentParser(prog="cross", description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("names", nargs="*", metavar="COLLECTION", help=f"any of {', '.join(names)}; all by default")
    options = parser.parse_args(arguments)
    if set(options.names) - set(names):
        parser.error(f"choose from {', '.join(names)}")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    for name in options.names or names:
        with tempfile.TemporaryDirectory() as scratch:
            if name == "builds":
                check_whole_builds(Path(scratch))
            else:
                check_collection(name, options.keep or Path(scratch), Path(scratch))
