"""Reliability from sweep to sweep, with what changed in between."""

from collections import defaultdict
from datetime import datetime
from statistics import fmean

from sqlalchemy import Engine

from toolsoak.analysis.changes import origin_changes, scenario_changes
from toolsoak.analysis.samples import EVERYTHING, Origin, Selection, spellings
from toolsoak.analysis.shapes import Change, Document
from toolsoak.inference.names import canonical
from toolsoak.stats.distributions import ALPHA
from toolsoak.stats.intervals import fixed_suite_score
from toolsoak.stats.sequential import anytime_interval
from toolsoak.store.results import CellRow, read_cells, read_identities, read_pass_counts, recent_sweep_ids
from toolsoak.store.sweeps import Sweep, find_sweep

_Counts = dict[CellRow, tuple[int, int]]
"""Passed and scored."""


class Point(Document):
    """One sweep's score, on one digest and server. The rate is the mean of the scenarios' rates."""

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
    rate: float
    low: float
    """A 95% interval for these scenarios alone, so narrower than that of a report's score."""
    high: float
    changes: list[Change]
    """Since the series' previous sweep."""


class Series(Document):
    model: str
    variant: str
    target: str | None
    points: list[Point]
    """Oldest first."""


class History(Document):
    series: list[Series]


def history(engine: Engine, *, name: str | None = None, only: Selection = EVERYTHING, limit: int = 30) -> History:
    """Over the latest `limit` sweeps (of this name or schedule). Select one scenario to follow single cells."""
    patterns = any(mark in model for model in only.models for mark in "*?[")
    models = [] if patterns else [spelling for model in only.models for spelling in spellings(model)]
    sweeps = {each: find_sweep(engine, each) for each in recent_sweep_ids(engine, limit, name=name, models=models)}
    if not sweeps:
        return History(series=[])
    cells = {cell.id: cell for cell in only.of(engine, read_cells(engine, list(sweeps), models))}
    pass_counts = read_pass_counts(engine, cells)
    identities = read_identities(engine, {count.identity_hash for count in pass_counts})
    origins = {key: Origin.of(identity) for key, identity in identities.items()}

    found: dict[tuple[str, str, str | None], dict[int, dict[Origin, _Counts]]] = defaultdict(dict)
    for count in sorted(pass_counts, key=lambda count: count.cell_id):
        cell = cells[count.cell_id]
        night = found[canonical(cell.model), cell.variant, cell.target].setdefault(cell.sweep_id, {})
        counts = night.setdefault(origins.get(count.identity_hash) or Origin(), {})
        passed, scored = counts.get(cell, (0, 0))
        counts[cell] = passed + count.passed, scored + count.scored
    return History(
        series=[
            Series(model=model, variant=variant, target=target, points=_points(nights, sweeps))
            for (model, variant, target), nights in found.items()
        ]
    )


def _points(nights: dict[int, dict[Origin, _Counts]], sweeps: dict[int, Sweep]) -> list[Point]:
    points = []
    earlier: list[Origin] = []
    earlier_hashes: dict[str, str] = {}
    for sweep_id, night in sorted(nights.items()):
        hashes = {cell.scenario: cell.scenario_hash for counts in night.values() for cell in counts}
        for origin, counts in night.items():
            changes = scenario_changes(earlier_hashes, hashes) if earlier else []
            if earlier and origin not in earlier:
                replaced = next((each for each in earlier if each not in night), earlier[0])
                changes = origin_changes(replaced, origin) + changes
            points.append(_point(sweeps[sweep_id], origin, list(counts.values()), changes))
        earlier, earlier_hashes = list(night), hashes
    return points


def _point(sweep: Sweep, origin: Origin, counts: list[tuple[int, int]], changes: list[Change]) -> Point:
    rate, (low, high) = fixed_suite_score(counts)
    if sweep.decide is not None:  # stopped cells cannot be added up, but the bounds of each hold
        bounds = [anytime_interval(*count, sweep.decide, ALPHA / len(counts)) for count in counts]
        low, high = map(fmean, zip(*bounds, strict=True))
    return Point(
        sweep_id=sweep.id,
        sweep_name=sweep.name,
        created_at=sweep.created_at,
        **origin._asdict(),
        scenarios=len(counts),
        passed=sum(passed for passed, _ in counts),
        scored=sum(scored for _, scored in counts),
        rate=rate,
        low=low,
        high=high,
        changes=changes,
    )
