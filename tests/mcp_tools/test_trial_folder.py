"""The trial's folder, `before_trial`, `reuse` and `check --live`, on the real filesystem server."""

import asyncio
import json
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest

from tests.tool_servers import open_mcp, real_servers
from toolsoak.environments.toolbox import Environments
from toolsoak.scenario.model import Scenario
from toolsoak.servers.protocol import FaultError

FILESYSTEM = [{"server": "filesystem"}]


@pytest.fixture
def configure(tmp_path, monkeypatch):
    path = real_servers(tmp_path)
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(path))

    def configure(**keys):
        config = json.loads(path.read_text())
        config["mcpServers"]["filesystem"] |= keys
        path.write_text(json.dumps(config))

    return configure


def servers():
    return [
        each for each in psutil.Process().children(recursive=True) if each.name().startswith(("node", "MainThread"))
    ]


def test_a_reused_server_sees_one_trial_at_a_time_and_comes_back(configure):
    async def trial(environments, name, cut_off=False):
        scenario = Scenario(name="a", prompt="b", mcp=FILESYSTEM, files={name: "x"}, expect={})
        async with environments.open(scenario) as toolbox:
            assert (await toolbox.call("list_directory", {"path": "."})).content == f"[FILE] {name}\n[FILE] ready"
            assert not (await toolbox.call("write_file", {"path": "litter", "content": "x"})).error
            folder = (await toolbox.call("list_allowed_directories", {})).content.splitlines()[-1]
            if cut_off:
                with pytest.raises(TimeoutError):
                    async with asyncio.timeout(0):
                        await toolbox.call("write_file", {"path": "late", "content": "x"})
            (server,) = servers()
            return server, Path(folder)

    async def trials():
        async with aclosing(Environments()) as environments:
            server, folder = await trial(environments, "a")
            assert list(folder.iterdir()) == []
            assert await trial(environments, "b") == (server, folder)
            server.kill()
            second, _ = await trial(environments, "c", cut_off=True)
            third, last_folder = await trial(environments, "d")
            assert len({server, second, third}) == 3
        assert (servers(), folder.exists(), last_folder.exists()) == ([], False, False)

    configure(before_trial=["touch", "${TRIAL_DIR}/ready"])
    asyncio.run(trials())


def test_hints_say_what_a_tool_does_and_git_stays_out_of_reach(configure):
    overrides = {"move_file": {"effect": False}, "edit_file": {"read_only": True}}

    async def trial():
        async with open_mcp([{"server": "filesystem", "overrides": overrides}]) as toolbox:
            for path in ("a/.git", ".GIT/hooks", "a\n/../.git"):
                assert "under .git" in (await toolbox.call("create_directory", {"path": path})).content
            assert not (await toolbox.call("write_file", {"path": ".gitignore", "content": ".git/\n"})).error
            return {tool.name: (tool.read_only, tool.effect) for tool in toolbox.tools}

    kinds = asyncio.run(trial())
    assert [kinds[name] for name in ("read_text_file", "write_file", "move_file", "edit_file")] == [
        (True, False),
        (False, True),
        (False, False),
        (False, True),
    ]


def fault_of(**keys):
    async def trial():
        async with open_mcp(FILESYSTEM, **keys):
            pass

    with pytest.raises(FaultError) as raised:
        asyncio.run(trial())
    return raised.value.fault


def test_files_reach_only_a_server_that_asks_for_them(configure, tmp_path):
    configure(args=[str(tmp_path)], before_trial=f"ls > {tmp_path}/seen")
    fault = fault_of(files={"Makefile": "x"})
    assert (fault.kind, "${TRIAL_DIR}" in fault.message, (tmp_path / "seen").read_text()) == ("scenario", True, "")


def test_a_before_trial_that_fails_says_why(configure):
    configure(before_trial="printf 'no %s' luck >&2; exit 3")
    assert fault_of().message == "The before_trial of MCP server 'filesystem' failed: no luck (exit status 3)"


WRITE = "{tool: write_file, arguments: {path: a, content: %s}}"
NEW = "state: [{file: a, content: new}]"
LIVE = [
    ("{calls: [{tool: wirte_file}]}", "error", "No tool is called 'wirte_file'. Did you mean 'write_file'?"),
    ("{never: [{tool: move_file, arguments: {src: a}}]}", "error", "move_file has no parameter 'src'"),
    (f"{{state: [{WRITE[:-1] % 'new'}, result: x}}]}}", "error", "only read-only tools, and write_file is not one"),
    ("{state: [{tool: list_directory, result: x}]}", "error", "calls list_directory wrongly"),
    ("{state: [{file: a, content: old}]}", "error", "is passed by doing nothing"),
    ("{calls: [{tool: read_text_file, arguments: {path: b}}]}", "error", "cannot be passed"),
    (f"{{{NEW}}}, solution: [{WRITE % 'odd'}]", "error", "not passed by its solution"),
    (f"{{{NEW}}}", "warning", "has no `solution`"),
    (f"{{{NEW}}}, solution: [{WRITE % 'new'}]", None, None),
    (f"{{{NEW}, calls: [{WRITE % 'new'}]}}", None, None),
    (f"{{calls: [{WRITE % 'new'}]}}", None, None),
    ("{calls: [], state: [{file: a, content: old}]}", None, None),
]


def test_check_live_names_the_line(configure, cli, tmp_path):
    head = ["prompt: b", "mcp: [{server: filesystem}]", "files: {a: old}", "scenarios:"]
    entries = [f"- {{name: case-{number}, expect: {expect}}}" for number, (expect, _, _) in enumerate(LIVE)]
    (path := tmp_path / "case.yaml").write_text("\n".join(head + entries))
    assert cli("check", path).exit_code == 0
    result = cli("check", "--live", path)
    for number, (_, level, said) in enumerate(LIVE, len(head) + 1):
        lines = [line for line in result.output.splitlines() if f"case.yaml:{number}: " in line]
        assert [(line.partition(":")[0], said in line) for line in lines] == ([(level, True)] if level else []), lines
    assert result.exit_code == 2
