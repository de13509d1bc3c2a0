"""Agents in real frameworks work through `record` and `proxy`, and their own logs import to the same test."""

import json
import os
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.chats.logs import scenarios_in
from tests.frameworks.shop import ANSWER, FINAL, shop_server
from tests.recording import Proxy, Recording
from tests.scripted_server import ScriptedServer, call, think

PYTHON = os.environ.get("TOOLSOAK_FRAMEWORKS_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs TOOLSOAK_FRAMEWORKS_PYTHON; see tests/frameworks/README.md")


def models(request):
    """One is right, one cancels another order, and one only says that it is done."""
    steps = [] if request.model == "idle" else ["get_order", "cancel_order"]
    if len(request.results) < len(steps):
        wrong = request.model == "wrong" and request.results
        return call(steps[len(request.results)], order_id="A-1043" if wrong else "A-1042")
    return next((call(name, **FINAL[name]) for name in request.tools if name in FINAL), ANSWER)


def the_test_in(folder):
    [scenario] = scenarios_in(folder)
    [run] = scenario.expect.like
    final = {tool.name for tool in scenario.tools if tool.final}
    calls = [(each.tool, each.arguments, None if each.tool in final else each.result) for each in run.calls]
    return scenario.system, scenario.prompt, scenario.weight, calls, run.answer, final


each_agent = pytest.mark.parametrize(
    "agent",
    [
        "pydantic_ai",
        "langgraph stream",
        "agents_sdk",
        "agents_sdk stream",
        "anthropic",
        "anthropic stream",
        "litellm",
        "smolagents",
    ],
)


@each_agent
def test_an_agent_is_recorded_and_its_test_tells_right_from_wrong(agent, cli, tmp_path):
    (name, *stream), recorded, logs = agent.split(), tmp_path / "recorded", tmp_path / "logs"
    logs.mkdir()
    with shop_server() as (url, _):
        recording = Recording(url, recorded)
        try:
            proxy = str(recording.url).rstrip("/")
            subprocess.run(
                [PYTHON, "-P", Path(__file__).with_name("agents.py"), name, proxy, logs, *stream], check=True
            )
            assert "Wrote 1 scenario from 3 requests" in recording.stop()
        finally:
            recording.close()
    folders = [recorded]
    for log in logs.iterdir():
        folders.append(tmp_path / f"from-{log.stem}")
        assert cli("import", "chats", log, "--out", folders[-1], "--system", recorded / "system.md").exit_code == 0
        assert the_test_in(folders[-1]) == the_test_in(recorded)
    with ScriptedServer(models, ["right", "wrong", "idle"]) as server:
        for folder in folders:
            ran = cli("run", "--server", f"{server.url}/v1", "-s", folder, "-n", 1)
            assert ran.exit_code == 0, ran.output
            report = json.loads(cli("report", "--format", "json").stdout)
            cells = {cell["model"]: (cell["passed"], cell["undecided"]) for cell in report["cells"]}
            assert cells == {"right": (1, 0), "wrong": (0, 0), "idle": (0, 0)}


@each_agent
def test_an_agent_gets_its_job_done_behind_the_proxy_by_a_model_that_writes_its_calls_as_text(agent, tmp_path):
    def script(request):
        results = " ".join(request.prompts + request.results)
        name, arguments = "cancel_order" if "pending" in results else "get_order", {"order_id": "A-1042"}
        if '"cancelled"}' in results:
            name, arguments = next(((name, FINAL[name]) for name in request.tools if name in FINAL), (None, None))
        written = json.dumps({"name": name, "arguments": arguments})
        return [think("Hm."), f"One moment. <tool_call>{written}</tool_call>" if name else ANSWER]

    name, *stream = agent.split()
    with (
        ScriptedServer(script, ["small"]) as server,
        closing(Proxy(server.url, "-m", "small", "--variant", "repair")) as proxy,
    ):
        url = str(proxy.url).removesuffix("/v1")
        subprocess.run([PYTHON, "-P", Path(__file__).with_name("agents.py"), name, url, tmp_path, *stream], check=True)
        counts = proxy.counts()
    assert (counts["requests"], counts["repairs"] >= 2, counts["unusable_replies"]) == (3, True, 0)
