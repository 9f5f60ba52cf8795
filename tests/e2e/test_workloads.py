"""The workloads do what the other tests count on, with no `replay` involved."""
import re
import signal
import subprocess

import pytest

import workloads

ELF_MACHINES = {"linux-x64": 62, "linux-arm64": 183}
# The machine field of a ReadyToRun image is that of the processor, XORed with a mark of any system but Windows.
PE_MACHINES = {"x64": 0x8664, "arm64": 0xAA64, "arm": 0x1C4}
PE_SYSTEMS = {"linux": 0x7B79, "win": 0}


def number_at(data, offset, size):
    return int.from_bytes(data[offset:offset + size], "little")


def run_and_list_methods(command, folder):
    listing = folder / "methods.txt"
    output = command.with_settings(DOTNET_JitDisasmSummary=1, DOTNET_JitStdOutFile=listing).run().stdout
    return output, listing.read_text(errors="replace")


@pytest.mark.parametrize("runtime", workloads.RUNTIMES)
def test_features_reach_each_tier_with_one_output(runtime, tmp_path):
    output, methods = run_and_list_methods(workloads.program("features", runtime=runtime, tiered=True), tmp_path)
    assert output == workloads.features_output()
    assert re.search(r"Tiering:LongLoop.*Tier1-OSR", methods)
    assert re.search(r"Tiering:Hot.*Instrumented Tier0", methods)
    assert re.search(r"Tiering:Hot.*Tier1 with Dynamic PGO", methods)
    assert "IL_STUB_StoreTailCallArgs" in methods


def test_without_ready_to_run_the_framework_is_optimized_too(tmp_path):
    output, methods = run_and_list_methods(workloads.program("features", ready_to_run=False), tmp_path)
    assert output == workloads.features_output()
    assert re.search(r"System.Console:WriteLine.*FullOpts", methods)
    assert "Tier0" not in methods


@pytest.mark.parametrize("without, hidden", [("avx512", "zmm"), ("avx2", "zmm|vpbroadcast")])
def test_instruction_sets_can_be_hidden_from_every_program(without, hidden, tmp_path, monkeypatch):
    monkeypatch.setenv("REPLAY_TEST_WITHOUT", without)
    for runtime in ("8.0.34", workloads.DEFAULT):
        command = workloads.program("modes", "echo", 0, "word", runtime=runtime, ready_to_run=False)
        _, listing = run_and_list_methods(command.with_settings(DOTNET_JitDisasm="*"), tmp_path)
        assert "xmm" in listing and not re.search(hidden, listing)


def test_a_child_passes_streams_and_exit_code_through():
    echo = workloads.program("modes", "echo", 3, "two words")
    result = workloads.program("modes", "child", *echo.arguments).run(expect=3, input="some input")
    assert (result.stdout, result.stderr) == ("some input", "two words\n")


@pytest.mark.parametrize("mode, output, code", [(["wait"], "", -signal.SIGTERM), (["wait", "handle"], "SIGTERM\n", 7)])
def test_waiting_for_a_signal(mode, output, code):
    with workloads.program("modes", *mode).start(stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == f"ready {process.pid}\n"
        process.terminate()
        assert (process.stdout.read(), process.wait()) == (output, code)


@pytest.mark.parametrize("mode, pattern, count", [
    (["threads", 5], r":Thread\d+Method\d+\(", 16 * 5),
    (["spin", 50], r"Program:HotSpin\(", 1),
    (["names"], r":(<script>alert\(1\)</script>|a\|b\|c|=1\+2)\(", 3),
])
def test_modes_compile_their_methods(mode, pattern, count, tmp_path):
    _, methods = run_and_list_methods(workloads.program("modes", *mode), tmp_path)
    assert len(re.findall(pattern, methods)) == count


@pytest.mark.parametrize("version", workloads.CROSSGENS)
@pytest.mark.parametrize("target", workloads.CROSS_JITS)
def test_crossgen2_makes_an_image_for_the_target(target, version, tmp_path):
    workloads.crossgen2(target, tmp_path, version=version).run()
    image = (tmp_path / "library.ni.dll").read_bytes()
    system, architecture = target.split("-")
    assert number_at(image, number_at(image, 0x3C, 4) + 4, 2) == PE_MACHINES[architecture] ^ PE_SYSTEMS[system]
    assert workloads.cross_jit(target, version).is_file()


@pytest.mark.parametrize("target", workloads.NATIVE_AOT_PACKS)
def test_ilc_makes_an_object_for_the_target(target, tmp_path):
    workloads.ilc(target, tmp_path / "library.o").run()
    assert number_at((tmp_path / "library.o").read_bytes(), 18, 2) == ELF_MACHINES[target]
    assert workloads.ilc_jit(target).is_file()


def test_the_project_publishes_from_the_downloads_alone(tmp_path):
    workloads.dotnet_publish(tmp_path / "a project").run()
    assert workloads.Command([workloads.dotnet(), tmp_path / "a project/out/hello.dll"], {}).run().stdout == \
        "Hello from .NET\n"
