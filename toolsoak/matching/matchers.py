"""Matchers: JSON data that says which values are right."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from fractions import Fraction
from typing import Any, TypeVar

from toolsoak.english.numerals import numbers_in
from toolsoak.matching.patterns import inverted, sample_text, search
from toolsoak.matching.prose import PROSE_MATCHERS
from toolsoak.matching.scalars import as_text, is_number
from toolsoak.matching.statements import asserted_words, unstated
from toolsoak.text import as_json

_Wanted = TypeVar("_Wanted")
_Given = TypeVar("_Given")


class _Missing(Enum):
    MISSING = "missing"


MISSING = _Missing.MISSING
"""The value of an argument that was left out."""

TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_TYPOGRAPHY = str.maketrans("‐‑‘’“”", "--''\"\"")
_LAX = str.maketrans("'", '"', " ,./-_*^")
STORED_PROSE = {f"${name}": matcher for name, matcher in PROSE_MATCHERS.items()}
"""They are stored under a `$`, since an argument's object may have a field called `pairs` or `states`."""


def matches(matcher: Any, value: Any) -> bool:
    if is_operation(matcher):
        tolerance = matcher.get("tolerance", 0)
        return all(
            _NUMERIC[name](operand, value, tolerance) if name in _NUMERIC else _TESTS[name](operand, value)
            for name, operand in matcher.items()
            if name not in MODIFIERS
        )
    if isinstance(matcher, dict):
        return _has_fields(matcher, value)
    if isinstance(matcher, list):
        return isinstance(value, list) and len(value) == len(matcher) and all(map(matches, matcher, value))
    return _equal(matcher, value)


def mismatch(matchers: dict[str, Any], arguments: dict[str, Any]) -> str | None:
    """The first argument that is wrong. Here every key is a name, even one that is also a matcher's."""
    return next((name for name, each in matchers.items() if not matches(each, arguments.get(name, MISSING))), None)


def unmet(matcher: Any, value: Any) -> Any:
    """The part of a matcher to show for a value that fails it. Beside prose matchers, the whole is too long to read."""
    if not is_operation(matcher) or not matcher.keys() & STORED_PROSE.keys():
        return matcher
    modifiers = {name: matcher[name] for name in MODIFIERS & matcher.keys()}
    for name, operand in matcher.items():
        if name == "$never_says" and isinstance(value, str) and (words := asserted_words(operand, value)):
            return {name: [words]}
        if name == "$states" and isinstance(value, str) and (lacking := unstated(operand, value)):
            return {name: lacking[:1]}
        if name not in MODIFIERS and not matches(part := {name: operand} | modifiers, value):
            return part
    return matcher


def is_operation(matcher: Any) -> bool:
    """Whether a mapping names matchers, rather than the fields of an object."""
    return isinstance(matcher, dict) and matcher.keys() <= KEYWORDS and not matcher.keys() <= MODIFIERS


def pair_up(
    wanted: Sequence[_Wanted], given: Sequence[_Given], fits: Callable[[_Wanted, _Given], bool]
) -> dict[int, int]:
    """The largest pairing, as the index in `given` for each index in `wanted`. A greedy one would miss some."""
    options = [[index for index, each in enumerate(wanted) if fits(each, item)] for item in given]
    pairs: dict[int, int] = {}

    def place(item: int, tried: set[int]) -> bool:
        for index in sorted(options[item], key=pairs.__contains__):
            if index not in tried:
                tried.add(index)
                if index not in pairs or place(pairs[index], tried):
                    pairs[index] = item
                    return True
        return False

    for item in range(len(given)):
        place(item, set())
    return pairs


def _equal(wanted: Any, value: Any) -> bool:
    if isinstance(wanted, dict) and isinstance(value, dict):
        return wanted.keys() == value.keys() and all(_equal(item, value[key]) for key, item in wanted.items())
    if isinstance(wanted, list) and isinstance(value, list):
        return len(wanted) == len(value) and all(map(_equal, wanted, value))
    if isinstance(wanted, str) and isinstance(value, str):
        return unicodedata.normalize("NFC", wanted) == unicodedata.normalize("NFC", value)
    return isinstance(wanted, bool) == isinstance(value, bool) and bool(wanted == value)


def _fold(text: Any) -> str:
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", as_text(text)).casefold().translate(_TYPOGRAPHY))


def _lax(text: Any) -> str:
    return as_text(text).translate(_LAX).lower()


def _contains(wanted: Any, value: Any) -> bool:
    if isinstance(wanted, list):
        return all(_contains(each, value) for each in wanted)
    if isinstance(value, list):
        return any(matches(wanted, item) for item in value)
    return isinstance(value, str) and _fold(wanted) in _fold(value)


def _has_fields(fields: dict[str, Any], value: Any) -> bool:
    return isinstance(value, dict) and mismatch(fields, value) is None


def _unordered(wanted: list[Any], value: Any) -> bool:
    return isinstance(value, list) and len(wanted) == len(value) == len(pair_up(wanted, value, matches))


def _near(wanted: Any, value: Any, tolerance: Any) -> bool:
    if not all(is_number(number) and abs(number) < 1e300 for number in (wanted, value, tolerance)):
        return False
    # In decimal, so that 1.1 is within 0.1 of 1.0.
    return abs(Fraction(str(wanted)) - Fraction(str(value))) <= Fraction(str(tolerance))


def _contains_number(wanted: Any, value: Any, tolerance: Any) -> bool:
    return isinstance(value, str) and any(_near(wanted, number, tolerance) for number in numbers_in(value))


def _is_not(matcher: Any, value: Any) -> bool:
    with inverted():
        return not matches(matcher, value)


def _on_text(test: Callable[[Any, str], bool]) -> Callable[[Any, Any], bool]:
    return lambda operand, value: isinstance(value, str) and test(operand, value)


_NUMERIC = {"near": _near, "contains_number": _contains_number}
_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": _equal,
    "ignore_case": lambda wanted, value: isinstance(value, str) and _fold(wanted) == _fold(value),
    "lax": lambda wanted, value: isinstance(value, str) and _lax(wanted) == _lax(value),
    "contains": _contains,
    "regex": lambda pattern, value: isinstance(value, str) and search(pattern, value),
    "at_least": lambda bound, value: is_number(bound) and is_number(value) and value >= bound,
    "at_most": lambda bound, value: is_number(bound) and is_number(value) and value <= bound,
    "of_type": lambda name, value: type(value) in TYPES[name],
    "unordered": _unordered,
    "each": lambda matcher, value: isinstance(value, list) and all(matches(matcher, item) for item in value),
    "length": lambda matcher, value: isinstance(value, list | str) and matches(matcher, len(value)),
    "fields": _has_fields,
    "only_fields": lambda fields, value: _has_fields(fields, value) and value.keys() <= fields.keys(),
    "absent": lambda absent, value: (value is MISSING) == absent,
    "optional": lambda matcher, value: value is MISSING or matches(matcher, value),
    "one_of": lambda options, value: any(matches(option, value) for option in options),
    "all_of": lambda parts, value: all(matches(part, value) for part in parts),
    "not": _is_not,
    **{name: _on_text(matcher.test) for name, matcher in STORED_PROSE.items()},
}
MODIFIERS = frozenset({"tolerance", "example"})
KEYWORDS = frozenset({*_TESTS, *_NUMERIC, *MODIFIERS})

_PHRASES = {
    "equals": "{}",
    "ignore_case": "{} in any case",
    "lax": "{} in any case and punctuation",
    "regex": "text matching {}",
    "near": "{}",
    "contains_number": "text with the number {}",
    "at_least": "at least {}",
    "at_most": "at most {}",
}
_NESTED_PHRASES = {
    "contains": "something containing {}",
    "unordered": "{} in any order",
    "each": "a list with each item {}",
    "length": "of length {}",
    "optional": "{} or left out",
    "not": "not {}",
}


def describe(matcher: Any) -> str:
    """What would match, in words that can follow "expected"."""
    if is_operation(matcher):
        words = " and ".join(_describe(name, operand) for name, operand in matcher.items() if name not in MODIFIERS)
        return f"{words} ± {matcher['tolerance']}" if matcher.get("tolerance") else words
    if isinstance(matcher, dict):
        return _describe("fields", matcher)
    if isinstance(matcher, list):
        return f"[{', '.join(map(describe, matcher))}]"
    return as_json(matcher)


def _describe(name: str, operand: Any) -> str:
    if name in STORED_PROSE:
        return STORED_PROSE[name].describe(operand)
    if name in _PHRASES:
        return _PHRASES[name].format(f"/{operand}/" if name == "regex" else as_json(operand))
    if name in _NESTED_PHRASES:
        return _NESTED_PHRASES[name].format(describe(operand))
    if name in ("one_of", "all_of"):
        return (" or " if name == "one_of" else " and ").join(map(describe, operand))
    if name == "absent":
        return "no value" if operand else "any value"
    if name == "of_type":
        return f"of type {operand}"
    fields = ", ".join(f"{key}: {describe(each)}" for key, each in operand.items())
    return f"{{{fields}}}" + (" and no other field" if name == "only_fields" else "")


def example(matcher: Any) -> Any:
    """A value that matches, which may be MISSING. If none is found, one that does not."""
    return next(examples(matcher), "")


def examples(matcher: Any) -> Iterator[Any]:
    """Several values that match, the most natural first, for a caller that has a schema to satisfy too."""
    return (value for value in _guesses(matcher) if matches(matcher, value))


def _guesses(matcher: Any) -> Iterator[Any]:
    if not is_operation(matcher):
        if isinstance(matcher, dict):
            yield from _guesses({"fields": matcher})
        else:
            yield [example(item) for item in matcher] if isinstance(matcher, list) else matcher
        return
    if "example" in matcher:
        yield matcher["example"]
    # Pairs come first, so that an example shows which value is whose.
    parts = sorted(_parts(matcher), key=lambda part: part[0] != "$pairs")
    by_part = [list(_guesses_for(name, operand)) for name, operand in parts]
    yield from (guess for guesses in by_part for guess in guesses)
    # Several demands on one text, list or object are often met by joining what meets each.
    texts = [next((guess for guess in guesses if isinstance(guess, str)), "") for guesses in by_part]
    yield from (gap.join(filter(None, order)) for gap in (" ", ". ") for order in (texts, texts[::-1]))
    yield [item for guesses in by_part for item in next((each for each in guesses if isinstance(each, list)), [])]
    yield {key: item for each in by_part if each and isinstance(each[0], dict) for key, item in each[0].items()}
    yield from ("example", 1, 0, 1.5, True, False, ["example"], [], {}, None, MISSING)


def _parts(matcher: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, operand in matcher.items():
        yield from (("one_of", [part]) for part in operand) if name == "all_of" else [(name, operand)]


def _guesses_for(name: str, operand: Any) -> Iterator[Any]:
    if name in ("equals", "near", "at_least", "at_most"):
        yield operand
    elif name in ("ignore_case", "lax", "contains_number"):
        yield as_text(operand)
    elif name in STORED_PROSE:
        yield from filter(None, [STORED_PROSE[name].sample(operand)])
    elif name == "regex":
        yield sample_text(operand)
    elif name in ("contains", "unordered", "each"):
        items = [example(item) for item in (operand if isinstance(operand, list) and name != "each" else [operand])]
        if MISSING not in items:
            yield from (" ".join(map(as_text, items)), items) if name == "contains" else (items, items * 2, items * 3)
    elif name == "length" and type(size := example(operand)) is int and size <= 10_000:
        yield from ("x" * size, ["example"] * size)
    elif name in ("fields", "only_fields"):
        yield {key: value for key, each in operand.items() if (value := example(each)) is not MISSING}
    elif name in ("one_of", "optional"):
        for option in operand if name == "one_of" else [operand]:
            yield from list(examples(option))[:3]
    elif name == "absent" and operand:
        yield MISSING
