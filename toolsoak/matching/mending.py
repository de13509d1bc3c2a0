"""Arguments that break their schema only by their form, such as "light" for ["light"], put into the right one."""

import json
from contextlib import suppress
from typing import Any, Literal

from toolsoak.matching.matchers import TYPES
from toolsoak.matching.schema import inline_refs, list_under, properties_of

Slip = Literal["list", "item", "text", "number", "empty", "case"]
"""One value for a list, a list of one for a value, text for another type, a number for text, an empty optional
argument, and a choice in other capitals."""


def mend(arguments: dict[str, Any], parameters: dict[str, Any]) -> tuple[dict[str, Any], set[Slip]]:
    """With the kinds of slip that it mended. The result may still break the schema in other ways."""
    slips: set[Slip] = set()
    return _mended(arguments, inline_refs(parameters), slips), slips


def _mended(value: Any, rule: Any, slips: set[Slip]) -> Any:
    forms = _forms(rule)
    if forms and not any(_has_type(value, form) for form in forms):
        value = _converted(value, forms, slips)
    form = next((form for form in forms if _has_type(value, form)), {})
    if isinstance(value, dict):
        rules, required = properties_of(form), list_under(form, "required")
        empty = {
            name for name, each in value.items() if name not in required and _is_unfit_blank(each, rules.get(name))
        }
        slips.update(["empty"] if empty else [])
        return {name: _mended(each, rules.get(name), slips) for name, each in value.items() if name not in empty}
    if isinstance(value, list):
        return [_mended(each, form.get("items"), slips) for each in value]
    if isinstance(value, str) and value not in (choices := list_under(form, "enum")):
        for choice in (each for each in choices if isinstance(each, str) and each.casefold() == value.casefold()):
            slips.add("case")
            return choice
    return value


def _forms(rule: Any) -> list[dict[str, Any]]:
    if not isinstance(rule, dict):
        return []
    return [form for each in list_under(rule, "anyOf") + list_under(rule, "oneOf") for form in _forms(each)] or [rule]


def _types(form: dict[str, Any]) -> list[Any]:
    return [form["type"]] if isinstance(form.get("type"), str) else list_under(form, "type")


def _has_type(value: Any, form: dict[str, Any]) -> bool:
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return not _types(form) or any(type(value) in TYPES.get(name, ()) for name in _types(form))


def _is_unfit_blank(value: Any, rule: Any) -> bool:
    forms = _forms(rule)
    fits = any(_has_type(value, form) and value in (list_under(form, "enum") or [value]) for form in forms)
    return value in (None, "", [], {}) and bool(forms) and not fits


def _converted(value: Any, forms: list[dict[str, Any]], slips: set[Slip]) -> Any:
    tries: list[tuple[Slip, Any]] = []
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            tries.append(("text", json.loads(value.lower() if value in ("True", "False") else value)))
    if type(value) in (int, float):
        tries.append(("number", str(value)))
    if value is not None and not isinstance(value, list):
        tries.append(("list", [value]))
    if isinstance(value, list) and len(value) == 1:
        tries.append(("item", value[0]))
    for slip, other in tries:
        if any(_has_type(other, form) for form in forms):
            slips.add(slip)
            return other
    return value
