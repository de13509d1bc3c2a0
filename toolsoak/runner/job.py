"""What every kind of job does while it holds its lease, and what the jobs of one runner share."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeVar

import sqlalchemy as sa

from toolsoak.agent.agent import Agent, Task
from toolsoak.errors import UnavailableError
from toolsoak.outcome import Verdict
from toolsoak.runner.auto_slots import MAX_SLOTS
from toolsoak.runner.health import ServerHealth
from toolsoak.runner.timeouts import FreezeWatch, ServerWatch
from toolsoak.scenario.model import Scenario
from toolsoak.servers.protocol import Server
from toolsoak.settings import Overrides
from toolsoak.store import queue
from toolsoak.store.queue import Claim, QueueTimes
from toolsoak.store.requeue import AttemptEnding, release
from toolsoak.store.scenarios import load_scenario
from toolsoak.store.sweeps import find_sweep
from toolsoak.store.variants import load_variant
from toolsoak.transcript import Transcript
from toolsoak.variants.variant import Variant

log = logging.getLogger(__name__)
T = TypeVar("T")
Guard = Callable[[Claim, Task], AbstractContextManager[object]]


@dataclass(frozen=True)
class Attempted:
    """What came of one claim."""

    claim: Claim
    ending: Literal["recorded", "given_up", "retry", "frozen", "waited", "crowded", "stale"]
    """`stale` means that it was cancelled or given to another. `retry` and the next three put the job back."""
    transcript: Transcript | None = None
    verdict: Verdict | None = None
    problem: str | None = None
    """Why a judge gave no verdict."""

    @property
    def judgement(self) -> str:
        """The line that a judging job gets."""
        again = "It will be asked again. " if self.ending == "retry" else ""
        result = self.verdict.outcome if self.verdict else f"not judged. {again}{self.problem or ''}"
        return f"trial {self.claim.trial_id}, read by {self.claim.judge}: {result}"


class JobContext:
    def __init__(self, engine: sa.Engine, server: Server, times: QueueTimes, guard: Guard) -> None:
        self.engine, self.times, self.guard = engine, times, guard
        self.watch, self.freezes = ServerWatch(server), FreezeWatch()
        self.agent = Agent(self.watch)
        self.health = ServerHealth(server, rest=times.backoff)
        self.scenario = lru_cache(maxsize=16)(self._load_scenario)
        self.variant = lru_cache(maxsize=16)(self._load_variant)
        self.sweep = lru_cache(maxsize=16)(self._load_sweep)
        self._thread, self._delayed_until = asyncio.Lock(), 0.0

    async def aclose(self) -> None:
        self.freezes.close()
        await self.agent.aclose()

    def delay_thread(self, seconds: float) -> None:
        """Its work would keep the interpreter from sending a request that the server waits for."""
        self._delayed_until = time.monotonic() + seconds

    async def in_thread(self, work: Callable[[], T]) -> T:
        """One at a time. A slow database or grader then takes no time from the trials that are on the server."""
        async with self._thread:
            if (delay := self._delayed_until - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            return await asyncio.to_thread(work)

    def _load_scenario(self, scenario_hash: str) -> Scenario:
        with self.engine.connect() as connection:
            return load_scenario(connection, scenario_hash)

    def _load_variant(self, variant_hash: str) -> Variant:
        with self.engine.connect() as connection:
            return load_variant(connection, variant_hash)

    def _load_sweep(self, sweep_id: int) -> tuple[Overrides, Overrides, bool]:
        """Its settings, its defaults, and whether a worker with no --slots may share its server among its trials."""
        spec = find_sweep(self.engine, sweep_id).spec
        overrides = Overrides.model_validate({key: spec[key] for key in Overrides.model_fields if key in spec})
        return overrides, Overrides.model_validate(spec.get("defaults", {})), "auto" in spec.get("slots", {}).values()


class Job(ABC):
    """Make it off the event loop, since it may read the database. `model` is the server's own name."""

    def __init__(self, context: JobContext, claim: Claim, model: str) -> None:
        self.claim, self.model, self.claimed_at = claim, model, time.monotonic()
        self.alone = True
        """Whether it needs the server to itself."""
        self.load: tuple[str, int | None] = model, None
        """What the server must hold in memory for it."""
        self.most_auto_slots, self.sweep_takes_auto = MAX_SLOTS, False
        self.slots = 1
        """The most jobs that were on the server at once, with this one."""
        self._context, self._engine, self._times = context, context.engine, context.times
        self._until_stopped: asyncio.Timeout | None = None
        self._stopping = False

    def share_server(self, jobs: int) -> None:
        self.slots = max(self.slots, jobs)

    def stop(self) -> None:
        """Hand the job back if the model is still at it. One that has ended is still recorded."""
        self._stopping = True
        self._stop_model()

    async def run(self, on_server_free: Callable[[Transcript], None]) -> Attempted:
        """Never cancel it, but call `stop`. `on_server_free` is called early where the next job need not wait."""
        heartbeat = asyncio.create_task(self._heartbeat())
        try:
            return await self._work(on_server_free)
        except UnavailableError:
            await self._hand_back()
            raise
        except Exception as error:
            log.debug("A job failed outside its loop and its checks.", exc_info=True)
            return await self._end_after_bug(error)
        finally:
            heartbeat.cancel()

    @abstractmethod
    async def _work(self, on_server_free: Callable[[Transcript], None]) -> Attempted: ...

    @abstractmethod
    async def _end_after_bug(self, error: Exception) -> Attempted: ...

    async def _unless_stopped(self, ask_model: Callable[[], Awaitable[T]]) -> T | None:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._until_stopped:
                    return None if self._stopping else await ask_model()
            return None
        finally:
            self._until_stopped = None

    def _stop_model(self) -> None:
        if self._until_stopped and not self._until_stopped.expired():
            self._until_stopped.reschedule(0)

    def _release(self, ending: AttemptEnding, detail: str | None = None) -> None:
        release(self._engine, self.claim, self._times, ending, detail)

    async def _hand_back(self) -> Attempted:
        """It changes nothing if the lease was lost."""
        with suppress(UnavailableError):  # then the lease runs out instead
            await self._context.in_thread(lambda: self._release("handed_back"))
        return Attempted(self.claim, "stale")

    async def _write(self, write: Callable[[], T]) -> T:
        """Keeps trying while the database is down, until the job is stopped."""
        warned = False
        while True:
            try:
                return await self._context.in_thread(write)
            except UnavailableError as error:
                if self._stopping:
                    raise
                if not warned:
                    log.warning("Holding a finished trial until the database is back. %s", error)
                warned = True
            # Sooner than the back-off, so that this write comes before another worker's claim.
            await asyncio.sleep(min(0.5, max(0.05, self._times.backoff / 4)))

    async def _heartbeat(self) -> None:
        while True:
            await asyncio.sleep(self._times.lease / 8)
            with suppress(UnavailableError):  # the job goes on, and its result waits for the database
                if not await asyncio.to_thread(queue.renew, self._engine, self.claim, self._times):
                    self._stop_model()
                    return
