"""Checks that the methods that an inliner setting changes in a replay are those that it changes live.

    ./dev bench inliners [csc | web | web-tiered | bolder | timid | pgo]...

Naming no program, or no setting, means all of them. It lists each exception, and exits 1 if a context is not compared,
or if there are too many exceptions. Collections and live summaries stay in build/inliners.

A live run tells only sizes, and they also depend on the runtime's state, which another inliner changes: which classes
are initialized, which callees are compiled, which slots of generic dictionaries are taken, and which method marks a bad
inlinee. Each tiered run has its own profile as well, so its exceptions are listed and not held against it.
"""
import dataclasses
import shutil

import inlining
import workloads

RUNS = 2  # Of each side.
RECORDED_ROUNDS = 60  # Of the tiered web server.
TOLERANCE = 0.01  # The share of the judged methods that may be exceptions.
PROGRAMS = {
    # On one thread, csc initializes its classes in the same order each time.
    "csc": lambda folder: workloads.csc(folder / "out.dll", [workloads.PROGRAMS / "project/hello.cs"], "-parallel-"),
    "web": lambda _: workloads.web_server(1, tiered=False, ready_to_run=False),
    "web-tiered": lambda _: workloads.web_server(),
}


def check_program(program, names):
    folder = workloads.RELEASE_BUILD / "inliners" / program
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    workload = PROGRAMS[program](folder)
    is_tiered = workload.settings["DOTNET_TieredCompilation"] == "1"
    recorded = workloads.web_server(RECORDED_ROUNDS) if is_tiered else workload
    agrees = True
    for name, found in inlining.check(folder, workload, names, RUNS, recorded):
        lists = {kind.replace("_", " "): methods for kind, methods in dataclasses.asdict(found).items()}
        print(f"{program}, {name}:", ", ".join(f"{len(methods)} {kind}" for kind, methods in lists.items()))
        for kind in ("uncompared", "only live", "only replayed", "inexact"):
            print("".join(f"    {kind}: {method}\n" for method in lists[kind]), end="", flush=True)
        agrees &= bool(found.exact) and not found.uncompared
        agrees &= is_tiered or len(found.exceptions) <= TOLERANCE * len(found.judged)
    return agrees


def main(arguments):
    if not set(arguments) <= {*PROGRAMS, *inlining.SETTINGS}:
        return __doc__
    programs, names = ([name for name in known if name in arguments] or list(known)
                       for known in (PROGRAMS, inlining.SETTINGS))
    return int(not all([check_program(program, names) for program in programs]))
