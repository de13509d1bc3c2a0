"""Warnings about a request that is answered all the same, such as one with a misspelt parameter.

They go in a header on every route, and in the body where it has room: a JSON object's `warnings`, a comment among
the metrics, or the top of a page. An answer with nothing to warn of is not touched.
"""

import json

from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Cookie, Header, Path
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolsoak.mistake import closest
from toolsoak.text import excerpt

HEADER = "toolsoak-warning"
_MOST_NAMED = 10
_VERBATIM = ("/transcript", "/export", "/openapi.json")
"""These are files, which other programs read by their own schema."""


def warn(request: Request, warnings: list[str]) -> None:
    request.scope["warnings"] = warnings


def warnings_for(request: Request) -> list[str]:
    return [*request.scope.get("warnings", ()), *_unknown_parameters(request)]


def _unknown_parameters(request: Request) -> list[str]:
    route = request.scope.get("route")
    if not isinstance(route, APIRoute) or not request.query_params:
        return []
    fields = get_flat_params(route.dependant)
    known = [field.alias for field in fields if not isinstance(field.field_info, Path | Header | Cookie)]
    unknown = [name for name in request.query_params if name not in known]
    warnings = []
    for name in unknown[:_MOST_NAMED]:
        meant = closest(name, known)
        hint = f"Did you mean {meant!r}?" if meant else f"This route takes {', '.join(known) or 'none'}."
        warnings.append(f"The parameter {excerpt(name, 60)!r} is unknown, and has no effect. {hint}")
    if more := len(unknown[_MOST_NAMED:]):
        warnings.append(f"{more:,} more are unknown.")
    return warnings


class Warnings:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held: list[tuple[Message, list[str]]] = []

        async def send_with_warnings(message: Message) -> None:
            if message["type"] == "http.response.start" and (warnings := warnings_for(Request(scope))):
                held.append((message, warnings))
                return
            if held:
                start, warnings = held.pop()
                headers = MutableHeaders(scope=start)
                headers[HEADER] = " ".join(warnings).encode("ascii", "backslashreplace").decode()
                is_whole = message.get("body") and not message.get("more_body")
                if is_whole and not scope["path"].endswith(_VERBATIM):
                    message["body"] = _with_warnings(message["body"], headers.get("content-type", ""), warnings)
                    headers["content-length"] = str(len(message["body"]))
                await send(start)
            await send(message)

        await self._app(scope, receive, send_with_warnings)


def _with_warnings(body: bytes, media_type: str, warnings: list[str]) -> bytes:
    if media_type.startswith("text/plain"):
        return "".join(f"# {warning}\n" for warning in warnings).encode() + body
    if media_type == "application/json" and isinstance(document := json.loads(body), dict):
        # First, where a reader of a long answer sees them.
        every = document.pop("warnings", []) + warnings
        return json.dumps({"warnings": every} | document, separators=(",", ":")).encode()
    return body
