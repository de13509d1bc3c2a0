"""How far a sweep is, how long it still needs, and why any of it waits."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean

import sqlalchemy as sa

from toolsoak.fleet.obstacles import obstacle_for, obstacles_for_spec
from toolsoak.store.clock import current_time
from toolsoak.store.judging import waiting_for_judge
from toolsoak.store.sweeps import Progress, Sweep, find_sweep, progress
from toolsoak.store.tallies import Tally, last_setback, tallies
from toolsoak.store.workers import Worker, list_workers
from toolsoak.sweep.spec import SweepSpec

# `run` holds no lease between two trials, so it counts as stopped only after this long without a result.
_QUIET = timedelta(seconds=3)
_JUDGE_QUIET = timedelta(minutes=15)  # a judge has ten minutes to load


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
        passes, active_at = waiting_for_judge(engine, sweep.id) if sweep.judge else (0, None)
        waits = [_judge_wait(engine, sweep, passes, None if running_here else active_at)] if passes else []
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
    return [wait_warning(reason) for reason in obstacles_for_spec(spec.to_stored(), list_workers(engine))]


def wait_warning(reason: str) -> str:
    return f"Trials will wait: {reason}."


def _seconds_left(lanes: list[Tally]) -> float | None:
    known = [lane.mean_seconds for lane in lanes if lane.mean_seconds is not None]
    if not known:
        return None
    work: dict[str | None, float] = {}
    workers: dict[str | None, int] = {}
    for lane in lanes:
        work[lane.target] = work.get(lane.target, 0) + lane.left * (lane.mean_seconds or fmean(known))
        workers[lane.target] = workers.get(lane.target, 0) + lane.workers
    return max(work[target] / max(1, workers[target]) for target in work)


def _local_waits(engine: sa.Engine, sweep: Sweep, lanes: list[Tally], counts: Progress) -> list[Wait]:
    last = max([sweep.created_at, *(lane.last_finished_at for lane in lanes if lane.last_finished_at)])
    if any(lane.running or lane.backing_off for lane in lanes) or current_time(engine) - last < _QUIET:
        return []
    return [Wait(None, None, counts.left, f"its run has stopped; `toolsoak resume {sweep.id}` goes on", blocked=True)]


def _judge_wait(engine: sa.Engine, sweep: Sweep, passes: int, active_at: datetime | None) -> Wait:
    reason, obstacle = f"passes wait for the judge, {sweep.judge}", None
    if sweep.server is None and sweep.judge and not sweep.judge_server:
        obstacle = obstacle_for(sweep.judge, None, list_workers(engine))
    if sweep.server and active_at and current_time(engine) - active_at > _JUDGE_QUIET:
        obstacle = f"its run has stopped; `toolsoak resume {sweep.id}` goes on"
    return Wait(None, None, passes, f"{reason}, but {obstacle}" if obstacle else reason, blocked=obstacle is not None)


def _fleet_wait(engine: sa.Engine, sweep: Sweep, lane: Tally, workers: list[Worker]) -> Wait:
    obstacle = obstacle_for(lane.model, lane.target, workers)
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
