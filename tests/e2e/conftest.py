"""Keeps each test away from the user's cache, JIT settings and ignored signals."""
import os
import signal

import pytest

# A shell starts a background job with these ignored, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def shared_folder(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    os.environ["REPLAY_TEST_SHARED"] = str((own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "shared")


@pytest.fixture(autouse=True)
def clean_environment(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("REPLAY_CACHE", str(tmp_path_factory.mktemp("cache")))
    for name in list(os.environ):
        if name.startswith(("DOTNET_Jit", "DOTNET_Enable", "DOTNET_T", "COMPlus_")):
            monkeypatch.delenv(name)
