"""`replay determinism` finds each planted dependence, and none in the real JITs."""
import json
import re
import shlex

import pytest

import harness
import workloads


def check(dependence, *options, expect=2, real=None, store=None, **settings):
    side = harness.fixture_side("base", "dependent", real, FixtureDependence=dependence, FixtureContext=4, **settings)
    store = store or harness.features()
    return harness.replay("determinism", *side, "-c", "3-8", *options, store, expect=expect).stdout


def coverage(text):
    rows = re.findall(r"^([a-z]+) +(\d+) +(\d+) +(\d+)   ", text, re.M)
    assert len(rows) == 6
    return {cause: tuple(map(int, counts)) for cause, *counts in rows}


@pytest.mark.parametrize("dependence, cause", [
    ("handle-order", "handles"), ("handle-bits", "handles"), ("address", "address"), ("heap", "heap"),
    ("stack", "stack"), ("order", "order"), ("chance", "chance")])
def test_a_planted_dependence_is_named_and_repeats(tmp_path, dependence, cause):
    text = check(dependence, "-seed", "7", "-details", tmp_path / "rows.csv", "-json", tmp_path / "run.json")
    finding = f"depends on {cause} (-seed 7)"
    assert {row["Context"]: row["Failure"] for row in harness.read_rows(tmp_path / "rows.csv") if row["Diff reason"]} \
        == {"4": finding}
    assert json.loads((tmp_path / "run.json").read_text())["exit_code"] == 2
    assert [name for name, counts in coverage(text).items() if counts[1]] == [cause]
    assert finding in harness.replay(*shlex.split(re.search("Repeat: replay (.*)", text)[1]), expect=2).stdout


@pytest.mark.parametrize("dependence", ["handle-tags", "page-offset"])
def test_tags_and_the_page_offset_are_kept(dependence):
    assert set(coverage(check(dependence, expect=0)).values()) == {(6, 0, 0)}


def test_handles_are_narrowed_to_the_one_that_matters():
    assert re.search(r"renumber 1 of \d\d+ handles:\n +method 0x.*from request: Generics", check("handle-bits"))
    text = check("handle-bits", real=workloads.cross_jit("linux-arm"), store=harness.crossgen2("linux-arm"))
    assert re.search(r"renumber 1 of \d+ handles:\n +method 0x", text)


def test_a_crash_under_a_change_is_a_finding():
    text = check("heap", FixtureCrash=1)
    assert "depends on heap" in text and "SIGABRT" in text


def test_what_missed_is_counted_as_not_checked():
    side = harness.fixture_side("base", "fault", FixtureFaults="2:miss")
    text = harness.replay("determinism", *side, "-c", "1-3", harness.features(), expect=3).stdout
    assert set(coverage(text).values()) == {(2, 0, 1)}


@pytest.mark.parametrize("target", ["live", "tiered", "linux-x64", "linux-arm64", "linux-arm"])
def test_real_jits_are_deterministic(target):
    if "-" in target:
        arguments = [workloads.cross_jit(target), "-c", "1-150", harness.crossgen2(target)]
    else:
        arguments = [workloads.jit(), harness.features(tiered=target == "tiered")]
    text = harness.replay("determinism", "-base", *arguments).stdout
    assert all(checked > 50 and not differing for checked, differing, _ in coverage(text).values()), text
    assert int(re.search(r"renumbered (\d+)", text)[1]) > 1000


def test_a_real_jit_that_shares_nearby_constants_depends_on_handles():
    arguments = ["-base", workloads.jit(), "-jitoption", "JitConstCSE=3", "-c", "1-150"]
    text = harness.replay("determinism", *arguments, harness.features(ready_to_run=False), expect=2).stdout
    assert [name for name, counts in coverage(text).items() if counts[1]] == ["handles"]


def test_a_results_file_keeps_what_was_checked(tmp_path):
    text = check("heap", "-results", tmp_path / "results.db")
    assert harness.replay("report", tmp_path / "results.db", expect=2).stdout == text and coverage(text)["heap"][1] == 1
