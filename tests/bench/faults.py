"""Kills the verbs that write, fills the disk under them, and damages collections. Any breach ends it with a traceback.

    ./dev bench faults [PART...]

The parts are kill, disk, together and damage; the default is all. `disk` mounts small file systems in a namespace of
its own, so it needs `unshare -rm` to work.
"""
import random
import tempfile
from pathlib import Path

import store_faults as faults

KILLS = {"record": 80, "merge": 80, "minimize": 40}
SEED = 1


def report(title, function, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        result = function(Path(folder), *arguments)
    text = result if isinstance(result, str) else "\n".join(f"{what}: {count}" for what, count in result.items())
    print(title, *(f"  {line}" for line in text.splitlines()), sep="\n", flush=True)


def main(arguments):
    parts, generator = arguments or ["kill", "disk", "together", "damage"], random.Random(SEED)
    for name in faults.WRITERS:
        if "kill" in parts:
            report(f"Killing {name}", faults.kill, name, KILLS[name], generator)
        if "disk" in parts:
            report(f"A full disk under {name}", faults.fill_disk, name, 20, generator, faults.on_small_disk)
    if "together" in parts:
        report("Six recordings at once", faults.record_at_once, 6)
    if "damage" in parts:
        report("Damage, in one process", faults.damage_in_one_process, 10000, SEED)
        report("Damage, under the verbs", faults.damage_under_the_verbs, 200, generator)
    return 0
