"""Warnings about scenarios that are valid but invite failures, or measure something else than was meant."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_FILLERS = frozenset({"a", "an", "the", "of", "to", "by", "in", "on", "for", "from", "with", "and", "or", "v"})


def _roots(name: str) -> dict[str, str]:
    words = (word.lower() for word in _WORD.findall(name))
    return {
        re.sub(r"(?<=\w{3})(?:ies|ing|es|ed|(?<!s)s|e|y)$", "", word): word for word in words if word not in _FILLERS
    }


def shared_root(a: str, b: str) -> str | None:
    """A word of the first tool's name that the second has too, in any inflection."""
    others = _roots(b)
    return next((word for root, word in _roots(a).items() if root in others), None)
