"""--probe: each step of a chain alone."""

import asyncio
import json
from itertools import pairwise

import pytest
from fastapi.testclient import TestClient

from tests.scripted_server import ScriptedServer, call
from tests.sweeps import column, rows
from tests.trials import CHAIN, document, expected, in_turn
from toolsoak.agent.agent import Agent, Task
from toolsoak.agent.conversation import Conversation
from toolsoak.agent.loop import converse
from toolsoak.agent.policy import Script
from toolsoak.agent.probe import Probe, probe_steps
from toolsoak.agent.replay import right_answer
from toolsoak.checks.grade import grade
from toolsoak.environments.toolbox import Toolbox
from toolsoak.gate.nights import watched
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind, draw
from toolsoak.servers.connect import connect
from toolsoak.settings import Overrides
from toolsoak.store.browse import count_by_outcome
from toolsoak.store.database import open_database
from toolsoak.sweep.regrade import regrade
from toolsoak.transcript import Transcript
from toolsoak.trial_settings import resolve_settings
from toolsoak.variants.variant import parse_variant
from toolsoak_api.app import create_app

HOSTS = document("hosts", [expected("ping", host=f"h{n}") for n in (1, 2, 3)], {"contains": "12"})
FIND, PING = expected("find_host", service="db"), expected("ping", host="db7")
TALK = document("talk", [FIND], {"contains": "db7"}, followups=[{"prompt": "Ping it.", "expect": {"calls": [PING]}}])
BY_STEP = (
    "SELECT variant, probe_step, count(*), count(*) FILTER (WHERE passed) FROM results GROUP BY 1, 2 ORDER BY 1, 2"
)


def counting(request):
    """Counts the results in view, and slips at the second call."""
    return [call("ping", host="h1"), call("ping", host="x"), call("ping", host="h3"), "12 ms"][len(request.results)]


@pytest.fixture
def server():
    with ScriptedServer(counting) as server:
        yield server


@pytest.fixture
def run(cli, server, tmp_path):
    (path := tmp_path / "hosts.json").write_text(json.dumps(HOSTS))
    return lambda *options: cli("run", "--server", server.url, "-s", path, "-n", 2, "--name", "hosts", *options)


def probe(scenario, step, *replies, variant="baseline"):
    task = Task(Scenario.model_validate(scenario), "model", parse_variant(variant), Overrides(), 7, step)

    async def main():
        inference = await connect(server.url)
        try:
            return await Agent(inference).run(task)
        finally:
            await inference.aclose()

    with ScriptedServer(in_turn(*replies)) as server:
        transcript = asyncio.run(main())
        return grade(task.scenario, transcript), transcript, server.requests


def test_each_step_gets_one_request_in_the_order_of_the_cache(run, cli, engine, server):
    assert run("--probe", "--variant", "baseline", "--variant", "window=1").exit_code == 0
    assert cli("resume", "-n", 3).exit_code == 0
    passes = {"baseline": [3, 0, 3, 3], "window=1": [3, 0, 0, 0]}
    assert rows(engine, BY_STEP) == [(v, step, 3, n) for v in passes for step, n in enumerate(passes[v], 1)]
    assert len(server.requests) == 24
    first = max(server.requests[:8], server.requests[8:16], key=lambda requests: len(requests[3].results))
    assert [len(request.results) for request in first] == [0, 1, 2, 3] * 2
    for shorter, longer in pairwise(request.body["messages"] for request in first[:4]):
        assert longer[: len(shorter)] == shorter
    regraded = regrade(engine)
    assert (regraded.graded, regraded.changes) == (24, [])


def test_every_format_has_the_rate_at_each_step(run, cli, engine):
    shown = run("--probe").stdout
    assert "6 of 8 probes right. Weakest at call 2, with 0 of 2 (bad_arguments)." in shown
    assert "100% ┤██    ██ ██" in shown
    report = json.loads(cli("report", "--format", "json").stdout)
    assert (report["cells"], report["models"], report["probes"][0]["weakest_step"]) == ([], [], 2)
    assert [step["rate"] for step in report["probes"][0]["steps"]] == [1, 0, 1, 1]
    assert "| call 2 | 0/2" in cli("report", "--format", "markdown").stdout
    assert '<polyline points="0,0 25,0 25,100 50,100 50,0' in cli("report", "--format", "html").stdout
    assert len(cli("report", "--format", "csv").stdout.splitlines()) == 5
    trial = column(engine, "SELECT trial_id FROM results WHERE probe_step = 3")[0]
    assert "All above was given. The model is asked for step 3." in cli("show", trial).stdout


def test_the_dashboard_leads_from_a_step_to_its_trials(run, engine):
    run("--probe")
    cell, trial = rows(engine, "SELECT cell_id, trial_id FROM results WHERE probe_step = 2")[0]
    with TestClient(create_app(engine), base_url="http://localhost") as client:
        assert f'href="/cells/{cell}"' in client.get("/").text
        assert f'href="/trials/{trial}#graded"' in client.get(f"/cells/{cell}").text
        assert "asked for step 2" in client.get(f"/trials/{trial}").text
        assert client.get("/api/sweeps/1/recommendation").is_client_error


def test_probes_are_never_pooled_with_whole_trials(database_url, run, cli):
    engine = open_database()

    def figures():
        views = ("reliability", "daily_reliability", "step_results", "argument_errors")
        history = cli("report", "--history", 5, "--format", "json").stdout
        return (
            [rows(engine, f"SELECT * FROM {view}") for view in views],
            history,
            count_by_outcome(engine),
            watched(engine),
        )

    run()
    before = figures()
    run("--probe")
    assert figures() == before
    for command in (["recommend"], ["gate"], ["export"], ["compare", "1", "2", "--by", "sweep"]):
        refused = cli(*command)
        assert (refused.exit_code, "probed single steps" in refused.stderr) == (2, True), command
    run("--probe", "--variant", "window=1")
    run()
    checks = json.loads(cli("gate", "--format", "json").stdout)["checks"]
    assert [check["kind"] for check in checks if check["failed"]] == ["never_passes"]  # and no probe is missed


def test_what_cannot_be_probed_is_refused(run, cli, engine, server, tmp_path):
    assert "Leave one of them out" in run("--probe", "--decide", 0.9).stderr
    (path := tmp_path / "sweep.yaml").write_text("models: [model]\nprobe: true")
    assert "cannot probe" in cli("schedule", "add", "nightly", path, "--cron", "0 2 * * *").stderr
    assert "cannot probe" in cli("find", path, "--server", server.url).stderr
    (path := tmp_path / "free.json").write_text(json.dumps(document("free", [], expect={"any_route": True})))
    assert "free cannot be probed: any route is right" in run("--probe", "-s", path).stderr


@pytest.mark.parametrize(
    ("scenario", "step", "reply", "outcome"),
    [
        (CHAIN, 2, call("ping", host="db7"), "pass"),
        (CHAIN, 2, call("find_host", service="db"), "wrong_tool"),
        (CHAIN, 2, "It is alive, at 12 ms.", "incomplete"),
        (CHAIN, 3, "12 ms", "pass"),
        (CHAIN, 3, "It is alive.", "wrong_answer"),
        (CHAIN, 3, call("ping", host="db7"), "unneeded_call"),
        (TALK, 1, "Hello.", "no_call"),
        (TALK, 2, call("ping", host="db7"), "pass"),
        (document("both", [{"any_order": [FIND, PING]}]), 1, call("ping", host="db7"), "pass"),
        (document("both", [{"any_order": [FIND, PING]}]), 2, call("find_host", service="db"), "wrong_tool"),
        (document("once", [{"any_order": [FIND, PING], "parallel": True}]), 1, call("ping", host="db7"), "incomplete"),
    ],
)
def test_only_the_next_reply_is_graded(scenario, step, reply, outcome):
    verdict, _, requests = probe(scenario, step, reply)
    assert (verdict.outcome, len(requests)) == (outcome, 1)


def test_an_allowed_call_is_not_yet_the_step():
    lenient, search = CHAIN | {"expect": CHAIN["expect"] | {"allow": ["web_search"]}}, call("web_search", query="db7")
    assert probe(lenient, 2, search, call("ping", host="db7"))[0].outcome == "pass"
    assert probe(lenient, 2, search)[0].outcome == "loop"
    _, transcript, _ = probe(CHAIN, 2, search)
    assert grade(Scenario.model_validate(lenient), transcript).outcome == "scenario_error"


def test_the_history_uses_the_names_that_the_model_sees():
    tools = [CHAIN["tools"][0] | {"alias": "locate"}, *CHAIN["tools"][1:]]
    verdict, _, (request,) = probe(CHAIN | {"tools": tools}, 2, call("ping", host="db7"), variant="distinct-names")
    assert (verdict.outcome, request.body["messages"][1]["tool_calls"][0]["function"]["name"]) == ("pass", "locate")


def test_a_history_that_is_not_right_is_never_the_models_failure():
    rule = {"type": "object", "properties": {"id": {"pattern": "^[0-9]+$"}}, "required": ["id"]}
    strict = document("strict", [{"tool": "get"}] * 2, tools=[{"name": "get", "parameters": rule}])
    verdict, _, requests = probe(strict, 2, call("get", id="1"))
    assert (verdict.outcome, "could not be given as history" in verdict.reason, requests) == (
        "scenario_error",
        True,
        [],
    )


@pytest.mark.parametrize("name", ["chains", "core"])
def test_a_faultless_model_passes_the_last_step_of_every_built_in_scenario(name):
    async def last_step(scenario):
        step, settings = probe_steps(scenario, baseline)[-1], resolve_settings(scenario, scenario.settings, None)
        transcript = Transcript(identity=None, settings=settings, seed=1, probe_step=step)
        conversation = Conversation(scenario, baseline, Toolbox(scenario.tools), transcript)
        model = Script([right_answer(scenario.user_turns[-1].expect)])
        model.author = "model"
        policy = Probe(conversation, scenario.tools, step, model)
        await converse(conversation, policy, stop=policy.stop)
        return grade(scenario, transcript).reason

    baseline = parse_variant("baseline")
    for scenario in (bind(each, draw(each, 1)) for each in find_builtin([name])):
        assert asyncio.run(last_step(scenario)) == f"Step {len(scenario.expected_calls) + 1} was right.", scenario.name
