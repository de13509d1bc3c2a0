"""Histories, placed on one axis of sweeps so that their charts line up."""

from dataclasses import dataclass
from datetime import datetime

from toolsoak.analysis.history import Point, Series
from toolsoak.render.geometry import Axis


@dataclass(frozen=True)
class Chart:
    series: Series
    points: list[tuple[float, Point]]
    start: datetime
    end: datetime

    def trace(self, field: str) -> list[tuple[float, float]]:
        return [(x, getattr(point, field)) for x, point in self.points]

    @property
    def changed(self) -> list[tuple[float, Point]]:
        return [(x, point) for x, point in self.points if point.changes]


def timeline(histories: list[Series]) -> list[Chart]:
    """The best latest score first. Sweeps are evenly spaced, whatever the time between them."""
    dates = dict(sorted((point.sweep_id, point.created_at) for series in histories for point in series.points))
    axis = Axis(0, len(dates) - 1)
    places = {sweep_id: axis.at(index) for index, sweep_id in enumerate(dates)}
    return [
        Chart(
            series, [(places[each.sweep_id], each) for each in series.points], min(dates.values()), max(dates.values())
        )
        for series in sorted(histories, key=lambda series: -series.points[-1].rate)
    ]
