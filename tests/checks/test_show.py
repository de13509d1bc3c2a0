"""`show` and `regrade`."""

import json

import pytest
import sqlalchemy as sa

from tests.scripted_server import ScriptedServer, call
from tests.trials import PING, in_turn
from toolsoak.outcome import GRADER_VERSION
from toolsoak.store.database import open_database
from toolsoak.store.tables import trials

HOSTILE = "[bold red]x[/] \x1b]0;title\x07 :smile: \x00\ud800"


@pytest.fixture
def engine(cli, database_url, tmp_path):
    path = tmp_path / "ping.json"
    path.write_text(json.dumps(PING))
    with ScriptedServer(in_turn(call("ping", host="db8"), HOSTILE)) as server:
        assert cli("run", "--server", server.url, "-s", path, "-n", 1).exit_code == 0
    engine = open_database(database_url)
    yield engine
    engine.dispose()


def test_show_marks_the_failing_step_with_expected_beside_actual(cli, engine):
    lines = [" ".join(line.split()) for line in cli("show", 1).output.splitlines()]
    marked = next(index for index, line in enumerate(lines) if line.startswith("✗"))
    assert lines[marked].rpartition(" ")[0] == '✗ call 1 ping(host="db8")'
    assert lines[marked].rpartition(" ")[2].isdigit()
    assert lines[marked + 1 : marked + 3] == ['expected ping(host: "db7")', 'actual ping(host="db8")']


def test_model_text_stays_text(cli, engine):
    shown = cli("show", 1, "--raw").output
    assert r"[bold red]x[/] \x1b]0;title\x07 :smile: \x00" in shown
    assert "<tool_call>" in shown
    assert "<tool_call>" not in cli("show", 1).output
    assert json.loads(cli("show", 1, "--format", "json").output)["transcript"]["turns"][1]["reply"]["text"] == HOSTILE


def test_an_unknown_trial_is_bad_usage(cli, engine):
    result = cli("show", 99)
    assert (result.exit_code, "No trial" in result.output) == (2, True)


def test_regrade_corrects_an_old_verdict_and_says_so(cli, engine):
    def stored():
        with engine.connect() as connection:
            return tuple(connection.execute(sa.select(trials.c["outcome", "passed", "grader_version"])).one())

    with engine.begin() as connection:
        connection.execute(trials.update().values(outcome="pass", passed=True, grader_version=0))
    assert "pass → bad_arguments (trial 1)" in cli("regrade", "--dry-run").output
    assert stored() == ("pass", True, 0)
    assert "1 outcome changed" in cli("regrade").output
    assert stored() == ("bad_arguments", False, GRADER_VERSION)
    assert "0 outcomes changed" in cli("regrade", "--all").output
