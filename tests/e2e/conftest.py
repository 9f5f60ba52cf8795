"""Keeps each test away from the user's cache and JIT settings."""
import os

import pytest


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
