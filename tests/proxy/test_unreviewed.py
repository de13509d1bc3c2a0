"""What the served model did becomes a test, but not a reference."""

import json

import pytest

from tests.proxy.agents import APIS, Agent
from tests.scripted_server import ScriptedServer, call

DELETE = {"name": "delete_file", "description": "Delete a file."}
DELETE["parameters"] = {"type": "object", "properties": {"path": {"type": "string"}}}


def script(request):
    if request.model == "mute":
        return ""
    path = "a.txt" if request.model == "large" else "b.txt"
    return f"I deleted {path}." if request.results else call("delete_file", path=path)


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_served_turn_decides_nothing_until_it_is_reviewed(sqlite_url, proxy, cli, out, tmp_path, monkeypatch, api):
    def outcomes():
        cli("run", "--server", server.url, "-s", out, "-n", 1)
        query = "SELECT model, outcome FROM results WHERE sweep_id = (SELECT max(sweep_id) FROM results)"
        rows = json.loads(cli("sql", "--format", "json", query).stdout)
        return {row["model"].removesuffix(":latest"): row["outcome"] for row in rows}

    with ScriptedServer(script, models=["small", "large", "mute"]) as server:
        running = proxy(server.url, "-m", "small", "--out", out)
        Agent(running.client, APIS[api], True, tools=[DELETE]).run("Delete a.txt.", {"delete_file": "Deleted."})
        assert "is not taken as right" in running.stop()
        assert cli("check", out).exit_code == 0
        assert outcomes() == {"small": "undecided", "large": "undecided", "mute": "empty_reply"}

        questions = json.loads(cli("review", "--format", "json").stdout)["questions"]
        answers = {each["id"]: "right" if "a.txt" in each["actual"] else "wrong" for each in questions}
        (tmp_path / "answers.json").write_text(json.dumps(answers))
        cli("review", "--answers", tmp_path / "answers.json")
        cli("review", "--save", out)
        monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"sqlite:///{tmp_path}/new.db")
        graded = outcomes()
    assert graded["large"] == "pass" and graded["small"] not in ("pass", "undecided")
