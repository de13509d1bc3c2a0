import pytest

from tests.chats.logs import lines


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def imports(cli, tmp_path, out):
    """Runs the command on a log: a record, a list of them, or the file's text or bytes."""

    def run(log, *options, status=0):
        log = lines(log) if isinstance(log, dict) else lines(*log) if isinstance(log, list) else log
        (tmp_path / "log.json").write_bytes(log.encode() if isinstance(log, str) else log)
        result = cli("import", "chats", tmp_path / "log.json", "--out", out, *options)
        assert result.exit_code == status, result.output
        return result

    return run
