"""The summary, -json, -details, -f and -results: what they hold, where they go, and who can read them."""
import contextlib
import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

import harness
import workloads
from known_sides import faulty, one_of_each

METRICS = ["ActualCodeBytes", "ColdCodeBytes", "ReadOnlyDataBytes", "GCInfoBytes", "EHClauseCount", "InlineCount"]
FORMAT_1 = workloads.ROOT / "tests/fixtures/formats/results-1"


def test_every_output_counts_what_was_not_compared(tmp_path):
    stores = [harness.features(), harness.features("11.0.0")]
    result = harness.replay(*one_of_each(tmp_path), "-c", "1-10", *stores, "-json", tmp_path / "s.json",
                            "-details", tmp_path / "d.csv", expect=1)
    assert result.stdout.partition("\n")[2].startswith(
        "Compared 6, differing 1, missed 1, failed 2, skipped 1\nLeft out: 10 contexts")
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


@pytest.mark.parametrize("option", ["-details", "-json", "-f", "-diffMCList", "-results", "-report"])
def test_a_dash_is_the_standard_output_and_nothing_else_goes_there(tmp_path, option):
    job = [*faulty("2:diff,3:print"), "-no-cache", "-c", "1-3", harness.features(), "-v", "a", option]
    command, named = harness.command(*job, "-"), tmp_path / "named"
    result = command.run(2, text=False, cwd=tmp_path)
    assert os.listdir(tmp_path) == [] and b"ISSUE: <ASM_DIFF>" in result.stderr and b"\nCompared 3," in result.stderr
    if option == "-results":
        named.write_bytes(result.stdout)
        assert harness.replay("report", named, "-f", "-", expect=2).stdout == "2\n"
    else:
        harness.replay(*job, named, expect=2)
        expected = (named / "summary.md" if option == "-report" else named).read_bytes()
        assert result.stdout == expected.replace(os.fsencode(named), b"-")


def test_a_log_and_a_jits_listings_take_a_dash_too(tmp_path):
    job = ["-base", workloads.jit(), "-c", "1", harness.features()]
    lines = harness.replay(*job, "-w", "-", cwd=tmp_path).stdout.splitlines()
    assert sum(line.startswith("Replayed 1,") for line in lines) == 1 and lines[-1].startswith("Loaded 1 ")
    result = harness.replay(*job, "-jitoption", "JitDisasm=*", "-jitoption", "JitStdOutFile=-", cwd=tmp_path)
    assert "; Assembly listing" in result.stdout and "Replayed" not in result.stdout and "Replayed" in result.stderr
    for pair in (["-json", "-", "-details", "/dev/stdout"], ["-json", "-", "-w", "-"], ["-json", "a", "-f", "./a"]):
        assert "two outputs" in harness.replay(*job, *pair, expect=255, cwd=tmp_path).stderr
    assert os.listdir(tmp_path) == []


def modes_in(folder):
    """Of the files, and of the folders."""
    return [{path.stat().st_mode & 0o777 for path in folder.rglob("*") if path.is_dir() == is_folder}
            for is_folder in (False, True)]


def write_everything(folder, *stores):
    folder.mkdir(exist_ok=True)
    harness.replay(*faulty("2:diff,3:print"), "-c", "1-3", *stores, "-report", "report", "-details", "d.csv", "-json",
                   "s.json", "-w", "log", "-jit2option", "JitStdOutFile=printed",
                   *(["-f", "f.mcl", "-diffMCList", "d.mcl"] if len(stores) == 1 else []),
                   expect=2, cwd=folder, umask=0o022)
    return modes_in(folder)


def test_no_output_is_more_readable_than_its_collections(tmp_path):
    public, private = (Path(shutil.copy(harness.features(), tmp_path / name)) for name in ("public.db", "private.db"))
    public.chmod(0o644)
    private.chmod(0o600)
    assert write_everything(tmp_path / "both", public, private) == [{0o600}, {0o700}]
    assert write_everything(tmp_path / "out", public) == [{0o644}, {0o755}]
    assert write_everything(tmp_path / "out", private)[0] == {0o600}
    assert write_everything(tmp_path / "out", public)[0] == {0o600}

    write_everything(tmp_path / "listing", public)
    (tmp_path / "listing/report/base/2.dasm").chmod(0o600)
    write_everything(tmp_path / "listing", public)
    assert modes_in(tmp_path / "listing/report") == [{0o600}, {0o700}]

    merged = tmp_path / "merged"
    merged.mkdir()
    harness.replay(*faulty("2:diff"), "-c", "2", private, "-results", merged / "r.db", expect=2)
    harness.replay("report", "r.db", "-o", "report", "-json", "s.json", "-details", "d.csv", "-f", "f.mcl", "-results",
                   "again.db", expect=2, cwd=merged, umask=0o022)
    assert modes_in(merged) == [{0o600}, {0o700}]


@pytest.mark.parametrize("output", [["-results", "{}"], ["-details", "{}"], ["-json", "{}"], ["-f", "{}"], ["-w", "{}"],
                                    ["-jitoption", "JitStdOutFile={}"]])
def test_no_output_replaces_a_collection_without_force(tmp_path, output):
    other = Path(shutil.copy(harness.features(), tmp_path / "other.db"))
    job = ["-base", workloads.jit(), "-c", "1", harness.features(), output[0], output[1].format(other)]
    assert "-force" in harness.replay(*job, expect=255).stderr and other.read_bytes() == harness.features().read_bytes()
    if output[0] != "-jitoption":
        harness.replay(*job, "-force")
        assert other.stat().st_size < harness.features().stat().st_size
        harness.replay(*job)


def contains(whole, part):
    """Whether every member of some JSON is in other JSON too."""
    if isinstance(part, dict):
        return all(name in whole and contains(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def test_results_of_format_1_merge_and_report_as_they_did(tmp_path):
    shards = [FORMAT_1 / "shard2.db", FORMAT_1 / "shard1.db"]
    harness.replay("report", *shards, "-results", tmp_path / "merged.db", expect=1)
    expected = json.loads((FORMAT_1 / "summary.json").read_text())
    expected["top_changes"].sort(key=lambda change: change["context"])
    for files in (shards, [tmp_path / "merged.db"]):
        printed = harness.replay("report", *files, "-o", tmp_path / "out", "-json", tmp_path / "s.json", "-details",
                                 tmp_path / "d.csv", expect=1).stdout
        summary = json.loads((tmp_path / "s.json").read_text())
        summary["top_changes"].sort(key=lambda change: change["context"])
        assert contains(summary, {**expected, "version": summary["version"]})
        assert contains(harness.read_rows(tmp_path / "d.csv"), harness.read_rows(FORMAT_1 / "details.csv"))
        assert printed.startswith("Failed: 1 of 9 contexts, on the diff side. Inconclusive: 1 of 9 contexts missed")
        for part in ("1 made no code", "getClassSize, such as #4", "Repeats: alone", "\nDiff of #23  Language:"):
            assert part in printed
        assert "_IG01:" in (tmp_path / "out/diff/23.dasm").read_text()


def test_facts_that_format_1_held_as_text_become_rows_of_tables(tmp_path):
    shard = shutil.copy(FORMAT_1 / "shard2.db", tmp_path)
    with contextlib.closing(sqlite3.connect(shard, isolation_level=None)) as database:
        database.execute("DELETE FROM attachments WHERE kind = 'edit'")
        database.executemany("INSERT INTO attachments VALUES (0, 23, ?, ?)", [
            ("edit", b'{"change":"unchanged","gained":["A","A"],"lost":["B"],"inlinees":[["A",7,2]]}'),
            ("callers", b'[[5,1,"C <- D"],[2,0,"E"]]'),
            ("findings", b"first\n  nop\n  ret\n\nsecond\n\n(findings left out: 3)\n")])
    harness.replay("report", FORMAT_1 / "shard1.db", shard, "-results", tmp_path / "merged.db", expect=1)
    with contextlib.closing(sqlite3.connect(tmp_path / "merged.db")) as database:
        for columns, table, expected in [
                ("change, inlines_gained, inlines_lost", "edits", [(None, 2, 1)]),
                ("inlinee, is_gained", "inline_changes", [("A", 1), ("A", 1), ("B", 0)]),
                ("inlinee, gained, lost", "inlinee_changes", [("A", 7, 2)]),
                ("samples, ranges, path", "callers", [(5, 1, "C <- D"), (2, 0, "E")]),
                ("rank, text, excerpt", "findings", [(0, "first", "  nop\n  ret\n"), (1, "second", "")]),
                ("reason_bits & 1", "rows", [(1,)])]:
            assert database.execute(f"SELECT {columns} FROM {table} WHERE context = 23").fetchall() == expected


def test_format_1_no_longer_counts_a_skipped_context_twice():
    summary = json.loads(harness.replay("report", FORMAT_1 / "one-jit.db", "-json", "-", expect=3).stdout)
    assert [summary[name] for name in ("compared", "skipped", "missed", "matching", "not_matching")] == [2, 1, 1, 2, 0]
    assert "with an unknown share of the optimized code bytes" in summary["verdict"]
