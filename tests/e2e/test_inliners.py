"""A small version of `./dev bench inliners`, and that it sees each kind of exception."""
import pytest

import inlining
import workloads


def test_the_callers_of_a_marked_inlinee_change_as_they_do_live(tmp_path):
    (_, found), = inlining.check(tmp_path, workloads.program("marked-inlinee"), ["bolder"], runs=1)
    assert sum(":Caller" in method for method in found.exact) == 4
    assert found.exceptions + found.uncompared == []


@pytest.mark.parametrize("name", inlining.SETTINGS)
def test_the_methods_that_differ_are_those_that_differ_live(name, tmp_path):
    (_, found), = inlining.check(tmp_path, workloads.program("features", ready_to_run=False), [name], runs=2)
    assert found.uncompared == [] and len(found.exact) >= 5
    assert len(found.exceptions) <= 0.02 * len(found.judged), found.exceptions


@pytest.mark.parametrize("result, differs, size, live, kind", [
    ("Success", False, 10, [10, 10], "unchanged"),
    ("Success", True, 10, [10, 10], "same_size"),
    ("Success", True, 12, [12, 12], "exact"),
    ("Success", True, 12, [13, 13], "inexact"),
    ("Success", False, 10, [12, 12], "only_live"),
    ("Success", True, 12, [10, 10], "only_replayed"),
    ("Miss", False, 0, [12, 12], "uncompared"),
    ("Success", True, 12, [12, 13], "unsteady"),
    ("Success", True, 12, [12, None], "absent"),
])
def test_each_method_is_of_one_kind(result, differs, size, live, kind):
    row = {"Base result": "Success", "Diff result": result, "Has diff": str(differs), "Failure": "",
           "Base ActualCodeBytes": 10, "Diff ActualCodeBytes": size}
    assert inlining.classify([row], [{10}, {10}], [found and {found} for found in live])[0] == kind
