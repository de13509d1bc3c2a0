"""A recommendation in the terminal."""

from rich.console import Console
from rich.text import Text

from toolsoak.choose.recommendation import Recommendation
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table, rate_style
from toolsoak.render.verdict import Ruling, rulings
from toolsoak.render.wording import at_slots, duration
from toolsoak.text import percent, size

_STYLES = {"good": "green", "warn": "yellow", "bad": "red", "soft": "dim"}


def print_recommendation(screen: Console, found: Recommendation, *, overall: bool = False) -> None:
    header = [f"Sweep {found.sweep_id}, smallest first", "size", "memory", "p50", "tools", "worst", "at least"]
    print_table(screen, header, [row for ruling in rulings(found) for row in _rows(ruling)])
    bound = "the 95% lower bound of the mean" if overall else "its 95% lower bound"
    bound += f", corrected for choosing among {found.contenders:,}" * (found.contenders > 1)
    print_paragraph(screen, f"worst: passed in the weakest scenario. at least: {bound}.", "dim")
    print_notes(screen, found.notes)
    screen.print()
    print_paragraph(screen, found.summary, "bold")


def _rows(ruling: Ruling) -> list[Row]:
    candidate = ruling.candidate
    style = "bold " * (candidate.status == "recommended") + _STYLES[ruling.tone]
    figures: Row = [
        Text(ruling.name, "bold"),
        size(candidate.size_bytes),
        size(candidate.memory_bytes),
        duration(candidate.seconds_p50) + at_slots(candidate.slots),
        {True: "yes", False: "no", None: "?"}[candidate.supports_tools],
        f"{candidate.worst_passed}/{candidate.worst_scored}" if candidate.worst_scored else "–",
        Text(percent(candidate.lower_bound), rate_style(candidate.lower_bound)),
    ]
    return [figures, Text.assemble("  ", (f"{ruling.label}: ", style), candidate.reason)]
