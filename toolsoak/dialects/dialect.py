"""What an entry in the table of dialects holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

NAME = r"(?P<name>[A-Za-z_][\w.-]{0,127})"
NOTHING = r"(?!)"
"""A pattern that never matches."""

Arguments = tuple[dict[str, Any] | None, int]
"""A call's arguments, or None if they cannot be parsed, and the length of the text that held them."""


@dataclass(frozen=True)
class CallSyntax:
    head: str
    """A pattern for all that comes before one call's arguments, with `NAME` where the tool is named."""
    read_arguments: Callable[[str, dict[str, Any]], Arguments]
    """Takes the text after the head, and the schema of the tool's parameters."""


@dataclass(frozen=True)
class ThinkingSyntax:
    opens: str
    closes: str
    template_opens: bool = True
    """The chat template may open the block itself, so that a reply shows only its end."""


@dataclass(frozen=True)
class Dialect:
    """One family's syntax, as regular expressions. It leaves out what the general rule already reads."""

    call_examples: tuple[str, ...]
    """Ways to write ping(host="a", count=2). The tests try each one."""
    thinking_examples: tuple[str, ...] = ()
    """Ways to think "Hm." and answer "Yes."."""
    calls: tuple[CallSyntax, ...] = ()
    opens_calls: str = NOTHING
    closes_calls: str = NOTHING
    thinking: tuple[ThinkingSyntax, ...] = ()
    around_answer: str = NOTHING
    """Tokens that only say where the answer starts or ends."""
    glued_to_name: str = NOTHING
    """What a parser may leave on a tool's name, apart from tags and brackets."""
