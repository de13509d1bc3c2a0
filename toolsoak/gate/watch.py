"""What monitoring is told: how the latest sweep of each schedule, and of each recent name, stands."""

from dataclasses import dataclass

from sqlalchemy import Engine

from toolsoak.gate.decide import gate
from toolsoak.gate.history import Series, rates_over_time
from toolsoak.gate.night import Night, missed_first_night, night_of
from toolsoak.gate.result import GateResult
from toolsoak.report.samples import EVERYTHING
from toolsoak.servers.names import canonical
from toolsoak.store.browse import sweep_names
from toolsoak.store.schedules import list_schedules
from toolsoak.store.sweeps import list_sweeps

_RECENT_NAMES = 10
"""Each costs a gate at every scrape."""


@dataclass(frozen=True)
class Watched:
    name: str
    scheduled: bool
    night: Night
    rates: list[Series]
    """A schedule's, from that very sweep."""


def watched(engine: Engine) -> list[Watched]:
    scheduled = [schedule.name for schedule in list_schedules(engine)]
    names = sweep_names(engine, 1000)
    # The shipped alert rules watch these, so experiments must not crowd them out.
    nightly = [name for name in names if name.startswith("nightly")]
    found = []
    for name in dict.fromkeys([*scheduled, *nightly[:_RECENT_NAMES], *names[:_RECENT_NAMES]]):
        if latest := list_sweeps(engine, limit=1, name=name):
            result = gate(engine, latest[0])
            rates = _rates(engine, name, result) if name in scheduled else []
            found.append(Watched(name, name in scheduled, night_of(result), rates))
        elif night := missed_first_night(engine, name):
            found.append(Watched(name, True, night, []))
    return found


def _rates(engine: Engine, name: str, result: GateResult) -> list[Series]:
    """Never an earlier night's, nor a score over only some of the usual scenarios."""
    partial = {(canonical(each.model), each.variant, each.target) for each in result.checks if each.kind == "missing"}
    return [
        series
        for series in ([] if "missed" in result.states else rates_over_time(engine, name, EVERYTHING, 1).series)
        if series.points[-1].sweep_id == result.sweep_id
        and (series.model, series.variant, series.target) not in partial
    ]
