import pytest

from tests.scripted_server import ScriptedServer
from tests.sweeps import passing, scenario
from toolsoak.store.database import open_database


@pytest.fixture
def engine(sqlite_url):
    return open_database()


@pytest.fixture
def server():
    with ScriptedServer(passing) as server:
        yield server


@pytest.fixture
def run(cli, ping):
    return lambda server, *more: cli("run", "-s", ping, "-m", "model", "--server", server.url, *more)


@pytest.fixture
def ping(tmp_path):
    """The file of a scenario that `server` passes."""
    path = tmp_path / "ping.json"
    path.write_text(scenario().to_json())
    return path
