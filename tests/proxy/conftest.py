import pytest

from tests.recording import Proxy, Recording


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def record(out):
    started = []

    def start(server, *options, **variables):
        started.append(Recording(server, out, *options, **variables))
        return started[-1]

    yield start
    for recording in started:
        recording.close()


@pytest.fixture
def proxy():
    started = []

    def start(server, *options, **variables):
        started.append(Proxy(server, *options, **variables))
        return started[-1]

    yield start
    for each in started:
        each.close()
