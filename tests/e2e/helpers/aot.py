"""Ahead-of-time workloads, and the checks on real outputs that the tests and tests/bench/cross.py share."""
import collections
import re
import shutil
from pathlib import Path

import harness
import workloads

LINUX_TARGETS = ("linux-x64", "linux-arm64", "linux-arm")
MEGABYTE = 1 << 20
REBASES = (64 << 10, 15 * MEGABYTE, 17 * MEGABYTE, 256 * MEGABYTE, 5 << 30)
RICH = "both:RichDebugInfo=1"
# Settings that change registers, inlining and loops.
OTHER_OPTIONS = ("JitEnableCrossBlockLocalAssertionProp=0", "JitEnablePhysicalPromotion=0", "JitConstCSE=1")

# There is no arm32 build of NativeAOT's core library to download. These compile against the arm64 one, since they never
# divide, which on arm32 needs helpers that it lacks.
_WITHOUT_DIVISION = ("System.ObjectModel", "System.ComponentModel.Primitives", "System.Threading.Channels")


def ilc(target, output, whole_program=False):
    """As workloads.ilc, with debug information and for every target, against the nearest Linux core library."""
    system, architecture = target.split("-")
    command = workloads.ilc("linux-x64" if architecture == "x64" else "linux-arm64", output, "-g",
                            whole_program=whole_program and target in workloads.NATIVE_AOT_PACKS)
    arguments = [argument for argument in command.arguments if not argument.startswith("--target")]
    if architecture == "arm":
        libraries = next(Path(argument[len("-r:"):]).parent for argument in arguments if "/lib/" in argument)
        arguments[1:2] = [libraries / f"{name}.dll" for name in _WITHOUT_DIVISION]
    return workloads.Command([*arguments, f"--targetos:{'windows' if system == 'win' else system}",
                              f"--targetarch:{architecture}"], {})


def ilc_collection(target):
    return harness.shared(f"ilc-debug-{target}", lambda folder: ilc(target, folder / "out.o"))


def split(target, folder, inputs):
    """crossgen2 with hot and cold code. For arm64 it compiles every method, and then fails to write the image."""
    command = workloads.crossgen2(target, folder, inputs, "--hot-cold-splitting")
    return command.under("sh", "-c", '"$@" || true', "sh") if target.endswith("arm64") else command


def tool(job, store, jit, *words, build=workloads.BUILD):
    """Runs tests/tools/real_outputs.c. Gives its counts, where any that it did not keep are 0, and its text."""
    text = workloads.Command([build / "tests/real_outputs", job, store, jit, *words], {}).run(errors="replace").stdout
    counts = collections.Counter({name: int(value) for name, value in re.findall(r"^# (.*): (\d+)$", text, re.M)})
    return counts, text


def diff_words(settings):
    return [f"diff:{setting}" for setting in settings]


def long_calls(jit, by_block, build=workloads.BUILD):
    """The words that make the diff side lengthen calls, and move the ranges in `by_block` wrongly."""
    return [f"diff={build / 'tests/liblong_calls_jit.so'}", f"diff:FixtureJit={jit}", f"diff:FixtureByBlock={by_block}"]


def near_calls(jit, build=workloads.BUILD):
    """The JIT and the word that make an arm32 JIT call with BL."""
    return [build / "tests/libnear_calls_jit.so", f"both:FixtureJit={jit}"]


def check_matches(folder, store, jit, *options, **run_options):
    """Every context that fits the JIT must replay to its recorded output. Gives the rows."""
    rows = harness.rows(folder, "-base", jit, store, *options, **run_options)
    assert rows and {(row["Result"], row["Matches recording"]) for row in rows} == {("Success", "True")}
    return rows


def check_copy(folder, store, jit, rebase, *options, **run_options):
    """A JIT and its copy must not differ. Gives the number of contexts."""
    copy = shutil.copy(jit, Path(folder) / "copy.so")
    rows = harness.rows(folder, "-base", jit, "-diff", copy, "-rebase", rebase, store, *options, **run_options)
    outcomes = {(row["Base result"], row["Diff result"], row["Has diff"]) for row in rows}
    assert outcomes == {("Success", "Success", "False")}
    return len(rows)


def compare(folder, store, *arguments, **run_options):
    """Counts the contexts of a diff run that are "equal", "different" and "missed". None may fail."""
    counts = collections.Counter()
    for row in harness.rows(folder, *arguments, store, expect=None, **run_options):
        results = {row["Base result"], row["Diff result"]}
        assert results <= {"Success", "Miss"}, row
        counts["missed" if "Miss" in results else "different" if row["Has diff"] == "True" else "equal"] += 1
    return counts


def option_arguments(settings):
    return [word for setting in settings for word in ("-jit2option", setting)]


def check_unchanged_by_recording(folder, workload, product, **run_options):
    """The file that a compiler makes must be the same with and without the recorder."""
    workload.run()
    plain = Path(product).read_bytes()
    Path(product).unlink()
    harness.record(Path(folder) / "unchanged.db", workload, **run_options)
    assert Path(product).read_bytes() == plain


def check_publish(folder, native_aot, **run_options):
    """Records `dotnet publish`. Its ahead-of-time compiler's JIT must match all that it fits. Gives the rows."""
    project, store = Path(folder) / "project", Path(folder) / "publish.db"
    harness.record(store, workloads.dotnet_publish(project, native_aot), **run_options)
    program = [project / "out/hello"] if native_aot else [workloads.dotnet(), project / "out/hello.dll"]
    assert workloads.Command(program, {}).run().stdout == "Hello from .NET\n"
    package = workloads.ilc_jit("linux-x64") if native_aot else workloads.cross_jit("linux-x64")
    jit = package.parents[2] / workloads.sdk_jit().parent.name / "tools" / package.name
    rows = check_matches(folder, store, jit, **run_options)
    assert "Program:<Main>$(System.String[])" in {row["Method full name"] for row in rows}
    return rows
