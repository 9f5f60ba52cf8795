"""Instructions executed inside each JIT."""
import json
import sqlite3

import harness
import workloads


def tpdiff(folder, *arguments, expect=0):
    result = harness.replay("tpdiff", *arguments, harness.features(tiered=True), "-json", folder / "s.json",
                            expect=expect)
    return json.loads((folder / "s.json").read_text()), result.stdout


def close(first, second):
    return first > 0 and abs(second - first) < first / 10000


def test_a_jit_and_its_copy_agree_whatever_the_workers_and_shards(tmp_path):
    sides = ["-base", workloads.jit(), "-diff", harness.copy_of(workloads.jit(), tmp_path)]
    whole, _ = tpdiff(tmp_path, *sides, "-p", "1")
    counts = whole["instructions"]
    assert close(counts["base"], counts["diff"]) and whole["min_opts"]["instructions"]["base"] > 0
    assert counts["base"] == sum(whole[tiers]["instructions"]["base"] for tiers in ("min_opts", "full_opts"))
    for index in (1, 2):
        tpdiff(tmp_path, *sides, "-p", "2", "-shard", f"{index}/2", "-results", tmp_path / f"{index}.db")
    printed = harness.replay("report", tmp_path / "1.db", tmp_path / "2.db", "-json", tmp_path / "s.json").stdout
    assert close(counts["base"], json.loads((tmp_path / "s.json").read_text())["instructions"]["base"])
    assert "Instructions executed" in printed


def test_an_option_shows_where_it_applies(tmp_path):
    summary, printed = tpdiff(tmp_path, "-base", workloads.jit(), "-jit2option", "JitEnablePhysicalPromotion=0",
                              "-no-borrow", "-details", tmp_path / "d.csv", "-report", tmp_path / "out", expect=None)
    assert f"{summary['instructions']['base']:,}" in (tmp_path / "out/summary.md").read_text()
    assert summary["exit_code"] in (0, 3) and summary["differing"] > 0
    assert close(*summary["min_opts"]["instructions"].values())
    assert not close(*summary["full_opts"]["instructions"].values())
    assert summary["functions"][0]["name"] in printed
    rows = [row for row in harness.read_rows(tmp_path / "d.csv") if row["Diff result"] == "Success"]
    assert sum(int(row["Diff instructions"]) for row in rows) == summary["instructions"]["diff"]


def test_functions_add_up_to_the_contexts_that_both_compiled_despite_a_crash(tmp_path):
    sides = [*harness.fixture_side("base", "fault", real=workloads.jit()), "-jit2option",
             f"FixtureJit={harness.copy_of(workloads.jit(), tmp_path)}", "-jit2option", "FixtureFaults=5:segv,7:miss"]
    summary, _ = tpdiff(tmp_path, *sides, "-c", "1-10", "-p", "1", "-results", tmp_path / "r.db", expect=1)
    assert (summary["compared"], summary["failed"], summary["missed"]) == (8, 1, 1)
    database = sqlite3.connect(tmp_path / "r.db")
    sums = database.execute("SELECT sum(base), sum(diff) FROM functions").fetchone()
    names = {name for name, in database.execute("SELECT name FROM functions")}
    database.close()
    assert sums == tuple(summary["instructions"].values()) and "wrapped_compile" in names


def test_one_side_is_refused():
    assert "two sides" in harness.replay("tpdiff", "-base", workloads.jit(), harness.features(), expect=255).stderr
