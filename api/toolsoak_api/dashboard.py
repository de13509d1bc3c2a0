"""The dashboard's pages."""

from dataclasses import asdict, dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response
from sqlalchemy import Engine

from toolsoak.choose.findings import SweepFindings
from toolsoak.errors import InputError
from toolsoak.gate.nights import latest_night, night_of_sweep
from toolsoak.nightly.source import known_edits
from toolsoak.outcome import Outcome
from toolsoak.render.arrangement import GridView, Order, all_cells
from toolsoak.render.formats.html import sweep_page
from toolsoak.render.gate import Night, describe_night
from toolsoak.render.history import History, timeline
from toolsoak.report.cells import sweep_report
from toolsoak.report.samples import Selection
from toolsoak.store.browse import (
    Id,
    Label,
    TrialFilter,
    count_by_outcome,
    count_results,
    find_cell,
    list_results,
    sweep_names,
)
from toolsoak.store.results import read_cells, recent_sweep_ids
from toolsoak.store.schedules import list_schedules
from toolsoak.store.sweeps import Sweep, find_sweep, list_sweeps, variant_names
from toolsoak.store.workers import list_workers
from toolsoak.sweep.status import sweep_status
from toolsoak.text import printable
from toolsoak_api.parameters import Database, NamedSweep, Only, PathId, SweepCount, TypedTrialQuery, typed_share
from toolsoak_api.reports import get_history
from toolsoak_api.responses import page
from toolsoak_api.sweeps import get_sweeps

router = APIRouter(include_in_schema=False)

MAX_CELLS = 600
MAX_TRIALS_PER_OUTCOME = 20
MAX_SERIES = 60
MAX_OPEN_SWEEPS = 20


@dataclass
class SweepQuery:
    """What a reader can choose on a sweep's page."""

    page: Annotated[int, Query(ge=1, le=1_000_000)] = 1
    min_reliability: Label = ""
    sort: Order | None = None
    model: Label = ""
    tag: Label = ""
    failures: bool = False


Asked = Annotated[SweepQuery, Depends()]


@router.get("/")
def home(request: Request, engine: Database, asked: Asked) -> Response:
    """The latest sweep, under every other schedule that is not good."""
    if latest := list_sweeps(engine, limit=1):
        shown = latest[0].name if list_sweeps(engine, limit=1, name=latest[0].name or "") == latest else None
        return _sweep_page(request, engine, latest[0], asked, _nights_not_good(engine, but=shown))
    return page(request, "welcome.html", live=True, not_good=_nights_not_good(engine))


def _nights_not_good(engine: Engine, but: str | None = None) -> dict[str, Night]:
    names = (schedule.name for schedule in list_schedules(engine) if schedule.name != but)
    nights = {name: describe_night(night) for name in names if (night := latest_night(engine, name))}
    return {name: night for name, night in nights.items() if not night.passed}


@router.get("/sweeps")
def show_sweeps(request: Request, engine: Database, after: Annotated[Id | None, Query()] = None) -> Response:
    found = get_sweeps(engine, after=after)
    if not found.sweeps and not after:
        return page(request, "welcome.html", live=True)
    live = any(sweep.state == "open" for sweep in found.sweeps)
    return page(request, "sweeps.html", found=found, live=live, variant_names=variant_names)


@router.get("/sweeps/{sweep:name}")
def show_sweep(request: Request, engine: Database, sweep: NamedSweep, asked: Asked) -> Response:
    return _sweep_page(request, engine, sweep, asked, {})


def _sweep_page(
    request: Request, engine: Engine, sweep: Sweep, asked: SweepQuery, not_good: dict[str, Night]
) -> Response:
    try:
        reliability, typo = typed_share(asked.min_reliability), None
    except ValueError as error:
        reliability, typo = None, str(error)
    view = GridView(asked.sort, asked.model or None, asked.tag or None, asked.failures)
    # The status comes first, so that a page which stops refreshing has every result.
    status = sweep_status(engine, sweep)
    findings = SweepFindings(engine, status.sweep, min_reliability=reliability)
    findings.report = request.app.state.reports.report(status.sweep)
    shown = sweep_page(findings, view, page=asked.page, most_cells=MAX_CELLS)
    result = night_of_sweep(engine, status.sweep)
    night = describe_night(result) if result else None
    shown["notes"] = [note for note in shown["notes"] if not (night and note in night.reasons)]
    # A search between two rounds, or a sweep that waits for its judge, has no trial left and still goes on.
    live = (bool(status.progress.left) or status.sweep.state == "open") and not typo
    chosen = {"min_reliability": reliability} if reliability else {}
    shown |= {"chosen": urlencode(chosen), "asked": urlencode(chosen | {k: v for k, v in asdict(view).items() if v})}
    shown |= {"status": status, "night": night, "live": live, "typed": asked.min_reliability, "typo": typo}
    return page(request, "live_sweep.html", 422 if typo else 200, not_good=not_good, **shown)


@router.get("/cells/{cell}")
def show_cell(request: Request, engine: Database, cell: PathId) -> Response:
    row = find_cell(engine, cell)
    sweep = find_sweep(engine, row.sweep_id)
    report = sweep_report(engine, sweep, Selection([row.model], [row.scenario], [row.variant]))
    parts = [part for part in all_cells(report) if part.cell_id == cell]
    counts = count_by_outcome(engine, cell)
    groups = [
        (outcome, counts[outcome], list_results(engine, which, MAX_TRIALS_PER_OUTCOME))
        for outcome in sorted(counts, key=lambda each: (each is Outcome.PASS, not each.scored))
        for which in [TrialFilter(cell_id=cell, outcome=outcome)]
    ]
    live = any(part.pending for part in parts)
    return page(request, "cell.html", cell=row, sweep=sweep, parts=parts, groups=groups, live=live)


@router.get("/trials")
def show_trials(request: Request, engine: Database, query: Annotated[TypedTrialQuery, Query()]) -> Response:
    filters = query.model_dump(mode="json", exclude_defaults=True, exclude={"after", "before"})
    if query.typos:
        return page(request, "trials.html", 422, query=query, given=filters, trials=[])
    trials = list_results(engine, query, query.limit, after=query.before or query.after, newest_first=not query.before)
    if query.before:
        trials.reverse()

    def beyond(end: int, side: str) -> str | None:
        has_more = trials and list_results(engine, query, 1, after=trials[end].trial_id, newest_first=side == "after")
        return urlencode(filters | {side: trials[end].trial_id}) if has_more else None

    links = {
        "newer": beyond(0, "before") if query.after or query.before else None,
        "older": beyond(-1, "after") if len(trials) == query.limit or query.before else None,
        "same_list": urlencode(
            {name: value for name, value in filters.items() if name != "limit"} | {"newest_first": "true"}
        ),
    }
    total = count_results(engine, query) if any(links[side] for side in ("newer", "older")) else len(trials)
    return page(request, "trials.html", query=query, given=filters, trials=trials, total=total, **links)


@router.get("/history")
def show_history(
    request: Request, engine: Database, only: Only, name: Label | None = None, limit: SweepCount = 30
) -> Response:
    scheduled = [schedule.name for schedule in list_schedules(engine)]
    names = list(dict.fromkeys([*sweep_names(engine, 100), *scheduled]))
    if name is None:
        # The sweeps of one name are comparable, which sweeps of all kinds are not. A schedule's come first.
        name = "" if only.models or only.scenarios else max(names, key=scheduled.__contains__, default="")
    try:
        found, typo = get_history(engine, only, name, limit), None
    except InputError as error:
        found, typo = History(series=[], notes=[]), str(error)
    cells = read_cells(engine, recent_sweep_ids(engine, 1, name=printable(name) or None))
    choices = {
        "name": (names, name),
        "model": ([cell.model for cell in cells], next(iter(only.models), "")),
        "scenario": ([cell.scenario for cell in cells], next(iter(only.scenarios), "")),
    }
    charts = timeline(found.series[:MAX_SERIES])
    return page(
        request,
        "history.html",
        422 if typo else 200,
        typo=typo,
        live=bool(name and list_sweeps(engine, limit=1, name=printable(name), open_only=True)) and not typo,
        charts=charts,
        total=len(found.series),
        most=MAX_SERIES,
        notes=found.notes,
        night=found.latest,
        choices=choices,
        limit=limit,
    )


@router.get("/fleet")
def show_fleet(request: Request, engine: Database) -> Response:
    statuses = [sweep_status(engine, each) for each in list_sweeps(engine, limit=MAX_OPEN_SWEEPS, open_only=True)]
    workers, schedules = list_workers(engine), list_schedules(engine)
    edits = {schedule.name: known_edits(engine, schedule) for schedule in schedules}
    return page(
        request,
        "fleet.html",
        edits=edits,
        not_good=_nights_not_good(engine),
        workers=workers,
        statuses=statuses,
        schedules=schedules,
        live=True,
    )
