"""Runs with faults planted in a real JIT."""
import harness
import live_runs
import workloads


def fault(side, faults="", **settings):
    return harness.fixture_side(side, "fault", FixtureFaults=faults, **settings)


def against(faults):
    """The arguments that compare the real JIT with a faulty one."""
    return ["-base", workloads.jit(), *fault("diff", faults), "-no-borrow"]


def recorded_by_fixture():
    """Our feature program, recorded while the fixture was the runtime's JIT."""
    return harness.shared("features-fixture", lambda folder: live_runs.on_jit(
        workloads.program("features"), harness.fixture_jit("fault"), folder).with_settings(
            DOTNET_FixtureJit=workloads.jit()))


def with_code(store, count):
    """The numbers of the first contexts that made code."""
    found = live_runs.query(store, "SELECT id FROM contexts WHERE code_size > 0 ORDER BY id LIMIT ?", count)
    return [number for number, in found]


def selecting(numbers):
    return ["-c", ",".join(map(str, numbers))]


def verdicts(rows):
    return [(row["Base result"], row["Diff result"], row["Diff reason"]) for row in rows]


SAME = ("Success", "Success", "")
