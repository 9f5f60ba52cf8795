"""Runs that are weighed by a profile: real ones from perf, and traces with known samples."""
import re

import pytest

import browser
import harness
import profiling
import workloads
from test_report import summary_of, table_of

NO_ALIGNING = ["-base", workloads.jit(), "-jit2option", "JitAlignLoops=0"]


@pytest.fixture(scope="module")
def spun(tmp_path_factory):
    """A parent and a child that spins, recorded and sampled with call chains. Gives perf report's counts too."""
    folder = tmp_path_factory.mktemp("spun")
    child = workloads.program("modes", "spin", 250)
    command = profiling.with_perf_map(workloads.program("modes", "child", *child.arguments))
    trace = profiling.record(folder, profiling.recorded(command, folder / "spin.db"), "-g", "-F", 2000)
    return folder / "spin.db", trace, profiling.perf_report(folder)


@pytest.fixture(scope="module")
def hot(spun):
    """The hot method's address, and the perf map that has it."""
    line = next(line for path in spun[1].parent.glob("perf-*.map") for line in path.read_text().splitlines()
                if "HotSpin" in line)
    start = int(line.split()[0], 16)
    return start, next(path for path in spun[1].parent.glob("perf-*.map") if line in path.read_text())


def trace_of(folder, hot, offsets):
    """Samples of the child at offsets in its hot method."""
    process = re.search(r"\d+", hot[1].name)[0]
    path = folder / "made.txt"
    path.write_text("".join(f"dotnet {process}/{process} {hot[0] + offset:16x}\n" for offset in offsets))
    return path


def instructions(store):
    """The hot method's offsets in the base, of the instructions that stay and of the padding that goes."""
    output = harness.replay(*NO_ALIGNING, "-name", "*HotSpin*", store, expect=2).stdout
    return [[int(offset, 16) for offset in re.findall(pattern, output, re.M)]
            for pattern in (r"^  (\w{4}) \w{4}  ", r"^- (\w{4}) +nop")]


@pytest.mark.parametrize("by_map", [False, True])
def test_each_methods_samples_are_those_of_perf_report(spun, tmp_path, by_map):
    store, trace, expected = spun
    maps = list(trace.parent.glob("perf-*.map"))
    options = [word for path in maps for word in ("-perf-map", path)] if by_map else []
    output, totals, rows = profiling.run(tmp_path, *NO_ALIGNING, "-profile", trace, *options, store, expect=2)
    assert len(maps) == 2 and expected["Program:HotSpin"] > 0
    assert profiling.samples_by_method(rows) == expected
    assert totals["hottest"][0]["name"] == profiling.HOT
    assert re.search(r"^Diff of #\d+  (.*)", output, re.M)[1] == profiling.HOT
    assert totals["profile"]["attributed"] == sum(expected.values())
    assert totals["profile"]["samples"] == trace.read_text().count(" cpu-clock")
    assert (totals["profile"]["matched_map_lines"] > 0) == by_map


def test_call_chains_under_write_xor_execute_give_the_callers(tmp_path):
    store = tmp_path / "spin.db"
    trace = profiling.record(tmp_path, profiling.recorded(workloads.program("modes", "spin", 200), store), "-g")
    assert "doublemapper" in trace.read_text()
    harness.replay(*NO_ALIGNING, "-profile", "-", "-report", tmp_path / "out", store, input=trace.read_text(), expect=2)
    summary = summary_of(tmp_path / "out")
    assert table_of(summary, "Hottest diffs")[0][-1] == profiling.HOT
    method, callers = table_of(summary, "Callers of hot diffs")[0][-2:]
    assert method == profiling.HOT and callers.endswith("Program:Main")


def test_samples_are_put_on_the_instructions_of_both_sides(spun, hot, tmp_path):
    same, padding = instructions(spun[0])
    trace = trace_of(tmp_path, hot, [same[-1]] * 6 + [padding[0]] * 3 + [1 << 40])
    output, totals, _ = profiling.run(tmp_path, *NO_ALIGNING, "-profile", trace, "-report", tmp_path / "out", spun[0],
                                      expect=2)
    assert [totals[key] for key in ("samples_in_diffs", "samples_on_changes", "samples_unmapped")] == [9, 3, 0]
    assert re.search(r"1 +10.00%  Samples unattributed", output) and re.search(r"^- .* nop .*; 3 samples", output, re.M)
    summary = summary_of(tmp_path / "out")
    assert "Of 10 samples, 90.00% are in changed methods and 30.00% on changed instructions." in summary
    assert re.search("### Examples.*?<summary>(.*?)</summary>", summary, re.S)[1].startswith("9 samples, ")
    with browser.Browser() as page:
        page.open(tmp_path / "out/index.html")
        page.picked()
        assert page.column("Method")[0] == profiling.HOT and page.column("On changes")[0] == "3"
        assert [text for text in page.texts(".heat") if text] == ["3", "6", "6"]
        offsets = [int(text, 16) for text in page.texts(".heat[style] + .offset")]
        assert offsets[:2] == [padding[0], same[-1]] and offsets[2] < same[-1]


def test_instruction_heat_needs_the_code_that_ran(spun, hot, tmp_path):
    trace = trace_of(tmp_path, hot, [0, 0])
    jit, unaligned = workloads.jit(), ["-jitoption", "JitAlignLoops=0"]
    output, totals, _ = profiling.run(tmp_path, "-base", jit, *unaligned, "-jit2option", "JitAlignLoops=0",
                                      "-jit2option", "RichDebugInfo=1", "-profile", trace, spun[0], expect=2)
    assert totals["samples_in_diffs"] == totals["samples_unmapped"] == 2
    assert totals["hottest"][0]["samples_on_changes"] is None and "instruction heat is unknown" in output
    _, totals, _ = profiling.run(tmp_path, "-base", jit, *unaligned, "-jit2option", "RichDebugInfo=1", "-profile",
                                 trace, spun[0], expect=2)
    assert (totals["samples_in_diffs"], totals["samples_unmapped"]) == (2, 0)


def test_branch_stacks_give_runs_and_count_invalid_ranges(spun, hot, tmp_path):
    same, _ = instructions(spun[0])
    first, last = hot[0] + same[4], hot[0] + same[6]
    trace = tmp_path / "stacks.txt"
    trace.write_text(f" {first:x}" + f" {last:#x}/{first:#x}/P/-/-/0 " * 8 + "\n"
                     f" {last:x} {first:#x}/{last:#x}/P/-/-/0  {first:#x}/{last:#x}/P/-/-/0\n")
    output, totals, _ = profiling.run(tmp_path, *NO_ALIGNING, "-name", "*HotSpin*", "-profile", trace, "-perf-map",
                                      hot[1], spun[0], expect=2)
    assert (totals["profile"]["ranges"], totals["profile"]["invalid_ranges"]) == (7, 1)
    assert [int(offset, 16) for offset in re.findall(r"^  (\w{4}) .* 7 runs", output, re.M)] == same[4:7]
    assert re.search("1 +12.50%  Invalid ranges", output)


def test_unmatched_lines_of_a_perf_map_are_counted(spun, hot, tmp_path):
    longer = tmp_path / hot[1].name
    longer.write_text(hot[1].read_text() + "0x1000 10 void [Other] Other::Unknown()[Optimized]\n")
    runs = [profiling.run(tmp_path, "-base", workloads.jit(), "-profile", spun[1], "-perf-map", path, spun[0])
            for path in (hot[1], longer)]
    counts = [int(re.search(r"(\d+) +\S+%  Perf map lines that match no", output)[1]) for output, _, _ in runs]
    assert counts[1] == counts[0] + 1
    assert re.search(r"Hottest methods.*\n.*  (.*)", runs[0][0])[1] == profiling.HOT


def test_shards_give_the_single_runs_report(spun, hot, tmp_path):
    arguments = [*NO_ALIGNING, "-no-cache", spun[0], "-profile"]
    output, totals, rows = profiling.run(tmp_path, *arguments, spun[1], "-report", tmp_path / "one", expect=2)
    shards = [tmp_path / f"{i}.db" for i in (1, 2)]
    for i, path in enumerate(shards):
        harness.replay(*arguments, spun[1], "-shard", f"{i + 1}/2", "-results", path, expect=None)
    merged = profiling.run(tmp_path, "report", *shards, "-o", tmp_path / "merged", expect=2)
    assert merged == (output, {**totals, "command": merged[1]["command"]}, rows)
    assert summary_of(tmp_path / "merged") == summary_of(tmp_path / "one")
    harness.replay(*arguments, trace_of(tmp_path, hot, [0]), "-shard", "2/2", "-results", shards[1], expect=None)
    assert "differ in their profile" in harness.replay("report", *shards, expect=255).stderr


def test_samples_go_to_the_collection_that_ran(spun, tmp_path):
    _, totals, rows = profiling.run(tmp_path, *NO_ALIGNING, "-profile", spun[1], harness.features(), spun[0], expect=2)
    assert profiling.samples_by_method(rows) == spun[2] and totals["hottest"][0]["collection"] == 1


def test_bad_profiles_are_refused_by_name(spun, hot, tmp_path):
    damaged = trace_of(tmp_path, hot, [0, 1])
    damaged.write_text(damaged.read_text() + "     7f00zz001010\n")
    foreign = tmp_path / "perf-1.map"
    foreign.write_text("0x1000 10 void [Other] Other::Unknown()[Optimized]\n")
    for options, message in [(["-profile", damaged], "made.txt:3: "),
                             (["-profile", spun[1].parent / "perf.data"], "perf script --show-mmap-events -F +pid"),
                             (["-profile", tmp_path / "none"], "cannot read"),
                             (["-profile", damaged, "-details", damaged], "is one of the inputs"),
                             (["-perf-map", hot[1]], "name one with -profile"),
                             (["-profile", spun[1], "-perf-map", foreign], "no method of the perf maps")]:
        result = harness.replay("-base", workloads.jit(), *options, spun[0], expect=255)
        assert message in result.stderr and result.stderr.count("\n") == 1


def test_ranges_of_a_real_execution_are_those_of_llvm_profgen(tmp_path):
    stacks, ours = profiling.ranges_of_steps("-inside", build=workloads.RELEASE_BUILD)
    assert len(ours) > 3 and ours == profiling.ranges_of_llvm_profgen(tmp_path, stacks, workloads.RELEASE_BUILD)
