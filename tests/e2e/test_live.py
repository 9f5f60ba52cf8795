"""Real programs replay as they were recorded, and diffs agree with live runs. `./dev bench live` is the long form."""
import collections

import pytest

import harness
import live_runs
import workloads


def assert_replays(folder, store, jit):
    rows = harness.rows(folder, "-base", jit, "-no-borrow", store, binary=harness.RELEASE_REPLAY)
    assert {(row["Result"], row["Matches recording"]) for row in rows} == {("Success", "True")}
    return rows


def record_with_summary(folder, workload, **options):
    result = harness.record(folder / "mch.db", live_runs.with_summary(workload, folder / "recorded.txt"), **options)
    return folder / "mch.db", live_runs.read_summary(folder / "recorded.txt"), result


@pytest.mark.parametrize("tiered", [False, True])
@pytest.mark.parametrize("ready_to_run", [True, False])
def test_every_compile_of_our_program_is_stored_and_replays(tmp_path, tiered, ready_to_run):
    program = workloads.program("features", tiered=tiered, ready_to_run=ready_to_run)
    store, compiles, result = record_with_summary(tmp_path, program)
    assert result.stdout == workloads.features_output()
    assert len(compiles) > 80 and live_runs.absent_from(store, compiles) == []
    rows = assert_replays(tmp_path, store, workloads.jit())
    tiers = {"Tier0", "Instrumented Tier0", "Tier1", "Tier1-OSR"} if tiered else {"FullOpts"}
    assert tiers <= {row["Tier name"] for row in rows}
    assert any("IL_STUB_PInvoke" in row["Method full name"] for row in rows)
    assert any(row["ActualCodeBytes"] in ("", "0") for row in rows), "some compile threw, or had invalid IL"


@pytest.mark.parametrize("tiered", [False, True])
def test_csc_replays_in_little_memory(tmp_path, tiered):
    store = harness.csc(tiered)
    arguments = ["-base", workloads.jit(), "-no-borrow", store, "-details", tmp_path / "rows.csv"]
    run = harness.command(*arguments, binary=harness.RELEASE_REPLAY)
    assert live_runs.peak_megabytes(run) < 200
    rows = harness.read_rows(tmp_path / "rows.csv")
    assert len(rows) > 5000 and {(row["Result"], row["Matches recording"]) for row in rows} == {("Success", "True")}


def test_a_build_is_recorded_with_its_compiler(tmp_path):
    store = tmp_path / "mch.db"
    build = workloads.dotnet_build(tmp_path / "project")
    harness.record(store, build, binary=harness.RELEASE_REPLAY)
    assert (tmp_path / "project/out/hello.dll").exists()
    msbuild, csc = (live_runs.query(store, "SELECT DISTINCT process FROM contexts WHERE name GLOB ?", pattern)
                    for pattern in ("*Microsoft.Build.*", "*Microsoft.CodeAnalysis.CSharp.*"))
    assert msbuild and set(csc) - set(msbuild)
    assert_replays(tmp_path, store, workloads.sdk_jit())


def test_the_recorder_does_not_change_a_programs_code(tmp_path):
    """Whole listings are compared, with the JIT's own placeholder for addresses."""
    def listings(run, name):
        program = workloads.program("features").with_settings(
            DOTNET_JitDisasm="Generics*:* Language*:* Simd:* Exceptions:*", DOTNET_JitDisasmDiffable=1,
            DOTNET_JitStdOutFile=tmp_path / name)
        run(program)
        return collections.Counter((tmp_path / name).read_text().splitlines())

    alone = listings(workloads.Command.run, "alone.txt")
    assert len(alone) > 300
    assert listings(lambda program: harness.record(tmp_path / "mch.db", program), "recorded.txt") == alone


def test_real_diffs_agree_with_live_runs(tmp_path):
    program = workloads.program("features", ready_to_run=False)
    store, recorded, _ = record_with_summary(tmp_path, program, binary=harness.RELEASE_REPLAY)
    for setting in ("JitEnablePhysicalPromotion", "EnableAVX2"):
        rows = harness.rows(tmp_path, "-base", workloads.jit(), "-jit2option", f"{setting}=0", "-no-borrow", store,
                            expect=2, binary=harness.RELEASE_REPLAY)
        live = live_runs.compiles_of(program.with_settings(**{f"DOTNET_{setting}": 0}), tmp_path)
        found = live_runs.agreement(rows, [recorded], [live])
        assert len(found.agreed) >= 10 and len(found.contradicted + found.displaced) <= len(rows) // 100, found
