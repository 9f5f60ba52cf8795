"""Borrowing, `record -with`, and what the summary says of the misses that are left."""
import re
import shlex

import pytest

import harness
import live_runs
import missing
import workloads

CHANGES = (missing.LARGER_INLINEES, missing.OLDER_JIT)


def features(**options):
    return workloads.program("features", **options)


@pytest.fixture(name="truth")
def recorded_with_changes():
    return harness.shared("features-with", lambda _: features(ready_to_run=False), *missing.with_options(CHANGES))


@pytest.fixture(name="hidden")
def without_extra_answers(truth, tmp_path):
    return missing.hide(truth, tmp_path)


def outcomes(rows):
    return {row["Context hash"]: (row["Diff result"], row["Diff ActualCodeBytes"], row["Borrowed answers"])
            for row in rows}


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: change.title)
def test_nothing_misses_after_with(truth, change, tmp_path):
    rows = missing.rows(tmp_path, truth, change, "-no-borrow", binary=harness.RELEASE_REPLAY)
    assert len(rows) > 500 and {row["Diff result"] for row in rows} == {"Success"}


def test_extra_answers_leave_the_recording_as_it_was(truth, tmp_path):
    assert {row["Matches recording"] for row in harness.rows(tmp_path, "-base", workloads.jit(), truth)} == {"True"}


def test_borrowed_answers_give_the_true_code(truth, hidden):
    sound = missing.soundness(truth, hidden, missing.LARGER_INLINEES)
    assert sound.cured > 0 and sound.disagreeing == 0
    assert {"resolveToken", "isIntrinsic", "getArgClass", "initClass"} <= set(sound.right)
    assert set(sound.wrong) <= {"initClass", "getCallInfo"}  # docs/evidence.md says how these two can differ.


def test_borrowing_cures_misses_whatever_the_workers_and_shards(hidden, tmp_path):
    def run(*options, **binary):
        return missing.rows(tmp_path, hidden, missing.LARGER_INLINEES, "-c", "1-400", *options, **binary)

    release = {"binary": harness.RELEASE_REPLAY}
    whole, alone = run("-p", "1"), run("-no-borrow", **release)
    assert {row["Borrowed answers"] for row in alone} == {"0"}
    assert {row["Context"] for row in missing.missed(whole)} < {row["Context"] for row in missing.missed(alone)}
    assert outcomes(run("-p", "3", "-shard", "1/2", **release) + run("-shard", "2/2", **release)) == outcomes(whole)


def test_a_copy_borrows_as_the_whole_did(hidden, tmp_path):
    """The first contexts have among them all that made their marks."""
    harness.replay("copy", "-keep-answers", "-c", "1-500", "-o", tmp_path / "part.db", hidden)
    release = {"binary": harness.RELEASE_REPLAY}
    whole = missing.rows(tmp_path, hidden, missing.LARGER_INLINEES, "-c", "1-500", **release)
    assert any(row["Borrowed answers"] != "0" for row in whole)
    assert outcomes(missing.rows(tmp_path, tmp_path / "part.db", missing.LARGER_INLINEES, **release)) == outcomes(whole)


def test_only_methods_that_can_be_unloaded_are_marked_so(truth):
    def is_marked(index):
        shown = harness.replay("show", "-c", str(index), truth, binary=harness.RELEASE_REPLAY).stdout
        return bool(re.search(r"getRuntimeTypePointer\(\S+\) -> return=0\s", shown))

    def marks(name):
        found = live_runs.query(truth, "SELECT id FROM contexts WHERE name GLOB ?", name)
        return [is_marked(index) for index, in found]

    assert set(marks("Unloading:Collectible(*")) == {True} and marks("Unloading:Round(*") == [False]


def test_the_summary_ranks_misses_and_its_command_cures_them(tmp_path):
    arguments = [*missing.AGGRESSIVE.sides(), "-miss-limit"]
    summary = harness.replay(*arguments, "1", harness.features(), expect=1).stdout
    assert "-miss-limit of 1%" in summary
    assert re.search(r"Misses by query\n +\d+  \w+, such as #\d+\n", summary)
    assert re.search(r"Misses by callee\n +\d+  \S+:\S+\n", summary)
    assert harness.replay(*arguments, "100", harness.features(), expect=None).returncode in (2, 3)

    cure = shlex.split(re.search(r"replay record -o new.db (.*) -- COMMAND", summary)[1])
    result = harness.record(tmp_path / "new.db", features(), *cure)
    assert result.stdout == workloads.features_output()
    assert "missed 0," in harness.replay(*arguments, "0", tmp_path / "new.db", expect=2).stdout

    sound = missing.soundness(tmp_path / "new.db", missing.hide(tmp_path / "new.db", tmp_path), missing.AGGRESSIVE)
    assert sound.disagreeing == 0 and {"getCallInfo", "getFieldInfo", "getMethodInfo", "canInline"} <= set(sound.right)

    sizes = [missing.live_sizes(store) for store in (harness.features(), tmp_path / "new.db")]
    common = sizes[0].keys() & sizes[1].keys()
    # Whether an address lies within 2 GB of the code can change from run to run.
    assert sum(sizes[0][name] == sizes[1][name] for name in common) > 0.9 * len(sizes[0])


def test_a_jit_that_instruments_differently_gets_counters_of_its_own(tmp_path):
    change = missing.Change("64-bit counters", "JitCollect64BitCounts=1")
    harness.record(tmp_path / "mch.db", features(tiered=True), *change.recording())
    alone = missing.missed(missing.rows(tmp_path, tmp_path / "mch.db", change, "-no-borrow"))
    assert {row["Failure"].split("(")[0] for row in alone} == {"allocPgoInstrumentationBySchema"}
    rows = {row["Context"]: row for row in missing.rows(tmp_path, tmp_path / "mch.db", change)}
    assert {(rows[row["Context"]]["Diff result"], rows[row["Context"]]["Has diff"]) for row in alone} == {
        ("Success", "True")}


def test_an_extra_jit_prints_nothing_of_the_programs_listings(tmp_path):
    workload = workloads.program("modes", "names").with_settings(DOTNET_JitDisasm="Main")
    result = harness.record(tmp_path / "mch.db", workload, *missing.AGGRESSIVE.recording())
    assert result.stdout.count("; Assembly listing for method") == 1


def test_a_jit_of_another_release_is_left_out(tmp_path):
    result = harness.record(tmp_path / "mch.db", features(), "-with", workloads.jit("9.0.23"), expect=255)
    assert result.stdout == workloads.features_output() and "was left out of 1 processes" in result.stderr
    assert live_runs.names_in(tmp_path / "mch.db")


@pytest.mark.parametrize("option, value, cause", [("-with", "absent.so", "absent.so"),
                                                  ("-with", __file__, "is not a JIT"),
                                                  ("-with-option", "JitNoInline", "NAME=VALUE")])
def test_a_bad_option_is_refused_before_the_program_runs(option, value, cause, tmp_path):
    result = harness.replay("record", "-o", tmp_path / "mch.db", option, value, "--", "echo", "ran", expect=255)
    assert cause in result.stderr and not result.stdout and not list(tmp_path.iterdir())


def test_ahead_of_time_nothing_is_lent_and_the_image_must_go(tmp_path):
    store, jit = tmp_path / "mch.db", workloads.cross_jit("linux-x64")
    result = harness.record(store, workloads.crossgen2("linux-x64", tmp_path / "in"), *missing.AGGRESSIVE.recording())
    assert "throw away the image" in result.stderr
    sides = ["-base", jit, "-jit2option", missing.AGGRESSIVE.setting]
    assert not missing.missed(harness.rows(tmp_path, *sides, store, expect=2))
    rows = harness.rows(tmp_path, *sides, missing.hide(store, tmp_path), expect=None)
    assert missing.missed(rows) and {row["Borrowed answers"] for row in rows} == {"0"}
