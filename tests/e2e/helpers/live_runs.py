"""Compares recordings and asmdiffs with what a live JIT says of itself in its JitDisasmSummary."""
import collections
import contextlib
import dataclasses
import re
import shutil
import sqlite3
import sys
from pathlib import Path

import workloads

SUMMARY_LINE = re.compile(r" *\d+: JIT compiled (.*) \[(.*?), IL size=\d+, code size=(\d+).*\]")


def query(store, sql, *parameters):
    with contextlib.closing(sqlite3.connect(store)) as database:
        return database.execute(sql, parameters).fetchall()


def names_in(store):
    return [name for name, in query(store, "SELECT name FROM contexts ORDER BY id")]


def as_in_summary(name):
    """The summary leaves out the return type and "this", which follow the parameters."""
    return name[:name.rfind(")") + 1] or name


def with_summary(workload, path):
    return workload.with_settings(DOTNET_JitDisasmSummary=1, DOTNET_JitStdOutFile=path)


def read_summary(path):
    """The name and code size of each compile."""
    lines = Path(path).read_text(errors="replace").splitlines()
    matches = (SUMMARY_LINE.fullmatch(line) for line in lines)
    return [(match[1], int(match[3])) for match in matches if match]


def compiles_of(workload, folder):
    path = Path(folder) / "summary.txt"
    path.unlink(missing_ok=True)
    with_summary(workload, path).run()
    return read_summary(path)


def absent_from(store, compiles):
    stored = {(as_in_summary(name), size) for name, size in query(store, "SELECT name, code_size FROM contexts")}
    return sorted(set(compiles) - stored)


def sizes_by_name(compiles):
    sizes = collections.defaultdict(set)
    for name, size in compiles:
        sizes[name].add(size)
    return sizes


@dataclasses.dataclass
class Agreement:
    """Names of methods whose size changed, live or in the replay, or could not be judged."""

    agreed: list = dataclasses.field(default_factory=list)
    missed: list = dataclasses.field(default_factory=list)
    contradicted: list = dataclasses.field(default_factory=list)
    unsteady: list = dataclasses.field(default_factory=list)  # Its size varies among the live runs of one side.
    displaced: list = dataclasses.field(default_factory=list)  # First answers give its base another size than live.


def agreement(rows, live_bases, live_diffs):
    """Holds the rows of an asmdiffs run against live runs of each side.

    A few methods can be contradicted through no fault of the replay. Live code depends on which classes are initialized
    and which helpers are compiled when a method is first called, and on whether addresses lie within 2 GB of it.
    """
    by_name = collections.defaultdict(list)
    for row in rows:
        by_name[as_in_summary(row["Method full name"])].append(row)
    bases, diffs = ([sizes_by_name(run) for run in runs] for runs in (live_bases, live_diffs))
    result = Agreement()
    for name, own in by_name.items():
        if not all(name in run for run in bases + diffs):
            continue
        base, diff = ({int(row[f"{side} ActualCodeBytes"] or 0) for row in own} for side in ("Base", "Diff"))
        live_base, live_diff = bases[0][name], diffs[0][name]
        if any(run[name] != live_base for run in bases) or any(run[name] != live_diff for run in diffs):
            result.unsteady.append(name)
        elif any("Miss" in (row["Base result"], row["Diff result"]) for row in own):
            result.missed += [name] * (live_base != live_diff)
        elif base != live_base:
            result.displaced.append(name)
        elif diff != live_diff:
            result.contradicted.append(f"{name}: live {live_base} to {live_diff}, replayed {base} to {diff}")
        elif base != diff:
            result.agreed.append(name)
    return result


def on_jit(workload, jit, folder):
    """The workload on a copy of its runtime that has another JIT, so that the libraries stay the same."""
    copy = shutil.copytree(Path(workload.arguments[0]).parent, Path(folder) / "runtime")
    shutil.copy(jit, next(copy.glob("shared/*/*/libclrjit.so")))
    return workloads.Command([copy / "dotnet", *workload.arguments[1:]], workload.settings)


def peak_megabytes(command):
    """Of a command's largest process. A fresh Python starts it, since a child inherits its parent's peak."""
    script = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
              "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    return int(command.under(sys.executable, "-c", script).run().stdout) / 1024
