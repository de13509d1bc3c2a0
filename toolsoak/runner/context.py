"""What all the trials of one runner use: its server, its agent and its way to the database."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TypeVar

import sqlalchemy as sa

from toolsoak.agent.agent import Agent, Task
from toolsoak.errors import UnavailableError
from toolsoak.runner.freeze import FreezeWatch
from toolsoak.runner.health import ServerHealth
from toolsoak.scenario.model import Scenario
from toolsoak.servers.protocol import Server
from toolsoak.settings import Overrides
from toolsoak.store.queue import Claim, QueueTimes
from toolsoak.store.scenarios import load_scenario
from toolsoak.store.sweeps import find_sweep
from toolsoak.store.variants import load_variant
from toolsoak.sweep.spec import SweepSpec
from toolsoak.variants.variant import Variant

log = logging.getLogger(__name__)
T = TypeVar("T")
Guard = Callable[[Claim, Task], AbstractContextManager[object]]


class TrialContext:
    def __init__(self, engine: sa.Engine, server: Server, times: QueueTimes, guard: Guard) -> None:
        self.engine, self.times, self.guard = engine, times, guard
        self.agent = Agent(server)
        self.health = ServerHealth(server, rest=times.backoff)
        self.freezes = FreezeWatch()
        self.scenario = lru_cache(maxsize=16)(self._load_scenario)
        self.variant = lru_cache(maxsize=16)(self._load_variant)
        self.overrides = lru_cache(maxsize=16)(self._load_overrides)
        self._turn, self._quiet_until = asyncio.Lock(), 0.0

    async def aclose(self) -> None:
        self.freezes.close()
        await self.agent.aclose()

    def keep_quiet(self, seconds: float) -> None:
        """Hold back the threads' work, which would keep the interpreter from a request that the server waits for."""
        self._quiet_until = time.monotonic() + seconds

    async def in_turn(self, work: Callable[[], T]) -> T:
        """In a thread, so that a slow database or grader takes no time from the trials that are on the server."""
        async with self._turn:
            if (quiet := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(quiet)
            return await asyncio.to_thread(work)

    async def through_outage(self, write: Callable[[], T], gives_up: Callable[[], bool]) -> T:
        warned = False
        while True:
            try:
                return await self.in_turn(write)
            except UnavailableError as error:
                if gives_up():
                    raise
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
