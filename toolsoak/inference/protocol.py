"""What the agent loop needs from an inference server."""

from dataclasses import dataclass
from typing import Protocol

from toolsoak.errors import UnavailableError
from toolsoak.settings import Settings
from toolsoak.transcript import Fault, Identity, Offer, Reply, Turn


@dataclass(frozen=True)
class Request:
    model: str
    system: str | None
    history: list[str | Turn]
    """The user's prompts and the model's earlier turns, in order."""
    tools: list[Offer]
    settings: Settings
    seed: int


class FaultError(UnavailableError):
    """A request outside a trial's conversation failed."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Server(Protocol):
    """Every method but `chat` raises FaultError, and bounds its own waiting."""

    @property
    def url(self) -> str:
        """Safe to show and to store."""

    @property
    def backend(self) -> str: ...

    async def models(self) -> list[str]:
        """The chat models that it can serve."""

    async def loaded(self) -> list[Identity]:
        """The models in memory now, where the server tells."""

    async def load(self, model: str, context: int) -> Identity:
        """Make the model ready, with this context or the model's own if smaller. Cheap when it already is."""

    async def pull(self, model: str) -> None:
        """Fetch a missing model, where the server can."""

    async def chat(self, request: Request, reply: Reply) -> None:
        """Stream into `reply`, and set its `end`. A failure becomes `reply.fault` and is never raised.

        Cancelling closes the connection and leaves in `reply` all that had come.
        """

    async def ping(self, model: str, context: int | None) -> None:
        """Return once the server has answered a one-token request."""

    async def aclose(self) -> None: ...
