"""One cell of the soak: a program runs the same when recorded, and its JIT agrees with the recording and itself."""
import dataclasses
import hashlib
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import harness
import soak_programs
import workloads

# Whether the JIT is tiered, and whether precompiled code is used.
MODES = {"optimized": (False, False), "optimized-r2r": (False, True),
         "tiered": (True, False), "tiered-r2r": (True, True)}
REBASE = 0x140010000  # Farther than a 32-bit displacement reaches.


@dataclasses.dataclass
class Outcome:
    contexts: int = 0
    missed: int = 0
    failed: int = 0
    mismatched: int = 0
    differing: int = 0
    breaches: list = dataclasses.field(default_factory=list)  # A line of text for each.


def observe(program, runtime, settings, folder, *prefix):
    """Runs the program in an empty folder. Returns all that is steady of what it did, and the lines of `replay`."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "home").mkdir(parents=True)
    command = program.command(runtime, folder)
    command = command.with_settings(**{**soak_programs.surroundings(runtime, folder / "home"), **settings})
    result = command.under(*prefix).run(None, cwd=folder, errors="replace")
    notice = re.compile(r"^replay: .*\n", re.M)
    seen = {"exit code": result.returncode, "output": re.sub(program.unsteady, "", result.stdout),
            "error output": notice.sub("", result.stderr)}
    if program.product:
        product = folder / program.product
        seen[program.product] = product.exists() and hashlib.sha256(product.read_bytes()).hexdigest()
    return seen, "".join(notice.findall(result.stderr)).strip()


def check_recording(outcome, program, runtime, settings, store):
    """A loss shows in the exit code, which is 255 where the program's own is 0."""
    folder = store.parent / "run"
    alone, _ = observe(program, runtime, settings, folder)
    if alone["exit code"] != 0:
        outcome.breaches.append(f"the program fails by itself: {alone}")
        return
    recorded, notices = observe(program, runtime, settings, folder, harness.REPLAY, "record", "-o", store, "--")
    outcome.breaches += [f"recorded, its {part} is {recorded[part]!r}, not {alone[part]!r}; {notices}"
                         for part in alone if recorded[part] != alone[part]]


def check_run(outcome, stem, *arguments):
    """Runs `replay`, and leaves STEM.csv and STEM.json. Every context must be compared, and be clean."""
    details, totals = f"{stem}.csv", Path(f"{stem}.json")
    command = shlex.join(harness.command(*arguments).arguments)
    result = harness.replay(*arguments, "-details", details, "-json", totals, expect=None)
    if not totals.exists():
        outcome.breaches.append(f"{command} exits {result.returncode}: {result.stderr.strip()}")
        return
    summary = json.loads(totals.read_text())
    outcome.contexts = summary["taken"] + summary["unfit"]
    outcome.missed += summary["missed"]
    outcome.failed += summary["failed"]
    outcome.mismatched += summary["not_matching"]
    outcome.differing += summary["differing"]
    unclean = [row for row in harness.read_rows(details)
               if row["Failure"] or row.get("Matches recording") == "False" or row.get("Has diff") == "True"]
    if result.returncode != 0 or unclean or summary["compared"] != outcome.contexts:
        examples = "".join(f"\n  #{row['Context']} {row['Method full name'][:120]}: "
                           f"{row['Failure'] or row.get('Diff reason') or 'not as recorded'}" for row in unclean[:3])
        outcome.breaches.append(f"{command} exits {result.returncode}, "
                                f"having compared {summary['compared']} of {outcome.contexts}{examples}")


def rebuilt(jit, folder):
    """A copy with another hash. An exact one would be known to make the recorded marks, and would not be asked."""
    copy = harness.copy_of(jit, folder)
    copy.write_bytes(copy.read_bytes() + b"\0")
    return copy


def check(program, runtime, mode, folder, **settings):
    """Leaves the collection, and the details of both replays, in the folder."""
    outcome, store, jit = Outcome(), folder / "mch.db", workloads.jit(runtime)
    try:
        check_recording(outcome, program, runtime, {**workloads.jit_settings(*MODES[mode]), **settings}, store)
        if store.exists():
            check_run(outcome, folder / "replay", "-base", jit, "-no-borrow", store)
            check_run(outcome, folder / "asmdiffs", "-base", jit, "-diff", rebuilt(jit, folder),
                      "-rebase", hex(REBASE), "-no-cache", store)
    except subprocess.TimeoutExpired as error:
        outcome.breaches.append(str(error))
    return outcome
