"""How the latest night of each name stands. The webhook, the metrics and the pages all start here, so they agree."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Engine

from toolsoak.errors import NotFoundError
from toolsoak.gate.absences import missed_runs
from toolsoak.gate.decide import gate
from toolsoak.gate.result import GateResult, MissedRuns
from toolsoak.store.browse import sweep_names
from toolsoak.store.schedules import list_schedules
from toolsoak.store.sweeps import Sweep, find_sweep, list_sweeps
from toolsoak.text import printable

_RECENT_NAMES = 10
"""Each costs a gate at every scrape."""

LatestNight = GateResult | MissedRuns
"""A schedule that has missed its first run has no sweep to show."""


@dataclass(frozen=True)
class Watched:
    name: str
    scheduled: bool
    night: LatestNight


def night_of_sweep(engine: Engine, sweep: Sweep) -> GateResult | None:
    """For a sweep that somebody may come back to: one that could not start, or has a name and is no search."""
    is_watched = sweep.start_error or (sweep.name and sweep.kind == "grid")
    return gate(engine, sweep) if is_watched and not sweep.probes else None


def latest_night(engine: Engine, name: str) -> LatestNight | None:
    """None if nothing of that name has run, or been due."""
    latest = list_sweeps(engine, limit=1, name=name)
    return gate(engine, latest[0]) if latest else next(iter(missed_runs(engine, name)), None)


def watched(engine: Engine) -> list[Watched]:
    """Every schedule, and each name that was lately used."""
    scheduled, names = [schedule.name for schedule in list_schedules(engine)], sweep_names(engine, 1000)
    # The shipped alert rules watch these, so experiments must not crowd them out.
    nightly = [name for name in names if name.startswith("nightly")]
    every = dict.fromkeys([*scheduled, *nightly[:_RECENT_NAMES], *names[:_RECENT_NAMES]])
    return [Watched(name, name in scheduled, night) for name in every if (night := latest_night(engine, name))]


def sweep_to_gate(engine: Engine, reference: str | None) -> Sweep | MissedRuns:
    """A name means its latest night, and not a later probe or search."""
    if reference and (_is_schedule(engine, reference) or not _is_id(engine, reference)):
        if latest := list_sweeps(engine, limit=1, name=printable(reference)):
            return latest[0]
        if missed := missed_runs(engine, reference):
            return missed[0]
    return find_sweep(engine, reference)


def sweep_to_follow(engine: Engine, reference: str) -> Sweep | MissedRuns:
    """A schedule that has missed its first run has failed. It is not a mistyped name."""
    if reference.isdecimal() and _is_schedule(engine, reference):
        return sweep_to_gate(engine, reference)
    try:
        return find_sweep(engine, reference)
    except NotFoundError:
        if missed := missed_runs(engine, reference):
            return missed[0]
        raise


def _is_schedule(engine: Engine, reference: str) -> bool:
    """Its name goes before an id, or a schedule named 1 would be as good as sweep 1 for ever."""
    return any(schedule.name == reference for schedule in list_schedules(engine))


def _is_id(engine: Engine, reference: str) -> bool:
    with suppress(NotFoundError):
        return reference.isdecimal() and find_sweep(engine, reference).id == int(reference)
    return False
