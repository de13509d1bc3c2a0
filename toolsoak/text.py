"""Text from models and users, made harmless for wherever it is shown or stored."""

import io
import json
import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime

from rich import filesize

# Control codes but tab and newline, marks that reorder text, line separators, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_URL_PASSWORD = re.compile(r"(?<=://)([^/\s:]*):\S*@")
_URL_SECRET_PARAMETER = re.compile(r"([?&][\w-]*(?:password|key|token|secret)=)[^&\s]+", re.IGNORECASE)


def decode(data: bytes, errors: str = "strict") -> str:
    """A user's file as text: UTF-8, or UTF-16 as Windows saves it. Every line ends in a plain newline."""
    return open_text(io.BufferedReader(io.BytesIO(data)), errors).read()


def open_text(file: io.BufferedReader, errors: str = "strict") -> io.TextIOWrapper:
    """`decode` for a file that is too large to hold. Reading raises UnicodeError where it is not text."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors)


def printable(text: str) -> str:
    """Spell out what a terminal would obey, or Postgres or XML would refuse."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def excerpt(text: str, width: int = 80) -> str:
    """One printable line of at most `width` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def shortened(text: str, most: int) -> str:
    """Printable, with its lines kept, and cut after `most` characters."""
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def printable_json(value: object) -> object:
    """JSON data as any database can hold it. NaN and infinity become text."""
    if isinstance(value, dict):
        return {printable(key): printable_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return [printable_json(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return printable(value) if isinstance(value, str) else value


def as_json(value: object) -> str:
    """JSON as people and models read it, with letters outside ASCII left alone."""
    return json.dumps(value, ensure_ascii=False)


def redact(text: str) -> str:
    """Hide the passwords and keys in any URL that the text holds."""
    return _URL_SECRET_PARAMETER.sub(r"\1***", _URL_PASSWORD.sub(r"\1:***@", text))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 3) -> str:
    every = list(items)
    return ", ".join(every) if len(every) <= most + 1 else f"{', '.join(every[:most])} and {len(every) - most} more"


def moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{whole_percent(rate)}%"


def size(count: int | None) -> str:
    return "?" if count is None else filesize.decimal(count, precision=1 if count >= 1e9 else 0)


def whole_percent(rate: float) -> int:
    """0 and 100 are kept for never and always."""
    return round(100 * rate) if rate in (0, 1) else min(99, max(1, round(100 * rate)))
