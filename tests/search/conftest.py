import json
import shlex

import pytest

from tests.scripted_server import Model, ScriptedServer
from tests.sweeps import passing, scenario
from toolsoak.store.database import open_database

# Listed out of order, as servers do.
GIGABYTES = {"large": 9, "small": 1, "medium": 4}


def paste(cli, step):
    return cli(*shlex.split(step["command"])[1:])


def ladder(request):
    """`small` never calls, and `medium` does only under a system prompt."""
    able = request.model == "large" or (request.model == "medium" and request.system)
    return passing(request) if able else "I would rather chat."


@pytest.fixture
def engine(sqlite_url):
    return open_database()


@pytest.fixture
def server():
    with ScriptedServer(ladder, [Model(name, size=count * 10**9) for name, count in GIGABYTES.items()]) as server:
        yield server


@pytest.fixture
def scenarios(tmp_path):
    folder = tmp_path / "scenarios"
    folder.mkdir()
    for name in ("ping", "trace"):
        (folder / f"{name}.json").write_text(scenario(name, name).to_json())
    return folder


@pytest.fixture
def find(cli, server, scenarios):
    """At 70%, which takes 34 trials to prove."""
    return lambda *arguments: cli("find", "--server", server.url, "-s", scenarios, "--reliability", 0.7, *arguments)


@pytest.fixture
def found(find):
    def run(*arguments):
        result = find("--format", "json", *arguments)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run
