"""`record -with` and `-with-option`: an extra JIT cannot stop the program, and a setting without effect is an error."""
import re

import pytest

import harness
import live_runs
import workloads


@pytest.fixture
def store(tmp_path):
    return tmp_path / "mch.db"


def record_features(store, *options, expect=0, **settings):
    """Gives what `record` said. The program must have run as it does alone, and its contexts must replay."""
    program = workloads.program("features").with_settings(**settings)
    result = harness.record(store, program, *options, expect=expect, timeout=120)
    assert result.stdout == workloads.features_output()
    harness.replay("-base", workloads.jit(), store)
    return result.stderr


def fixture(name, folder, setting):
    real = harness.copy_of(workloads.jit(), folder)
    return f"{workloads.RELEASE_BUILD}/tests/lib{name}_jit.so,FixtureJit={real},{setting}"


def name_of(store, number):
    (name,), = live_runs.query(store, f"SELECT name FROM contexts WHERE id = {number}")
    return name.split("(")[0]


@pytest.mark.parametrize("fault, cause", [("segv", "Segmentation fault"), ("overflow", "Segmentation fault"),
                                          ("hang", "no answer within the time limit")])
def test_an_extra_jit_is_given_up_at_its_first_crash_and_its_failures_are_named(store, fault, cause):
    faults = f"FixtureFaults=2:assert,3:skip,4:{fault},5:assert"
    said = record_features(store, "-timeout", "1", "-with", fixture("fault", store.parent, faults))
    assert f"failed on 1 methods, whose contexts may still miss: an assert ({name_of(store, 2)})" in said
    assert f"{cause} ({name_of(store, 4)})" in said
    assert "skipped 1 methods" in said and "was given up in 1 processes" in said


@pytest.mark.parametrize("how, given_up", [("ask", False), ("malloc", True), ("sleep", True)])
def test_an_extra_jit_that_hangs_does_not_hang_the_program(store, how, given_up):
    extra = fixture("unruly", store.parent, f"FixtureHang={how}")
    said = record_features(store, "-timeout", "1", "-with", extra, MALLOC_ARENA_MAX=1)
    assert f"no answer within the time limit ({name_of(store, 2)})" in said
    assert ("given up" in said) == given_up


def test_the_memory_limit_bounds_an_extra_jit_and_not_the_programs_own(store):
    said = record_features(store, "-memory-limit", "1", "-with-option", "JitAggressiveInlining=1")
    assert re.search(r"failed on \d+ methods.*: out of memory \(\S+:", said) and "given up" not in said


@pytest.mark.parametrize("option, value, cause", [
    ("-with-option", "JitNoInline=1,jitnoinline=0", "jitnoinline is given twice"),
    ("-with-option", "EnableAVX2=1", "EnableAVX2 can only be 0"),
    ("-with-option", "EnableAVX2=off", "EnableAVX2 can only be 0"),
    ("-with", "{},JitAlignLoops=0,JitAlignLoops=0", "JitAlignLoops is given twice"),
    ("-with", "{},JitNoSuchThing=1", "never reads JitNoSuchThing"),
    ("-with", "{},JitAlignLoops=no", 'JitAlignLoops takes a 32-bit hexadecimal number, not "no"'),
])
def test_a_setting_that_cannot_work_is_refused_before_the_program_runs(store, option, value, cause):
    result = harness.replay("record", "-o", store, option, value.format(workloads.jit()), "echo", "ran", expect=255)
    assert cause in result.stderr and not result.stdout and not list(store.parent.iterdir())


def test_a_setting_that_the_programs_jit_does_not_take_is_an_error_afterwards(store):
    said = record_features(store, "-with-option", "JitNoSuchThing=1,JitAlignLoops=no,EnableAVX2=0", expect=255)
    assert "never reads JitNoSuchThing" in said and "JitAlignLoops takes a 32-bit" in said
    assert said.count("without effect") == 2
