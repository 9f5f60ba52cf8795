"""The programs of the soak. Their drivers and inputs are ours; nearly all that the JIT compiles is other people's."""
import dataclasses
import shutil
from typing import Callable

import workloads
from workloads import PROGRAMS as SOURCES

RELEASES = ("8.0.34", "9.0.23", "10.0.15", "11.0.0")
SDK_RELEASES = RELEASES[2:]


@dataclasses.dataclass(frozen=True)
class Program:
    command: Callable  # Takes the runtime, and the empty folder in which the command will run.
    runtimes: tuple = workloads.RUNTIMES  # The soak takes those in RELEASES, unless it is told another.
    product: str = ""  # A file that it writes there, the same in every run.
    unsteady: str = ""  # A regular expression for what it prints that changes from run to run.


def ours(name, *arguments):
    return lambda runtime, _: workloads.program(name, *arguments, runtime=runtime)


def driver_path(name):
    """`./dev bench soak` builds these from tests/fixtures/programs/drivers."""
    return workloads.RELEASE_BUILD / "drivers" / name / "driver.dll"


def driver(name):
    return ours(driver_path(name))


def references():
    return [f"-r:{path}" for path in workloads.references()]


def csc(runtime, _):
    return workloads.csc("out.dll", [SOURCES / "text/Text.cs"], "-optimize", runtime=runtime)


def vbc(runtime, _):
    return workloads.sdk_tool("Roslyn/bincore/vbc.dll", "-nologo", "-deterministic", "-nostdlib", "-vbruntime*",
                              '-define:_MyType="Empty"', "-target:library", "-out:out.dll",
                              *references(), SOURCES / "languages/shapes.vb", runtime=runtime)


def fsc(runtime, _):
    return workloads.sdk_tool("FSharp/fsc.dll", "--nologo", "--deterministic", "--targetprofile:netcore",
                              "--noframework", "--target:library", "--out:out.dll", *references(),
                              SOURCES / "languages/shapes.fs", runtime=runtime)


def msbuild(runtime, folder):
    """Restores from an empty source, and builds. The compiler is a child process."""
    shutil.copytree(SOURCES / "project", folder, dirs_exist_ok=True)
    return workloads.sdk_tool("MSBuild.dll", "hello.csproj", "-restore", "-nologo", "-verbosity:minimal",
                              "-nodeReuse:false", "-p:UseSharedCompilation=false;NuGetAudit=false;OutDir=out/",
                              f"-p:RestoreSources={folder}", runtime=runtime)


def dotnet_test(runtime, _):
    """The console that `dotnet test` would start on the SDK's own runtime. Its test host is a child process."""
    return workloads.sdk_tool("vstest.console.dll", driver_path("xunit"), runtime=runtime)


PROGRAMS = {
    "aspnet": Program(ours("web-server"), RELEASES),
    "benchmarkdotnet": Program(driver("benchmarkdotnet")),
    "csc": Program(csc, SDK_RELEASES, product="out.dll"),
    "dotnet-test": Program(dotnet_test, SDK_RELEASES, unsteady=r"Duration: .*"),
    "efcore": Program(driver("efcore")),
    "fsc": Program(fsc, SDK_RELEASES, product="out.dll"),
    "imagesharp": Program(driver("imagesharp")),
    "ironpython": Program(driver("ironpython")),
    "jint": Program(driver("jint")),
    "msbuild": Program(msbuild, SDK_RELEASES, product="out/hello.dll", unsteady=r"\(in .*\)"),
    "newtonsoft": Program(driver("newtonsoft")),
    "powershell": Program(driver("powershell")),
    "regex-json": Program(ours("text")),
    "runtime-async": Program(ours("runtime-async"), ("11.0.0",)),
    "vbc": Program(vbc, SDK_RELEASES, product="out.dll"),
}


def surroundings(runtime, home):
    """Settings that keep a program and its children on one runtime, out of the user's files, and off the network."""
    dotnet = workloads.dotnet(runtime)
    return {**workloads.SDK_SETTINGS, "POWERSHELL_TELEMETRY_OPTOUT": 1, "POWERSHELL_UPDATECHECK": "Off",
            "HOME": home, "PATH": f"{dotnet.parent}:/usr/bin:/bin", "DOTNET_ROOT": dotnet.parent,
            "DOTNET_HOST_PATH": dotnet, "DOTNET_ROLL_FORWARD": "Major"}
