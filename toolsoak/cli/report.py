"""toolsoak report"""

from pathlib import Path

import click
from click.core import ParameterSource

from toolsoak.analysis.cells import sweep_report
from toolsoak.analysis.findings import SweepFindings
from toolsoak.analysis.history import History, history
from toolsoak.analysis.samples import Selection
from toolsoak.cli.result_options import as_document, console_into, format_option, selection_options, write
from toolsoak.errors import InputError
from toolsoak.render.formats import FORMATS, render_as
from toolsoak.render.terminal.history import print_history
from toolsoak.render.terminal.report import print_report
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep

_BY_SUFFIX = {".json": "json"} | {each.suffix: name for name, each in FORMATS.items()}


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@selection_options
@click.option("--all", "every_cell", is_flag=True, help="List every cell and draw every curve, however many.")
@click.option(
    "--history", "sweeps", type=click.IntRange(1, 1000), metavar="N", help="Follow the last N sweeps instead."
)
@format_option(*FORMATS)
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
    engine = open_database()
    sweep = find_sweep(engine, reference)
    if form in FORMATS:
        write(output, render_as(form, SweepFindings(engine, sweep, only)))
        return
    name = (sweep.schedule or sweep.name) if reference else None
    data = history(engine, name=name, only=only, limit=sweeps) if sweeps else sweep_report(engine, sweep, only)
    if form == "json":
        write(output, [as_document(data)])
        return
    with console_into(output) as screen:
        if isinstance(data, History):
            print_history(screen, data)
        else:
            print_report(screen, data, every_cell=every_cell)
