"""Running a sweep in this process."""

import asyncio
import logging
import socket
import time
from collections.abc import Callable, Container
from contextlib import aclosing

import sqlalchemy as sa

from toolsoak.runner.job import Attempted
from toolsoak.runner.runner import Runner
from toolsoak.runner.slots import SlotCount
from toolsoak.servers.models import OpenServer
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import FaultError
from toolsoak.store.judging import waiting_for_judge
from toolsoak.store.queue import Claimant, QueueTimes, model_in_use
from toolsoak.store.sweeps import Sweep, close_finished
from toolsoak.store.tallies import tallies
from toolsoak.text import printable

log = logging.getLogger(__name__)

LOCAL_TIMES = QueueTimes(backoff=0.5)
"""Somebody is watching, so retries come sooner than in a fleet."""
# How many trials in a row may end as errors on a server that is up and refuses them, before the run gives up.
_REFUSED_TRIALS = 2
# A server that was waited for this long has had its chance.
_HUNG_SECONDS = 10


async def run_here(
    engine: sa.Engine,
    where: OpenServer,
    sweep: Sweep,
    *,
    gpu: str | None = None,
    times: QueueTimes = LOCAL_TIMES,
    slots: SlotCount = 1,
    on_attempt: Callable[[Attempted], None] = lambda attempted: None,
) -> None:
    """Return when the sweep has nothing left there. A server that stays down raises FaultError, and loses nothing."""
    server = where.server
    # Not the bare host name, which a worker on this machine may go by.
    claimant = Claimant(f"run@{socket.gethostname()}", pool=where.name, gpu=gpu, sweep_id=sweep.id)
    setbacks, waited_for = 0, None
    async with aclosing(Runner(engine, server, claimant, times, slots=slots)) as runner:
        runner.loaded = next((canonical(identity.served_model) for identity in await server.loaded()), None)
        while True:
            asked = time.monotonic()
            try:
                attempted = await runner.step(where.models)
            except FaultError as error:
                if time.monotonic() - asked > _HUNG_SECONDS:
                    raise
                setbacks += 1
                await _wait_or_give_up(error, setbacks, runner)
                continue
            if attempted:
                on_attempt(attempted)
                if attempted.transcript and attempted.verdict and attempted.verdict.outcome.scored:
                    setbacks = 0
            elif not has_work(engine, sweep, where.name, where.models):
                close_finished(engine)
                return
            else:
                if (model := model_in_use(engine, runner.claimant)) not in (None, waited_for):
                    log.warning(
                        "Waiting, while another toolsoak process runs %s on this server.", printable(f"{model}")
                    )
                    waited_for = model
                await asyncio.sleep(0.05)  # a retry is backing off, or another process has the last trial


def has_work(engine: sa.Engine, sweep: Sweep, target: str | None, models: Container[str] | None = None) -> bool:
    """Trials on that target, of those models if any are given, or passes for the judge."""
    lanes = (lane for lane in tallies(engine, sweep.id) if lane.left and lane.target == target)
    trials = any(models is None or canonical(lane.model) in models for lane in lanes)
    return trials or waiting_for_judge(engine, sweep.id)[0] > 0


async def _wait_or_give_up(error: FaultError, setbacks: int, runner: Runner) -> None:
    """Wait a little for a failing server, or raise."""
    times, refuses = runner.times, error.fault.status is not None
    if setbacks >= times.attempts * (_REFUSED_TRIALS if refuses else 1):
        raise error
    if failures := setbacks % times.attempts:
        # As long as the failed trial's own back-off, so that it goes next and the others stay untouched.
        await asyncio.sleep(times.backoff * 2 ** (failures - 1))
    if refuses:
        runner.health.forget_suspects()
