"""SuperPMI's command line, log lines and streaming."""
import random
import re
import subprocess

import pytest

import harness
import workloads
from known_sides import one_of_each

CLOSING = "Loaded 6  Jitted 5  FailedCompile 3  Excluded 1  Missing 1  Diffs 1"


def test_positional_forms(tmp_path):
    jit, copy, store = workloads.jit(), harness.copy_of(workloads.jit(), tmp_path, "jit2"), harness.features()
    one = "Loaded 3  Jitted 3  FailedCompile 0  Excluded 0  Missing 0"
    for arguments, closing in [([jit, store], one), (["-P", "-skipCleanup", jit, store], one),
                               (["-jit", jit, "-load", store], one), (["-a", jit, store], one),
                               (["-applyDiff", jit, copy, store], one + "  Diffs 0"),
                               (["-j", jit, "-j", copy, store], one + "  Diffs 0")]:
        assert harness.replay("-COMPILE", "1-3", *arguments).stdout.splitlines()[-1] == closing


@pytest.mark.parametrize("arguments, message", [
    (["-boa"], "replay debug"), (["-metricsSummary", "x"], "-json"), (["-v", "z"], "letters"),
    (["-repeatCount", "0"], "1 or more"), (["-jit", "a", "-jit", "b"], "third JIT"),
    (["-streaming", "stdin", "-json", "x"], "writes no files"), (["-streaming", "absent"], "cannot read absent"),
    (["-w", "absent/log"], "cannot write")])
def test_refusals(tmp_path, arguments, message):
    result = harness.replay("-base", workloads.jit(), harness.features(), *arguments, expect=255, cwd=tmp_path)
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_log_lines_follow_the_letters(tmp_path):
    job = [*one_of_each(tmp_path), "-c", "1-6", "-p", "1", harness.features()]
    printed = harness.replay(*job, "-v", "ewmi", expect=1).stdout.splitlines()
    patterns = [r"ISSUE: <ASM_DIFF> main method 2 of size \d+ differs",
                r"ERROR: Method 3 of size \d+ .* JIT2: .*SEGV.*",
                r"MISSING: Method context 4 failed to replay: getClassSize.*",
                r"ISSUE: <ASSERT> #5 .*planted != nullptr.*", r"ERROR: Method 5 .*"]
    assert len(printed) == len(patterns) and all(map(re.fullmatch, patterns, printed)), printed
    assert harness.replay(*job, "-v", "M", expect=1).stdout.splitlines() == printed[2:3]
    assert harness.replay(*job, "-v", "aq", "-w", tmp_path / "log", expect=1).stdout == ""
    log = (tmp_path / "log").read_text().splitlines()
    assert log[0] == printed[0] and log[5].startswith("Failed: 2") and log[6].startswith("Compared 2")
    assert log[-1] == CLOSING


def test_repeat_count_compiles_again_and_reports_once(tmp_path):
    job = [*harness.fixture_side("base", "third_time"), "-c", "1-2", harness.features()]
    assert [row["Result"] for row in harness.rows(tmp_path, *job, "-repeatCount", "2")] == ["Success"] * 2
    rows = harness.rows(tmp_path, *job, "-repeatCount", "5", expect=1)
    assert [row["Result"] for row in rows] == ["Error"] * 2


def test_streaming_replies_to_each_request_as_it_comes():
    side = harness.fixture_side("base", "fault")
    command = harness.command(*side, "-streaming", "stdin", harness.features())
    with command.start(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        def ask(request):
            print(request, file=process.stdin, flush=True)
            reply = ""
            for line in process.stdout:
                if line.startswith("[streaming] Done."):
                    return int(line.split("Status=")[1]), reply
                reply += line

        plain = ask("# a comment\n\n1")
        assert plain[0] == 0 and "#1 Success ActualCodeBytes=" in plain[1]
        assert "; Assembly listing" in ask("1!JitDisasm=*")[1]
        for fault, status, text in [("segv", 1, "SIGSEGV"), ("exit", 1, "exit"), ("miss", 2, "MISSING: "),
                                    ("assert", 1, "ISSUE: <ASSERT> #1 ")]:
            reply = ask(f"1!FixtureFaults=1:{fault}")
            assert reply[0] == status and text in reply[1]
            assert ask("1!") == plain
        for request, text in [("99999", "from 1 to"), ("x", "from 1 to"), ("1!oops", "NAME=VALUE"),
                              ("1!JitAlignLoops=no", "hexadecimal")]:
            reply = ask(request)
            assert reply[0] == 1 and text in reply[1]
        assert "never reads NoSuchSetting" in ask("1!NoSuchSetting=1")[1]
        assert ask("quit") is None
    assert process.returncode == 0


def test_streaming_from_a_file_as_people_save_it_loses_nothing_in_a_crash(tmp_path):
    (tmp_path / "my requests").write_bytes(b"\xef\xbb\xbf1\r\n\r\n2!FixtureFaults=2:segv\r\n  3  \r\n4")
    printed = harness.replay(*harness.fixture_side("base", "fault"), "-streaming", tmp_path / "my requests", "-v", "q",
                             harness.features()).stdout
    assert printed.splitlines() == [f"[streaming] Done. Status={status}" for status in (0, 1, 0, 0)]


def test_a_request_gives_the_code_of_the_same_forced_option(tmp_path):
    job = ["-base", workloads.jit(), harness.features()]
    rows = harness.rows(tmp_path, *job, "-jit2option", "force", "JitEnablePhysicalPromotion=0", expect=2)
    row = next(row for row in rows
               if row["Has diff"] == "True" and row["Base ActualCodeBytes"] != row["Diff ActualCodeBytes"])
    requests = "{0}\n{0}!JitEnablePhysicalPromotion=0\n{0}\n".format(row["Context"])
    printed = harness.replay(*job, "-streaming", "stdin", input=requests).stdout
    assert re.findall(r"ActualCodeBytes=(\d+)", printed) == [
        row[f"{side} ActualCodeBytes"] for side in ("Base", "Diff", "Base")]


def test_requests_in_any_order_get_their_own_contexts(tmp_path):
    job = ["-base", workloads.jit(), harness.features(tiered=True, ready_to_run=False)]
    sizes = {row["Context"]: row["ActualCodeBytes"] for row in harness.rows(tmp_path, *job)}
    asked = random.Random(1).choices(list(sizes), k=100)
    printed = harness.replay(*job, "-streaming", "stdin", input="\n".join(asked)).stdout
    assert re.findall(r"#(\d+) Success ActualCodeBytes=(\d+)", printed) == [(index, sizes[index]) for index in asked]
