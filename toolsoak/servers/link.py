"""HTTP to one inference server, with its credentials kept out of every message."""

import asyncio
import base64
import ipaddress
import math
import socket
import time
import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache, partial
from typing import Any, cast

import httpx

from toolsoak.errors import InputError
from toolsoak.servers.protocol import FaultError
from toolsoak.text import excerpt, printable, redact
from toolsoak.transcript import Fault, FaultKind
from toolsoak.wire.faults import classify, of_plain_request, shorten
from toolsoak.wire.values import decode, dig, encode

PAGE_SECONDS = 20
MAX_PAGE_BYTES = 32 * 2**20
MAX_ERROR_BYTES = 2**20
MAX_RETRY_AFTER = 3600

# Only connecting is timed here: a server may send nothing for minutes while it loads or prefills.
_TIMEOUTS = {"timeout": {"connect": 10}}
_HUNG_UP = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)


def parse_url(text: str) -> httpx.URL:
    text = text.strip()
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text if "://" in text else f"http://{text}")
        if url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 < (url.port or 1) < 65_536:
            return url
    shown = excerpt(redact(text).rpartition("@")[2])
    raise InputError(f"'{shown}' is not a server's URL. Write it like http://localhost:11434.", "server")


def _is_local(url: httpx.URL) -> bool:
    try:
        address = ipaddress.ip_address(url.host)
    except ValueError:
        return f".{url.host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def server_key(text: str) -> str:
    """The same for the usual ways to write one server's address, and different for two hosts' own servers."""
    url = parse_url(text)
    host = socket.gethostname().lower() if _is_local(url) else url.host
    return f"{host}:{url.port or url.scheme}{url.path.rstrip('/').removesuffix('/v1')}"


def proxy_for(url: httpx.URL) -> str | None:
    """The environment's proxy, which never gets traffic that is meant for this machine."""
    if _is_local(url) or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def retry_after(headers: httpx.Headers) -> float | None:
    """The pause that a server asks for, in milliseconds, in seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError, OverflowError):
            date = parsedate_tz(headers[name])
            seconds = mktime_tz(date) - time.time() if date else float(headers[name]) * unit
            if math.isfinite(seconds) and seconds > 0:
                return min(seconds, MAX_RETRY_AFTER)
    return None


class Link:
    """Uses httpx's transport without its client, whose cookies, redirects and logging of URLs are all unwanted."""

    def __init__(self, url: httpx.URL, key: str | None = None) -> None:
        self.origin = f"{url.scheme}://{url.netloc.decode()}"
        self.headers = {"Content-Type": "application/json", "User-Agent": "toolsoak"}
        self._query, self._url_of = url.query.decode(), lru_cache(maxsize=64)(self._parse_path)
        secrets = [key, url.password or url.username, *(value for value in url.params.values() if len(value) > 11)]
        self._secrets = [secret for secret in secrets if secret]
        if key:
            self.headers["Authorization"] = f"Bearer {key}"
        elif url.userinfo:
            self._secrets.append(base64.b64encode(f"{url.username}:{url.password}".encode()).decode())
            self.headers["Authorization"] = f"Basic {self._secrets[-1]}"
        limits = httpx.Limits(max_connections=None, keepalive_expiry=4)
        try:
            # Loading certificates takes 25 ms, which plain HTTP can save.
            context = httpx.create_ssl_context(verify=url.scheme == "https")
            self._new_transport = partial(httpx.AsyncHTTPTransport, context, limits=limits, proxy=proxy_for(url))
            self._idle = [self._new_transport()]
            """One for each request at a time, since a pool looks through all its connections at every request."""
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise InputError(f"The proxy or certificate variables cannot be used: {redact(str(error))}") from None

    def safe(self, fault: Fault) -> Fault:
        """Shortening comes last, or it could leave half of a key behind."""
        message = fault.message
        for secret in self._secrets:
            # A placeholder such as "x" or "ollama" is no secret, and hiding it would garble the message.
            if len(secret) > 6 or not secret.isalpha():
                message = message.replace(secret, "***")
        return fault.model_copy(update={"message": shorten(printable(redact(shorten(message, 4_000))), 500)})

    @asynccontextmanager
    async def open(self, path: str, body: Any = None) -> AsyncIterator[AsyncIterator[bytes]]:
        """The bytes of a successful answer. Leaving before their end closes the connection."""
        transport = self._idle.pop() if self._idle else self._new_transport()
        try:
            response = await self._send(transport, path, body)
            # httpx's decoding costs time at every token, and a server seldom compresses what was not asked for.
            plain = "content-encoding" not in response.headers
            chunks = aiter(cast(httpx.AsyncByteStream, response.stream)) if plain else response.aiter_bytes()
            try:
                if not response.is_success:
                    error = (await _read(chunks, MAX_ERROR_BYTES)).decode(errors="replace")
                    if response.is_redirect:
                        error = f"{self.origin} redirects to {response.headers.get('location')}. Use that address."
                    fault, pause = classify(error, response.status_code), retry_after(response.headers)
                    if pause and (fault.kind in ("transient", "server_error")):
                        fault = fault.model_copy(update={"kind": "transient", "retry_after": pause})
                    raise FaultError(self.safe(fault))
                yield chunks
            finally:
                await response.aclose()
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            message = f"Cannot connect to {self.origin} ({str(error) or 'timed out'})."
            raise self._lost(f"{message} Start the inference server, or name another with --server.") from None
        except (httpx.RequestError, OSError) as error:
            message = f"The connection to {self.origin} broke: {str(error) or type(error).__name__}"
            raise self._lost(message, "server_error") from None
        finally:
            self._idle.append(transport)

    def _parse_path(self, path: str) -> httpx.URL:
        return httpx.URL(self.origin + path + (f"{'&' if '?' in path else '?'}{self._query}" if self._query else ""))

    async def _send(self, transport: httpx.AsyncHTTPTransport, path: str, body: Any) -> httpx.Response:
        method, content = ("GET", None) if body is None else ("POST", encode(body))
        url = self._url_of(path)
        events: list[str] = []

        async def trace(event: str, _: object) -> None:
            events.append(event)

        def request() -> httpx.Request:
            extensions = _TIMEOUTS | {"trace": trace}
            return httpx.Request(method, url, headers=self.headers, content=content, extensions=extensions)

        started = time.monotonic()
        try:
            return await transport.handle_async_request(request())
        except _HUNG_UP:
            # A kept-alive connection that the server had just closed fails at once, and nothing was generated.
            if time.monotonic() - started > 1 or "connection.connect_tcp.started" in events:
                raise
            # From now on a hang-up can only be the server's answer, which must not be hidden by sending again.
            self.headers["Connection"] = "close"
            return await transport.handle_async_request(request())

    async def page(self, path: str, body: Any = None, seconds: float = PAGE_SECONDS) -> Any:
        """A whole JSON answer, or None if it is not JSON."""
        try:
            async with asyncio.timeout(seconds), self.open(path, body) as chunks:
                document = decode(await _read(chunks, MAX_PAGE_BYTES))
        except TimeoutError:
            raise self._lost(f"{self.origin}{path} did not answer within {seconds:g} s.") from None
        except FaultError as error:
            raise FaultError(of_plain_request(error.fault)) from None
        if dig(document, str, "error") or dig(document, dict, "error"):
            raise FaultError(self.safe(of_plain_request(classify(document, 200))))
        return document

    async def optional_page(self, path: str, body: Any = None) -> Any:
        """None where this kind of server has no such page. LM Studio says so with a 200 and an error."""
        try:
            return await self.page(path, body)
        except FaultError as error:
            if error.fault.status in (None, 429, 502, 503, 504):
                raise
            return None

    def _lost(self, message: str, kind: FaultKind = "transient") -> FaultError:
        return FaultError(self.safe(Fault(kind=kind, message=message)))

    async def aclose(self) -> None:
        for transport in self._idle:
            await transport.aclose()


async def _read(chunks: AsyncIterator[bytes], limit: int) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)
