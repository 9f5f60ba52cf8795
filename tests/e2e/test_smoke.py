"""The main job, once, from end to end."""
import harness
import workloads


def test_a_recording_replays_and_a_planted_change_shows(tmp_path):
    store = harness.features()
    rows = harness.rows(tmp_path, "-base", workloads.jit(), store)
    assert len(rows) > 50 and {row["Matches recording"] for row in rows} == {"True"}

    diff = harness.fixture_side("diff", "fault", FixtureFaults="2:diff,3:segv,4:miss,5:assert")
    rows = harness.rows(tmp_path, "-base", workloads.jit(), *diff, store, expect=1)
    assert [(row["Diff result"], row["Diff reason"]) for row in rows[:5]] == [
        ("Success", ""), ("Success", "gc"), ("Error", ""), ("Miss", ""), ("Error", "")]
