"""What leaves a collection holds only its own contexts' data, unless more is asked for."""
import ctypes
import re

import pytest

import harness
import stores
import workloads
from harness import replay
from stores import query

SECRETS = {"password": "made-up-password".encode("utf-16-le"), "PIN": bytes.fromhex("8877665544332211"),
           "name": b"CheckPassword", "setting": b"PrivateClass"}
NOTE = "also holds answers to borrow from"


@pytest.fixture(name="store")
def store_fixture(tmp_path):
    """The program with secrets, and another process with a setting that names a class."""
    secrets = harness.shared("secrets", lambda _: workloads.program("secrets"))
    other = harness.shared("private-setting", lambda _: workloads.program("modes", "spin", 0).with_settings(
        DOTNET_JitOptRepeat="PrivateClass:*"))
    replay("merge", "-o", tmp_path / "both.db", secrets, other)
    return tmp_path / "both.db"


def secrets_in(store):
    """Looks at every byte of the file, and of its packs once they are decompressed."""
    decompress = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
    decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
    content, room = store.read_bytes(), ctypes.create_string_buffer(1 << 20)
    for data, in query(store, "SELECT data FROM pack_data"):
        size = decompress(room, len(room), data, len(data))
        assert size > 0
        content += room.raw[:size]
    return {name for name, secret in SECRETS.items() if secret in content}


def notes(store):
    return [NOTE in replay(*words, store).stdout for words in (["show", "-c", "1"], ["stats"])]


@pytest.mark.parametrize("words", [["copy"], ["copy", "-no-borrow"]], ids=" ".join)
def test_a_copy_holds_nothing_of_other_contexts(store, words):
    output = store.with_name("out.db")
    assert secrets_in(store) == set(SECRETS) and notes(store) == [False, False]
    replay(*words, "-name", "P:Innocent", "-o", output, store)
    assert secrets_in(output) == set() and notes(output) == [False, False]
    assert [place[1] for place in stores.placements(output)] == [1]
    assert query(output, "SELECT count(*) FROM processes") == [(1,)]
    replay("-base", workloads.jit(), output)


def test_strip_takes_the_secrets_along(store):
    output = store.with_name("out.db")
    replay("strip", "-name", "Vault:*", "-o", output, store)
    assert secrets_in(output) & {"password", "PIN"} == set() and notes(output) == [False, False]
    assert {place[1] for place in stores.placements(output)} == set(range(1, len(stores.hashes(output)) + 1))


def test_kept_answers_are_shown_and_last_through_a_merge_but_not_a_copy(store):
    kept, merged, copied = (store.with_name(f"{name}.db") for name in ("kept", "merged", "copied"))
    replay("copy", "-keep-answers", "-name", "P:Innocent", "-o", kept, store)
    replay("merge", "-o", merged, kept, stores.awkward_names())
    replay("copy", "-o", copied, merged)
    for holder in (kept, merged):
        assert secrets_in(holder) >= {"password", "PIN"} and notes(holder) == [True, True]
    assert stores.hashes(copied) == stores.hashes(merged)
    assert secrets_in(copied) == set() and notes(copied) == [False, False]


def test_repros_hold_nothing_of_other_contexts(store, tmp_path):
    [[number, *_]] = stores.listing(store, "-name", "P:Innocent")
    side = [*harness.fixture_side("base", "fault", FixtureFaults="*:assert"), "-c", number]
    replay(*side, "-r", tmp_path / "saved", store, expect=1)
    replay("minimize", *side, "-o", tmp_path / "least.db", store)
    for repro in (tmp_path / f"saved-{number}.db", tmp_path / "least.db"):
        assert secrets_in(repro) == set() and re.fullmatch(r"P:Innocent.*", stores.listing(repro)[0][6])
