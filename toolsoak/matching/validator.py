"""A validator for any schema that a tool server sends. A rule that makes no sense is none that a model could break."""

import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from typing import Any

from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator, ValidationError, validators
from referencing import Registry

from toolsoak.matching.patterns import check_pattern, search
from toolsoak.matching.scalars import is_number

Errors = Iterator[ValidationError]
Rule = Callable[[Any, Any, Any, dict[str, Any]], Errors]
"""Takes the validator, the keyword's operand, the value, and the schema in which the keyword stands."""

_MAX_REFERENCES = 40
_followed: ContextVar[tuple[tuple[str, int], ...]] = ContextVar("followed", default=())
"""The references that lead to the rule in hand, each with the value that it was followed for."""
_OPERANDS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(
        ("required", "enum", "anyOf", "oneOf"), lambda operand: isinstance(operand, list) and operand != []
    ),
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum"), is_number),
    **dict.fromkeys(
        ("not", "if", "contains", "additionalProperties"), lambda operand: isinstance(operand, dict | bool)
    ),
}
"""Keywords that, given an operand of the wrong kind, would blame the value instead of raising."""


@lru_cache(maxsize=1024)
def validator_for(text: str) -> Any:
    base: Any = Draft7Validator if "draft-0" in str(json.loads(text).get("$schema")) else Draft202012Validator
    rules = base.VALIDATORS | {
        "$ref": _reference(base.VALIDATORS["$ref"]),
        "pattern": _pattern,
        "multipleOf": _multiple_of,
        "items": _items(base.VALIDATORS["items"]),
        # Draft 4 and OpenAPI make a bound exclusive with `exclusiveMinimum: true`; later drafts give it the number.
        "minimum": _bound("minimum", "exclusiveMinimum"),
        "maximum": _bound("maximum", "exclusiveMaximum"),
    }
    lenient = validators.extend(base, {name: _lenient(name, rule) for name, rule in rules.items()})  # type: ignore[no-untyped-call]
    schema = json.loads(text, object_hook=_without_draft)
    return lenient(schema | {"$id": str(schema.get("$id", ""))}, registry=Registry())


def _without_draft(schema: dict[str, Any]) -> dict[str, Any]:
    """A part that names its draft would get the library's own rules back."""
    return {key: value for key, value in schema.items() if key != "$schema" or isinstance(value, dict)}


def _lenient(keyword: str, rule: Rule) -> Rule:
    def apply(validator: Any, operand: Any, value: Any, schema: dict[str, Any]) -> Errors:
        if (value is None and schema.get("nullable") is True) or not _OPERANDS.get(keyword, lambda _: True)(operand):
            return
        try:
            yield from list(rule(validator, operand, value, schema) or ())
        except (RecursionError, OverflowError):  # these come of the value
            raise
        except Exception:  # an unknown type, a reference to nowhere, `properties: null`: each raises its own kind
            return

    return apply


def _reference(own: Rule) -> Rule:
    """Ends a loop before Python's stack does, since the library's Rust parts panic when that runs out."""

    def apply(validator: Any, target: str, value: Any, schema: dict[str, Any]) -> Errors:
        followed, step = _followed.get(), (target, id(value))
        if len(followed) > _MAX_REFERENCES:
            raise RecursionError
        if step not in followed:
            token = _followed.set((*followed, step))
            try:
                errors = list(own(validator, target, value, schema))
            finally:
                _followed.reset(token)
            yield from errors

    return apply


def _pattern(_: Any, expression: str, value: Any, __: Any) -> Errors:
    check_pattern(expression)
    if isinstance(value, str) and not search(expression, value):
        yield ValidationError(f"{value!r} does not match {expression!r}")


def _multiple_of(_: Any, step: Any, value: Any, __: Any) -> Errors:
    if is_number(value) and Fraction(str(value)) % Fraction(str(step)):  # in decimal, so that 19.99 is whole cents
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _items(own: Rule) -> Rule:
    """A list of schemas is a tuple in every draft before 2020."""
    older: Rule = Draft7Validator.VALIDATORS["items"]
    return lambda validator, items, *rest: (older if isinstance(items, list) else own)(validator, items, *rest)


def _bound(keyword: str, switch: str) -> Rule:
    def apply(validator: Any, bound: Any, value: Any, schema: dict[str, Any]) -> Errors:
        exclusive = schema.get(switch) is True
        for error in Draft4Validator.VALIDATORS[keyword](validator, bound, value, {switch: exclusive}):
            yield ValidationError(error.message, validator=switch if exclusive else keyword)

    return apply
