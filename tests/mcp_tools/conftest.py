import json

import pytest

from tests.scripted_server import ScriptedServer
from toolsoak.store.database import open_database


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Writes mcp.json, from its text or from the entry of the server `notes`."""

    def configure(entry, encoding="utf-8", name="mcp.json"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        text = entry if isinstance(entry, str) else json.dumps({"mcpServers": {"notes": entry}}, indent=1)
        path.write_text(text, encoding)
        monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(path))
        return path

    return configure


@pytest.fixture
def engine(sqlite_url):
    return open_database()


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server
