"""Choosing contexts, and bad input: one line that names the cause, and nothing changed."""
import contextlib
import os
import re
import shutil
import sqlite3

import pytest

import harness
import live_runs
import workloads
from planted import fault


def chosen(folder, *options, column="Context"):
    return [row[column] for row in harness.rows(folder, "-base", workloads.jit(), *options, harness.features())]


def test_contexts_are_chosen_by_number(tmp_path):
    assert chosen(tmp_path, "-c", "7,2-4,3") == ["2", "3", "4", "7"]
    (tmp_path / "my list.mcl").write_bytes(b"\xef\xbb\xbf7\r\n\r\n 2 \r\n3")
    assert chosen(tmp_path, "-c", tmp_path / "my list.mcl") == ["2", "3", "7"]


@pytest.mark.parametrize("pattern, start", [
    ("LongLoop", "Tiering:LongLoop("), ("Tiering:Long*", "Tiering:LongLoop("), ("*:?ongLoop(int)*", "Tiering:Long"),
    ("IL_STUB_PInvoke", "(dynamicClass):IL_STUB_PInvoke("), ("(dynamicClass):IL_STUB_P*", "(dynamicClass):IL_STUB_P"),
    ("System.Collections.Generic.List`1[*]:*", "System.Collections.Generic.List`1["),
    ("System.Collections.Generic.List`1:*", "System.Collections.Generic.List`1[")])
def test_contexts_are_chosen_by_name(tmp_path, pattern, start):
    store = harness.features(ready_to_run=False)
    rows = harness.rows(tmp_path, "-base", workloads.jit(), "-name", pattern, store)
    assert [row["Method full name"] for row in rows] == [
        name for name in live_runs.names_in(store) if name.startswith(start)]


def test_a_context_is_chosen_by_its_hash(tmp_path):
    digits, = chosen(tmp_path, "-c", 5, column="Context hash")
    assert chosen(tmp_path, "-m", digits[:12].upper()) == ["5"]


def test_help_and_version():
    assert re.fullmatch(r"replay \d+\.\d+\.\d+\n", harness.replay("--version").stdout)
    assert "-jit2option" in harness.replay("--help").stdout
    assert "COMMAND" in harness.replay("record", "--help").stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Good and bad files of every kind."""
    folder = tmp_path_factory.mktemp("inputs")
    jit = harness.copy_of(workloads.jit(), folder, "jit.so")
    store = harness.copy_of(harness.features(), folder, "mch.db")
    (folder / "symbolic.so").symlink_to("jit.so")
    os.link(jit, folder / "hard.so")
    shutil.copy(workloads.framework() / "libSystem.Native.so", folder / "library.so")
    code, data = jit.read_bytes(), store.read_bytes()
    files = {"empty": b"", "text": b"some text\n" * 100, "cut.so": code[:len(code) // 2],
             "arm64.so": code[:18] + b"\xb7" + code[19:], "cut.db": data[:len(data) // 2], "old.mch": b"mc\x10\0\0\0",
             "words.mcl": b"1\n2\nthree\n", "utf16.mcl": "1\r\n".encode("utf-16"), "rows.csv": b"earlier"}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    scripts = {"other.db": "PRAGMA application_id = 0", "newer.db": "PRAGMA user_version = 1000",
               "changed.db": "UPDATE pack_data SET data = zeroblob(length(data))",
               "settings.db": "UPDATE processes SET settings = 'JitAlignLoops=0'"}
    for name, script in scripts.items():
        with contextlib.closing(sqlite3.connect(shutil.copy(store, folder / name))) as database:
            database.executescript(script)
    return folder


def state_of(folder):
    return {path.name: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.iterdir()}


def assert_refused(folder, arguments, *causes, code=255):
    before = state_of(folder)
    details = [] if "-details" in arguments else ["-details", "rows.csv"]
    result = harness.replay(*details, *arguments, expect=code, cwd=folder)
    assert len(result.stderr.splitlines()) == 1 and not result.stdout
    assert [cause for cause in causes if cause not in result.stderr] == [], result.stderr
    assert state_of(folder) == before


@pytest.mark.parametrize("arguments, cause", [
    ("mch.db", "-base"),
    ("-base jit.so", "no collection"),
    ("-base absent.so mch.db", "absent.so: No such file"),
    ("-base jit.so -diff absent.so mch.db", "absent.so: No such file"),
    ("-base . mch.db", "directory"),
    ("-base text mch.db", "text is not a JIT"),
    ("-base empty mch.db", "empty is not a JIT"),
    ("-base mch.db mch.db", "mch.db is not a JIT"),
    ("-base library.so mch.db", "library.so is not a JIT"),
    ("-base cut.so mch.db", "cut.so is cut short"),
    ("-base arm64.so mch.db", "another machine"),
    ("-base jit.so -diff jit.so mch.db", "one module"),
    ("-base jit.so -diff ./jit.so -jit2option JitAlignLoops=0 mch.db", "one module"),
    ("-base jit.so -diff symbolic.so mch.db", "one module"),
    ("-base jit.so -diff hard.so mch.db", "one module"),
    ("-base jit.so absent.db", "absent.db: No such file"),
    ("-base jit.so mch.db text", "text is not a collection"),
    ("-base jit.so empty", "empty is not a collection"),
    ("-base jit.so other.db", "other.db is not a collection"),
    ("-base jit.so old.mch", "SuperPMI"),
    ("-base jit.so newer.db", "format 1000"),
    ("-base jit.so cut.db", "cut.db"),
    ("-base jit.so changed.db", "changed.db is damaged"),
    ("-base jit.so settings.db", "settings.db is damaged"),
    ("-base jit.so -c 0 mch.db", '"0"'),
    ("-base jit.so -c 9-4 mch.db", '"9-4"'),
    ("-base jit.so -c 1,100000 mch.db", "no context 100000"),
    ("-base jit.so -c 99999999999 mch.db", "99999999999"),
    ("-base jit.so -c absent.mcl mch.db", "absent.mcl: No such file"),
    ("-base jit.so -c words.mcl mch.db", "words.mcl: line 3"),
    ("-base jit.so -c utf16.mcl mch.db", "UTF-8"),
    ("-base jit.so -c empty mch.db", "no context"),
    ("-base jit.so -name NoSuchMethod mch.db", "no context matches"),
    ("-base jit.so -target sparc mch.db", "sparc"),
    ("-base jit.so -p 0 mch.db", "-p"),
    ("-base jit.so -rebase 4096 mch.db", "-diff"),
    ("-base jit.so -frobnicate mch.db", "-frobnicate"),
    ("-base jit.so -details mch.db mch.db", "one of the inputs"),
    ("-base jit.so -json symbolic.so mch.db", "one of the inputs"),
    ("-base jit.so -jitoption JitStdOutFile=mch.db mch.db", "one of the inputs"),
    ("-base jit.so -json absent/run.json mch.db", "absent/run.json: No such file"),
    ("-base jit.so -json /dev/full mch.db", "No space left"),
])
def test_bad_input_is_refused(folder, arguments, cause):
    assert_refused(folder, arguments.split(), cause)


NET9, NET10 = "d6218a78-9a34-4c6f-8db5-077a06022fae", "7a8cbc56-9e19-4321-80b9-a0d2c578c945"


def test_a_jit_of_another_release_is_refused_with_both_guids(folder):
    assert_refused(folder, ["-base", workloads.jit("9.0.23"), "mch.db"], NET9, NET10)
    assert_refused(folder, ["-base", "jit.so", "-diff", workloads.jit("9.0.23"), "mch.db"], NET9, NET10, "two JITs")


@pytest.mark.parametrize("target, named", [("linux-arm64", "arm64"), ("win-x64", "windows-x64")])
def test_a_jit_for_another_target_is_refused_with_both_targets(folder, target, named):
    assert_refused(folder, ["-base", workloads.cross_jit(target), "mch.db"], named, "for linux-x64")


def test_a_jit_that_dies_as_it_starts_has_its_own_exit_code(folder):
    assert_refused(folder, [*fault("base", "start"), "mch.db"], "did not start", "SIGABRT", code=254)


def test_a_collection_named_twice_is_refused(tmp_path):
    (tmp_path / "link.db").symlink_to(harness.features())
    result = harness.replay("-base", workloads.jit(), harness.features(), tmp_path / "link.db", expect=255)
    assert "link.db is named twice" in result.stderr


def test_verbs_that_people_guess():
    assert 'no verb or file "recrod"' in harness.replay("recrod", "-o", "x.db", "--", "true", expect=255).stderr
    assert harness.replay("help", "record").stdout == harness.replay("record", "--help").stdout
    assert harness.replay("help").stdout == harness.replay("--help").stdout
    assert "Replayed" in harness.replay("replay", "-base", workloads.jit(), harness.features()).stdout


def test_an_output_never_replaces_a_collection(tmp_path):
    forgotten = harness.copy_of(harness.features(), tmp_path, "first.db")
    for option in ("-details", "-json", "-f", "-results", "-w"):
        result = harness.replay("-base", workloads.jit(), option, forgotten, harness.features(), expect=255)
        assert "is a collection, so it is not replaced" in result.stderr
    assert forgotten.read_bytes() == harness.features().read_bytes()


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n"])
def test_every_streaming_request_is_answered_whatever_the_line_ends(tmp_path, end):
    lines = ["\ufeff1", "# a comment", "", "\t2 ! JitAlignLoops=0 ", "3"]
    (tmp_path / "requests").write_bytes(end.join(lines).encode())
    printed = harness.replay("-base", workloads.jit(), "-streaming", tmp_path / "requests", harness.features()).stdout
    assert re.findall(r"#(\d+) Success", printed) == ["1", "2", "3"]
