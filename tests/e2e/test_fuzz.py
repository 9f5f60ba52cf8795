"""Each fuzz target, on its seeds and its earlier findings and then for a moment. `./dev bench fuzz` takes longer."""
import fuzzing


def test_no_target_has_a_finding(tmp_path):
    fuzzing.build()
    fuzzing.make_seeds(tmp_path)
    for target in fuzzing.TARGETS:
        result = fuzzing.fuzz(target, tmp_path, "-seed=1", "-max_total_time=1")
        assert result.returncode == 0, f"{target}: {result.stderr[-5000:]}"
