"""LM Studio, which loads a model with the context that was asked for only through its own API."""

from toolsoak.servers.link import Link
from toolsoak.servers.openai import OpenAICompatible
from toolsoak.servers.openai_listing import Listed
from toolsoak.servers.protocol import LOAD_SECONDS, FaultError
from toolsoak.transcript import Identity
from toolsoak.wire.faults import is_failed_load
from toolsoak.wire.values import dig


class LMStudio(OpenAICompatible):
    def __init__(self, link: Link, path: str) -> None:
        super().__init__(link, path, "lmstudio")
        self._api = f"{path.removesuffix('/v1')}/api/v1/models"
        self._own_instance: str | None = None
        self._own_load: tuple[str, int | None] = "", None

    async def _make_ready(self, model: str, context: int | None) -> Identity:
        if self._own_load[0] == model and self._own_load[1] != context:
            await self._unload_own_instance()
        return await super()._make_ready(model, context)

    async def _bring_into_memory(self, model: str, listed: Listed | None, context: int | None) -> None:
        if listed is not None:
            await self._unload_own_instance()
            name = model if model in listed.aliases else listed.identity.served_model
            size = {"context_length": min(context, listed.max_context or context)} if context else {}
            body = {"model": name, **size}
            self._own_load = model, context
            try:
                self._own_instance = dig(
                    await self._link.page(f"{self._api}/load", body, LOAD_SECONDS), str, "instance_id"
                )
            except FaultError as error:
                # Without that page, the first request loads the model with LM Studio's own context.
                if is_failed_load(error.fault) or error.fault.status not in (200, 404, 405):
                    raise
        await super()._bring_into_memory(model, listed, context)

    async def _unload_own_instance(self) -> None:
        """LM Studio never puts away a model that was loaded by name, so a sweep would fill the memory."""
        if self._own_instance:
            await self._link.optional_page(f"{self._api}/unload", {"instance_id": self._own_instance})
            self._own_instance = None
