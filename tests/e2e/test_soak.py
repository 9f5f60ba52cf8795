"""A few cells of `./dev bench soak`, and that it sees each kind of breach."""
import pytest

import harness
import known_sides
import soak_programs
import soaking
import workloads


@pytest.mark.parametrize("name, runtime, mode, least", [
    ("regex-json", "8.0.34", "optimized", 1500),
    ("regex-json", "9.0.23", "tiered-r2r", 100),
    ("vbc", "10.0.15", "optimized-r2r", 500),
])
def test_a_program_of_others_is_clean(name, runtime, mode, least, tmp_path):
    outcome = soaking.check(soak_programs.PROGRAMS[name], runtime, mode, tmp_path)
    assert outcome.breaches == [] and outcome.contexts >= least


@pytest.mark.parametrize("change, breach", [
    ("echo more", "its output is 'more"),
    ("echo more >&2", "its error output is 'more"),
    ("echo more >>product", "its product is"),
    ("exit 3", "its exit code is 3, not 0"),
])
def test_a_program_that_changes_when_recorded_is_a_breach(change, breach, tmp_path):
    def command(runtime, _):
        script = f'"$@"; touch product; [ -z "$REPLAY_SPOOL" ] || {change}'
        return workloads.program("modes", "echo", 0, runtime=runtime).under("sh", "-c", script, "-")

    program = soak_programs.Program(command, product="product")
    found, = soaking.check(program, workloads.DEFAULT, "tiered-r2r", tmp_path).breaches
    assert breach in found


@pytest.mark.parametrize("fault, count", [("diff", "differing"), ("miss", "missed"), ("assert", "failed")])
def test_an_unclean_context_is_a_breach(fault, count, tmp_path):
    outcome = soaking.Outcome()
    soaking.check_run(outcome, tmp_path / "run", *known_sides.faulty(f"2:{fault}"), "-c", "1-3", harness.features())
    found, = outcome.breaches
    assert getattr(outcome, count) == 1 and "#2 " in found


def test_a_mismatch_is_a_breach_even_where_the_exit_code_is_0(tmp_path):
    outcome = soaking.Outcome()
    soaking.check_run(outcome, tmp_path / "run", "-base", workloads.jit(), "-jitoption", "force",
                      "JitEnablePhysicalPromotion=0", "-name", "Language:Promoted", harness.features())
    found, = outcome.breaches
    assert outcome.mismatched == 1 and "exits 0" in found and "Language:Promoted" in found
