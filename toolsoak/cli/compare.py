"""toolsoak compare"""

from typing import get_args

import click

from toolsoak.cli.result_options import as_document, format_option, selection_options
from toolsoak.cli.terminal import console
from toolsoak.render.comparison import describe_comparison
from toolsoak.render.terminal.comparison import print_comparison
from toolsoak.report.compare import Axis, compare
from toolsoak.report.samples import Selection
from toolsoak.store.database import open_database
from toolsoak.variants.files import variant_name
from toolsoak.variants.own import FILE_SUFFIXES


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--by", type=click.Choice(get_args(Axis)), help="What A and B are, where their names do not tell.")
@click.option("--sweep", metavar="SWEEP", help="The sweep that holds both.  [default: the latest]")
@selection_options
@format_option()
def command(a: str, b: str, by: Axis | None, sweep: str | None, only: Selection, form: str) -> None:
    """Say whether B is better or worse than A: two models, variants, pools or sweeps.

    \b
    toolsoak compare qwen3:4b qwen3:8b
    toolsoak compare baseline window=4 -m qwen3:8b
    toolsoak compare 41 42
    """
    a, b = (variant_name(each) if each.lower().endswith(FILE_SUFFIXES) else each for each in (a, b))
    comparison = describe_comparison(compare(open_database(), a, b, by=by, sweep=sweep, only=only))
    if form == "json":
        click.echo(as_document(comparison), nl=False)
    else:
        print_comparison(console(), comparison)
