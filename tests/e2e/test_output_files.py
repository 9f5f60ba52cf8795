"""No output replaces a collection without -force, or an input at all, and none is more readable than its sources."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import harness
import stores
import workloads
from harness import replay


def diff_sides():
    return ["-base", workloads.jit(), "-jit2option", "JitEnablePhysicalPromotion=0"]


def writers(name):
    """The words that come before an output's path."""
    return {"merge": ["merge", "-o"], "copy": ["copy", "-o"], "strip": ["strip", "-c", "1", "-o"],
            "minimize": ["minimize", *diff_sides(), "-o"],
            "results": ["-base", workloads.jit(), "-c", "1", "-results"],
            "details": ["-base", workloads.jit(), "-c", "1", "-details"]}[name]


WRITERS = ["merge", "copy", "strip", "minimize", "results", "details"]


def kinds_of_collection():
    whole = harness.features().read_bytes()
    return {"whole": whole, "later format": whole[:63] + b"\2" + whole[64:], "cut short": whole[:60],
            "no header": b"?" * 4096 + whole[4096:], "with the id of results": whole[:71] + b"R" + whole[72:],
            "SuperPMI's": b"mc\1\0\0\0" * 9}


@pytest.mark.parametrize("name", WRITERS)
def test_only_force_replaces_a_collection(tmp_path, name):
    old, link = tmp_path / "old.db", tmp_path / "link"
    link.symlink_to("old.db")
    for kind, content in kinds_of_collection().items():
        old.write_bytes(content)
        errors = replay(*writers(name), link if kind == "whole" else old, harness.features(), expect=255).stderr
        assert "a collection, so it is not replaced" in errors and "-force" in errors and old.read_bytes() == content
    replay(*writers(name), link, "-force", harness.features())
    assert link.is_symlink() and not old.read_bytes().startswith(b"mc")
    assert sorted(os.listdir(tmp_path)) == ["link", "old.db"]


@pytest.mark.parametrize("name", WRITERS)
def test_force_does_not_replace_an_input(tmp_path, name):
    store = shutil.copy(harness.features(), tmp_path)
    assert "one of the inputs" in replay(*writers(name), store, "-force", store, expect=255).stderr
    assert stores.hashes(store) == stores.hashes(harness.features())


def test_text_and_results_are_replaced_as_they_are(tmp_path):
    output = tmp_path / "out"
    for name in ("results", "results", "details", "details", "copy"):
        replay(*writers(name), output, harness.features())
    replay("verify", output)


@pytest.mark.parametrize("name", ["copy", "minimize"])
def test_a_collection_that_appears_meanwhile_stays(tmp_path, name):
    """The command has checked its output when it opens its list of contexts, which is a pipe."""
    output, pipe = tmp_path / "out.db", tmp_path / "list.mcl"
    os.mkfifo(pipe)
    process = harness.command(*writers(name), output, "-c", pipe, harness.features()).start(
        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    with open(pipe, "w") as contexts:
        shutil.copy(stores.awkward_names(), output)
        contexts.writelines(f"{row[0]}\n" for row in stores.listing(harness.features()))
    assert "is a collection, so it is not replaced" in process.communicate()[1] and process.returncode == 255
    assert output.read_bytes() == stores.awkward_names().read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["list.mcl", "out.db"]


@pytest.mark.parametrize("name", ["copy", "details"])
@pytest.mark.parametrize("mode", [0o600, 0o400])
def test_replacing_a_file_never_loosens_its_mode(tmp_path, name, mode):
    store, output = tmp_path / "in.db", tmp_path / "out"
    shutil.copy(harness.features(), store).chmod(0o644)
    output.write_text("old")
    output.chmod(mode)
    replay(*writers(name), output, store, umask=0o022)
    assert output.stat().st_mode & 0o777 == mode and output.read_bytes() != b"old"


def test_a_log_that_the_jit_writes_itself_follows_the_rules_for_outputs(tmp_path):
    store = Path(shutil.copy(harness.features(), tmp_path / "mch.db"))
    other = shutil.copy(store, tmp_path / "other.db")
    store.chmod(0o600)
    job = ["-base", workloads.jit(), "-c", "1", store, "-jitoption"]
    assert "is a collection" in harness.replay(*job, f"JitTimeLogCsv={other}", expect=255).stderr
    harness.replay(*job, f"JitTimeLogCsv={tmp_path}/log.csv")
    assert (tmp_path / "log.csv").stat().st_mode & 0o777 == 0o600 and (tmp_path / "log.csv").read_text()
