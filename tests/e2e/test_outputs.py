"""The summary, -json, -details and -f."""
import json
import os
import sqlite3

import harness
import workloads
from known_sides import faulty, one_of_each

METRICS = ["ActualCodeBytes", "ColdCodeBytes", "ReadOnlyDataBytes", "GCInfoBytes", "EHClauseCount", "InlineCount"]


def test_every_output_counts_what_was_not_compared(tmp_path):
    stores = [harness.features(), harness.features("11.0.0")]
    result = harness.replay(*one_of_each(tmp_path), "-c", "1-10", *stores, "-json", tmp_path / "s.json",
                            "-details", tmp_path / "d.csv", expect=1)
    assert result.stdout.startswith("Compared 6, differing 1, missed 1, failed 2, skipped 1\nLeft out: 10 contexts")
    assert "mch.db#2  [gc]" in result.stdout and "Loaded" not in result.stdout
    summary, rows = json.loads((tmp_path / "s.json").read_text()), harness.read_rows(tmp_path / "d.csv")
    expected = {"taken": 10, "compared": 6, "differing": 1, "missed": 1, "failed": 2, "skipped": 1, "unfit": 10,
                "complete": True, "exit_code": 1, "kind": "asmdiffs"}
    assert {name: summary[name] for name in expected} == expected
    assert [(part["compared"], part["unfit"]) for part in summary["collections"]] == [(6, 0), (0, 10)]
    assert [(item["context"], item["result"]) for item in summary["problems"]] == [
        (3, "Error"), (5, "Error"), (4, "Miss")]
    assert summary["metrics"]["ActualCodeBytes"]["base"] == sum(
        int(row["Base ActualCodeBytes"]) for row in rows if row["Diff result"] == "Success")
    assert {row["Collection"] for row in rows} == {str(stores[0])}


def test_columns_start_as_superpmis(tmp_path):
    job = ["-c", "1", harness.features()]
    first = ["Context", "Context size", "Method full name", "Tier name"]
    columns = list(harness.rows(tmp_path, "-base", workloads.jit(), *job)[0])
    assert columns[:17] == [*first, "Result", "MinOpts", "Instructions", *METRICS, "Context hash", "Matches recording",
                            "Failure", "Borrowed answers"]
    columns = list(harness.rows(tmp_path, *faulty(""), *job)[0])
    assert columns[:12] == [*first, "Base result", "Diff result", "MinOpts", "Has diff", "Base instructions",
                            "Diff instructions", "Base ActualCodeBytes", "Diff ActualCodeBytes"]
    assert "Collection" not in columns


def test_reported_metrics_are_columns_that_add_up_to_the_totals(tmp_path):
    job = ["-base", workloads.jit("11.0.0"), "-jit2option", "JitEnablePhysicalPromotion=0", harness.features("11.0.0")]
    result = harness.replay(*job, "-json", tmp_path / "s.json", "-details", tmp_path / "d.csv", expect=2)
    totals = json.loads((tmp_path / "s.json").read_text())["reported_metrics"]
    rows = [row for row in harness.read_rows(tmp_path / "d.csv") if row["Diff result"] == "Success"]
    for name in ("BytesAllocated", "CseCount", "PhysicallyPromotedFields"):
        assert totals[name] == {side: sum(int(row[f"{side.title()} {name}"]) for row in rows)
                                for side in ("base", "diff")}
    assert totals["PhysicallyPromotedFields"]["base"] > totals["PhysicallyPromotedFields"]["diff"] == 0
    assert "PhysicallyPromotedFields" in result.stdout
    titles = (tmp_path / "d.csv").read_text().split("\n")[0].split(",")
    assert len(set(titles)) == len(titles)


def test_counts_and_top_changes_fit_100_columns():
    stores = [harness.features(), harness.features(tiered=True)]
    printed = harness.replay(*faulty("*:diff"), *stores, expect=2).stdout
    before, changes = printed.split("Top changes")
    lines = [*before.splitlines(), *changes.splitlines()[:11]]
    assert max(map(len, lines)) <= 100 and sum("#" in line for line in lines) == 10


def test_lists_of_contexts(tmp_path):
    job = [*faulty("2:diff,3:segv,4:miss"), "-c", "1-5", harness.features(), "-f", tmp_path / "f.mcl"]
    harness.replay(*job, expect=1)
    assert (tmp_path / "f.mcl").read_text() == "2\n3\n4\n"
    harness.replay(*job, "-diffMCList", tmp_path / "d.mcl", expect=1)
    assert ((tmp_path / "f.mcl").read_text(), (tmp_path / "d.mcl").read_text()) == ("3\n4\n", "2\n")


def test_an_output_that_cannot_be_written_leaves_none(tmp_path):
    job = ["-base", workloads.jit(), "-c", "1", harness.features(), "-details", tmp_path / "d.csv"]
    for more, message in [(["-results", tmp_path / "no/r.db"], "cannot write"),
                          (["-results", "/dev/null"], "not a regular file"),
                          (["-results", tmp_path / "d.csv"], "two outputs"),
                          (["-json", tmp_path / "d.csv"], "two outputs"),
                          (["-results", tmp_path / "r.db", "-json", "/dev/full"], "No space"),
                          ([harness.features(tiered=True), "-f", tmp_path / "f.mcl"], "one collection")]:
        assert message in harness.replay(*job, *more, expect=255).stderr
        assert os.listdir(tmp_path) == []


def test_awkward_names_stay_text(tmp_path):
    store = harness.shared("names", lambda _: workloads.program("modes", "names"))
    results = tmp_path / "r.db"
    harness.replay(*faulty("*:diff"), store, "-results", results, expect=2)
    database = sqlite3.connect(results, isolation_level=None)
    database.execute("UPDATE rows SET name = CAST(? AS TEXT) WHERE context = 1", [b"=cmd|\xff\x1b[2J\n\"x\""])
    names = [name for name, in database.execute("SELECT name FROM rows WHERE context > 1 ORDER BY context")]
    database.close()
    for part in ("<script>", 'say "hi"', "a|b|c", "=1+2", "$(echo x)", "back\\slash %s", "\u4e16\u754c"):
        assert any(part in name for name in names)
    printed = harness.replay("report", results, "-details", tmp_path / "d.csv", "-json", tmp_path / "s.json",
                             expect=2).stdout
    spelled = '=cmd|\\xFF\\x1B[2J\\x0A"x"'
    assert spelled in printed and "\x1b" not in printed
    assert [row["Method full name"] for row in harness.read_rows(tmp_path / "d.csv")] == [
        "'" + spelled, *("'" * name.startswith("=") + name for name in names)]
    text = (tmp_path / "s.json").read_text(encoding="utf-8")
    assert "<script" not in text
    assert [change["name"] for change in json.loads(text)["top_changes"]] == ['=cmd|\\xFF\x1b[2J\n"x"', *names]
