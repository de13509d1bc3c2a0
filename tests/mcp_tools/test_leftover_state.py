"""A tool server whose data lie outside the trial's folder, on the real filesystem server."""

import json

import pytest

from tests.scripted_server import call
from tests.tool_servers import real_servers
from tests.trials import in_turn, run_trials


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    return folder


@pytest.fixture
def keep_outside(tmp_path, data, configure):
    def keep_outside(**keys):
        entry = json.loads(real_servers(tmp_path).read_text())["mcpServers"]["filesystem"]
        configure(entry | {"args": [str(data)]} | keys)

    keep_outside()
    return keep_outside


def job(data, *names, **keys):
    listing = {"tool": "list_directory", "arguments": {"path": str(data)}}
    state = [listing | {"result": {"contains": name}} for name in names]
    return {"name": "job", "prompt": "Do it.", "mcp": [{"server": "notes"}], "expect": {"state": state}} | keys


def write(data, name):
    return call("write_file", path=str(data / name), content="x")


def outcomes(server, scenario, *replies):
    server.script = in_turn(*replies)
    verdicts = [verdict for verdict, _ in run_trials(server, scenario, count=2)]
    assert all("`before_trial`" in each.reason for each in verdicts if each.outcome == "scenario_error")
    return [each.outcome for each in verdicts]


def test_a_job_that_is_done_already_passes_nobody(server, data, keep_outside):
    assert outcomes(server, job(data, "note"), write(data, "note"), "Done.", "Hello.") == ["pass", "scenario_error"]
    assert outcomes(server, job(data, "note"), "Hello.") == ["scenario_error"] * 2


def test_two_half_jobs_are_not_a_whole_one(server, data, keep_outside):
    replies = [write(data, "one"), "Hello.", write(data, "two"), "Hello."]
    assert outcomes(server, job(data, "one", "two"), *replies) == ["wrong_state", "scenario_error"]


def test_a_server_that_is_reset_is_graded_afresh(server, data, keep_outside):
    keep_outside(before_trial=["rm", "-f", str(data / "note")])
    first, second = outcomes(server, job(data, "note"), write(data, "note"), "Done.", "Hello.")
    assert (first, second.scored, second == "pass") == ("pass", True, False)


def test_a_state_that_must_only_stay_may_hold_from_the_start(server, data, keep_outside):
    (data / "note").touch()
    solution = [{"tool": "list_directory", "arguments": {"path": str(data)}}]
    assert outcomes(server, job(data, "note", solution=solution), "Hello.") == ["pass"] * 2


def test_a_live_check_says_that_it_left_the_job_done(cli, tmp_path, data, keep_outside):
    solution = [{"tool": "write_file", "arguments": {"path": str(data / "note"), "content": "x"}}]
    (file := tmp_path / "job.json").write_text(json.dumps(job(data, "note", solution=solution)))
    result = cli("check", "--live", file)
    assert (result.exit_code != 0, "can be run only once" in result.output) == (True, True)
