import shutil

import pytest

from tests.scripted_server import ScriptedServer
from tests.sweeps import passing, scenario
from toolsoak.store.database import open_database, upgrade


@pytest.fixture(scope="session")
def _empty_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "toolsoak.db"
    upgrade(f"sqlite:///{path}")
    return path


@pytest.fixture
def engine(_empty_sqlite, tmp_path, monkeypatch):
    """SQLite, which TOOLSOAK_DATABASE_URL names."""
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"sqlite:///{shutil.copy(_empty_sqlite, tmp_path)}")
    return open_database()


@pytest.fixture
def server():
    with ScriptedServer(passing) as server:
        yield server


@pytest.fixture
def ping(tmp_path):
    """The file of a scenario that `server` passes."""
    path = tmp_path / "ping.json"
    path.write_text(scenario().to_json())
    return path
