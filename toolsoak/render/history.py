"""Reliability from sweep to sweep, as its JSON and its charts show it."""

from dataclasses import dataclass
from datetime import datetime

from toolsoak.gate.history import Gap, Point, RatesOverTime, Series
from toolsoak.render.gate import Night, describe_night
from toolsoak.render.geometry import Axis
from toolsoak.render.notes import grading_notes
from toolsoak.report.shapes import Document


class History(Document):
    series: list[Series]
    notes: list[str]
    latest: Night | None = None
    """For one name or schedule, how its latest sweep stands."""


def describe_history(found: RatesOverTime) -> History:
    effect = "A night that has some has a range for its rate."
    notes = list(grading_notes(found.grading, effect)) if found.grading else []
    return History(series=found.series, notes=notes, latest=describe_night(found.latest) if found.latest else None)


@dataclass(frozen=True)
class Chart:
    series: Series
    points: list[tuple[float, Point]]
    gaps: list[tuple[float, Gap]]
    start: datetime
    end: datetime

    def trace(self, field: str) -> list[tuple[float, float]]:
        return [(x, getattr(point, field)) for x, point in self.points]

    @property
    def changed(self) -> list[tuple[float, Point]]:
        return [(x, point) for x, point in self.points if point.changes]


def timeline(histories: list[Series]) -> list[Chart]:
    """The best latest score first. Sweeps are evenly spaced, whatever the time between them."""
    entries: list[Point | Gap] = [
        each for series in histories for side in (series.points, series.gaps) for each in side
    ]
    dates = dict(sorted((each.sweep_id, each.created_at) for each in entries))
    axis = Axis(0, len(dates) - 1)
    places = {sweep_id: axis.at(index) for index, sweep_id in enumerate(dates)}
    return [
        Chart(
            series,
            [(places[each.sweep_id], each) for each in series.points],
            [(places[each.sweep_id], each) for each in series.gaps],
            min(dates.values()),
            max(dates.values()),
        )
        for series in sorted(histories, key=lambda series: -series.points[-1].rate)
    ]
