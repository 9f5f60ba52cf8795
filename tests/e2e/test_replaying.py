"""Replay and asmdiffs: no diff is made up or hidden, and a failure costs one context."""
import contextlib
import itertools
import json
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

import harness
import live_runs
import workloads
from planted import SAME, against, fault, recorded_by_fixture, selecting, verdicts, with_code


@pytest.fixture
def store():
    return harness.features()


@pytest.fixture
def tiered():
    return harness.features(tiered=True)


@pytest.mark.parametrize("options", [["-p", 1], ["-p", 2], ["-p", 1, "-no-cache"], ["-p", 2, "-no-cache"],
                                     ["-rebase", "0x140000000"]])
def test_a_jit_and_its_copy_do_not_differ(tmp_path, tiered, options):
    copy = harness.copy_of(workloads.jit(), tmp_path)
    rows = harness.rows(tmp_path, "-base", workloads.jit(), "-diff", copy, "-no-borrow", *options, tiered)
    assert verdicts(rows) == [SAME] * len(live_runs.names_in(tiered))


@pytest.mark.parametrize("base, diff", [({}, {"FixtureRepeat": "getCallInfo"}),
                                        ({}, {"FixtureRepeat": "getMethodAttribs"}),
                                        ({"FixtureFill": "00"}, {"FixtureFill": "CD"})])
def test_another_way_of_asking_makes_no_diff(tmp_path, base, diff):
    store = harness.features(tiered=True, ready_to_run=False)
    copy = harness.copy_of(harness.fixture_jit("repeat_queries"), tmp_path)
    sides = [*harness.fixture_side("base", "repeat_queries", **base), "-diff", copy,
             *harness.fixture_side("diff", "repeat_queries", **diff)[2:]]
    assert set(verdicts(harness.rows(tmp_path, *sides, "-no-borrow", store))) == {SAME}


def test_an_instrumented_context_has_one_output_wherever_things_are_loaded(tmp_path, tiered):
    (number,), = live_runs.query(tiered, "SELECT min(id) FROM contexts WHERE tier = 'Instrumented Tier0'")
    for _ in range(20):
        row, = harness.rows(tmp_path, "-base", workloads.jit(), "-c", number, tiered, binary=harness.RELEASE_REPLAY)
        assert row["Matches recording"] == "True"


@pytest.mark.parametrize("planted, reason", [("unwind", "unwind"), ("diff", "gc")])
def test_one_changed_byte_beside_the_code_is_a_diff(tmp_path, store, planted, reason):
    numbers = with_code(store, 3)
    rows = harness.rows(tmp_path, *against(f"{numbers[1]}:{planted}"), *selecting(numbers), store, expect=2)
    assert verdicts(rows) == [SAME, ("Success", "Success", reason), SAME]


def processes_with(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [path.parent.name] * (os.fsencode(word) in path.read_bytes())
    return found


@pytest.mark.parametrize("planted, cause", [
    ("segv", "SIGSEGV"), ("overflow", "SIGSEGV|stack overflow"), ("kill", "SIGKILL"), ("exit", "exit"),
    ("hang", "time|hang"), ("assert", "planted != nullptr")])
def test_a_failure_costs_one_context(tmp_path, store, planted, cause):
    numbers = with_code(store, 5)
    rows = harness.rows(tmp_path, *against(f"{numbers[0]}:{planted}"), *selecting(numbers), "-p", 2, store,
                        *["-timeout", 1] * (planted == "hang"), expect=1)
    assert verdicts(rows) == [("Success", "Error", ""), *[SAME] * 4]
    assert re.search(cause, rows[0]["Failure"]) and rows[0]["Method full name"]
    assert not processes_with(tmp_path)


def test_ten_megabytes_of_output_come_out_whole(tmp_path, store):
    numbers = with_code(store, 5)
    result = harness.replay(*against(f"{numbers[0]}:print,{numbers[1]}:print"), *selecting(numbers), "-p", 2, store,
                            "-details", tmp_path / "rows.csv")
    assert result.stdout.startswith("".join(f"{line:099}\n" for line in range(100000)) * 2)
    assert verdicts(harness.read_rows(tmp_path / "rows.csv")) == [SAME] * 5


@pytest.mark.parametrize("workers", [1, 3])
def test_a_failure_outranks_a_diff_and_a_diff_a_miss(tmp_path, store, workers):
    numbers = with_code(store, 4)
    kinds = {"assert": (1, ("Success", "Error", "")), "diff": (2, ("Success", "Success", "gc")),
             "miss": (3, ("Success", "Miss", ""))}
    for subset in (subset for size in range(4) for subset in itertools.combinations(kinds, size)):
        faults = ",".join(f"{number}:{kind}" for number, kind in zip(numbers, subset))
        rows = harness.rows(tmp_path, *against(faults), *selecting(numbers), "-p", workers, "-f", tmp_path / "f.mcl",
                            store, expect=min((kinds[kind][0] for kind in subset), default=0))
        assert verdicts(rows) == [kinds[kind][1] for kind in subset] + [SAME] * (4 - len(subset))
        assert (tmp_path / "f.mcl").read_text().split() == [str(number) for number in numbers[:len(subset)]]


def test_a_skipped_method_has_its_own_result(tmp_path, store):
    one, other, both = numbers = with_code(store, 3)
    copy = harness.copy_of(harness.fixture_jit("fault"), tmp_path)
    rows = harness.rows(tmp_path, *fault("base", f"{one}:skip,{both}:skip"), "-diff", copy,
                        *fault("diff", f"{other}:skip,{both}:skip")[2:], *selecting(numbers), store, expect=2)
    assert verdicts(rows) == [("Skipped", "Success", "outcome"), ("Success", "Skipped", "outcome"),
                              ("Skipped", "Skipped", "")]


def test_a_missed_method_is_left_out_of_the_totals(tmp_path, store):
    numbers = with_code(store, 2)
    rows = harness.rows(tmp_path, *against(f"{numbers[0]}:miss"), *selecting(numbers), "-json", tmp_path / "run.json",
                        store, expect=3)
    assert "getClassSize" in rows[0]["Failure"] and "1234560" in rows[0]["Failure"]
    totals = json.loads((tmp_path / "run.json").read_text())
    assert [totals[name] for name in ("compared", "missed", "differing", "improved")] == [1, 1, 0, 0]


def test_a_run_in_which_everything_misses_compares_nothing(tmp_path, store):
    rows = harness.rows(tmp_path, *against("*:miss"), "-json", tmp_path / "run.json", store, expect=3)
    assert set(verdicts(rows)) == {("Success", "Miss", "")}
    assert json.loads((tmp_path / "run.json").read_text())["compared"] == 0


def test_another_jit_need_not_match_the_recording(tmp_path, store):
    numbers = with_code(store, 2)
    rows = harness.rows(tmp_path, *fault("base", f"{numbers[0]}:diff"), *selecting(numbers), store)
    assert [row["Matches recording"] for row in rows] == ["False", "True"]


def test_the_recording_jit_must_match_its_recording(tmp_path):
    store = recorded_by_fixture()
    numbers = with_code(store, 2)
    command = harness.command("-base", harness.fixture_jit("fault"), "-jitoption", f"FixtureJit={workloads.jit()}",
                              *selecting(numbers), "-details", tmp_path / "rows.csv", store)
    command.run()
    command.with_settings(FIXTURE_FAULTS=f"{numbers[0]}:diff").run(1)
    assert [row["Matches recording"] for row in harness.read_rows(tmp_path / "rows.csv")] == ["False", "True"]


def lose_answers(*arguments):
    """It keeps the real JIT in its own process, where a sanitizer would hold on to freed memory."""
    output = harness.command(*arguments, binary=workloads.RELEASE_BUILD / "tests/lose_answers").run().stdout
    return {name: int(number) for name, number in map(str.split, output.splitlines())}


def test_each_lost_answer_gives_the_same_code_or_a_miss_that_names_it(tiered):
    counts = lose_answers("each", workloads.jit(), tiered, 2)
    assert counts["same"] > 100 and counts["missed"] > 1000


def test_memory_stays_flat_over_a_hundred_thousand_replays(tiered):
    counts = lose_answers("flat", workloads.jit(), tiered, 100_000)
    assert counts["same"] > 10_000 and counts["missed"] > 10_000 and counts["same"] + counts["missed"] >= 100_000
    assert counts["kilobytes2"] - counts["kilobytes1"] < 256


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("number, send", [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_an_interrupted_run_leaves_no_process_and_no_file(tmp_path, store, number, send):
    out, log = tmp_path / "out", tmp_path / "log"
    out.mkdir()
    (out / "rows.csv").write_text("earlier")
    command = harness.command(*against("*:hang"), "-p", 2, "-details", out / "rows.csv", "-json", out / "run.json",
                              store).under("env", "--default-signal").with_settings(FIXTURE_LOG=log, TMPDIR=out)
    with command.start(start_new_session=True) as process:
        try:
            wait_until(log.exists)
        finally:
            send(process.pid, number)
    assert process.returncode == -number
    wait_until(lambda: not processes_with(out))
    assert os.listdir(out) == ["rows.csv"] and (out / "rows.csv").read_text() == "earlier"


def test_the_progress_bar_is_drawn_only_on_a_terminal_and_then_cleared(store):
    command = harness.command(*against("2:hang"), "-c", "1-3", "-p", 1, "-timeout", 0.3, store)
    screen, terminal = pty.openpty()
    result = command.run(1, capture_output=False, stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    drawn = os.read(screen, 65536).decode()
    os.close(screen)
    assert re.search(r"\r\[#+ *\] [123]/3", drawn) and "\r\033[K" in drawn[drawn.rindex("] "):]
    assert "\033" not in result.stdout + command.run(1).stderr
