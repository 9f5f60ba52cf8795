"""The verdict line: it heads every output, and says "No diffs" only where everything was compared."""
import json
import re
import shlex

import pytest

import browser
import harness
import live_runs
import workloads
from known_sides import faulty
from test_report import summary_of, table_of

SOME = ["-c", "1-10"]


def verdict(folder, *arguments, expect):
    """The line, once the terminal, summary.md and the JSON have been seen to agree on it, from the results file too."""
    results = folder / "results.db"
    printed = harness.replay(*arguments, "-json", folder / "run.json", "-results", results, expect=expect).stdout
    line = printed.partition("\n")[0]
    assert next(iter(json.loads((folder / "run.json").read_text()).items())) == ("verdict", line)
    if "-shard" not in arguments:
        assert harness.replay("report", results, "-o", folder / "out", expect=expect).stdout.startswith(line + "\n")
        assert summary_of(folder / "out").splitlines()[1] == f"## {line}"
    return line


def totals_of(folder):
    return json.loads((folder / "run.json").read_text())


def both_faulty(folder, base, diff):
    return [*harness.fixture_side("base", "fault", FixtureFaults=base),
            "-jit2option", f"FixtureJit={harness.copy_of(workloads.jit(), folder)}",
            "-jit2option", f"FixtureFaults={diff}"]


def test_a_crashing_diff_side_leads_the_heading_and_the_tab(tmp_path):
    line = verdict(tmp_path, *faulty("2:segv,3:segv"), *SOME, harness.features(), expect=1)
    assert line == "Failed: 2 of 10 contexts, on the diff side. 0 of 8 compared contexts differ."
    with browser.Browser() as page:
        page.open(tmp_path / "out/index.html")
        assert page.texts("h1") == [line] and page.value("document.title") == line


@pytest.mark.parametrize("base, diff, sides", [
    ("2:assert", "none", "1 of 10 contexts, on the base side"),
    ("2:assert", "2:assert", "1 of 10 contexts, on both sides"),
    ("2:assert,3:assert", "3:assert,4:assert,5:assert,6:miss",
     "4 of 10 contexts, 2 on the diff side, 1 on the base side, 1 on both sides. Inconclusive: 1 of 10")])
def test_failures_name_their_sides(tmp_path, base, diff, sides):
    line = verdict(tmp_path, *both_faulty(tmp_path, base, diff), *SOME, harness.features(), expect=1)
    assert line.startswith(f"Failed: {sides}") and "No diffs" not in line


@pytest.mark.parametrize("verb, rest", [
    ([], "9 of 9 replayed contexts match the recording"), (["determinism"], "0 of 9 compared contexts differ"),
    (["tpdiff", "-jit2option", f"FixtureJit={workloads.jit('10.0.0')}"], "Instructions executed in the JIT for 9 ")])
def test_every_kind_of_run_has_the_line(tmp_path, verb, rest):
    for fault, code, start in [("assert", 1, "Failed: 1 of 10 "), ("miss", 3, "Inconclusive: 1 of 10 ")]:
        side = harness.fixture_side("base", "fault", FixtureFaults=f"2:{fault}")
        line = verdict(tmp_path, *verb, *side, *SOME, harness.features(), expect=code)
        assert line.startswith(start) and rest in line


def test_only_a_whole_comparison_says_no_diffs(tmp_path):
    job = [*faulty("none"), *SOME, harness.features()]
    assert verdict(tmp_path, *job, expect=0) == "No diffs in 10 compared contexts."
    assert verdict(tmp_path, *job, "-shard", "1/1", expect=0) == "No diffs in 10 compared contexts."
    assert verdict(tmp_path, *job, "-shard", "2/2", expect=0) == (
        "Incomplete: this is only shard 2 of 2. 0 of 5 compared contexts differ.")
    assert verdict(tmp_path, *job, harness.features("11.0.0"), expect=0) == (
        "Incomplete: left out 10 contexts of another release or target. 0 of 10 compared contexts differ.")
    assert verdict(tmp_path, *faulty("3:assert"), *job[-3:], "-p", "1", "-failureLimit", "1", expect=1) == (
        "Failed: 1 of 3 contexts, on the diff side. Incomplete: -failureLimit left 7 contexts untried. "
        "0 of 2 compared contexts differ.")


def test_a_context_that_both_sides_miss_counts_with_its_recorded_size(tmp_path):
    store = harness.features()
    sizes = [size for size, in live_runs.query(store, "SELECT code_size FROM contexts WHERE id <= 10 ORDER BY id")]
    line = verdict(tmp_path, *both_faulty(tmp_path, "1:miss,2:skip", "1:miss,2:skip"), *SOME, store, expect=3)
    share = sum(sizes[:2]) / sum(sizes)
    assert line.startswith(f"Inconclusive: 2 of 10 contexts missed or skipped, with {share:.2%} of the optimized")
    assert "name both sides in -with" in line and "AltJit" in line


def test_a_bolder_inliner_on_a_web_server_is_inconclusive(tmp_path):
    bolder = ["-jit2option", "JitExtDefaultPolicyMaxIL=100", "-jit2option", "JitExtDefaultPolicyMaxILProf=800"]
    result = harness.replay("-base", workloads.jit(), *bolder, harness.web_server(), "-details", tmp_path / "d.csv",
                            expect=None)
    sizes = dict(live_runs.query(harness.web_server(), "SELECT id, code_size FROM contexts"))
    optimized = [row for row in harness.read_rows(tmp_path / "d.csv") if row["MinOpts"] == "False"]
    missed = sum(sizes[int(row["Context"])] for row in optimized if "Miss" in (row["Base result"], row["Diff result"]))
    share = re.match(r"Inconclusive: [\d,]+ of [\d,]+ contexts missed, with ([\d.]+)% of the optimized code bytes\. .* "
                     r"Cure: record again, and name .* in -with\.\n", result.stdout)
    assert share, result.stdout
    expected = 100 * missed / sum(sizes[int(row["Context"])] for row in optimized)
    assert 5 < float(share[1]) == pytest.approx(expected, 0.01)
    cure = shlex.split(re.search("replay record -o new.db (.*) -- COMMAND", result.stdout)[1])
    assert cure[-1] == f"{workloads.jit()},JitExtDefaultPolicyMaxIL=100,JitExtDefaultPolicyMaxILProf=800"


def test_skipped_contexts_are_neither_clean_nor_matching(tmp_path):
    store = harness.shared("features-altjit", lambda _: workloads.program("features").with_settings(
        DOTNET_AltJit="*", DOTNET_AltJitName="libclrjit.so"))
    job = ["-base", workloads.jit(), "-jitoption", "force", "AltJit=", *SOME, store]
    for diff_side in ([], ["-diff", harness.copy_of(workloads.jit(), tmp_path), "-jit2option", "force", "AltJit="]):
        assert verdict(tmp_path, *job, *diff_side, expect=3).startswith(
            "Nothing was compared. Inconclusive: 10 of 10 contexts skipped, with 100.00% of the optimized code bytes.")
        totals = totals_of(tmp_path)
        assert [totals[name] for name in ("skipped", "compared", "matching", "not_matching")] == [10, 0, 0, 0]
    assert {row["Matches recording"] for row in harness.rows(tmp_path, *job, expect=3)} == {""}


def test_a_method_that_the_jit_rejects_is_counted_and_its_code_named(tmp_path):
    store, jit = tmp_path / "arm.db", workloads.cross_jit("linux-arm")
    harness.record(store, workloads.crossgen2("linux-arm", tmp_path / "in", [workloads.assembly("rejected")],
                                              "--parallelism", "1"), expect=None)
    for diff_side in ([], ["-diff", harness.copy_of(jit, tmp_path)]):
        printed = harness.replay("-base", jit, *diff_side, store).stdout
        assert printed.partition("\n")[0].endswith("; 1 made no code (the JIT rejected 1).")
        code = re.search(r"Contexts without code\n +1  (CORJIT_\w+), such as #\d+", printed)[1]
    line = verdict(tmp_path, "-base", jit, *diff_side, "-name", "*Shift*", store, "-details", tmp_path / "d.csv",
                   expect=0)
    assert "No diffs" not in line and totals_of(tmp_path)["rejected"] == 1
    assert table_of(summary_of(tmp_path / "out"), "Contexts without code")[0][:2] == ["1", code]
    assert [row["No code"] for row in harness.read_rows(tmp_path / "d.csv")] == [code]


def test_no_row_shows_what_the_jit_did_not_measure(tmp_path):
    job = ["-base", workloads.jit("11.0.0"), "-c", "1-30", harness.features("11.0.0"), "-report", tmp_path]
    for diff_side, code in (([], 0), (["-jit2option", "JitEnablePhysicalPromotion=0"], 2)):
        printed = harness.replay(*job, *diff_side, expect=code).stdout
        metrics = {row[0]: row[1:3] for row in table_of(summary_of(tmp_path), "Metrics")[6:]}
        assert "BytesAllocated" in metrics and "PerfScore" not in printed + summary_of(tmp_path)
        assert all(set(values) != {"0"} for values in metrics.values())
