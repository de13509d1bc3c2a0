import gc
import itertools
import os
import shutil
import signal
import sys

import pytest
from click.testing import CliRunner

from tests.clock import SkippingClock
from tests.markers import markers_for
from tests.services import Postgres, Redis, real_llama_server, real_ollama
from toolsoak.cli import main
from toolsoak.store.database import upgrade
from toolsoak.sweep.placement import DEFAULT_SLOTS

SHIPPED_SLOTS = dict(DEFAULT_SLOTS)

# Where a developer's own Ollama, llama-server, vLLM, LM Studio, Postgres and Redis listen.
DEFAULT_PORTS = {11434, 8080, 9931, 8000, 1234, 5432, 6379}
_home_numbers = itertools.count()


def _refuse_default_ports(event, arguments):
    if event == "socket.connect" and isinstance(address := arguments[1], tuple) and address[1] in DEFAULT_PORTS:
        pytest.fail(f"A test tried to reach {address}, where somebody's own server may listen.")


sys.addaudithook(_refuse_default_ports)
# A shell's background job inherits Ctrl-C as ignored, and would pass that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# So does nohup with a hangup. A handler that does nothing shields the tests alike, and is not passed on.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


def _isolate(patch, home):
    for name in list(os.environ):
        if name.startswith(("TOOLSOAK_", "PG")) or name in {"OLLAMA_HOST", "FORCE_COLOR"}:
            patch.delenv(name)
    for kind in ("DATA", "CONFIG", "CACHE", "STATE"):
        patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    patch.setenv("COLUMNS", "80")
    patch.setitem(DEFAULT_SLOTS, "", 1)  # many scripts give their replies in turn, and so need one trial at a time


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Covers the fixtures that outlive one test."""
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path_factory):
    _isolate(monkeypatch, tmp_path_factory.getbasetemp() / "homes" / str(next(_home_numbers)))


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


@pytest.fixture(scope="session")
def _migrated_sqlite(tmp_path_factory):
    """Copying a database costs a fraction of migrating one."""
    path = tmp_path_factory.mktemp("migrated") / "toolsoak.db"
    upgrade(f"sqlite:///{path}")
    return path


@pytest.fixture(scope="session")
def _migrated_postgres(_shared_postgres):
    url = _shared_postgres.create_database()
    upgrade(url)
    return url


@pytest.fixture
def sqlite_url(_migrated_sqlite, tmp_path, monkeypatch):
    """A migrated SQLite database, which TOOLSOAK_DATABASE_URL names."""
    url = f"sqlite:///{shutil.copy(_migrated_sqlite, tmp_path)}"
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", url)
    return url


@pytest.fixture
def migrated_postgres_url(_shared_postgres, _migrated_postgres, monkeypatch):
    """A migrated Postgres database, which TOOLSOAK_DATABASE_URL names."""
    url = _shared_postgres.create_database(copy_of=_migrated_postgres)
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", url)
    yield url
    _shared_postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """Each of the two."""
    return request.getfixturevalue("sqlite_url" if request.param == "sqlite" else "migrated_postgres_url")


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


@pytest.fixture
def default_slots(monkeypatch):
    """The product's own default, which other tests replace by one slot."""
    monkeypatch.setitem(DEFAULT_SLOTS, "", SHIPPED_SLOTS[""])


@pytest.fixture
def skip_delays(monkeypatch):
    """The scripted server's delays pass at once, and still count against time limits."""
    SkippingClock(monkeypatch)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for marker in markers_for(item):
            item.add_marker(marker)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through all that the tests have imported


@pytest.fixture
def cli():
    """Runs a command in this process. An exception that would reach the user as a traceback fails the test."""

    def invoke(*arguments, **options):
        return CliRunner().invoke(main, [*map(str, arguments)], prog_name="toolsoak", catch_exceptions=False, **options)

    return invoke
