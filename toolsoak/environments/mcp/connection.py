"""One session with one tool server."""

import asyncio
import json
import logging
import os
import re
import sys
import tempfile
from collections.abc import AsyncIterator, Coroutine
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
import httpx2
from mcp import Client, ConnectionClosedError, MCPError, SessionNotFoundError, StdioServerParameters, types
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types.version import KNOWN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from toolsoak.environments.mcp.launch import Launch, install_hint, refusal
from toolsoak.environments.mcp.results import as_result, text_of
from toolsoak.environments.secrets import Secrets
from toolsoak.servers.link import proxy_for
from toolsoak.servers.protocol import FaultError
from toolsoak.text import excerpt
from toolsoak.transcript import Fault, ToolResult
from toolsoak.wire.values import dig, encode

T = TypeVar("T")

START_SECONDS = 120
STOP_SECONDS = 1
PING_SECONDS = 5

# The SDK turns an HTTP failure into a JSON-RPC error of its own, which only its words tell from a tool's.
_HTTP_FAILURE = re.compile("Server returned an error response$|Not Found$|Unexpected content type|Redirect to ")

# These log whole URLs and messages, secrets included. What goes wrong reaches the user as a FaultError.
for _logger in ("mcp", "client", "httpx2"):
    logging.getLogger(_logger).setLevel(logging.CRITICAL)


class Connection:
    """The SDK's task groups live in a task of their own, where a trial's timeout and errors cannot tear them."""

    def __init__(self, name: str, launch: Launch) -> None:
        self.name, self.launch = name, launch
        self.at_rest = False
        """It has started, and has answered every call."""
        self.tools: list[types.Tool] = []
        self.instructions = ""
        """What the server wants a model to know of its tools."""
        self._status: int | None = None
        """Of the latest request over HTTP, if it failed."""
        self._started, self._stop = asyncio.Event(), asyncio.Event()
        self._files, self._lifeline = ExitStack(), ExitStack()
        self._log: Path | None = None

    async def start(self) -> None:
        self._task = asyncio.create_task(self._hold_session())
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._while_alive(self._started.wait())
        except TimeoutError:
            raise self._failure(TimeoutError(f"no answer within {START_SECONDS} s")) from None
        self.at_rest = True

    async def answers(self) -> bool:
        """Whether a server that was kept for another trial is still there."""
        self.at_rest = False
        with suppress(Exception):
            await asyncio.wait_for(self._while_alive(self._client.list_tools()), PING_SECONDS)
            self.at_rest = True
        return self.at_rest

    async def call(self, name: str, arguments: dict[str, Any], secrets: Secrets) -> ToolResult:
        before, self.at_rest = self.at_rest, False
        result = await self._call(name, arguments, secrets)
        self.at_rest = before
        return result

    async def _call(self, name: str, arguments: dict[str, Any], secrets: Secrets) -> ToolResult:
        try:
            # A lone surrogate would break the SDK's writer, and with it the session.
            result = await self._while_alive(self._client.call_tool(name, json.loads(encode(arguments))))
        except FaultError:
            raise
        except Exception as error:
            if isinstance(error, MCPError) and not self._is_lost(error):
                return as_result(error.message, True, secrets)
            if flaw := _flaw_in_result(error):
                # The tool has run, so another attempt would repeat its effect and get the same answer.
                what = f"ran {excerpt(secrets.hide_in_name(name))}, whose result {secrets.hide(flaw)}"
                raise refusal(f"MCP server '{self.name}' {excerpt(what, 400)}") from None
            raise self._failure(error) from None
        return as_result(text_of(result), result.is_error, secrets)

    async def aclose(self) -> None:
        self._stop.set()
        try:
            await asyncio.wait([self._task], timeout=STOP_SECONDS if self._started.is_set() else 0)
        finally:
            self._lifeline.close()
            with self._files:
                await asyncio.wait([self._task], timeout=STOP_SECONDS)
                self._task.cancel()
                await asyncio.gather(self._task, return_exceptions=True)

    async def _hold_session(self) -> None:
        transport = self._over_http() if self.launch.url else self._over_stdio()
        async with Client(transport, cache=None) as self._client:
            self.instructions = self._client.instructions or ""
            await self._list_tools()
            self._started.set()
            await self._stop.wait()

    async def _list_tools(self) -> None:
        page, followed = await self._client.list_tools(), set[str | None]([None])
        self.tools += page.tools
        # An empty cursor is a cursor. Some servers mean the end by it, and then refuse it or start again.
        while (cursor := page.next_cursor) not in followed:
            followed.add(cursor)
            try:
                page = await self._client.list_tools(cursor=cursor)
            except MCPError as error:
                if cursor or self._is_lost(error):
                    raise
            else:
                self.tools += [tool for tool in page.tools if tool not in self.tools]

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[tuple[Any, Any]]:
        folder, launch = Path(self._files.enter_context(tempfile.TemporaryDirectory(prefix="toolsoak-"))), self.launch
        lifeline, self._log = folder / "lifeline", folder / "stderr"
        os.mkfifo(lifeline)
        self._lifeline.callback(os.close, os.open(lifeline, os.O_RDWR))
        guard = ["-I", "-S", str(Path(__file__).with_name("guard.py")), str(lifeline)]
        command = str(launch.command)
        if inherited := [name for name in launch.unset if name in DEFAULT_INHERITED_ENV_VARS]:
            guard += ["/usr/bin/env", *(word for name in inherited for word in ("-u", name))]
        server = StdioServerParameters(
            command=sys.executable,
            args=[*guard, str(Path(command).expanduser()) if command.startswith("~/") else command, *launch.args],
            env=launch.env,
            cwd=launch.cwd and Path(launch.cwd).expanduser(),
            encoding_error_handler="replace",
        )
        with self._log.open("w") as log:
            async with stdio_client(server, log) as streams:
                yield streams

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[tuple[Any, Any]]:
        url = str(self.launch.url)
        client = httpx2.AsyncClient(
            transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(httpx.URL(url))),
            headers=self.launch.headers,
            timeout=httpx2.Timeout(None, connect=10),
            event_hooks={"response": [self._note_status]},
        )
        async with client, streamable_http_client(url, http_client=client) as streams:
            yield streams

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = None if response.is_success else response.status_code

    def _is_lost(self, error: MCPError) -> bool:
        if isinstance(error, ConnectionClosedError | SessionNotFoundError):
            return True
        return bool(self.launch.url and _HTTP_FAILURE.match(error.message))

    async def _while_alive(self, work: Coroutine[Any, Any, T]) -> T:
        """The SDK leaves a request waiting for ever when its transport fails."""
        task = asyncio.create_task(work)
        try:
            await asyncio.wait([task, self._task], return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            raise self._failure(None if self._task.cancelled() else self._task.exception())
        finally:
            task.cancel()

    def _failure(self, error: BaseException | None) -> FaultError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ConnectionClosedError) and error.__cause__:
            error = error.__cause__
        if versions := _versions_refused(error):
            return refusal(f"MCP server '{self.name}' {excerpt(self.launch.secrets().hide(versions), 400)}")
        status = self._status
        cause = f"HTTP {status}" if status else self._last_words() or _describe(error) or "the connection closed"
        started = self._started.is_set()
        passing = started or isinstance(error, httpx2.TransportError | TimeoutError) or (status or 0) >= 500
        what = "failed during the trial" if started else "did not start"
        message = f"MCP server '{self.name}' {what}: {excerpt(self.launch.without_settings(cause), 400)}"
        if "cannot be run" in cause:
            message += install_hint(self.name)
        return FaultError(Fault(kind="transient" if passing else "permanent", message=message, status=status))

    def _last_words(self) -> str:
        if self._log is None or not self._log.exists():
            return ""
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - 65_536))
            return " ".join(log.read().decode(errors="replace").splitlines()[-2:])


def _versions_refused(error: BaseException | None) -> str | None:
    """The end of a sentence, if the server and the SDK share no version of the protocol."""
    if isinstance(error, MCPError) and error.code == types.UNSUPPORTED_PROTOCOL_VERSION:
        theirs = ", ".join(map(str, dig(error.data, list, "supported") or ["another one"]))
    elif isinstance(error, RuntimeError) and str(error).startswith("Unsupported protocol version"):
        theirs = str(error).rpartition(": ")[2]
    else:
        return None
    ours = ", ".join(KNOWN_PROTOCOL_VERSIONS)
    return f"refused the protocol version. It speaks {theirs}, and toolsoak speaks {ours}. Upgrade the older of them."


def _flaw_in_result(error: Exception) -> str | None:
    """The SDK checks a result after it has come, and has no error of its own for that."""
    if isinstance(error, ValidationError):
        return f"is not valid MCP: {_describe(error)}"
    if isinstance(error, RuntimeError) and re.search("structured content|Invalid schema for tool", str(error)):
        return f"does not fit the tool's outputSchema: {str(error).splitlines()[0]}"
    return None


def _describe(error: BaseException | None) -> str:
    """Pydantic's own text quotes both ends of a value, and half a secret cannot be recognised."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return str(error or "")
