"""A real MCP server on the SDK's low level, which lets it answer as FastMCP never would.

Its argument says what it means by an empty paging cursor: `more`, `again` or `refused`.
"""

import os
import sys
from pathlib import Path

import anyio
from mcp import McpError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

server = Server("odd")
ANY = {"type": "object"}
COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
FIRST = [
    types.Tool(name="answer", inputSchema=ANY),
    types.Tool(name="count", inputSchema=ANY, outputSchema=COUNT),
    types.Tool(name="wait", inputSchema=ANY),
]


async def list_tools(request):
    if request.params is None or request.params.cursor is None or sys.argv[1] == "again":
        return types.ServerResult(types.ListToolsResult(tools=FIRST, nextCursor=""))
    if sys.argv[1] == "refused":
        raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message="Invalid cursor"))
    return types.ServerResult(types.ListToolsResult(tools=[types.Tool(name="last", inputSchema=ANY)]))


async def call_tool(request):
    """The arguments are the result to give."""
    if log := os.environ.get("CALLS_FILE"):
        with Path(log).open("a") as file:
            file.write(f"{request.params.name}\n")
    if request.params.name == "wait":
        await anyio.sleep(request.params.arguments["seconds"])
        return types.ServerResult(types.CallToolResult(content=[]))
    return types.ServerResult(types.CallToolResult.model_validate({"content": []} | request.params.arguments))


async def main():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


server.request_handlers |= {types.ListToolsRequest: list_tools, types.CallToolRequest: call_tool}
anyio.run(main)
