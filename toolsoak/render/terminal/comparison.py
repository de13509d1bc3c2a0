"""A comparison in the terminal."""

from rich.console import Console

from toolsoak.render.terminal.contrasts import print_contrasts
from toolsoak.render.terminal.layout import print_notes, print_paragraph
from toolsoak.report.compare import Comparison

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
