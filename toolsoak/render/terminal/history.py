"""Reliability from sweep to sweep, in the terminal."""

from rich.console import Console
from rich.text import Text

from toolsoak.gate.history import Gap, History, Point
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table, rate_style, sparkline
from toolsoak.report.wording import describe_changes, span, subject_name
from toolsoak.text import listed, percent


def print_history(screen: Console, found: History) -> None:
    if found.series:
        _print_series(screen, found)
    else:
        print_paragraph(screen, "No sweep has a scored trial of this yet.")
    if night := found.latest:
        screen.print()
        for reason in night.reasons:
            print_paragraph(screen, reason)
        print_paragraph(screen, night.summary, "bold green" if night.passed else "bold red")


def _print_series(screen: Console, found: History) -> None:
    rows: list[Row] = []
    for series in found.series:
        rows.append(Text.assemble((subject_name(series), "bold"), "  ", sparkline(p.rate for p in series.points)))
        entries: list[Point | Gap] = [*series.points, *series.gaps]
        rows += map(_row, sorted(entries, key=lambda entry: entry.sweep_id))
    print_table(screen, ["History", "sweep", "passed", "score", "95% CI", "what changed"], rows, remarks=26)
    print_paragraph(screen, "These intervals are for the very scenarios that ran, so narrower than a report's.", "dim")
    print_notes(screen, found.notes)


def _row(entry: Point | Gap) -> Row:
    when = [f"  {entry.created_at.astimezone():%Y-%m-%d %H:%M}", str(entry.sweep_id)]
    if isinstance(entry, Gap):
        return [*when, "", Text("none", "red"), "", Text(entry.reason, "red")]
    return [
        *when,
        f"{entry.passed}/{entry.scored}",
        Text(percent(entry.rate), rate_style(entry.rate)),
        span(entry.low, entry.high),
        Text(listed(describe_changes(entry.changes)), "yellow"),
    ]
