"""Times commands, and samples where their time goes."""
import collections
import dataclasses
import os
import statistics
import subprocess
import time


@dataclasses.dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float  # With every child process's.
    megabytes: float  # The peak resident size of the largest process.


def once(command, expect=(0,)):
    start = time.perf_counter()
    process = command.start(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in expect:
        raise AssertionError(f"{command.arguments[:6]} exited {process.returncode}: {errors[-500:]}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def medians(commands, rounds, expect=(0, 2, 3)):
    """Runs the commands in turn, so that a change in the machine's speed touches all alike."""
    costs = [[once(command, expect) for command in commands] for _ in range(rounds)]
    return [Cost(*map(statistics.median, zip(*map(dataclasses.astuple, column)))) for column in zip(*costs)]


def jit_share(command, folder):
    """Of all samples: the share inside a JIT's library, and that with the C library's functions that it calls."""
    data = folder / "perf.data"
    command.under("perf", "record", "-q", "-e", "cpu-clock", "-F", "2000", "--call-graph", "dwarf,512", "-o", data,
                  "--").run(None)
    script = subprocess.run(["perf", "script", "-i", data, "-F", "ip,dso", "--no-inline", "--max-stack", "3"],
                            capture_output=True, text=True, check=True).stdout
    counts = collections.Counter()
    for sample in filter(str.strip, script.split("\n\n")):
        modules = [line.rsplit("/", 1)[-1] for line in sample.strip().splitlines()]
        caller = next((name for name in modules if not name.startswith(("libc.so", "libm.so", "ld-linux"))), "")
        counts.update(all=1, own=modules[0].startswith("libclrjit"), called=caller.startswith("libclrjit"))
    return counts["own"] / counts["all"], counts["called"] / counts["all"]
