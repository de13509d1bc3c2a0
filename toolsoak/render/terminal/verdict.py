"""A sweep's verdict in the terminal: by itself, or below its report."""

import shlex

from rich.console import Console
from rich.text import Text

from toolsoak.choose.findings import SweepFindings
from toolsoak.render.recommendation import Recommendation, SearchReport, advice_in_words, bound, commands_for_choice
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table, rate_style
from toolsoak.render.terminal.report import print_report
from toolsoak.render.verdict import Row as Ruling
from toolsoak.render.verdict import rows_of, verdict_of
from toolsoak.render.wording import at_slots, duration, passed_of
from toolsoak.text import plural, size

_STYLES = {"good": "green", "warn": "yellow", "bad": "red", "soft": "dim"}


def print_findings(screen: Console, findings: SweepFindings, *, every_cell: bool = False) -> None:
    print_report(screen, findings, every_cell=every_cell)
    if not (verdict := verdict_of(findings)):
        return
    screen.print()
    print_paragraph(screen, f"{verdict.headline} {verdict.lead}".rstrip(), "bold")
    print_notes(screen, [*map(_in_a_line, verdict.rulings), *verdict.notes])
    _print_summary(screen, verdict.found, "")


def _in_a_line(ruling: Ruling) -> str:
    low = ruling.candidate.lower_bound
    return f"{ruling.name}, {ruling.label}: {ruling.candidate.reason}" + f" (lower bound {bound(low)})" * (
        (low or 0) >= 0.01
    )


def print_recommendation(screen: Console, found: Recommendation) -> None:
    passes = "passed" if found.overall else "worst"
    header = [f"Sweep {found.sweep_id}, smallest first", "size", "memory", "p50", "tools", passes, "at least"]
    print_table(screen, header, [row for ruling in rows_of(found) for row in _rows(ruling, overall=found.overall)])
    legend = "worst: passed in the weakest scenario. at least: its 95% lower bound"
    legend = "at least: the 95% lower bound of its rate on these tests, by weight" if found.overall else legend
    print_paragraph(
        screen, legend + f", corrected for choosing among {found.contenders:,}" * (found.contenders > 1) + ".", "dim"
    )
    print_notes(screen, found.notes)
    if isinstance(found, SearchReport) and found.trials:
        spent = f"{plural(found.trials, 'trial')} of {plural(found.contenders, 'candidate')}"
        print_paragraph(screen, f"{spent}. `toolsoak report {found.sweep_id}` shows them all.", "dim")
    screen.print()
    _print_summary(screen, found, "bold")


def _print_summary(screen: Console, found: Recommendation, style: str) -> None:
    """Each command gets a line of its own, so that it can be pasted."""
    first = found.next_steps[:1]
    print_paragraph(screen, found.summary.removesuffix("".join(f" {advice_in_words(step)}" for step in first)), style)
    for step in (*found.next_steps, *commands_for_choice(found)):
        print_paragraph(screen, f"{step.text}:")
        screen.print(Text(_continued(step.command, screen.width), "bold"), soft_wrap=True)


def _continued(command: str, width: int) -> str:
    """Broken between its arguments, with the shell's mark that it goes on."""
    lines = [" "]
    for argument in map(shlex.quote, shlex.split(command)):
        if len(lines[-1]) + len(argument) + 3 > width and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {argument}"
    return " \\\n".join(lines)


def _rows(ruling: Ruling, *, overall: bool) -> list[Row]:
    each = ruling.candidate
    style = "bold " * (each.status == "recommended") + _STYLES[ruling.tone]
    passes = (
        passed_of(each.passed, each.undecided, each.scored) if overall else f"{each.worst_passed}/{each.worst_scored}"
    )
    figures: Row = [
        Text(ruling.name, "bold"),
        size(each.size_bytes),
        size(each.memory_bytes),
        duration(each.seconds_p50) + at_slots(each.slots),
        {True: "yes", False: "no", None: "?"}[each.supports_tools],
        passes if each.worst_scored else "–",
        Text(bound(each.lower_bound), rate_style(each.lower_bound)),
    ]
    return [figures, Text.assemble("  ", (f"{ruling.label}: ", style), each.reason)]
