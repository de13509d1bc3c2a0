"""What the two protocols share: reading a reply, probing, and remembering that a model is ready."""

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from contextlib import suppress
from typing import Any, ClassVar

from toolsoak.inference.faults import MODEL_FAULTS
from toolsoak.inference.link import Link
from toolsoak.inference.names import canonical
from toolsoak.inference.protocol import FaultError, Request
from toolsoak.inference.stream import Stream
from toolsoak.settings import Settings
from toolsoak.text import excerpt
from toolsoak.transcript import Fault, Identity, Reply

LOAD_SECONDS = 600
PING_SECONDS = 180
# How long the rest of a stream may take once the reply is over.
TAIL_SECONDS = 1


class HttpServer(ABC):
    optional_fields: ClassVar[dict[str, str]]
    """Fields that a trial can do without, each with the word that a server's refusal of it holds."""
    fresh_seconds = 1.0
    """How long an identity is believed without asking again. Asking costs as much as a fast trial's own requests."""

    def __init__(self, link: Link, path: str, backend: str) -> None:
        self.url, self.backend = link.origin + path, backend
        self._link, self._path = link, path
        self._identities: dict[str, Identity] = {}
        self._refused: defaultdict[str, set[str]] = defaultdict(set)
        self._ready: tuple[str, int] | None = None
        self._checked_at = 0.0
        self._loading = asyncio.Lock()

    @abstractmethod
    async def _make_ready(self, model: str, context: int) -> Identity: ...

    @abstractmethod
    def _prepare(self, request: Request, reply: Reply) -> tuple[str, dict[str, Any], Stream]:
        """The path and the body to send, and the stream that reads the answer."""

    async def load(self, model: str, context: int) -> Identity:
        async with self._loading:
            if self._ready != (model, context) or time.monotonic() - self._checked_at >= self.fresh_seconds:
                try:
                    self._identities[model] = await self._make_ready(model, context)
                except BaseException:
                    self._ready = None
                    raise
                self._ready, self._checked_at = (model, context), time.monotonic()
            return self._identities[model]

    async def chat(self, request: Request, reply: Reply) -> None:
        identity = self._identities.get(request.model)
        if request.tools and identity and identity.supports_tools is False:
            # llama-server would answer all the same, with the tools left out.
            message = f"{request.model} does not support tools. The cause is the model's template, which has none."
            reply.end, reply.fault = "fault", Fault(kind="unsupported", message=message)
        else:
            await self._converse(request, reply)

    async def _converse(self, request: Request, reply: Reply) -> Stream:
        while True:
            path, body, stream = self._prepare(request, reply)
            body = {field: value for field, value in body.items() if field not in self._refused[request.model]}
            await self._read(path, body, stream)
            reply.fault = reply.fault and self._link.safe(reply.fault)
            if reply.fault is None or reply.fault.kind in MODEL_FAULTS:
                return stream
            refused = set() if stream.tokens else self._named_fields(reply.fault, request.model) & body.keys()
            if not refused:
                self._ready = None
                return stream
            self._refused[request.model] |= refused
            reply.end = reply.fault = None

    def _named_fields(self, fault: Fault, model: str) -> set[str]:
        if fault.kind == "context_overflow" or fault.status in (401, 403, 429, 503):
            return set()
        words = re.findall(r"\w+", fault.message.replace(model, " ").lower())
        return {field for field, word in self.optional_fields.items() if word in words}

    async def _read(self, path: str, body: dict[str, Any], stream: Stream) -> None:
        reply = stream.reply
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as tail, self._link.open(path, body) as chunks:
                    async for data in chunks:
                        tokens = stream.tokens
                        stream.feed(data)
                        # After a proper end, reading on keeps the connection for the next request.
                        if reply.end is not None and stream.finish_reason is None:
                            break
                        if stream.finish_reason is not None and (tail.when() is None or stream.tokens > tokens):
                            tail.reschedule(asyncio.get_running_loop().time() + TAIL_SECONDS)
            stream.close()
        except FaultError as error:
            if stream.finish_reason is None:
                stream.fail(error.fault)
            else:
                stream.finish()
        finally:
            stream.complete_reply()

    async def ping(self, model: str, context: int | None) -> None:
        await self._ask_for_one_token(model, context, PING_SECONDS)

    async def _ask_for_one_token(self, model: str, context: int | None, seconds: float) -> Stream:
        settings = Settings(
            temperature=1, max_tokens=1, max_bytes=4096, context=context, time_limit=seconds, max_turns=1
        )
        try:
            async with asyncio.timeout(seconds):
                stream = await self._converse(Request(model, None, ["ping"], [], settings, 0), Reply())
        except TimeoutError:
            message = f"{self.url} did not answer a one-token request within {seconds:g} s."
            raise FaultError(Fault(kind="transient", message=message)) from None
        fault = stream.reply.fault
        # Some hosted servers complain that one token is too few, which is an answer too.
        if fault and fault.kind not in MODEL_FAULTS and not re.search(r"max_\w*tokens", fault.message):
            raise FaultError(fault)
        return stream

    def _missing(self, model: str, served: list[str], fix: str) -> FaultError:
        has = excerpt(", ".join(map(canonical, served)), 300) or "no model"
        message = f"Model '{excerpt(model)}' not found on {self.url}, which has {has}. {fix}"
        return FaultError(Fault(kind="permanent", message=message, status=404))

    async def aclose(self) -> None:
        await self._link.aclose()
