"""A JIT agrees with its recording and with its copy, on programs and settings that once showed otherwise."""

import pytest

import harness
import live_runs
import workloads


def async_file():
    def in_folder(folder):
        return workloads.program("async-file", runtime="11.0.0", ready_to_run=False).under("env", "-C", folder)

    return harness.shared("async-file", in_folder)


def assert_agrees(folder, jit, store):
    """Returns the rows of the diff against a copy."""
    rows = harness.rows(folder, "-base", jit, "-no-borrow", store)
    assert {(row["Result"], row["Matches recording"]) for row in rows} == {("Success", "True")}
    return harness.rows(folder, "-base", jit, "-diff", harness.copy_of(jit, folder), "-no-cache", "-no-borrow",
                        "-rebase", "0x140010000", store, binary=harness.RELEASE_REPLAY)


def test_runtime_async_keeps_code_addresses_in_its_data(tmp_path):
    assert_agrees(tmp_path, workloads.jit("11.0.0"), async_file())


@pytest.mark.parametrize("version", ["10.0.15", "11.0.0"])
def test_a_web_server_under_load(version, tmp_path):
    assert len(assert_agrees(tmp_path, workloads.jit(version), harness.web_server(version))) > 2000


def test_a_gc_layout_whose_size_the_jit_never_asked_for(tmp_path):
    harness.record(tmp_path / "mch.db", workloads.program("generic-struct", runtime="8.0.34"))
    assert "P:Caller()" in live_runs.names_in(tmp_path / "mch.db")
    assert_agrees(tmp_path, workloads.jit("8.0.34"), tmp_path / "mch.db")


@pytest.mark.parametrize("version", ["8.0.34", "10.0.15"])
def test_two_lookups_through_one_stack_address(version, tmp_path):
    store = tmp_path / "mch.db"
    inputs = [workloads.assembly("two-lookups")]
    harness.record(store, workloads.crossgen2("linux-x64", tmp_path, inputs, version=version))
    recorded = dict(live_runs.query(store, "SELECT id, code_size FROM contexts WHERE name LIKE 'K:H%'"))
    rows = assert_agrees(tmp_path, workloads.cross_jit("linux-x64", version), store)
    assert recorded and recorded == {int(row["Context"]): int(row["Diff ActualCodeBytes"]) for row in rows
                                     if int(row["Context"]) in recorded}


@pytest.mark.parametrize("version", ["8.0.34", "10.0.15", "11.0.0"])
def test_code_that_calls_into_the_jit(version, tmp_path):
    workload = workloads.program("marked-inlinee", runtime=version).with_settings(DOTNET_JitELTHookEnabled=1)
    harness.record(tmp_path / "mch.db", workload)
    assert len(assert_agrees(tmp_path, workloads.jit(version), tmp_path / "mch.db")) >= 5


@pytest.mark.parametrize("version", ["10.0.15", "11.0.0"])
def test_listings_chosen_by_assembly_are_those_of_a_live_run(version, tmp_path):
    def listings(text):
        return sorted(text.split("; Assembly listing for method "))

    settings = {"JitDisasm": "features!*", "JitDisasmDiffable": 1}
    live = {f"DOTNET_{name}": value for name, value in {**settings, "JitStdOutFile": tmp_path / "live.txt"}.items()}
    workloads.program("features", runtime=version).with_settings(**live).run()
    options = [word for item in settings.items() for word in ("-jitoption", "%s=%s" % item)]
    harness.replay("-base", workloads.jit(version), *options, "-jitoption", f"JitStdOutFile={tmp_path}/replayed.txt",
                   harness.features(version))
    live, replayed = (listings((tmp_path / name).read_text()) for name in ("live.txt", "replayed.txt"))
    assert len(live) > 50 and [text.split("\n")[0] for text in replayed] == [text.split("\n")[0] for text in live]


def test_a_mismatch_says_which_part_differs(tmp_path):
    real = workloads.jit()
    workload = live_runs.on_jit(workloads.program("marked-inlinee"), harness.fixture_jit("plant"), tmp_path)
    workload = workload.with_settings(DOTNET_FixtureJit=real, FIXTURE_PLANTS="0,reserveUnwindInfo,1,1;")
    harness.record(tmp_path / "mch.db", workload)
    unplanted = harness.command("-base", harness.fixture_jit("plant"), "-jitoption", f"FixtureJit={real}", "-c", "1",
                                tmp_path / "mch.db")
    result = unplanted.with_settings(FIXTURE_PLANTS="").run(expect=1)
    assert "did not make the recorded output: unwind" in result.stdout
