"""What varies from one repetition to the next: generated values and paraphrases."""

import hashlib
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import regex
from pydantic import BaseModel

from toolsoak.matching.scalars import MAYBE_ESCAPED, PLACEHOLDER, as_text
from toolsoak.scenario.model import LITERAL_KEYS, Scenario

_TRIES = 200


def draw(scenario: Scenario, seed: int, now: datetime | None = None) -> dict[str, Any]:
    """This repetition's values, all different as far as their ranges allow. `prompt:N` is turn N's paraphrase.

    Dates follow the clock, so a stored trial is graded with its transcript's values, and never with a new draw.
    """
    values: dict[str, Any] = {}
    now = now or datetime.now().astimezone()
    for name, generator in sorted(scenario.values.items(), key=lambda value: value[1].varies):
        for attempt in range(_TRIES if generator.varies else 1):
            value = generator.pick(_entropy(seed, name, attempt), now)
            if value not in values.values():
                break
        values[name] = value
    for index, turn in enumerate(scenario.user_turns):
        if isinstance(turn.prompt, list):
            values[f"prompt:{index}"] = _entropy(seed, "prompt:", index) % len(turn.prompt)
    return values


def _entropy(seed: int, name: str, attempt: int) -> int:
    # A hash, since `random` promises the same draws across Python versions only for floats.
    return int.from_bytes(hashlib.shake_256(f"{seed}/{name}/{attempt}".encode()).digest(80))


def bind(scenario: Scenario, values: dict[str, Any]) -> Scenario:
    """The scenario as one repetition meets it."""
    as_written = not (scenario.values or scenario.has_escapes)
    if any(isinstance(turn.prompt, list) for turn in scenario.user_turns):
        first, *later = (
            turn.prompt[values.get(f"prompt:{index}", 0)] if isinstance(turn.prompt, list) else turn.prompt
            for index, turn in enumerate(scenario.user_turns)
        )
        followups = [
            turn.model_copy(update={"prompt": text}) for turn, text in zip(scenario.followups, later, strict=True)
        ]
        scenario = scenario.model_copy(update={"prompt": first, "followups": followups})
    if as_written:
        return scenario
    values = {name: values[name] for name in scenario.values}
    bound: Scenario = _fill(scenario.model_copy(update={"values": {}}), values)
    return bound


_DATA = frozenset({"returns", "when", "arguments", "answer", "mail", "parameters"})
"""The fields in which a placeholder that stands alone keeps its value's type."""


def _fill(part: Any, values: dict[str, Any], typed: bool = False) -> Any:
    if isinstance(part, str):
        if "{{" not in part:
            return part
        if typed and (alone := PLACEHOLDER.fullmatch(part)) and alone[1].partition(".")[0] in values:
            return _look_up(alone[1], values)
        return _fill_text(part, values, str)
    if isinstance(part, list):
        return [_fill(item, values, typed) for item in part]
    if isinstance(part, dict):
        return {_fill(key, values): _fill_entry(key, item, values, typed) for key, item in part.items()}
    if isinstance(part, BaseModel):
        given = {name: getattr(part, name) for name in part.model_fields_set - LITERAL_KEYS}
        filled = {name: _fill(item, values, name in _DATA) for name, item in given.items()}
        return part if filled == given else part.model_copy(update=filled)
    return part


def _fill_entry(key: str, item: Any, values: dict[str, Any], typed: bool) -> Any:
    if key == "regex" and isinstance(item, str):
        return _fill_text(item, values, lambda text: regex.escape(text, literal_spaces=True))
    return _fill(item, values, typed)


def _fill_text(text: str, values: dict[str, Any], quote: Callable[[str], str]) -> str:
    def filled(found: re.Match[str]) -> str:
        if found["marks"]:
            return quote(found[0].replace("!", "", 1))
        return quote(as_text(_look_up(found["reference"], values))) if found["name"] in values else found[0]

    return MAYBE_ESCAPED.sub(filled, text)


def _look_up(reference: str, values: dict[str, Any]) -> Any:
    value: Any = values
    for key in reference.split("."):
        value = value[key]
    return value
