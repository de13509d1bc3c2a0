"""Answers that would pass with two of their values swapped."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from toolsoak.matching.matchers import example, is_operation, matches
from toolsoak.matching.scalars import PLACEHOLDER, as_text
from toolsoak.mistake import Where
from toolsoak.scenario.consistency import expectations
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind, draw
from toolsoak.text import excerpt

_MAX_VALUES = 6


def swappable_answers(scenario: Scenario) -> Iterator[tuple[Where, str]]:
    """Only figures and generated values count: plain words, as in a list of names, are right in any order."""
    bound = bind(scenario, draw(scenario, seed=1))
    for (expect, where), (filled, _) in zip(expectations(scenario), expectations(bound), strict=True):
        values = {
            value: written
            for written, value in zip(_demanded(expect.answer), _demanded(filled.answer), strict=False)
            if PLACEHOLDER.search(written) or re.search(r"\d", written)
        }
        right = as_text(example(filled.answer)) if len(values) > 1 else ""
        for a, b in combinations(list(values)[:_MAX_VALUES], 2):
            if (swapped := _swapped(right, a, b)) != right and matches(filled.answer, swapped):
                both = f"{excerpt(values[a], 30)} and {excerpt(values[b], 30)}"
                fix = "If each belongs to its own subject, write {pairs: {SUBJECT: VALUE, ...}}."
                yield (*where, "answer"), f"this answer also passes with {both} swapped. {fix}"
                break


def _demanded(matcher: Any) -> Iterator[str]:
    for name, operand in matcher.items() if is_operation(matcher) else ():
        if name in ("contains", "contains_number", "$states"):
            yield from map(as_text, operand if isinstance(operand, list) else [operand])
        elif name == "all_of":
            yield from (value for part in operand for value in _demanded(part))


def _swapped(text: str, a: str, b: str) -> str:
    """Units stay where they are, as they do when a model mixes two figures up."""
    a, b = (re.sub(r"^(-?[\d.]+) ?[^\d\s]+$", r"\1", value) for value in (a, b))
    either = rf"(?<!\w)(?:{re.escape(a)}|{re.escape(b)})(?!\w)"
    return re.sub(either, lambda found: b if found[0] == a else a, text)
