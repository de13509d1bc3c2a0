"""Servers that speak OpenAI's chat completions: llama-server, vLLM, SGLang, LM Studio, MLX and hosted ones."""

import math
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, ClassVar

from toolsoak.servers.http_server import HttpServer
from toolsoak.servers.link import Link
from toolsoak.servers.names import is_release_of
from toolsoak.servers.openai_listing import Listed, find_listed, list_models
from toolsoak.servers.protocol import LOAD_SECONDS, FaultError, one_token_request
from toolsoak.servers.silent_cut import note_silent_cut
from toolsoak.settings import request_fields
from toolsoak.text import excerpt
from toolsoak.transcript import Fault, Identity, Offer, Reply
from toolsoak.wire.model import Message, Request
from toolsoak.wire.openai import write_request
from toolsoak.wire.openai_stream import OpenAIStream
from toolsoak.wire.stream import Stream
from toolsoak.wire.tool_names import with_valid_names
from toolsoak.wire.values import dig

# After this long without a request, a server that does not tell may have put its model away.
IDLE_SECONDS = 60
# The statuses of a server that has no listing.
NO_LISTING = (200, 400, 404, 405, 501)
# A template without tools is looked at again after this long, since the server may have got another.
TEMPLATE_SECONDS = 60
_TOOL = Offer(
    name="read_clock",
    description="Tell the time of day in a city, in hours and minutes.",
    parameters={
        "type": "object",
        "properties": {"city": {"type": "string", "description": "The name of the city."}},
        "required": ["city"],
    },
)
# No template can show that tool in fewer.
_FEWEST_TOKENS = 5
_BLAMES_THE_CAP = re.compile(r"max_\w*tokens|completion|output", re.IGNORECASE)


class OpenAICompatible(HttpServer):
    optional_fields: ClassVar = {
        "stream_options": "stream_options",
        "seed": "seed",
        "logprobs": "logprobs",
        "max_tokens": "max_completion_tokens",
    }

    def __init__(self, link: Link, path: str, backend: str) -> None:
        super().__init__(link, path, backend)
        self._listing: list[Listed] = []
        self._thinks: dict[str, bool] = {}
        self._used_at = 0.0
        self._counts_tools: set[str] = set()
        """The models for which the server's count of a prompt is known to include the tools."""
        self._templates: dict[str, tuple[bool, float]] = {}
        """Whether each model's template leaves the tools out, and until when that is believed."""
        if backend == "llama.cpp":
            link.headers["Connection"] = "close"  # It often drops a kept-alive connection right after a stream.
        if backend in ("openai", "mlx"):
            self.fresh_seconds = IDLE_SECONDS  # Its listing says little, and a hosted one is slow.

    async def models(self) -> list[str]:
        return [listed.identity.served_model for listed in await self._list() if listed.for_chat]

    async def serves(self, model: str) -> bool:
        await self._list()
        listed = self._find(model)
        if listed or self.backend == "llama.cpp":  # which answers under any name
            return bool(listed and (listed.for_chat or await self._answers_as(model)))
        return await self._answers_as(model)

    async def _answers_as(self, model: str) -> bool:
        try:
            await self._ping_while_loading(model)
        except FaultError as error:
            if error.fault.kind == "transient" or error.fault.status in (401, 403):
                raise
            return False
        return True

    async def listed(self) -> list[Identity]:
        return [listed.identity for listed in await self._list()]

    async def loaded(self) -> list[Identity]:
        return [listed.identity for listed in await self._list() if listed.in_memory]

    async def pull(self, model: str) -> None:
        message = f"Only Ollama can fetch a model. Add '{excerpt(model)}' to {self.url} yourself."
        raise FaultError(Fault(kind="permanent", message=message))

    async def chat(self, request: Request, reply: Reply) -> None:
        try:
            with with_valid_names(request, reply) as renamed:
                await super().chat(renamed, reply)
                if _overflows_by_our_cap(request, reply):
                    reply.end = reply.fault = None
                    await super().chat(replace(renamed, send_cap=False), reply)
                if self.backend in ("openai", "lmstudio"):  # the others refuse what does not fit
                    note_silent_cut(request, reply, tools_counted=request.model in self._counts_tools)
        finally:
            self._used_at = time.monotonic()

    async def _list(self) -> list[Listed]:
        try:
            self._listing = await list_models(self._link, self._path, self.backend)
        except FaultError as error:
            if self.backend != "openai" or error.fault.status not in NO_LISTING:
                raise
            self._listing = []
        return self._listing

    def _find(self, model: str) -> Listed | None:
        return find_listed(self._listing, model)

    async def _make_ready(self, model: str, context: int | None) -> Identity:
        await self._list()
        listed = self._find(model)
        if listed is None and self.backend == "llama.cpp":
            # It would answer with whichever model it has loaded.
            served = [listed.identity.served_model for listed in self._listing]
            raise self._missing(model, served, "Name one of those, or start the server with this one.")
        in_memory = listed.in_memory if listed else None
        if in_memory is None:
            in_memory = (
                bool(self._ready and self._ready[0] == model) and time.monotonic() - self._used_at < IDLE_SECONDS
            )
        if not in_memory:
            await self._bring_into_memory(model, listed, context)
            if listed and listed.in_memory is False:
                await self._list()
                listed = self._find(model)
        identity = listed.identity if listed else Identity(backend=self.backend, served_model=model)
        learned: dict[str, Any] = {"thinks": identity.thinks or self._thinks.get(model, False)}
        if listed and model in listed.instance_contexts:
            learned["context"] = listed.instance_contexts[model]
        if identity.supports_tools is None and await self._leaves_tools_out(model):
            learned["supports_tools"] = False
        return identity.model_copy(update=learned)

    async def _bring_into_memory(self, model: str, listed: Listed | None, context: int | None) -> None:
        """The context is the server's own: no request can change it."""
        reply = await self._ping_while_loading(model)
        # A model whose first token is no part of the answer is one that thinks.
        self._thinks.setdefault(model, bool(reply.thinking) or (reply.end != "stop" and not reply.text))
        self._used_at = time.monotonic()

    async def _ping_while_loading(self, model: str) -> Reply:
        return await self._ask_for_one_token(model, None, LOAD_SECONDS)

    async def _leaves_tools_out(self, model: str) -> bool:
        async def ask(request: Request) -> Reply:
            reply = await self._ask_outside_trial(request)
            if reply.fault and reply.fault.kind == "transient":
                raise FaultError(reply.fault)
            return reply

        left_out, until = self._templates.get(model, (False, 0))
        if time.monotonic() >= until:
            counted = await _tools_are_counted(ask, model)
            self._counts_tools |= {model} if counted else set()
            # A gateway may count the messages alone.
            left_out = counted is False and (self.backend != "openai" or not await _can_call(ask, model))
            self._templates[model] = left_out, time.monotonic() + TEMPLATE_SECONDS if left_out else math.inf
        return left_out

    async def _send(self, request: Request, reply: Reply) -> Stream:
        stream = await super()._send(request, reply)
        if stream.answered_by and self._is_another(stream.answered_by, request.model):
            message = f"{self.url} answered with '{excerpt(stream.answered_by)}' instead of '{excerpt(request.model)}'."
            fault = Fault(kind="permanent", message=f"{message} Load that model, or use the server's name for it.")
            reply.end, reply.fault, self._ready = "fault", fault, None
            reply.text, reply.calls = "", []  # Another model's words must not be graded.
        return stream

    def _is_another(self, answered: str, asked: str) -> bool:
        """A gateway may list a model under an alias, and answer under a real name that it does not list."""
        if is_release_of(answered, asked):
            return False
        wanted, got = self._find(asked), self._find(answered)
        return wanted is None or (got is not wanted and (got is not None or self.backend != "openai"))

    def _prepare(self, request: Request, reply: Reply) -> tuple[str, dict[str, Any], Stream]:
        settings, listed = request.settings, self._find(request.model)
        # An instance of LM Studio's has a name of its own, and a context of its own.
        as_typed = self.backend == "lmstudio" and listed is not None and request.model in listed.aliases
        body = write_request(request) | {
            "model": listed.identity.served_model if listed and not as_typed else request.model,
            "stream": True,
            "stream_options": {"include_usage": True},
            **({} if request.seed is None else {"seed": request.seed}),
            **request_fields(settings, self.backend),
        }
        if not request.send_cap:
            del body["max_tokens"]
        elif "max_tokens" in self._refused[request.model]:
            body["max_completion_tokens"] = body.pop("max_tokens")
        _fit_tool_choice(body, request)
        return f"{self._path}/chat/completions", body, OpenAIStream(request, reply, self.backend)


def _overflows_by_our_cap(request: Request, reply: Reply) -> bool:
    """vLLM and SGLang refuse a prompt that fits, if the longest reply that the cap allows would not."""
    if reply.fault is None or reply.fault.kind != "context_overflow" or reply.output_tokens:
        return False
    return "max_tokens" not in request.chosen and bool(_BLAMES_THE_CAP.search(reply.fault.message))


def _fit_tool_choice(body: dict[str, Any], request: Request) -> None:
    """A model that is forced to call after every result can never answer, unless a call is its answer."""
    choice = body.get("tool_choice")
    if not request.tools:
        body.pop("tool_choice", None)
        body.pop("parallel_tool_calls", None)
    elif choice in (None, "auto", "none"):
        return
    elif "tool_choice" not in request.options and request.messages[-1].role == "tool":  # a live agent decides itself
        del body["tool_choice"]
        body |= {"tool_choice": "required"} if any(tool.final for tool in request.tools) else {}
    elif dig(choice, str, "function", "name") not in [tool.name for tool in request.tools]:
        body["tool_choice"] = "required"  # also where the tool that it names was renamed


async def _tools_are_counted(ask: Callable[[Request], Awaitable[Reply]], model: str) -> bool | None:
    """vLLM and MLX answer even if a template has no tools, so this compares prompt tokens with and without one.

    None where the server's counts cannot tell.
    """
    plain = one_token_request(model, None)

    async def longer_than_plain(request: Request) -> bool | None:
        tokens = (await ask(request)).prompt_tokens
        return None if tokens is None or without is None else tokens >= without + _FEWEST_TOKENS

    without = (await ask(plain)).prompt_tokens
    counted = None if without is None else await longer_than_plain(replace(plain, tools=[_TOOL]))
    if counted is not False:
        return counted
    if not await longer_than_plain(replace(plain, messages=[Message("user", "ping " * 32)])):
        return None  # It gives one figure for every prompt.
    return False


async def _can_call(ask: Callable[[Request], Awaitable[Reply]], model: str) -> bool:
    plain = one_token_request(model, None)
    settings = plain.settings.model_copy(update={"max_tokens": 512, "max_bytes": 65_536})
    asked = [Message("user", "Use your tool to read the clock in Oslo.")]
    request = replace(plain, messages=asked, tools=[_TOOL], settings=settings)
    reply = await ask(request)
    return bool(reply.calls) or _TOOL.name in reply.text + reply.thinking
