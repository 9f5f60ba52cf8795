"""The checks of debug ranges, on real JITs and on one that lengthens calls."""
import re

import pytest

import aot
import harness
import workloads


def collection(target):
    if target == "live":
        return harness.features(tiered=True), workloads.jit()
    return harness.crossgen2(target), workloads.cross_jit(target)


TARGETS = pytest.mark.parametrize("target", ["live", *workloads.CROSS_JITS])


@TARGETS
def test_a_jit_and_its_copy_have_no_finding(target):
    counts, text = aot.tool("check-pair", *collection(target), aot.RICH, "last=300", f"rebase={17 << 20}")
    assert counts["findings"] == 0, text
    assert counts["checked"] > 2000 and counts["rich mappings"] > 500 and counts["not checked"] == 0


def test_rich_mappings_do_not_differ_between_copies():
    counts, text = aot.tool("diff", *collection("linux-x64"), aot.RICH)
    assert counts["contexts"] > 500 and counts["diffs"] == 0, text


@pytest.mark.parametrize("target", aot.LINUX_TARGETS)
def test_ranges_that_moved_with_real_changes_are_no_findings(target):
    counts, text = aot.tool("check-diff", *collection(target), aot.RICH, *aot.diff_words(aot.OTHER_OPTIONS))
    assert counts["diffs"] > 50 and counts["checked"] > 4 * counts["not checked"] > 0
    assert counts["contexts with findings"] <= counts["diffs"] // 30, text
    assert all("has slipped" in line for line in re.findall("^finding: .*", text, re.M))


@pytest.mark.parametrize("target", ["live", "linux-x64"])
def test_longer_calls_with_right_ranges_are_clean(target):
    store, jit = collection(target)
    counts, text = aot.tool("check-diff", store, jit, aot.RICH, "last=300", *aot.long_calls(jit, "none"))
    assert counts["findings"] == 0, text
    assert counts["diffs"] > 100 and counts["checked"] > 20 * counts["not checked"]


@pytest.mark.parametrize("ranges, name", [
    ("boundaries", r"the boundary of (IL_[0-9a-f]{4}|prolog|epilog|no IL)"),
    ("variables", r"the (start|end) of (variable -?\d+|the [a-z ]+) \([0-9a-f]+\.\.[0-9a-f]+\)"),
    ("scopes", r"the inline scope at IL_[0-9a-f]{4}( of .*)?"),
])
def test_ranges_shifted_by_block_offset_are_named(ranges, name):
    store, jit = collection("linux-x64")
    counts, text = aot.tool("check-diff", store, jit, aot.RICH, "last=300", *aot.long_calls(jit, ranges))
    findings = re.findall("^finding: (.*)", text, re.M)
    assert counts["contexts with findings"] > counts["diffs"] // 2
    assert [line for line in findings if not re.match(f"{name} (has slipped|lies inside an instruction)", line)] == []
    assert any("has slipped" in line for line in findings)
    assert re.search(r"^- [0-9a-f]{4} +call .*\n\+ +[0-9a-f]{4}  call ", text, re.M)


def test_a_longer_call_is_charged_to_its_inlinee():
    store, jit = collection("linux-x64")
    _, text = aot.tool("diff", store, jit, aot.RICH, *aot.long_calls(jit, "none"))
    piles = next(part for part in text.split("== ") if "Library.Samples:Piles" in part.split("\n")[0])
    charged = re.findall(r"^bytes \+(\d+) -0 in (Library.Pile.*)", piles, re.M)
    assert charged
    for gained, inlinee in charged:
        assert 0 < len(re.findall(rf"^\+ .* call .* of {re.escape(inlinee)}$", piles, re.M)) <= int(gained)
