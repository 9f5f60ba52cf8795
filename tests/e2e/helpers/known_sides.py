"""The two sides of a diff whose outcome is known."""
import harness
import workloads


def faulty(faults):
    """A real JIT against the same with faults, as fixtures/jits/fault.c takes them."""
    return ["-base", workloads.jit(), *harness.fixture_side("diff", "fault", FixtureFaults=faults)]


def one_of_each(folder):
    """Context 2 differs, 3 crashes, 4 misses, 5 asserts, and both sides skip 6."""
    return [*harness.fixture_side("base", "fault", FixtureFaults="6:skip"),
            "-jit2option", f"FixtureJit={harness.copy_of(workloads.jit(), folder)}",
            "-jit2option", "FixtureFaults=2:diff,3:segv,4:miss,5:assert,6:skip"]
