"""What should have run and did not: a schedule's runs, a sweep's start, or cells that earlier sweeps had."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from statistics import median_high

from sqlalchemy import Engine

from toolsoak.gate.result import (
    Blocked,
    FailedStart,
    FollowsExpired,
    MissedRuns,
    OutOfTime,
    SweepProblem,
    TooOld,
    TooSmall,
)
from toolsoak.servers.names import canonical
from toolsoak.store.clock import current_time
from toolsoak.store.nights import last_accepted, last_seen_cells
from toolsoak.store.results import CellRow, read_cells
from toolsoak.store.schedules import Schedule, list_schedules
from toolsoak.store.sweeps import Sweep, list_sweeps, progress
from toolsoak.sweep.status import sweep_status
from toolsoak.sweep.timing import Timing

_GRACE = timedelta(minutes=5)
"""A worker that is up starts a due run within seconds."""
MOST_MISSED = 1000


def missed_runs(engine: Engine, name: str | None) -> list[MissedRuns]:
    return [each for each in all_missed_runs(engine) if each.schedule == name]


def all_missed_runs(engine: Engine) -> list[MissedRuns]:
    overdue = ((schedule.name, _overdue(schedule, current_time(engine))) for schedule in list_schedules(engine))
    return [MissedRuns(name, len(dues), dues) for name, dues in overdue if dues]


def _overdue(schedule: Schedule, present: datetime) -> list[datetime]:
    timing = Timing(schedule.cron, schedule.timezone)
    with suppress(ValueError, LookupError):
        return list(islice(timing.dues(schedule.next_due, present - _GRACE), MOST_MISSED))
    return [schedule.next_due]  # its time zone is unknown here


def came_too_late(sweep: Sweep) -> bool:
    """A worker started this night of a schedule only when its time was over."""
    return bool(sweep.due_at and sweep.expires_at and sweep.expires_at <= sweep.created_at)


def problems_of(engine: Engine, sweep: Sweep, max_age: timedelta | None) -> Iterator[SweepProblem]:
    """Only the latest sweep of a name answers for the runs that did not follow it."""
    if sweep.name and [each.id for each in list_sweeps(engine, limit=1, name=sweep.name)] == [sweep.id]:
        yield from missed_runs(engine, sweep.name)
    if max_age is not None and (age := current_time(engine) - sweep.created_at) > max_age:
        yield TooOld(age, max_age)
    if sweep.start_error:
        yield FailedStart(sweep.start_error)
    late_by = sweep.created_at - sweep.due_at if sweep.due_at and sweep.created_at - sweep.due_at > _GRACE else None
    # A missed night stays missed until a night has run.
    if (
        sweep.schedule
        and sweep.due_at
        and (came_too_late(sweep) or (sweep.state == "open" and (late_by or sweep.missed_runs)))
    ):
        dues = [sweep.due_at] if late_by or came_too_late(sweep) else []
        yield MissedRuns(sweep.schedule, sweep.missed_runs + len(dues), dues, worker_is_back=True)
    elif (sweep.obstacle or late_by) and sweep.state == "finished" and progress(engine, sweep.id).expired:
        yield OutOfTime(sweep.obstacle, late_by)


def stalls(engine: Engine, sweep: Sweep) -> Iterator[SweepProblem]:
    """Why an open sweep is not simply under way."""
    for reason in dict.fromkeys(wait.reason for wait in sweep_status(engine, sweep).waits if wait.blocked):
        yield Blocked(reason)
    # Otherwise a schedule whose every run lasts until the next would look under way for ever.
    for before in list_sweeps(engine, limit=1, name=sweep.name, before=sweep.id) if sweep.schedule else ():
        if expired := progress(engine, before.id).expired:
            yield FollowsExpired(before.id, expired)


def shrinkage(engine: Engine, sweep: Sweep, earlier: list[Sweep]) -> Iterator[SweepProblem]:
    """A rerun with a few trials could show no drop, and would turn a red night green.

    A night that has all that its schedule asks, or that earlier ones began with, is whole however they were extended.
    """
    if not sweep.name or sweep.start_error or sweep.schedule:
        return
    accepted, has = last_accepted(engine, sweep, "removal"), sweep.spec["repetitions"]
    if any(each.name == sweep.name and has >= each.spec["repetitions"] for each in list_schedules(engine)):
        return
    specs = (each.spec for each in earlier if each.id >= accepted and each.decide is None)
    sizes = [spec.get("first_repetitions", spec["repetitions"]) for spec in specs]
    if sizes and 2 * has < (usual := median_high(sizes)):
        yield TooSmall(has, usual)


def missing_cells(engine: Engine, sweep: Sweep, baseline: Sweep | None, history: int | None) -> list[CellRow]:
    """Those that it lacks, of the baseline's and of the last `history` sweeps of its name.

    Given neither, all earlier sweeps of its name count, so that no number of partial runs makes a cell forgotten.
    """
    accepted = last_accepted(engine, sweep, "removal")
    if accepted == sweep.id or sweep.start_error:
        return []
    expected = _run_cells(engine, baseline.id) if baseline else {}
    if baseline and accepted > baseline.id:
        expected = {key: expected[key] for key in _run_cells(engine, accepted) if key in expected}
    present = _run_cells(engine, sweep.id)
    if sweep.name and (history or (history is None and baseline is None)):
        window = list_sweeps(engine, limit=history, name=sweep.name, before=sweep.id) if history else []
        since = window[-1].id if window else 0
        seen = last_seen_cells(engine, sweep.name, max(since, accepted), sweep.id)
        for earlier in sorted({last for model, *rest, last in seen if (canonical(model), *rest) not in present}):
            expected |= _run_cells(engine, earlier)
    return [cell for key, cell in expected.items() if key not in present]


def _run_cells(engine: Engine, sweep_id: int) -> dict[tuple[str | None, ...], CellRow]:
    run = (cell for cell in read_cells(engine, [sweep_id]) if not cell.skipped)
    return {(canonical(cell.model), cell.variant, cell.target, cell.scenario): cell for cell in run}
