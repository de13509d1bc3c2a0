"""Passes each request to one server and its answer back, unchanged and as it comes."""

import asyncio
import ipaddress
import re
from collections.abc import AsyncIterator, Callable, Iterable
from urllib.parse import urlsplit

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from toolsoak.errors import InputError
from toolsoak.proxy.exchange import Copy, Exchange
from toolsoak.wire.apis import api_at

Headers = list[tuple[bytes, bytes]]

# These concern one connection, and not the message.
_OF_ONE_HOP = b"connection expect host keep-alive proxy-authorization proxy-connection te transfer-encoding upgrade"
_CLIMBS = re.compile(r"[/\\]\.\.(?:[/\\;]|$)")
_PRIVATE_NAME = re.compile(r"[^.]*|.*\.(?:localhost|local|internal)")


class Relay:
    """An ASGI app. `take` gets every chat that the server accepted. `local` refuses the names of other sites."""

    def __init__(self, server: httpx.URL, take: Callable[[Exchange], None], local: bool) -> None:
        self._server, self._take, self._local = server, take, local
        self._prefix = server.raw_path.rstrip(b"/").removesuffix(b"/v1")
        try:
            # A bare transport follows no redirect, keeps no cookie and reads no proxy variable. Each request gets
            # a new connection, because one that the server had just closed would fail it.
            limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
            self._transport = httpx.AsyncHTTPTransport(server.scheme == "https", limits=limits)
        except OSError as error:
            raise InputError(f"The certificate variables cannot be used: {error}") from None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if refusal := self._refusal(request):
            await refusal(scope, receive, send)
            return
        uploaded = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            forwarding = tasks.create_task(self._forward(request, send, uploaded))
            watching = tasks.create_task(_hang_up(receive, uploaded))
            # The server stops generating only when its connection closes.
            watching.add_done_callback(lambda _: forwarding.cancel())
            forwarding.add_done_callback(lambda _: watching.cancel())

    def _refusal(self, request: Request) -> Response | None:
        if not request.scope["raw_path"].startswith(b"/") or _CLIMBS.search(request.scope["path"]):
            return _error(400, "it takes only plain paths. Give its address as the base URL, and not as a proxy.")
        if self._local and not _is_private(request.headers.get("host", "")):
            return _error(403, "that host name is not this machine's. Use localhost, or start it with --host.")
        return None

    async def _forward(self, request: Request, send: Send, uploaded: asyncio.Event) -> None:
        scope = request.scope
        api = api_at(scope["path"]) if request.method == "POST" else None
        asked = Copy(httpx.Headers(scope["headers"])) if api else None
        try:
            response = await self._transport.handle_async_request(self._outgoing(request, asked, uploaded))
        except ClientDisconnect:
            return
        except httpx.TransportError as error:
            cause = str(error) or type(error).__name__
            await _error(502, f"no answer from {self._server} ({cause}).")(scope, request.receive, send)
            return
        uploaded.set()  # a server may answer before it has read it all
        answer = Copy(response.headers)
        try:
            headers = _passed_on(response.headers.raw)
            await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
            async for chunk in response.aiter_raw():
                if asked:
                    answer.add(chunk)
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})
        except httpx.TransportError:
            pass  # Returning with the answer unfinished breaks the agent's connection, as the server broke ours.
        finally:
            # Also when cancelled: clients hang up as soon as they have read the last event.
            if api and asked and response.is_success:
                self._take(Exchange(api, asked, answer))
            await response.aclose()

    def _outgoing(self, request: Request, copy: Copy | None, uploaded: asyncio.Event) -> httpx.Request:
        async def body() -> AsyncIterator[bytes]:
            async for chunk in request.stream():
                if copy:
                    copy.add(chunk)
                yield chunk
            uploaded.set()

        has_body = "content-length" in request.headers or "transfer-encoding" in request.headers
        if not has_body:
            uploaded.set()
        query = request.scope["query_string"]
        # The path is never joined into a URL, so it cannot name another host.
        target = self._prefix + request.scope["raw_path"] + (b"?" + query if query else b"")
        return httpx.Request(
            request.method,
            self._server,
            headers=_passed_on(request.scope["headers"]),
            content=body() if has_body else None,
            extensions={"target": target, "timeout": {"connect": 10}},
        )


async def _hang_up(receive: Receive, uploaded: asyncio.Event) -> None:
    await uploaded.wait()
    while (await receive())["type"] != "http.disconnect":
        pass


def _passed_on(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    every, dropped = list(headers), _OF_ONE_HOP.split()
    if any(name.lower() == b"transfer-encoding" for name, _ in every):
        dropped.append(b"content-length")
    return [(name, value) for name, value in every if name.lower() not in dropped]


def _is_private(host_header: str) -> bool:
    """The server gets its own name as the host, so it can no longer refuse a web page that rebinds its DNS name."""
    try:
        name = urlsplit(f"//{host_header}").hostname or ""
        return bool(_PRIVATE_NAME.fullmatch(name) or ipaddress.ip_address(name))
    except ValueError:
        return False


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": f"toolsoak record: {message}"}, status)
