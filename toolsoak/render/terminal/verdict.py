"""A sweep's verdict in the terminal, below its report."""

from rich.console import Console

from toolsoak.choose.findings import SweepFindings
from toolsoak.render.terminal.layout import print_notes, print_paragraph
from toolsoak.render.terminal.report import print_report
from toolsoak.render.verdict import Ruling, verdict_of
from toolsoak.text import percent


def print_findings(screen: Console, findings: SweepFindings, *, every_cell: bool = False) -> None:
    print_report(screen, findings, every_cell=every_cell)
    if not (verdict := verdict_of(findings)):
        return
    screen.print()
    print_paragraph(screen, f"{verdict.headline} {verdict.lead}".rstrip(), "bold")
    print_paragraph(screen, verdict.found.summary)
    print_notes(screen, [*map(_describe, verdict.rulings), *verdict.notes])
    if verdict.search and verdict.search.export_command:
        print_paragraph(screen, f"For its configuration, ready to paste in: {verdict.search.export_command}", "bold")


def _describe(ruling: Ruling) -> str:
    bound = ruling.candidate.lower_bound
    figure = "" if bound is None else f" (lower bound {percent(bound)})"
    return f"{ruling.name}, {ruling.label}: {ruling.candidate.reason}{figure}"
