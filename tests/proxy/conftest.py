import pytest

from tests.recording import Recording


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
