"""From a URL, or from none, to a server that speaks the right protocol."""

import asyncio
import logging
import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from toolsoak.errors import InputError, UnavailableError
from toolsoak.servers.link import Link, parse_url
from toolsoak.servers.lmstudio import LMStudio
from toolsoak.servers.mlx import MLX
from toolsoak.servers.ollama import Ollama
from toolsoak.servers.openai import NO_LISTING, OpenAICompatible
from toolsoak.servers.openai_listing import detect_backend
from toolsoak.servers.protocol import LOAD_SECONDS, FaultError, Server
from toolsoak.servers.sglang import SGLang
from toolsoak.transcript import Fault
from toolsoak.wire.faults import is_loading
from toolsoak.wire.values import dig

log = logging.getLogger(__name__)

OLLAMA_PORT = 11434
# Ollama; llama-server and MLX; newer llama-server; LM Studio; vLLM.
USUAL_PORTS = (OLLAMA_PORT, 8080, 9931, 1234, 8000)
DISCOVERY_SECONDS = 5
KEY_VARIABLE = "TOOLSOAK_SERVER_KEY"

_PASTED_ENDPOINT = re.compile(r"(/chat/completions|/api/(chat|generate|tags)|(?<=/v1)/models)?/*$")


async def connect(url: str | None, patience: float = LOAD_SECONDS, key_variable: str | None = KEY_VARIABLE) -> Server:
    """None finds the server on this machine. One that is loading or asks for a pause gets `patience` seconds.

    Its key is in the environment variable `key_variable`. With None it gets no key.
    """
    give_up_at, warned = time.monotonic() + patience, False
    while True:
        try:
            return await _connect_now(url, key_variable)
        except FaultError as error:
            pause = error.fault.retry_after
            if pause is None or time.monotonic() + pause > give_up_at:
                raise
            if not warned:
                log.warning("Waiting for the server, which says: %s", error)
            warned = True
        await asyncio.sleep(pause)


async def _connect_now(url: str | None, key_variable: str | None) -> Server:
    if url is None:
        return await discover(local_candidates(os.environ))
    key = os.environ.get(key_variable, "").strip() or None if key_variable else None
    if key and not re.fullmatch(r"[ -~]+", key):
        raise InputError(f"{key_variable} holds a line break or a character outside ASCII. Copy the key again.")
    return await _open(url, key)


def local_candidates(environment: Mapping[str, str]) -> list[str]:
    """The usual ports, unless OLLAMA_HOST points elsewhere: then no other server may stand in for that one."""
    usual = [f"http://127.0.0.1:{port}" for port in USUAL_PORTS]
    host = environment.get("OLLAMA_HOST", "").strip().strip("\"'")
    named = _ollama_url(host) if host else usual[0]
    return usual if named.replace("//localhost", "//127.0.0.1") == usual[0] else [named]


def _ollama_url(host: str) -> str:
    if "://" not in host:
        address, slash, path = host.partition("/")
        if address.count(":") > 1 and "[" not in address:
            address = f"[{address}]"
        address = re.sub(r"^(?=:)", "127.0.0.1", address)
        host = f"http://{address}{'' if re.search(r':[^]]*$', address) else f':{OLLAMA_PORT}'}{slash}{path}"
    # An address to listen on everywhere is reached through loopback.
    return host.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]")


async def discover(candidates: Sequence[str]) -> Server:
    """The first candidate that is an inference server. The key is not sent, since any program may hold a port."""
    busy = ""
    for candidate in candidates:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(DISCOVERY_SECONDS):
                    return await _open(candidate, None)
        except InputError as error:
            raise InputError(f"Check OLLAMA_HOST. {error}") from None
        except FaultError as error:
            if is_loading(error.fault):
                raise  # No other server may stand in for it.
            if error.fault.status in (401, 403, 503):
                busy += f" {parse_url(candidate).netloc.decode()} says: {error}"
    tried = ", ".join(parse_url(candidate).netloc.decode() for candidate in candidates)
    raise UnavailableError(
        f"No inference server found at {tried}.{busy} Start one (`ollama serve`), name one with --server URL, "
        "or try `toolsoak demo`."
    )


async def _open(text: str, key: str | None) -> Server:
    url = parse_url(text)
    path = _PASTED_ENDPOINT.sub("", url.raw_path.decode().partition("?")[0], count=1)
    link = Link(url, key)
    try:
        return await _detect(link, path)
    except BaseException:
        await link.aclose()
        raise


async def _detect(link: Link, path: str) -> Server:
    explicit = bool(re.search(r"/v\d\w*(/openai)?$", path))
    version = None if explicit else dig(await link.optional_page(f"{path}/api/version"), str, "version")
    if version:
        return Ollama(link, path)
    for base in [path] if explicit else [f"{path}/v1", path]:
        try:
            listing = await link.page(f"{base}/models") or {}
        except FaultError as error:
            if error.fault.status not in NO_LISTING:
                raise
            if not explicit:
                continue
            listing = None
        backend = await detect_backend(link, base.removesuffix("/v1"), listing)
        if backend == "lmstudio":
            return LMStudio(link, base)
        if backend == "mlx":
            return MLX(link, base)
        if backend == "sglang":
            return SGLang(link, base)
        if explicit or dig(listing, list, "data") is not None:
            return OpenAICompatible(link, base, backend)
    message = f"{link.origin}{path} answers, but neither as Ollama nor as an OpenAI-compatible server."
    message += " Check --server. A server that lists no models needs its whole URL, which mostly ends in /v1."
    raise FaultError(Fault(kind="permanent", message=message))
