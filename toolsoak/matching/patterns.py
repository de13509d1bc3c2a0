"""Regular expressions from scenario files, run on hostile text."""

import re
import string
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import regex

from toolsoak.errors import ToolsoakError
from toolsoak.mistake import Mistake
from toolsoak.text import excerpt

SECONDS = 1.0
MAX_TEXT = 10_000
"""The longest text that a pattern may demand. The engine unrolls repeats, so more would eat the memory."""

_inverted = ContextVar("inverted", default=False)
_parser: Any = re._parser  # type: ignore[attr-defined]  # the only regex parser that comes with Python
_CLASSES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w", "NOT_DIGIT": r"\D", "NOT_SPACE": r"\S", "NOT_WORD": r"\W"}


class PatternTimeoutError(ToolsoakError):
    """Nothing shows that a text is free of a pattern."""


@contextmanager
def inverted() -> Iterator[None]:
    """For searches in which finding nothing is what passes."""
    token = _inverted.set(not _inverted.get())
    try:
        yield
    finally:
        _inverted.reset(token)


def search(pattern: str, text: str) -> bool:
    """Running out of time never passes a text: it has found nothing or, where that would pass, is an error."""
    try:
        return regex.search(pattern, text, timeout=SECONDS) is not None
    except TimeoutError:
        if _inverted.get():
            raise PatternTimeoutError(f"the regular expression /{excerpt(pattern)}/ ran out of time") from None
        return False


def check_pattern(pattern: str) -> None:
    try:
        if _shortest(pattern) > MAX_TEXT:
            raise Mistake(f"this regular expression repeats past the limit of {MAX_TEXT:,} characters.")
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise Mistake(f"not a valid regular expression: {error}.") from None


def _shortest(pattern: str) -> int:
    """An upper bound on the text that the pattern's counted repeats unroll to."""
    sizes, last = [0], 0
    for token in re.findall(r"\\.|\[(?:\\.|[^]])+]|\{\d{1,20}(?:,\d*)?}|.", pattern, re.DOTALL):
        if token == "(":
            sizes.append(0)
        elif token[0] == "{" and len(token) > 1:
            count = max(1, int(token[1:-1].partition(",")[0]))
            sizes[-1], last = sizes[-1] + last * (count - 1), last * count
        else:
            last = sizes.pop() if token == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)


def sample_text(pattern: str) -> str:
    """A text that the pattern probably matches."""
    try:
        return _sample(_parser.parse(pattern))
    except (re.error, FutureWarning):
        return ""


def _sample(parsed: Any) -> str:
    text = ahead = ""
    for operation, operand in parsed:
        match str(operation):
            case "LITERAL":
                text += chr(operand)
            case "ANY":
                text += " "
            case "NOT_LITERAL":
                text += "b" if operand == ord("a") else "a"
            case "IN":
                text += _member(operand)
            case "BRANCH":
                text += _sample(operand[1][0])
            case "SUBPATTERN":
                text += _sample(operand[-1])
            case "ASSERT":
                ahead += _sample(operand[-1])
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, inner = operand
                text += _sample(inner) * (least or min(most, int(str(inner[0][0]) == "ANY") if inner else 0))
    return text + ahead


def _member(members: list[tuple[Any, Any]]) -> str:
    def holds(kind: Any, operand: Any, letter: str) -> bool:
        if str(kind) == "CATEGORY":
            return bool(re.match(_CLASSES[str(operand).removeprefix("CATEGORY_")], letter))
        low, high = operand if str(kind) == "RANGE" else (operand, operand)
        return ord(letter) in range(low, high + 1)

    negated = str(members[0][0]) == "NEGATE"
    members = members[negated:]
    named = [chr(each[0] if str(kind) == "RANGE" else each) for kind, each in members if str(kind) != "CATEGORY"]
    letters = [*named, *"a1 ", *string.printable]
    return next((letter for letter in letters if any(holds(*each, letter) for each in members) != negated), "")
