"""Two sides share no library, a known base depends on all of its libraries, and a rebuild in mid-run does no harm."""
import shlex
import shutil
import subprocess

import pytest

import harness
import live_runs
import workloads
from planted import fault, selecting, with_code

# OPEN is how it opens the real JIT, and EARLY makes it do so as it is loaded. Without OPEN it is linked to it.
SHIM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

static void *real, *host;

static const char *beside(const char *name)
{
    static char path[4096];
    Dl_info self;
    dladdr(path, &self);
    snprintf(path, sizeof path, "%s/%s", dirname(strdupa(self.dli_fname)), name);
    return path;
}

static void *find(const char *name)
{
#ifdef OPEN
    return (real = real ? real : OPEN) ? dlsym(real, name) : NULL;
#else
    return dlsym(RTLD_NEXT, name);
#endif
}

__attribute__((constructor)) static void on_load(void)
{
    if (EARLY)
        find("getJit");
}

void jitStartup(void *given)
{
    host = given;
}

void *getJit(void)
{
    ((void (*)(void *))find("jitStartup"))(host);
    return ((void *(*)(void))find("getJit"))();
}
"""

KINDS = {
    "origin": 'dlopen("$ORIGIN/libclrjit.so", RTLD_NOW)',
    "runpath": 'dlopen("libclrjit.so", RTLD_LAZY | RTLD_GLOBAL)',
    "dladdr": 'dlopen(beside("libclrjit.so"), RTLD_NOW)',
    "constructor": 'dlopen(beside("libclrjit.so"), RTLD_NOW)',
    "namespace": 'dlmopen(LM_ID_NEWLM, beside("libclrjit.so"), RTLD_NOW)',
    "absolute": 'dlopen("FOLDER/libclrjit.so", RTLD_NOW)',
    "linked": None,
}
OPENING = ["origin", "runpath", "dladdr", "constructor"]


def shim(folder, kind, behind):
    """FOLDER/shim.so, which hands everything to a copy of `behind` beside it."""
    folder.mkdir()
    shutil.copy(behind, folder / "libclrjit.so")
    how = [f"-DOPEN={KINDS[kind]}".replace("FOLDER", str(folder))] if KINDS[kind] else [f"-L{folder}", "-lclrjit"]
    subprocess.run(["cc", "-shared", "-fPIC", f"-DEARLY={int(kind == 'constructor')}", "-xc", "-", "-Wl,--no-as-needed",
                    "-Wl,-rpath,$ORIGIN", *how, "-ldl", "-o", folder / "shim.so"], input=SHIM, text=True, check=True)
    return folder / "shim.so"


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """A real JIT that knows one setting by another name, so that the environment sets it for this JIT alone."""
    path = tmp_path_factory.mktemp("changed") / "libclrjit.so"
    content = workloads.jit().read_bytes()
    assert content.count(b"JitEnablePhysicalPromotion\0") == 1
    path.write_bytes(content.replace(b"JitEnablePhysicalPromotion\0", b"JitEnablePhysicalPromotioX\0"))
    return path


@pytest.fixture(autouse=True)
def only_the_changed_jit_differs(clean_environment, monkeypatch):
    monkeypatch.setenv("DOTNET_JitEnablePhysicalPromotioX", "0")


def differing(folder, *arguments, store=None):
    rows = harness.rows(folder, *arguments, store or harness.features(), expect=2)
    return [row["Context"] for row in rows if row["Has diff"] == "True"]


@pytest.mark.parametrize("kind", OPENING)
def test_each_side_gets_the_library_that_it_opens(tmp_path, changed, kind):
    truth = differing(tmp_path, "-base", workloads.jit(), "-diff", changed)
    base, diff = shim(tmp_path / "a", kind, workloads.jit()), shim(tmp_path / "b", kind, changed)
    assert differing(tmp_path, "-base", base, "-diff", diff) == truth
    assert differing(tmp_path, "-base", workloads.jit(), "-diff", diff) == truth
    option = ["-jit2option", "JitEnablePhysicalPromotion=0"]
    assert differing(tmp_path, "-base", base, *option, "-no-cache") == truth
    (tmp_path / "b/libclrjit.so").unlink()
    (tmp_path / "b/libclrjit.so").symlink_to(tmp_path / "a/libclrjit.so")
    assert differing(tmp_path, "-base", base, "-diff", diff, *option, "-no-cache") == truth


def test_a_library_that_the_loader_would_give_to_both_sides_is_refused(tmp_path, changed):
    base, diff = shim(tmp_path / "a", "linked", workloads.jit()), shim(tmp_path / "b", "linked", changed)
    for sides in ([base, "-diff", diff], [workloads.jit(), "-diff", diff], [base, "-jit2option", "JitAlignLoops=0"]):
        assert "would share one module" in harness.replay("-base", *sides, harness.features(), expect=255).stderr
    assert differing(tmp_path, "-base", base, "-diff", changed, "-report", tmp_path / "out")


def test_a_namespace_of_the_jits_own_is_refused(tmp_path):
    base = shim(tmp_path / "a", "namespace", workloads.jit())
    result = harness.replay("-base", base, harness.features(), expect=255, binary=harness.RELEASE_REPLAY)
    assert "use dlopen" in result.stderr


@pytest.mark.parametrize("kind", ["origin", "linked"])
def test_the_cache_hides_no_change_behind_a_shim(tmp_path, changed, kind):
    sides = ["-base", shim(tmp_path / "a", kind, workloads.jit()), "-diff", harness.copy_of(workloads.jit(), tmp_path)]
    harness.replay(*sides, "-no-borrow", harness.features())
    shutil.copy(changed, tmp_path / "a/libclrjit.so")
    harness.replay(*sides, "-no-borrow", harness.features(), expect=2)


def test_the_recording_hides_no_change_behind_a_shim(tmp_path, changed):
    base, store = shim(tmp_path / "a", "absolute", workloads.jit()), tmp_path / "shim.db"
    harness.record(store, live_runs.on_jit(workloads.program("features"), base, tmp_path))
    shutil.copy(changed, tmp_path / "a/libclrjit.so")
    sides = ["-base", base, "-diff", workloads.jit()]
    assert differing(tmp_path, *sides, store=store) == differing(tmp_path, *sides, "-no-cache", store=store)


def test_a_library_that_is_opened_in_mid_run_is_not_cached_and_must_not_change(tmp_path):
    library, log = harness.copy_of(workloads.framework() / "libSystem.Native.so", tmp_path), tmp_path / "log"

    def run(faults, expect=0):
        log.write_text("")
        command = harness.command(*fault("base", faults), "-diff", workloads.jit(), "-no-borrow", "-p", 1, "-c", "1-4",
                                  harness.features())
        return command.with_settings(FIXTURE_LIBRARY=library, FIXTURE_LOG=log,
                                     FIXTURE_COMMAND=f"touch {shlex.quote(str(library))}").run(expect)

    run("3:open")
    run("3:open")
    assert log.read_text().split() == ["3", "4"]
    assert "has changed since the run began" in run("2:command,3:open", expect=255).stderr


@pytest.mark.parametrize("verb, kind, damage", [
    ("asmdiffs", None, "cp {other} $file"), ("asmdiffs", None, "rm $file"), ("tpdiff", None, ": > $file"),
    ("asmdiffs", "origin", "cp {other} $file"), ("asmdiffs", "runpath", "rm $file"),
    ("asmdiffs", "linked", ": > $file")])
def test_a_rebuild_in_mid_run_changes_nothing(tmp_path, verb, kind, damage):
    folder = tmp_path / "build"
    top = shim(folder, kind or "origin", harness.fixture_jit("fault"))
    jit = folder / "libclrjit.so"
    subprocess.run(["objcopy", "--only-keep-debug", jit, f"{jit}.dbg"], check=True)
    subprocess.run(["strip", jit], check=True)
    first, crashing, differs, _ = numbers = with_code(harness.features(), 4)
    arguments = [verb, "-base", top if kind else jit, "-diff", workloads.jit(), "-p", 1, *selecting(numbers),
                 *fault("base", f"{first}:command,{crashing}:segv,{differs}:diff")[2:], harness.features()]

    def run(command):
        printed = harness.command(*arguments, *["-no-cache"] * (verb != "tpdiff")).with_settings(
            FIXTURE_COMMAND=command).run(1).stdout
        # Registers and counts vary with where things are loaded.
        return [line for line in printed[printed.index("Failures"):].splitlines()
                if "0000" not in line and "%" not in line and "," not in line]

    expected = run("true")
    assert any("compile+0x" in line and "fault.c" in line for line in expected)
    action = damage.format(other=shlex.quote(str(workloads.jit("9.0.23"))))
    assert run(f"for file in {shlex.quote(str(folder))}/*; do {action}; done") == expected
    assert not jit.exists() or jit.stat().st_size in (0, workloads.jit("9.0.23").stat().st_size)
