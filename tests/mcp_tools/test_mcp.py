import asyncio
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.scripted_server import ScriptedServer
from tests.tool_servers import open_mcp
from toolsoak.environments.mcp.launch import find_launch, launches
from toolsoak.scenario.model import McpServer, McpTool
from toolsoak.servers.protocol import FaultError
from toolsoak.transcript import ToolResult

NOTES = {"command": sys.executable, "args": [str(Path(__file__).with_name("notes_server.py"))]}
SECRET = "s3cret-value"


def using(work, **fields):
    async def run():
        async with open_mcp([McpServer(server="notes", **fields)]) as toolbox:
            return await work(toolbox)

    return asyncio.run(run())


def fault_of(work=None, **fields):
    with pytest.raises(FaultError) as raised:
        using(work, **fields)
    return raised.value.fault


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def reported(path):
    return [psutil.Process(int(pid)) for pid in path.read_text().split()] if path.exists() else []


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_tools_over_stdio(configure, monkeypatch):
    async def work(toolbox):
        echo, *others = toolbox.tools
        assert [tool.name for tool in others] == ["refuse", "variable"]
        assert (echo.description, echo.alias, echo.effect) == ("Repeat.", "parrot", True)
        assert echo.parameters["required"] == ["text"]
        assert await toolbox.call("echo", {"text": "é \ud800"}) == ToolResult(content="é ?")
        assert (await toolbox.call("echo", {"text": "x" * 300_000})).content.endswith("[cut at 200,000 characters]")
        for name, said in [("echo", "Field required"), ("refuse", "no such note"), ("crash", "no tool named")]:
            result = await toolbox.call(name, {})
            assert result.error
            assert said in result.content
        names = ("FOLDER", "API_KEY", "TOOLSOAK_SERVER_KEY", "HOME")
        return [(await toolbox.call("variable", {"name": name})).content for name in names]

    monkeypatch.setenv("TOOLSOAK_SERVER_KEY", SECRET)
    configure(NOTES | {"env": {"FOLDER": "my/notes", "API_KEY": "${TOOLSOAK_SERVER_KEY}", "HOME": None}})
    overrides = {"echo": McpTool(description="Repeat.", alias="parrot", effect=True)}
    assert using(work, allow=["echo", "refuse", "variable"], overrides=overrides) == [
        "is my/notes",
        "is ***",
        "is None",
        "is None",
    ]


def test_tools_over_http(configure, caplog):
    async def work(toolbox):
        assert toolbox.tools[0].description == "Say it back."
        assert (await toolbox.call("header", {"name": "x-team"})).content == "is blue"
        assert (await toolbox.call("header", {"name": "authorization"})).content == "is ***"
        process.kill()
        process.wait()
        await toolbox.call("echo", {"text": "anyone?"})

    caplog.set_level("INFO")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp?t={SECRET}"
        process = subprocess.Popen(
            [sys.executable, *NOTES["args"], str(listener.fileno())], pass_fds=[listener.fileno()]
        )
    configure({"type": "http", "url": url, "headers": {"Authorization": f"Bearer {SECRET}", "X-Team": "blue"}})
    try:
        assert "has no tool 'ecko'. Its tools are: echo, refuse" in fault_of(allow=["ecko"]).message
        died = fault_of(work)
    finally:
        process.kill()
        process.wait()
    assert (died.kind, "failed during the trial" in died.message) == ("transient", True)
    assert SECRET not in died.message + caplog.text


def test_a_url_that_is_no_mcp_server(configure):
    with ScriptedServer() as server:
        configure({"url": f"{server.url}/{SECRET}/mcp"})
        fault = fault_of()
    assert (fault.kind, SECRET in fault.message) == ("permanent", False)


def test_a_server_that_dies_in_a_call(configure):
    configure(NOTES)
    fault = fault_of(lambda toolbox: toolbox.call("crash", {}))
    assert (fault.kind, fault.message) == ("transient", "MCP server 'notes' failed during the trial: (exit status 3)")


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"command": "no-such-program"}, "its command no-such-program cannot be run: No such file"),
        (
            {"command": "sh", "args": ["-c", 'echo "bad $A $0" >&2; exit 4', SECRET], "env": {"A": SECRET * 2}},
            "bad *** ***",
        ),
        ({"command": "sh", "cwd": "/no/such/folder"}, "No such file or directory"),
        ({"command": "sh", "args": SECRET}, "args: Input should be a valid list"),
        ({"command": "sh", "env": {"A": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE, which is not set"),
        ({"env": {"A": SECRET}}, 'either "command" or "url"'),
        ({"type": "sse", "url": "http://127.0.0.1"}, "old SSE transport"),
        ({"url": "http://127.0.0.1", "headers": {"A": f"{SECRET}\n"}}, "holds a line break"),
        ({"command": "sh", "env": {"A": "${input:api-key}"}}, "uses ${input:api-key}, which only an editor can"),
        ({"command": "sh", "cwd": "${workspaceFolder}"}, "uses ${workspaceFolder}, which only an editor can"),
        ({"command": "sh", "sandboxEnabled": True}, 'has "sandboxEnabled"'),
        ({"command": "sh", "disabled": True}, "is disabled"),
        ({"command": "sh", "envFile": "no.env"}, "no.env: No such file"),
        ('{"mcpServers": {"other": {}}}', "There is no MCP server 'notes'"),
        (f'{{\n"{SECRET}",}}', "mcp.json:2: not valid JSON"),
    ],
)
def test_a_server_that_cannot_start_says_why_and_no_secret(configure, entry, said):
    configure(entry)
    fault = fault_of()
    assert said in fault.message
    assert (fault.kind, SECRET in fault.message) == ("permanent", False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_as_editors_save_it(configure, encoding):
    path = configure({"command": "é", "env": {"PORT": 80, "A": "${NOT_SET_ANYWHERE:-b}"}, "disabled": False}, encoding)
    launch = find_launch("notes", path)
    assert (launch.command, launch.env) == ("é", {"PORT": "80", "A": "b"})


EDITORS_FILE = """{
  // Commented out: "servers": {}
  "servers": {
    /* two
       lines */
    "notes": {
      "command": "${userHome}/bin/notes", // and a "quote
      "args": ["https://example.test/a//b", "/* kept */", "a,]", "\\\\", "${workspaceFolder}",],
      "envFile": ".env",
      "env": {"B": "the entry's", "C": null, "D": true, /* last */},
      "sandboxEnabled": false,
    },
    "off": {"command": "${input:never-asked}", "disabled": true},
  },
}"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_another_clients_file(configure, tmp_path, line_end):
    path = configure(EDITORS_FILE.replace("\n", line_end), name=".vscode/mcp.json")
    variables = "\ufeff# comment\nexport A='é $HOME'\nB=file\nC=file\n"
    (tmp_path / ".env").write_bytes(variables.replace("\n", line_end).encode())
    (launch,) = launches(path).values()
    assert launch.command == f"{Path.home()}/bin/notes"
    assert launch.args == ["https://example.test/a//b", "/* kept */", "a,]", "\\", str(tmp_path)]
    assert launch.env == {"A": "é $HOME", "B": "the entry's", "D": "true"}


def test_a_scenario_cannot_name_a_command():
    with pytest.raises(ValueError, match="command"):
        McpServer(server="notes", command="sh")


def test_a_hung_trial_leaves_no_process(configure, tmp_path):
    async def work(toolbox):
        call = asyncio.create_task(toolbox.call("hang", {"report": str(tmp_path / "pids")}))
        processes = await asyncio.to_thread(wait_until, lambda: reported(tmp_path / "pids"))
        processes.append(processes[0].parent())
        call.cancel()
        await asyncio.wait([call])
        return processes

    configure(NOTES)
    processes = using(work)
    assert len(processes) == 3
    wait_until(lambda: all(map(is_gone, processes)))


TRIAL = """
import asyncio, sys
from tests.tool_servers import open_mcp
async def trial():
    async with open_mcp([{"server": "notes"}]) as toolbox:
        await toolbox.call("hang", {"report": sys.argv[1]})
asyncio.run(trial())
"""


def test_a_hard_killed_trial_leaves_no_process(configure, tmp_path, monkeypatch):
    configure(NOTES)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", TRIAL, tmp_path / "pids"], cwd=Path(__file__).parents[2]) as trial:
        try:
            wait_until(lambda: reported(tmp_path / "pids"))
            processes = psutil.Process(trial.pid).children(recursive=True)
        finally:
            trial.kill()
    assert len(processes) == 3
    wait_until(lambda: all(map(is_gone, processes)))
