"""What the agent loop needs from an inference server."""

from typing import Protocol

from toolsoak.errors import UnavailableError
from toolsoak.settings import Settings
from toolsoak.transcript import Fault, Identity, Reply
from toolsoak.wire.model import Message, Request

LOAD_SECONDS = 600


def one_token_request(model: str, context: int | None) -> Request:
    settings = Settings(temperature=None, max_tokens=1, max_bytes=4096, context=context, time_limit=1, max_turns=1)
    return Request(model, None, [Message("user", "ping")], [], settings, 0)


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

    async def default_models(self) -> list[str]:
        """Those to run when none is named."""

    async def serves(self, model: str) -> bool:
        """Whether it has a chat model of that name, which may be an alias or missing from its listing."""

    async def listed(self) -> list[Identity]:
        """What it tells of its models without loading one."""

    async def loaded(self) -> list[Identity]:
        """The models in memory now, where the server tells."""

    async def load(self, model: str, context: int | None) -> Identity:
        """Make the model ready, which is cheap when it already is. With None it gets the server's own context."""

    async def pull(self, model: str) -> None:
        """Fetch a missing model, where the server can."""

    async def chat(self, request: Request, reply: Reply) -> None:
        """Stream into `reply`, and set its `end`. A failure becomes `reply.fault` and is never raised.

        A `server_error` holds only if the server then answers a ping.
        Cancelling closes the connection and leaves in `reply` all that had come.
        """

    async def ping(self, model: str, context: int | None) -> None:
        """Return once the server has answered a one-token request."""

    async def aclose(self) -> None: ...
