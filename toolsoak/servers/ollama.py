"""Ollama, through its own API: its /v1 hides errors and ignores the context."""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from toolsoak.servers.http_server import HttpServer
from toolsoak.servers.link import Link
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import LOAD_SECONDS, FaultError
from toolsoak.settings import read_samplers, request_fields
from toolsoak.transcript import Identity, Reply
from toolsoak.wire.model import Request
from toolsoak.wire.ollama import KEEP_CONTEXT, OllamaStream, write_request
from toolsoak.wire.stream import Stream
from toolsoak.wire.values import count, decode, dig, encode, entries

PULL_SECONDS = 4 * 3600
_OWN_TEMPERATURE = 0.8
# How Ollama 0.30 reports a call that was cut off, where the template comes from the GGUF file.
_CUT_CALL = re.compile(r"returned invalid tool call arguments.*unexpected end of JSON input")
_DEFAULT_REGISTRY = re.compile(r"^(registry\.ollama\.ai/)?(library/)?")

Entry = dict[str, Any]


@dataclass(frozen=True)
class _Details:
    """What /api/show says of one digest."""

    capabilities: list[Any] | None
    parameters: int | None
    context: int | None
    weights: str | None
    samplers: dict[str, float]


@dataclass(frozen=True)
class _Load:
    digest: str | None
    asked: int | None
    granted: int | None


class Ollama(HttpServer):
    optional_fields: ClassVar = {"logprobs": "logprobs"}

    def __init__(self, link: Link, path: str) -> None:
        super().__init__(link, path, "ollama")
        self._details: dict[tuple[str, str | None], _Details] = {}
        self._loads: dict[str, _Load] = {}

    async def models(self) -> list[str]:
        can = {_name(entry): (await self._show(entry)).capabilities for entry in await self._installed()}
        return [name for name, capabilities in can.items() if capabilities is None or "completion" in capabilities]

    async def serves(self, model: str) -> bool:
        return _short_name(model) in map(_short_name, await self.models())

    async def listed(self) -> list[Identity]:
        return [_identity(None, entry, await self._show(entry), None) for entry in await self._installed()]

    async def loaded(self) -> list[Identity]:
        version, installed = await self._version(), await self._installed()
        pairs = [(_named(installed, _name(entry)) or entry, entry) for entry in await self._running()]
        return [_identity(version, entry, await self._show(entry), running) for entry, running in pairs]

    async def pull(self, model: str) -> None:
        await self._link.page(f"{self._path}/api/pull", {"model": model, "stream": False}, PULL_SECONDS)

    async def _make_ready(self, model: str, context: int | None) -> Identity:
        version, installed = await self._version(), await self._installed()
        entry = _named(installed, model)
        if entry is None:
            raise self._missing(model, [_name(entry) for entry in installed], "Fetch it with `ollama pull`.")
        details = await self._show(entry)
        if entry.get("remote_host"):
            return _identity(version, entry, details, None).model_copy(update={"context": details.context})
        digest, asked = dig(entry, str, "digest"), context and min(context, details.context or context)
        running = await self._runner(model, details)
        if running is None or self._loads.get(model) != _Load(digest, asked, count(running, "context_length")):
            options = {"num_ctx": asked} if asked else {}
            body = {"model": model, "messages": [], "stream": False, "options": options, **KEEP_CONTEXT}
            await self._link.page(f"{self._path}/api/chat", body, LOAD_SECONDS)
            running = await self._runner(model, details)
            self._loads[model] = _Load(digest, asked, count(running, "context_length"))
        return _identity(version, entry, details, running, asked)

    async def chat(self, request: Request, reply: Reply) -> None:
        await super().chat(request, reply)
        if reply.fault and _CUT_CALL.search(reply.fault.message):
            reply.end, reply.fault, reply.writing = "tokens", None, "tool_call"
            if not request.send_cap or await self._context_ends_before_cap(request):
                reply.end = "context"

    async def _context_ends_before_cap(self, request: Request) -> bool:
        """The error comes without usage, so the prompt is counted by sending it again for one token."""
        settings = request.settings
        again = replace(request, settings=settings.model_copy(update={"max_tokens": 1}), on_progress=None)
        most_tokens = len(encode(self._prepare(again, Reply())[1]))
        if settings.context is None or most_tokens + settings.max_tokens <= settings.context:
            return False
        prompt_tokens = (await self._send(again, Reply())).reply.prompt_tokens or 0
        return prompt_tokens + settings.max_tokens > settings.context

    def _prepare(self, request: Request, reply: Reply) -> tuple[str, dict[str, Any], Stream]:
        settings = request.settings
        # Any other num_ctx than the one that it was loaded with makes Ollama load the model again.
        if (load := self._loads.get(request.model)) and settings.context in (None, load.granted):
            settings = settings.model_copy(update={"context": load.asked})
        body = write_request(request)
        fields = request_fields(settings, self.backend)
        options = body["options"] | fields["options"] | ({} if request.seed is None else {"seed": request.seed})
        if not request.send_cap:
            del options["num_predict"]
        body |= {"stream": True, **fields, "options": options, **KEEP_CONTEXT}
        return f"{self._path}/api/chat", body, OllamaStream(request, reply)

    async def _version(self) -> str | None:
        return dig(await self._link.page(f"{self._path}/api/version"), str, "version")

    async def _installed(self) -> list[Entry]:
        return entries(await self._link.page(f"{self._path}/api/tags"), "models")

    async def _running(self) -> list[Entry]:
        return entries(await self._link.optional_page(f"{self._path}/api/ps"), "models")

    async def _runner(self, model: str, details: _Details) -> Entry | None:
        """Models made from the same weights share one runner, which goes by the name that started it."""
        running = await self._running()
        if (entry := _named(running, model)) or details.weights is None:
            return entry
        twins = [entry for entry in running if (await self._show(entry)).weights == details.weights]
        return twins[0] if twins else None

    async def _show(self, entry: Entry) -> _Details:
        key = _name(entry), dig(entry, str, "digest")
        if key not in self._details:
            try:
                shown = await self._link.page(f"{self._path}/api/show", {"model": entry.get("name")})
            except FaultError as error:
                if error.fault.status is None:
                    raise
                return _Details(None, None, None, None, {})  # One broken or deleted model must not hide the others.
            architecture = dig(shown, str, "model_info", "general.architecture")
            weights = re.search(r"^FROM (.+)", dig(shown, str, "modelfile") or "", re.MULTILINE)
            self._details[key] = _Details(
                capabilities=dig(shown, list, "capabilities"),
                parameters=count(shown, "model_info", "general.parameter_count"),
                context=count(shown, "model_info", f"{architecture}.context_length"),
                weights=weights[1] if weights else None,
                samplers=_samplers(dig(shown, str, "parameters") or ""),
            )
        return self._details[key]


def _samplers(parameters: str) -> dict[str, float]:
    """From the Modelfile's, a name and a value on each line."""
    given = {name: decode(value) for name, value in re.findall(r"^(\w+) +(\S+)$", parameters, re.MULTILINE)}
    return {"temperature": _OWN_TEMPERATURE} | read_samplers(given)


def _name(entry: Entry) -> str:
    return canonical(dig(entry, str, "name") or dig(entry, str, "model") or "")


def _named(listed: list[Entry], model: str) -> Entry | None:
    return next((entry for entry in listed if _short_name(_name(entry)) == _short_name(model)), None)


def _short_name(model: str) -> str:
    return _DEFAULT_REGISTRY.sub("", canonical(model.lower()))


def _identity(
    version: str | None, entry: Entry, details: _Details, running: Entry | None, asked: int | None = None
) -> Identity:
    return Identity(
        backend="ollama",
        server_version=version,
        served_model=_name(entry),
        model_digest=dig(entry, str, "digest"),
        quantization=dig(entry, str, "details", "quantization_level") or None,
        parameters=details.parameters,
        size_bytes=None if entry.get("remote_host") else count(entry, "size"),
        memory_bytes=count(running, "size"),
        vram_bytes=count(running, "size_vram"),
        context=count(running, "context_length") or asked,
        supports_tools=None if details.capabilities is None else "tools" in details.capabilities,
        thinks="thinking" in (details.capabilities or []),
        remote_host=dig(entry, str, "remote_host") or None,
        samplers={} if entry.get("remote_host") else details.samplers,
    )
