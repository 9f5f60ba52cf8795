"""tpdiff on the C# compiler: a JIT against its copy with one worker and with two, and then a changed option."""
import json
import tempfile
from pathlib import Path

import harness
import workloads


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        harness.record(folder / "mch.db", workloads.csc(folder / "out.dll"), binary=harness.RELEASE_REPLAY)
        copy = ["-diff", harness.copy_of(workloads.jit(), folder)]
        for title, options in [("a copy, 1 worker", [*copy, "-p", "1"]), ("a copy, 2 workers", [*copy, "-p", "2"]),
                               ("JitEnablePhysicalPromotion=0", ["-jit2option", "JitEnablePhysicalPromotion=0"])]:
            harness.replay("tpdiff", "-base", workloads.jit(), *options, *arguments, folder / "mch.db",
                           "-json", folder / "s.json", expect=None, binary=harness.RELEASE_REPLAY)
            summary = json.loads((folder / "s.json").read_text())
            base, diff = summary["instructions"].values()
            print(f"{title:30} {summary['compared']} contexts: {base} -> {diff} ({100 * (diff - base) / base:+.5f}%)")
            (folder / "s.json").unlink()
