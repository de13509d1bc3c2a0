"""When nothing qualifies, the command that the verdict gives must lead on."""

import json
from datetime import timedelta

from tests.scripted_server import Model, call
from tests.search.conftest import paste
from tests.sweeps import column, passing, rows
from toolsoak.sweep import status


def step(found, words):
    return next(each for each in found["next_steps"] if words in each["text"])


def test_a_larger_model_that_the_server_has(engine, found, cli):
    first = found("-m", "small", "--temperature", 0.3)["next_steps"][0]
    assert first["command"] == "toolsoak find --from 1 --reliability 0.7 -m medium"
    assert "Use medium with directive-prompt" in paste(cli, first).stdout
    assert {json.loads(each)["temperature"] for each in column(engine, "SELECT settings FROM results")} == {0.3}


def test_a_larger_model_is_pulled(engine, found, cli, server):
    server.models = {"small": Model("small", size=10**9, parameters=10**9)}
    server.pullable = {"qwen3:4b": Model("qwen3:4b")}
    server.script = lambda request: "No." if request.model == "small" else passing(request)
    result = paste(cli, step(found(), "larger"))
    assert ("Pulling qwen3:4b" in result.stderr, "Use qwen3:4b" in result.stdout) == (True, True)


def test_a_model_that_cannot_be_pulled_starts_nothing(engine, find):
    result = find("-m", "misspelt", "--pull")
    assert (result.exit_code != 0, "misspelt" in result.stderr, rows(engine, "SELECT id FROM cells")) == (
        True,
        True,
        [],
    )


def test_a_remedy_that_was_not_tried_needs_no_files(engine, found, cli, scenarios):
    remedy = step(found("-m", "medium", "--variant", "baseline"), "directive-prompt")
    for file in scenarios.iterdir():
        file.unlink()
    assert "Use medium with directive-prompt" in paste(cli, remedy).stdout


def test_a_lower_goal(engine, found, cli, server):
    server.script = lambda request: passing(request) if request.results or len(server.requests) % 15 else "No."
    lower = step(found("-m", "large", "--variant", "baseline", "--reliability", 0.98, "--overall"), "Settle for")
    assert "Use large" in paste(cli, lower).stdout


def test_more_repetitions_go_only_to_the_model_that_needs_them(engine, cli, server, scenarios):
    cli("run", "--server", server.url, "-s", scenarios, "-n", 8)
    [more] = json.loads(cli("recommend", "--reliability", 0.7, "--format", "json").stdout)["next_steps"]
    paste(cli, more)
    assert dict(rows(engine, "SELECT model, count(*) FROM results GROUP BY model")) == {
        "large": 24,
        "medium": 16,
        "small": 16,
    }
    assert "Use large" in cli("recommend", "--reliability", 0.7).stdout
    assert cli("resume", "-m", "large").exit_code == 2


def test_a_window_mends_a_chain_that_breaks_at_its_sixth_call(engine, cli, server, tmp_path):
    tools = [{"name": f"step_{n}", "returns": "ok"} for n in range(7)]
    chain = {
        "name": "chain",
        "prompt": "Go.",
        "tools": tools,
        "expect": {"calls": [{"tool": t["name"]} for t in tools]},
    }
    (tmp_path / "chain.json").write_text(json.dumps(chain))

    def script(request):
        done = int(request.calls[-1][0][-1]) + 1 if request.results else 0
        return "Finished." if done == 7 else call("invented" if len(request.results) >= 5 else f"step_{done}")

    server.script = script
    options = "--server", server.url, "-m", "small", "--reliability", 0.5, "--format", "json"
    tried = json.loads(cli("find", "-s", tmp_path / "chain.json", *options).stdout)["tried"]
    assert [(each["variant"], each["status"]) for each in tried] == [
        ("baseline", "unreliable"),
        ("window=4", "recommended"),
    ]


def test_a_finished_search_at_a_higher_goal_promises_nothing(engine, found, cli):
    found()
    higher = json.loads(cli("recommend", "--reliability", 0.95, "--format", "json").stdout)
    assert "will do" not in json.dumps(higher)
    assert "Use medium" in paste(cli, higher["next_steps"][0]).stdout


def test_an_interrupted_search_is_stopped_and_not_searching(engine, found, cli, monkeypatch):
    found("--budget", 35)
    with engine.begin() as connection:  # as a killed process leaves it
        connection.exec_driver_sql("UPDATE sweeps SET finished_at = NULL")
        connection.exec_driver_sql("UPDATE trials SET state = 'queued', outcome = NULL WHERE id = 35")
    monkeypatch.setattr(status, "_QUIET", timedelta(0))
    result = json.loads(cli("recommend", "--format", "json").stdout)
    assert (result["state"], result["next_steps"][0]["command"]) == ("stopped", "toolsoak resume 1")
