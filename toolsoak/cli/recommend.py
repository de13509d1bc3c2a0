"""toolsoak recommend"""

import click
from rich.text import Text

from toolsoak.analysis.cells import sweep_report
from toolsoak.analysis.recommend import Candidate, parse_size, recommend
from toolsoak.analysis.samples import Selection
from toolsoak.analysis.wording import duration, percent, size, subject_names
from toolsoak.cli.result_options import as_document, format_option, rate, selection_options
from toolsoak.cli.terminal import console
from toolsoak.render.layout import Row, print_paragraph, print_table, rate_style
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep

_LABELS = {
    "recommended": ("use this", "bold green"),
    "qualifies": ("in", "green"),
    "too_few_trials": ("unproven", "yellow"),
    "unmeasured": ("unproven", "yellow"),
}


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--min-reliability", type=rate, default=0.9, show_default=True, help="In every scenario.")
@click.option("--max-memory", metavar="SIZE", help="When loaded, such as 11GB or 24GiB.")
@selection_options
@format_option()
def command(reference: str | None, min_reliability: float, max_memory: str | None, only: Selection, form: str) -> None:
    """Name the smallest model of a sweep that is reliable enough, and the variant that it needs."""
    limit = None if max_memory is None else parse_size(max_memory)
    engine = open_database()
    found = recommend(sweep_report(engine, find_sweep(engine, reference), only), min_reliability, limit)
    if form == "json":
        click.echo(as_document(found), nl=False)
        return
    screen = console()
    named = zip(subject_names(found.candidates), found.candidates, strict=True)
    header = [f"Sweep {found.sweep_id}, smallest first", "size", "memory", "p50", "tools", "worst", "at least"]
    print_table(screen, header, [row for name, candidate in named for row in _rows(name, candidate)])
    bound = "its 95% lower bound" + f", corrected for choosing among {found.contenders:,}" * (found.contenders > 1)
    print_paragraph(screen, f"worst: passed in the weakest scenario. at least: {bound}.", "dim")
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
