"""toolsoak report"""

from pathlib import Path

import click
from click.core import ParameterSource

from toolsoak.choose.findings import SweepFindings
from toolsoak.cli.result_options import as_document, console_into, format_option, rate, selection_options, write
from toolsoak.errors import InputError
from toolsoak.gate.history import history
from toolsoak.render.formats import FORMATS, render_as
from toolsoak.render.history import describe_history
from toolsoak.render.notes import with_notes
from toolsoak.render.terminal.nights import print_history
from toolsoak.render.terminal.verdict import print_findings
from toolsoak.report.samples import Selection, require_whole_trials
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
@click.option(
    "--reliability",
    "--min-reliability",
    type=rate,
    help="What the verdict asks. Default: that of the sweep's search or --decide, or else 0.9.",
)
@format_option(*FORMATS)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Its suffix picks the format.")
def command(
    reference: str | None,
    only: Selection,
    every_cell: bool,
    sweeps: int | None,
    reliability: float | None,
    form: str,
    output: Path | None,
) -> None:
    """Show a sweep's reliability, cell by cell. SWEEP is an id or a name; the default is the latest.

    With --history, SWEEP narrows it to the sweeps of that name or schedule. jsonl holds one trial a line.
    """
    if output and click.get_current_context().get_parameter_source("form") is ParameterSource.DEFAULT:
        form = _BY_SUFFIX.get(output.suffix.lower(), form)
    if sweeps and form not in ("table", "json"):
        raise InputError("--history comes as a table or as JSON.")
    has_verdict = FORMATS[form].has_verdict if form in FORMATS else form == "table" and not sweeps
    if reliability is not None and not has_verdict:
        raise InputError("--reliability is for the verdict, which only one sweep's table, HTML and Markdown hold.")
    engine = open_database()
    sweep = find_sweep(engine, reference)
    if reliability is not None:
        require_whole_trials(sweep)
    findings = SweepFindings(engine, sweep, only, reliability)
    if form in FORMATS:
        write(output, render_as(form, findings))
        return
    name = (sweep.schedule or sweep.name) if reference else None
    past = describe_history(history(engine, name=name, only=only, limit=sweeps)) if sweeps else None
    if form == "json":
        write(output, [as_document(past or with_notes(findings.report))])
        return
    with console_into(output) as screen:
        if past:
            print_history(screen, past)
        else:
            print_findings(screen, findings, every_cell=every_cell)
