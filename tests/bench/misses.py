"""Counts the misses of five real changes, and checks borrowing and -with; exits 1 where either is unsound.

./dev bench misses [table | features | untuned | live]...
"""
import tempfile
from pathlib import Path

import harness
import live_runs
import missing
import workloads

BINARY = harness.RELEASE_REPLAY


def record(store, workload, *options):
    store.unlink(missing_ok=True)
    return harness.record(store, workload, *options, binary=BINARY)


def count_misses(folder, store, change, *options):
    return len(missing.missed(missing.rows(folder, store, change, *options, binary=BINARY)))


def check_program(folder, title, workload):
    """All three columns come from one recording, so they differ only in what the replay may use."""
    truth = folder / "truth.db"
    record(truth, workload, *missing.with_options(missing.CHANGES))
    hidden = missing.hide(truth, folder)
    print(f"\n{title}: {len(live_runs.names_in(truth))} contexts\n\n"
          "| Change | `-no-borrow` | Default | After `-with` | Answers checked | Contexts that disagree |\n"
          "|---|---|---|---|---|---|")
    table, wrong = [], set()
    for change in missing.CHANGES:
        sound = missing.soundness(truth, hidden, change)
        wrong |= set(sound.wrong)
        table.append([count_misses(folder, hidden, change, "-no-borrow"), count_misses(folder, hidden, change),
                      count_misses(folder, truth, change), sum(sound.right.values()) + sum(sound.wrong.values()),
                      sound.disagreeing])
        rates = [f"{count} ({count / sound.contexts:.1%})" for count in table[-1][:2]]
        print("|", " | ".join(map(str, [change.title, *rates, *table[-1][2:]])), "|", flush=True)
    totals = [sum(column) for column in zip(*table)]
    print("| All |", " | ".join(map(str, totals)), "|")
    print(f"\nBorrowing leaves {totals[0] / max(totals[1], 1):.2f} times fewer misses.",
          f"Lent answers that differ from the truth: {', '.join(sorted(wrong)) or 'none'}.")
    return not totals[2] and not totals[4]


def table(folder):
    """Without the delay, a short run reaches tier 1, where guarded devirtualization has its profile."""
    tiered = workloads.csc(folder / "out.dll", tiered=True).with_settings(DOTNET_TC_CallCountingDelayMs=0)
    return check_program(folder, "csc, tiered", tiered)


def features(folder):
    return check_program(folder, "features, optimized", workloads.program("features", ready_to_run=False))


def untuned(folder):
    """No rule was chosen or changed on this program."""
    csc = workloads.csc(folder / "out.dll")
    compiler = next(word for word in csc.arguments if word.endswith("csc.dll"))
    msbuild = [*csc.arguments[:csc.arguments.index(compiler)], Path(compiler).parents[2] / "MSBuild.dll", "-help"]
    return check_program(folder, "MSBuild -help, optimized", workloads.Command(msbuild, csc.settings))


def live(folder):
    """Two plain recordings show which methods vary by themselves."""
    sizes, outputs = [], []
    for options in ([], [], missing.with_options(missing.CHANGES)):
        record(folder / "mch.db", workloads.csc(folder / "out.dll"), *options)
        sizes.append(missing.live_sizes(folder / "mch.db"))
        outputs.append((folder / "out.dll").read_bytes())
    first, second, extended = sizes
    common = sorted(first.keys() & second.keys() & extended.keys())
    unsteady = [name for name in common if first[name] != second[name]]
    changed = [name for name in common if first[name] == second[name] != extended[name]]
    same = len(set(outputs)) == 1
    print(f"\ncsc, optimized: its output is {'equal' if same else 'DIFFERENT'} with -with. Of {len(common)} methods,",
          f"{len(unsteady)} differ in size between two plain recordings, and {len(changed)} more with -with.")
    for name in changed:
        print(f"    {sorted(first[name])} -> {sorted(extended[name])}  {name}")
    return same


def main(arguments):
    parts = {"table": table, "features": features, "untuned": untuned, "live": live}
    with tempfile.TemporaryDirectory(prefix="replay-misses-") as folder:
        return int(not all([parts[name](Path(folder)) for name in arguments or parts]))
