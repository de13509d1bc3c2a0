"""Reliability, exports, recommendations, history and comparisons, as the CLI gives them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from toolsoak.choose.findings import SweepFindings
from toolsoak.gate.history import history
from toolsoak.quantities import parse_size
from toolsoak.render.comparison import Comparison, describe_comparison
from toolsoak.render.formats import FORMATS, render_as
from toolsoak.render.history import History, describe_history
from toolsoak.render.notes import with_notes
from toolsoak.render.recommendation import Recommendation, SearchReport, recommendation, search_report
from toolsoak.report.cells import sweep_report
from toolsoak.report.compare import Axis, compare
from toolsoak.report.shapes import SweepReport
from toolsoak.store.browse import Label
from toolsoak.text import printable
from toolsoak_api.parameters import Database, NamedSweep, Only, Reliability, SweepCount
from toolsoak_api.warnings import warn

router = APIRouter(tags=["reports"])

_FormatName = Literal[*FORMATS]  # type: ignore[valid-type]


@router.get("/sweeps/{sweep:name}/report")
def get_report(engine: Database, sweep: NamedSweep, only: Only) -> SweepReport:
    """Reliability by cell and by model: the object that `report --format json` prints."""
    return with_notes(sweep_report(engine, sweep, only))


@router.get(
    "/sweeps/{sweep:name}/export",
    response_class=Response,
    responses={200: {"content": {each.media_type: {} for each in FORMATS.values()}}},
)
def export_sweep(
    request: Request, engine: Database, sweep: NamedSweep, format: _FormatName, min_reliability: Reliability = None
) -> Response:
    """The whole sweep as a file. `min_reliability` is for the verdict in HTML and Markdown."""
    chosen = FORMATS[format]
    if min_reliability and (sweep.probes or not chosen.has_verdict):
        warn(request, ["The parameter 'min_reliability' has no effect, since this file holds no verdict."])
    headers = {"content-disposition": f'attachment; filename="toolsoak-sweep-{sweep.id}{chosen.suffix}"'}
    pieces = render_as(format, SweepFindings(engine, sweep, min_reliability=min_reliability))
    return StreamingResponse(pieces, headers=headers, media_type=chosen.media_type)


@router.get("/sweeps/{sweep:name}/recommendation")
def get_recommendation(
    engine: Database,
    sweep: NamedSweep,
    only: Only,
    min_reliability: Reliability = None,
    max_memory: Annotated[Label | None, Query(description="Such as 11GB.")] = None,
) -> Recommendation:
    """The smallest model that is reliable enough, and why each other one is out.

    `min_reliability` defaults to the rate of the sweep's search or --decide, or else 0.9.
    """
    limit = parse_size(max_memory) if max_memory else None
    return recommendation(SweepFindings(engine, sweep, only), min_reliability, limit)


@router.get("/sweeps/{sweep:name}/search")
def get_search(engine: Database, sweep: NamedSweep) -> SearchReport:
    """How far a sweep of `find` is: the object that `find --format json` prints."""
    return search_report(SweepFindings(engine, sweep))


@router.get("/history")
def get_history(engine: Database, only: Only, name: Label | None = None, limit: SweepCount = 30) -> History:
    """Reliability over the latest sweeps, or those of one name or schedule, with what changed in between."""
    return describe_history(history(engine, name=printable(name) if name else None, only=only, limit=limit))


@router.get("/compare")
def get_comparison(
    engine: Database, a: Label, b: Label, only: Only, by: Axis | None = None, sweep: Label | None = None
) -> Comparison:
    """How b does against a: two models, variants or pools of one sweep (the latest by default), or two sweeps."""
    return describe_comparison(compare(engine, a, b, by=by, sweep=sweep, only=only))
