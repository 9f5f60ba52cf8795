"""Which value of a setting a JIT gets, and what is said of one that has no effect."""
import pytest

import harness
import live_runs
import workloads
from planted import SAME, against, fault, verdicts

OFF, ON = "JitEnablePhysicalPromotion=0", "JitEnablePhysicalPromotion=1"
VARIABLE, OLD_VARIABLE = "DOTNET_JitEnablePhysicalPromotion", "COMPlus_JitEnablePhysicalPromotion"


def recorded_with(setting):
    name, value = setting.split("=")
    return harness.shared(f"features-{name}-{value}",
                          lambda _: workloads.program("features").with_settings(**{f"DOTNET_{name}": value}))


def matches(folder, store, *options, **environment):
    command = harness.command("-base", workloads.jit(), "-no-borrow", *options, store, "-details", folder / "rows.csv")
    assert command.with_settings(**environment).run(None).returncode in (0, 3)
    return all(row["Matches recording"] == "True" for row in harness.read_rows(folder / "rows.csv"))


@pytest.mark.parametrize("options, environment, is_on", [
    ([], {OLD_VARIABLE: 0}, False),
    ([], {OLD_VARIABLE: 0, VARIABLE: 1}, True),
    ([], {OLD_VARIABLE: 1, VARIABLE: 0}, False),
    (["-jitoption", ON], {VARIABLE: 0}, True),
    (["-jitoption", OFF], {VARIABLE: 1}, False),
    (["-jitoption", "force", OFF, "-jitoption", OFF], {}, False),
    (["-JITOPTION", "dotnet_jitenablephysicalpromotion#0x0"], {}, False),
])
def test_an_option_outranks_the_environment(tmp_path, options, environment, is_on):
    assert matches(tmp_path, harness.features(), *options, **environment) == is_on


@pytest.mark.parametrize("options, environment, is_off", [
    ([], {}, True),
    ([], {VARIABLE: 1}, True),
    (["-jitoption", ON], {}, True),
    (["-jitoption", "force", ON], {}, False),
    (["-jitoption", "force", "JitEnablePhysicalPromotion="], {}, False),
    (["-ignoreStoredConfig"], {}, False),
    (["-ignoreStoredConfig", "-jitoption", OFF], {}, True),
])
def test_only_a_forced_option_outranks_a_recorded_value(tmp_path, options, environment, is_off):
    assert matches(tmp_path, recorded_with(OFF), *options, **environment) == is_off


def test_one_worker_gives_each_process_its_own_settings(tmp_path):
    stores = [harness.features(), recorded_with(OFF), harness.features(tiered=True)]
    rows = harness.rows(tmp_path, "-base", workloads.jit(), "-p", 1, *stores)
    assert [row["Matches recording"] for row in rows] == ["True"] * sum(map(len, map(live_runs.names_in, stores)))


@pytest.mark.parametrize("recorded, options, cause", [
    (None, ["-jit2option", "JitEnablePhysicalPromotoin=0"], "never reads JitEnablePhysicalPromotoin"),
    (None, ["-jit2option", "TieredPGO=0"], "never reads TieredPGO"),
    (None, ["-jit2option", ON], "same settings"),
    (None, ["-jitoption", OFF, "-jit2option", OFF], "same settings"),
    (None, ["-jit2option", "JitEnablePhysicalPromotion=no"], "hexadecimal"),
    (None, ["-jit2option", "JitEnablePhysicalPromotion=100000000"], "32-bit"),
    (None, ["-jit2option", "JitEnablePhysicalPromotion"], "NAME=VALUE"),
    (None, ["-jit2option", OFF, "-jit2option", ON], "JitEnablePhysicalPromotion is given twice"),
    (None, ["-jitoption", OFF, "-jitoption", "dotnet_" + OFF.lower()], "JitEnablePhysicalPromotion is given twice"),
    (None, ["-jit2option", "force", OFF, "-jit2option", "COMPlus_" + ON], "JitEnablePhysicalPromotion is given twice"),
    (None, ["-jit2option", "EnableX86Base=1"], "same settings"),
    (None, ["-jit2option", "EnableAVX2=no"], "hexadecimal"),
    (OFF, ["-jit2option", ON], f"recorded {OFF} overrides {ON}"),
    ("EnableAVX2=0", ["-jit2option", "force", "EnableAVX2=1"], "cannot turn on"),
])
def test_sides_that_nothing_sets_apart_are_refused(recorded, options, cause):
    store = recorded_with(recorded) if recorded else harness.features()
    result = harness.replay("-base", workloads.jit(), *options, store, expect=255)
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1 and not result.stdout


def test_a_copy_does_not_hide_an_option_without_effect(tmp_path):
    copy = harness.copy_of(workloads.jit(), tmp_path)
    harness.replay("-base", workloads.jit(), "-diff", copy, "-jit2option", "Typo=1", harness.features(), expect=255)


def test_an_option_without_effect_is_named_where_another_sets_the_sides_apart():
    result = harness.replay("-base", workloads.jit(), "-jit2option", OFF, "-jit2option", "Typo=1", harness.features(),
                            expect=2)
    assert "never reads Typo" in result.stderr


def test_an_option_that_some_contexts_override_applies_to_the_rest(tmp_path):
    option = "JitEnablePhysicalPromotion=2"
    stores = recorded_with(OFF), harness.features()
    result = harness.replay("-base", workloads.jit(), "-jitoption", OFF, "-jit2option", option, *stores, "-details",
                            tmp_path / "rows.csv", expect=2)
    count = len(live_runs.names_in(stores[0]))
    assert f"overrides {option} in {count} contexts" in result.stderr
    assert verdicts(harness.read_rows(tmp_path / "rows.csv"))[:count] == [SAME] * count


def compiled_for(target, sets, version=workloads.DEFAULT):
    """Ahead of time, the instruction sets do not depend on the host's."""
    return harness.shared(f"sets-{target}-{sets}-{version}", lambda folder: workloads.crossgen2(
        target, folder / "in", [workloads.assembly("features")], "--instruction-set", sets, version=version))


@pytest.mark.parametrize("setting", ["EnableAVX2=0", "EnableAVX=0", "EnableSSE42=0", "EnableHWIntrinsic=0"])
def test_instruction_sets_can_be_turned_off(tmp_path, setting):
    result = harness.replay("-base", workloads.cross_jit("linux-x64"), "-jit2option", setting,
                            compiled_for("linux-x64", "x86-64-v4,apx"), "-details", tmp_path / "rows.csv", expect=2)
    assert "never reads" not in result.stderr
    assert any("code" in row["Diff reason"] for row in harness.read_rows(tmp_path / "rows.csv"))


@pytest.mark.parametrize("target, sets, version, lacking, present", [
    ("linux-x64", "x86-64-v2", "10.0.15", ["EnableAPX=1", "dotnet_enableapx#0x2", "EnableAVX10v2=1"], "EnableSSE42"),
    ("linux-x64", "sse4.2", "8.0.34", ["EnableAVX512F=1", "EnableAVX512VBMI_VL=1"], "EnableSSE3_4"),
    ("linux-arm64", "armv8-a", "11.0.0", ["EnableArm64Sve=1", "ENABLEARM64SVE2=1"], "EnableHWIntrinsic"),
])
def test_an_instruction_set_cannot_be_turned_on(target, sets, version, lacking, present):
    job = ["-base", workloads.cross_jit(target, version), "-c", "1", compiled_for(target, sets, version)]
    for setting in lacking:
        assert "cannot turn on" in harness.replay(*job, "-jit2option", setting, expect=255).stderr
    harness.replay(*job, "-jitoption", f"{present}=1")
    requests = [f"1!{lacking[0]}", f"1!{present}=1", f"1!{present}=1!DOTNET_{present.upper()}=0"]
    replies = harness.replay(*job, "-streaming", "stdin", input="\n".join(requests)).stdout.split("Done.")
    assert "cannot turn on" in replies[0] and "Success" in replies[1] and "never reads" not in replies[1]
    assert f"{present} is given twice" in replies[2]


def test_an_instruction_set_that_is_on_already_sets_no_side_apart():
    """The JIT reads this setting, and its default is 0."""
    result = harness.replay("-base", workloads.cross_jit("linux-x64"), "-jit2option", "EnableAPX=1",
                            compiled_for("linux-x64", "x86-64-v4,apx"), expect=255)
    assert "nothing to compare" in result.stderr


def starts(folder, *arguments, expect=0, **options):
    """For each start of the fixture, how often its module had then been started."""
    harness.command(*arguments).with_settings(FIXTURE_STARTS=folder / "starts").run(expect, **options)
    return (folder / "starts").read_text().split()


def test_other_recorded_settings_get_a_fresh_jit_and_like_ones_share_one(tmp_path):
    stores = [harness.copy_of(store, tmp_path, f"{number}.db")
              for number, store in enumerate([harness.features(), recorded_with(OFF)] * 3)]
    assert starts(tmp_path, *fault("base"), "-p", 1, "-c", "1-3", *stores) == ["1"] * 3  # One is the trial run's.


def test_a_request_with_other_settings_gets_a_fresh_jit(tmp_path):
    requests = f"1\n2\n1!{OFF}\n2!{OFF}\n1\n"
    assert starts(tmp_path, *fault("base"), "-streaming", "stdin", harness.features(), input=requests) == ["1"] * 4


def test_listings_come_from_a_jit_of_their_own(tmp_path):
    assert set(starts(tmp_path, *against("1:diff,3:diff"), "-c", "1-4", "-p", 1, "-check-debug", "-report",
                      tmp_path / "out", harness.features(), expect=2)) == {"1"}
    listings = [path.read_text() for path in (tmp_path / "out").rglob("*.dasm")]
    assert len(listings) == 4 and not any("Disassembled by replay" in text for text in listings)


def test_disassembly_goes_to_the_standard_output_or_to_each_sides_file(tmp_path):
    selection = ["-base", workloads.jit(), "-name", "LongLoop", harness.features()]
    assert "listing for method Tiering:LongLoop" in harness.replay(*selection, "-jitoption", "JitDisasm=*").stdout
    result = harness.replay(*selection, "-jit2option", "JitDisasm=*", "-jit2option", f"JitStdOutFile={tmp_path}/d.txt")
    assert (tmp_path / "d.txt").read_text().count("listing for method") == 1 and "listing" not in result.stdout


def test_turning_off_what_the_recording_lacks_leaves_nothing_to_compare(tmp_path):
    store = tmp_path / "mch.db"
    harness.record(store, workloads.program("modes", "spin", 0).with_settings(DOTNET_EnableAVX512=0))
    said = harness.replay("-base", workloads.jit(), "-jit2option", "EnableAVX512=0", store, expect=255).stderr
    assert "cannot turn off" in said and "nothing to compare" in said
