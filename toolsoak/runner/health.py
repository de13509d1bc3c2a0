"""Keeping a failing server from turning the whole queue into infrastructure errors."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass

from toolsoak.servers.protocol import LOAD_SECONDS, FaultError, Server
from toolsoak.transcript import Fault

log = logging.getLogger(__name__)

# A shorter pause passes unnoticed.
_LONG_PAUSE_SECONDS = 5


@dataclass
class _Suspicion:
    context: int | None
    since: float
    error: FaultError | None = None
    ask_at: float = 0.0
    asked: int = 0


class ServerHealth:
    """After an infrastructure error, a model gets no further trial until the server has answered for it."""

    def __init__(self, server: Server, rest: float) -> None:
        self._server, self._rest = server, rest
        self.suspects: dict[str, _Suspicion] = {}
        self._paused_until = 0.0

    def suspect(self, model: str, context: int | None) -> None:
        self.suspects[model] = _Suspicion(context, time.monotonic())

    def forget_suspects(self) -> None:
        """Let the next trial try its luck."""
        self.suspects.clear()

    def pause(self, seconds: float) -> None:
        """The server has asked to be left alone for this long."""
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        if seconds >= _LONG_PAUSE_SECONDS:
            log.warning("Waiting %.0f s, as %s asks.", seconds, self._server.url)

    @property
    def paused(self) -> bool:
        return time.monotonic() < self._paused_until

    @property
    def check_is_due(self) -> bool:
        return any(each.ask_at <= time.monotonic() for each in self.suspects.values())

    async def serves(self, model: str) -> bool:
        try:
            return await self._server.serves(model)
        except FaultError:
            return False

    async def check(self, needed: Collection[str]) -> None:
        """Ask after the suspects that are still needed. Raises FaultError if the server as a whole is down."""
        self.suspects = {model: each for model, each in self.suspects.items() if model in needed}
        for model, suspicion in list(self.suspects.items()):
            try:
                if suspicion.ask_at <= time.monotonic():
                    await self._check(model, suspicion)
            except FaultError as error:
                self.pause(error.fault.retry_after or 0)
                if not self.paused or time.monotonic() - suspicion.since > LOAD_SECONDS:
                    raise
                return

    async def _check(self, model: str, suspicion: _Suspicion) -> None:
        if await self._server.serves(model):
            suspicion.error = await self._ping(model, suspicion.context)
        else:
            suspicion.error = FaultError(Fault(kind="permanent", message=f"{self._server.url} no longer has {model}."))
        if suspicion.error is None:
            del self.suspects[model]
        else:
            # Ever more rarely, since asking for this model unloads the one that works.
            suspicion.ask_at = time.monotonic() + self._rest * 2.0**suspicion.asked
            suspicion.asked = min(suspicion.asked + 1, 7)

    def raise_if_failing(self) -> None:
        """For a caller that has found nothing else to do."""
        for suspicion in self.suspects.values():
            if suspicion.error:
                # With no other model in use, asking costs nothing.
                suspicion.ask_at, suspicion.asked = min(suspicion.ask_at, time.monotonic() + self._rest), 0
                raise FaultError(suspicion.error.fault)

    async def _ping(self, model: str, context: int | None) -> FaultError | None:
        try:
            await self._server.ping(model, context)
        except FaultError as error:
            # A lasting refusal, such as too little memory, is a result: its trials end with that reason.
            if error.fault.kind != "transient":
                return None
            message = f"{self._server.url} cannot run {model}: {error.fault.message}"
            failure = FaultError(error.fault.model_copy(update={"message": message}))
            if error.fault.status is None or error.fault.retry_after:
                raise failure from None  # no other model would fare better
            return failure
        return None
