"""mlx_lm.server, whose listing is the Hugging Face cache and says nothing of what it serves."""

from dataclasses import replace

from toolsoak.servers.link import Link
from toolsoak.servers.openai import OpenAICompatible
from toolsoak.servers.openai_listing import Listed
from toolsoak.servers.protocol import FaultError
from toolsoak.text import excerpt
from toolsoak.transcript import Identity

DEFAULT_MODEL = "default_model"
"""The only name under which it applies --adapter-path."""


class MLX(OpenAICompatible):
    def __init__(self, link: Link, path: str) -> None:
        super().__init__(link, path, "mlx")

    async def _list(self) -> list[Listed]:
        cached = await super()._list()
        default = Listed(Identity(backend=self.backend, served_model=DEFAULT_MODEL))
        # Whatever folder it was started with comes last, as an absolute path.
        if cached and cached[-1].identity.served_model.startswith("/"):
            default = replace(default, identity=cached[-1].identity.model_copy(update={"served_model": DEFAULT_MODEL}))
        self._listing = [default, *cached]
        return self._listing

    async def default_models(self) -> list[str]:
        try:
            await self._ping_while_loading(DEFAULT_MODEL)
        except FaultError as error:
            if error.fault.status != 404:
                raise
            return (await self.models())[1:]  # It was started without --model.
        return [DEFAULT_MODEL]

    async def _make_ready(self, model: str, context: int | None) -> Identity:
        if model != DEFAULT_MODEL:
            self._warn(
                f"MLX applies --adapter-path only to the name {DEFAULT_MODEL}, so '{excerpt(model, 200)}' runs without "
                f"an adapter. Use -m {DEFAULT_MODEL} for the model that the server was started with."
            )
        # It does not tell its --temp. Unless that is given it is greedy, and repetitions then prove nothing.
        return (await super()._make_ready(model, context)).model_copy(update={"samplers": {"temperature": 0}})
