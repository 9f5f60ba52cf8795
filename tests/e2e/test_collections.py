"""list, show, stats, verify, merge, copy and strip."""
import os
import re
import shutil
import subprocess

import pytest

import harness
import stores
import workloads
from harness import replay
from stores import hashes, listing, placements, query


def placed_hashes(store):
    by_number = ["gone", *hashes(store)]
    return sorted((process, *rest, by_number[context]) for process, context, *rest in placements(store))


def test_list_agrees_with_a_replay(tmp_path):
    store = harness.features()
    rows = harness.rows(tmp_path, "-base", workloads.jit(), store)
    assert [(row[0], row[1], row[2], row[5], row[6]) for row in listing(store)] == [
        (row["Context"], row["Context hash"], "linux-x64", row["ActualCodeBytes"], row["Method full name"])
        for row in rows]
    assert replay("list", "-mcl", "-c", "9,2-3", store).stdout == "2\n3\n9\n"
    assert listing(store, "-c", "4", store)[1][0] == f"{store}:4"


def test_show_has_flags_il_and_queries_by_name():
    text = replay("show", "-name", "Exceptions:Nested", harness.features()).stdout
    for part in (r"JIT flags .* BBOPT", r"Instruction sets +X86Base ", r"Target +linux-x64", r"Settings +(none|Enable)",
                 r"\btry\b", r"\bfinally\b", r"\bfilter\b", r"IL_\w{4}: (call|newobj) \S+:\S+", r'ldstr "',
                 r"IL of the inline candidate \S+:\S+, \d+ bytes:\nIL_0000",
                 r"getMethodAttribs\(method=(0x\w+)\) -> return=\S+  // \1 is Exceptions:Nested\(int,"):
        assert re.search(part, text), part
    count = int(re.search(r"Queries, (\d+) in", text)[1])
    assert len(text.split("first asked:\n")[1].splitlines()) == count
    only_il = replay("show", "-il", "-name", "Exceptions:Nested", harness.features()).stdout
    assert "IL_0000" in only_il and "JIT flags" not in only_il and "Queries" not in only_il


def test_stats_add_up():
    both = [harness.features(), harness.features(tiered=True)]
    rows = [row for store in both for row in listing(store)]
    totals = [len(rows), sum(int(row[4]) for row in rows), sum(int(row[5]) for row in rows)]
    tables = [[line.split(None, 3) for line in part.splitlines()[1:]]
              for part in replay("stats", *both).stdout.split("\n\n")[1:]]
    for table in tables[:3]:
        assert [sum(int(row[column]) for row in table) for column in range(3)] == totals
    assert {row[3] for row in tables[1]} == {row[3] for row in rows} and len(tables[2]) == 2
    assert [row[:2] for row in tables[3] if row[3] == "getJitFlags"] == [[str(len(rows))] * 2]


def test_names_stay_text(tmp_path):
    store = stores.awkward_names()
    names = [row[0] for row in query(store, "SELECT name FROM contexts")]
    assert any("|" in name for name in names)
    rows = listing(store)
    assert len(rows) == len(names) and {len(row) for row in rows} == {7}
    assert all(row[6] == name for row, name in zip(rows, names) if name.isprintable())
    odd = shutil.copy(store, os.fsdecode(os.fsencode(tmp_path) + b"/\x1b[2J\xff\n.db"))
    for verb in ("list", "show", "stats", "verify"):
        text = subprocess.run([harness.REPLAY, verb, odd, store], capture_output=True, check=True).stdout.decode()
        assert not re.search(r"[\0-\x08\x0b-\x1f]", text)


@pytest.mark.parametrize("ignored", [False, True])
def test_a_closed_pipe_ends_quietly(ignored):
    reader, writer = os.pipe()
    os.close(reader)
    for verb in ("list", "show", "stats"):
        result = subprocess.run([harness.REPLAY, verb, harness.features()], stdout=writer, stderr=subprocess.PIPE,
                                restore_signals=not ignored)
        assert (result.returncode, result.stderr) == (-13, b"")
    os.close(writer)


def test_merge_copies_packs_and_drops_duplicates(tmp_path):
    first, second, output = harness.features(), harness.features(tiered=True), tmp_path / "out.db"
    assert "duplicates were left out" in replay("merge", "-o", output, first, second, first).stderr
    assert hashes(output) == hashes(first) + hashes(second)
    packs = "SELECT data FROM pack_data"
    assert query(output, packs) == query(first, packs) + query(second, packs)
    assert placed_hashes(output) == sorted(placed_hashes(first) + placed_hashes(second))
    assert output.stat().st_mode & 0o777 == 0o600
    replay("verify", output)
    replay("-base", workloads.jit(), output)


@pytest.mark.parametrize("option", ["-c", "-name", "-m", "-target"])
def test_copy_and_strip_are_two_halves(tmp_path, option):
    store, part, rest, joined = harness.features(), tmp_path / "part.db", tmp_path / "rest.db", tmp_path / "joined.db"
    if option == "-target":
        replay("merge", "-o", tmp_path / "both.db", store, harness.crossgen2("linux-arm64"))
        store = tmp_path / "both.db"
    values = {"-c": "2,7-40", "-name": "Exceptions*", "-m": hashes(store)[5][:9], "-target": "arm64"}
    selection = [option, values[option]]
    chosen = hashes(store, *selection)
    replay("copy", "-o", part, *selection, store)
    replay("strip", "-o", rest, *selection, store)
    assert hashes(part) == chosen and hashes(rest) == [item for item in hashes(store) if item not in chosen]
    assert placed_hashes(part) == [place for place in placed_hashes(store) if place[-1] in chosen]
    replay("merge", "-o", joined, rest, part, store)
    assert hashes(joined) == hashes(rest) + chosen and placed_hashes(joined) == placed_hashes(store)
    replay("verify", part, rest, joined)


def test_what_is_kept_borrows_as_it_did(tmp_path):
    store = harness.features(ready_to_run=False)

    def outcomes(path, *options):
        rows = harness.rows(tmp_path, "-base", workloads.jit(), "-jit2option", "JitExtDefaultPolicy=0", *options, path,
                            expect=None)
        columns = ("Context hash", "Diff result", "Diff reason", "Borrowed answers", "Diff ActualCodeBytes")
        return [[row[column] for column in columns] for row in rows]

    expected = outcomes(store, "-c", "101-200")
    assert any(row[1] == "Success" and int(row[3]) for row in expected)
    part, less, bare = tmp_path / "part.db", tmp_path / "less.db", tmp_path / "bare.db"
    replay("copy", "-keep-answers", "-c", "101-300", "-o", part, store)
    replay("strip", "-keep-answers", "-c", "101-200", "-o", less, part)
    assert outcomes(less) == expected
    replay("merge", "-force", "-o", part, less, less)
    assert outcomes(part) == expected
    replay("copy", "-no-borrow", "-o", bare, less)
    assert hashes(bare) == hashes(less) and bare.stat().st_size < less.stat().st_size / 2


@pytest.mark.parametrize("verb", [["merge"], ["copy"], ["strip", "-c", "1"]], ids=lambda words: words[0])
def test_an_input_is_never_replaced(tmp_path, verb):
    store = tmp_path / "in.db"
    shutil.copy(harness.features(), store)
    (tmp_path / "soft.db").symlink_to("in.db")
    (tmp_path / "here").symlink_to(".")
    os.link(store, tmp_path / "hard.db")
    for output in ("in.db", "soft.db", "hard.db", "here/in.db"):
        assert "one of the inputs" in replay(*verb, "-o", output, store, cwd=tmp_path, expect=255).stderr
    assert store.read_bytes() == harness.features().read_bytes()


@pytest.mark.parametrize("words, message", [
    ("merge in.db", "add -o"),
    ("merge -o out.db in.db absent.db", "cannot read absent.db"),
    ("merge -o out.db in.db old.mch", "is a SuperPMI collection"),
    ("copy -o out.db old.mch", "is a SuperPMI collection"),
    ("copy -o out.db in.db in.db", "expected one collection"),
    ("copy -o out.db -c 9999 in.db", "there is no context 9999"),
    ("copy -o one.mcl -c one.mcl in.db", "is the list of contexts"),
    ("copy -o /dev/null in.db", "not a plain file"),
    ("copy -o absent/out.db in.db", "cannot write"),
    ("copy -o out.db -keep-answers -no-borrow in.db", "only one of them"),
    ("strip -o out.db in.db", "say which contexts"),
    ("strip -o out.db -name Nothing in.db", "no context matches"),
    ("verify .", "cannot read ."),
    ("list", "no collection is named"),
])
def test_a_refusal_is_one_line_and_changes_nothing(tmp_path, words, message):
    shutil.copy(harness.features(), tmp_path / "in.db")
    for name, text in {"old.mch": "mc\1\0\0\0" * 999, "one.mcl": "1\n", "out.db": "precious"}.items():
        (tmp_path / name).write_text(text)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    errors = replay(*words.split(), cwd=tmp_path, expect=255).stderr
    assert message in errors and errors.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_copy_saves_what_is_undamaged_and_names_the_rest(tmp_path):
    store, saved = stores.small(tmp_path), tmp_path / "saved.db"
    intact = hashes(store)
    query(store, "UPDATE pack_data SET data = substr(data, 1, 100) WHERE id = 1")
    query(store, "UPDATE contexts SET name = 'other' WHERE id = 12")
    errors = replay("verify", store, expect=255).stderr
    assert "the pack of contexts 1-8" in errors and "the row of context 12" in errors and "replay copy" in errors
    assert "is damaged" in replay("merge", "-o", saved, store, expect=255).stderr and not saved.exists()
    assert "lost these contexts: 1-8\n" in replay("copy", "-o", saved, store, expect=255).stderr
    assert hashes(saved) == intact[8:] and "other" not in [row[6] for row in listing(saved)]
    replay("verify", saved)
    replay("-base", workloads.jit(), saved)


def test_copy_saves_the_start_of_a_truncated_collection(tmp_path):
    """With 1,200 packs, the pages that lead to the first ones lie in the half that is cut off."""
    store, saved = tmp_path / "cut.db", tmp_path / "saved.db"
    workloads.Command([workloads.BUILD / "tests/store_grow", stores.small(tmp_path, 2), store, 2400], {}).run()
    intact = hashes(store)
    os.truncate(store, store.stat().st_size * 3 // 10)
    assert "is damaged" in replay("list", store, expect=255).stderr
    errors = replay("copy", "-o", saved, store, expect=255).stderr
    count = len(hashes(saved))
    assert count > len(intact) / 4 and hashes(saved) == intact[:count] and f"contexts: {count + 1}-2400\n" in errors
