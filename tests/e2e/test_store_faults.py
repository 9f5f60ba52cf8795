"""A few of each fault. `./dev bench faults` has many."""
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import harness
import store_faults as faults
import stores
import workloads


@pytest.mark.parametrize("name", faults.WRITERS)
def test_a_killed_writer_leaves_a_whole_collection(tmp_path, name):
    faults.kill(tmp_path, name, 2, random.Random(1))


@pytest.mark.parametrize("name", faults.WRITERS)
def test_a_full_disk_leaves_a_whole_collection(tmp_path, name):
    assert any(not outcome.startswith("exit 0") for outcome in faults.fill_disk(tmp_path, name, 2, random.Random(1)))


def test_two_recordings_at_once_lose_nothing(tmp_path):
    faults.record_at_once(tmp_path, 2)


def test_damage_is_found_and_gives_no_wrong_context(tmp_path):
    assert "truncation: 20 trials, 0 harmless" in faults.damage_in_one_process(tmp_path, 100, 1)


def test_damage_gives_no_wrong_verdict(tmp_path):
    assert faults.damage_under_the_verbs(tmp_path, 4, random.Random(1))["refused"]


def kill_halfway_through_a_write(store):
    script = ("import os, sqlite3, sys; store = sqlite3.connect(sys.argv[1]); store.execute('PRAGMA cache_size = 1');"
              "store.execute('UPDATE pack_data SET data = zeroblob(300000)'); os._exit(0)")
    before = store.read_bytes()
    subprocess.run([sys.executable, "-c", script, store], check=True)
    assert store.read_bytes() != before and Path(f"{store}-journal").exists()


def test_a_half_written_transaction_is_rolled_back(tmp_path):
    store = stores.small(tmp_path)
    before = store.read_bytes()
    kill_halfway_through_a_write(store)
    harness.replay("verify", store)
    assert store.read_bytes() == before


@pytest.mark.parametrize("name", ["record", "merge"])
def test_the_journal_of_an_earlier_file_does_not_reach_a_new_one(tmp_path, name):
    store = stores.small(tmp_path)
    kill_halfway_through_a_write(store)
    store.unlink()
    faults.WRITERS[name].command(store).run()
    harness.replay("verify", store)


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.mark.parametrize("file_mode, folder_mode", [(0o444, 0o777), (0o666, 0o555)])
def test_a_read_only_collection_replays(open_folder, tmp_path, file_mode, folder_mode):
    """Permissions do not bind root, so root runs it as another user, who must be able to reach every file."""
    store, binary, jit = (Path(shutil.copy(path, open_folder))
                          for path in (stores.small(tmp_path), harness.REPLAY, workloads.jit()))
    store.chmod(file_mode)
    open_folder.chmod(folder_mode)
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
    before = store.read_bytes(), sorted(os.listdir(open_folder))
    for arguments in (["-base", jit], ["verify"], ["stats"]):
        harness.replay(*arguments, store, binary=binary, cwd=open_folder, **user)
    refusal = harness.replay("record", "-o", store, "--", "true", binary=binary, expect=255, **user).stderr
    assert "Permission denied" in refusal
    assert (store.read_bytes(), sorted(os.listdir(open_folder))) == before
