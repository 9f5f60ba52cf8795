"""`replay minimize`: planted properties, real diffs, a real miscompile, and the ways in which a search can end."""
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import time

import pytest

import harness
import workloads
from minimizing import Account, check_keeps_an_edit, differing, minimize

ALL_IL, OWN_IL = "IL bytes, with inlinees", "IL bytes of the method"


@pytest.fixture(name="haystack")
def haystack_fixture():
    return harness.shared("haystack", lambda _: workloads.program("haystack"))


@pytest.fixture(name="repro")
def repro_fixture(tmp_path):
    return tmp_path / "a repro.db"


def planted(name, side="base", **settings):
    return harness.fixture_side(side, "property", FixtureProperty=name, **settings)


def minimize_quickly(*arguments, **options):
    """For searches that start a process for each trial, which the sanitizers make slow."""
    return minimize(*arguments, binary=harness.RELEASE_REPLAY, **options)


def rows_alone(account, folder):
    """Replays the repro with the command that was printed, which must fail."""
    path = folder / "alone.csv"
    workloads.Command([*account.command.arguments, "-details", path], {}).run(expect=1)
    return harness.read_rows(path)


def test_an_inlinee_is_left_with_the_calls_that_lead_to_it(haystack, repro):
    account = minimize(repro, *planted("inlinee", JitEnableHeadTailMerge=0), haystack)
    tree = [line.split("(")[0] for line in account.sections("Inline tree")[0]]
    assert tree == ["  Haystack:Inlines", "    Haystack:Middle", "      Haystack:Culprit"]
    assert account.before[ALL_IL] > 200 and account.after[ALL_IL] < 25
    assert account.after["Answers"] < account.before["Answers"] / 3
    assert "FixtureProperty=inlinee" in account.line("Options") and "Merge" not in account.line("Options")
    [row] = rows_alone(account, repro.parent)
    assert "SIGSEGV" in row["Failure"] and account.text.splitlines()[0].endswith(row["Failure"])


def test_an_il_pattern_is_left_whatever_the_number_of_workers(haystack, repro):
    sides = ["-base", workloads.jit(), *planted("pattern", "diff", FixtureFailure="assert")]
    results = set()
    for workers in (1, 3):
        account = minimize(repro, *sides, "-p", workers, haystack)
        [row] = rows_alone(account, repro.parent)
        results.add((account.text, row["Context hash"]))
    assert len(results) == 1
    assert "the diff JIT fails: !hasTheProperty (planted.cpp:7)" in account.text
    assert (row["Base result"], row["Diff result"]) == ("Success", "Error")
    assert "mul xor" in " ".join(account.opcodes) and len(account.opcodes) <= 10 and account.after["Inlinees"] == 0


def test_an_eh_shape_is_left(haystack, repro):
    account = minimize_quickly(repro, *planted("eh"), haystack)
    assert (account.before["EH clauses of the method"], account.after["EH clauses of the method"]) == (5, 2)
    assert "Haystack:Handlers" in account.text and account.after[ALL_IL] < 16
    assert "endfinally" in account.opcodes and not {"call", "callvirt", "endfilter"} & set(account.opcodes)
    rows_alone(account, repro.parent)


def test_the_one_earlier_context_that_is_needed_is_kept(haystack, repro):
    account = minimize(repro, *planted("earlier"), "-p", 3, haystack)
    assert account.before["Earlier contexts"] > 2 and "mul xor" in " ".join(account.opcodes)
    rows = rows_alone(account, repro.parent)
    assert [(row["Method full name"].split("(")[0], row["Result"]) for row in rows] == [
        ("Haystack:Poison", "Success"), ("Haystack:Pattern", "Error")]


def test_state_from_other_candidates_is_not_taken_for_the_failure(haystack, repro):
    side = planted("stale", FixtureFailure="assert")
    account = minimize_quickly(repro, *side, "-name", "Pattern", "-p", 1, haystack)
    assert "starting again with a new process for each trial" in account.errors
    assert "mul xor" in " ".join(account.opcodes) and account.after[OWN_IL] < 16
    rows_alone(account, repro.parent)


def test_only_the_needed_instruction_sets_are_left(tmp_path, repro):
    """crossgen2 has AVX on any processor."""
    store = tmp_path / "avx.db"
    harness.record(store, workloads.crossgen2("linux-x64", tmp_path, [workloads.assembly("haystack")],
                                              "--instruction-set:avx2"))
    side = planted("avx", real=workloads.cross_jit("linux-x64"), FixtureFailure="assert")
    account = minimize(repro, *side, "-name", "Poison", store)
    assert account.line("Instruction sets") == "SSE42 AVX"


def test_only_the_needed_profile_is_left(tmp_path, repro):
    store = tmp_path / "tiered.db"
    settings = {"DOTNET_TieredPGO_InstrumentOnlyHotCode": 0, "DOTNET_JitEnableHeadTailMerge": 0}
    harness.record(store, workloads.program("haystack", tiered=True).with_settings(**settings))
    account = minimize(repro, *planted("profile", FixtureFailure="assert"), "-name", "Main", store)
    assert "(Tier1-OSR)" in account.text and account.after[OWN_IL] < account.before[OWN_IL] / 4
    assert account.before["Methods with PGO data"] > 1 and account.after["Methods with PGO data"] == 1
    assert account.line("Recorded settings") == "none" and account.before["Options and settings"] > 3
    rows_alone(account, tmp_path)


def test_a_hang_is_minimized(haystack, repro):
    account = minimize(repro, *planted("pattern", FixtureFailure="hang"), "-name", "Pattern", "-timeout", 1, haystack)
    assert "time limit" in account.text.splitlines()[0] and len(account.opcodes) <= 12
    assert "time limit" in rows_alone(account, repro.parent)[0]["Failure"]


def test_a_flaky_failure_is_called_that_and_still_shrinks(haystack, repro):
    # One time in 256, all the runs that would show it fail alike.
    side = planted("flaky", FixtureFailure="assert")
    for _ in range(4):
        account = minimize_quickly(repro, *side, "-name", "Pattern", haystack, expect=None)
        if "The failure is flaky" in account.text:
            break
    assert "The failure is flaky" in account.text
    assert "mul xor" in " ".join(account.opcodes) and account.after[OWN_IL] < account.before[OWN_IL] / 2


@pytest.mark.parametrize("name, failure, cause, earlier", [("pattern", "handle", "handles", 0),
                                                           ("earlier", "flip", "order", 1)])
def test_nondeterminism_is_minimized(haystack, repro, name, failure, cause, earlier):
    side = planted(name, FixtureFailure=failure)
    account = minimize_quickly(repro, *side, "-seed", 5, "-name", "Pattern", haystack)
    assert f"depends on {cause} (-seed 5)" in account.text and account.after["Earlier contexts"] == earlier
    assert "mul xor" in " ".join(account.opcodes) and account.after[OWN_IL] < account.before[OWN_IL] / 4
    assert f"depends on {cause} (-seed 5)" in account.command.run(expect=2).stdout


@pytest.mark.parametrize("option", ["JitEnableHeadTailMerge=0", "JitEnablePhysicalPromotion=0"])
def test_real_diffs_shrink_and_keep_an_edit(repro, option):
    store, sides = harness.csc(), ["-base", workloads.jit(), "-jit2option", option]
    rows = harness.rows(repro.parent, *sides, "-no-borrow", "-c", "1-500", store, expect=2,
                        binary=harness.RELEASE_REPLAY)
    context = differing(rows)[0]
    account = minimize_quickly(repro, *sides, "-c", context, store)
    assert account.after[ALL_IL] < account.before[ALL_IL] and account.edits
    check_keeps_an_edit(account, option, store, context, repro)


def test_a_miscompile_that_a_servicing_release_fixed(tmp_path, repro):
    store = tmp_path / "widening.db"
    assert workloads.program("widening", runtime="10.0.15").run().stdout == "13\n"
    assert harness.record(store, workloads.program("widening", runtime="10.0.0"), expect=None).stdout != "13\n"
    account = minimize(repro, "-base", workloads.jit("10.0.0"), "-diff", workloads.jit("10.0.15"), store)
    assert "WordList:CountLetters" in account.text.splitlines()[0]
    # The older JIT never loads the index that the inner loop starts from.
    assert any(line.startswith("  + mov") and "*4 + 0x10]" in line for edit in account.edits for line in edit)
    assert account.after[OWN_IL] < account.before[OWN_IL] / 3 and account.after["Inlinees"] == 1
    account.command.run(expect=2)


def test_a_real_crash_is_recorded_explained_and_minimized(tmp_path, repro):
    store, jit = tmp_path / "division.db", workloads.jit("10.0.15")
    recording = harness.record(store, workloads.program("division-crash", runtime="10.0.15"), expect=-signal.SIGFPE)
    assert "the JIT failed on context 2" in recording.stderr and "SIGFPE" in recording.stderr
    report = harness.replay("-base", jit, store, expect=1).stdout
    assert "P:Hash" in report and "Fault: in the JIT" in report and re.search(r"=> \w+ +idiv", report)
    account = minimize(repro, "-base", jit, store)
    assert account.after[ALL_IL] < account.before[ALL_IL] / 3 and {"mul", "shl"} <= set(account.opcodes)
    assert "SIGFPE" in rows_alone(account, tmp_path)[0]["Failure"]


def test_a_real_compile_that_runs_out_of_memory_is_minimized(tmp_path, repro):
    """The candidates get less memory than the original, and the repro must still exhaust all of it."""
    def limited(megabytes):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)}

    store = tmp_path / "runaway.db"
    program = workloads.program("runaway", runtime="10.0.15").with_settings(DOTNET_GCHeapHardLimit="4000000")
    harness.record(store, program, expect=None, binary=harness.RELEASE_REPLAY, **limited(400))
    account = minimize_quickly(repro, "-base", workloads.jit("10.0.15"), "-memory-limit", 100, store, **limited(1000))
    assert account.text.splitlines()[0].endswith("out of memory") and "starting again" not in account.errors
    assert account.after[ALL_IL] < account.before[ALL_IL] / 2 and "-memory-limit" in account.command.arguments
    assert "out of memory" in account.command.run(expect=1, **limited(1000)).stdout


def test_valid_il_that_the_jit_rejected_when_recorded_is_minimized(tmp_path, repro):
    store, jit = tmp_path / "arm32.db", workloads.cross_jit("linux-arm", "10.0.15")
    inputs = [workloads.assembly("rejected")]
    harness.record(store, workloads.crossgen2("linux-arm", tmp_path, inputs, "--parallelism", "1", version="10.0.15"),
                   expect=1)
    for arguments in (["-name", "Shift", store], [harness.crossgen2("linux-arm"), store]):
        account = minimize(repro, "-base", jit, *arguments)
        assert "CORJIT_RECOVERABLEERROR" in account.text.splitlines()[0]
        assert account.opcodes == ["ldc.i8", "call", "ret"]
        assert "CORJIT_RECOVERABLEERROR" in rows_alone(account, tmp_path)[0]["Failure"]


def failing_replay():
    words = [harness.RELEASE_REPLAY, *planted("pattern", FixtureFailure="assert")]
    return f'{shlex.join(map(str, words))} "$1" 2>&1 | grep -q hasTheProperty'


def test_a_command_decides(haystack, repro, monkeypatch):
    scratch = repro.parent / "scratch $folder"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    account = minimize(repro, "-base", workloads.jit(), "-name", "Pattern", "-test", failing_replay(), haystack)
    assert "mul xor" in " ".join(account.opcodes) and len(account.opcodes) <= 10
    assert not list(scratch.iterdir())
    harness.replay(*planted("pattern"), "-no-borrow", repro, expect=1)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_ctrl_c_keeps_the_best_so_far_and_leaves_no_process(haystack, repro):
    # Accepts the nine runs of the original and a few cuts, and then waits.
    calls, waiting = repro.parent / "calls", repro.parent / "waiting"
    test = f'echo >>{calls}; test -f "$1" -a $(wc -l <{calls}) -le 12 || {{ echo $$ >{waiting}; exec sleep 600; }}'
    process = harness.command("minimize", "-base", workloads.jit(), "-name", "Pattern", "-p", 1, "-test", test, "-o",
                              repro, haystack).start(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                                     preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: waiting.exists() and waiting.read_text())
    process.send_signal(signal.SIGINT)
    account = Account(subprocess.CompletedProcess([], 0, *process.communicate(timeout=120)))
    assert process.returncode == 130 and "holds the best so far" in account.errors
    assert account.after[ALL_IL] < account.before[ALL_IL]
    account.command.run()
    wait_for(lambda: not os.path.exists(f"/proc/{waiting.read_text().strip()}/exe"))


def test_refusals_lose_nothing(haystack, repro, tmp_path):
    store = shutil.copy(haystack, tmp_path / "store.db")
    link = tmp_path / "link.db"
    link.symlink_to(store)
    repro.write_text("an older repro")
    missing = harness.fixture_side("base", "fault", FixtureFaults="*:miss")
    for arguments, message in [
            ([*planted("eh"), store], "give -o"),
            ([*planted("eh"), "-o", link, store], "one of the inputs"),
            ([*planted("eh"), "-o", tmp_path / "no/such.db", store], "no/such.db"),
            (["-base", workloads.jit(), "-o", repro, store], "no context fails"),
            ([*missing, "-o", repro, store], "a miss does not count"),
            (["-base", workloads.jit(), "-determinism", "-o", repro, store], "no context shows nondeterminism"),
            (["-base", workloads.jit(), "-c", 2, "-test", "false", "-o", repro, store], "never passes the test")]:
        result = harness.replay("minimize", *arguments, expect=255)
        assert message in result.stderr and len(result.stderr.splitlines()) == 1
    assert repro.read_text() == "an older repro" and store.read_bytes() == haystack.read_bytes()
