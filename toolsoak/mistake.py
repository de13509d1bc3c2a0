"""A mistake in a document, with the keys that lead to it."""

import difflib
from collections.abc import Iterable

from toolsoak.text import excerpt

Where = tuple[str | int, ...]


class Mistake(ValueError):
    """`where` starts at the value being validated, so that the file's reader can name the line."""

    def __init__(self, message: str, where: Where = ()) -> None:
        super().__init__(message)
        self.where = where


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lowered = {name.lower(): name for name in known}
    found = difflib.get_close_matches(word[:200].lower(), by_lowered, n=1, cutoff=cutoff)
    return by_lowered[found[0]] if found else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names what was probably meant, or else what there is."""
    names = list(known)
    if nearest := closest(word, names):
        return f"Did you mean {nearest!r}?"
    return f"Choose from: {excerpt(', '.join(names), 300)}." if names else "There are none."
