"""Reliability from sweep to sweep, as its JSON and its charts show it."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from toolsoak.gate.history import Gap, Point, RatesOverTime, Series
from toolsoak.render.gate import Night, describe_night
from toolsoak.render.geometry import Axis
from toolsoak.render.notes import grading_notes
from toolsoak.report.names import describe_origin, subject_name
from toolsoak.report.samples import Origin
from toolsoak.report.shapes import Document, Subject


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
    name: str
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


def apart(histories: list[Series]) -> list[tuple[str, Series]]:
    """Each with its name. Digests or servers that answered side by side in one night get a series each."""
    named = []
    for series in histories:
        tracks: list[list[Point]] = []
        for _, group in groupby(series.points, lambda point: point.sweep_id):
            night = {_origin(point): point for point in group}
            last = [_origin(track[-1]) for track in tracks]
            # A new digest carries on from one that is gone.
            free = [track for track, origin in zip(tracks, last, strict=True) if origin not in night]
            for origin, point in night.items():
                if origin in last:
                    tracks[last.index(origin)].append(point)
                elif free:
                    free.pop(0).append(point)
                else:
                    tracks.append([point])
        for track in tracks:
            origin_name = describe_origin(Subject(**dict(series), **_origin(track[-1])._asdict()))
            named.append(
                (
                    subject_name(series) + f" ({origin_name})" * (len(tracks) > 1),
                    series.model_copy(update={"points": track}),
                )
            )
    return named


def _origin(point: Point) -> Origin:
    return Origin(*(getattr(point, field) for field in Origin._fields))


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
            name,
            series,
            [(places[each.sweep_id], each) for each in series.points],
            [(places[each.sweep_id], each) for each in series.gaps],
            min(dates.values()),
            max(dates.values()),
        )
        for name, series in sorted(apart(histories), key=lambda each: -each[1].points[-1].rate)
    ]
