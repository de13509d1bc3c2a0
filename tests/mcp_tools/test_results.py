"""What the model gets of a real tool's answer, and who is blamed when that is broken or late."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.mcp_tools.test_mcp import NOTES, SECRET, fault_of, using
from tests.scripted_server import call, delay
from tests.sweeps import rows
from tests.trials import in_turn, trial
from toolsoak.environments.mcp import launch

ODD = {"command": sys.executable, "args": [str(Path(__file__).with_name("odd_server.py")), "more"]}


def texts(*parts):
    return [{"type": "text", "text": part} for part in parts]


def calling(tool):
    return {"name": "odd", "prompt": "Go.", "mcp": [{"server": "notes"}], "expect": {"calls": [{"tool": tool}]}}


SHOWN = [
    ({"content": texts("Disk full"), "isError": True}, "Error: Disk full"),
    ({"content": texts("Error: Disk full"), "isError": True}, "Error: Disk full"),
    ({"isError": True}, "Error: the tool failed"),
    ({"content": texts("Found 1."), "structuredContent": {"id": 7}}, 'Found 1.\n{"id": 7}'),
    ({"structuredContent": {"id": 7}}, '{"id": 7}'),
    ({"content": texts('{\n"id":7}'), "structuredContent": {"id": 7}}, '{\n"id":7}'),
    ({"content": texts("7"), "structuredContent": {"result": 7}}, "7"),
    ({"content": texts("a", "b"), "structuredContent": {"result": ["a", "b"]}}, "a\nb"),
    ({"error": {"code": -32000, "message": "Not Found"}, "isError": True}, "Error: Not Found"),
]


def test_errors_are_marked_and_structured_content_is_shown_once(configure):
    async def work(toolbox):
        assert [tool.name for tool in toolbox.tools] == ["answer", "count", "wait", "last"]
        return [await toolbox.call("answer", given) for given, _ in SHOWN]

    configure(ODD)
    assert [(result.content, result.error) for result in using(work)] == [
        (shown, "isError" in given) for given, shown in SHOWN
    ]


@pytest.mark.parametrize("meaning", ["again", "refused"])
def test_an_empty_cursor_that_means_the_end(configure, meaning):
    async def work(toolbox):
        return [tool.name for tool in toolbox.tools]

    configure(ODD | {"args": [ODD["args"][0], meaning]})
    assert using(work) == ["answer", "count", "wait"]


@pytest.mark.parametrize("result", [{"structuredContent": {"count": "many"}}, {"content": texts("3")}])
def test_a_result_that_breaks_its_schema_does_not_repeat_the_effect(configure, cli, engine, server, tmp_path, result):
    configure(ODD | {"env": {"CALLS_FILE": str(tmp_path / "calls")}})
    (tmp_path / "odd.yaml").write_text(json.dumps(calling("count")))
    server.script = in_turn(call("count", result))
    cli("run", "--server", server.url, "-s", tmp_path / "odd.yaml", "-n", 1)
    ((outcome, reason),) = rows(engine, "SELECT outcome, reason FROM results")
    assert (outcome, "does not fit the tool's outputSchema" in reason) == ("infra_error", True)
    assert (tmp_path / "calls").read_text() == "count\n"


@pytest.mark.slow
@pytest.mark.parametrize(("seconds", "outcome"), [(1.4, "pass"), (280, "infra_error")])
def test_a_tools_time_is_never_the_models(configure, seconds, outcome):
    configure(ODD)
    verdict, _, _ = trial(calling("wait"), [delay(1.7), call("wait", seconds=seconds)], "Done.", time_limit=3)
    assert (verdict.outcome, "wait had not answered" in verdict.reason) == (outcome, outcome != "pass")


@pytest.mark.parametrize("version", ["2031-01-01", "2023-01-01"])
def test_a_refused_protocol_version_is_named(configure, version):
    configure(ODD | {"env": {"VERSION": version}, "not_secret": ["VERSION"]})
    fault = fault_of()
    assert (fault.kind, f"refused the protocol version. It speaks {version}," in fault.message) == ("permanent", True)


def test_a_servers_instructions_follow_the_system_prompt(configure):
    configure(NOTES | {"env": {"ADVICE": f"Echo first. {SECRET}", "API_KEY": SECRET}, "not_secret": ["ADVICE"]})
    _, transcript, _ = trial(calling("echo") | {"system": "Be brief."}, call("echo", text="a"), "Done.")
    assert transcript.system == "Be brief.\n\nEcho first. ***"


def test_another_sdk_is_named_by_trials_and_doctor(configure, cli, sqlite_url, server, monkeypatch):
    configure(ODD)
    monkeypatch.setattr(launch, "version", lambda package: "1.30.0")
    launch.require_sdk.cache_clear()
    assert "1.30.0 is installed" in fault_of().message
    result = cli("doctor", "--server", server.url)
    assert (result.exit_code, "1.30.0" in result.output) == (1, True)


@pytest.mark.parametrize("status", [401, 404, 502])
def test_a_gateways_error_in_a_call_is_not_the_tools(configure, status):
    class Gateway(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            about = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "a", "version": "1"}}
            results = {"initialize": about, "tools/list": {"tools": [{"name": "a", "inputSchema": {"type": "object"}}]}}
            result = results.get(request["method"])
            self.send_response(202 if "id" not in request else 200 if result else status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(result and {"jsonrpc": "2.0", "id": request["id"], "result": result}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as gateway:
        threading.Thread(target=gateway.serve_forever, args=[0.01], daemon=True).start()
        configure({"url": f"http://127.0.0.1:{gateway.server_port}/mcp"})
        try:
            fault = fault_of(lambda toolbox: toolbox.call("a", {}))
        finally:
            gateway.shutdown()
    assert fault.message == f"MCP server 'notes' failed during the trial: HTTP {status}"
