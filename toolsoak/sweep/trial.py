"""One trial: claim, run, store, grade, record. `run` and the workers both go through `Runner.step`."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeVar

import sqlalchemy as sa

from toolsoak.agent.agent import Agent, Task
from toolsoak.checks.grade import grade
from toolsoak.errors import UnavailableError, describe_bug
from toolsoak.inference.names import canonical
from toolsoak.inference.protocol import Server
from toolsoak.outcome import Outcome, Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.settings import Overrides
from toolsoak.store import queue
from toolsoak.store.queue import DEFAULT_TIMES, Claim, Claimant, QueueTimes
from toolsoak.store.record import record, save_transcript
from toolsoak.store.requeue import AttemptEnding, count_waits, reconcile, release
from toolsoak.store.scenarios import load_scenario
from toolsoak.store.sweeps import find_sweep
from toolsoak.store.variants import load_variant
from toolsoak.sweep.freeze import FreezeWatch
from toolsoak.sweep.health import ServerHealth
from toolsoak.sweep.judging import Judged, Judging
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.waiting import pause_asked, wait_in
from toolsoak.transcript import Transcript
from toolsoak.variants.variant import Variant

log = logging.getLogger(__name__)
T = TypeVar("T")
Guard = Callable[[Claim, Task], AbstractContextManager[object]]


@dataclass(frozen=True)
class Attempted:
    """What came of one claim."""

    claim: Claim
    ending: Literal["recorded", "retry", "frozen", "waited", "stale"]
    """`retry`, `frozen` and `waited` put the trial back. `stale` means that it was cancelled or given to another."""
    transcript: Transcript | None = None
    verdict: Verdict | None = None


class Runner:
    """Runs one trial at a time on one server. Keep it across trials, and close it.

    `guard` is entered around running and grading, but not around waiting for the database.
    """

    def __init__(
        self,
        engine: sa.Engine,
        server: Server,
        claimant: Claimant,
        times: QueueTimes = DEFAULT_TIMES,
        guard: Guard = lambda claim, task: nullcontext(),
    ) -> None:
        self.engine, self.claimant, self.times, self.guard = engine, claimant, times, guard
        self.loaded: str | None = None
        """The canonical name of the model that it ran last."""
        self.health = ServerHealth(server, rest=times.backoff)
        self._agent = Agent(server)
        self._judging = Judging(engine, server, claimant, times)
        self._prefix: int | None = None
        self._reconcile_at = 0.0
        self._freezes = FreezeWatch()
        self._scenario = lru_cache(maxsize=16)(self._load_scenario)
        self._variant = lru_cache(maxsize=16)(self._load_variant)
        self._overrides = lru_cache(maxsize=16)(self._load_overrides)

    async def aclose(self) -> None:
        """Stop the tool servers that wait for another trial, and remove their folder."""
        self._freezes.close()
        await self._agent.aclose()
        await self._judging.aclose()

    async def step(self, models: Mapping[str, str]) -> Attempted | Judged | None:
        """Run the next trial or judge the next pass. None if there is neither for now. Cancelling hands it back.

        `models` maps the canonical names that sweeps use to the server's own. Raises FaultError, with nothing
        claimed, while the server is down, and UnavailableError while the database is.
        """
        if self.health.suspects and not self.health.paused:
            wanted = queue.models_with_work(self.engine, self.claimant)
            await self.health.check({served for name, served in models.items() if name in wanted})
        if self.health.paused:
            return None
        if judged := await self._judge(models, idle=False):
            return judged
        claim = self._claim({name for name, served in models.items() if served not in self.health.suspects})
        if claim is None:
            if judged := await self._judge(models, idle=True):
                return judged
            self.health.raise_if_ailing()
            return None
        self.loaded, self._prefix = claim.model, claim.prefix
        try:
            return await self._attempt(claim, models[claim.model])
        except (asyncio.CancelledError, KeyboardInterrupt, UnavailableError):
            self._release_now(claim, "handed_back")
            raise
        except Exception as error:
            log.debug("A trial failed outside its loop and its checks.", exc_info=True)
            return await self._record(claim, None, Verdict(Outcome.GRADER_ERROR, f"{describe_bug(error)}."))

    async def _judge(self, models: Mapping[str, str], *, idle: bool) -> Judged | None:
        judged = await self._judging.step(models, idle=idle)
        if judged and not judged.backlog.judge_server:
            self.loaded = canonical(judged.backlog.judge)
        return judged

    def _claim(self, models: set[str]) -> Claim | None:
        if time.monotonic() >= self._reconcile_at:
            reconcile(self.engine, self.times)
            self._reconcile_at = time.monotonic() + min(1.0, self.times.lease / 8)
        return queue.claim(self.engine, self.claimant, models, self.times, loaded=self.loaded, last_prefix=self._prefix)

    async def _attempt(self, claim: Claim, model: str) -> Attempted:
        scenario, overrides = self._scenario(claim.scenario_hash), self._overrides(claim.sweep_id)
        task = Task(scenario, model, self._variant(claim.variant_hash), overrides, claim.seed, claim.probe_step)
        with self.guard(claim, task):
            self._freezes.take()
            transcript = await self._run_under_lease(claim, task)
            frozen = self._freezes.take()
        if transcript is None or not await self._through_outage(
            lambda: save_transcript(self.engine, claim, transcript)
        ):
            return Attempted(claim, "stale")
        with self.guard(claim, task):
            verdict = grade(scenario, transcript)
        retry, wait = verdict.retry, wait_in(transcript, verdict)
        self.health.pause(pause_asked(transcript) or 0)
        if verdict.outcome is Outcome.INFRA_ERROR:
            self.health.suspect(model, transcript.settings.context)
            retry = retry or not await self.health.serves(model)  # another worker may still have it
        # A long freeze redoes the trial whatever its outcome, so that the redo favours no model.
        timed_out = verdict.outcome is Outcome.TOO_SLOW or verdict.cut_by == "seconds"
        if frozen >= self.times.freeze or (timed_out and frozen > transcript.settings.time_limit / 2):
            await self._release(claim, "frozen", f"The host stood still for {frozen:.1f} s.")
            return Attempted(claim, "frozen", transcript, verdict)
        if wait and await self._through_outage(lambda: count_waits(self.engine, claim)) < wait.most:
            await self._release(claim, "waited", wait.reason)
            return Attempted(claim, "waited", transcript, verdict)
        if retry and not wait and claim.failures + 1 < self.times.attempts:
            await self._release(claim, "infra_error", verdict.reason)
            return Attempted(claim, "retry", transcript, verdict)
        return await self._record(claim, transcript, verdict)

    async def _record(self, claim: Claim, transcript: Transcript | None, verdict: Verdict) -> Attempted:
        written = await self._through_outage(lambda: record(self.engine, claim, transcript, verdict))
        return Attempted(claim, "recorded" if written else "stale", transcript, verdict)

    async def _run_under_lease(self, claim: Claim, task: Task) -> Transcript | None:
        """None when the lease was lost, which also stops the model."""
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as until_lost:
                heartbeat = asyncio.create_task(self._heartbeat(claim, until_lost))
                try:
                    return await self._agent.run(task)
                finally:
                    heartbeat.cancel()
        return None

    async def _heartbeat(self, claim: Claim, until_lost: asyncio.Timeout) -> None:
        while True:
            await asyncio.sleep(self.times.lease / 8)
            with suppress(UnavailableError):  # the trial goes on, and its result waits for the database
                if not await asyncio.to_thread(queue.renew, self.engine, claim, self.times):
                    until_lost.reschedule(0)
                    return

    async def _release(self, claim: Claim, ending: AttemptEnding, detail: str) -> None:
        await self._through_outage(lambda: release(self.engine, claim, self.times, ending, detail))

    def _release_now(self, claim: Claim, ending: AttemptEnding, detail: str | None = None) -> None:
        with suppress(UnavailableError):  # then the lease runs out instead
            release(self.engine, claim, self.times, ending, detail)

    async def _through_outage(self, write: Callable[[], T]) -> T:
        warned = False
        while True:
            try:
                return write()
            except UnavailableError as error:
                if not warned:
                    log.warning("Holding a finished trial until the database is back. %s", error)
                warned = True
            # Sooner than the back-off, so that this write comes before another worker's claim.
            await asyncio.sleep(min(0.5, max(0.05, self.times.backoff / 4)))

    def _load_scenario(self, scenario_hash: str) -> Scenario:
        with self.engine.connect() as connection:
            return load_scenario(connection, scenario_hash)

    def _load_variant(self, variant_hash: str) -> Variant:
        with self.engine.connect() as connection:
            return load_variant(connection, variant_hash)

    def _load_overrides(self, sweep_id: int) -> Overrides:
        return SweepSpec.from_stored(find_sweep(self.engine, sweep_id).spec).overrides
