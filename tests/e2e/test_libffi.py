"""REPLAY_LIBFFI=1 sends every virtual call through libffi, in the recorder and in a replay."""
import struct

import harness
import workloads


def libffi_calls(folder, command, **settings):
    """Runs the command. Gives how many calls entered through a closure, and how many left through ffi_call."""
    counts = folder / "counts"
    counts.write_bytes(bytes(16))
    preload = workloads.RELEASE_BUILD / "tests/libcount_libffi.so"
    command.with_settings(LD_PRELOAD=preload, COUNT_LIBFFI=counts, **settings).run()
    return struct.unpack("QQ", counts.read_bytes())


def recording(store):
    return workloads.program("features").under(harness.RELEASE_REPLAY, "record", "-o", store, "--")


def test_a_recording_and_a_replay_work_without_thunks(tmp_path):
    store, details = tmp_path / "libffi.db", tmp_path / "details.csv"
    usual_entered, usual_called = libffi_calls(tmp_path, recording(tmp_path / "usual.db"))
    entered, called = libffi_calls(tmp_path, recording(store), REPLAY_LIBFFI=1)
    assert entered > 20 * usual_entered > 0 and called > 20 * usual_called > 0

    replaying = harness.command("-base", workloads.jit(), "-no-cache", "-details", details, store,
                                binary=harness.RELEASE_REPLAY)
    usual_entered, usual_called = libffi_calls(tmp_path, replaying)
    usual_rows = harness.read_rows(details)
    entered, called = libffi_calls(tmp_path, replaying, REPLAY_LIBFFI=1)
    rows = harness.read_rows(details)
    assert entered > 20 * usual_entered > 0 and called >= len(rows) > 50 and usual_called == 0
    # The program has methods whose compiles end in the runtime's exceptions, which must unwind through libffi.
    assert {(row["Result"], row["Matches recording"]) for row in rows + usual_rows} == {("Success", "True")}
