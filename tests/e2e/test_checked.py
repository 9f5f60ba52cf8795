"""What a Checked JIT does, through a fixture around the real one. No Checked binary ships."""
import itertools

import harness
import workloads


def checked(side, **settings):
    return harness.fixture_side(side, "checked", **settings)


def test_checked_against_release_has_no_diffs_and_no_misses(tmp_path):
    rows = harness.rows(tmp_path, "-base", workloads.jit(), *checked("diff"), harness.features())
    assert {(row["Base result"], row["Diff result"], row["Has diff"]) for row in rows} == {
        ("Success", "Success", "False")}


def test_reported_metrics_are_columns_also_when_the_base_is_cached(tmp_path):
    copy = harness.copy_of(harness.fixture_jit("checked"), tmp_path)
    arguments = [*checked("base"), "-diff", copy, *checked("diff")[2:], harness.features()]
    rows = harness.rows(tmp_path, *arguments)
    made_code = [row for row in rows if row["Base ActualCodeBytes"] != "0"]
    assert len(made_code) > 50 and "Base MethodFullName" not in rows[0]
    for row in made_code:
        assert float(row["Base PerfScore"]) == float(row["Diff ILBytes"]) + 0.25
        assert float(row["Diff BytesAllocated"]) == 2**33
    assert harness.rows(tmp_path, *arguments) == rows


def test_an_assert_fails_its_contexts_with_its_text(tmp_path):
    sizes = [row["ILBytes"] for row in harness.rows(tmp_path, *checked("base"), harness.features())]
    size = sizes[0]
    rows = harness.rows(tmp_path, *checked("base", FixtureAssertIL=f"{int(size):x}"), harness.features(), expect=1)
    assert [row["Result"] == "Error" for row in rows] == [other == size for other in sizes]
    assert "tree->OperIs(GT_ADD)" in rows[0]["Failure"] and "morph.cpp:1234" in rows[0]["Failure"]


def test_dumps_of_several_workers_do_not_interleave():
    result = harness.replay(*checked("base", JitDump="*"), "-p", 4, "-c", "1-60", harness.features())
    contexts = [line.split(",")[0] for line in result.stdout.splitlines() if line.startswith("dump of ")]
    assert [len(list(lines)) for _, lines in itertools.groupby(contexts)] == [50] * 60


def test_real_disassembly_goes_whole_to_the_named_file(tmp_path):
    file = tmp_path / "listing of all.txt"
    rows = harness.rows(tmp_path, "-base", workloads.jit(), "-p", 4, "-jitoption", "JitDisasm=*",
                        "-jitoption", f"JitStdOutFile={file}", harness.features())
    marks = [line[:12] for line in file.read_text().splitlines() if line.startswith(("; Assembly l", "; Total byte"))]
    made_code = sum(row["ActualCodeBytes"] != "0" for row in rows)
    assert [mark for mark, _ in itertools.groupby(marks)].count("; Total byte") == made_code
