"""toolsoak gate"""

from pathlib import Path

import click

from toolsoak.analysis.gate import DEFAULT_HISTORY, DEFAULT_MIN_SCORED, gate
from toolsoak.analysis.samples import Selection
from toolsoak.cli.result_options import as_document, format_option, rate, selection_options, write
from toolsoak.cli.terminal import console
from toolsoak.render.junit import to_junit
from toolsoak.render.terminal.gate import print_gate
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--floor", type=rate, help="Fail a cell whose pass rate is under this.")
@click.option("--baseline", metavar="SWEEP", help="Fail what is significantly worse than in this sweep.")
@click.option(
    "--history",
    type=click.IntRange(0, 1000),
    metavar="N",
    help="Fail what is significantly worse than in the last N sweeps of the same schedule or name.  "
    f"[default: {DEFAULT_HISTORY}, without --floor and --baseline]",
)
@click.option(
    "--min-scored",
    type=rate,
    default=DEFAULT_MIN_SCORED,
    show_default=True,
    help="Fail a cell with a smaller share of its trials scored.",
)
@selection_options
@format_option("junit")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML to this file.")
def command(
    reference: str | None,
    floor: float | None,
    baseline: str | None,
    history: int | None,
    min_scored: float,
    only: Selection,
    form: str,
    junit: Path | None,
) -> None:
    """Exit with status 1 when a sweep is under a floor, has got worse, or has too little scored."""
    engine = open_database()
    sweep, earlier = find_sweep(engine, reference), None if baseline is None else find_sweep(engine, baseline)
    result = gate(engine, sweep, floor=floor, baseline=earlier, history=history, min_scored=min_scored, only=only)
    if form == "table":
        print_gate(console(), result)
    else:
        click.echo(as_document(result) if form == "json" else to_junit(result), nl=False)
    if junit:
        write(junit, [to_junit(result)])
    click.get_current_context().exit(0 if result.passed else 1)
