"""toolsoak recommend"""

import click

from toolsoak.choose.findings import SweepFindings
from toolsoak.cli.result_options import as_document, format_option, rate, selection_options
from toolsoak.cli.terminal import console
from toolsoak.quantities import parse_size
from toolsoak.render.recommendation import recommendation
from toolsoak.render.terminal.verdict import print_recommendation
from toolsoak.report.samples import Selection
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option(
    "--min-reliability",
    "--reliability",
    type=rate,
    help="Default: that of the sweep's search or --decide, or else 0.9.",
)
@click.option("--max-memory", metavar="SIZE", help="When loaded, such as 11GB or 24GiB.")
@selection_options
@format_option()
def command(
    reference: str | None, min_reliability: float | None, max_memory: str | None, only: Selection, form: str
) -> None:
    """Name the smallest model of a sweep that is reliable enough, and the variant that it needs."""
    limit = None if max_memory is None else parse_size(max_memory)
    engine = open_database()
    sweep = find_sweep(engine, reference)
    found = recommendation(SweepFindings(engine, sweep, only), min_reliability, limit)
    if form == "json":
        click.echo(as_document(found), nl=False)
    else:
        print_recommendation(console(), found)
