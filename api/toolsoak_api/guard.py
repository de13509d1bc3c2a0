"""The checks that every request passes before it reaches a route."""

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolsoak.render.pages import content_policy
from toolsoak_api.access import Token, from_another_site, names_loopback
from toolsoak_api.login import ask_for_token
from toolsoak_api.problems import problem

MAX_BODY_BYTES = 64 * 1024
MAX_URL_BYTES = 8 * 1024

_OPEN = {("GET", "/healthz"), ("HEAD", "/healthz"), ("POST", "/login")}


class Guard:
    def __init__(self, app: ASGIApp, token: Token | None) -> None:
        self._app = app
        self._token = token
        self._headers = {
            "content-security-policy": f"{content_policy()}; frame-ancestors 'none'",
            "cross-origin-resource-policy": "same-origin",
            "x-content-type-options": "nosniff",
            "referrer-policy": "same-origin",
            "cache-control": "no-store",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        request = Request(scope, receive)
        if refusal := self._refusal(request):
            return await refusal(scope, receive, send_with_headers)
        try:
            body = await _read_body(request)
        except ClientDisconnect:
            return None
        if body is None:
            refusal = problem(request, 413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.", "body")
            return await refusal(scope, receive, send_with_headers)
        return await self._app(scope, _replay(body, receive), send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if len(path) + len(request.scope["query_string"]) > MAX_URL_BYTES:
            return problem(request, 414, f"The URL is over the limit of {MAX_URL_BYTES:,} bytes.", "url")
        # With a token any name will do: a rebound name has neither the token nor the cookie.
        if self._token is None and not names_loopback(request.headers.get("host", "")):
            message = "The Host header must be localhost or a loopback address. To use another, set TOOLSOAK_API_TOKEN."
            return problem(request, 403, message, "Host")
        if from_another_site(request):
            return problem(request, 403, "The request's Origin is another site.", "Origin")
        if self._token and (request.method, path) not in _OPEN and not self._token.admits(request):
            return ask_for_token(request)
        return None


async def _read_body(request: Request) -> bytes | None:
    """None as soon as it is known to be too long."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)


def _replay(body: bytes, receive: Receive) -> Receive:
    pending: list[Message] = [{"type": "http.request", "body": body}]

    async def replayed() -> Message:
        return pending.pop() if pending else await receive()

    return replayed
