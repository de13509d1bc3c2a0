"""Tested differences in the terminal, for `compare` and for a report's variants."""

from rich.console import Console
from rich.text import Text

from toolsoak.render.comparison import Comparison
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table
from toolsoak.render.wording import (
    before_and_after,
    describe_changes,
    describe_p,
    describe_shift,
    describe_verdict,
    points,
)
from toolsoak.report.names import subject_names
from toolsoak.report.shapes import Contrast, Difference
from toolsoak.text import listed

_TESTS = {
    "mcnemar": "McNemar's exact test on paired seeds",
    "fisher": "Fisher's exact test",
    "anytime": "an anytime-valid test",
}


def print_comparison(screen: Console, comparison: Comparison) -> None:
    tests = dict.fromkeys(_TESTS[cell.test] for contrast in comparison.contrasts for cell in contrast.cells)
    where = "" if comparison.by == "sweep" else f" in sweep {comparison.sweep_ids[0]}"
    print_paragraph(screen, f"From {comparison.a} to {comparison.b}{where}, by {' and '.join(tests)}")
    print_contrasts(screen, "Cells", comparison.contrasts)
    print_notes(screen, comparison.notes)
    screen.print()
    print_paragraph(screen, comparison.summary, "bold")


_STYLES = {"better": "bold green", "worse": "bold red", "not_enough_trials": ""}


def print_contrasts(console: Console, title: str, contrasts: list[Contrast], *, brief: bool = False) -> None:
    """`brief` leaves out the single cells in which nothing was found."""
    names = subject_names([side for contrast in contrasts for side in (contrast.a, contrast.b)])
    rows: list[Row] = []
    for contrast, a, b in zip(contrasts, names[::2], names[1::2], strict=True):
        rows.append(Text(_heading(contrast, a, b), "bold"))
        if contrast.changes:
            rows.append(Text(f"  also differs: {listed(describe_changes(contrast.changes), 6)}", "yellow"))
        several = contrast.overall is not None and len(contrast.cells) > 1
        shown = [cell for cell in contrast.cells if not (brief and several) or cell.verdict != "not_enough_trials"]
        rows += map(_row, shown)
        if contrast.overall and several:
            rows.append(_row(contrast.overall))
        for difference in [contrast.overall] if contrast.overall else shown:
            if shift := describe_shift(difference):
                rows.append(Text(f"  {shift}" if contrast.overall else f"  {difference.scenario}: {shift}", "dim"))
    print_table(console, [title, "passed", "points", "95% CI", "p", "verdict"], rows, remarks=15)
    more = "“About N more” means not enough trials: N more repetitions of each cell would likely tell."
    too_few = any(cell.more_trials for contrast in contrasts for cell in contrast.cells)
    print_paragraph(
        console, f"p is corrected for the number of cells, the intervals are not. {more if too_few else ''}", "dim"
    )


def _heading(contrast: Contrast, a: str, b: str) -> str:
    shared = a.replace(f" with {contrast.a.variant}", "", 1)
    if a != b and shared == b.replace(f" with {contrast.b.variant}", "", 1):
        return f"{shared}: {contrast.a.variant} → {contrast.b.variant}"
    return b if a == b else f"{a} → {b}"


def _row(difference: Difference) -> Row:
    verdict = describe_verdict(difference).removeprefix("not enough trials: ")
    return [
        f"  {difference.scenario}" if difference.scenario else Text("  all together", "italic"),
        " → ".join(before_and_after(difference)),
        points(difference.difference),
        f"{points(difference.low)}…{points(difference.high)}",
        describe_p(difference.p_adjusted),
        Text(verdict, _STYLES[difference.verdict]),
    ]
