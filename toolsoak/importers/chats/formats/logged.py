"""What a reader gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from toolsoak.text import excerpt
from toolsoak.wire.content import unknown
from toolsoak.wire.model import Message, Request
from toolsoak.wire.values import dig


@dataclass
class LoggedRequest:
    request: Request
    """With the reply as its last message, where that was logged."""
    written_by: str | None = None
    """The program, for a format that may leave out the system prompt and the tools. An API's request holds both."""
    problems: list[str] = field(default_factory=list)
    final_tools: set[str] = field(default_factory=set)
    reply_id: str | None = None
    """By which a later request may go on from this one."""
    lacks_start_of_system: bool = False


def any_item(items: Iterable[Any], test: Callable[[dict[str, Any]], Any]) -> bool:
    return any(isinstance(item, dict) and test(item) for item in items)


def unknown_part(kind: Any) -> Message:
    return unknown(f"a part of the type {excerpt(str(kind), 40)!r}")


def branch(entries: dict[Any, dict[str, Any]], last: Any, parent_key: str) -> list[dict[str, Any]]:
    """The entries that lead to `last`. Edits and regenerated replies make the other branches of such a tree."""
    found: dict[Any, dict[str, Any]] = {}
    while last in entries and last not in found:
        found[last] = entries[last]
        last = dig(entries[last], str, parent_key)
    return [*found.values()][::-1]
