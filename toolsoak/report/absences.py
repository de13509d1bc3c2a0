"""What should have run and did not: a schedule's runs, a sweep's start, or cells that earlier sweeps had."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from statistics import median_high

from sqlalchemy import Engine

from toolsoak.gate.result import Problem
from toolsoak.servers.names import canonical
from toolsoak.store.clock import current_time
from toolsoak.store.nights import last_accepted, last_seen_cells
from toolsoak.store.results import CellRow, read_cells
from toolsoak.store.schedules import Schedule, list_schedules
from toolsoak.store.sweeps import Sweep, list_sweeps, progress
from toolsoak.sweep.status import sweep_status
from toolsoak.sweep.timing import Timing
from toolsoak.text import listed, moment, plural, printable

_GRACE = timedelta(minutes=5)
"""A worker that is up starts a due run within seconds."""
_MOST_MISSED = 1000


def missed_runs(engine: Engine, name: str | None) -> Iterator[Problem]:
    for schedule in list_schedules(engine):
        if schedule.name == name and (dues := _overdue(schedule, current_time(engine))):
            count = f"{'at least ' * (len(dues) == _MOST_MISSED)}{plural(len(dues), 'run')}"
            message = (
                f"The schedule {name} has missed {count}, due at {listed(map(moment, dues))}. "
                "`toolsoak workers` shows whether a worker is up, and `toolsoak worker` starts one."
            )
            yield Problem(kind="missed_runs", message=message)


def all_missed_runs(engine: Engine) -> Iterator[Problem]:
    return (problem for schedule in list_schedules(engine) for problem in missed_runs(engine, schedule.name))


def _overdue(schedule: Schedule, present: datetime) -> list[datetime]:
    timing = Timing(schedule.cron, schedule.timezone)
    with suppress(ValueError, LookupError):
        return list(islice(timing.dues(schedule.next_due, present - _GRACE), _MOST_MISSED))
    return [schedule.next_due]  # its time zone is unknown here


def problems_of(engine: Engine, sweep: Sweep, max_age: timedelta | None) -> Iterator[Problem]:
    """Only the latest sweep of a name answers for the runs that did not follow it."""
    if sweep.name and [each.id for each in list_sweeps(engine, limit=1, name=sweep.name)] == [sweep.id]:
        yield from missed_runs(engine, sweep.name)
    if max_age is not None and (age := current_time(engine) - sweep.created_at) > max_age:
        message = f"It is {_hours(age)} old, and --max-age is {_hours(max_age)}. See why no later one was started."
        yield Problem(kind="too_old", message=message)
    if sweep.start_error:
        yield Problem(kind="failed_start", message=describe_failed_start(sweep))
    if sweep.obstacle and sweep.state == "finished" and progress(engine, sweep.id).expired:
        yield Problem(kind="obstacle", message=printable(f"When its time ran out, {sweep.obstacle}."))


def describe_failed_start(sweep: Sweep) -> str:
    again = "`toolsoak doctor` checks the server. Once that is mended, start it again with `toolsoak run`"
    if sweep.schedule:
        again = f"`toolsoak schedule update {shlex.quote(sweep.schedule)}` mends it"
    return f"Sweep {sweep.id} could not start: {(sweep.start_error or '').rstrip('.')}. {again}."


def _hours(length: timedelta) -> str:
    minutes = length.total_seconds() / 60
    return f"{round(minutes / 60, 1):,g} h" if minutes >= 60 else f"{round(minutes, 2):g} min"


def stalls(engine: Engine, sweep: Sweep) -> Iterator[Problem]:
    """Why an open sweep is not simply under way."""
    for reason in dict.fromkeys(wait.reason for wait in sweep_status(engine, sweep).waits if wait.blocked):
        yield Problem(kind="stalled", message=printable(f"It cannot finish as things stand: {reason}."))
    # Otherwise a schedule whose every run lasts until the next would look under way for ever.
    for before in list_sweeps(engine, limit=1, name=sweep.name, before=sweep.id) if sweep.schedule else ():
        if expired := progress(engine, before.id).expired:
            message = f"It has not finished, and sweep {before.id} before it ran out of time with {expired:,} not run."
            yield Problem(kind="stalled", message=message)


def too_few_repetitions(repetitions: int, usual: int) -> bool:
    return 2 * repetitions < usual


def shrinkage(engine: Engine, sweep: Sweep, earlier: list[Sweep]) -> Iterator[Problem]:
    """A rerun with a few trials could show no drop, and would turn a red night green."""
    if not sweep.name or sweep.start_error:
        return
    accepted, has = last_accepted(engine, sweep, "removal"), sweep.spec["repetitions"]
    sizes = [each.spec["repetitions"] for each in earlier if each.id >= accepted and each.decide is None]
    if sizes and too_few_repetitions(has, usual := median_high(sizes)):
        message = (
            f"It has {plural(has, 'repetition')} where earlier sweeps had {usual:,}, so a drop could go unseen. "
            f"`toolsoak resume {sweep.id} -n {usual}` runs the rest. If fewer are meant, "
            f"`toolsoak gate {sweep.id} --accept-removed`."
        )
        yield Problem(kind="too_small", message=message)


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
