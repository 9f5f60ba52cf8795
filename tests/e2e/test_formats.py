"""A collection of format 1, as `./dev bench format_fixture` recorded it, which every later version must read."""
import shutil

import harness
import stores
import workloads

STORE = workloads.ROOT / "tests/fixtures/formats/1.db"


def test_it_lists_and_verifies():
    assert harness.replay("list", STORE).stdout == STORE.with_suffix(".txt").read_text()
    harness.replay("verify", STORE)


def test_every_context_replays_as_it_was_recorded(tmp_path):
    jits = [workloads.jit("10.0.15"), workloads.cross_jit("linux-arm64", "10.0.15")]
    rows = [row for jit in jits for row in harness.rows(tmp_path, "-base", jit, STORE)]
    assert [row["Context hash"] for row in rows if row["Matches recording"] == "True"] == stores.hashes(STORE)


def test_a_new_recording_can_be_added(tmp_path):
    store = shutil.copy(STORE, tmp_path)
    harness.record(store, workloads.program("modes", "spin", 0))
    harness.replay("verify", store)
    before, after = stores.hashes(STORE), stores.hashes(store)
    assert len(after) > len(before) and after[:len(before)] == before
