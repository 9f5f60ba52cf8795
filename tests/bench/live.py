"""Checks recordings and asmdiffs of real programs against live runs, and exits 1 where they disagree.

./dev bench live [recordings | diffs]...
"""
import collections
import tempfile
from pathlib import Path

import harness
import live_runs
import workloads

TOLERANCE = 0.001  # The share of methods that the runtime's state may change between two runs.
# Processes that shared a file would cut each other's lines. `dotnet build` runs its compiler in another folder.
SUMMARY = "recorded.txt"


def rows(folder, *arguments):
    return harness.rows(folder, *arguments, "-no-borrow", expect=None, binary=harness.RELEASE_REPLAY)


def record(folder, workload):
    """The store, and the compiles that the JIT reported while it was recorded."""
    store = folder / "mch.db"
    for path in [store, *folder.rglob(SUMMARY)]:
        path.unlink(missing_ok=True)
    harness.record(store, live_runs.with_summary(workload, SUMMARY), binary=harness.RELEASE_REPLAY, cwd=folder)
    return store, [compile for path in folder.rglob(SUMMARY) for compile in live_runs.read_summary(path)]


def show(title, items):
    for item in items:
        print(f"    {title}: {item}")


def check_recording(folder, title, workload, jit):
    store, compiles = record(folder, workload)
    replayed, absent = rows(folder, "-base", jit, store), live_runs.absent_from(store, compiles)
    results = collections.Counter(row["Result"] for row in replayed)
    wrong = [row for row in replayed if row["Matches recording"] != "True"]
    copied = rows(folder, "-base", jit, "-diff", harness.copy_of(jit, folder), "-no-cache", store)
    unclean = [row for row in copied if (row["Base result"], row["Diff result"], row["Has diff"]) != (
        "Success", "Success", "False")]
    processes = live_runs.query(store, "SELECT count(DISTINCT pid) FROM processes")[0][0]
    print(f"{title}: {len(replayed)} contexts of {processes} processes, {results['Miss']} missed, "
          f"{results['Error']} failed, {len(wrong)} unlike the recording, {len(unclean)} not clean against a copy; "
          f"{len(absent)} of {len(compiles)} live compiles absent", flush=True)
    show("absent", absent)
    show("not clean", [(row["Context"], row["Method full name"], row["Failure"]) for row in wrong + unclean])
    return bool(compiles) and not (wrong or absent or unclean)


def check_recordings(folder):
    jit = workloads.jit()
    cases = [(f"features, tiered={tiered}, ReadyToRun={ready}",
              workloads.program("features", tiered=tiered, ready_to_run=ready), jit)
             for tiered in (False, True) for ready in (True, False)]
    cases += [(f"csc, tiered={tiered}", workloads.csc(folder / "out.dll", tiered=tiered), jit)
              for tiered in (False, True)]
    cases.append(("dotnet build", workloads.dotnet_build(folder / "project"), workloads.sdk_jit()))
    return all([check_recording(folder, *case) for case in cases])


def check_diffs(folder):
    # On one thread, csc initializes its classes in the same order each time.
    csc = workloads.csc(folder / "out.dll", [workloads.PROGRAMS / "project/hello.cs"], "-parallel-")
    store, recorded = record(folder, csc)
    bases = [recorded, live_runs.compiles_of(csc, folder)]
    cases = [(f"{name}=0", ["-jit2option", f"{name}=0"], csc.with_settings(**{f"DOTNET_{name}": 0}))
             for name in ("JitEnablePhysicalPromotion", "EnableAVX2")]
    oldest = workloads.jit("10.0.0")
    cases.append(("the JIT of 10.0.0", ["-diff", oldest], live_runs.on_jit(csc, oldest, folder)))
    agrees = True
    for title, arguments, live in cases:
        diffed = rows(folder, "-base", workloads.jit(), *arguments, store)
        found = live_runs.agreement(diffed, bases, [live_runs.compiles_of(live, folder) for _ in bases])
        missed = sum(row["Diff result"] == "Miss" for row in diffed)
        print(f"csc, {title}: {len(diffed)} contexts, {missed} missed; live size changes: {len(found.agreed)} agree, "
              f"{len(found.missed)} missed, {len(found.contradicted)} contradicted; "
              f"{len(found.unsteady)} methods vary between live runs, and {len(found.displaced)} with first answers",
              flush=True)
        show("missed", found.missed)
        show("contradicted", found.contradicted)
        show("other size with first answers", found.displaced)
        agrees &= bool(found.agreed) and max(len(found.contradicted), len(found.displaced)) <= len(diffed) * TOLERANCE
    return agrees


def main(arguments):
    checks = {"recordings": check_recordings, "diffs": check_diffs}
    if not set(arguments) <= set(checks):
        return __doc__
    with tempfile.TemporaryDirectory() as folder:
        return 0 if all([checks[name](Path(folder)) for name in arguments or checks]) else 1
