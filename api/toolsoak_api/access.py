"""Who may ask, and how much: the token, the browser's login, and the guard that every request passes."""

import hmac
import re
import secrets
import string
import time
from typing import Annotated
from urllib.parse import quote, urlsplit

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolsoak.listening import is_loopback
from toolsoak.render.pages import content_policy
from toolsoak_api.responses import page, problem, wants_json

COOKIE = "toolsoak_login"
LOGIN_SECONDS = 30 * 86_400
router = APIRouter(include_in_schema=False)
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_MOST_LOGINS = 1000
MAX_BODY_BYTES = 64 * 1024
MAX_URL_BYTES = 8 * 1024
_OPEN = {("GET", "/healthz"), ("HEAD", "/healthz"), ("POST", "/login")}


def names_loopback(host_header: str) -> bool:
    """False for another site's name that was pointed at this machine, as DNS rebinding does."""
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


def from_another_site(request: Request) -> bool:
    """Whether another site's page made the browser send this. Following a link is the visitor's own doing."""
    headers = request.headers
    if (origin := headers.get("origin")) is not None:
        # The scheme is left out, because a proxy may have ended TLS.
        return origin.lower().partition("://")[2] != headers.get("host", "?").lower()
    followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link


class Token:
    """The secret, and the browsers that have logged in with it. They must do so again after a restart."""

    def __init__(self, secret: str) -> None:
        self._secret = secret.strip().encode()
        self._logins: dict[str, float] = {}
        """When each ends, by its cookie."""

    def matches(self, given: bytes) -> bool:
        return hmac.compare_digest(given.strip(), self._secret)

    def log_in(self) -> str:
        """A new cookie, which tells nothing of the token."""
        for oldest in list(self._logins)[:-_MOST_LOGINS]:
            self.log_out(oldest)
        self._logins[cookie := secrets.token_urlsafe(32)] = time.time() + LOGIN_SECONDS
        return cookie

    def log_out(self, cookie: str) -> None:
        self._logins.pop(cookie, None)

    def admits(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.matches(credentials.encode("latin-1"))
        return self._logins.get(request.cookies.get(COOKIE, ""), 0) > time.time()


def ask_for_token(request: Request) -> Response:
    if wants_json(request):
        response = problem(request, 401, "Send the API token as `Authorization: Bearer TOKEN`.", "Authorization")
    else:
        path, query = request.scope["raw_path"], request.scope["query_string"]
        then = quote(path + (query and b"?" + query), safe=string.punctuation)
        response = page(request, "login.html", 401, then=then, wrong=False)
    response.headers["www-authenticate"] = "Bearer"
    return response


@router.get("/login")
def logged_in() -> Response:
    """The guard shows the form, so whoever gets here needs none."""
    return RedirectResponse("/", 303)


@router.post("/login")
def log_in(request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/") -> Response:
    expected: Token | None = request.app.state.token
    if expected and not expected.matches(token.encode(errors="replace")):
        return page(request, "login.html", 401, then=then, wrong=True)
    response = RedirectResponse(then if _OWN_PATH.fullmatch(then) else "/", 303)
    if expected:
        cookie = expected.log_in()
        response.set_cookie(COOKIE, cookie, LOGIN_SECONDS, httponly=True, secure=request.scope["scheme"] == "https")
    return response


@router.post("/logout")
def log_out(request: Request) -> Response:
    if token := request.app.state.token:
        token.log_out(request.cookies.get(COOKIE, ""))
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE)
    return response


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
