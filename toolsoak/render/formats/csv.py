"""A sweep's cells as CSV."""

import csv
import io

from toolsoak.analysis.findings import SweepFindings
from toolsoak.outcome import Outcome
from toolsoak.render.spreadsheet import inert

# Scripts may read these by position, so new ones go after the outcomes.
_FIELDS = (
    *("model", "scenario", "variant", "target", "model_digest", "quantization", "backend", "server_version"),
    *("trials", "scored", "passed", "rate", "low", "high", "interval_method", "decision", "commonest_failure"),
    *("unscored", "not_run", "pending", "seconds_p50", "seconds_p90", "seconds_p99", "tokens_per_second"),
)


def render(findings: SweepFindings) -> list[str]:
    """One row for each cell, and one column for each outcome's count."""
    report, text = findings.report, io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["sweep_id", "sweep_name", *_FIELDS, *Outcome])
    for cell in report.cells:
        values = [report.sweep_id, report.sweep_name, *(getattr(cell, name) for name in _FIELDS)]
        writer.writerow([*map(inert, values), *(cell.outcomes.get(outcome, 0) for outcome in Outcome)])
    return [text.getvalue()]
