"""What the two protocols share: reading a reply, doing without a refused field, and knowing that a model is ready."""

import asyncio
import logging
import re
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from toolsoak.servers.link import Link
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import FaultError, one_token_request
from toolsoak.settings import missing_on
from toolsoak.text import excerpt, printable
from toolsoak.transcript import Fault, Identity, Reply
from toolsoak.wire.faults import MODEL_FAULTS, how_to_raise_context, is_failed_load, of_plain_request
from toolsoak.wire.model import Message, Request
from toolsoak.wire.stream import Stream

log = logging.getLogger(__name__)

PING_SECONDS = 180
# How long the rest of a stream may take once the reply is over.
TAIL_SECONDS = 1
# How long a model that did not load is left alone. Each try takes long, and puts the other models out of memory.
FAILED_LOAD_SECONDS = 300
CALL_IDS = "call ids"
"""Not a field: the server's own ids, which a Mistral template refuses unless they have nine characters."""

_NO_SETTINGS = {"model", "messages", "tools", "stream", "options"}
_WANTS_NINE_CHARACTERS = re.compile(r"tool call id.*length (of )?9", re.IGNORECASE)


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
        self._ready: tuple[str, int | None] | None = None
        self._checked_at = 0.0
        self._loading = asyncio.Lock()
        self._failed_loads: dict[tuple[str, int | None], tuple[float, Fault]] = {}
        self._warned: set[str] = set()

    @abstractmethod
    async def models(self) -> list[str]: ...

    async def default_models(self) -> list[str]:
        return await self.models()

    @abstractmethod
    async def _make_ready(self, model: str, context: int | None) -> Identity: ...

    @abstractmethod
    def _prepare(self, request: Request, reply: Reply) -> tuple[str, dict[str, Any], Stream]:
        """The path and the body to send, and the stream that reads the answer."""

    async def load(self, model: str, context: int | None) -> Identity:
        async with self._loading:
            self._raise_failed_load(model, context)
            if self._ready != (model, context) or time.monotonic() - self._checked_at >= self.fresh_seconds:
                try:
                    self._identities[model] = await self._make_ready(model, context)
                except BaseException as error:
                    self._ready = None
                    if isinstance(error, FaultError) and is_failed_load(error.fault):
                        self._failed_loads[model, context] = time.monotonic() + FAILED_LOAD_SECONDS, error.fault
                    raise
                self._ready, self._checked_at = (model, context), time.monotonic()
                self._warn_of_small_context(self._identities[model], context)
            return self._identities[model]

    def _raise_failed_load(self, model: str, context: int | None) -> None:
        until, fault = self._failed_loads.get((model, context), (0, None))
        if fault and time.monotonic() < until:
            raise FaultError(fault)

    def _warn_of_small_context(self, identity: Identity, asked: int | None) -> None:
        if asked and (identity.context or asked) < asked:
            fix = "Its model takes no more." if self.backend == "ollama" else how_to_raise_context(self.backend)
            self._warn(
                f"{excerpt(identity.served_model, 200)} runs with a context of {identity.context:,} tokens, not "
                f"{asked:,}. {fix}"
            )

    def _warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning("Warning: %s", printable(warning))

    async def chat(self, request: Request, reply: Reply) -> None:
        if request.tools and (message := self._why_no_tools(request.model)):
            reply.end, reply.fault = "fault", Fault(kind="unsupported", message=message)
        elif missing := missing_on(self.backend, request.settings):
            # It would be ignored, and the results would pass for that setting's.
            reply.end, reply.fault = "fault", Fault(kind="permanent", message=f"Not sent, because {missing}.")
        else:
            await self._send(request, reply)

    def _why_no_tools(self, model: str) -> str | None:
        """Where the server would answer all the same."""
        if (identity := self._identities.get(model)) and identity.supports_tools is False:
            return f"{model} does not support tools. The cause is the model's template, which has none."
        return None

    async def _send(self, request: Request, reply: Reply) -> Stream:
        refused, dispensable = self._refused[request.model], _dispensable_fields(self.optional_fields, request)
        while True:
            if CALL_IDS in refused:
                request = replace(request, messages=_without_call_ids(request.messages))
            path, body, stream = self._prepare(request, reply)
            reply.left_out = sorted(
                field for field in refused & dispensable.keys() if body.get(field, False) is not False
            )
            body = {field: value for field, value in body.items() if field not in refused & dispensable.keys()}
            await self._read(path, body, stream)
            reply.fault = reply.fault and self._link.safe(reply.fault)
            if reply.fault is None or reply.fault.kind in MODEL_FAULTS:
                return stream
            sent = {field: word for field, word in dispensable.items() if field in body}
            newly_refused = _refused_fields(reply.fault, request.model, sent) - (refused - sent.keys())
            if stream.tokens or not newly_refused:
                self._ready, reply.fault = None, _name_refused_setting(reply.fault, request.model, body)
                return stream
            refused |= newly_refused
            for field in newly_refused - {"max_tokens"}:  # which only has another name there
                self._warn(
                    f"{self.url} refuses {field} for {excerpt(request.model, 200)}, so toolsoak leaves that out."
                )
            reply.end = reply.fault = None

    async def _read(self, path: str, body: dict[str, Any], stream: Stream) -> None:
        reply, started = stream.reply, time.monotonic()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as tail, self._link.open(path, body) as chunks:
                    async for data in chunks:
                        tokens = stream.tokens
                        stream.feed(data)
                        if stream.tokens and not tokens:
                            reply.first_token_seconds = time.monotonic() - started
                        if stream.request.on_progress:
                            await stream.request.on_progress()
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
            if stream.tokens and reply.first_token_seconds is None:  # the server did not stream
                reply.first_token_seconds = time.monotonic() - started
            stream.complete_reply()

    async def ping(self, model: str, context: int | None) -> None:
        self._raise_failed_load(model, context)
        await self._ask_for_one_token(model, context, PING_SECONDS)

    async def _ask_for_one_token(self, model: str, context: int | None, seconds: float) -> Reply:
        reply = await self._ask_outside_trial(one_token_request(model, context), seconds)
        fault = reply.fault
        # Some hosted servers complain that one token is too few, which is an answer too.
        if fault and fault.kind not in MODEL_FAULTS and not re.search(r"max_\w*tokens", fault.message):
            raise FaultError(of_plain_request(fault))
        return reply

    async def _ask_outside_trial(self, request: Request, seconds: float = PING_SECONDS) -> Reply:
        """A request of our own, which is no part of a trial."""
        try:
            async with asyncio.timeout(seconds):
                return (await self._send(request, Reply())).reply
        except TimeoutError:
            message = f"{self.url} did not answer a one-token request within {seconds:g} s."
            raise FaultError(Fault(kind="transient", message=message)) from None

    def _missing(self, model: str, served: list[str], fix: str) -> FaultError:
        has = excerpt(", ".join(map(canonical, served)), 300) or "no model"
        message = f"Model '{excerpt(model)}' not found on {self.url}, which has {has}. {fix}"
        return FaultError(Fault(kind="permanent", message=message, status=404))

    async def aclose(self) -> None:
        await self._link.aclose()


def _dispensable_fields(optional: Mapping[str, str], request: Request) -> dict[str, str]:
    """Those that nobody chose, each with the word that a refusal of it holds."""
    fields = {**optional, **({} if "temperature" in request.chosen else {"temperature": "temperature"})}
    chosen_options = dict(request.settings).get("options", {})
    return {field: word for field, word in fields.items() if field not in chosen_options}


def _refused_fields(fault: Fault, model: str, fields: Mapping[str, str]) -> set[str]:
    if fault.kind not in ("server_error", "unsupported", "permanent") or fault.status in (401, 403):
        return set()
    if _WANTS_NINE_CHARACTERS.search(fault.message):
        return {CALL_IDS}
    words = re.findall(r"\w+", fault.message.replace(model, " ").lower())
    return {field for field, word in fields.items() if word in words}


def _name_refused_setting(fault: Fault, model: str, body: Mapping[str, Any]) -> Fault:
    """A setting that somebody chose is never left out, so its refusal is `unsupported`."""
    if fault.kind != "server_error" or fault.status not in (400, 422):
        return fault
    settings = {field: field for field in body.keys() - _NO_SETTINGS}
    if not (named := sorted(_refused_fields(fault, model, settings) - {CALL_IDS})):
        return fault
    message = f"{fault.message.rstrip('.')}. The server refuses the setting {named[0]}."
    return fault.model_copy(update={"kind": "unsupported", "message": message})


def _without_call_ids(messages: list[Message]) -> list[Message]:
    return [
        replace(each, call_id=None, calls=tuple(call.model_copy(update={"id": None}) for call in each.calls))
        for each in messages
    ]
