"""Real profiles, and the checks on them that the tests and tests/bench/heat.py share."""
import collections
import json
import re
import shutil
import subprocess
from pathlib import Path

import harness
import workloads

HOT = "Program:HotSpin(ulong):ulong"
# Settings that change inlining, registers and constants.
OPTIONS = ["-jit2option", "JitEnableCrossBlockLocalAssertionProp=0", "-jit2option", "JitEnablePhysicalPromotion=0",
           "-jit2option", "JitConstCSE=1"]


def perf(*arguments):
    return subprocess.run(["perf", *map(str, arguments)], capture_output=True, text=True, errors="replace",
                          check=True).stdout


def record(folder, command, *options):
    """Runs the command under perf, and gives the path of its trace. The data stays in FOLDER/perf.data."""
    data, trace = Path(folder) / "perf.data", Path(folder) / "trace.txt"
    command.under("perf", "record", "-q", "-N", "-k", "CLOCK_MONOTONIC", "-e", "cpu-clock", "--all-user",
                  "--user-callchains", *options, "-o", data, "--").run()
    trace.write_text(perf("script", "-i", data, "--show-mmap-events", "-F", "+pid"))
    return trace


def recorded(command, store):
    return command.under(harness.RELEASE_REPLAY, "record", "-o", store, "--")


def with_perf_map(command):
    """perf report reads /tmp/perf-PID.map, and can name no code under W^X."""
    return command.with_settings(DOTNET_PerfMapEnabled=3, DOTNET_EnableWriteXorExecute=0)


def perf_report(folder):
    """The samples of each compiled method, by `Class:Method`. Then moves the perf maps into the folder."""
    folder = Path(folder)
    text = perf("report", "-i", folder / "perf.data", "-n", "--stdio", "--no-children", "-g", "none", "--sort",
                "dso,sym")
    counts = collections.Counter()
    pattern = r"% +(\d+) +\[JIT\] tid \d+ +\[\.\] (.*)\(.*\)\[(?!PreJIT)\w+\] *$"
    for count, name in re.findall(pattern, text, re.M):
        counts[name.rsplit("] ", 1)[-1].replace("::", ":")] += int(count)
    for path in set(re.findall(r"/tmp/perf-\d+\.map", (folder / "trace.txt").read_text())):
        if Path(path).exists():
            shutil.move(path, folder)
    return counts


def samples_by_method(rows):
    counts = collections.Counter()
    for row in rows:
        counts[row["Method full name"].split("(")[0]] += int(row["Samples"])
    return +counts


def run(folder, *arguments, expect=0, **options):
    """What a run printed, its JSON and its rows."""
    summary, details = Path(folder) / "summary.json", Path(folder) / "details.csv"
    output = harness.replay(*arguments, "-json", summary, "-details", details, expect=expect, **options).stdout
    return output, json.loads(summary.read_text()), harness.read_rows(details)


def ranges_of_steps(*options, build=workloads.BUILD):
    """A single-stepped execution's branch stacks, and the count of each range that we find in them."""
    result = workloads.Command([build / "tests/profile_steps", *options], {}).run()
    return result.stdout, collections.Counter(result.stderr.split())


def ranges_of_llvm_profgen(folder, stacks, build=workloads.BUILD):
    """To llvm-profgen the whole binary is internal; this keeps the ranges in the section that plays JIT code."""
    binary, trace, output = build / "tests/profile_steps", Path(folder) / "stacks.txt", Path(folder) / "ranges.txt"
    trace.write_text(stacks)
    workloads.Command([shutil.which("llvm-profgen") or "llvm-profgen-14", "--binary", binary, "--perfscript", trace,
                       "--skip-symbolization", "--use-offset=0", "--output", output], {}).run()
    symbols = workloads.Command(["nm", binary], {}).run().stdout
    start, stop = (int(re.search(rf"(\w+) \w __{edge}_traced", symbols)[1], 16) for edge in ("start", "stop"))
    return collections.Counter({f"{first}-{last}": int(count) for first, last, count in re.findall(
        r"^([0-9a-f]+)-([0-9a-f]+):(\d+)$", output.read_text(), re.M) if start <= int(first, 16) < stop})
