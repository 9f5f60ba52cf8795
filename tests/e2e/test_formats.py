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


def test_a_merge_keeps_each_context_with_its_description_and_all_that_was_held(tmp_path):
    def described(store):
        return stores.query(store, "SELECT c.hash, d.hash FROM contexts c JOIN processes p ON p.id = c.process"
                                   " JOIN descriptions d ON d.id = p.description ORDER BY c.id")

    merged, new = tmp_path / "merged.db", harness.features()
    harness.replay("merge", "-o", merged, STORE, new)
    assert described(merged) == described(STORE) + described(new)
    assert sorted(place[2:] for place in stores.placements(merged)) == sorted(
        place[2:] for store in (STORE, new) for place in stores.placements(store))
    assert "also holds answers to borrow from" in harness.replay("stats", merged).stdout
    assert {row["Matches recording"] for row in harness.rows(tmp_path, "-base", workloads.jit(), merged)} == {"True"}


def test_a_new_recording_can_be_added(tmp_path):
    store = shutil.copy(STORE, tmp_path)
    harness.record(store, workloads.program("modes", "spin", 0))
    harness.replay("verify", store)
    before, after = stores.hashes(STORE), stores.hashes(store)
    assert len(after) > len(before) and after[:len(before)] == before
