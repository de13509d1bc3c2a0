"""Keeping one server fed with jobs. `run` and the workers both go through `Runner.step`."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

import sqlalchemy as sa

from toolsoak.errors import UnavailableError
from toolsoak.judge.connect import Judges
from toolsoak.runner.job import Attempted, Guard, Job, JobContext
from toolsoak.runner.judging import JudgingJob
from toolsoak.runner.slots import SlotCount, Slots
from toolsoak.runner.steering import steer
from toolsoak.runner.trial import TrialJob
from toolsoak.servers.link import server_key
from toolsoak.servers.protocol import Server
from toolsoak.store import queue
from toolsoak.store.queue import DEFAULT_TIMES, Claim, Claimant, JobKind, QueueTimes
from toolsoak.store.requeue import reconcile
from toolsoak.transcript import Transcript

_POLL_SECONDS = 1
_SENDING_SECONDS = 0.02


class Runner:
    """Keep it across jobs, and close it. Jobs go on between two steps, so keep its event loop running too.

    Where trials are short, the next is claimed ahead and starts while the last is being recorded.
    `guard` is entered around running and grading a trial, but not around waiting for the database.
    """

    def __init__(
        self,
        engine: sa.Engine,
        server: Server,
        claimant: Claimant,
        times: QueueTimes = DEFAULT_TIMES,
        guard: Guard = lambda claim, task: nullcontext(),
        slots: SlotCount | None = 1,
    ) -> None:
        self.engine, self.times = engine, times
        self._server_key = server_key(server.url)
        self.claimant = replace(claimant, server=self._server_key)
        self.loaded: str | None = None
        """The canonical name of the model that it ran last."""
        self._context = JobContext(engine, server, times, guard)
        self.health, self.slots = self._context.health, Slots(slots, self._context.watch)
        # Whoever submits a sweep must not choose where a worker's key goes.
        self._judges = Judges(server, trusts_any_server=bool(claimant.sweep_id))
        self._next: Job | None = None
        """Claimed, and waiting for a slot."""
        self._started: dict[Job, asyncio.Task[Attempted]] = {}
        self._ended: deque[asyncio.Task[Attempted]] = deque()
        self._changed = asyncio.Event()
        self._last_claim: Claim | None = None
        self._reconcile_at = 0.0
        self._claims_ahead = self._draining = False

    @property
    def busy(self) -> bool:
        return bool(self._started or self._next or self._ended)

    async def aclose(self) -> None:
        """Hands back what still runs, stops the tool servers that wait for another trial, and removes their folders."""
        await self.hand_back()
        with suppress(UnavailableError):
            await self._context.in_thread(partial(self.slots.remember, self.engine, self._server_key))
        await self._context.aclose()
        await self._judges.aclose()

    async def step(self, models: Mapping[str, str]) -> Attempted | None:
        """The next job to end. None if there is none for now. Cancelling hands all back.

        `models` maps the canonical names that sweeps use to the server's own. Raises FaultError, with nothing
        claimed, while the server is down, and UnavailableError while the database is.
        """
        try:
            while not self._ended:
                self._changed.clear()
                if self.busy:
                    await self._go_on(models)
                elif not await self._begin(models):
                    return None
            return self._ended.popleft().result()
        except (asyncio.CancelledError, KeyboardInterrupt):
            await self.hand_back()
            raise

    async def hand_back(self) -> None:
        for job in self._started:
            job.stop()
        await self._unclaim()
        await asyncio.gather(*self._started.values(), return_exceptions=True)
        self._ended.clear()

    async def _begin(self, models: Mapping[str, str]) -> bool:
        """With nothing on the server, which is the time for whatever loads another model."""
        self._draining = False
        if self.health.suspects and not self.health.paused:
            wanted = queue.models_with_work(self.engine, self.claimant)
            await self.health.check({served for name, served in models.items() if name in wanted})
        if self.health.paused:
            return False
        if not (claimed := await self._claim(models)):
            self.health.raise_if_failing()
        return claimed

    async def _go_on(self, models: Mapping[str, str]) -> None:
        """Claim beside the jobs that run, or wait for something to change."""
        wait_seconds: float | None = None
        with suppress(UnavailableError):  # the jobs that run go on, and hold their results
            if waiting := self._next:
                # It has no heartbeat yet, and an idle worker may want it.
                wait_seconds = waiting.claimed_at + self.times.lease / 8 - time.monotonic()
                if wait_seconds <= 0 or self._must_wait(waiting):
                    self._claims_ahead, self._draining = False, not self.slots.can_join(waiting)
                    return await self._unclaim()
            elif self._wants_another():
                wait_seconds = _POLL_SECONDS
                if await self._claim(models):
                    return None
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_seconds):
                await self._changed.wait()
        return None

    def _wants_another(self) -> bool:
        if self._draining or self.health.paused or self.health.check_is_due or self.slots.has_one_alone:
            return False
        if self._claims_ahead:
            return len(self.slots.jobs) <= self.slots.count
        return len(self._started) < self.slots.count

    def _must_wait(self, job: Job) -> bool:
        return self.health.paused or (job.claim.kind is JobKind.TRIAL and job.model in self.health.suspects)

    async def _claim(self, models: Mapping[str, str]) -> bool:
        sound = {name: served for name, served in models.items() if served not in self.health.suspects}
        claiming = asyncio.create_task(self._context.in_thread(partial(self._claim_job, sound)))
        try:
            self._next = claimed = await asyncio.shield(claiming)
        except asyncio.CancelledError:
            with suppress(UnavailableError):  # a thread cannot be cancelled, and what it claims must be handed back
                self._next = await claiming
            raise
        self._start_next()
        return claimed is not None

    def _claim_job(self, models: Mapping[str, str]) -> Job | None:
        if time.monotonic() >= self._reconcile_at:
            reconcile(self.engine, steer, self.times)
            self._reconcile_at = time.monotonic() + min(1.0, self.times.lease / 8)
        self.slots.remember(self.engine, self._server_key)
        claim = queue.claim(self.engine, self.claimant, models, self.times, loaded=self.loaded, last=self._last_claim)
        if claim is None:
            return None
        self._last_claim = claim
        if not claim.is_elsewhere:
            self.loaded = claim.model
        if claim.kind is JobKind.TRIAL:
            self.slots.recall(self.engine, self._server_key, models[claim.model])
            return TrialJob(self._context, claim, models[claim.model])
        own_name = None if claim.is_elsewhere else models.get(claim.model)
        return JudgingJob(self._context, claim, own_name or claim.judge or claim.model, self._judges)

    async def _unclaim(self) -> None:
        waiting, self._next = self._next, None
        if waiting:
            with suppress(UnavailableError):  # then the lease runs out instead
                await self._context.in_thread(lambda: queue.unclaim(self.engine, waiting.claim))

    def _start_next(self) -> None:
        if (job := self._next) and not self._must_wait(job) and self.slots.join(job):
            self._next = None
            task = self._started[job] = asyncio.create_task(job.run(partial(self._free_slot, job)))
            task.add_done_callback(lambda _: self._end(job))

    def _free_slot(self, job: Job, transcript: Transcript) -> None:
        self.slots.leave(job, transcript)
        idle = not self.slots.jobs
        self._start_next()
        if idle and self.slots.jobs:
            self._context.delay_thread(min(_SENDING_SECONDS, transcript.seconds / 8))
        self._changed.set()

    def _end(self, job: Job) -> None:
        self._ended.append(task := self._started.pop(job))
        attempted = None if task.cancelled() or task.exception() else task.result()
        ending, transcript = (attempted.ending, attempted.transcript) if attempted else (None, None)
        self.slots.forget(job, crowded=ending == "crowded")
        short = transcript is not None and transcript.seconds < self.times.lease / 16
        # Under a stop rule the last result may make the next trial needless.
        self._claims_ahead = short and ending == "recorded" and not job.claim.steered
        self._start_next()
        self._changed.set()
