import sqlite3
from contextlib import ExitStack, closing

import pytest
from fastapi.testclient import TestClient

from tests.api.stored import store_sweeps
from toolsoak.store.database import open_database
from toolsoak_api.app import create_app


@pytest.fixture(scope="session")
def _stored_once(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "toolsoak.db"
    store_sweeps(f"sqlite:///{path}")
    return path


@pytest.fixture
def stored_url(_stored_once, tmp_path, monkeypatch):
    """A test's own copy of the stored sweeps, which TOOLSOAK_DATABASE_URL names."""
    path = tmp_path / "stored.db"
    with closing(sqlite3.connect(_stored_once)) as source, closing(sqlite3.connect(path)) as copy:
        source.backup(copy)
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"sqlite:///{path}")
    return f"sqlite:///{path}"


@pytest.fixture
def connect():
    """Makes a client of an application in this process."""
    with ExitStack() as stack:

        def client_of(url=None, **options):
            engine = open_database(url)
            stack.callback(engine.dispose)
            return stack.enter_context(TestClient(create_app(engine, **options), base_url="http://localhost"))

        yield client_of


@pytest.fixture
def client(connect, stored_url):
    return connect(stored_url)
