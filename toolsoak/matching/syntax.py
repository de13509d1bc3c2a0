"""Matchers as people write them, checked and made unambiguous with the help of the tool's schema."""

from typing import Any

from toolsoak.matching.matchers import KEYWORDS, STORED_PROSE, TYPES, is_operation
from toolsoak.matching.patterns import check_pattern
from toolsoak.matching.prose import PROSE_MATCHERS
from toolsoak.matching.scalars import PLACEHOLDER, Unquoted, is_number, plain
from toolsoak.matching.schema import ANYTHING, Structure
from toolsoak.mistake import Mistake, Where, closest, suggest

_ANSWER = Structure.of({"type": "string"})
_COUNT = Structure.of({"type": "integer"})
_FOR_ANY_VALUE = KEYWORDS - STORED_PROSE.keys()
# What other tools call them.
_OTHER_NAMES = {
    "exact": "equals",
    "any_of": "one_of",
    "in": "one_of",
    "pattern": "regex",
    "matches": "regex",
    "number": "near",
    "approx": "near",
    "min": "at_least",
    "max": "at_most",
    "type": "of_type",
    "any_order": "unordered",
}


def read_fields(fields: dict[str, Any], shape: Structure, where: Where) -> dict[str, Any]:
    """The matchers for a call's arguments, or for an object's fields."""
    for name, matcher in fields.items():
        if shape.closed and name not in shape.properties and not (is_operation(matcher) and "absent" in matcher):
            hint = suggest(name, [*shape.properties, *filter(None, [closest(name, _FOR_ANY_VALUE, 0.8)])])
            raise Mistake(f"the tool's schema has no {name!r} here. {hint}", (*where, name))
    return {name: read_matcher(each, shape.field(name), (*where, name)) for name, each in fields.items()}


def read_matcher(matcher: Any, shape: Structure, where: Where) -> Any:
    """Reading the result again changes nothing."""
    if isinstance(matcher, list):
        if shape.types and "array" not in shape.types:
            raise Mistake("a list never matches here. Use {one_of: [...]} or {all_of: [...]}.", where)
        return [read_matcher(item, shape.item, (*where, index)) for index, item in enumerate(matcher)]
    if isinstance(matcher, dict):
        return _read_mapping(matcher, shape, where)
    value = plain(matcher, *shape.types)
    if shape.unseen and isinstance(matcher, Unquoted) and not isinstance(value, str):
        return {"one_of": [value, str(matcher)]}  # the tool server's schema will tell which
    return value


def read_answer(matcher: Any, where: Where) -> Any:
    return read_matcher(matcher, _ANSWER, where)


def _read_mapping(matcher: dict[str, Any], shape: Structure, where: Where) -> Any:
    if "string" in shape.types and "object" not in shape.types:  # so no key can be a field
        matcher = _with_stored_names(matcher, shape, where)
    declared = bool(matcher) and matcher.keys() <= shape.properties.keys()
    if is_operation(matcher) and (not declared or matcher.keys() == {"fields"}):
        if "tolerance" in matcher and not matcher.keys() & {"near", "contains_number"}:
            raise Mistake("'tolerance' goes with 'near' or 'contains_number'.", (*where, "tolerance"))
        return {
            name: _read_operand(name, each, shape, (*where, name.removeprefix("$"))) for name, each in matcher.items()
        }
    unknown = [key for key in matcher if key not in shape.properties and key not in KEYWORDS]
    if shape.types and "object" not in shape.types:
        if not unknown:
            raise Mistake("a matcher is needed here, such as {contains: word} or {near: 5, tolerance: 0.1}.", where)
        hint = suggest(_OTHER_NAMES.get(unknown[0], unknown[0]), sorted({*_FOR_ANY_VALUE, *PROSE_MATCHERS}))
        raise Mistake(f"unknown matcher {unknown[0]!r}. {hint}", (*where, unknown[0]))
    if unknown and all(map(_meant, matcher)):
        key = unknown[0]
        hint = f"Did you mean {_meant(key)!r}? For a field of that name, write {{fields: {{{key}: ...}}}}."
        raise Mistake(f"unknown matcher {key!r}. {hint}", (*where, key))
    fields = read_fields(matcher, shape, where)
    return {"fields": fields} if is_operation(fields) else fields


def _with_stored_names(matcher: dict[str, Any], shape: Structure, where: Where) -> dict[str, Any]:
    for name in matcher.keys() & PROSE_MATCHERS.keys():
        if PROSE_MATCHERS[name].answer_only and shape is not _ANSWER:
            raise Mistake(f"{name!r} is a matcher only under `answer`.", (*where, name))
    return {f"${name}" if name in PROSE_MATCHERS else name: operand for name, operand in matcher.items()}


def _meant(key: str) -> str | None:
    """The matcher that a key is one slip away from. Where it may be a field, such as `note`, the bar is high."""
    if key in KEYWORDS or len(key) <= 4:
        return key if key in KEYWORDS else None
    transposed = (name for name in _FOR_ANY_VALUE if sorted(name) == sorted(key))
    return closest(key.replace("-", "_"), _FOR_ANY_VALUE, 0.86) or next(transposed, None)


def _read_operand(name: str, operand: Any, shape: Structure, where: Where) -> Any:
    def need(holds: object, what: str) -> None:
        if not holds:
            raise Mistake(f"{name!r} takes {what}.", where)

    if name in STORED_PROSE:
        return STORED_PROSE[name].read(operand, where)
    match name:
        case "equals" | "example":
            return _read_literal(operand, shape)
        case "ignore_case" | "lax" | "regex":
            need(isinstance(operand, str), "text, such as {" + name + ": 'abc'}")
            is_switch = isinstance(operand, Unquoted) and isinstance(operand.as_type(), bool)
            need(not is_switch, "the text to compare, and is no switch. `contains` ignores case already")
            if name == "regex":
                _check_regex(operand, where)
            return str(operand)
        case "near" | "contains_number" | "tolerance" | "at_least" | "at_most":
            number = plain(operand, "number")
            need(is_number(number) or (isinstance(number, str) and PLACEHOLDER.fullmatch(number)), "a number")
            need(name != "tolerance" or isinstance(number, str) or number >= 0, "a number that is not negative")
            return number
        case "absent":
            need(isinstance(absent := plain(operand, "boolean"), bool), "true or false")
            return absent
        case "of_type":
            need(isinstance(kind := operand or "null", str) and kind in TYPES, f"one of {', '.join(TYPES)}")
            return kind
        case "fields" | "only_fields":
            need(isinstance(operand, dict), "a mapping of fields to matchers")
            return read_fields(operand, shape, where)
        case "one_of" | "all_of" | "unordered":
            need(isinstance(operand, list) and (operand or name == "unordered"), "a list, such as [a, b]")
            inner = shape.item if name == "unordered" else shape
            return [read_matcher(each, inner, (*where, index)) for index, each in enumerate(operand)]
        case "contains" if isinstance(operand, list):
            return [_read_operand(name, each, shape, (*where, index)) for index, each in enumerate(operand)]
        case "contains" if "array" not in shape.types and (shape.types or isinstance(operand, str)):
            need(isinstance(operand, str) or is_number(operand), "text, or a list of texts, here")
            need(not shape.types or "string" in shape.types, "part of a text or of a list, and this is neither")
            return plain(operand, *shape.types) if shape.types else str(operand)
    inner = {"contains": shape.item, "each": shape.item, "length": _COUNT}.get(name, shape)
    return read_matcher(operand, inner, where)


def _check_regex(pattern: str, where: Where) -> None:
    if "\b" in pattern:
        raise Mistake("in double quotes \\b is a backspace. Put the regular expression in single quotes.", where)
    try:
        check_pattern(PLACEHOLDER.sub("x", pattern))
    except Mistake as mistake:
        raise Mistake(str(mistake), where) from None


def _read_literal(value: Any, shape: Structure = ANYTHING) -> Any:
    if isinstance(value, dict):
        return {key: _read_literal(item, shape.field(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_read_literal(item, shape.item) for item in value]
    return plain(value, *shape.types)
