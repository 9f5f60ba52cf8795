"""Debug findings on real diffs, what the checks cost, and the reading of profiles.

    ./dev bench heat [findings] [cost] [profile] [parser] [branches]
"""
import collections
import re
import sqlite3
import tempfile
from pathlib import Path

import harness
import measure
import profiling
import workloads

RELEASE = {"binary": harness.RELEASE_REPLAY}
PARSED_BYTES = 150_000_000


def findings(folder):
    """Every context of the C# compiler and of each target: alone, against a copy, and with other options."""
    sources = [("csc", harness.csc(), workloads.jit()),
               *((target, harness.crossgen2(target), workloads.cross_jit(target)) for target in workloads.CROSS_JITS)]
    for name, store, jit in sources:
        for title, options in (("alone", []), ("copy", ["-diff", harness.copy_of(jit, folder)]),
                               ("options", profiling.OPTIONS)):
            results = folder / "results.db"
            _, totals, _ = profiling.run(folder, "-base", jit, *options, "-check-debug", "-results", results, store,
                                         expect=None, **RELEASE)
            print(f"{name:12} {title:8}", *(f"{key} {totals[key]}," for key in (
                "compared", "differing", "with_debug_findings", "invalid_debug_ranges", "slipped_debug_edges",
                "debug_edges_checked", "debug_edges_not_checked")))
            assert not totals["invalid_debug_ranges"] and (title == "options" or not totals["with_debug_findings"])
            texts = sqlite3.connect(results).execute("SELECT data FROM attachments WHERE kind = 'findings'")
            kinds = collections.Counter(kind for text, in texts for kind in re.findall(
                r"^the (?:\w+ of )?(boundary|inline scope|variable|try|handler|filter|unwind)", text.decode(), re.M))
            if kinds:
                print("   ", dict(kinds))


def cost(folder):
    """The samples of a diff run that go to aligning, checking and showing diffs, as a share of the others."""
    sides = {"one option": ["-jit2option", "JitEnablePhysicalPromotion=0"], "three options": profiling.OPTIONS}
    for title, options in sides.items():
        data = folder / "perf.data"
        output = harness.command("-base", workloads.jit(), *options, harness.csc(), **RELEASE).under(
            "perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "500", "--call-graph", "dwarf,4096", "-o", data,
            "--").run(2).stdout
        stacks = profiling.perf("script", "-i", data, "-F", "ip,sym", "--no-inline").strip().split("\n\n")
        checks = sum("explain_diff" in stack for stack in stacks)
        print(f"{title}: {output.splitlines()[0]}; the checks add {checks / (len(stacks) - checks):.1%}"
              f" ({checks} of {len(stacks)} samples)")


def by_own_name(counts):
    """The runtime and the JIT spell classes and type arguments differently."""
    merged = collections.Counter()
    for name, count in counts.items():
        merged[re.search(r":([^:\[]*)(\[.*)?$", name)[1]] += count
    return merged


def profile(folder):
    """The C# compiler, tiered: our counts against those of perf report, by the recording and by a perf map."""
    store, command = folder / "csc.db", workloads.csc(folder / "out.dll", tiered=True)
    trace = profiling.record(folder, profiling.recorded(profiling.with_perf_map(command), store))
    theirs = profiling.perf_report(folder)
    print(f"perf report: {sum(theirs.values())} samples in compiled methods")
    for title, options in (("recording", []), ("perf map", ["-perf-map", *folder.glob("perf-*.map")])):
        _, totals, rows = profiling.run(folder, "-base", workloads.jit(), "-profile", trace, *options, store, **RELEASE)
        ours = by_own_name(profiling.samples_by_method(rows))
        assert ours == by_own_name(theirs), (ours - by_own_name(theirs), by_own_name(theirs) - ours)
        print(f"{title}: equal for {len(ours)} names; {totals['profile']}")


def parser(folder):
    """Real traces, repeated. The time is that of a whole run, less that of a run with one copy."""
    traces = {}
    for kind, options in (("plain", []), ("call chains", ["-g"])):
        store = folder / f"{kind}.db"
        command = profiling.recorded(workloads.program("modes", "spin", 300), store)
        traces[kind] = store, profiling.record(folder, command, *options).read_text()
    # The single-stepped program's branches, moved into the hot method.
    store, plain = traces["plain"]
    hot = collections.Counter(re.findall(r"cpu-clock\S*: +(\w+) .*doublemapper", plain)).most_common(1)[0][0]
    stacks, _ = profiling.ranges_of_steps(build=workloads.RELEASE_BUILD)
    traces["branch stacks"] = store, re.sub(r"(?<=[ x])4[0-9a-f]{5}\b",
                                            lambda found: f"{int(hot, 16) + int(found[0], 16) % 8:x}", stacks)
    for kind, (store, text) in traces.items():
        copies = PARSED_BYTES // len(text) + 1
        costs = []
        for count in (1, copies):
            with open(folder / "long.txt", "w") as file:
                file.writelines(text for _ in range(count))
            costs.append(measure.once(harness.command("-base", workloads.jit(), "-profile", file.name, store,
                                                      **RELEASE)))
        print(f"{kind}: {(copies - 1) * len(text) / 1e6 / (costs[1].cpu - costs[0].cpu):.0f} MB/s of CPU time;"
              f" {costs[0].megabytes:.0f} MB of memory for one copy, {costs[1].megabytes:.0f} MB for {copies}")


def branches(folder):
    """The ranges of a single-stepped native program, against llvm-profgen's."""
    stacks, ours = profiling.ranges_of_steps("-inside", build=workloads.RELEASE_BUILD)
    assert ours and ours == profiling.ranges_of_llvm_profgen(folder, stacks, build=workloads.RELEASE_BUILD)
    print(f"{len(ours)} ranges, run {sum(ours.values())} times, equal those of llvm-profgen")


def main(arguments):
    parts = {part.__name__: part for part in (findings, cost, profile, parser, branches)}
    for name in arguments or parts:
        print(f"\n{parts[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(prefix="replay-heat-") as folder:
            parts[name](Path(folder))
