"""Triage, saved contexts, the debugger, and failures of a live JIT."""
import fcntl
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import harness
import workloads
from planted import SAME, against, selecting, verdicts, with_code
from planted import fault as faulty

RUN = "Generics:Run"


def planted(fault, side="base", **conditions):
    return harness.fixture_side(side, "triage", FixtureFault=fault, **{f"Fixture{k}": v for k, v in conditions.items()})


def report(*arguments):
    return harness.replay(*arguments, harness.features(), expect=1).stdout


def printed_command(text, label):
    return shlex.split(re.search(f"{label}: replay (.*)", text)[1])


def failures(folder, *arguments, store=None):
    rows = harness.rows(folder, *arguments, store or harness.features(), expect=1)
    return {int(row["Context"]): row["Failure"] for row in rows if row["Failure"]}


@pytest.mark.parametrize("fault, signature, parts", [
    ("write", r"SIGSEGV \(Segmentation fault\) in planted_failure\+0x\w+ \(libtriage_jit.so\)",
     ["writing 0x18, through a null pointer", "Fault: in the JIT", r"=> 0x\w+  mov dword ptr \[\w+\], 0x5eed",
      "0000000000000018", r"0  planted_failure.* triage.c:\d+"]),
    ("wild", r"SIGSEGV .* in planted_failure\+.*", ["executing 0x18", "0  0x18, in no module", "1  planted_failure"]),
    ("argument", "SIGSEGV .* in the harness, called from .*", ["Fault: in the harness", "planted_failure"]),
    ("abort", r"SIGABRT .* in planted_failure\+.*", ["Fault: in the JIT", "abort"]),
    ("exit", r"exit\(3\) in planted_failure\+.*", ["0  planted_failure"]),
    ("recursion", r"SIGSEGV .*: stack overflow in visit_(odd|even) \(libtriage_jit.so\)",
     ["past the end of the stack", "Fault: in the JIT"]),
    ("assert", r"Assertion failed 'tree != nullptr' \(morph.cpp:7\)", ["during 'Morph'", "fail_assertion", "doAssert"]),
    ("error", r"compileMethod returned 0x80000003 \(CORJIT_INTERNALERROR\)", ["allocGCInfo"]),
])
def test_each_kind_of_failure_has_one_signature_and_is_explained(tmp_path, fault, signature, parts):
    found = failures(tmp_path, *planted(fault), "-c", "1-4")
    assert len(found) == 4 and len(set(found.values())) == 1 and re.fullmatch(signature, found[1])
    text = report(*planted(fault), "-c", "3")
    for part in [re.escape(found[1]), "Repeats: alone", "Printed last:\n +about to fail", *parts]:
        assert re.search(part, text), text


def test_damage_to_the_runtimes_heap_fails_its_context_alone(tmp_path):
    expected = {"overrun": "wrote past the end of a block from allocMem",
                "gc-overrun": "wrote past the end of a block from allocGCInfo",
                "array-overrun": "wrote past the end of a block from allocateArray",
                "foreign-array": "gave setBoundaries an array that is not from allocateArray",
                "free-twice": "gave freeArray an array that it had already given to freeArray",
                "use-freed": "gave setVars an array that it had already given to freeArray",
                "free-given": "gave freeArray an array that it had already given to setVars"}
    numbers = with_code(harness.features(), len(expected) + 1)
    faults = ",".join(f"{number}:{fault}" for number, fault in zip(numbers, expected))
    assert failures(tmp_path, *against(faults), *selecting(numbers)) == {
        number: f"the JIT {text}" for number, text in zip(numbers, expected.values())}


def test_a_hang_shows_where_it_is():
    text = report(*planted("hang", Method=RUN), "-name", RUN, "-timeout", "2")
    assert "no answer within the time limit" in text and re.search(r"\d  planted_failure", text)
    assert "-timeout" in printed_command(text, "Repeat")


@pytest.mark.parametrize("condition, phase", [
    ({}, "starting"),
    ({"Query": "resolveToken"}, "importing"),
    ({"Query": "canInline"}, "weighing whether to inline .*, while importing"),
    ({"Inlinee": "get_Count"}, r"inlining System.Collections.Generic.List`1\[\S+\]:get_Count"),
    ({"Query": "getFunctionEntryPoint"}, "optimizing"),
    ({"Query": "allocMem"}, "emitting"),
])
def test_the_phase_is_told(condition, phase):
    text = report(*planted("write", **condition), "-name", RUN)
    assert re.search(f"Phase: {phase}", text), text
    if condition == {"Query": "resolveToken"}:
        assert re.search(r"resolveToken\(.*\) -> .*\n +Printed last", text)
        assert re.search(r"\d  libclrjit.so\+0x", text)


def test_groups_start_with_the_smallest_context_and_their_command_repeats_it(tmp_path):
    arguments = ["-base", workloads.jit(), *planted("write", "diff"), "-c", "1-12"]
    sizes = {row["Context"]: int(row["Context size"]) for row in
             harness.rows(tmp_path, *arguments, harness.features(), expect=1)}
    text = report(*arguments)
    assert "12 contexts" in text and "Side: diff" in text and text.count("Stack:") == 1
    assert re.findall(r"^    #(\d+)", text, re.M) == sorted(sizes, key=sizes.get)[:5]
    assert ": 1 context\n" in harness.replay(*printed_command(text, "Repeat"), expect=1).stdout


def test_a_failure_that_needs_earlier_contexts_says_so():
    text = report(*planted("write", After="Program:Main", Method=RUN), "-p", "1", "-c", "1-5")
    assert "Repeats: not alone, but after" in text and "Phase: starting" in text
    assert RUN in harness.replay(*printed_command(text, "Repeat"), expect=1).stdout


def test_a_failure_that_does_not_repeat_is_still_explained(tmp_path):
    text = report(*planted("write", Method=RUN, Once=tmp_path / "once"), "-c", "1-5")
    assert "Repeats: no" in text and "0  planted_failure" in text and "Phase" not in text


def test_a_counted_jit_has_the_same_signature(tmp_path):
    arguments = ["-base", workloads.jit(), *planted("write", "diff"), "-c", "1-3"]
    assert failures(tmp_path, "tpdiff", *arguments) == failures(tmp_path, *arguments)


def test_symbols_come_from_the_dbg_file_of_a_private_copy(tmp_path):
    jit = harness.copy_of(harness.fixture_jit("triage"), tmp_path, "my jit.so")
    subprocess.run(["objcopy", "--only-keep-debug", jit, f"{jit}.dbg"], check=True)
    subprocess.run(["strip", jit], check=True)
    arguments = ["-base", jit, *planted("none")[2:], *planted("write", "diff")[2:], "-c", "1"]
    text = report(*arguments)
    assert f"in the JIT, {jit}\n" in text and re.search(r"0  planted_failure.*my jit.so.* triage.c:", text)
    shutil.copy(harness.fixture_jit("fault"), f"{jit}.dbg")
    assert re.search(r"fault\) in my jit.so\+0x", report(*arguments))


@pytest.mark.parametrize("fault", ["write", "assert"])
def test_saved_contexts_fail_alone(tmp_path, fault):
    side = planted(fault, Query="allocMem")
    found = failures(tmp_path, *side, "-c", "2,5", "-r", tmp_path / "bad")
    assert sorted(path.name for path in tmp_path.glob("bad*")) == ["bad-2.db", "bad-5.db"]
    for number, signature in found.items():
        store = tmp_path / f"bad-{number}.db"
        assert store.stat().st_mode & 0o777 == 0o600
        assert failures(tmp_path, *side, store=store) == {1: signature}
    assert "missing" in harness.replay(*side, "-c", "2", "-r", tmp_path / "missing/bad", harness.features(),
                                       expect=255).stderr


def test_saving_replaces_another_collection_only_by_force(tmp_path):
    other = harness.copy_of(harness.features(), tmp_path, "bad-2.db")
    job = [*planted("write"), "-c", "2", "-r", tmp_path / "bad", harness.features()]
    assert "-force" in harness.replay(*job, expect=255).stderr
    assert other.read_bytes() == harness.features().read_bytes()
    harness.replay(*job, "-force", expect=1)
    assert list(failures(tmp_path, *planted("write"), store=other)) == [1]


def test_waiting_for_answers_to_borrow_is_not_timed(tmp_path):
    store, log = harness.features(tiered=True, ready_to_run=False), tmp_path / "log"
    command = harness.command(*faulty("base", "*:borrow"), "-c", "1", "-timeout", "1", store)
    with open(Path(os.environ["REPLAY_CACHE"]) / "lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        process = command.with_settings(FIXTURE_LOG=log).start(stdout=subprocess.DEVNULL)
        while not log.exists() and process.poll() is None:
            time.sleep(0.02)
        time.sleep(1.5)
        assert process.poll() is None
    assert process.wait() in (0, 3) and log.read_text() == "1\n"


def test_a_crash_in_the_retry_in_order_is_repeated_in_order():
    text = report(*faulty("base", "*:order"), "-diff", workloads.jit(), "-no-borrow")
    assert "SIGABRT" in text and "Repeats: alone" in text and "Repeats: no" not in text


@pytest.mark.parametrize("kind, cause", [("crash-after", "SIGABRT"), ("hang-after", "time limit")])
def test_a_fault_in_explaining_a_diff_costs_only_its_listing(tmp_path, kind, cause):
    first, second, _ = numbers = with_code(harness.features(), 3)
    text = harness.replay(*against(f"{first}:diff,{first}:{kind},{second}:diff"), *selecting(numbers), "-timeout", 2,
                          "-p", 1, "-report", tmp_path / "out", "-details", tmp_path / "rows.csv", harness.features(),
                          expect=2).stdout
    assert verdicts(harness.read_rows(tmp_path / "rows.csv")) == [("Success", "Success", "gc")] * 2 + [SAME]
    assert len(re.findall(f"could not list this code.*{cause}", text)) == 1 and text.count("Diff of") == 2
    assert {path.name for path in (tmp_path / "out").rglob("*.dasm")} == {f"{second}.dasm"}


def test_a_jit_that_overwrites_what_its_worker_shares_ends_the_run_cleanly():
    result = harness.replay(*against("1:overwrite"), "-c", "1-2", harness.features(), expect=255)
    assert "overwritten its memory" in result.stderr


def test_a_crash_handler_that_hangs_is_ended_without_a_time_limit():
    text = harness.replay(*against("1:stuck"), "-c", 1, "-timeout", 0, harness.features(), expect=1, timeout=60).stdout
    assert re.search(r"SIGABRT .* in .*libfault_jit", text)


def with_ulimit(kilobytes, command):
    return command.under("sh", "-c", f'ulimit -d {kilobytes} && exec "$@"', "sh")


@pytest.mark.parametrize("kind", ["malloc", "mmap"])
def test_memory_is_limited_however_it_is_taken(tmp_path, kind):
    text = harness.replay(*against(f"1:{kind}"), "-c", "1-3", "-memory-limit", 64, "-timeout", 5, harness.features(),
                          expect=1).stdout
    assert "out of memory: 1 context" in text and "Repeats: alone" in text and re.search(r"\d  .*libfault_jit", text)
    assert "64" in printed_command(text, "Repeat")


def test_a_leak_takes_a_new_worker_and_fails_no_context(tmp_path):
    command = harness.command(*faulty("base", "*:leak"), "-c", "1-16", "-p", 1, "-memory-limit", 200,
                              harness.features(), binary=harness.RELEASE_REPLAY)
    with_ulimit(500_000, command).run(0)


def test_a_real_jit_that_allocates_without_end_is_stopped_and_minimized(tmp_path):
    store, jit = tmp_path / "runaway.db", ["-base", workloads.jit()]

    def run(kilobytes, *arguments, expect):
        """A sanitized build cannot start under such a ulimit."""
        return with_ulimit(kilobytes, harness.command(*arguments, binary=harness.RELEASE_REPLAY)).run(expect)

    program = workloads.program("runaway").with_settings(DOTNET_GCHeapHardLimit="4000000")
    said = with_ulimit(400_000, program.under(harness.RELEASE_REPLAY, "record", "-o", store, "--")).run(None).stderr
    assert re.search(r"the JIT failed on context \d+, with out of memory, compiling P:Light", said), said
    for kilobytes, options, cause in [(1_000_000, ["-memory-limit", 64], "-memory-limit"), (150_000, [], "ulimit")]:
        text = run(kilobytes, *jit, *options, store, expect=1).stdout
        assert re.search(f"out of memory: 1 context\n.*P:Light\n.*{cause}", text) and "Fault: in the JIT" in text
        assert re.search(r"\d  libclrjit.so\+0x", text)
    run(1_000_000, "minimize", *jit, "-name", "Light", "-memory-limit", 24, "-o", tmp_path / "less.db", store, expect=0)
    assert "out of memory" in run(1_000_000, *jit, "-memory-limit", 64, tmp_path / "less.db", expect=1).stdout


def test_a_saved_context_holds_what_it_borrowed(tmp_path):
    store = harness.features(ready_to_run=False)
    option = ["-jitoption", "JitExtDefaultPolicyMaxIL=400", "-jitoption", "JitAggressiveInlining=1"]
    rows = harness.rows(tmp_path, "-base", workloads.jit(), *option, "-c", "1-300", store, expect=None)
    number = next(row["Context"] for row in rows if row["Result"] == "Success" and int(row["Borrowed answers"]))
    side = [*planted("write", Query="allocMem"), *option]
    found = failures(tmp_path, *side, "-c", number, "-r", tmp_path / "bad", store=store)
    assert failures(tmp_path, *side, "-no-borrow", store=tmp_path / f"bad-{number}.db") == {1: found[int(number)]}


def test_debug_stops_before_the_compile():
    text = report("-base", workloads.jit(), *planted("write", "diff", After="Program:Main", Method=RUN), "-p", "1")
    verb, *arguments = printed_command(text, "Debug")
    result = harness.replay(verb, "-batch", "-ex", "echo STOPPED\\n", "-ex", "continue", "-ex", "backtrace", *arguments,
                            timeout=60)
    assert re.search(r"breakpoint 1, .*STOPPED.*SIGSEGV.*#0 .*planted_failure", result.stdout, re.S), result.stdout
    assert re.search(f"stopping before context .*{RUN}", result.stderr)
    assert "-c N" in harness.replay("debug", "-base", workloads.jit(), harness.features(), expect=255).stderr


@pytest.fixture(scope="module")
def runtime_with_fixture(tmp_path_factory):
    """The `dotnet` and the JIT of an install whose JIT is the fixture."""
    root = workloads.dotnet(workloads.DEFAULT).parent
    copy = tmp_path_factory.mktemp("runtime") / "root"

    def link_assemblies(source, target):
        return Path(target).symlink_to(source) if source.endswith(".dll") else shutil.copy(source, target)

    shutil.copytree(root, copy, copy_function=link_assemblies)
    jit = copy / workloads.jit().relative_to(root)
    shutil.copy(harness.fixture_jit("triage"), jit)
    return copy / "dotnet", jit


def record_live(store, runtime, fault):
    settings = {"DOTNET_FixtureJit": str(workloads.jit()), "DOTNET_FixtureFault": fault, "DOTNET_FixtureMethod": RUN,
                "DOTNET_FixtureQuery": "canInline", "DOTNET_TieredCompilation": "0"}
    return harness.record(store, workloads.Command([runtime[0], workloads.assembly("features")], settings), expect=None)


@pytest.mark.parametrize("fault, cause", [("write", "SIGSEGV"), ("hang", "no answer")])
def test_a_live_failure_leaves_its_context(tmp_path, runtime_with_fixture, fault, cause):
    store = tmp_path / "live.db"
    result = record_live(store, runtime_with_fixture, fault)
    assert result.returncode != 0
    number, command = re.search(f"failed on context (\\d+), with {cause}.*: replay (.*)", result.stderr).groups()
    text = harness.replay("-timeout", "2", *planted("none")[2:4], *shlex.split(command), expect=1).stdout
    assert cause in text and f"#{number}  {RUN}" in text and "weighing whether to inline" in text
    verdict = harness.replay("-base", workloads.jit(), "-no-borrow", store, expect=3).stdout.splitlines()[0]
    assert "Cure: where the recorded compile made no code, record on a runtime" in verdict and "-with" not in verdict


def test_an_interrupted_compile_is_not_kept(tmp_path, runtime_with_fixture):
    store = tmp_path / "live.db"
    assert "1 were still being compiled" in record_live(store, runtime_with_fixture, "quit").stderr
    assert "failed 0" in harness.replay("-base", runtime_with_fixture[1], *planted("none")[2:4], store).stdout
