"""What each kind of OpenAI-compatible server tells of its models."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from toolsoak.inference.documents import count, dig, entries
from toolsoak.inference.link import Link
from toolsoak.transcript import Identity

_QUANTIZATION = re.compile(r"(?<![a-z\d])(I?Q\d(_[a-z\d]{1,3})+|B?F16|F32|MXFP4|FP8|AWQ|GPTQ|\dbit)(?![a-z\d])", re.I)
_THINKING_TEMPLATE = re.compile(r"<think>|\[THINK\]|enable_thinking|<\|channel\|>")
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|(^|[-/])(tts|bge)(-|$)|dall-e|moderation", re.IGNORECASE)


@dataclass(frozen=True)
class Listed:
    identity: Identity
    aliases: list[str] = field(default_factory=list)
    in_memory: bool | None = None
    for_chat: bool = True

    @property
    def names(self) -> list[str]:
        return [self.identity.served_model, *self.aliases]


async def detect_backend(link: Link, root: str, listing: Any) -> str:
    owners = {dig(entry, str, "owned_by") for entry in entries(listing, "data")}
    if "llamacpp" in owners:
        return "llama.cpp"
    if "vllm" in owners:
        return "vllm"
    own_listing = entries(await link.optional_page(f"{root}/api/v1/models"), "models")
    return "lmstudio" if any("key" in entry for entry in own_listing) else "openai"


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
    file = (dig(props, str, "model_path") or name).rpartition("/")[2]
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
    )
    aliases = [alias for alias in dig(entry, list, "aliases") or [] if isinstance(alias, str)]
    aliases += [file, file.removesuffix(".gguf")]
    return Listed(identity, aliases, status in (None, "loaded") and not dig(props, bool, "is_sleeping"))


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
    aliases = [dig(instance, str, "id") or "" for instance in instances] + [dig(entry, str, "selected_variant") or ""]
    return Listed(identity, aliases, bool(instances), "embed" not in (dig(entry, str, "type") or ""))


def _from_plain(entry: dict[str, Any], backend: str, version: str | None) -> Listed:
    name = entry["id"]
    identity = Identity(
        backend=backend,
        server_version=version,
        served_model=name,
        quantization=_quantization(dig(entry, str, "root") or name),
        context=count(entry, "max_model_len") or count(entry, "context_length") or count(entry, "context_window"),
    )
    return Listed(identity, [], True if backend == "vllm" else None, not _NOT_FOR_CHAT.search(name))


def _quantization(file: str) -> str | None:
    return match[0] if (match := _QUANTIZATION.search(file)) else None


def _parameters(label: str) -> int | None:
    """From a label such as 270M or 26B-A4B."""
    match = re.match(r"(\d{1,4}(?:\.\d+)?)([MB])", label)
    return round(float(match[1]) * {"M": 1e6, "B": 1e9}[match[2]]) if match else None
