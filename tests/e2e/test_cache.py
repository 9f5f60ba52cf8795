"""The base is compiled once, and a remembered result never changes a verdict."""
import os
import random
import re
from pathlib import Path

import pytest

import harness
import workloads
from planted import SAME, fault, recorded_by_fixture, verdicts

CONTEXTS = list(range(1, 21))
OTHER_INLINING = "JitExtDefaultPolicyMaxIL=100"


class Runs:
    """Diffs the real JIT against a base that logs what it compiles."""

    def __init__(self, folder):
        self.folder, self.cache = folder, Path(os.environ["REPLAY_CACHE"])
        self.base = harness.copy_of(harness.fixture_jit("fault"), folder)
        self.borrowing, self.rows = ["-no-borrow"], None

    def compiled(self, *options, faults="", expect=0, store=None, contexts="1-20", binary=harness.REPLAY, **variables):
        log = self.folder / "log"
        log.write_text("")
        command = harness.command("-base", self.base, *fault("base", faults)[2:], "-diff", workloads.jit(), "-c",
                                  contexts, *self.borrowing, "-details", self.folder / "rows.csv", *options,
                                  store or harness.features(), binary=binary)
        command.with_settings(FIXTURE_LOG=log, **variables).run(expect)
        self.rows = harness.read_rows(self.folder / "rows.csv")
        return sorted(set(map(int, log.read_text().split())))


@pytest.fixture
def runs(tmp_path):
    """The cache is warm."""
    runs = Runs(tmp_path)
    assert runs.compiled() == CONTEXTS
    return runs


def test_the_base_is_compiled_once(runs):
    first = runs.rows
    assert runs.compiled() == [] and runs.rows == first
    assert runs.compiled(contexts="18-22") == [21, 22]
    assert runs.compiled("-p", 1, contexts="1-22") == []


def test_it_follows_content_and_not_paths_or_unread_settings(runs, tmp_path):
    runs.base = runs.base.rename(tmp_path / "moved.so")
    store = harness.copy_of(harness.features(), tmp_path, "moved.db")
    assert runs.compiled("-jitoption", "Unread=1", store=store, DOTNET_TieredPGO=0) == []


def test_no_cache_neither_reads_nor_writes(runs):
    before = {path: path.stat().st_mtime_ns for path in runs.cache.iterdir()}
    assert runs.compiled("-no-cache", contexts="1-22") == [*CONTEXTS, 21, 22]
    assert {path: path.stat().st_mtime_ns for path in runs.cache.iterdir()} == before


def test_the_key_holds_the_jits_content(runs):
    """A rebuilt JIT can have the same path, size and time."""
    status, content = runs.base.stat(), runs.base.read_bytes()
    runs.base.write_bytes(content.replace(b"planted != nullptr", b"planted == nullptr"))
    os.utime(runs.base, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert runs.compiled() == CONTEXTS


def test_the_key_holds_the_settings(runs):
    assert runs.compiled(faults="2:diff", expect=2) == CONTEXTS
    assert verdicts(runs.rows)[:3] == [SAME, ("Success", "Success", "gc"), SAME]
    assert runs.compiled("-jitoption", "JitAlignLoops=0", expect=None) == CONTEXTS
    assert runs.compiled("-jitoption", "force", "EnableAVX2=0", expect=None) == CONTEXTS
    assert runs.compiled(DOTNET_JitEnablePhysicalPromotion=0, expect=None) == CONTEXTS


def test_the_key_holds_whether_recorded_settings_apply(tmp_path):
    store = harness.shared("names-unaligned", lambda _: workloads.program(
        "modes", "names", ready_to_run=False).with_settings(DOTNET_JitAlignLoops=0))
    runs = Runs(tmp_path)
    assert [runs.compiled(*options, store=store) for options in ([], [], ["-ignoreStoredConfig"])] == [
        CONTEXTS, [], CONTEXTS]


def test_the_key_holds_the_contexts(runs):
    assert runs.compiled(store=harness.features(tiered=True)) == CONTEXTS


def test_the_key_holds_our_own_build(runs, tmp_path):
    program = harness.REPLAY.read_bytes()
    build_id = re.search(rb"\x04\0\0\0.\0\0\0\x03\0\0\0GNU\0", program, re.DOTALL).end()
    other = harness.copy_of(harness.REPLAY, tmp_path, "replay")
    assert runs.compiled(binary=other) == []
    other.write_bytes(program[:build_id] + bytes([program[build_id] ^ 1]) + program[build_id + 1:])
    assert runs.compiled(binary=other) == CONTEXTS


def test_what_depends_on_more_than_the_key_is_not_remembered(tmp_path):
    runs, faults = Runs(tmp_path), "1:miss,2:assert,3:late,4:skip,5:print"
    store = harness.features(tiered=True)  # Its first contexts inline nothing, so none inherits a failed one's marks.
    assert runs.compiled(faults=faults, expect=1, store=store) == CONTEXTS
    assert runs.compiled(faults=faults, expect=1, store=store) == [1, 2, 3, 4, 5]


def test_a_compile_that_borrowed_is_not_remembered(tmp_path):
    """What can be borrowed depends on the rest of the collection."""
    runs = Runs(tmp_path)
    runs.borrowing = []
    options = {"faults": "*:borrow", "store": harness.features(ready_to_run=False)}
    runs.compiled(**options)
    borrowers = [int(row["Context"]) for row in runs.rows if row["Borrowed answers"] != "0"]
    assert borrowers and runs.compiled(**options) == borrowers


def test_a_context_that_differs_is_compiled_again(tmp_path):
    runs = Runs(tmp_path)
    runs.compiled(faults="2:diff", expect=2)
    first = runs.rows
    assert runs.compiled(faults="2:diff", expect=2) == [2] and runs.rows == first


def test_dumps_of_the_base_force_a_compile(runs, tmp_path):
    dump = ["-jitoption", "JitDisasm=*", "-jitoption", f"JitStdOutFile={tmp_path}/base.txt"]
    for count in (1, 2):
        assert runs.compiled(*dump) == CONTEXTS
        assert (tmp_path / "base.txt").read_text().count("listing for method") == count * sum(
            row["Base ActualCodeBytes"] not in ("", "0") for row in runs.rows)


def test_a_damaged_file_only_costs_a_compile(runs):
    first, (path,) = runs.rows, runs.cache.iterdir()
    good, generator = path.read_bytes(), random.Random(1)
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1:] for at in generator.sample(range(len(good)), 4)]
    for content in (b"", good[:7], good[:-1], good + b"x", bytes(len(good)), *flipped):
        path.write_bytes(content)
        assert runs.compiled() == CONTEXTS and runs.rows == first
    assert runs.compiled() == []


def test_a_file_under_another_keys_name_hides_no_diff(runs):
    matching, = runs.cache.iterdir()
    runs.compiled(faults="2:diff", expect=2)
    differing, = set(runs.cache.iterdir()) - {matching}
    differing.write_bytes(matching.read_bytes())
    assert runs.compiled(faults="2:diff", expect=2) == CONTEXTS


def test_a_cache_that_cannot_be_written_does_no_harm(runs):
    assert runs.compiled(REPLAY_CACHE=runs.base / "cache") == CONTEXTS


def test_the_files_used_longest_ago_go_first_and_no_other_file(runs):
    used, = runs.cache.iterdir()
    os.utime(used, (1, 1))
    names = [f"{age:032x}.base" for age in range(1, 5)]
    for age, name in enumerate([*names, "notes.base"], 1):
        (runs.cache / name).write_bytes(os.urandom(400_000))
        os.utime(runs.cache / name, (100 - age, 100 - age))
    assert runs.compiled() == []
    runs.compiled(faults="999:diff", REPLAY_CACHE_MB=1)
    left = set(os.listdir(runs.cache))
    assert len(left) == 5 and left > {used.name, *names[:2], "notes.base"}


def test_the_recording_serves_where_the_base_recorded_it(tmp_path):
    """Only a base that was compiled is cached."""
    def cached_bytes(name, *options):
        harness.command("-base", workloads.jit(), "-diff", harness.copy_of(workloads.jit(), tmp_path), "-no-borrow",
                        *options, harness.features()).with_settings(REPLAY_CACHE=tmp_path / name).run(None)
        return sum(path.stat().st_size for path in (tmp_path / name).glob("*.base"))

    assert cached_bytes("as recorded") < cached_bytes("other", "-jitoption", "JitAlignLoops=0") / 4


def test_the_recording_never_serves_for_a_jit_that_loads_another(tmp_path):
    assert Runs(tmp_path).compiled(store=recorded_by_fixture()) == CONTEXTS


def test_the_key_holds_whether_answers_may_be_made_up(runs):
    runs.borrowing = []
    assert runs.compiled() == CONTEXTS


@pytest.mark.parametrize("base", [[], ["-jitoption", "JitAlignLoops=0"]])
def test_the_rows_are_the_same_with_and_without_it(tmp_path, base):
    """Without the option, the base is the recording JIT as it was."""
    arguments = ["-base", workloads.jit(), *base, "-jit2option", "JitEnablePhysicalPromotion=0",
                 harness.features(tiered=True, ready_to_run=False)]
    without, cold, warm = (harness.rows(tmp_path, *arguments, *options, expect=2, binary=harness.RELEASE_REPLAY)
                           for options in (["-no-cache"], [], []))
    assert without == cold == warm


def test_what_a_process_can_lend_is_cached_and_never_changes_a_row(tmp_path):
    cache = Path(os.environ["REPLAY_CACHE"])
    store = harness.features(tiered=True, ready_to_run=False)
    arguments = ["-base", workloads.jit(), "-diff", workloads.jit("10.0.0"), "-jit2option", OTHER_INLINING, "-p", 3]

    def rows(*more):
        return harness.rows(tmp_path, *arguments, *more, expect=None)

    expected = rows("-no-cache", store)
    assert any(row["Borrowed answers"] != "0" for row in expected) and not list(cache.iterdir())
    assert rows(store) == expected
    file, = cache.glob("*.lending")
    written = file.stat()
    assert rows(store) == expected and (file.stat().st_ino, written.st_mode & 0o777) == (written.st_ino, 0o600)

    content = file.read_bytes()
    file.write_bytes(content[:9000] + bytes(byte ^ 1 for byte in content[9000:-16]) + content[-16:])
    assert rows(store) == expected and file.stat().st_ino != written.st_ino

    harness.replay("strip", "-no-borrow", "-c", "1-100", "-o", tmp_path / "less.db", store)
    assert rows(tmp_path / "less.db") == rows("-no-cache", tmp_path / "less.db")
    assert len(list(cache.glob("*.lending"))) == 2
