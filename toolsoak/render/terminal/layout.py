"""Tables for a narrow terminal, in which no name is ever cut short."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from toolsoak.text import printable

Row = Sequence[str | Text] | Text
"""Cells, or a line that spans them all."""

_GAP = "  "
_LEAST_NAME = 14


def print_table(console: Console, header: Sequence[str], rows: Sequence[Row], *, remarks: int = 0) -> None:
    """A name, then figures set right, then (if `remarks` gives its least width) a column of words that wraps.

    A name that does not fit gets a line to itself.
    """
    titles: list[str | Text] = [Text(title, "dim") for title in header]
    titles[0] = Text(header[0], "bold underline")
    table = [row if isinstance(row, Text) else list(map(_text, row)) for row in (titles, *rows)]
    full = [row for row in table if not isinstance(row, Text)]
    widths = [max(cell.cell_len for cell in column) for column in zip(*full, strict=True)]
    figures = widths[1:-1] if remarks else widths[1:]
    taken = sum(figures) + len(_GAP) * (len(widths) - 1)
    room = max(_LEAST_NAME, console.width - taken - (min(remarks, widths[-1]) if remarks else 0))
    name_width = max((row[0].cell_len for row in full if row[0].cell_len <= room), default=_LEAST_NAME)

    lines = [Text()]
    for row in table:
        if isinstance(row, Text):
            lines += _hanging(console, row)
            continue
        line = row[0].copy()
        if line.cell_len > name_width:
            lines += _hanging(console, line)
            line = Text()
        line = Text.assemble(line, " " * (name_width - line.cell_len))
        for cell, width in zip(row[1:], figures, strict=False):
            line.append(_GAP + " " * (width - cell.cell_len)).append_text(cell)
        indent, space = name_width + taken, max(12, console.width - name_width - taken)
        words = [] if not remarks else [row[-1]] if row[-1].cell_len <= space else row[-1].wrap(console, space)
        lines.append(Text.assemble(line, _GAP, *words[:1]))
        lines += [Text.assemble(" " * indent, more) for more in words[1:]]
    print_lines(console, lines)


def _text(cell: str | Text) -> Text:
    return cell if isinstance(cell, Text) else Text(printable(cell))


def _hanging(console: Console, text: Text, extra: int = 2) -> list[Text]:
    """Wrapped, with the later lines indented further than the first."""
    if text.cell_len <= console.width:
        return [text.copy()]
    indent = len(text) - len(text.plain.lstrip())
    lines = text[indent:].wrap(console, max(20, console.width - indent - extra))
    return [Text.assemble(" " * (indent + extra * bool(number)), line) for number, line in enumerate(lines)]


def print_lines(console: Console, lines: Sequence[Text]) -> None:
    for line in lines:
        line.rstrip()
    console.print(Text("\n").join(lines), soft_wrap=True)


def print_paragraph(console: Console, text: str, style: str = "", indent: int = 0) -> None:
    print_lines(console, _hanging(console, Text(" " * indent + printable(text), style), extra=0))


def print_notes(console: Console, notes: Sequence[str]) -> None:
    bullets = (Text.assemble(("• ", "yellow"), printable(note)) for note in notes)
    if notes:
        print_lines(console, [Text(), *(line for bullet in bullets for line in _hanging(console, bullet))])


def rate_style(rate: float | None) -> str:
    return "dim" if rate is None else "green" if rate >= 0.9 else "yellow" if rate >= 0.6 else "red"


def range_style(low: float | None, high: float | None) -> str:
    """No colour where the undecided trials would decide it."""
    return rate_style(low) if rate_style(low) == rate_style(high) else ""


def sparkline(rates: Iterable[float | None]) -> Text:
    """A full block is 100% and nothing less, and `_` is 0%."""
    marks = [
        ("?" if rate is None else "_" if rate == 0 else "▁▂▃▄▅▆▇█"[int(rate * 7)], rate_style(rate)) for rate in rates
    ]
    return Text.assemble(*marks)
