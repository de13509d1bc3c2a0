"""The real tools of one trial."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from toolsoak.config import Config
from toolsoak.environments.mcp.connection import Connection
from toolsoak.environments.mcp.launch import find_launch, refusal
from toolsoak.environments.mcp.mail_sink import open_mail_sink, touches_local_files, with_encoded_subject
from toolsoak.environments.toolbox import failure
from toolsoak.scenario.model import McpServer, McpTool, Tool
from toolsoak.text import excerpt
from toolsoak.transcript import Mail, ToolResult

EMAIL = "email"


class McpToolbox:
    def __init__(self) -> None:
        self.tools: list[Tool] = []
        self.mail: list[Mail] = []
        self._connections: dict[str, Connection] = {}

    def add(self, server: McpServer, connection: Connection) -> None:
        listed = {tool.name: tool for tool in connection.tools}
        if unknown := [name for name in (*server.allow, *server.overrides) if name not in listed]:
            has = excerpt(", ".join(listed), 400) or "none"
            raise refusal(f"MCP server '{server.server}' has no tool '{excerpt(unknown[0])}'. Its tools are: {has}.")
        for name in dict.fromkeys(server.allow or listed):
            notes = server.overrides.get(name, McpTool()).model_dump(exclude_none=True)
            notes.setdefault("description", listed[name].description or "")
            # Not validated, since the server's schema is not ours to refuse.
            self.tools.append(Tool.model_construct(name=name, parameters=listed[name].inputSchema, **notes))
            self._connections[name] = connection

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        connection = self._connections.get(name)
        if connection is None:
            return failure(f"there is no tool named {excerpt(name)}")
        if connection.name != EMAIL:
            return await connection.call(name, arguments)
        if touches_local_files(arguments):
            return failure("local files cannot be attached or saved here. Nothing was sent.")
        return await connection.call(name, with_encoded_subject(arguments))


@asynccontextmanager
async def open_mcp(servers: list[McpServer]) -> AsyncIterator[McpToolbox]:
    """Every trial gets servers of its own, so that none sees what an earlier one did."""
    toolbox = McpToolbox()
    async with AsyncExitStack() as stack:
        for server in servers:
            if server.server == EMAIL:
                launch = await stack.enter_async_context(open_mail_sink(toolbox.mail))
            else:
                launch = find_launch(server.server, Config().mcp_config)
            connection = Connection(server.server, launch)
            stack.push_async_callback(connection.aclose)
            await connection.start()
            toolbox.add(server, connection)
        yield toolbox
