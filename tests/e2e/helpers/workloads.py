"""Finds the real JITs, runtimes and compilers, and forms the commands that tests and benchmarks record.

Run under `./dev test`, `./dev bench` or `./dev run`, which install what is named here. A function that forms a command
returns a Command, and runs nothing but the compile of our own C# programs, once for each change of their sources.

    command = workloads.program("features", runtime="9.0.23", tiered=True)
    command.run()                                               # live
    command.under(replay, "record", "-o", store, "--").run()    # recorded
"""
import dataclasses
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "tests/fixtures/programs"
DEPS = Path(os.environ.get("REPLAY_DEPS", ROOT / ".deps"))
BUILD = Path(os.environ.get("REPLAY_BUILD", ROOT / "build/sanitized"))
RELEASE_BUILD = Path(os.environ.get("REPLAY_RELEASE_BUILD", ROOT / "build"))

RUNTIMES = ("8.0.0", "8.0.34", "9.0.4", "9.0.23", "10.0.0", "10.0.15", "11.0.0")
CROSSGENS = ("8.0.34", "9.0.23", "10.0.0", "10.0.15", "11.0.0")
DEFAULT = "10.0.15"
CROSS_JITS = {
    "linux-x64": "libclrjit_unix_x64_x64.so",
    "linux-arm64": "libclrjit_universal_arm64_x64.so",
    "linux-arm": "libclrjit_universal_arm_x64.so",
    "win-x64": "libclrjit_win_x64_x64.so",
    "win-arm64": "libclrjit_universal_arm64_x64.so",
}
ARM_PACKS = {("arm64", "10"): "10.0.15", ("arm", "8"): "8.0.6"}
NATIVE_AOT_PACKS = {"linux-x64": "10.0.12", "linux-arm64": "10.0.15"}

# Framework assemblies, by name, for crossgen2().
SMALL = ("System.Collections",)
LARGE = ("System.Private.CoreLib", "System.Private.Xml", "System.Linq.Expressions", "System.Text.Json")

_CORE, _ASP_NET = "Microsoft.NETCore.App", "Microsoft.AspNetCore.App"

# Every workload runs without ICU, which a machine may lack.
_COMMON = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}

# No telemetry, no check for updates, and no changes to the user's certificates.
SDK_SETTINGS = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1",
                "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false"}

# For each value of REPLAY_TEST_WITHOUT, the settings that hide those instructions. .NET 10 renamed the first.
_WITHOUT = {"": (), "avx512": ("AVX512F", "AVX512"), "avx2": ("AVX512F", "AVX512", "AVX2")}


@dataclasses.dataclass(frozen=True)
class Command:
    """A command line, and the settings that it adds to the environment."""

    arguments: list
    settings: dict

    def __post_init__(self):
        object.__setattr__(self, "arguments", [str(argument) for argument in self.arguments])

    @property
    def environment(self):
        return {**os.environ, **_COMMON, **self.settings}

    def under(self, *prefix):
        """The same command as the last arguments of another, such as `replay record -o STORE --`."""
        return Command([*prefix, *self.arguments], self.settings)

    def with_settings(self, **settings):
        return Command(self.arguments, {**self.settings, **{name: str(value) for name, value in settings.items()}})

    def run(self, expect=0, **options):
        """Runs it, with text streams captured. Fails unless the exit code is `expect`; None accepts any."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options = {"capture_output": True, "text": True, "timeout": 900, **options}
        result = subprocess.run(self.arguments, env=self.environment, **options)
        if expect not in (None, result.returncode):
            raise AssertionError(f"{self.arguments[:8]} exited {result.returncode}:\n{result.stdout}\n{result.stderr}")
        return result

    def start(self, **options):
        return subprocess.Popen(self.arguments, env=self.environment, **options)


# Where things are.


def _installed(pattern):
    """The last match of a glob under the downloads."""
    matches = sorted(DEPS.glob(pattern))
    if not matches:
        raise FileNotFoundError(f"{DEPS / pattern} is missing; run under `./dev test` or `./dev run`")
    return matches[-1]


def dotnet(runtime=None):
    """The `dotnet` of an install that holds just that runtime, or by default the SDK's."""
    return _installed(f"runtimes/{runtime}/dotnet" if runtime else "dotnet/dotnet")


def framework(version=DEFAULT):
    """The folder of a runtime's assemblies and native libraries."""
    return _installed(f"runtimes/{version}/shared/Microsoft.NETCore.App/{version}")


def jit(version=DEFAULT):
    return framework(version) / "libclrjit.so"


def sdk_jit():
    """The JIT that runs `dotnet build`, `dotnet publish`, and csc with runtime=None."""
    return _installed("dotnet/shared/Microsoft.NETCore.App/10.*/libclrjit.so")


def _crossgen2_folder(version):
    return _installed(f"nuget/microsoft.netcore.app.crossgen2.linux-x64/{version}/tools")


def _ilc_folder():
    return _installed(f"nuget/runtime.linux-x64.microsoft.dotnet.ilcompiler/{DEFAULT}/tools")


def cross_jit(target, version=DEFAULT):
    """The JIT that crossgen2 uses for a target."""
    return _crossgen2_folder(version) / CROSS_JITS[target]


def ilc_jit(target):
    return _ilc_folder() / CROSS_JITS[target]


def references(framework_name=_CORE):
    """The reference assemblies of the oldest release, so that what is compiled against them runs on all."""
    return sorted(_installed(f"nuget/{framework_name.lower()}.ref/8.0.0/ref/net8.0").glob("*.dll"))


# Programs on a live runtime.


def hidden_instruction_sets():
    """The settings that make a runtime see a lesser processor, if REPLAY_TEST_WITHOUT asks for one."""
    name = os.environ.get("REPLAY_TEST_WITHOUT", "")
    if name not in _WITHOUT:
        raise ValueError(f"REPLAY_TEST_WITHOUT is {name}; it takes avx512 or avx2")
    return {f"DOTNET_Enable{instruction_set}": "0" for instruction_set in _WITHOUT[name]}


def jit_settings(tiered, ready_to_run):
    return {"DOTNET_TieredCompilation": str(int(tiered)), "DOTNET_ReadyToRun": str(int(ready_to_run)),
            **hidden_instruction_sets()}


def sdk_tool(path, *arguments, runtime=DEFAULT):
    """A program in the SDK's folder, on a runtime of 10 or later, or with runtime=None on the SDK's own."""
    host = [dotnet(runtime), "exec", *(["--fx-version", runtime] if runtime else [])]
    return Command([*host, _installed(f"dotnet/sdk/10.*/{path}"), *arguments], SDK_SETTINGS)


def csc(output, sources=(PROGRAMS / "project/hello.cs",), *options, runtime=DEFAULT, tiered=False, ready_to_run=False,
        against=None):
    """The C# compiler, on a runtime of 10 or later. By default the JIT optimizes every method that it runs."""
    libraries = [f"-reference:{path}" for path in against or references()]
    return sdk_tool("Roslyn/bincore/csc.dll", "-nologo", "-deterministic", f"-out:{output}", *options, *libraries,
                    *sources, runtime=runtime).with_settings(**jit_settings(tiered, ready_to_run))


def compile_sources(output, sources, *options, library=False, asp_net=False, runtime_async=False):
    """Compiles C# files now, to an assembly that every runtime can run; with runtime_async, only .NET 11."""
    options = [*options, "-optimize", "-unsafe", "-warnaserror", "-target:library" if library else "-target:exe"]
    if asp_net:
        options += [f"-reference:{path}" for path in references(_ASP_NET)]
    if runtime_async:
        options += ["-features:runtime-async=on"]
    against = sorted(framework("11.0.0").glob("*.dll")) if runtime_async else None
    csc(output, sources, *options, runtime=None, tiered=True, ready_to_run=True, against=against).run()
    oldest = {"name": _ASP_NET if asp_net else _CORE, "version": RUNTIMES[0]}
    config = {"runtimeOptions": {"framework": oldest, "rollForward": "Major"}}
    Path(output).with_suffix(".runtimeconfig.json").write_text(json.dumps(config))


def assembly(name):
    """The compiled form of tests/fixtures/programs/NAME."""
    sources = sorted((PROGRAMS / name).glob("*.cs"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in [*sources, Path(__file__)])).hexdigest()
    folder = RELEASE_BUILD / "programs" / f"{name}-{digest[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            compile_sources(folder / f"{name}.dll", sources, library=name == "library", asp_net=name == "web-server",
                            runtime_async=name == "runtime-async")
            (folder / "done").touch()
    return folder / f"{name}.dll"


def program(name, *arguments, runtime=DEFAULT, tiered=False, ready_to_run=True):
    """One of our programs by name, or the Path of an assembly. modes/Program.cs lists the arguments of "modes".

    With ready_to_run=False the JIT compiles the framework's methods too, which gives many more contexts.
    """
    path = name if isinstance(name, Path) else assembly(name)
    return Command([dotnet(runtime), path, *arguments], jit_settings(tiered, ready_to_run))


def web_server(rounds=12, runtime=DEFAULT, tiered=True, ready_to_run=True):
    """ASP.NET Core under its own load, on loopback. The tests download it for 10.0.15 and 11.0.0."""
    return program("web-server", rounds, runtime=runtime, tiered=tiered, ready_to_run=ready_to_run)


def features_output():
    """What "features" prints, on every runtime."""
    return (PROGRAMS / "features/expected.txt").read_text()


# Ahead-of-time compilers.


def target_framework(target, version=DEFAULT):
    """The assemblies that crossgen2 of a version compiles against for a target.

    A compiler needs the core library of its own release. Where the downloads hold no Arm build of that, it gets the x64
    build: the image could not run, but the JIT and its questions are real.
    """
    architecture = target.split("-")[1]
    pack = ARM_PACKS.get((architecture, version.split(".")[0]))
    if pack:
        return _installed(f"nuget/microsoft.netcore.app.runtime.linux-{architecture}/{pack}/runtimes/*/lib/*")
    return framework(version)


def _target_options(target):
    system, architecture = target.split("-")
    return [f"--targetos:{'windows' if system == 'win' else system}", f"--targetarch:{architecture}"]


def _assemblies(folder):
    """The assemblies of a pack by name. Some packs keep the core library among the native files."""
    return {path.stem: path for path in sorted([*folder.parents[1].glob("native/*.dll"), *folder.glob("*.dll")])}


def crossgen2(target, folder, inputs=None, *options, version=DEFAULT):
    """Copies each input into `folder`, and compiles it by itself to FOLDER/NAME.ni.dll.

    An input is a Path or the name of a framework assembly; the default is our library.
    """
    assemblies = _assemblies(target_framework(target, version))
    Path(folder).mkdir(parents=True, exist_ok=True)
    copies = [shutil.copy(assemblies.get(item, item), folder) for item in inputs or [assembly("library")]]
    references = [f"-r:{place}/*.dll" for place in sorted({path.parent for path in assemblies.values()})]
    return Command([_crossgen2_folder(version) / "crossgen2", *copies, "--single-file-compilation", "--out-near-input",
                    *references, "-O", *_target_options(target), *options], {})


def ilc(target, output, *options, whole_program=False):
    """Compiles our library, or a small program with all that it uses of the framework, to the object file `output`."""
    pack = _installed(f"nuget/microsoft.netcore.app.runtime.nativeaot.{target}/{NATIVE_AOT_PACKS[target]}/runtimes/*")
    references = [f"-r:{folder}/*.dll" for folder in (pack / "native", pack / "lib/net10.0")]
    if whole_program:
        parts = ("CoreLib", "StackTraceMetadata", "TypeLoader", "Reflection.Execution")
        inputs = [assembly("project"), *(f"--initassembly:System.Private.{part}" for part in parts)]
    else:
        inputs = [assembly("library"), "--multifile"]
    return Command([_ilc_folder() / "ilc", *inputs, f"-o:{output}", *references, "-O", *_target_options(target),
                    *options], {})


# The SDK.


def _on_project(verb, folder, *options):
    """Copies our project into an empty folder, and forms a command that needs no network and leaves no server."""
    shutil.copytree(PROGRAMS / "project", folder, dirs_exist_ok=True)
    # The SDK does not quote the packages' paths when it links native code, and the downloads' path may hold spaces.
    packages = Path(folder) / "obj/packages"
    packages.parent.mkdir()
    packages.symlink_to(DEPS / "nuget")
    settings = {"NUGET_PACKAGES": str(packages), **SDK_SETTINGS, **hidden_instruction_sets()}
    return Command([dotnet(), verb, Path(folder) / "hello.csproj", "--disable-build-servers", "--source", folder,
                    "--output", Path(folder) / "out", *options], settings)


def dotnet_build(folder):
    """Leaves FOLDER/out/hello.dll. The compiler runs as a child process."""
    return _on_project("build", folder)


def dotnet_publish(folder, native_aot=False):
    """Leaves FOLDER/out/hello, by way of the SDK's own version of crossgen2, or of ilc if FOLDER has no spaces."""
    kind = "PublishAot" if native_aot else "PublishReadyToRun"
    return _on_project("publish", folder, "--runtime", "linux-x64", f"-p:{kind}=true")
