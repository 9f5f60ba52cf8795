"""A bad-inlinee mark that the recording JIT left in the runtime does not hide what another JIT would do."""
import pytest

import harness
import live_runs
import workloads

BOLDER = ["-base", workloads.jit(), "-jit2option", "JitAggressiveInlining=1"]
ALIKE = ["-base", workloads.jit(), "-jit2option", "JitAlignLoops=0"]


def recording(*options):
    return harness.shared("marked-inlinee" + "".join(options), lambda _: workloads.program("marked-inlinee"), *options)


def callers(rows):
    return [(row["Diff result"], row["Has diff"]) for row in rows if ":Caller" in row["Method full name"]]


def test_every_caller_differs_after_with(tmp_path):
    store = recording("-with-option", "JitAggressiveInlining=1")
    rows = harness.rows(tmp_path, *BOLDER, store, expect=2)
    assert callers(rows) == [("Success", "True")] * 4
    assert all(int(row["Diff ActualCodeBytes"]) < int(row["Base ActualCodeBytes"]) for row in rows
               if ":Caller" in row["Method full name"])
    harness.replay(*BOLDER, "-name", "Caller3", store, expect=2)
    harness.replay("copy", "-name", "Caller3", "-o", tmp_path / "one.db", store)
    harness.replay(*BOLDER, tmp_path / "one.db", expect=2)


@pytest.mark.parametrize("options", [[], ["-no-borrow"]])
def test_no_caller_counts_as_clean_without_it(options, tmp_path):
    found = callers(harness.rows(tmp_path, *BOLDER, *options, recording(), expect=None))
    assert len(found) == 4 and ("Success", "False") not in found


@pytest.mark.parametrize("wrapping", ["WRAPPED", "UNWRAPPED"])
def test_a_marked_callee_with_handlers_in_another_module_compiles_as_live_or_misses(wrapping, tmp_path):
    """The runtime inlines it only into a module that wraps exceptions as its own does."""
    sources, store = workloads.PROGRAMS / "marked-handlers", tmp_path / "mch.db"
    workloads.compile_sources(tmp_path / "callee.dll", [sources / "Callee.cs"], library=True)
    workloads.compile_sources(tmp_path / "caller.dll", [sources / "Program.cs"], f"-define:{wrapping}",
                              f"-reference:{tmp_path / 'callee.dll'}")
    program = workloads.program(tmp_path / "caller.dll")
    said = harness.record(store, program, "-with-option", BOLDER[-1], binary=harness.RELEASE_REPLAY).stderr
    live = dict(live_runs.compiles_of(program.with_settings(DOTNET_JitAggressiveInlining=1), tmp_path))["P:Second(int)"]
    row, = harness.rows(tmp_path, *BOLDER, "-name", "P:Second", store, expect=None)
    if wrapping == "WRAPPED":
        assert int(row["Diff ActualCodeBytes"]) == live < int(row["Base ActualCodeBytes"])
    else:
        assert live == int(row["Base ActualCodeBytes"])
        assert row["Diff result"] == "Miss" and "canInline" in row["Failure"] and "P:Second" in said


def test_a_copy_without_the_marking_contexts_gives_the_same_verdicts_or_misses(tmp_path):
    whole, part = harness.features(ready_to_run=False), tmp_path / "part.db"
    harness.replay("copy", "-c", "500-900", "-o", part, whole)
    assert "markedEarlier(" in harness.replay("show", "-c", "1-400", part).stdout
    expected, found = (harness.rows(tmp_path, *ALIKE, *selection, expect=None)
                       for selection in (["-c", "500-900", whole], [part]))
    compared = [(one, other) for one, other in zip(expected, found) if other["Diff result"] != "Miss"]
    assert len(compared) > 0.95 * len(expected)
    assert all(one["Diff ActualCodeBytes"] == other["Diff ActualCodeBytes"] for one, other in compared)


def test_marks_that_depend_on_the_call_site_stand_for_a_like_jit(tmp_path):
    """With profile data, a callee is too large for a cold call and fine for a hot one."""
    rows = harness.rows(tmp_path, *ALIKE, harness.web_server(workloads.DEFAULT), expect=None,
                        binary=harness.RELEASE_REPLAY)
    assert {(row["Base result"], row["Diff result"]) for row in rows} == {("Success", "Success")}
    assert all(row["Base InlineCount"] == row["Diff InlineCount"] for row in rows)


def test_a_replay_of_one_jit_compiles_as_that_side_of_a_diff_does(tmp_path):
    store = recording("-with-option", "JitAggressiveInlining=1")
    selection = ["-name", "Caller3", store]
    diffed, = harness.rows(tmp_path, *BOLDER, *selection, expect=2)
    alone, = harness.rows(tmp_path, "-base", workloads.jit(), "-jitoption", BOLDER[-1], *selection)
    assert alone["ActualCodeBytes"] == diffed["Diff ActualCodeBytes"] != diffed["Base ActualCodeBytes"]


def test_a_context_of_the_first_release_keeps_its_marks_and_its_hash_through_copies(tmp_path):
    """The fixture is marked-inlinee, optimized, as 0.1.0 recorded it."""
    old, once, twice = workloads.ROOT / "tests/fixtures/formats/1-marks.db", tmp_path / "once.db", tmp_path / "twice.db"
    harness.replay("copy", "-name", "Caller3", "-o", once, old)
    harness.replay("copy", "-c", "1", "-o", twice, once)
    rows = [row for store in (old, once, twice)
            for row in harness.rows(tmp_path, *BOLDER, "-name", "Caller3", store, expect=3)]
    assert len(rows) == 3 and len({row["Context hash"] for row in rows}) == 1
