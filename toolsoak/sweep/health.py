"""Keeping a failing server from turning the whole queue into infrastructure errors."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from toolsoak.inference.names import canonical
from toolsoak.inference.protocol import FaultError, Server
from toolsoak.transcript import Fault


@dataclass
class _Suspicion:
    context: int | None
    error: FaultError | None = None
    ask_at: float = 0.0
    asked: int = 0


class ServerHealth:
    """After an infrastructure error, a model gets no further trial until the server has answered for it."""

    def __init__(self, server: Server, rest: float) -> None:
        self._server, self._rest = server, rest
        self.suspects: dict[str, _Suspicion] = {}

    def suspect(self, model: str, context: int | None) -> None:
        self.suspects[model] = _Suspicion(context)

    def forget_suspects(self) -> None:
        """Let the next trial try its luck."""
        self.suspects.clear()

    async def lists(self, model: str) -> bool:
        try:
            return _among(model, await self._server.models())
        except FaultError:
            return False

    async def check(self, needed: Collection[str]) -> None:
        """Ask after the suspects that are still needed. Raises FaultError if the server as a whole is down."""
        self.suspects = {model: each for model, each in self.suspects.items() if model in needed}
        due = {model: each for model, each in self.suspects.items() if each.ask_at <= time.monotonic()}
        if not due:
            return
        listed = await self._server.models()
        for model, suspicion in due.items():
            suspicion.error = await self._ask(model, suspicion.context, listed)
            if suspicion.error is None:
                del self.suspects[model]
            elif suspicion.error.fault.status is None and _among(model, listed):
                raise suspicion.error  # it does not answer at all, so no other model would fare better
            else:
                # Ever more rarely, since asking for this model unloads the one that works.
                suspicion.ask_at = time.monotonic() + self._rest * 2.0**suspicion.asked
                suspicion.asked = min(suspicion.asked + 1, 7)

    def raise_if_ailing(self) -> None:
        """For a caller that has found nothing else to do."""
        for suspicion in self.suspects.values():
            if suspicion.error:
                # With no other model in use, asking costs nothing.
                suspicion.ask_at, suspicion.asked = min(suspicion.ask_at, time.monotonic() + self._rest), 0
                raise FaultError(suspicion.error.fault)

    async def _ask(self, model: str, context: int | None, listed: list[str]) -> FaultError | None:
        try:
            await self._server.ping(model, context)
        except FaultError as error:
            if not _among(model, listed):
                return FaultError(Fault(kind="permanent", message=f"{self._server.url} no longer has {model}."))
            # A lasting refusal, such as too little memory, is a result: its trials end with that reason.
            if error.fault.kind == "transient":
                message = f"{self._server.url} cannot run {model}: {error.fault.message}"
                return FaultError(error.fault.model_copy(update={"message": message}))
        return None


def _among(model: str, listed: list[str]) -> bool:
    return canonical(model) in map(canonical, listed)
