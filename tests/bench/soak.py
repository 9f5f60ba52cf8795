"""Records programs that we did not write, on each release and in each mode, and requires every replay to be clean.

    ./dev bench soak [PROGRAM | RELEASE | MODE | NAME=VALUE]...

Naming no program, release or mode means all of them. A release is a version or its first number. NAME=VALUE is put in
the programs' environment. The folder of a cell that breaches stays in build/soak.
"""
import concurrent.futures
import os
import shutil
import sys
import textwrap

import soaking
import workloads
from soak_programs import PROGRAMS, RELEASES

LEAST_CONTEXTS = 500_000
COUNTS = ("contexts", "missed", "failed", "mismatched", "differing")


def chosen_cells(words):
    """Each is a program, a runtime and a mode."""
    runtimes = {item: item for item in workloads.RUNTIMES} | {item.split(".")[0]: item for item in RELEASES}
    known = [*PROGRAMS, *runtimes, *soaking.MODES]
    for word in words:
        if word not in known:
            sys.exit(f"{word} is no program, release or mode; these are: {' '.join(known)}")
    return [(name, runtime, mode)
            for name in [name for name in PROGRAMS if name in words] or PROGRAMS
            for runtime in sorted({runtimes[word] for word in words if word in runtimes}) or RELEASES
            for mode in [mode for mode in soaking.MODES if mode in words] or soaking.MODES
            if runtime in PROGRAMS[name].runtimes]


def run_cell(cell, settings):
    name, runtime, mode = cell
    folder = workloads.RELEASE_BUILD / "soak" / "-".join([*cell, *settings])
    shutil.rmtree(folder, ignore_errors=True)
    outcome = soaking.check(PROGRAMS[name], runtime, mode, folder, **settings)
    if not outcome.breaches:
        shutil.rmtree(folder)
    return outcome


def print_row(cell, counts, result):
    print("{:16}{:9}{:14}".format(*cell) + "".join(f"{count:>11}" for count in counts), "", result, flush=True)


def main(arguments):
    settings = dict(word.split("=", 1) for word in arguments if "=" in word)
    words = [word for word in arguments if "=" not in word]
    cells = chosen_cells(words)
    if not cells:
        return "none of those programs runs on those releases"
    print_row(("program", "release", "mode"), COUNTS, "result")
    outcomes = []
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for cell, outcome in zip(cells, pool.map(lambda cell: run_cell(cell, settings), cells)):
            outcomes.append(outcome)
            print_row(cell, [getattr(outcome, count) for count in COUNTS], "BREACH" if outcome.breaches else "clean")
            for breach in outcome.breaches:
                print(textwrap.indent(breach, "    "), flush=True)
    totals = [sum(getattr(outcome, count) for outcome in outcomes) for count in COUNTS]
    breached = sum(bool(outcome.breaches) for outcome in outcomes)
    print_row(("all", "", ""), totals, f"{len(cells) - breached} of {len(cells)} cells clean")
    if not words and totals[0] < LEAST_CONTEXTS:
        return f"the whole soak must have {LEAST_CONTEXTS} contexts"
    return 1 if breached else 0
