"""An MCP server with no SDK, which lets it answer as none would.

Its argument says what it means by an empty paging cursor: `more`, `again` or `refused`. VERSION is the one version of
the protocol that it speaks.
"""

import json
import os
import sys
import time
from pathlib import Path

VERSION = os.environ.get("VERSION", "2025-06-18")
ANY = {"type": "object"}
COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
FIRST = [
    {"name": "answer", "inputSchema": ANY},
    {"name": "count", "inputSchema": ANY, "outputSchema": COUNT},
    {"name": "wait", "inputSchema": ANY},
]


def list_tools(params):
    if params.get("cursor") is None or sys.argv[1] == "again":
        return {"result": {"tools": FIRST, "nextCursor": ""}}
    if sys.argv[1] == "refused":
        return {"error": {"code": -32602, "message": "Invalid cursor"}}
    return {"result": {"tools": [{"name": "last", "inputSchema": ANY}]}}


def call_tool(params):
    """The arguments are the result to give."""
    if log := os.environ.get("CALLS_FILE"):
        with Path(log).open("a") as file:
            file.write(f"{params['name']}\n")
    arguments = params["arguments"]
    time.sleep(arguments.pop("seconds", 0))
    return arguments if "error" in arguments else {"result": {"content": []} | arguments}


def answer(method, params):
    if VERSION > "2026":
        return {"error": {"code": -32022, "message": "No", "data": {"supported": [VERSION], "requested": "another"}}}
    if method == "initialize":
        about = {"name": "odd", "version": "1"}
        return {"result": {"protocolVersion": VERSION, "capabilities": {"tools": {}}, "serverInfo": about}}
    handler = {"tools/list": list_tools, "tools/call": call_tool}.get(method)
    return handler(params) if handler else {"error": {"code": -32601, "message": "Method not found"}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
