"""Measures misses, and holds borrowed answers against a recording that was made with -with."""
import dataclasses
import re
from pathlib import Path

import harness
import live_runs
import workloads

TOTALS = re.compile(r"contexts (\d+), in need (\d+), cured (\d+), disagreeing (\d+)")
QUERY = re.compile(r"query (\w+): right (\d+), wrong (\d+),")


@dataclasses.dataclass(frozen=True)
class Change:
    """A setting of the recording JIT, or else the JIT of another runtime."""

    title: str
    setting: str = ""
    version: str = workloads.DEFAULT

    def recording(self):
        return ["-with-option", self.setting] if self.setting else ["-with", workloads.jit(self.version)]

    def sides(self):
        diff = ["-jit2option", self.setting] if self.setting else ["-diff", workloads.jit(self.version)]
        return ["-base", workloads.jit(), *diff]


LARGER_INLINEES = Change("larger inlinees", "JitExtDefaultPolicyMaxIL=100")
AGGRESSIVE = Change("aggressive inlining", "JitAggressiveInlining=1")
MORE_GUESSES = Change("three guesses in guarded devirtualization", "JitGuardedDevirtualizationMaxTypeChecks=3")
NO_AVX512 = Change("AVX-512 off", "EnableAVX512=0")
OLDER_JIT = Change("the JIT of 10.0.0", version="10.0.0")
CHANGES = (LARGER_INLINEES, AGGRESSIVE, MORE_GUESSES, NO_AVX512, OLDER_JIT)


def with_options(changes):
    return [word for change in changes for word in change.recording()]


def missed(rows):
    return [row for row in rows if "Miss" in (row["Base result"], row["Diff result"])]


def rows(folder, store, change, *options, binary=harness.REPLAY):
    return harness.rows(folder, *change.sides(), store, *options, expect=None, binary=binary)


def live_sizes(store):
    return live_runs.sizes_by_name(live_runs.query(store, "SELECT name, code_size FROM contexts"))


def _check(*arguments):
    return workloads.Command([workloads.RELEASE_BUILD / "tests/borrow_check", *arguments], {}).run(expect=None)


def hide(truth, folder):
    """The recording without its extra answers."""
    hidden = Path(folder) / "hidden.db"
    result = _check("hide", truth, hidden)
    assert result.returncode == 0, result.stderr
    return hidden


@dataclasses.dataclass
class Soundness:
    contexts: int
    in_need: int  # They ask something that the recorded JIT did not.
    cured: int
    disagreeing: int
    right: dict  # Lent answers, by query.
    wrong: dict


def soundness(truth, hidden, change):
    result = _check("compare", truth, hidden, workloads.jit(change.version), *filter(None, [change.setting]))
    totals = TOTALS.search(result.stdout)
    assert totals, result.stderr
    queries = QUERY.findall(result.stdout)
    return Soundness(*map(int, totals.groups()), {name: int(right) for name, right, _ in queries if int(right)},
                     {name: int(wrong) for name, _, wrong in queries if int(wrong)})
