"""Holds the asmdiffs of an inliner setting, recorded with -with-option, against live runs with and without it."""
import collections
import dataclasses
import re
from pathlib import Path

import harness
import live_runs
import workloads

SETTINGS = {
    "bolder": {"JitExtDefaultPolicyMaxIL": "200", "JitExtDefaultPolicyMaxBB": "20"},
    "timid": {"JitExtDefaultPolicyMaxIL": "20"},
    "pgo": {"JitExtDefaultPolicyMaxIL": "100", "JitExtDefaultPolicyMaxILProf": "800"},
}
OPTIMIZED_TIER = re.compile(r"FullOpts|Instrumented Tier1|Tier1-OSR|Tier1")


@dataclasses.dataclass
class Comparison:
    """Each optimized method of the recording, at each of its tiers, is in exactly one list."""

    unchanged: list = dataclasses.field(default_factory=list)
    same_size: list = dataclasses.field(default_factory=list)  # It differs in the replay, which sizes cannot confirm.
    exact: list = dataclasses.field(default_factory=list)  # It changes in both, between the same sizes.
    inexact: list = dataclasses.field(default_factory=list)  # It changes in both, but some size is another.
    only_live: list = dataclasses.field(default_factory=list)  # The replay calls it clean.
    only_replayed: list = dataclasses.field(default_factory=list)
    uncompared: list = dataclasses.field(default_factory=list)  # It missed or failed.
    unsteady: list = dataclasses.field(default_factory=list)  # Its size varies among the live runs of one side.
    absent: list = dataclasses.field(default_factory=list)  # A live run never compiled it, as when it is inlined.

    @property
    def exceptions(self):
        return self.only_live + self.only_replayed

    @property
    def judged(self):
        return self.unchanged + self.same_size + self.exact + self.inexact + self.exceptions


def record(store, workload, names):
    options = [word for name in names for word in ("-with-option", ",".join(map("=".join, SETTINGS[name].items())))]
    harness.record(store, workload, *options, binary=harness.RELEASE_REPLAY)


def replayed_rows(folder, store, name):
    options = [word for item in SETTINGS[name].items() for word in ("-jit2option", "=".join(item))]
    return harness.rows(folder, "-base", workloads.jit(), *options, store, expect=None, binary=harness.RELEASE_REPLAY)


def live_sizes(workload, path, name=None):
    """Runs it, with that setting if one is named. Gives the code sizes for each method and optimized tier."""
    settings = {f"DOTNET_{key}": value for key, value in SETTINGS.get(name, {}).items()}
    for expect in (None, None, 0):  # A tiered program that writes a summary sometimes crashes as it exits.
        Path(path).unlink(missing_ok=True)
        if live_runs.with_summary(workload, path).with_settings(**settings).run(expect).returncode == 0:
            break
    sizes = collections.defaultdict(set)
    for line in Path(path).read_text(errors="replace").splitlines():
        if (match := live_runs.SUMMARY_LINE.fullmatch(line)) and (tier := OPTIMIZED_TIER.search(match[2])):
            sizes[match[1], tier[0]].add(int(match[3]))
    return dict(sizes)


def classify(rows, live_bases, live_diffs):
    """The field of Comparison for one method's rows, and its sizes as text."""
    if any((row["Base result"], row["Diff result"]) != ("Success", "Success") for row in rows):
        return "uncompared", rows[0]["Failure"]
    if None in live_bases + live_diffs:
        return "absent", ""
    if any(sizes != side[0] for side in (live_bases, live_diffs) for sizes in side):
        return "unsteady", ""
    live = [sorted(live_bases[0]), sorted(live_diffs[0])]
    replayed = [sorted({int(row[f"{side} ActualCodeBytes"]) for row in rows}) for side in ("Base", "Diff")]
    differs = any(row["Has diff"] == "True" for row in rows)
    if live[0] != live[1]:
        kind = "only_live" if not differs else "exact" if live == replayed else "inexact"
    else:
        kind = "only_replayed" if replayed[0] != replayed[1] else "same_size" if differs else "unchanged"
    return kind, "live {} to {}, replayed {} to {}".format(*live, *replayed)


def compare(rows, live_bases, live_diffs):
    by_method = collections.defaultdict(list)
    for row in rows:
        if tier := OPTIMIZED_TIER.search(row["Tier name"]):
            by_method[live_runs.as_in_summary(row["Method full name"]), tier[0]].append(row)
    result = Comparison()
    for key, own in by_method.items():
        kind, sizes = classify(own, *([run.get(key) for run in runs] for runs in (live_bases, live_diffs)))
        getattr(result, kind).append(f"#{own[0]['Context']} {key[0]} [{key[1]}]: {sizes}")
    return result


def check(folder, workload, names, runs, recorded=None):
    """Yields each setting's name and Comparison. Leaves the collection and the live summaries in the folder.

    `recorded` is a longer form of a tiered workload, since the extra compiles delay its last tier.
    """
    store = folder / "mch.db"
    record(store, recorded or workload, names)
    bases = [live_sizes(workload, folder / f"base-{run}.txt") for run in range(runs)]
    for name in names:
        diffs = [live_sizes(workload, folder / f"{name}-{run}.txt", name) for run in range(runs)]
        yield name, compare(replayed_rows(folder, store, name), bases, diffs)
