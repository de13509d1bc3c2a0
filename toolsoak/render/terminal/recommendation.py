"""A recommendation in the terminal."""

from rich.console import Console
from rich.text import Text

from toolsoak.analysis.recommend import Candidate, Recommendation
from toolsoak.analysis.wording import duration, subject_names
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table, rate_style
from toolsoak.text import percent, size

_LABELS = {
    "recommended": ("use this", "bold green"),
    "qualifies": ("in", "green"),
    "too_few_trials": ("unproven", "yellow"),
    "unmeasured": ("unproven", "yellow"),
    "untried": ("not tried", "dim"),
}


def print_recommendation(screen: Console, found: Recommendation, *, overall: bool = False) -> None:
    named = zip(subject_names(found.candidates), found.candidates, strict=True)
    header = [f"Sweep {found.sweep_id}, smallest first", "size", "memory", "p50", "tools", "worst", "at least"]
    print_table(screen, header, [row for name, candidate in named for row in _rows(name, candidate)])
    bound = "the 95% lower bound of the mean" if overall else "its 95% lower bound"
    bound += f", corrected for choosing among {found.contenders:,}" * (found.contenders > 1)
    print_paragraph(screen, f"worst: passed in the weakest scenario. at least: {bound}.", "dim")
    print_notes(screen, found.notes)
    screen.print()
    print_paragraph(screen, found.summary, "bold")


def _rows(name: str, candidate: Candidate) -> list[Row]:
    label, style = _LABELS.get(candidate.status, ("out", "red"))
    figures: Row = [
        Text(name, "bold"),
        size(candidate.size_bytes),
        size(candidate.memory_bytes),
        duration(candidate.seconds_p50),
        {True: "yes", False: "no", None: "?"}[candidate.supports_tools],
        f"{candidate.worst_passed}/{candidate.worst_scored}" if candidate.worst_scored else "–",
        Text(percent(candidate.lower_bound), rate_style(candidate.lower_bound)),
    ]
    return [figures, Text.assemble("  ", (f"{label}: ", style), candidate.reason)]
