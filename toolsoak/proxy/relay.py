"""Passes each request to one server and its answer back, unchanged and as it comes, but for chats that it serves."""

import asyncio
import hmac
import ipaddress
import re
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Message, Receive, Scope, Send

from toolsoak.errors import InputError
from toolsoak.listening import is_loopback
from toolsoak.proxy.chat import Chat
from toolsoak.proxy.exchange import KEY_HEADERS, Copy, Exchange
from toolsoak.text import size
from toolsoak.wire.apis import OLLAMA, OPENAI, Api, api_at
from toolsoak.wire.model import MAX_BYTES

Headers = list[tuple[bytes, bytes]]

# These concern one connection, and not the message.
_OF_ONE_HOP = b"connection expect host keep-alive proxy-authorization proxy-connection te transfer-encoding upgrade"
_CLIMBS = re.compile(r"[/\\]\.\.(?:[/\\;]|$)")
_PRIVATE_NAME = re.compile(r"[^.]*|.*\.(?:localhost|local|internal)")


@dataclass(frozen=True)
class Serving:
    """What `proxy` adds to the relay."""

    chat: Chat
    token: str | None = field(repr=False)
    """What agents must send as their key."""
    server_key: str | None = field(repr=False)


class Relay:
    """An ASGI app. `take` gets every chat that the server accepted. `local` refuses the names of other sites."""

    def __init__(
        self, server: httpx.URL, take: Callable[[Exchange], None] | None, local: bool, serving: Serving | None = None
    ) -> None:
        self._server, self._take, self._local, self._serving = server, take, local, serving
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
        if own := self._refusal(request) or self._metrics(request):
            await own(scope, receive, send)
            return
        uploaded = asyncio.Event()
        api = api_at(scope["path"]) if request.method == "POST" else None
        async with asyncio.TaskGroup() as tasks:
            if api and self._serving:
                forwarding = tasks.create_task(self._serve(self._serving.chat, api, request, send, uploaded))
            else:
                forwarding = tasks.create_task(self._forward(api, request, send, uploaded))
            watching = tasks.create_task(_hang_up(receive, uploaded))
            # The server stops generating only when its connection closes.
            watching.add_done_callback(lambda _: forwarding.cancel())
            forwarding.add_done_callback(lambda _: watching.cancel())

    def _refusal(self, request: Request) -> Response | None:
        if not request.scope["raw_path"].startswith(b"/") or _CLIMBS.search(request.scope["path"]):
            return _error(request, 400, "it takes only plain paths. Give its address as the base URL, not as a proxy.")
        if self._local and not _is_private(request.headers.get("host", "")):
            return _error(request, 403, "that host name is not this machine's. Use localhost, or start it with --host.")
        if self._serving and self._serving.token and not _holds_token(request, self._serving.token):
            return _error(request, 401, "send the value of TOOLSOAK_PROXY_TOKEN as the API key.")
        if self._serving and self._local and _is_of_another_site(request.headers.get("origin")):
            return _error(request, 403, "the request comes from another site's page.")
        return None

    def _metrics(self, request: Request) -> Response | None:
        if self._serving and (request.method, request.scope["path"]) == ("GET", "/metrics"):
            return PlainTextResponse(self._serving.chat.metrics.text(), media_type="text/plain; version=0.0.4")
        return None

    async def _serve(self, chat: Chat, api: Api, request: Request, send: Send, uploaded: asyncio.Event) -> None:
        asked = Copy(httpx.Headers(request.scope["headers"]))
        try:
            async for chunk in request.stream():
                asked.add(chunk)
                if len(asked.body) > MAX_BYTES:
                    too_large = _error(request, 413, f"the request is larger than {size(MAX_BYTES)}.")
                    await too_large(request.scope, request.receive, send)
                    return
        except ClientDisconnect:
            return
        uploaded.set()

        async def send_to_page(message: Message) -> None:
            if "headers" in message:
                message["headers"].append((b"access-control-allow-origin", request.headers["origin"].encode("latin-1")))
            await send(message)

        answer = await chat.answer(api, asked, send_to_page if "origin" in request.headers else send)
        if answer and self._take:
            self._take(Exchange(api, asked, answer))

    async def _forward(self, api: Api | None, request: Request, send: Send, uploaded: asyncio.Event) -> None:
        scope = request.scope
        asked = Copy(httpx.Headers(scope["headers"])) if api else None
        try:
            response = await self._transport.handle_async_request(self._outgoing(request, asked, uploaded))
        except ClientDisconnect:
            return
        except httpx.TransportError as error:
            cause = str(error) or type(error).__name__
            await _error(request, 502, f"no answer from {self._server} ({cause}).")(scope, request.receive, send)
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
            if api and asked and self._take and response.is_success:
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
        headers = _passed_on(request.scope["headers"])
        if self._serving:  # the agent's key is our token, or was meant for the provider that it used before
            headers = [(name, value) for name, value in headers if name.decode("latin-1") not in KEY_HEADERS]
            headers += [(b"authorization", f"Bearer {key}".encode())] if (key := self._serving.server_key) else []
        return httpx.Request(
            request.method,
            self._server,
            headers=headers,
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


def _is_of_another_site(origin: str | None) -> bool:
    """Desktop apps send origins with schemes of their own."""
    try:
        url = urlsplit(origin or "app:")
        return url.scheme in ("http", "https", "") and not is_loopback(url.hostname or "")
    except ValueError:
        return True


def _holds_token(request: Request, token: str) -> bool:
    given = (re.sub(r"(?i)^bearer +", "", request.headers.get(name, "")) for name in KEY_HEADERS)
    return any(hmac.compare_digest(each.encode("latin-1"), token.encode()) for each in given)


def _error(request: Request, status: int, message: str) -> Response:
    path = request.scope["path"]
    api = api_at(path) or (OLLAMA if "/api/" in path else OPENAI)
    return JSONResponse(api.writer.error(status, f"toolsoak: {message}"), status)
