"""Right and spoiled replies to a BFCL case, built from its answer alone and not from the imported scenario."""

import copy
import random
from collections.abc import Callable, Iterator
from typing import Any

from toolsoak.importers.bfcl.cases import tool_name

Calls = list[tuple[str, dict[str, Any]]]
_NO_CHANGE = object()


def replies(question: dict[str, Any], answer: dict[str, Any] | None) -> Iterator[tuple[str, Calls]]:
    """Each kind of reply that applies to this case, once. The case's id seeds the choices."""
    rng = random.Random(question["id"])
    names = [tool_name(function["name"]) for function in question["function"]]
    yield "no call", []
    if answer is None:
        if names:
            yield "a call, where the set has no answers", [(rng.choice(names), {})]
        return
    right = _right(answer, lambda options: next((each for each in options if each != ""), ""))
    yield "right: first accepted values", right
    yield "right: accepted values at random", _right(answer, rng.choice)
    yield "right: optional arguments left out", _right(answer, lambda options: "" if "" in options else options[-1])
    yield "one call twice", [*right, right[0]]
    if len(right) > 1:
        yield "right: calls in reverse order", right[::-1]
        yield "one call missing", right[1:]
        yield "one call in place of another", [right[1], *right[1:]]
    at = rng.randrange(len(right))
    name, arguments = right[at]
    changed = {"unknown tool": (f"{name}_v2", arguments), "extra argument": (name, arguments | {"unheard_of": 1})}
    if others := [other for other in names if other != name]:
        changed["another offered tool"] = rng.choice(others), arguments
    if arguments:
        dropped = rng.choice(list(arguments))
        changed["one argument missing"] = name, {key: value for key, value in arguments.items() if key != dropped}
    for kind, call in changed.items():
        yield kind, [*right[:at], call, *right[at + 1 :]]
    for kind, spoil in _SPOILS.items():
        if spoiled := _spoil_one(right, spoil, rng):
            yield kind, spoiled


def _right(answer: dict[str, Any], choose: Callable[[list[Any]], Any]) -> Calls:
    def value(option: Any) -> Any:
        if isinstance(option, dict) and all(isinstance(each, list) for each in option.values()):
            return {key: value(chosen) for key, each in option.items() if each and (chosen := choose(each)) != ""}
        return [value(item) for item in option] if isinstance(option, list) else option

    return [(tool_name(name), value(accepted)) for call in answer["ground_truth"] for name, accepted in call.items()]


def _only(kind: type, change: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: change(value) if type(value) is kind else _NO_CHANGE


_SPOILS: dict[str, Callable[[Any], Any]] = {
    "text in other case and punctuation": _only(str, lambda text: text.swapcase().replace(" ", "_") + "."),
    "wrong text": _only(str, lambda text: text + "x"),
    "empty text": _only(str, lambda _: ""),
    "text inside a list": _only(str, lambda text: [text]),
    "wrong integer": _only(int, lambda number: number + 1),
    "wrong float": _only(float, lambda number: number * 1.01 + 0.001),
    "integer as float": _only(int, float),
    "integer as text": _only(int, str),
    "0 or 1 as boolean": _only(int, lambda number: bool(number) if number in (0, 1) else _NO_CHANGE),
    "whole float as integer": _only(float, lambda number: int(number) if number.is_integer() else _NO_CHANGE),
    "boolean flipped": _only(bool, lambda truth: not truth),
    "boolean as integer": _only(bool, int),
    "list reversed": _only(list, lambda items: items[::-1] if len(items) > 1 else _NO_CHANGE),
    "list shortened": _only(list, lambda items: items[1:] if items else _NO_CHANGE),
    "object with an extra key": _only(dict, lambda fields: fields | {"unheard_of": 1}),
    "object with a key missing": _only(dict, lambda fields: dict(list(fields.items())[1:]) if fields else _NO_CHANGE),
    "null": lambda _: None,
}


def _spoil_one(right: Calls, spoil: Callable[[Any], Any], rng: random.Random) -> Calls | None:
    """Change one value, at any depth."""
    calls = copy.deepcopy(right)
    places = [(holder, key) for _, arguments in calls for holder, key in _places(arguments)]
    places = [(holder, key) for holder, key in places if spoil(holder[key]) is not _NO_CHANGE]
    if not places:
        return None
    holder, key = rng.choice(places)
    holder[key] = spoil(holder[key])
    return calls


def _places(holder: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(holder, dict | list):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            yield from _places(holder[key])
