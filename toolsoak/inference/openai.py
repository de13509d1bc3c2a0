"""Servers that speak OpenAI's chat completions: llama-server, vLLM, LM Studio, MLX and hosted ones."""

import time
from typing import Any, ClassVar

from toolsoak.inference.http_server import LOAD_SECONDS, HttpServer
from toolsoak.inference.link import Link
from toolsoak.inference.messages import conversation, replay_for_openai, tool_for_openai
from toolsoak.inference.names import canonical, is_release_of
from toolsoak.inference.openai_listing import Listed, list_models
from toolsoak.inference.openai_stream import OpenAIStream
from toolsoak.inference.protocol import FaultError, Request
from toolsoak.inference.stream import Stream
from toolsoak.text import excerpt
from toolsoak.transcript import Fault, Identity, Reply

# After this long without a request, a server that does not tell may have put its model away.
IDLE_SECONDS = 60


class OpenAICompatible(HttpServer):
    optional_fields: ClassVar = {
        "stream_options": "stream_options",
        "seed": "seed",
        "max_tokens": "max_completion_tokens",
    }

    def __init__(self, link: Link, path: str, backend: str) -> None:
        super().__init__(link, path, backend)
        self._listing: list[Listed] = []
        self._thinks: dict[str, bool] = {}
        self._used_at = 0.0
        if backend == "llama.cpp":
            link.headers["Connection"] = "close"  # It often drops a kept-alive connection right after a stream.
        if backend == "openai":
            self.fresh_seconds = IDLE_SECONDS  # Its listing says little, and a hosted one is slow.

    async def models(self) -> list[str]:
        return [listed.identity.served_model for listed in await self._list() if listed.for_chat]

    async def loaded(self) -> list[Identity]:
        return [listed.identity for listed in await self._list() if listed.in_memory]

    async def pull(self, model: str) -> None:
        message = f"Only Ollama can fetch a model. Add '{excerpt(model)}' to {self.url} yourself."
        raise FaultError(Fault(kind="permanent", message=message))

    async def chat(self, request: Request, reply: Reply) -> None:
        try:
            await super().chat(request, reply)
        finally:
            self._used_at = time.monotonic()

    async def _list(self) -> list[Listed]:
        self._listing = await list_models(self._link, self._path, self.backend)
        return self._listing

    def _find(self, model: str) -> Listed | None:
        return next((listed for listed in self._listing if canonical(model) in map(canonical, listed.names)), None)

    async def _make_ready(self, model: str, context: int) -> Identity:
        """The context is the server's own: no request can change it."""
        try:
            await self._list()
        except FaultError as error:
            if self.backend != "openai" or error.fault.status not in (200, 404, 405):
                raise
        listed = self._find(model)
        if listed is None and self.backend != "openai":
            # llama-server and LM Studio would answer with whichever model they have loaded.
            served = [listed.identity.served_model for listed in self._listing]
            raise self._missing(model, served, "Name one of those, or start the server with this one.")
        in_memory = listed.in_memory if listed else None
        if in_memory is None:
            in_memory = (
                bool(self._ready and self._ready[0] == model) and time.monotonic() - self._used_at < IDLE_SECONDS
            )
        if not in_memory:
            await self._warm_up(model)
            if listed and listed.in_memory is False:
                await self._list()
                listed = self._find(model)
        identity = listed.identity if listed else Identity(backend=self.backend, served_model=model)
        return identity.model_copy(update={"thinks": identity.thinks or self._thinks.get(model, False)})

    async def _warm_up(self, model: str) -> None:
        reply = (await self._ask_for_one_token(model, None, LOAD_SECONDS)).reply
        # A model whose first token is no part of the answer is one that thinks.
        self._thinks.setdefault(model, bool(reply.thinking) or (reply.end != "stop" and not reply.text))
        self._used_at = time.monotonic()

    async def _converse(self, request: Request, reply: Reply) -> Stream:
        stream = await super()._converse(request, reply)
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
        cap = "max_completion_tokens" if "max_tokens" in self._refused[request.model] else "max_tokens"
        own_name = listed.identity.served_model if listed and self.backend != "lmstudio" else request.model
        body = {
            "model": own_name,
            "messages": conversation(request, replay_for_openai),
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": settings.temperature,
            "seed": request.seed,
            cap: settings.max_tokens,
        }
        if request.tools:
            body["tools"] = [tool_for_openai(tool) for tool in request.tools]
        if settings.top_p is not None:
            body["top_p"] = settings.top_p
        if settings.think is not None and self.backend == "lmstudio":
            body["reasoning_effort"] = "medium" if settings.think else "none"
        elif settings.think is not None:
            body["chat_template_kwargs"] = {"enable_thinking": settings.think}
        return f"{self._path}/chat/completions", body, OpenAIStream(request, reply)
