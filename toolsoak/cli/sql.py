"""toolsoak sql"""

import csv
import json
import math
import sys
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from typing import Any

import click
from rich.cells import cell_len

from toolsoak.errors import InputError
from toolsoak.render.spreadsheet import inert
from toolsoak.store.database import open_database
from toolsoak.store.sql import Rows, read_query
from toolsoak.text import plural, printable

_MAX_TABLE_ROWS = 10_000


@click.command()
@click.argument("query")
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True)
def command(query: str, form: str) -> None:
    """Run one SELECT on a read-only connection. With - for QUERY, read it from standard input.

    The views are results, reliability, daily_reliability, step_results and trial_attempts.
    """
    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    with read_query(open_database(), query) as rows:
        {"table": _print_table, "csv": _print_csv, "json": _print_json}[form](rows)


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    match value:
        case Decimal() if value.is_finite():
            return int(value) if value == value.to_integral_value() else float(value)
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float() | str():
            return value
        case list() | tuple():
            return [*map(_plain, value)]
        case dict():
            return {key: _plain(each) for key, each in value.items()}
        case datetime():
            return (value.astimezone(UTC) if value.tzinfo else value).isoformat(" ")
        case bytes():
            return value.hex()
    return str(value)


def _flat(value: Any) -> Any:
    value = _plain(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list | dict) else value


def _print_csv(rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(inert, rows.columns))
    writer.writerows([inert(_flat(value)) for value in row] for row in rows.values)


def _print_json(rows: Rows) -> None:
    if len(set(rows.columns)) < len(rows.columns):
        raise InputError("Two columns have one name, so JSON would lose one. Name them with AS.", "query")
    sys.stdout.write("[")
    for index, row in enumerate(rows.values):
        sys.stdout.write(f"{',' * bool(index)}\n{json.dumps(dict(zip(rows.columns, map(_plain, row), strict=True)))}")
    sys.stdout.write("\n]\n")


def _print_table(rows: Rows) -> None:
    """Never wrapped or cut, since a query may have any number of columns."""
    fetched = [[*map(_flat, row)] for row in islice(rows.values, _MAX_TABLE_ROWS + 1)]
    shown = fetched[:_MAX_TABLE_ROWS]
    lines = [[*map(_cell, row)] for row in [rows.columns, *shown]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(isinstance(row[index], int | float) for row in shown) for index in range(len(widths))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        click.echo("  ".join(map(_padded, line, widths, numeric)).rstrip())
    more = "; --format csv has the rest" if len(fetched) > len(shown) else ""
    click.echo(f"({plural(len(shown), 'row')}{more})")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.01 or not value else f"{value:.2g}"
    return "" if value is None else printable(str(value)).replace("\n", "\\n").replace("\t", "\\t")


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding
