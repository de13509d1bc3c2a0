"""What was observed at the end of a trial, as an outline. Any environment's JSON reads well enough this way."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from toolsoak.scenario.scalars import as_text


def outline(value: Any) -> str:
    if isinstance(value, dict) and value:
        return "\n".join(_fields(value))
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        return "\n\n".join(map(outline, value))
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return as_text(value).rstrip("\n")


def _fields(fields: dict[str, Any]) -> Iterator[str]:
    for name, value in fields.items():
        text = outline(value)
        yield f"{name}:\n{indent(text, '  ')}" if "\n" in text else f"{name}: {text}"
