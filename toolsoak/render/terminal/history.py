"""Reliability from sweep to sweep, in the terminal."""

from rich.console import Console
from rich.text import Text

from toolsoak.analysis.history import History
from toolsoak.analysis.wording import describe_changes, span, subject_name
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table, rate_style, sparkline
from toolsoak.text import listed, percent


def print_history(screen: Console, found: History) -> None:
    if not found.series:
        print_paragraph(screen, "No sweep has a scored trial of this yet.")
        return
    rows: list[Row] = []
    for series in found.series:
        rows.append(Text.assemble((subject_name(series), "bold"), "  ", sparkline(p.rate for p in series.points)))
        rows += [
            [
                f"  {point.created_at.astimezone():%Y-%m-%d %H:%M}",
                str(point.sweep_id),
                f"{point.passed}/{point.scored}",
                Text(percent(point.rate), rate_style(point.rate)),
                span(point.low, point.high),
                Text(listed(describe_changes(point.changes)), "yellow"),
            ]
            for point in series.points
        ]
    print_table(screen, ["History", "sweep", "passed", "score", "95% CI", "what changed"], rows, remarks=26)
    print_paragraph(screen, "These intervals are for the very scenarios that ran, so narrower than a report's.", "dim")
    print_notes(screen, found.notes)
