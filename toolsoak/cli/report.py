"""toolsoak report"""

from io import StringIO
from pathlib import Path

import click
from click.core import ParameterSource
from rich.console import Console
from rich.text import Text
from sqlalchemy import Engine

from toolsoak.analysis.cells import sweep_report
from toolsoak.analysis.history import History, history
from toolsoak.analysis.samples import EVERYTHING, Selection
from toolsoak.analysis.shapes import SweepReport
from toolsoak.analysis.wording import describe_change, listed, percent, span, subject_name
from toolsoak.cli.result_options import as_document, format_option, selection_options, write
from toolsoak.cli.terminal import console
from toolsoak.errors import InputError
from toolsoak.render.layout import Row, print_paragraph, print_table, rate_style, sparkline
from toolsoak.render.table import print_report
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep

_BY_SUFFIX = {".json": "json", ".html": "html", ".md": "markdown", ".csv": "csv", ".jsonl": "jsonl"}


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@selection_options
@click.option("--all", "every_cell", is_flag=True, help="List every cell and draw every curve, however many.")
@click.option(
    "--history", "sweeps", type=click.IntRange(1, 1000), metavar="N", help="Follow the last N sweeps instead."
)
@format_option("html", "markdown", "csv", "jsonl")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Its suffix picks the format.")
def command(
    reference: str | None, only: Selection, every_cell: bool, sweeps: int | None, form: str, output: Path | None
) -> None:
    """Show a sweep's reliability, cell by cell. SWEEP is an id or a name; the default is the latest.

    With --history, SWEEP narrows it to the sweeps of that name or schedule. jsonl holds one trial a line.
    """
    if output and click.get_current_context().get_parameter_source("form") is ParameterSource.DEFAULT:
        form = _BY_SUFFIX.get(output.suffix.lower(), form)
    if sweeps and form not in ("table", "json"):
        raise InputError("--history comes as a table or as JSON.")
    if form == "jsonl" and only != EVERYTHING:
        raise InputError("--format jsonl holds the whole sweep. Leave out -m, -s and --variant, or use `toolsoak sql`.")
    engine = open_database()
    sweep = find_sweep(engine, reference)
    if form == "jsonl":
        from toolsoak.render.jsonl import trial_lines

        write(output, trial_lines(engine, sweep.id))
        return
    name = (sweep.schedule or sweep.name) if reference else None
    data = history(engine, name=name, only=only, limit=sweeps) if sweeps else sweep_report(engine, sweep, only)
    if form == "json":
        write(output, [as_document(data)])
    elif isinstance(data, SweepReport) and form != "table":
        write(output, [_export(engine, data, form)])
    else:
        screen = console()
        if output:
            screen.record, screen.file = True, StringIO()
        if isinstance(data, History):
            _print_history(screen, data)
        else:
            print_report(screen, data, every_cell=every_cell)
        if output:
            write(output, [screen.export_text()])


def _export(engine: Engine, report: SweepReport, form: str) -> str:
    if form == "html":
        from toolsoak.render.html import to_html  # Jinja2 is slow to import

        return to_html(engine, report)
    from toolsoak.render.markdown import to_markdown
    from toolsoak.render.spreadsheet import to_csv

    return to_markdown(report) if form == "markdown" else to_csv(report)


def _print_history(screen: Console, found: History) -> None:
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
                Text(listed(map(describe_change, point.changes)), "yellow"),
            ]
            for point in series.points
        ]
    print_table(screen, ["History", "sweep", "passed", "score", "95% CI", "what changed"], rows, remarks=26)
    print_paragraph(screen, "These intervals are for the very scenarios that ran, so narrower than a report's.", "dim")
