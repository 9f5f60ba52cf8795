"""`replay record`: the program runs as it would alone, and whatever it finished compiling is stored."""
import contextlib
import os
import pty
import re
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import harness
import live_runs
import workloads


@pytest.fixture
def store(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out/my mch.db"


def modes(*arguments, **options):
    return workloads.program("modes", *arguments, **options)


def shell(script, *arguments):
    return workloads.Command(["sh", "-c", script, "sh", *arguments], {})


def recording(store, workload, *options):
    return workload.under(harness.REPLAY, "record", "-o", store, *options, "--")


@contextlib.contextmanager
def waiting(command, **options):
    """Yields the process, and the pid of the program in it, once that is ready."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with command.start(text=True, start_new_session=True, **options) as process:
        try:
            yield process, int(process.stdout.readline().split()[1])
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def assert_sound(store, *methods):
    """The store is alone in its folder, has the methods, and replays as it was recorded."""
    assert os.listdir(store.parent) == [store.name]
    rows = harness.rows(store.parents[1], "-base", workloads.jit(), "-no-borrow", store)
    assert {(row["Result"], row["Matches recording"]) for row in rows} == {("Success", "True")}
    assert set(methods) <= {re.match(r".*?:([^(]*)", row["Method full name"])[1] for row in rows}


def test_streams_arguments_and_the_exit_code_pass_through(store):
    result = harness.record(store, modes("echo", "42", "two words", "-o", "--help"), expect=42, input="in\nput")
    assert result.stdout == "in\nput"
    assert result.stderr.splitlines()[:-1] == ["two words", "-o", "--help"]
    assert_sound(store, "Echo")
    assert stat.S_IMODE(store.stat().st_mode) == 0o600


def test_the_program_inherits_no_descriptor_mask_or_variable_but_two(store):
    probe = """grep -E '^(Sig(Blk|Ign)|Umask)' /proc/self/status; cat /proc/self/limits; ls /proc/self/fd
        env | cut -d= -f1 | sort"""
    ignoring = ["env", "--ignore-signal=HUP,INT,PIPE"]
    alone = shell(probe).under(*ignoring).run().stdout.splitlines()
    recorded = recording(store, shell(probe)).under(*ignoring).run(255).stdout.splitlines()
    assert [line for line in recorded if line not in ("LD_AUDIT", "REPLAY_SPOOL")] == alone


def test_children_are_recorded_from_any_folder(store):
    child = modes("child", *shell('cd / && exec "$@"', *modes("echo", "5").arguments).arguments)
    harness.record(store.name, child, expect=5, cwd=store.parent)
    assert live_runs.query(store, "SELECT count(DISTINCT pid) FROM processes") == [(2,)]
    assert_sound(store, "Child", "Echo")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_program(store, number):
    with waiting(recording(store, modes("wait", "handle"))) as (process, _):
        process.send_signal(number)
        assert (process.communicate()[0], process.returncode) == (number.name + "\n", 7)
    assert_sound(store, "Handle")


def test_ctrl_c_at_a_terminal_ends_the_program_and_keeps_its_contexts(store):
    keyboard, terminal = pty.openpty()
    take_terminal = "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY); os.execvp('env', sys.argv[1:])"
    command = recording(store, modes("wait")).under(sys.executable, "-c", take_terminal, "env", "--default-signal")
    with waiting(command, stdin=terminal) as (process, _):
        os.write(keyboard, b"\x03")
        assert process.wait() == -signal.SIGINT
    os.close(keyboard)
    os.close(terminal)
    assert_sound(store, "Wait")


def test_a_killed_program_keeps_its_contexts_and_its_status(store):
    with waiting(recording(store, modes("wait"))) as (process, program):
        os.kill(program, signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL
    assert_sound(store, "Wait")


def test_sixteen_threads_record_a_thousand_contexts_each(store):
    harness.record(store, modes("threads", "1000"), binary=harness.RELEASE_REPLAY)
    found = {match[0] for name in live_runs.names_in(store) if (match := re.search(r"Thread\d+Method\d+", name))}
    assert found == {f"Thread{thread}Method{method}" for thread in range(16) for method in range(1000)}
    rows = harness.rows(store.parent, "-base", workloads.jit(), store, binary=harness.RELEASE_REPLAY)
    assert {row["Matches recording"] for row in rows} == {"True"}


def test_a_program_killed_while_its_threads_compile_loses_only_those_compiles(store, tmp_path):
    printing = modes("threads", "100000").with_settings(DOTNET_JitDisasmSummary=1)
    with recording(store, printing).start(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(500)]
        os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0]), signal.SIGKILL)
        process.communicate()
    (tmp_path / "summary.txt").write_text("".join(lines))
    compiles = live_runs.read_summary(tmp_path / "summary.txt")
    assert len(compiles) > 250 and len(live_runs.absent_from(store, compiles)) <= 17
    assert_sound(store)


def test_a_second_recording_adds_to_the_store(store):
    harness.record(store, modes("echo", "0"))
    before = live_runs.query(store, "SELECT * FROM contexts")
    harness.record(store, modes("spin", "1"))
    assert live_runs.query(store, "SELECT * FROM contexts")[:len(before)] == before
    assert_sound(store, "Echo", "HotSpin")


def test_recordings_can_run_at_once(store):
    with waiting(recording(store, modes("wait"))) as (first, _):
        others = [recording(store, modes(*mode)).start(stdin=subprocess.DEVNULL)
                  for mode in (["echo", "0"], ["spin", "1"])]
        assert [process.wait() for process in others] == [0, 0]
        first.terminate()
        assert first.wait() == -signal.SIGTERM
    assert_sound(store, "Wait", "Echo", "HotSpin")


def test_dedup_keeps_other_tiers_and_methods_with_the_same_il(store, tmp_path):
    source = tmp_path / "twins.cs"
    source.write_text("""using System.Runtime.CompilerServices;
        class P {
            [MethodImpl(MethodImplOptions.NoInlining)] static int A(int x) => x + 1;
            [MethodImpl(MethodImplOptions.NoInlining)] static int B(int x) => x + 1;
            static int Main() => A(-1) + B(-1);
        }""")
    workloads.compile_sources(tmp_path / "twins.dll", [source])
    for tiered in (True, False):
        harness.record(store, workloads.program(tmp_path / "twins.dll", tiered=tiered))
    assert sorted(live_runs.query(store, "SELECT substr(name, 3, 1), tier FROM contexts WHERE name GLOB 'P:?(*'")) == [
        ("A", "FullOpts"), ("A", "Tier0"), ("B", "FullOpts"), ("B", "Tier0")]


def test_neither_environment_nor_arguments_are_kept(store):
    """The spool is searched too, since it holds all that the store will, and is not compressed."""
    secret = "hunter2-secret"
    program = modes("child", *modes("wait").under("env", f"ARGUMENT={secret}").arguments).with_settings(
        PASSWORD=secret, DOTNET_NotAJitSetting=secret, DOTNET_JitDisasm=secret, DOTNET_JitAlignLoops=0)
    with waiting(recording(store, program)) as (process, child):
        spool, = store.parent.iterdir()
        assert stat.S_IMODE(spool.stat().st_mode) == 0o700
        kept = b"".join(path.read_bytes() for path in spool.iterdir())
        os.kill(child, signal.SIGKILL)
        process.wait()
    kept += store.read_bytes()
    assert b"JitAlignLoops" in kept and secret.encode() not in kept and secret.encode("utf-16-le") not in kept
    assert live_runs.query(store, "SELECT DISTINCT settings FROM processes") == [("JitAlignLoops=0\n",)]


def test_a_process_that_outlives_the_recording_is_named_and_runs_on(store):
    background = shell('exec 3<&0; "$@" 2>&- & read line <&3', *modes("wait", "handle").arguments)
    with waiting(recording(store, background), stdin=subprocess.PIPE) as (process, program):
        print(file=process.stdin, flush=True)
        assert process.wait() == 0
        assert f"process {program} is still running" in process.stderr.read()
        os.kill(program, signal.SIGTERM)
        assert process.stdout.read() == "SIGTERM\n"
    assert_sound(store, "Wait")


@pytest.fixture
def left_spool(store):
    with waiting(recording(store, modes("wait"))):
        pass
    spool, = store.parent.iterdir()
    return spool


def test_the_next_recording_recovers_a_spool_that_was_left(store, left_spool):
    assert "recovered" in harness.record(store, modes("echo", "0")).stderr
    assert_sound(store, "Wait", "Echo")


def test_a_spool_that_was_cut_short_gives_its_whole_contexts_and_reports_the_loss(store, left_spool):
    segment, = left_spool.glob("*.contexts")
    os.truncate(segment, segment.stat().st_size - 1)
    assert "1 were lost" in harness.record(store, modes("echo", "0")).stderr
    assert_sound(store, "Main", "Echo")


def test_dedup_drops_a_repeated_compile(store, left_spool):
    segment, = left_spool.glob("*.contexts")
    segment.write_bytes(segment.read_bytes() * 2)
    notice = harness.record(store, shell("true"), expect=255).stderr
    assert f"; {len(live_runs.names_in(store))} were there already" in notice
    assert_sound(store, "Wait")


def test_a_folder_that_is_only_named_like_a_spool_is_left_alone(store, left_spool, tmp_path):
    backup = Path(f"{store}.spool-backup")
    backup.mkdir(0o700)
    (backup / "notes.txt").write_text("mine")
    elsewhere = left_spool.rename(tmp_path / "elsewhere")
    left_spool.symlink_to(elsewhere)
    harness.record(store, modes("echo", "0"))
    assert (backup / "notes.txt").read_text() == "mine" and list(elsewhere.glob("*.contexts"))


def limited(workload, size):
    """Writes past the size fail, as on a full disk. The runtime's own double mapping would count as a file."""
    return workload.under("prlimit", f"--fsize={size}").with_settings(
        DOTNET_EnableWriteXorExecute=0)


def test_a_limit_on_file_size_costs_nothing_while_each_context_fits(store):
    assert harness.record(store, limited(workloads.program("features"), 300_000)).stdout == workloads.features_output()
    assert len(live_runs.names_in(store)) > 100
    assert_sound(store)


@pytest.mark.parametrize("size, any_kept", [(20_000, True), (1000, False), (0, False)])
def test_a_full_spool_costs_contexts_but_leaves_the_program_alone(store, size, any_kept):
    result = harness.record(store, limited(workloads.program("features"), size), expect=255)
    assert result.stdout == workloads.features_output()
    assert re.match(r"replay: \d+ contexts were lost: cannot write to the spool: File too large \(\S+:", result.stderr)
    if any_kept:
        assert_sound(store)
    else:
        assert not os.listdir(store.parent)


def test_a_store_that_cannot_grow_is_unchanged_and_nothing_is_lost(store):
    before = harness.copy_of(harness.features(), store.parent, store.name).read_bytes()
    unlimited = modes("names").under("prlimit", "--fsize=unlimited")
    result = limited(recording(store, unlimited), f"{len(before)}:unlimited").run(255)
    assert len(result.stderr.splitlines()) == 1 and "kept in" in result.stderr
    assert store.read_bytes() == before
    harness.record(store, modes("echo", "0"))
    assert_sound(store, "WithAwkwardNames", "Echo")


@pytest.mark.parametrize("command, code, cause", [
    (["true"], 255, "nothing was recorded"),
    (["sh", "-c", "exit 9"], 9, "nothing was recorded"),
    (["no-such-command"], 127, "No such file"),
    (["/"], 126, "Permission denied"),
    ([], 255, "COMMAND"),
    ([harness.RELEASE_REPLAY, "record", "-o", "inner.db", "true"], 255, "already being recorded"),
])
def test_a_recording_that_catches_nothing_changes_nothing(store, command, code, cause):
    assert cause in harness.record(store, workloads.Command(command, {}), expect=code, cwd=store.parent).stderr
    assert not os.listdir(store.parent)
    before = harness.copy_of(harness.features(), store.parent, store.name).read_bytes()
    harness.record(store, workloads.Command(command, {}), expect=code, cwd=store.parent)
    assert store.read_bytes() == before and os.listdir(store.parent) == [store.name]


@pytest.mark.parametrize("output, cause", [
    ("notes.txt", "not a collection"), (".", "directory"), ("absent/mch.db", "No such file")])
def test_a_bad_output_is_refused_before_the_program_runs(tmp_path, output, cause):
    (tmp_path / "notes.txt").write_text("mine")
    result = harness.record(output, shell("echo ran"), expect=255, cwd=tmp_path)
    assert result.stdout == "" and cause in result.stderr and len(result.stderr.splitlines()) == 1
    assert os.listdir(tmp_path) == ["notes.txt"] and (tmp_path / "notes.txt").read_text() == "mine"
