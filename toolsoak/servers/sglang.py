"""SGLang, which offers tools to a model whether or not it was told how to read the calls."""

from typing import Any

from toolsoak.servers.link import Link
from toolsoak.servers.openai import OpenAICompatible
from toolsoak.transcript import Identity
from toolsoak.wire.values import dig


class SGLang(OpenAICompatible):
    fresh_seconds = 60

    def __init__(self, link: Link, path: str) -> None:
        super().__init__(link, path, "sglang")
        self._flags: dict[str, Any] = {}

    async def _make_ready(self, model: str, context: int | None) -> Identity:
        root = self._path.removesuffix("/v1")
        page = await self._link.optional_page(f"{root}/server_info")
        page = page or await self._link.optional_page(f"{root}/get_server_info")  # its name in older versions
        self._flags = dig(page, dict) or {}
        identity = await super()._make_ready(model, context)
        return identity.model_copy(update={"server_version": dig(page, str, "version")})

    def _why_no_tools(self, model: str) -> str | None:
        if self._flags.get("tool_call_parser", "not told"):
            return super()._why_no_tools(model)
        self._ready = None  # so that a restart is noticed at once
        return (
            "SGLang would deliver every call as text. The cause is the server's flags, not the model: "
            "restart it with --tool-call-parser NAME."
        )
