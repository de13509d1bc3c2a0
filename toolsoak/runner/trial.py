"""One attempt at a trial that has been claimed: run, store, grade, record."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeVar

from toolsoak.agent.agent import Task
from toolsoak.agent.company import Company
from toolsoak.checks.grade import grade
from toolsoak.checks.limits import outside_fault
from toolsoak.checks.redone import TOKENS_BEFORE, tokens_written
from toolsoak.environments.toolbox import shares_state
from toolsoak.errors import UnavailableError, describe_bug
from toolsoak.outcome import Outcome, Verdict
from toolsoak.runner.context import TrialContext
from toolsoak.runner.waiting import crowding_in, pause_asked, wait_in
from toolsoak.settings import DEFAULT_CONTEXT
from toolsoak.store import queue
from toolsoak.store.queue import Claim
from toolsoak.store.record import record, save_transcript
from toolsoak.store.requeue import AttemptEnding, count_waits, release, release_crowded
from toolsoak.transcript import Transcript

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Attempted:
    """What came of one claim."""

    claim: Claim
    ending: Literal["recorded", "retry", "frozen", "waited", "crowded", "stale"]
    """`stale` means that it was cancelled or given to another. The others but `recorded` put the trial back."""
    transcript: Transcript | None = None
    verdict: Verdict | None = None


class Attempt:
    """Make it off the event loop, since it reads the database. `model` is the server's own name."""

    def __init__(self, context: TrialContext, claim: Claim, model: str) -> None:
        self.claim, self.model, self.claimed_at = claim, model, time.monotonic()
        # After a failure too, since a trial that kills its process must not take the same others along again.
        self.alone = claim.crowded_tokens is not None or claim.failures > 0
        """Whether it needs the server to itself."""
        self.load = model, DEFAULT_CONTEXT
        """What the server must hold in memory for it."""
        self.company = Company()
        self._context, self._engine, self._times = context, context.engine, context.times
        self._until_stopped: asyncio.Timeout | None = None
        self._stopping = False
        self._task: Task | Exception
        try:
            task = self._task = self._read_task()
            self.load = model, task.chosen.context or DEFAULT_CONTEXT
            self.alone = self.alone or shares_state(task.scenario)
        except Exception as error:
            self._task = error  # `run` raises it, where it ends only this trial

    def _read_task(self) -> Task:
        claim, context = self.claim, self._context
        scenario, variant = context.scenario(claim.scenario_hash), context.variant(claim.variant_hash)
        overrides = context.overrides(claim.sweep_id)
        return Task(scenario, self.model, variant, overrides, claim.seed, claim.probe_step, self.company)

    def stop(self) -> None:
        """Hand the trial back if the model is still at it. One that has ended is still recorded."""
        self._stopping = True
        self._stop_model()

    def _stop_model(self) -> None:
        if self._until_stopped and not self._until_stopped.expired():
            self._until_stopped.reschedule(0)

    async def run(self, on_server_free: Callable[[Transcript], None]) -> Attempted:
        """Never cancel it, but call `stop`. `on_server_free` is called early where the next trial need not wait."""
        heartbeat = asyncio.create_task(self._heartbeat())
        try:
            if isinstance(self._task, Exception):
                raise self._task
            return await self._attempt(self._task, on_server_free)
        except UnavailableError:
            await self._hand_back()
            raise
        except Exception as error:
            log.debug("A trial failed outside its loop and its checks.", exc_info=True)
            verdict = Verdict(Outcome.GRADER_ERROR, f"{describe_bug(error)}.")
            return await self._write(lambda: self._record(None, verdict))
        finally:
            heartbeat.cancel()

    async def _attempt(self, task: Task, on_server_free: Callable[[Transcript], None]) -> Attempted:
        with self._context.guard(self.claim, task):
            started = self._context.freezes.mark()
            transcript = await self._converse(task)
            frozen = self._context.freezes.longest_since(started)
        if transcript is None:
            await self._hand_back()  # which changes nothing if the lease was lost
            return Attempted(self.claim, "stale")
        if self.claim.crowded_tokens:
            transcript.observations[TOKENS_BEFORE] = self.claim.crowded_tokens
        if not outside_fault(transcript):  # else the server may need a rest, or a check
            on_server_free(transcript)
        result = await self._write(lambda: self._store_and_grade(task, transcript, frozen))
        if isinstance(result, Attempted):
            return result
        # The trial's own server failed it.
        self._context.health.suspect(self.model, transcript.settings.context)
        retry = result.retry or not await self._context.health.serves(self.model)  # another worker may still have it
        return await self._write(lambda: self._conclude(transcript, result, frozen, retry=retry))

    async def _converse(self, task: Task) -> Transcript | None:
        """None when it was stopped."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._until_stopped:
                    return None if self._stopping else await self._context.agent.run(task)
            return None
        finally:
            self._until_stopped = None

    def _store_and_grade(self, task: Task, transcript: Transcript, frozen: float) -> Attempted | Verdict:
        """Store, grade and record. It stops at a verdict for which the server has to be asked."""
        if not save_transcript(self._engine, self.claim, transcript):
            return Attempted(self.claim, "stale")
        with self._context.guard(self.claim, task):
            verdict = grade(task.scenario, transcript)
        self._context.health.pause(pause_asked(transcript) or 0)
        if verdict.outcome is Outcome.INFRA_ERROR:
            return verdict
        return self._conclude(transcript, verdict, frozen, retry=verdict.retry)

    def _conclude(self, transcript: Transcript, verdict: Verdict, frozen: float, *, retry: bool) -> Attempted:
        claim, wait = self.claim, wait_in(transcript, verdict)
        # A long freeze redoes the trial whatever its outcome, so that the redo favours no model.
        timed_out = verdict.outcome is Outcome.TOO_SLOW or verdict.cut_by == "seconds"
        if frozen >= self._times.freeze or (timed_out and frozen > transcript.settings.time_limit / 2):
            self._release("frozen", f"The host stood still for {frozen:.1f} s.")
            return Attempted(claim, "frozen", transcript, verdict)
        if crowding := crowding_in(transcript, verdict, self.company.served_seconds):
            release_crowded(self._engine, claim, self._times, crowding, tokens_written(transcript))
            return Attempted(claim, "crowded", transcript, verdict)
        if wait and count_waits(self._engine, claim) < wait.most:
            self._release("waited", wait.reason)
            return Attempted(claim, "waited", transcript, verdict)
        if retry and not wait and claim.failures + 1 < self._times.attempts:
            self._release("infra_error", verdict.reason)
            return Attempted(claim, "retry", transcript, verdict)
        return self._record(transcript, verdict)

    def _record(self, transcript: Transcript | None, verdict: Verdict) -> Attempted:
        written = record(self._engine, self.claim, transcript, verdict)
        return Attempted(self.claim, "recorded" if written else "stale", transcript, verdict)

    def _release(self, ending: AttemptEnding, detail: str | None = None) -> None:
        release(self._engine, self.claim, self._times, ending, detail)

    async def _hand_back(self) -> None:
        with suppress(UnavailableError):  # then the lease runs out instead
            await self._context.in_turn(lambda: self._release("handed_back"))

    async def _write(self, write: Callable[[], T]) -> T:
        return await self._context.through_outage(write, gives_up=lambda: self._stopping)

    async def _heartbeat(self) -> None:
        while True:
            await asyncio.sleep(self._times.lease / 8)
            with suppress(UnavailableError):  # the trial goes on, and its result waits for the database
                if not await asyncio.to_thread(queue.renew, self._engine, self.claim, self._times):
                    self._stop_model()
                    return
