"""Rows as a table, CSV or JSON, in which text stays text."""

import csv
import json
import math
import re
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from typing import Any, TextIO

from tabulate import tabulate

from toolsoak.errors import InputError
from toolsoak.store.sql import Rows
from toolsoak.text import plural, printable

# Where the list separator is a semicolon or a tab, a cell starts after each of those too.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\n]))(?=[\s"]*[-=+@])""")
_MAX_TABLE_ROWS = 10_000


def inert(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return _FORMULA_START.sub("'", printable(value)) if isinstance(value, str) else value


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


def write_csv(rows: Rows, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(inert, rows.columns))
    writer.writerows([inert(_flat(value)) for value in row] for row in rows.values)


def write_json(rows: Rows, out: TextIO) -> None:
    if len(set(rows.columns)) < len(rows.columns):
        raise InputError("Two columns have one name, so JSON would lose one. Name them with AS.", "query")
    out.write("[")
    for index, row in enumerate(rows.values):
        out.write(f"{',' * bool(index)}\n{json.dumps(dict(zip(rows.columns, map(_plain, row), strict=True)))}")
    out.write("\n]\n")


def write_table(rows: Rows, out: TextIO) -> None:
    """Never wrapped or cut, since a query may have any number of columns."""
    fetched = [[*map(_flat, row)] for row in islice(rows.values, _MAX_TABLE_ROWS + 1)]
    shown = fetched[:_MAX_TABLE_ROWS]
    sides = [
        "right" if any(isinstance(value, int | float) for value in column) else "left"
        for column in zip(*shown, strict=True)
    ]
    cells, header = [[*map(_cell, row)] for row in shown], [*map(_cell, rows.columns)]
    table = tabulate(cells, header, colalign=sides, disable_numparse=True, preserve_whitespace=True)
    more = "; --format csv has the rest" if len(fetched) > len(shown) else ""
    out.write(f"{table}\n({plural(len(shown), 'row')}{more})\n")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.01 or not value else f"{value:.2g}"
    return "" if value is None else printable(str(value)).replace("\n", "\\n").replace("\t", "\\t")


WRITERS = {"table": write_table, "csv": write_csv, "json": write_json}
