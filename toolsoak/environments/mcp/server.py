"""The tools of one MCP server."""

from typing import TYPE_CHECKING, Any

from toolsoak.config import Config
from toolsoak.environments.mcp.before_trial import run_before_trial
from toolsoak.environments.mcp.launch import Launch, find_launch, require_sdk
from toolsoak.environments.protocol import Environment, MisfitError, failure
from toolsoak.environments.secrets import Secrets
from toolsoak.environments.workspace import Workspace
from toolsoak.scenario.model import McpServer, McpTool, Tool
from toolsoak.scenario.state import is_git
from toolsoak.scenario.tool_sets import read_hints
from toolsoak.text import excerpt
from toolsoak.transcript import ToolResult

if TYPE_CHECKING:
    from mcp import types

    from toolsoak.environments.mcp.connection import Connection

_NO_PATHS = frozenset({"content", "text", "message", "body"})
"""Arguments that may well speak of .git, as the text of a .gitignore does."""
_SCHEMA_NAMES = ("type", "required", "enum", "const", "format", "$ref")


class McpTools(Environment):
    def __init__(self, server: McpServer, workspace: Workspace) -> None:
        self._server, self._workspace = server, workspace
        self._connection: Connection | None = None
        self._own_names: dict[str, str] = {}

    async def reset(self) -> None:
        launch = find_launch(self._server.server, Config().mcp_config)
        self._workspace.in_use |= launch.uses_trial_dir
        await self.start(launch.in_folder(self._workspace.folder) if launch.uses_trial_dir else launch)

    async def start(self, launch: Launch) -> None:
        require_sdk()
        from toolsoak.environments.mcp.connection import Connection  # the SDK takes most of a second to import

        name = self._server.server
        await run_before_trial(name, launch)
        idle = self._workspace.idle.get(name)
        if isinstance(idle, Connection) and idle.launch == launch and await idle.answers():
            self._connection = idle
            del self._workspace.idle[name]
        else:
            if idle:
                await self._workspace.idle.pop(name).aclose()
            self._connection = Connection(name, launch)
            await self._connection.start()
        secrets = self._workspace.secrets = Secrets(self._workspace.secrets.values | launch.secrets().values)
        shown = [_without_secrets(tool, secrets) for tool in self._connection.tools]
        self._own_names = {tool.name: own.name for tool, own in zip(shown, self._connection.tools, strict=True)}
        self.tools = _offered(self._server, shown)
        self.instructions = secrets.hide(self._connection.instructions).strip()

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        assert self._connection
        reads = any(tool.name == name and tool.read_only for tool in self.tools)
        # Git runs what its configuration says, so writing there would let a prompt start a program.
        if self._connection.launch.folder and not reads and _names_git(arguments):
            return failure("nothing under .git can be changed here.")
        return await self._connection.call(self._own_names.get(name, name), arguments, self._workspace.secrets)

    async def aclose(self) -> None:
        if (connection := self._connection) is None:
            return
        # A call that was cut off might still write, into the next trial's files.
        if connection.launch.reuse and connection.at_rest and connection.name not in self._workspace.idle:
            self._workspace.idle[connection.name] = connection
        else:
            await connection.aclose()


def _names_git(arguments: dict[str, Any]) -> bool:
    given = [
        value if isinstance(value, list) else [value] for name, value in arguments.items() if name not in _NO_PATHS
    ]
    return any(isinstance(path, str) and is_git(path) for paths in given for path in paths)


def _without_secrets(tool: "types.Tool", secrets: Secrets) -> "types.Tool":
    shown = {
        "name": secrets.hide_in_name(tool.name, instead="hidden"),
        "description": secrets.hide(tool.description or ""),
        "input_schema": secrets.hide_in(tool.input_schema, names=_SCHEMA_NAMES),
    }
    return tool.model_copy(update=shown)


def _offered(server: McpServer, tools: list["types.Tool"]) -> list[Tool]:
    listed = {tool.name: tool for tool in tools}
    if unknown := [name for name in (*server.allow, *server.overrides) if name not in listed]:
        has = excerpt(", ".join(listed), 400) or "none"
        message = f"MCP server '{server.server}' has no tool '{excerpt(unknown[0])}'. Its tools are: {has}."
        raise MisfitError(message, ("mcp",))
    return [
        _tool(listed[name], server.overrides.get(name, McpTool())) for name in dict.fromkeys(server.allow or listed)
    ]


def _tool(listed: "types.Tool", notes: McpTool) -> Tool:
    hints = read_hints(listed.annotations and listed.annotations.model_dump(by_alias=True))
    reads, writes = "read_only" in hints, "effect" in hints
    given = notes.model_dump(exclude_defaults=True)
    # A scenario's word cannot make a tool read-only against its server's.
    read_only = (reads or notes.read_only) and not writes and not notes.effect
    derived = {"description": listed.description or "", "effect": writes}
    # Not validated, since the server's schema is not ours to refuse.
    fields: dict[str, Any] = derived | given | {"read_only": read_only}
    return Tool.model_construct(name=listed.name, parameters=listed.input_schema, **fields)
