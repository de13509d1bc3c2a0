"""What was observed at the end of a trial. Any environment's JSON reads well enough as an outline."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from toolsoak.checks.finding import show_call
from toolsoak.checks.state import show_file
from toolsoak.matching.scalars import as_text
from toolsoak.transcript import Call


def describe_observation(name: str, seen: Any) -> list[str]:
    if name == "files":
        return [f"{path}: {show_file(file)}" for path, file in seen.items()]
    if name == "state":
        return [
            f"{show_call(Call(name=call['tool'], arguments=call['arguments']))}\n{_answer_to(call)}" for call in seen
        ]
    return [outline({name: seen})]


def _answer_to(call: dict[str, Any]) -> str:
    return outline(call["result"]) if "result" in call else f"an error: {call['error']}"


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
