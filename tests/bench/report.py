"""Times a report of many real diffs, and its page in Chromium.

    ./dev bench report [DIFFS...]

By default, 5,000 and then 50,000 diffs. They are methods of the C# compiler under options that turn optimizations off;
copies of the collection make up the number. The report's cost is a run with -report less the same run without it, so
it includes the JITs' further compiles for the .dasm files.
"""
import shutil
import sys
import tempfile
import time
from pathlib import Path

import browser
import harness
import measure
import workloads

OPTIONS = ("JitEnableCrossBlockLocalAssertionProp=0", "JitEnablePhysicalPromotion=0", "JitEnableHeadTailMerge=0",
           "JitEnableStrengthReduction=0", "JitAlignLoops=0", "JitEnregStructLocals=0", "FastTailCalls=0")
SIDES = ["-no-cache", *(word for option in OPTIONS for word in ("-jit2option", option))]


def time_page(page):
    with browser.Browser() as chromium:
        steps = {"open": lambda: chromium.open(page), "sort by name": lambda: chromium.click("#heads button", "Method"),
                 "next method": lambda: chromium.press("j"), "last method": lambda: chromium.press("Escape", "End"),
                 "group": lambda: chromium.press("g"), "filter, a key": lambda: chromium.press("/", "x")}
        for name, step in steps.items():
            start = time.monotonic()
            step()
            chromium.picked()
            print(f"  page, {name}: {time.monotonic() - start:.2f} s")


def time_report(count, store, differing, folder):
    copies = -(-count // len(differing))
    stores = [shutil.copy(store, folder / f"copy{i}.db") for i in range(copies)]
    each = -(-count // copies)
    (folder / "diffs.mcl").write_text("".join(f"{differing[i * len(differing) // each]}\n" for i in range(each)))
    run = ["-base", workloads.jit(), *SIDES, "-c", folder / "diffs.mcl", *stores]
    report = folder / f"report-{count}"
    plain, reported = (measure.once(harness.command(*run, *more, binary=harness.RELEASE_REPLAY), (2,))
                       for more in ([], ["-report", report]))
    sizes = [(report / name).stat().st_size for name in ("summary.md", "index.html")]
    print(f"{len(list((report / 'diff').rglob('*.dasm'))):,} diffs: the compiles take {plain.wall:.1f} s, and the "
          f"report {reported.wall - plain.wall:.1f} s more ({reported.cpu - plain.cpu:.1f} s of CPU)\n"
          f"  largest process {reported.megabytes:.0f} MB, summary.md {sizes[0]:,} bytes, "
          f"index.html {sizes[1] / 1e6:.1f} MB")
    time_page(report / "index.html")


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = folder / "csc.db"
        harness.record(store, workloads.csc(folder / "out.dll"), binary=harness.RELEASE_REPLAY)
        rows = harness.rows(folder, "-base", workloads.jit(), *SIDES, store, expect=2, binary=harness.RELEASE_REPLAY)
        differing = [row["Context"] for row in rows if row["Diff reason"].startswith("code")]
        for count in map(int, arguments or (5000, 50000)):
            time_report(count, store, differing, folder)


if __name__ == "__main__":
    main(sys.argv[1:])
