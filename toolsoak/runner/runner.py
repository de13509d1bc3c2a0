"""Keeping one server fed with trials. `run` and the workers both go through `Runner.step`."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

import sqlalchemy as sa

from toolsoak.errors import UnavailableError
from toolsoak.judge.batches import Judged, Judging
from toolsoak.runner.context import Guard, TrialContext
from toolsoak.runner.sharing import Sharing
from toolsoak.runner.slots import SlotCount
from toolsoak.runner.trial import Attempt, Attempted
from toolsoak.servers.link import server_key
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import Server
from toolsoak.store import queue
from toolsoak.store.queue import DEFAULT_TIMES, Claimant, QueueTimes
from toolsoak.store.requeue import reconcile
from toolsoak.transcript import Transcript

_POLL_SECONDS = 1
_SENDING_SECONDS = 0.02


class Runner:
    """Keep it across trials, and close it. Trials go on between two steps, so keep its event loop running too.

    Where trials are short, the next is claimed ahead and starts while the last is being recorded.
    `guard` is entered around running and grading, but not around waiting for the database.
    """

    def __init__(
        self,
        engine: sa.Engine,
        server: Server,
        claimant: Claimant,
        times: QueueTimes = DEFAULT_TIMES,
        guard: Guard = lambda claim, task: nullcontext(),
        slots: SlotCount = 1,
    ) -> None:
        self.engine, self.times = engine, times
        self.claimant = replace(claimant, server=server_key(server.url))
        self.loaded: str | None = None
        """The canonical name of the model that it ran last."""
        self._context = TrialContext(engine, server, times, guard)
        self.health, self.sharing = self._context.health, Sharing(slots)
        self._judging = Judging(engine, server, self.claimant, times)
        self._next: Attempt | None = None
        """Claimed, and waiting for a slot."""
        self._started: dict[Attempt, asyncio.Task[Attempted]] = {}
        self._ended: deque[asyncio.Task[Attempted]] = deque()
        self._changed = asyncio.Event()
        self._prefix: int | None = None
        self._reconcile_at = 0.0
        self._claims_ahead = self._draining = False

    @property
    def busy(self) -> bool:
        return bool(self._started or self._next or self._ended)

    async def aclose(self) -> None:
        """Hands back what still runs, stops the tool servers that wait for another trial, and removes their folders."""
        await self.hand_back()
        await self._context.aclose()
        await self._judging.aclose()

    async def step(self, models: Mapping[str, str]) -> Attempted | Judged | None:
        """The next trial to end or pass to be judged. None if there is neither for now. Cancelling hands all back.

        `models` maps the canonical names that sweeps use to the server's own. Raises FaultError, with nothing
        claimed, while the server is down, and UnavailableError while the database is.
        """
        try:
            while not self._ended:
                self._changed.clear()
                if self.busy:
                    await self._go_on(models)
                elif (judged := await self._begin(models)) or not self.busy:
                    return judged
            return self._ended.popleft().result()
        except (asyncio.CancelledError, KeyboardInterrupt):
            await self.hand_back()
            raise

    async def _begin(self, models: Mapping[str, str]) -> Judged | None:
        """With nothing on the server, which is the time for whatever loads another model."""
        self._draining = False
        if self.health.suspects and not self.health.paused:
            wanted = queue.models_with_work(self.engine, self.claimant)
            await self.health.check({served for name, served in models.items() if name in wanted})
        if self.health.paused:
            return None
        if (judged := await self._judge(models, idle=False)) or await self._claim(models):
            return judged
        if not (judged := await self._judge(models, idle=True)):
            self.health.raise_if_ailing()
        return judged

    async def _judge(self, models: Mapping[str, str], *, idle: bool) -> Judged | None:
        judged = await self._judging.step(models, idle=idle)
        if judged and not judged.backlog.judge_server:
            self.loaded = canonical(judged.backlog.judge)
        return judged

    async def _go_on(self, models: Mapping[str, str]) -> None:
        """Claim beside the trials that run, or wait for something to change."""
        patience: float | None = None
        with suppress(UnavailableError):  # the trials that run go on, and hold their results
            if waiting := self._next:
                # It has no heartbeat yet, and an idle worker may want it.
                patience = waiting.claimed_at + self.times.lease / 8 - time.monotonic()
                if patience <= 0 or self._must_wait(waiting):
                    self._claims_ahead, self._draining = False, not self.sharing.can_join(waiting)
                    return await self._unclaim()
            elif self._wants_another():
                patience = _POLL_SECONDS
                if await self._claim(models):
                    return None
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._changed.wait()
        return None

    def _wants_another(self) -> bool:
        if self._draining or self.health.paused or self.health.check_is_due or self.sharing.has_one_alone:
            return False
        if self._claims_ahead:
            return len(self.sharing.trials) <= self.sharing.slots
        return len(self._started) < self.sharing.slots

    def _must_wait(self, attempt: Attempt) -> bool:
        return self.health.paused or attempt.model in self.health.suspects

    async def _claim(self, models: Mapping[str, str]) -> bool:
        sound = {name: served for name, served in models.items() if served not in self.health.suspects}
        beside_others = bool(self._started)

        def claim() -> Attempt | None:
            if time.monotonic() >= self._reconcile_at:
                reconcile(self.engine, self.times)
                self._reconcile_at = time.monotonic() + min(1.0, self.times.lease / 8)
                if beside_others and self._judging.waits(models):
                    self._draining = True
                    return None
            held = queue.claim(
                self.engine, self.claimant, sound, self.times, loaded=self.loaded, last_prefix=self._prefix
            )
            if held is None:
                return None
            self.loaded, self._prefix = held.model, held.prefix
            return Attempt(self._context, held, sound[held.model])

        claiming = asyncio.create_task(self._context.in_turn(claim))
        try:
            self._next = claimed = await asyncio.shield(claiming)
        except asyncio.CancelledError:
            with suppress(UnavailableError):  # a thread cannot be cancelled, and what it claims must be handed back
                self._next = await claiming
            raise
        self._start_next()
        return claimed is not None

    async def _unclaim(self) -> None:
        waiting, self._next = self._next, None
        if waiting:
            with suppress(UnavailableError):  # then the lease runs out instead
                await self._context.in_turn(lambda: queue.unclaim(self.engine, waiting.claim))

    def _start_next(self) -> None:
        if (attempt := self._next) and not self._must_wait(attempt) and self.sharing.join(attempt):
            self._next = None
            task = self._started[attempt] = asyncio.create_task(attempt.run(partial(self._free_slot, attempt)))
            task.add_done_callback(lambda _: self._end(attempt))

    def _free_slot(self, attempt: Attempt, transcript: Transcript) -> None:
        self.sharing.leave(attempt)
        idle = not self.sharing.trials
        self._start_next()
        if idle and self.sharing.trials:
            self._context.keep_quiet(min(_SENDING_SECONDS, transcript.seconds / 8))
        self._changed.set()

    def _end(self, attempt: Attempt) -> None:
        self._ended.append(task := self._started.pop(attempt))
        self.sharing.leave(attempt)
        attempted = None if task.cancelled() or task.exception() else task.result()
        ending, transcript = (attempted.ending, attempted.transcript) if attempted else (None, None)
        self.sharing.learn(attempt, transcript, crowded=ending == "crowded")
        short = transcript is not None and transcript.seconds < self.times.lease / 16
        # Under --decide the last result may make the next trial needless.
        self._claims_ahead = short and ending == "recorded" and not attempt.claim.decide
        self._start_next()
        self._changed.set()

    async def hand_back(self) -> None:
        for attempt in self._started:
            attempt.stop()
        await self._unclaim()
        await asyncio.gather(*self._started.values(), return_exceptions=True)
        self._ended.clear()
