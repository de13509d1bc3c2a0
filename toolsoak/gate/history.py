"""Reliability from sweep to sweep, with what changed in between."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import Field
from sqlalchemy import Engine

from toolsoak.errors import InputError
from toolsoak.gate.nights import LatestNight, latest_night
from toolsoak.gate.result import GateResult
from toolsoak.report.caveats import Grading, checked_by
from toolsoak.report.changes import (
    Conditions,
    grader_changes,
    judge_changes,
    origin_changes,
    read_conditions,
    scenario_changes,
    variant_changes,
)
from toolsoak.report.samples import EVERYTHING, JudgeUsed, Origin, Selection, spellings
from toolsoak.report.scores import Count, design_of, score
from toolsoak.report.shapes import Change, Document
from toolsoak.servers.names import canonical
from toolsoak.store.results import CellRow, PassCount, read_cells, read_identities, read_pass_counts, recent_sweep_ids
from toolsoak.store.sweeps import Sweep, find_sweep, list_sweeps


@dataclass
class _Tally:
    """One series in one sweep."""

    sweep: Sweep
    counts: dict[Origin, dict[CellRow, Count]] = field(default_factory=dict)
    grader_versions: set[int] = field(default_factory=set)
    judges: set[str | None] = field(default_factory=set)

    def add(self, origin: Origin, cell: CellRow, count: PassCount) -> None:
        counts = self.counts.setdefault(origin, {})
        passed, undecided, scored, _ = counts.get(cell, (0, 0, 0, 0))
        counts[cell] = Count(passed + count.passed, undecided + count.undecided, scored + count.scored, cell.weight)
        self.grader_versions.add(count.grader_version)
        self.judges.add(count.judge)

    @property
    def judge(self) -> JudgeUsed:
        return JudgeUsed.of(self.sweep, self.judges)

    @property
    def cells(self) -> list[CellRow]:
        return [cell for counts in self.counts.values() for cell in counts]


class Point(Document):
    """One sweep's score, on one digest and server. The rate is the mean of the scenarios' rates, by weight."""

    sweep_id: int
    sweep_name: str | None
    created_at: datetime
    model_digest: str | None
    quantization: str | None
    backend: str | None
    server_version: str | None
    served_model: str | None
    scenarios: int
    scored: int
    passed: int
    undecided: int
    rate: float
    """If every undecided trial is wrong."""
    rate_high: float
    """If every one is right."""
    low: float
    """A 95% interval for these scenarios alone, as a report's `fixed_low` and `fixed_high` are."""
    high: float
    changes: list[Change]
    """Since the series' previous sweep."""


class Gap(Document):
    """A sweep that gave the series no rate."""

    sweep_id: int
    created_at: datetime
    reason: str


class Series(Document):
    model: str
    variant: str
    target: str | None
    points: list[Point]
    """Oldest first."""
    gaps: list[Gap] = Field(default_factory=list)
    """Since its first point, oldest first."""

    @property
    def current(self) -> Point | None:
        """None if it has had a sweep without a rate since its last one."""
        return None if self.gaps and self.gaps[-1].sweep_id > self.points[-1].sweep_id else self.points[-1]


@dataclass
class RatesOverTime:
    series: list[Series]
    grading: Grading | None = None
    latest: LatestNight | None = None
    """For one name or schedule, how its latest sweep stands."""


def history(engine: Engine, *, name: str | None = None, only: Selection = EVERYTHING, limit: int = 30) -> RatesOverTime:
    """Over the latest `limit` sweeps (of this name or schedule). Select one scenario to follow single cells."""
    found = rates_over_time(engine, name, only, limit)
    found.latest = latest_night(engine, name) if name else None
    _add_gaps(engine, found.series, name, only, limit)
    return found


def rates_over_time(engine: Engine, name: str | None, only: Selection, limit: int) -> RatesOverTime:
    """Of the sweeps that have a scored trial."""
    patterns = any(mark in model for model in only.models for mark in "*?[")
    models = [] if patterns else [spelling for model in only.models for spelling in spellings(model)]
    sweeps = {each: find_sweep(engine, each) for each in recent_sweep_ids(engine, limit, name=name, models=models)}
    if not sweeps:
        return RatesOverTime([])
    cells = {cell.id: cell for cell in only.of(engine, read_cells(engine, list(sweeps), models))}
    pass_counts = read_pass_counts(engine, cells)
    identities = read_identities(engine, {count.identity_hash for count in pass_counts})
    origins = {key: Origin.of(identity) for key, identity in identities.items()}

    found: dict[tuple[str, str, str | None], dict[int, _Tally]] = defaultdict(dict)
    for count in sorted(pass_counts, key=lambda count: count.cell_id):
        cell = cells[count.cell_id]
        night = found[canonical(cell.model), cell.variant, cell.target].setdefault(
            cell.sweep_id, _Tally(sweeps[cell.sweep_id])
        )
        night.add(origins.get(count.identity_hash) or Origin(), cell, count)
    conditions = read_conditions(engine, cells.values(), settings=False)
    graded = {(cells[count.cell_id].sweep_id, count.grader_version) for count in pass_counts}
    unjudged = sum(c.passed for c in pass_counts if sweeps[cells[c.cell_id].sweep_id].judge and not c.judge)
    judges = (night.judge for nights in found.values() for night in nights.values())
    reviewed = any(count.decided_by == "person" for count in pass_counts)
    undecided: Counter[int] = Counter()
    for count in pass_counts:
        undecided[cells[count.cell_id].sweep_id] += count.undecided
    return RatesOverTime(
        series=[
            Series(model=model, variant=variant, target=target, points=_points(nights, conditions))
            for (model, variant, target), nights in found.items()
        ],
        grading=Grading(graded, checked_by(judges, reviewed=reviewed), unjudged, +undecided),
    )


def current_rates(engine: Engine, name: str, result: GateResult) -> list[Series]:
    """Those of that very night: never an earlier one's, nor a score over only some of the usual scenarios."""
    partial = {(canonical(each.model), each.variant, each.target) for each in result.checks if each.kind == "missing"}
    return [
        series
        for series in ([] if "missed" in result.states else rates_over_time(engine, name, EVERYTHING, 1).series)
        if series.points[-1].sweep_id == result.sweep.id
        and (series.model, series.variant, series.target) not in partial
    ]


def _add_gaps(engine: Engine, every: list[Series], name: str | None, only: Selection, limit: int) -> None:
    """Among sweeps of all names, only one that was meant to measure a series leaves a gap in it."""
    sweeps = list_sweeps(engine, limit=limit, name=name)[::-1]
    rated = [{point.sweep_id for point in series.points} for series in every]
    unrated = [sweep.id for sweep in sweeps if any(sweep.id not in ids for ids in rated)]
    try:
        cells = only.of(engine, read_cells(engine, unrated))
    except InputError:  # none of them has what was selected
        cells = []
    planned = {(cell.sweep_id, canonical(cell.model), cell.variant, cell.target) for cell in cells if not cell.skipped}
    for series, ids in zip(every, rated, strict=True):
        for sweep in sweeps:
            if sweep.id in ids or sweep.id < series.points[0].sweep_id:
                continue
            if sweep.start_error:
                reason, meant = "could not start", series.model in map(canonical, sweep.spec["models"])
            elif (sweep.id, series.model, series.variant, series.target) in planned:
                reason, meant = "nothing scored" if sweep.finished_at else "nothing scored yet", True
            else:
                reason, meant = "not in this sweep", False
            if name or meant:
                series.gaps.append(Gap(sweep_id=sweep.id, created_at=sweep.created_at, reason=reason))


def _points(nights: dict[int, _Tally], conditions: Conditions) -> list[Point]:
    points = []
    earlier: _Tally | None = None
    for _, night in sorted(nights.items()):
        shared = _changes(earlier, night, conditions) if earlier else []
        for origin, counts in night.counts.items():
            changes = shared
            if earlier and origin not in earlier.counts:
                gone = [each for each in earlier.counts if each not in night.counts]
                changes = origin_changes((gone or list(earlier.counts))[0], origin) + shared
            points.append(_point(night.sweep, origin, list(counts.values()), changes))
        earlier = night
    return points


def _changes(a: _Tally, b: _Tally, conditions: Conditions) -> list[Change]:
    before, after = ({cell.scenario: cell.scenario_hash for cell in night.cells} for night in (a, b))
    return [
        *grader_changes(sorted(a.grader_versions), sorted(b.grader_versions)),
        *judge_changes(a.judge, b.judge),
        *variant_changes(a.cells[0], b.cells[0], conditions),
        *scenario_changes(before, after, conditions),
    ]


def _point(sweep: Sweep, origin: Origin, counts: list[Count], changes: list[Change]) -> Point:
    return Point(
        sweep_id=sweep.id,
        sweep_name=sweep.name,
        created_at=sweep.created_at,
        **origin._asdict(),
        scenarios=len(counts),
        passed=sum(count.passed for count in counts),
        undecided=sum(count.undecided for count in counts),
        scored=sum(count.scored for count in counts),
        **score(counts, design_of(sweep))._asdict(),
        changes=changes,
    )
