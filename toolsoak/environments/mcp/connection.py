"""One session with one tool server."""

import asyncio
import json
import logging
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Coroutine
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
from mcp import ClientSession, McpError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from toolsoak.environments.mcp.launch import Launch, install_hint
from toolsoak.inference.documents import encode
from toolsoak.inference.link import proxy_for
from toolsoak.inference.protocol import FaultError
from toolsoak.text import as_json, excerpt
from toolsoak.transcript import Fault, ToolResult

T = TypeVar("T")

START_SECONDS = 120
STOP_SECONDS = 1
PING_SECONDS = 5
MAX_RESULT_CHARACTERS = 200_000

# The SDK's code for a session that an HTTP server has forgotten is positive, unlike JSON-RPC's own.
_SESSION_LOST = (types.CONNECTION_CLOSED, 32600)

# These log whole URLs and messages, secrets included. What goes wrong reaches the user as a FaultError.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
logging.getLogger("httpx").setLevel(logging.WARNING)


class Connection:
    """The SDK's task groups live in a task of their own, where a trial's timeout and errors cannot tear them."""

    def __init__(self, name: str, launch: Launch) -> None:
        self.name, self.launch = name, launch
        self.at_rest = False
        """It has started, and has answered every call."""
        self.tools: list[types.Tool] = []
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
            await asyncio.wait_for(self._while_alive(self._session.send_ping()), PING_SECONDS)
            self.at_rest = True
        return self.at_rest

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        before, self.at_rest = self.at_rest, False
        result = await self._call(name, arguments)
        self.at_rest = before
        return result

    async def _call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            # A lone surrogate would break the SDK's writer, and with it the session.
            result = await self._while_alive(self._session.call_tool(name, json.loads(encode(arguments))))
        except FaultError:
            raise
        except Exception as error:
            if isinstance(error, McpError) and not _is_lost(error.error):
                return self._result(error.error.message, error=True)
            raise self._failure(error) from None
        parts = [_text_of(part) for part in result.content]
        if not parts and result.structuredContent is not None:
            parts = [as_json(result.structuredContent)]
        return self._result("\n".join(parts), error=result.isError)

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
        async with transport as streams, ClientSession(streams[0], streams[1]) as self._session:
            await self._session.initialize()
            page = await self._session.list_tools()
            self.tools += page.tools
            while page.nextCursor:
                page = await self._session.list_tools(params=types.PaginatedRequestParams(cursor=page.nextCursor))
                self.tools += page.tools
            self._started.set()
            await self._stop.wait()

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[tuple[Any, ...]]:
        folder, launch = Path(self._files.enter_context(tempfile.TemporaryDirectory(prefix="toolsoak-"))), self.launch
        lifeline, self._log = folder / "lifeline", folder / "stderr"
        os.mkfifo(lifeline)
        self._lifeline.callback(os.close, os.open(lifeline, os.O_RDWR))
        guard = ["-I", "-S", str(Path(__file__).with_name("guard.py")), str(lifeline)]
        command = str(launch.command)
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
    async def _over_http(self) -> AsyncIterator[tuple[Any, ...]]:
        url = httpx.URL(str(self.launch.url))
        transport, timeout = httpx.AsyncHTTPTransport(proxy=proxy_for(url)), httpx.Timeout(None, connect=10)
        async with (
            httpx.AsyncClient(transport=transport, headers=self.launch.headers, timeout=timeout) as client,
            streamable_http_client(str(url), http_client=client) as streams,
        ):
            yield streams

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

    def _result(self, text: str, error: bool) -> ToolResult:
        text = self.launch.without_secrets(text)
        if len(text) > MAX_RESULT_CHARACTERS:
            text = f"{text[:MAX_RESULT_CHARACTERS]}\n[cut at {MAX_RESULT_CHARACTERS:,} characters]"
        return ToolResult(content=text, error=error)

    def _failure(self, error: BaseException | None) -> FaultError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
        cause = f"HTTP {status}" if status else self._last_words() or str(error or "") or "the connection closed"
        started = self._started.is_set()
        passing = started or isinstance(error, httpx.TransportError | TimeoutError) or (status or 0) >= 500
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


def _is_lost(error: types.ErrorData) -> bool:
    """Servers use -32000 for their tools' errors too, so the SDK's own words must come with it."""
    return error.code in _SESSION_LOST and error.message in ("Connection closed", "Session terminated")


def _text_of(part: types.ContentBlock) -> str:
    if isinstance(part, types.TextContent):
        return part.text
    if isinstance(part, types.EmbeddedResource) and isinstance(part.resource, types.TextResourceContents):
        return part.resource.text
    return str(part.uri) if isinstance(part, types.ResourceLink) else f"[{part.type}]"
