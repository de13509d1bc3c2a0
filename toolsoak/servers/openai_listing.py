"""What each kind of OpenAI-compatible server tells of its models."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from toolsoak.servers.link import Link
from toolsoak.servers.names import canonical
from toolsoak.settings import read_samplers
from toolsoak.transcript import Identity
from toolsoak.wire.values import count, dig, entries

_QUANTIZATION = re.compile(r"(?<![a-z\d])(I?Q\d(_[a-z\d]{1,3})+|B?F16|F32|MXFP4|FP8|AWQ|GPTQ|\dbit)(?![a-z\d])", re.I)
_THINKING_TEMPLATE = re.compile(r"<think>|\[THINK\]|enable_thinking|<\|channel\|>")
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|(^|[-/])(tts|bge)(-|$)|dall-e|moderation", re.IGNORECASE)
_NOT_FOR_CHAT_FLAGS = ("--embedding", "--embeddings", "--rerank", "--reranking")


@dataclass(frozen=True)
class Listed:
    identity: Identity
    aliases: list[str] = field(default_factory=list)
    in_memory: bool | None = None
    for_chat: bool = True
    source: str | None = None
    """The file or folder that it was read from."""
    max_context: int | None = None
    instance_contexts: dict[str, int | None] = field(default_factory=dict)


def find_listed(listing: list[Listed], model: str) -> Listed | None:
    """Exact ids first, then aliases, then a path or a short name that only one model has."""
    name = canonical(model)
    for matches in (
        [each for each in listing if name == canonical(each.identity.served_model)],
        [each for each in listing if name in map(canonical, each.aliases)],
    ):
        if matches:
            return matches[0]
    matches = [each for each in listing if _is_short_for(name, each)]
    return matches[0] if len(matches) == 1 else None


def _is_short_for(name: str, listed: Listed) -> bool:
    """A name may lack folders or a publisher at its start, and a file may be named by a longer path."""
    typed = "/" + name.removeprefix("./").strip("/").removesuffix(".gguf")
    for known in filter(None, (listed.identity.served_model, listed.source)):
        path = "/" + known.replace("\\", "/").removeprefix("./").strip("/").removesuffix(".gguf")
        if path.endswith(typed) or (known.endswith(".gguf") and typed.endswith(path)):
            return True
    return False


async def detect_backend(link: Link, root: str, listing: Any) -> str:
    owners = {dig(entry, str, "owned_by") for entry in entries(listing, "data")}
    if "llamacpp" in owners:
        return "llama.cpp"
    for backend in ("vllm", "sglang"):
        if backend in owners:
            return backend
    own_listing = entries(await link.optional_page(f"{root}/api/v1/models"), "models")
    if any("key" in entry for entry in own_listing):
        return "lmstudio"
    # MLX names no owner, and sends an empty page when there is no Hugging Face cache.
    if listing is not None and owners <= {None} and await link.optional_page(f"{root}/health") == {"status": "ok"}:
        return "mlx"
    return "openai"


async def list_models(link: Link, path: str, backend: str) -> list[Listed]:
    root = path.removesuffix("/v1")
    if backend == "lmstudio":
        return [_from_lmstudio(entry) for entry in entries(await link.page(f"{root}/api/v1/models"), "models")]
    listing = await link.page(f"{path}/models")
    served = [entry for entry in entries(listing, "data") or entries(listing) if dig(entry, str, "id")]
    if backend == "llama.cpp":
        return [await _from_llama(link, root, entry) for entry in served]
    version = dig(await link.optional_page(f"{root}/version"), str, "version") if backend == "vllm" else None
    return [_from_plain(entry, backend, version) for entry in served]


async def _from_llama(link: Link, root: str, entry: dict[str, Any]) -> Listed:
    # Only a router gives a status. Asking it about a model that is not loaded would load it.
    name, status = entry["id"], dig(entry, str, "status", "value")
    query = f"?model={quote(name, errors='replace')}" if status else ""
    props = await link.optional_page(f"{root}/props{query}") if status in (None, "loaded") else None
    source = dig(props, str, "model_path")
    file = (source or name).rpartition("/")[2]
    identity = Identity(
        backend="llama.cpp",
        server_version=dig(props, str, "build_info"),
        served_model=name,
        quantization=_quantization(file),
        parameters=count(entry, "meta", "n_params"),
        size_bytes=count(entry, "meta", "size"),
        context=count(props, "default_generation_settings", "n_ctx") or count(entry, "meta", "n_ctx"),
        supports_tools=dig(props, bool, "chat_template_caps", "supports_tools"),
        thinks=bool(_THINKING_TEMPLATE.search(dig(props, str, "chat_template") or "")),
        samplers=read_samplers(dig(props, dict, "default_generation_settings", "params") or {}),
    )
    aliases = [alias for alias in dig(entry, list, "aliases") or [] if isinstance(alias, str)]
    in_memory = status in (None, "loaded") and not dig(props, bool, "is_sleeping")
    flags = dig(entry, list, "status", "args") or []
    for_chat = not _NOT_FOR_CHAT.search(name) and not any(flag in _NOT_FOR_CHAT_FLAGS for flag in flags)
    return Listed(identity, aliases, in_memory, for_chat, source)


def _from_lmstudio(entry: dict[str, Any]) -> Listed:
    instances = entries(entry, "loaded_instances")
    identity = Identity(
        backend="lmstudio",
        served_model=dig(entry, str, "key") or "",
        quantization=dig(entry, str, "quantization", "name"),
        parameters=_parameters(dig(entry, str, "params_string") or ""),
        size_bytes=count(entry, "size_bytes"),
        context=count(instances[0], "config", "context_length") if instances else None,
        # It offers tools to the other models too, in a format of its own.
        supports_tools=dig(entry, bool, "capabilities", "trained_for_tool_use") or None,
        thinks=dig(entry, str, "capabilities", "reasoning", "default") not in (None, "off"),
    )
    contexts = {dig(each, str, "id") or "": count(each, "config", "context_length") for each in instances}
    return Listed(
        identity,
        aliases=[*contexts, dig(entry, str, "selected_variant") or ""],
        in_memory=bool(instances),
        for_chat="embed" not in (dig(entry, str, "type") or ""),
        max_context=count(entry, "max_context_length"),
        instance_contexts=contexts,
    )


def _from_plain(entry: dict[str, Any], backend: str, version: str | None) -> Listed:
    name = entry["id"]
    identity = Identity(
        backend=backend,
        server_version=version,
        served_model=name,
        quantization=_quantization(dig(entry, str, "root") or name),
        context=count(entry, "max_model_len") or count(entry, "context_length") or count(entry, "context_window"),
    )
    source = dig(entry, str, "root")
    return Listed(identity, [], True if backend in ("vllm", "sglang") else None, not _NOT_FOR_CHAT.search(name), source)


def _quantization(file: str) -> str | None:
    return match[0] if (match := _QUANTIZATION.search(file)) else None


def _parameters(label: str) -> int | None:
    """From a label such as 270M or 26B-A4B."""
    match = re.match(r"(\d{1,4}(?:\.\d+)?)([MB])", label)
    return round(float(match[1]) * {"M": 1e6, "B": 1e9}[match[2]]) if match else None
