"""More collections on a command line than a process may have descriptors, and files that go away during a run."""
import os
import resource
import shutil
import subprocess

import pytest

import harness
import stores
import workloads

COUNT = 1100


def few_descriptors_and_little_memory():
    resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


def copies(folder, count):
    harness.replay("copy", "-c", "1", "-o", folder / "0.db", harness.features())
    for number in range(1, count):
        shutil.copyfile(folder / "0.db", folder / f"{number}.db")
    return [f"{number}.db" for number in range(count)]


def run(folder, *arguments, **options):
    """The sanitizers take more memory than the limit by themselves."""
    return harness.replay(*arguments, cwd=folder, binary=harness.RELEASE_REPLAY,
                          preexec_fn=few_descriptors_and_little_memory, **options)


def test_the_verbs_that_read_take_1100(tmp_path):
    names = copies(tmp_path, COUNT)
    assert run(tmp_path, "list", *names).stdout.count("\n") == COUNT + 1
    assert run(tmp_path, "show", "-summary", *names).stdout.count("\n  Hash ") == COUNT
    assert f"Counted: {COUNT} contexts" in run(tmp_path, "stats", *names).stdout
    assert run(tmp_path, "verify", *names).stdout.count("no damage") == COUNT
    assert f"{COUNT - 1} duplicates" in run(tmp_path, "merge", "-o", "all.db", *names).stderr


def test_a_diff_takes_1100(tmp_path):
    run(tmp_path, "-base", workloads.jit(), "-diff", harness.copy_of(workloads.jit(), tmp_path), "-p", 2, "-details",
        "rows.csv", "-report", "report", "-results", "results", *copies(tmp_path, COUNT))
    assert [row["Diff result"] for row in harness.read_rows(tmp_path / "rows.csv")] == ["Success"] * COUNT


def test_the_other_verbs_take_more_than_there_are_descriptors(tmp_path):
    names, jit = copies(tmp_path, 50), workloads.jit()
    run(tmp_path, "determinism", "-base", jit, "-p", 2, "-details", "rows.csv", *names)
    assert len(harness.read_rows(tmp_path / "rows.csv")) == len(names)
    run(tmp_path, "tpdiff", "-base", jit, "-diff", harness.copy_of(jit, tmp_path), "-p", 2, "-details", "rows.csv",
        *names)
    assert len(harness.read_rows(tmp_path / "rows.csv")) == len(names)
    run(tmp_path, "minimize", *harness.fixture_side("base", "fault", FixtureFaults="*:assert"), "-p", 2, "-o",
        "least.db", *names)
    assert len(stores.hashes(tmp_path / "least.db")) == 1


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_a_run_keeps_the_collection_that_it_opened(tmp_path, fate):
    """The run has opened its collection when it opens its list of contexts, which is a pipe."""
    store, pipe, details = tmp_path / "in.db", tmp_path / "list.mcl", tmp_path / "rows.csv"
    shutil.copy(harness.features(), store)
    os.mkfifo(pipe)
    process = harness.command("-base", workloads.jit(), "-c", pipe, "-details", details, store).start(
        stdout=subprocess.DEVNULL)
    with open(pipe, "w") as contexts:
        if fate == "deleted":
            store.unlink()
        else:
            harness.replay("copy", "-force", "-o", store, stores.awkward_names())
        contexts.write("1\n2\n3\n")
    assert process.wait() == 0
    assert [[row["Context hash"], row["Method full name"]] for row in harness.read_rows(details)] == [
        [row[1], row[6]] for row in stores.listing(harness.features(), "-c", "1-3")]
