"""toolsoak sql"""

import sys

import click

from toolsoak.errors import InputError
from toolsoak.render.rows import WRITERS
from toolsoak.store.database import open_database
from toolsoak.store.sql import read_query
from toolsoak.text import decode


@click.command()
@click.argument("query")
@click.option("--format", "form", type=click.Choice(list(WRITERS)), default="table", show_default=True)
def command(query: str, form: str) -> None:
    """Run one SELECT on a read-only connection. With - for QUERY, read it from standard input.

    The views are results, reliability, daily_reliability, step_results, argument_errors and trial_attempts.
    """
    if query == "-":
        try:
            query = decode(sys.stdin.buffer.read())
        except UnicodeError:
            raise InputError("The query is not UTF-8 text. Save it as UTF-8.") from None
    with read_query(open_database(), query) as rows:
        WRITERS[form](rows, sys.stdout)
