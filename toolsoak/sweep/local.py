"""Running a sweep in this process."""

import asyncio
import socket
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

import sqlalchemy as sa

from toolsoak.errors import InputError, UnavailableError
from toolsoak.inference.names import canonical
from toolsoak.inference.protocol import FaultError, Server
from toolsoak.scenario.mistake import closest
from toolsoak.scenario.model import Scenario
from toolsoak.store.queue import Claimant, QueueTimes
from toolsoak.store.sweeps import Sweep, find_sweep
from toolsoak.store.tallies import tallies
from toolsoak.sweep.plan import Plan, plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.trial import Attempted, Runner
from toolsoak.text import excerpt

LOCAL_TIMES = QueueTimes(backoff=0.5)
"""Somebody is watching, so retries come sooner than in a fleet."""
# How many trials in a row may end as errors on a server that is up and refuses them, before the run gives up.
_REFUSED_TRIALS = 2
# A server that was waited for this long has had its chance.
_HUNG_SECONDS = 10


async def plan_on(server: Server, spec: SweepSpec, scenarios: Sequence[Scenario]) -> Plan:
    """The plan for this server. With no model named, it takes all that the server has."""
    served = await _served(server, spec.models)
    if not served:
        raise UnavailableError(f"The server at {server.url} has no chat model. Install one, or try `toolsoak demo`.")
    plan = plan_sweep(spec.model_copy(update={"models": spec.models or list(served), "on": []}), scenarios)
    if spec.on:
        plan.warnings.append("`on` applies only under `toolsoak submit`. This sweep runs here.")
    return plan


async def run_here(
    engine: sa.Engine,
    server: Server,
    sweep: Sweep,
    *,
    gpu: str | None = None,
    times: QueueTimes = LOCAL_TIMES,
    on_attempt: Callable[[Attempted], None] = lambda attempted: None,
) -> None:
    """Return when the sweep has nothing left. A server that stays down raises UnavailableError, and loses nothing."""
    models = await _served(server, [lane.model for lane in tallies(engine, sweep.id) if lane.left])
    # Not the bare host name, which a worker on this machine may go by.
    claimant = Claimant(f"run@{socket.gethostname()}", gpu=gpu, sweep_id=sweep.id)
    setbacks = 0
    with closing(Runner(engine, server, claimant, times)) as runner:
        runner.loaded = next((canonical(identity.served_model) for identity in await server.loaded()), None)
        while True:
            asked = time.monotonic()
            try:
                attempted = await runner.step(models)
            except FaultError as error:
                if time.monotonic() - asked > _HUNG_SECONDS:
                    raise
                setbacks += 1
                await _wait_or_give_up(error, setbacks, runner)
                continue
            if attempted:
                on_attempt(attempted)
                if attempted.verdict and attempted.verdict.outcome.scored:
                    setbacks = 0
            elif find_sweep(engine, sweep.id).finished_at:
                return
            else:
                await asyncio.sleep(0.05)  # a retry is backing off, or another process has the last trial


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


async def _served(server: Server, needed: Iterable[str]) -> dict[str, str]:
    """The server's own names by canonical ones."""
    served = {canonical(model): model for model in await server.models()}
    for model in needed:
        if canonical(model) not in served:
            meant = closest(canonical(model), served)
            fix = f"Did you mean {meant}? " if meant else ""
            if "," in model:
                fix = "Give -m once for each model. "
            elif server.backend == "ollama":
                fix += f"`ollama pull {excerpt(model, 200)}` fetches it. "
            has = excerpt(", ".join(served), 1000) or "none"
            raise InputError(f"The server at {server.url} has no chat model {model!r}. {fix}It has: {has}.", "models")
    return served
