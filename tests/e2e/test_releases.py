"""One binary for .NET 8 to 11, and for a release that it has never seen."""
import collections
import os
import re
import subprocess

import harness
import live_runs
import next_release
import pytest
import workloads

NEWEST = ("8.0.34", "9.0.23", "10.0.15", "11.0.0")


def assert_all_match(rows, least):
    assert len(rows) >= least
    assert {(row["Result"], row["Matches recording"]) for row in rows} == {("Success", "True")}


@pytest.mark.parametrize("version", NEWEST)
def test_live_contexts_match_their_recordings(tmp_path, version):
    store = harness.features(version, tiered=True, ready_to_run=False)
    rows = harness.rows(tmp_path, "-base", workloads.jit(version), "-no-borrow", store)
    assert_all_match(rows, 1500)
    assert {"Tier0", "Instrumented Tier0", "Tier1", "Tier1-OSR"} <= {row["Tier name"] for row in rows}


@pytest.mark.parametrize("version", NEWEST)
def test_tiers_have_the_names_that_the_jit_gives_them(tmp_path, version):
    store, summary = tmp_path / "mch.db", tmp_path / "summary.txt"
    program = workloads.program("features", runtime=version, tiered=True).with_settings(DOTNET_TC_CallCountingDelayMs=0)
    harness.record(store, live_runs.with_summary(program, summary), binary=harness.RELEASE_REPLAY)
    lines = filter(None, map(live_runs.SUMMARY_LINE.fullmatch, summary.read_text(errors="replace").splitlines()))
    live = collections.Counter((int(line[3]), re.split(" with | @|,", line[2])[0]) for line in lines)
    stored = collections.Counter(live_runs.query(store, "SELECT code_size, tier FROM contexts"))
    assert {"Instrumented Tier0", "Instrumented Tier1", "Tier1-OSR"} <= {tier for _, tier in live}
    assert not live - stored


@pytest.mark.parametrize("target", ["linux-arm", "linux-arm64"])
@pytest.mark.parametrize("version", NEWEST)
def test_cross_compiles_match_their_recordings(tmp_path, version, target):
    store = harness.crossgen2(target, version)
    assert_all_match(harness.rows(tmp_path, "-base", workloads.cross_jit(target, version), store), 500)


@pytest.mark.parametrize("oldest, newest", [("8.0.0", "8.0.34"), ("9.0.4", "9.0.23")])
def test_servicing_releases_compare(tmp_path, oldest, newest):
    store = harness.features(newest, ready_to_run=False)
    rows = harness.rows(tmp_path, "-base", workloads.jit(oldest), "-diff", workloads.jit(newest), store, expect=None)
    results = collections.Counter((row["Base result"], row["Diff result"]) for row in rows)
    assert results["Success", "Success"] > 0.95 * len(rows) and set(results) <= {("Success",) * 2, ("Miss", "Success")}


@pytest.mark.parametrize("version", NEWEST)
def test_settings_reach_each_release(tmp_path, version):
    rows = harness.rows(tmp_path, "-base", workloads.jit(version), "-jit2option", "JitEnablePhysicalPromotion=0",
                        harness.features(version, ready_to_run=False), expect=2)
    assert any(row["Base ActualCodeBytes"] != row["Diff ActualCodeBytes"] for row in rows if row["Has diff"] == "True")


def test_one_recording_holds_processes_of_several_releases(tmp_path):
    commands = [workloads.program("features", runtime=version) for version in NEWEST]
    script = " && ".join(f'"${{{2 * i + 1}}}" "${{{2 * i + 2}}}"' for i in range(len(commands)))
    arguments = [word for command in commands for word in command.arguments]
    harness.record(tmp_path / "all.db", workloads.Command(["sh", "-c", script, "sh", *arguments], commands[0].settings))
    seen = []
    for version in NEWEST:
        rows = harness.rows(tmp_path, "-base", workloads.jit(version), tmp_path / "all.db")
        assert_all_match(rows, 50)
        seen += [int(row["Context"]) for row in rows]
    assert seen == list(range(1, len(seen) + 1))


def test_every_built_in_method_is_described():
    lines = harness.replay("iface", "check").stdout.splitlines()
    assert [line.split(" has ")[1] for line in lines] == [
        f"{count} methods, of which 0 are undescribed" for count in (170, 174, 176, 184)]


def test_a_shown_description_loads_again_however_it_is_saved(tmp_path):
    text = harness.replay("iface", "show", "net10").stdout
    assert harness.replay("iface", "show", harness.features()).stdout == text
    file = tmp_path / "saved on windows.abi"
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode())
    assert "176 methods, of which 0 are undescribed" in harness.replay("iface", "check", file).stdout


@pytest.mark.parametrize("old, new, code, message", [
    ("isIntrinsic(method)", "isIntrinsic(method", 255, 'line 9: expected ")"'),
    ("struct CORINFO_SIG_INFO 112", "struct CORINFO_SIG_INFO 64", 255, "lies outside its struct"),
    ("  getJitFlags(", "  getFlags(", 255, "cannot work without getJitFlags"),
    ("  freeSlab(", "  releaseSlab(", 255, "ICorJitHost"),
    ("canCast(class, class)", "canCast(class, method)", 1, "canCast is undescribed: the type of parameter 2"),
    ("  0 u32 Flags", "  0 u32 Flags\n  8 void* mystery", 1, "the pointer CORINFO_EH_CLAUSE.mystery has no meaning"),
])
def test_a_faulty_description_is_explained(tmp_path, old, new, code, message):
    text = (workloads.ROOT / "jitiface/description/data/net10.abi").read_text()
    (tmp_path / "my.abi").write_text(text.replace(old, new, 1))
    result = harness.replay("iface", "check", tmp_path / "my.abi", expect=code)
    assert message in result.stdout + result.stderr


def test_a_new_release_records_and_replays_after_derive(tmp_path):
    headers = tmp_path / "a checkout/src/coreclr/inc"
    methods = next_release.write_headers(headers)
    jit, runtime, abi = tmp_path / "libnext.so", tmp_path / "runtime", tmp_path / "next.abi"
    sources = workloads.ROOT / "tests/fixtures/next_release"
    compiler = [os.environ.get("CXX", "c++"), "-I", headers]
    subprocess.run([*compiler, "-shared", "-fPIC", sources / "jit.cpp", "-o", jit], check=True)
    subprocess.run([*compiler, sources / "runtime.cpp", "-o", runtime, "-ldl"], check=True)
    program = workloads.Command([runtime, jit], {})

    unknown = harness.record(tmp_path / "none.db", program, expect=255)
    assert unknown.stdout == "1200\n1230\n" and not (tmp_path / "none.db").exists()
    assert next_release.GUID in unknown.stderr and "replay iface derive" in unknown.stderr

    derived = harness.replay("iface", "derive", tmp_path / "a checkout", "-o", abi)
    assert next_release.sections(abi.read_text())["interface", "ICorJitInfo"] == methods
    line = "getMethodShape(method argument1, out u32 argument2)"
    assert "178 methods, of which 1 are undescribed" in derived.stdout and f"# {line}\n" in derived.stdout

    recorded = harness.record(tmp_path / "first.db", program, "-iface", abi)
    assert recorded.stdout == "1200\n1230\n" and "1 use a method with no description" in recorded.stderr
    rows = harness.rows(tmp_path, "-base", jit, tmp_path / "first.db", expect=3)
    assert [(row["Result"], row["Matches recording"]) for row in rows] == [("Success", "True"), ("Miss", "")]
    assert "getMethodShape" in rows[1]["Failure"] and "undescribed" in rows[1]["Failure"]

    abi.write_text(abi.read_text().replace(f"# {line}", line))
    harness.record(tmp_path / "second.db", program, "-iface", abi)
    assert_all_match(harness.rows(tmp_path, "-base", jit, tmp_path / "second.db"), 2)
    rows = harness.rows(tmp_path, "-base", jit, "-jit2option", "Bias=1", tmp_path / "second.db", expect=2)
    assert [row["Diff reason"] for row in rows] == ["code", "code"]

    refusal = harness.replay("-base", jit, harness.features(), expect=255).stderr
    assert next_release.GUID in refusal and ".NET 10" in refusal and "replay iface derive" in refusal
