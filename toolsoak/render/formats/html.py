"""A sweep's page: served by the dashboard, or written as one self-contained file."""

import math
from itertools import islice
from typing import Any

from toolsoak.choose.findings import SweepFindings
from toolsoak.errors import NotFoundError
from toolsoak.render import arrangement, kinds
from toolsoak.render.arrangement import GridView
from toolsoak.render.notes import notes_on
from toolsoak.render.pages import environment
from toolsoak.render.verdict import verdict_of

_MOST_ROWS = 50
_MOST_CURVES = 12


def render(findings: SweepFindings) -> list[str]:
    """It has no script and no link, and fetches nothing."""
    return [environment().get_template("sweep.html").render(served=False, **sweep_page(findings)) + "\n"]


def sweep_page(
    findings: SweepFindings, view: GridView | None = None, *, page: int = 1, most_cells: int | None = None
) -> dict[str, Any]:
    """What sweep.html shows. With `most_cells`, the heat map and its curves come a page of rows at a time."""
    report, verdict = findings.report, verdict_of(findings)
    cells = arrangement.all_cells(report)
    columns, rows = arrangement.heat_columns(report), arrangement.heat_rows(report)
    view = view or GridView()
    columns.sort(key=lambda model: model != view.model)  # on a phone, only the first are in sight
    listed = view.of(rows)
    per_page = max(1, min(_MOST_ROWS, most_cells // max(1, len(columns))) if most_cells else len(rows))
    pages = max(1, math.ceil(len(listed) / per_page))
    if page > pages:
        raise NotFoundError(f"This sweep's last page is {pages}.", "page")
    shown = listed[(page - 1) * per_page : page * per_page]
    standings = arrangement.standings(report, verdict.found.tried if verdict else [])
    examples = [each.weakest.example_trial for each in standings if each.weakest and each.weakest.example_trial]
    return {
        "report": report,
        "verdict": verdict,
        "notes": [*(verdict.notes if verdict else ()), *notes_on(report)],
        "standings": standings,
        "examples": findings.examples(examples),
        "columns": columns,
        "kinds": kinds.kinds_of(findings),
        "standing_words": kinds.STANDINGS,
        "figure": kinds.figure,
        "describe_extent": kinds.describe_extent,
        "undecided": sum(cell.undecided for cell in cells),
        "rows": shown,
        "grid": {
            "view": view,
            "order": view.order(len(rows)),
            "orders": arrangement.ORDERS,
            "rows": len(rows),
            "listed": len(listed),
            "failing": sum(row.fails for row in rows),
            "folded": len(rows) > arrangement.LONG_GRID,
            "asked_for": page > 1 or view != GridView(),
        },
        "page": page,
        "pages": pages,
        "models": len({*columns, *(cell.model for cell in cells)}),
        "scenarios": len({each.scenario for each in rows} | {cell.scenario for cell in cells}),
        "trials": sum(cell.trials for cell in cells),
        "probed": findings.probed,
        "probes": arrangement.probes_by_scenario(report),
        "has_variants": any(row.variant != "baseline" for row in rows),
        "sizes": arrangement.size_chart(standings),
        "curves": dict(islice(arrangement.curves(shown, columns).items(), _MOST_CURVES)),
        "outcomes": {outcome for cell in cells for outcome in cell.outcomes},
    }
