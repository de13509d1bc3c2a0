import threading

import pytest

from tests.rig import Rig, seeded_model
from tests.services import Postgres, Redis

LEASE = 4


@pytest.fixture
def broker():
    with Redis() as broker:
        yield broker


@pytest.fixture(scope="session")
def postgres():
    """Not the shared one, because some of these tests restart it."""
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def rig(postgres, broker, tmp_path, monkeypatch):
    postgres.start()
    url = postgres.create_database()
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", url)
    monkeypatch.setenv("TOOLSOAK_BROKER_URL", broker.url)
    with Rig(url, broker.url, tmp_path, LEASE) as rig:
        yield rig
    for worker in rig.workers:
        print(f"--- {worker.name}\n{worker.log}")
    assert not [worker.name for worker in rig.workers if "Traceback" in worker.log]


@pytest.fixture
def finish_right(rig):
    """Waits for a sweep, and checks that each of its trials was recorded once, with the model's own outcome."""

    def finish(sweep, trials):
        results = rig.finish(sweep)
        assert len(results) == trials
        assert rig.audit(sweep) == {"lost": [], "doubled": [], "misblamed": [], "unscored": []}
        return results

    return finish


class Gate:
    """The seeded model, which holds one reply back so that a fault can strike in the middle of a trial."""

    def __init__(self):
        self._first = threading.Lock()
        self._reached, self._opened = threading.Event(), threading.Event()

    def __call__(self, request):
        if self._first.acquire(blocking=False):
            self._reached.set()
            self._opened.wait()
        return seeded_model(request)

    def wait(self):
        assert self._reached.wait(120)

    def open(self):
        self._opened.set()


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.open()
