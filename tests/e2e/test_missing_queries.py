"""A release that lacks a query loses only the features that need it, and replay says which."""
import re

import harness
import live_runs
import missing
import workloads
from minimizing import minimize


def renaming(folder, *queries):
    """A description of .NET 10 in which the queries have other names, as if upstream had renamed them."""
    text = harness.replay("iface", "show", "net10").stdout
    path = folder / "renamed.abi"
    path.write_text(re.sub(rf"\b({'|'.join(queries)})\(", r"\1Renamed(", text))
    return path


def recorded(folder, workload, *queries):
    store = folder / "renamed.db"
    result = harness.record(store, workload, "-iface", renaming(folder, *queries), binary=harness.RELEASE_REPLAY)
    return store, result.stderr


def all_match(rows):
    return len(rows) > 50 and {(row["Result"], row["Matches recording"]) for row in rows} == {("Success", "True")}


def test_check_names_what_is_missing_and_what_that_costs(tmp_path):
    lines = harness.replay("iface", "check", renaming(tmp_path, "getEHinfo"), expect=1).stdout.splitlines()
    assert "0 are undescribed" in lines[0]
    assert lines[1:] == ["getEHinfo is missing, which turns off part of the IL in dumps",
                         "getEHinfo is missing, which turns off some of the minimizer's reductions"]


def test_without_the_query_for_names_methods_go_by_their_handles(tmp_path):
    store, warnings = recorded(tmp_path, workloads.program("features"), "printMethodName")
    warning = "printMethodName is missing, which turns off the names of methods"
    assert warning in warnings and warning in harness.replay("show", "-c", "1", store).stderr
    assert all(name.startswith("<method 0x") for name in live_runs.names_in(store))
    assert all_match(harness.rows(tmp_path, "-base", workloads.jit(), store))


def test_nothing_is_borrowed_where_collectible_methods_cannot_be_told(tmp_path):
    def run(store, *options):
        result = harness.replay(*missing.LARGER_INLINEES.sides(), "-c", "1-300", "-details", tmp_path / "rows.csv",
                                *options, store, expect=None, binary=harness.RELEASE_REPLAY)
        return sum(int(row["Borrowed answers"]) for row in harness.read_rows(tmp_path / "rows.csv")), result.stderr

    store, _ = recorded(tmp_path, workloads.program("features", ready_to_run=False), "getRuntimeTypePointer")
    borrowed, warnings = run(store)
    assert borrowed == 0 and "getRuntimeTypePointer is missing, which turns off borrowing\n" in warnings
    assert "turns off" not in run(store, "-no-borrow")[1]
    borrowed, warnings = run(harness.features(ready_to_run=False))
    assert borrowed > 0 and "turns off" not in warnings


def test_the_minimizer_makes_do_with_fewer_reductions(tmp_path):
    store, _ = recorded(tmp_path, workloads.program("haystack"), "getEHinfo", "getArgType", "canInline")
    crashing = harness.fixture_side("base", "property", FixtureProperty="inlinee")
    account = minimize(tmp_path / "repro.db", *crashing, store)
    assert "getEHinfo is missing, which turns off some of the minimizer's reductions" in account.errors
    assert account.after["Answers"] < account.before["Answers"]
    account.command.run(expect=1)


def test_a_program_records_and_replays_with_only_the_required_queries(tmp_path):
    registry = (workloads.ROOT / "jitiface/description/known.h").read_text()
    optional = set(re.findall(r'X\((\w+), (?:NULL|".*"), (?:FOR_|SOME_)', registry))
    # Without these, the contexts that ask for a GC layout or for counters are lost or miss.
    kept = {"getClassSize", "getHeapClassSize", "isValueClass", "allocPgoInstrumentationBySchema"}
    assert len(optional) > 50
    store = tmp_path / "bare.db"
    result = harness.record(store, workloads.program("features"), "-iface", renaming(tmp_path, *optional - kept),
                            *missing.LARGER_INLINEES.recording())
    assert result.stdout == workloads.features_output()
    assert "getTypeLayout is missing, which turns off recording some answers" in result.stderr
    assert all_match(harness.rows(tmp_path, "-base", workloads.jit(), store))
    harness.replay(*missing.AGGRESSIVE.sides(), store, expect=2)
    for verb in ("show", "verify", "stats"):
        harness.replay(verb, store)
