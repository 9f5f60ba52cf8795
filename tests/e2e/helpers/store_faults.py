"""Faults that a collection must survive. The tests run a few of each, and `./dev bench faults` many.

Each function takes an empty folder, asserts what must hold, and counts what happened.
"""
import collections
import contextlib
import dataclasses
import os
import resource
import shutil
import signal
import subprocess
import time
from typing import Callable

import harness
import stores
import workloads


@dataclasses.dataclass
class Writer:
    command: Callable  # Of the collection that it writes.
    is_whole: Callable  # Of that collection's hashes before and after a write that took effect.
    sign: str  # A file of this pattern is there while it writes.
    largest_room: int  # It can do with fewer free bytes than this.


def _merged():
    return [harness.features(), harness.features(tiered=True)]


def _record(output):
    # The runtime's double mapping is a huge file, which a limit on file sizes would refuse.
    program = workloads.program("features").with_settings(DOTNET_EnableWriteXorExecute=0)
    return program.under(harness.REPLAY, "record", "-o", output, "--")


# Every verb that writes a collection in a way of its own has a row here.
WRITERS = {
    "record": Writer(_record, lambda before, after: after[:len(before)] == before, "*-journal", 6 << 20),
    "merge": Writer(lambda output: harness.command("merge", "-force", "-o", output, *_merged()),
                    lambda _, after: set(after) == {item for path in _merged() for item in stores.hashes(path)},
                    "*.part-*", 500 << 10),
    "minimize": Writer(lambda output: harness.command("minimize", "-base", workloads.jit(), "-jit2option",
                                                      "JitEnablePhysicalPromotion=0", "-force", "-o", output,
                                                      harness.features()),
                       lambda _, after: len(after) == 1, "*.part-*", 100 << 10),
}


class Scene:
    """A folder with a collection that a writer is about to add to, or replace."""

    def __init__(self, folder, name):
        self.writer, self.original = WRITERS[name], stores.small(folder)
        self.folder = folder / "scene"
        self.output = self.folder / "out.db"
        self.before = stores.hashes(self.original)
        self.command = self.writer.command(self.output)

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        shutil.copy(self.original, self.output)

    def outcome(self):
        harness.replay("verify", self.output)
        after = stores.hashes(self.output)
        assert after == self.before or self.writer.is_whole(self.before, after)
        return "as it was" if after == self.before else "written"

    def start(self, wait_for_writing):
        self.reset()
        process = self.command.start(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        while wait_for_writing and process.poll() is None and not any(self.folder.glob(self.writer.sign)):
            time.sleep(0.0005)
        return process

    def seconds_left(self, wait_for_writing):
        process = self.start(wait_for_writing)
        began = time.monotonic()
        assert process.wait() == 0
        return time.monotonic() - began


def kill(folder, name, count, random):
    """Writing is a short part of a run, so every other moment is drawn from that part."""
    scene, outcomes = Scene(folder, name), collections.Counter()
    lengths = [scene.seconds_left(False), scene.seconds_left(True)]
    for trial in range(count):
        process = scene.start(wait_for_writing=trial % 2)
        time.sleep(random.random() * lengths[trial % 2])
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        outcomes[("finished, " if process.wait() == 0 else "killed, ") + scene.outcome()] += 1
    scene.command.run()
    assert scene.outcome() == "written"
    return outcomes


def under_size_limit(scene, room):
    """No file may be larger than that. This needs no privilege."""
    return scene.command.run(None, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))


def on_small_disk(scene, room):
    """The folder is a file system with that much room. This needs a mount namespace."""
    script = """cd "$1" && mount -t tmpfs -o "size=$2" tmpfs "$1" && cp -a . "$1" || exit 99
                (cd / && "${@:3}"); code=$?
                find . -mindepth 1 -delete; cp -a "$1/." .; exit $code"""
    size = scene.output.stat().st_size + room
    return scene.command.under("unshare", "-rm", "bash", "-c", script, "-", scene.folder, size).run(None)


def fill_disk(folder, name, count, random, limit=under_size_limit):
    scene, outcomes = Scene(folder, name), collections.Counter()
    for trial in range(count):
        scene.reset()
        # Most rooms are small, and the first is too small for anything.
        result = limit(scene, 4096 + int(scene.writer.largest_room * (random.random() * bool(trial)) ** 2))
        outcome = scene.outcome()
        assert result.returncode in (0, 1, 254, 255), result
        assert outcome == "written" if result.returncode == 0 else "replay: " in result.stderr, result
        assert not any(scene.folder.glob("*.part-*"))
        outcomes[f"exit {result.returncode}, {outcome}"] += 1
    return outcomes


def record_at_once(folder, count):
    """Into a collection that is not there yet. Each has a setting of its own, so none repeats another."""
    output = folder / "out.db"
    processes = [_record(output).with_settings(DOTNET_JitInlineBudget=100 + number)
                 .start(stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) for number in range(count)]
    told = [int(process.communicate()[1].split("recorded ")[1].split()[0]) for process in processes]
    assert [process.returncode for process in processes] == [0] * count
    harness.replay("verify", output)
    assert min(told) > 50 and len(stores.hashes(output)) == sum(told)
    assert os.listdir(folder) == ["out.db"]
    return {"contexts": sum(told)}


def damage_in_one_process(folder, count, seed):
    """tests/tools/store_damage.c says what this checks."""
    arguments = [workloads.BUILD / "tests/store_damage", stores.small(folder), folder / "damaged.db", count, seed]
    return workloads.Command(arguments, {}).run().stdout


def _damaged(data, random):
    place = random.randrange(len(data))
    if random.random() < 0.2:
        return data[:place]
    return data[:place] + bytes([data[place] ^ 1 << random.randrange(8)]) + data[place + 1:]


def _lost(errors):
    lists = [line.split(": ")[-1] for line in errors.splitlines() if "lost these contexts" in line]
    ranges = [item.split("-") for items in lists for item in items.split(",")]
    return {number for ends in ranges for number in range(int(ends[0]), int(ends[-1]) + 1)}


def _check_copy(damaged, output, intact_hashes):
    output.unlink(missing_ok=True)
    result = harness.replay("copy", "-o", output, damaged, expect=None)
    saved = stores.hashes(output) if output.exists() else []
    assert result.returncode == 255 or (result.returncode == 0 and saved == intact_hashes), result
    if saved:
        harness.replay("verify", output)
        lost = _lost(result.stderr)
        assert saved == [item for number, item in enumerate(intact_hashes, 1) if number not in lost], result
    return len(saved)


def damage_under_the_verbs(folder, count, random):
    """A diff with one planted difference gives the same rows, or is refused; the JIT is never blamed."""
    store, damaged, details = stores.small(folder), folder / "damaged.db", folder / "details.csv"
    diff = ["-base", workloads.jit(), *harness.fixture_side("diff", "fault", FixtureFaults="3:diff"), "-p", 1]

    def verdicts():
        columns = ("Context", "Context hash", "Method full name", "Base result", "Diff result", "Diff reason")
        return [[row[column] for column in columns] for row in harness.read_rows(details)]

    harness.replay(*diff, "-details", details, store, expect=2)
    intact, outcomes = verdicts(), collections.Counter()
    for _ in range(count):
        damaged.write_bytes(_damaged(store.read_bytes(), random))
        result = harness.replay(*diff, "-details", details, damaged, expect=None)
        refused = result.returncode == 255
        assert "damaged" in result.stderr if refused else result.returncode == 2 and verdicts() == intact, result
        assert "ISSUE: <ASSERT>" not in result.stdout and "SIG" not in result.stdout + result.stderr, result
        found = harness.replay("verify", damaged, expect=255 if refused else None).returncode != 0
        outcomes["refused" if refused else "right, yet found by verify" if found else "harmless"] += 1
        outcomes["contexts saved"] += _check_copy(damaged, folder / "saved.db", [row[1] for row in intact])
        outcomes["contexts"] += len(intact)
    return outcomes
