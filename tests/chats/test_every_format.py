"""One conversation in many formats: ../shared/formats, and what real frameworks wrote."""

import json
from pathlib import Path

import pytest

from tests.chats.logs import called, chat, says, scenarios_in, user
from tests.scripted_server import ScriptedServer, call

FORMATS = Path(__file__).parents[3] / "shared" / "formats"
WRITTEN = Path(__file__).parents[1] / "frameworks" / "logs"
SYSTEM = "You are the support assistant of a small shop. Look an order up before you change it."
ORDER = {"order_id": "A-1042"}
CALLS = [
    ("get_order", ORDER, '{"order_id": "A-1042", "status": "pending"}'),
    ("cancel_order", ORDER, '{"order_id": "A-1042", "status": "cancelled"}'),
]
shared = pytest.mark.skipif(not FORMATS.exists(), reason="needs ../shared/formats")


def calls_of(scenario):
    [run] = scenario.expect.like
    return [(call.tool, call.arguments, call.result) for call in run.calls]


@pytest.fixture
def imported(cli, out, tmp_path):
    def imported(log, status=0):
        (tmp_path / "system.txt").write_text(SYSTEM + "\n", "utf-16", newline="\r\n")
        result = cli("import", "chats", log, "--out", out, "--system", tmp_path / "system.txt")
        assert result.exit_code == status, result.output
        return result

    return imported


@pytest.mark.parametrize(
    "log",
    [
        *sorted(FORMATS.glob("*.json*")),
        pytest.param(FORMATS / "misread" / "llamafactory-v1.jsonl", marks=shared),
        *(log for log in sorted(WRITTEN.iterdir()) if not log.name.startswith(("pydantic-ai", "smolagents"))),
    ],
    ids=lambda log: log.name,
)
def test_every_format_gives_the_same_test(imported, out, log):
    assert "from 1 conversation" in imported(log).output
    [scenario] = scenarios_in(out)
    assert (scenario.prompt, scenario.weight, calls_of(scenario)) == ("Please cancel order A-1042.", 1, CALLS)
    assert scenario.expect.like[0].answer == "Order A-1042 has been cancelled."
    assert {tool.name: tool.effect for tool in scenario.tools} == {"get_order": False, "cancel_order": True}
    assert scenario.system == (f"{SYSTEM}\n{SYSTEM}" if log.name == "open-webui.json" else SYSTEM)


@pytest.mark.parametrize("name", ["pydantic-ai.json", "pydantic-ai-spans.jsonl"])
def test_pydantic_ais_output_is_a_final_call(imported, out, name):
    imported(WRITTEN / name)
    [scenario] = scenarios_in(out)
    *calls, (last, arguments, _) = calls_of(scenario)
    assert (calls, last, arguments) == (CALLS, "final_result", ORDER | {"cancelled": True})
    assert [tool.name for tool in scenario.tools if tool.final] == ["final_result"]


def test_smolagents_observations_are_results_and_not_prompts(imported, out):
    assert "sends past calls and results as text" in imported(WRITTEN / "smolagents-request.json").stderr
    [scenario] = scenarios_in(out)
    assert (scenario.prompt, calls_of(scenario)) == ("New task:\nPlease cancel order A-1042.", CALLS)
    assert scenario.settings.tool_choice == "required"


def test_a_folder_of_sessions_is_one_log(cli, out, tmp_path):
    (tmp_path / "sessions").mkdir()
    for number in range(3):
        (tmp_path / "sessions" / f"{number}.json").write_text((WRITTEN / "agents-sdk.json").read_text())
    said = cli("import", "chats", tmp_path / "sessions", "--out", out).stderr
    assert said.count("has no system prompt. Give it with --system. (3 times)") == 1
    assert [scenario.weight for scenario in scenarios_in(out)] == [3]


@shared
@pytest.mark.parametrize(
    ("name", "named"), [("inspect-log.json", "Inspect AI"), ("promptfooconfig.yaml", "promptfoo's")]
)
def test_what_is_not_read_is_refused_by_its_name(imported, name, named):
    assert named in imported(FORMATS / "misread" / name, status=2).stderr


@shared
def test_a_refusal_after_anthropics_blocks_has_them_as_its_history(imported, out):
    imported(FORMATS / "misread" / "anthropic-then-decline.json")
    by_prompt = {scenario.prompt: scenario for scenario in scenarios_in(out)}
    refusal = by_prompt.pop("Now delete my account.")
    assert [message.content for message in refusal.history if message.role == "tool"] == [each[2] for each in CALLS]
    assert (calls_of(refusal), [*map(calls_of, by_prompt.values())]) == ([], [CALLS])


@shared
def test_ms_swifts_refusal_follows_its_look_up(imported, out):
    imported(FORMATS / "misread" / "ms-swift.jsonl")
    [scenario] = scenarios_in(out)
    assert calls_of(scenario) == [("get_order", ORDER, json.dumps(ORDER | {"status": "shipped"}))]


def test_a_logged_requests_own_fields_reach_the_trials_request(imports, cli, out):
    shape = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object", "title": "{{x}}"}}}
    own = {"tool_choice": "required", "parallel_tool_calls": False, "response_format": shape, "reasoning_effort": "low"}
    imports(chat(user("Close A-17."), called("close_order", "Closed.", order_id="A-17"), says("Closed.")) | own)
    with ScriptedServer(
        lambda request: "Closed." if request.results else call("close_order", order_id="A-17")
    ) as server:
        assert cli("run", "--server", f"{server.url}/v1", "-s", out, "-n", 1).exit_code == 0
    first, second = ({name: request.body.get(name) for name in own} for request in server.requests)
    assert (first, second) == (own, own | {"tool_choice": None})
    assert cli("report", "--format", "html").exit_code == 0
