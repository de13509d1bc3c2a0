import os
import signal
import sys

import pytest
from click.testing import CliRunner

from tests.services import Postgres, Redis, real_llama_server, real_ollama
from toolsoak.cli import main

# Where a developer's own Ollama, llama-server, vLLM, LM Studio, Postgres and Redis listen.
DEFAULT_PORTS = {11434, 8080, 9931, 8000, 1234, 5432, 6379}


def _refuse_default_ports(event, arguments):
    if event == "socket.connect" and isinstance(address := arguments[1], tuple) and address[1] in DEFAULT_PORTS:
        pytest.fail(f"A test tried to reach {address}, where somebody's own server may listen.")


sys.addaudithook(_refuse_default_ports)
# A shell's background job inherits Ctrl-C as ignored, and would pass that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def _isolate(patch, home):
    for name in list(os.environ):
        if name.startswith(("TOOLSOAK_", "PG")) or name in {"OLLAMA_HOST", "FORCE_COLOR"}:
            patch.delenv(name)
    for kind in ("DATA", "CONFIG", "CACHE", "STATE"):
        patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    patch.setenv("COLUMNS", "80")


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Covers the fixtures that outlive one test."""
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path_factory):
    _isolate(monkeypatch, tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def _shared_postgres():
    """A test that stops Postgres starts one of its own."""
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def postgres_url(_shared_postgres):
    """An empty database, with no schema."""
    url = _shared_postgres.create_database()
    yield url
    _shared_postgres.drop_database(url)


@pytest.fixture
def redis_url(monkeypatch):
    """An empty broker, which TOOLSOAK_BROKER_URL names."""
    with Redis() as broker:
        monkeypatch.setenv("TOOLSOAK_BROKER_URL", broker.url)
        yield broker.url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path, monkeypatch):
    """A migrated database, which TOOLSOAK_DATABASE_URL names."""
    from toolsoak.store.database import upgrade

    url = f"sqlite:///{tmp_path}/toolsoak.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    upgrade(url)
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", url)
    return url


@pytest.fixture
def ollama_url():
    """Real Ollama, with smollm2-tools:135m and smollm2-notools:135m."""
    with real_ollama() as url:
        yield url


@pytest.fixture
def llama_url(tmp_path):
    """Real llama-server, with smollm2-tools:135m."""
    with real_llama_server(tmp_path) as url:
        yield url


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"ollama_url", "llama_url"} & set(item.fixturenames):
            item.add_marker(pytest.mark.real_model)


@pytest.fixture
def cli():
    """Runs a command in this process. An exception that would reach the user as a traceback fails the test."""

    def invoke(*arguments, **options):
        return CliRunner().invoke(main, [*map(str, arguments)], prog_name="toolsoak", catch_exceptions=False, **options)

    return invoke
