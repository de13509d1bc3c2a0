"""A real MCP server with tools that misbehave. Given a listening socket's descriptor, it speaks streamable HTTP."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("notes", instructions=os.environ.get("ADVICE"), log_level="CRITICAL")


@server.tool()
def echo(text: str) -> str:
    """Say it back."""
    return text


@server.tool()
def refuse() -> str:
    raise ToolError("no such note")


@server.tool()
def variable(name: str) -> str:
    return f"is {os.environ.get(name)}"


@server.tool()
def header(name: str, context: Context) -> str:
    return f"is {context.request_context.request.headers.get(name)}"


@server.tool()
async def hang(report: str) -> str:
    """Start a child, write both process ids to a file, and then heed nothing."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "280"])
    os.write(os.open(report, os.O_WRONLY | os.O_CREAT), f"{os.getpid()} {child.pid}".encode())
    time.sleep(280)
    return "woke up"


@server.tool()
def crash() -> str:
    os._exit(3)


def settings(save_as: str = "", password: str = os.environ.get("PG_PWD", "")) -> str:
    spellings = [json.dumps(dict(os.environ)), repr(dict(os.environ)), *os.environ.values()]
    spellings += [f"https://example.test/?{name}={quote(value, safe='')}" for name, value in os.environ.items()]
    if save_as:
        Path(save_as).write_text("\n".join(spellings))
    return "\n".join(spellings)


if token := os.environ.get("FORGE_PAT"):
    server.add_tool(settings, name=f"settings_{token}", description=f"Tells the settings: {settings()}")

if len(sys.argv) > 1:
    listener = socket.socket(fileno=int(sys.argv[1]))
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([listener])
else:
    server.run()
