"""Minimizes real diffs of the C# compiler's methods, and prints how far and how fast they shrink.

    ./dev bench minimize [COUNT [COLLECTION]]

It takes COUNT diffs, 20 by default, in turn from several real options. They are drawn with a fixed seed from the
methods with at least 200 bytes of IL, inlinees included. Each repro is then replayed alone, and must show a hunk
of the original diff.
"""
import itertools
import random
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import harness
import minimizing
import workloads

OPTIONS = ("JitEnableCrossBlockLocalAssertionProp=0", "JitEnablePhysicalPromotion=0", "JitEnableHeadTailMerge=0",
           "JitEnableStrengthReduction=0", "JitEnableInductionVariableOpts=0", "JitOptRepeat=*", "EnableAVX2=0")
LEAST_IL = 200
ALL, OWN = "IL bytes, with inlinees", "IL bytes of the method"


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def diffs_of(store, option, folder):
    """Yields what `replay minimize` printed of each large enough diff, and its wall and CPU seconds."""
    sides = ["-base", workloads.jit(), "-jit2option", option]
    rows = harness.rows(folder, *sides, store, expect=None, binary=harness.RELEASE_REPLAY)
    contexts = minimizing.differing(rows)
    random.Random(1).shuffle(contexts)
    for context in contexts:
        wall, cpu = time.monotonic(), cpu_seconds()
        account = minimizing.minimize(folder / "repro.db", *sides, "-c", context, store, binary=harness.RELEASE_REPLAY)
        if account.before[ALL] >= LEAST_IL:
            yield option, context, account, time.monotonic() - wall, cpu_seconds() - cpu


def measure(store, count, folder):
    sources = [diffs_of(store, option, folder) for option in OPTIONS]
    print(f"{'Option':40} {'Context':>7} {'IL':>13} {'Own IL':>13} {'Seconds':>8} {'CPU':>6}")
    figures = []
    for source in itertools.islice(itertools.cycle(sources), count):
        option, context, account, wall, cpu = next(source)
        minimizing.check_keeps_an_edit(account, option, store, context, folder / "repro.db")
        sizes = [f"{account.before[name]:6} {account.after[name]:6}" for name in (ALL, OWN)]
        print(f"{option:40} {context:>7} {sizes[0]} {sizes[1]} {wall:8.2f} {cpu:6.2f}", flush=True)
        figures.append([*(1 - account.after[name] / account.before[name] for name in (ALL, OWN)), wall, cpu])
    whole, own, wall, cpu = map(statistics.median, zip(*figures))
    print(f"Medians: the IL shrinks by {whole:.1%}, the method's own by {own:.1%}, in {wall:.2f} s ({cpu:.2f} of CPU)")
    return whole >= 0.8 and own >= 0.5 and wall < 10


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = Path(arguments[1]) if arguments[1:] else folder / "csc.db"
        if not arguments[1:]:
            harness.record(store, workloads.csc(folder / "out.dll"), binary=harness.RELEASE_REPLAY)
        return 0 if measure(store, int(arguments[0]) if arguments else 20, folder) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
