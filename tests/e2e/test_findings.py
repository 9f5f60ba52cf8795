"""Debug findings and inlinees, as a run gives them."""
import re

import pytest

import browser
import harness
import profiling
import workloads
from test_report import summary_of, table_of

SOME = ["-c", "1-150"]


def collection(target):
    if target == "live":
        return harness.features(tiered=True), workloads.jit()
    return harness.crossgen2(target), workloads.cross_jit(target)


def long_calls(side, by_block):
    """A JIT that lengthens calls, and moves the ranges in `by_block` wrongly."""
    store, jit = collection("linux-x64")
    return [*(["-base", jit] if side == "diff" else []),
            *harness.fixture_side(side, "long_calls", jit, FixtureByBlock=by_block), *SOME, store]


def findings_of(totals):
    return totals["invalid_debug_ranges"] + totals["slipped_debug_edges"]


@pytest.mark.parametrize("target", ["live", *workloads.CROSS_JITS])
def test_a_real_jit_has_no_finding_alone_or_against_its_copy(tmp_path, target):
    store, jit = collection(target)
    for options in ([], ["-diff", harness.copy_of(jit, tmp_path), "-rebase", 17 << 20]):
        _, totals, rows = profiling.run(tmp_path, "-base", jit, *options, "-check-debug", "-c", "1-80", store)
        assert totals["debug_edges_checked"] > 500 and not findings_of(totals) + totals["debug_edges_not_checked"]
        assert {row["Debug findings"] for row in rows} == {"0"} and "Samples" not in rows[0]


def test_right_ranges_are_clean_and_wrong_ones_fail_a_single_jit(tmp_path):
    assert profiling.run(tmp_path, *long_calls("base", "boundaries"))[1]["debug_edges_checked"] == 0
    assert profiling.run(tmp_path, *long_calls("base", "none"), "-check-debug")[1]["debug_edges_checked"] > 1000
    output, totals, rows = profiling.run(tmp_path, *long_calls("base", "boundaries"), "-check-debug", "-f",
                                         tmp_path / "f.mcl", "-report", tmp_path / "out", expect=1)
    found = [row["Context"] for row in rows if row["Debug findings"] != "0"]
    assert found == (tmp_path / "f.mcl").read_text().split() and len(found) == totals["with_debug_findings"] > 10
    assert re.search(r"^First debug finding of #\d+ .*\nthe boundary of .* lies inside an instruction", output, re.M)
    command = re.search(r"### Debug findings.*?```sh\nreplay (.*?)\n", summary_of(tmp_path / "out"), re.S)[1]
    workloads.Command(["sh", "-c", f'"$0" {command}', harness.REPLAY], {}).run(1)
    with browser.Browser() as page:
        page.open(tmp_path / "out/index.html", f"#{found[3]}")
        assert page.picked() == found[3] and set(page.column("Kind")) == {"debug ranges"}
        assert any("lies inside an instruction" in text for text in page.texts("#listing div"))


def test_ranges_that_moved_with_longer_calls_are_clean(tmp_path):
    _, totals, _ = profiling.run(tmp_path, *long_calls("diff", "none"), "-check-debug", expect=2)
    assert totals["differing"] > 50 and findings_of(totals) == 0
    assert totals["debug_edges_checked"] > 20 * totals["debug_edges_not_checked"]


@pytest.mark.parametrize("ranges, name, options, code", [
    ("boundaries", "the boundary of ", [], 2),
    ("variables", "the (start|end) of ", [], 2),
    ("scopes", "the inline scope at IL_", ["-jitoption", "RichDebugInfo=1", "-jit2option", "RichDebugInfo=1"], 2),
    ("scopes", "the inline scope at IL_", ["-check-debug"], 1),
])
def test_ranges_shifted_by_block_offset_are_named(tmp_path, ranges, name, options, code):
    output, totals, rows = profiling.run(tmp_path, *long_calls("diff", ranges), *options, expect=code)
    assert totals["with_debug_findings"] > totals["differing"] // 3 and totals["slipped_debug_edges"]
    assert sum(int(row["Debug findings"]) for row in rows) == findings_of(totals)
    assert all(re.match(name, finding["first"]) for finding in totals["debug_findings"])
    assert re.search(rf"^First debug finding.*\n{name}.*\n(.+\n)*- \w{{4}} +call .*\n\+ +\w{{4}}  call ", output, re.M)


def test_findings_are_the_same_with_a_report_and_from_shards(tmp_path):
    arguments = [*long_calls("diff", "boundaries,scopes"), "-no-cache"]
    output, totals, rows = profiling.run(tmp_path, *arguments, expect=2)
    shards = [tmp_path / f"{i}.db" for i in (1, 2)]
    for i, path in enumerate(shards):
        harness.replay(*arguments, "-shard", f"{i + 1}/2", "-results", path, expect=None)
    merged = profiling.run(tmp_path, "report", *shards, "-o", tmp_path / "out", expect=2)
    assert merged == (output, {**totals, "command": merged[1]["command"]}, rows)
    first = totals["debug_findings"][0]
    assert table_of(summary_of(tmp_path / "out"), "Debug findings")[0][1::2] == [str(first["context"]), first["first"]]


def test_real_diffs_have_few_findings_and_no_invalid_range(tmp_path):
    _, totals, _ = profiling.run(tmp_path, "-base", workloads.jit(), *profiling.OPTIONS, "-check-debug",
                                 harness.features(ready_to_run=False), "-c", "1-500", expect=2)
    assert totals["differing"] > 50 and totals["with_debug_findings"] <= totals["differing"] // 15


def test_inlinees_are_charged_without_rich_mappings_in_the_run(tmp_path):
    store, jit = collection("linux-x64")
    arguments = ["-base", jit, *harness.fixture_side("diff", "long_calls", jit, FixtureByBlock="none"), store]
    output = harness.replay(*arguments, "-name", "Library.Samples:Piles*", "-report", tmp_path, expect=2).stdout
    charged = table_of(summary_of(tmp_path), "Inlinees by bytes")
    assert charged and [int(row[0]) for row in charged] == sorted((int(row[1]) for row in charged), reverse=True)
    for _, gained, lost, _, inlinee in charged:
        assert lost == "0"
        assert 0 < len(re.findall(rf"^\+ .* call .* IL_\w+ of {re.escape(inlinee)}$", output, re.M)) <= int(gained)
    assert "inline" not in output.split("\ndebug:")[1]
