"""`replay record` under hard conditions: each process runs as it does alone, and each loss is counted and named."""
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import harness
import live_runs
import workloads
from test_recording import assert_sound, modes, recording, shell, waiting

NATIVE = workloads.RELEASE_BUILD / "tests"


@pytest.fixture
def store(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out/mch.db"


def hardship(mode, **options):
    return workloads.program("hardship", mode, **options)


def same_as_alone(store, workload, expect=0):
    """Gives the lines that `record` adds."""
    alone, recorded = workload.run(), harness.record(store, workload, expect=expect)
    lines = recorded.stderr.splitlines()
    assert recorded.stdout == alone.stdout
    assert [line for line in lines if not line.startswith("replay: ")] == alone.stderr.splitlines()
    return "\n".join(line for line in lines if line.startswith("replay: "))


def preloading(library, workload):
    """The loader would split a path at its spaces."""
    return workload.under("env", f"LD_LIBRARY_PATH={NATIVE}", f"LD_PRELOAD=lib{library}.so")


def made(store):
    return {int(match[1]) for name in live_runs.names_in(store) if (match := re.search(r"Made(\d+)", name))}


# Getting into a process.


def test_a_program_with_a_library_that_needs_static_tls_is_recorded(store):
    same_as_alone(store, preloading("tls_small", modes("echo", "0")))
    assert_sound(store, "Echo")


@pytest.mark.parametrize("library", ["tls_small", "tls_large", "tls_aligned"])
def test_a_child_that_needs_static_tls_runs_as_it_does_alone(store, tmp_path, library):
    shutil.copy(NATIVE / "show_process", tmp_path)
    (tmp_path / "script").write_text("#!./show_process option\n")
    (tmp_path / "script").chmod(0o700)
    ways = """cd "$1"; ./show_process '' 'a b'; ./script last; /lib64/ld-linux-x86-64.so.2 ./show_process direct
        GLIBC_TUNABLES=glibc.malloc.perturb=1 ./show_process; LD_PRELOAD= ./show_process"""
    said = same_as_alone(store, preloading(library, shell(ways, tmp_path)), expect=255)
    assert ("aligned to more than 64 bytes" in said) == (library == "tls_aligned")


def test_children_of_other_kinds_run_as_they_do_alone(store):
    """Where the machine has no 32-bit loader, that child fails in the same way both times."""
    script = """
        "$1"/exit_32; echo $?; "$1"/show_process_static; "$1"/show_process; env -i env
        "$(ldd "$1"/show_process | grep -o '/.*/libc.so.6')"; shift; exec "$@" """
    same_as_alone(store, shell(script, NATIVE, *modes("echo", "0").arguments).with_settings(**modes().settings))
    assert_sound(store, "Echo")


def test_a_single_file_app_is_told_of_with_the_way_round(store):
    host, = workloads.DEPS.glob("dotnet/packs/*.Host.*/*/runtimes/*/native/singlefilehost")
    loader = "/lib64/ld-linux-x86-64.so.2"
    said = same_as_alone(store, shell('"$1" "$2"; shift 2; "$@"', loader, host, *modes("echo", "0").arguments), 255)
    assert re.search(r"1 processes .*single-file app.*PublishSingleFile=false", said)
    assert_sound(store, "Echo")


def test_jits_past_the_sixteenth_run_and_are_counted(store, tmp_path):
    jits = [harness.copy_of(NATIVE / "libempty_jit.so", tmp_path, f"{number}.so") for number in range(17)]
    said = same_as_alone(store, workloads.Command([NATIVE / "start_jits", *jits], {}), expect=255)
    assert re.search(r"1 processes .*first 16 JITs.*start_jits", said)


def test_a_process_that_cannot_reach_the_spool_is_counted(store):
    """As is one of another user, or in another mount namespace."""
    script = '"$@"; REPLAY_SPOOL=$REPLAY_SPOOL/absent "$@"'
    said = same_as_alone(store, shell(script, *modes("echo", "0").arguments), expect=255)
    assert re.search(r"1 processes .*cannot open the spool: No such file or directory \(dotnet, process \d+\)", said)
    assert_sound(store, "Echo")


# Running out.


def test_many_threads_with_small_stacks_fit_in_the_address_space_that_they_need_alone(store):
    program = hardship("crowd").with_settings(DOTNET_GCHeapHardLimit=10000000, MALLOC_ARENA_MAX=2)
    same_as_alone(store, program.under("prlimit", "--as=4096000000"))
    assert made(store) == set(range(640))


def test_contexts_that_find_no_descriptor_are_counted_and_named(store):
    said = same_as_alone(store, hardship("descriptors").under("prlimit", "--nofile=256"), expect=255)
    lost = re.search(r"(\d+) contexts were lost: cannot write to the spool: Too many open files \((.*)\)", said)
    assert 1000 <= int(lost[1]) < 1010 and ":Made0;" in lost[2]
    assert_sound(store, "Main")


def test_a_recorder_that_starts_without_memory_says_so(store):
    program = preloading("scarce_memory", workloads.program("features")).with_settings(FAIL_ALWAYS=1)
    assert "unrecorded: the recorder ran out of memory" in same_as_alone(store, program, expect=255)


@pytest.mark.parametrize("every", [2, 5, 7, 11])
def test_a_recorder_without_memory_loses_contexts_and_not_the_program(store, every):
    program = preloading("scarce_memory", workloads.program("features")).with_settings(FAIL_EVERY=every)
    assert re.search(r"contexts were lost: the recorder ran out of memory \(\S+:", same_as_alone(store, program, 255))


def test_a_forked_child_is_a_process_of_its_own(store):
    same_as_alone(store, hardship("fork").with_settings(DOTNET_EnableWriteXorExecute=0))
    assert made(store) == set(range(400))
    assert live_runs.query(store, "SELECT count(DISTINCT pid) FROM processes") == [(2,)]
    assert_sound(store)


def test_a_program_that_changes_its_folder_and_user_loses_nothing_in_silence(store):
    is_root = os.geteuid() == 0
    said = same_as_alone(store, hardship("user"), expect=255 if is_root else 0)
    assert re.search("Permission denied .*:Made9", said) if is_root else made(store) == set(range(10))


def test_a_removed_spool_is_reported(store):
    with waiting(recording(store, hardship("pause")), stdin=subprocess.PIPE) as (process, _):
        shutil.rmtree(*store.parent.iterdir())
        output, said = process.communicate()
    assert (output, process.returncode) == ("45\n", 255)
    assert "removed or damaged" in said and re.search("No such file or directory .*:Made9", said)


# Compiles that never end.


def test_a_compile_that_dies_of_a_floating_point_trap_is_stored_and_dies_again(store, tmp_path):
    program = hardship("traps", runtime="9.0.4", tiered=True).under("prlimit", "--core=0")
    said = harness.record(store, program, expect=program.run(None).returncode).stderr
    number = re.search(r"the JIT failed on context (\d+), with SIGFPE.*compiling Program:Work", said)[1]
    results = [harness.replay("-base", workloads.jit(version), "-c", number, store, expect=None)
               for version in ("9.0.4", "9.0.23")]
    assert ["SIGFPE" in result.stdout + result.stderr for result in results] == [True, False]


def test_a_compile_that_ends_its_process_is_named_even_if_it_does_not_fail_again(store, tmp_path):
    """The JIT is gone by the time that the compile is tried again."""
    runtime = shutil.copytree(workloads.dotnet("9.0.4").resolve().parent, tmp_path / "runtime")
    program = hardship("traps", runtime="9.0.4", tiered=True)
    script = 'ulimit -c 0; "$1"/dotnet "$2" "$3"; rm "$1"/shared/*/*/libclrjit.so'
    command = shell(script, runtime, *program.arguments[1:]).with_settings(**program.settings)
    said = harness.record(store, command).stderr
    assert re.search(r"process \d+ ended while it compiled Program:Work", said)


def test_a_compile_that_allocates_without_end_is_tried_again_under_the_memory_limit(store):
    with waiting(recording(store, hardship("hang").under("prlimit", "--data=2000000000"), "-memory-limit", "100")) as (
            process, program):
        while int(Path(f"/proc/{program}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") < 200 << 20:
            time.sleep(0.02)
        os.kill(program, signal.SIGKILL)
        assert re.search("with out of memory.*compiling Program:Light", process.communicate()[1])


# Signals and streams.

COUNTING = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - {signal.SIGTSTP})
if len(sys.argv) > 1:
    os.setpgid(0, 0)
print("ready", os.getpid(), flush=True)
while (number := signal.sigwaitinfo(signal.valid_signals() - {signal.SIGTSTP}).si_signo) != signal.SIGRTMAX:
    print(number, flush=True)
"""


def counting(store, *arguments):
    """Prints the number of each signal that it gets, and ends at SIGRTMAX."""
    return recording(store, workloads.Command([sys.executable, "-c", COUNTING, *arguments], {}))


@pytest.mark.parametrize("send, arguments", [(os.kill, []), (os.killpg, []), (os.killpg, ["leaves the group"])])
def test_each_signal_arrives_once(store, send, arguments):
    with waiting(counting(store, *arguments)) as (process, _):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGPIPE, signal.SIGABRT, signal.SIGPWR, signal.SIGRTMIN):
            send(process.pid, number)
            assert process.stdout.readline() == f"{number:d}\n"
        process.send_signal(signal.SIGRTMAX)
        assert process.stdout.read() == ""


@pytest.mark.parametrize("to_program", [False, True])
def test_the_recording_stops_and_continues_with_the_program(store, to_program):
    with counting(store).start(stdout=subprocess.PIPE, text=True, preexec_fn=os.setpgrp) as process:
        try:
            program = int(process.stdout.readline().split()[1])
            target = program if to_program else process.pid
            os.kill(target, signal.SIGTSTP)
            assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
            assert ") T " in Path(f"/proc/{program}/stat").read_text()
            os.kill(target, signal.SIGCONT)
            assert process.stdout.readline() == f"{signal.SIGCONT:d}\n"
            process.send_signal(signal.SIGRTMAX)
            assert process.stdout.read() == "" and process.wait() == 255
        finally:
            process.kill()


@pytest.mark.parametrize("target, output", [("0", "child\n"), ("$PPID", "parent\n")])
def test_a_signal_from_the_program_goes_where_it_would_alone(store, target, output):
    program = shell(f'trap "echo child" USR1; kill -USR1 {target}; sleep 0.5')
    parent = shell('trap "echo parent" USR1; setsid "$@"', *recording(store, program).arguments)
    assert parent.run(255, start_new_session=True).stdout == output


def test_killing_the_recording_kills_the_program(store):
    with waiting(counting(store)) as (process, _):
        process.kill()
        assert process.communicate(timeout=30)[0] == ""


def test_a_stream_that_the_program_closes_is_closed(store):
    with waiting(recording(store, shell("echo ready $$; exec sleep 60 >&-"))) as (process, _):
        assert process.stdout.read() == "" and process.poll() is None


def test_the_exit_code_passes_through_when_nobody_reads_the_notices(store):
    reader, writer = os.pipe()
    os.close(reader)
    assert recording(store, shell("exit 9")).start(stderr=writer).wait() == 9
    os.close(writer)
