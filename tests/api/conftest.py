import sqlite3
from contextlib import ExitStack, closing

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from tests.api.stored import store_sweeps
from tests.dashboard import chromium
from toolsoak.store.database import open_database
from toolsoak_api.app import create_app

PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)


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


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test on a console error, or on a request that leaves the site."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.errors, requests = [], []
        page.on("console", lambda message: message.type in ("error", "warning") and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert page.errors == []
    assert all(url.startswith(("http://127.0.0.1:", "file:", "data:")) for url in requests)
