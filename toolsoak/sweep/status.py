"""How far a sweep is, how long it still needs, and why any of it waits."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from shlex import quote
from statistics import fmean

import sqlalchemy as sa

from toolsoak.servers.names import canonical
from toolsoak.store.clock import current_time
from toolsoak.store.judging import count_unjudged, last_due
from toolsoak.store.nights import save_obstacle
from toolsoak.store.sweeps import Progress, Sweep, find_sweep, list_sweeps, progress
from toolsoak.store.tallies import Tally, last_setback, tallies
from toolsoak.store.workers import STARTING, Worker, list_workers
from toolsoak.sweep.spec import SweepSpec

# `run` holds no lease between two trials, so it counts as stopped only after this long without a result.
_QUIET = timedelta(seconds=3)
_JUDGE_QUIET = timedelta(minutes=15)  # a judge has ten minutes to load
_DOCTOR = "run `toolsoak doctor` there"


@dataclass(frozen=True)
class Wait:
    model: str | None
    """None when the whole sweep waits."""
    target: str | None
    trials: int
    reason: str
    blocked: bool
    """Nothing will run these as things stand. False is an ordinary wait for their turn."""


@dataclass(frozen=True)
class Status:
    sweep: Sweep
    progress: Progress
    seconds_left: float | None
    """A guess from the trials so far. None when there are none yet, or when some of the rest is blocked."""
    waits: list[Wait]


def sweep_status(engine: sa.Engine, sweep: Sweep, *, running_here: bool = False) -> Status:
    """Reads the sweep afresh. `running_here` is for the process that runs it, which waits for nobody."""
    sweep = find_sweep(engine, sweep.id)
    counts = progress(engine, sweep.id)
    if not counts.left:
        passes = count_unjudged(engine, sweep.id) if sweep.judge else 0
        waits = [_judge_wait(engine, sweep, passes, running_here=running_here)] if passes else []
        return Status(sweep, counts, None if passes else 0.0, waits)
    lanes = tallies(engine, sweep.id)
    if sweep.server is None:
        workers = list_workers(engine)
        idle = [lane for lane in lanes if lane.left and not lane.running]
        waits = [_fleet_wait(engine, sweep, lane, workers) for lane in idle]
    else:
        waits = [] if running_here else _local_waits(engine, sweep, lanes, counts)
    return Status(sweep, counts, None if any(wait.blocked for wait in waits) else _seconds_left(lanes), waits)


def unserved(engine: sa.Engine, spec: SweepSpec) -> list[str]:
    """Warnings for the parts of a sweep that no worker can take now."""
    return [wait_warning(reason) for reason in _obstacles(spec, list_workers(engine))]


def record_obstacles(engine: sa.Engine) -> None:
    """By morning the server may be back, and only this tells why a night ran out of time."""
    for sweep in list_sweeps(engine, open_only=True):
        if sweep.server is None and (sweep.schedule or sweep.expires_at):
            reasons = _obstacles(SweepSpec.from_stored(sweep.spec), list_workers(engine))
            if (obstacle := "; ".join(reasons) or None) != sweep.obstacle:
                save_obstacle(engine, sweep.id, obstacle)


def _obstacles(spec: SweepSpec, workers: list[Worker]) -> list[str]:
    targets: Sequence[str | None] = spec.on or [None]
    reasons = (_obstacle(model, target, workers) for target in targets for model in spec.models)
    of_judge = _obstacle(spec.judge, None, workers) if spec.judge and not spec.judge_server else None
    return [reason for reason in dict.fromkeys([*reasons, of_judge]) if reason]


def wait_warning(reason: str) -> str:
    return f"Trials will wait: {reason}."


def _seconds_left(lanes: list[Tally]) -> float | None:
    known = [lane.mean_seconds for lane in lanes if lane.mean_seconds is not None]
    if not known:
        return None
    work: dict[str | None, float] = {}
    hands: dict[str | None, int] = {}
    for lane in lanes:
        work[lane.target] = work.get(lane.target, 0) + lane.left * (lane.mean_seconds or fmean(known))
        hands[lane.target] = hands.get(lane.target, 0) + lane.workers
    return max(work[target] / max(1, hands[target]) for target in work)


def _local_waits(engine: sa.Engine, sweep: Sweep, lanes: list[Tally], counts: Progress) -> list[Wait]:
    last = max([sweep.created_at, *(lane.last_finished_at for lane in lanes if lane.last_finished_at)])
    if any(lane.running or lane.backing_off for lane in lanes) or current_time(engine) - last < _QUIET:
        return []
    return [Wait(None, None, counts.left, f"its run has stopped; `toolsoak resume {sweep.id}` goes on", blocked=True)]


def _judge_wait(engine: sa.Engine, sweep: Sweep, passes: int, *, running_here: bool) -> Wait:
    reason, obstacle = f"passes wait for the judge, {sweep.judge}", None
    if sweep.server is None and sweep.judge and not sweep.judge_server:
        obstacle = _obstacle(sweep.judge, None, list_workers(engine))
    due = last_due(engine, sweep.id) if sweep.server and not running_here else None
    if due and current_time(engine) - due > _JUDGE_QUIET:
        obstacle = f"its run has stopped; `toolsoak resume {sweep.id}` goes on"
    return Wait(None, None, passes, f"{reason}, but {obstacle}" if obstacle else reason, blocked=obstacle is not None)


def _fleet_wait(engine: sa.Engine, sweep: Sweep, lane: Tally, workers: list[Worker]) -> Wait:
    obstacle = _obstacle(lane.model, lane.target, workers)
    if obstacle:
        reason = obstacle
    elif lane.abandoned == lane.left:
        reason = "a worker was lost, and its trial is about to be put back"
    elif lane.backing_off + lane.abandoned == lane.left:
        reason = f"backing off before a retry ({(last_setback(engine, sweep.id, lane.model) or '').rstrip('.')})"
    else:
        able = [
            worker for worker in workers if worker.state in ("busy", "idle") and worker.serves(lane.model, lane.target)
        ]
        reason = "in line for " + ", ".join(
            f"{worker.name} ({worker.loaded_model} loaded)" if worker.loaded_model else worker.name for worker in able
        )
    return Wait(lane.model, lane.target, lane.left, reason, blocked=obstacle is not None)


def _obstacle(model: str, target: str | None, workers: list[Worker]) -> str | None:
    """What keeps every worker from running this model on this target."""
    matching = [worker for worker in workers if worker.matches(target)]
    if not matching and target:
        known = ", ".join(sorted({name for worker in workers for name in (worker.pool, worker.name)}))
        others = f" (there are {known})" if known else ""
        return f"no worker or pool is named {target}{others}; start one with `toolsoak worker --pool {quote(target)}`"
    if not matching:
        return "no worker has started yet; start one with `toolsoak worker`"
    where = "" if target is None else f" in pool {target}" if matching[0].pool == target else f" named {target}"
    alive = [worker for worker in matching if worker.alive]
    if any(worker.problem == STARTING or (worker.has(model) and not worker.problem) for worker in alive):
        return None
    if not alive:
        return f"no worker{where} is up; start one with `toolsoak worker`"
    for worker in alive:
        # A worker that has never reached its server lists no models, and may well have this one.
        if worker.problem and (worker.has(model) or not worker.models):
            return f"worker {worker.name} is not claiming: {worker.problem.rstrip('.')}; {_DOCTOR}"
        if worker.will_pull(model):
            return f"worker {worker.name} has yet to pull {model}"
    for worker in alive:
        if failure := worker.pull_errors.get(canonical(model)):
            remedy = f"try `ollama pull {quote(model)}` there"
            return f"worker {worker.name} could not pull {model}: {failure.rstrip('.')}; {remedy}"
    if asleep := [worker.name for worker in matching if worker.has(model)]:
        return f"the workers that have {model} are not up: {', '.join(asleep)}; start one with `toolsoak worker`"
    return f"no worker{where} has {model}; see `toolsoak workers`, or start `toolsoak worker --pull`"
