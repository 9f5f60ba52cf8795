"""Runs `replay`, and records the collections that several tests share."""
import csv
import fcntl
import os
import shutil
from pathlib import Path

import workloads

REPLAY = workloads.BUILD / "bin/replay"
RELEASE_REPLAY = workloads.RELEASE_BUILD / "bin/replay"


def command(*arguments, binary=REPLAY):
    return workloads.Command([binary, *arguments], {})


def replay(*arguments, expect=0, binary=REPLAY, **options):
    """Runs the command, and fails unless it exits with `expect`; None accepts any code."""
    return command(*arguments, binary=binary).run(expect, errors="surrogateescape", **options)


def record(store, workload, *options, expect=0, binary=REPLAY, **run_options):
    workload = workload.with_settings(**{**workloads.hidden_instruction_sets(), **workload.settings})
    return workload.under(binary, "record", "-o", store, *options, "--").run(expect, **run_options)


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def rows(folder, *arguments, expect=0, **options):
    """The rows of -details for a run."""
    path = Path(folder) / "details.csv"
    replay(*arguments, "-details", path, expect=expect, **options)
    return read_rows(path)


def copy_of(jit, folder, name="copy.so"):
    return Path(shutil.copy(jit, Path(folder) / name))


def fixture_jit(name):
    return workloads.BUILD / f"tests/lib{name}_jit.so"


def fixture_side(side, name, real=None, **settings):
    """The arguments that make a fixture JIT the "base" or the "diff" side, around a real JIT."""
    option = "-jitoption" if side == "base" else "-jit2option"
    settings = {"FixtureJit": real or workloads.jit(), **settings}
    return [f"-{side}", fixture_jit(name), *(word for item in settings.items() for word in (option, "%s=%s" % item))]


def shared(name, workload, *options):
    """A collection that is recorded once for the whole test run. `workload(folder)` forms the command.

    Tests must not change it.
    """
    folder = Path(os.environ["REPLAY_TEST_SHARED"]) / name
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            record(folder / "mch.db", workload(folder), *options, binary=RELEASE_REPLAY)
            (folder / "done").touch()
    return folder / "mch.db"


def features(runtime=workloads.DEFAULT, tiered=False, ready_to_run=True):
    """Our feature program: about a hundred contexts, or some thousands without ReadyToRun."""
    return shared(f"features-{runtime}-{tiered}-{ready_to_run}",
                  lambda _: workloads.program("features", runtime=runtime, tiered=tiered, ready_to_run=ready_to_run))


def csc(tiered=False):
    """The C# compiler: about 7,000 optimized contexts, or twice as many tiered ones."""
    return shared(f"csc-{tiered}", lambda folder: workloads.csc(folder / "out.dll", tiered=tiered))


def web_server(runtime=workloads.DEFAULT):
    """ASP.NET Core under load, tiered: some thousands of contexts, with PGO."""
    return shared(f"web-server-{runtime}", lambda _: workloads.web_server(runtime=runtime))


def crossgen2(target, version=workloads.DEFAULT):
    """Our library and a small framework assembly: about 700 contexts."""
    inputs = [workloads.assembly("library"), *workloads.SMALL]
    return shared(f"crossgen2-{target}-{version}",
                  lambda folder: workloads.crossgen2(target, folder / "in", inputs, version=version))
