"""BFCL's accepted values for a call, as matchers that pass what its checker passes."""

from typing import Any

_OMITTED = ""
"""Among a parameter's accepted values, this says that it may be left out."""
_PYTHON_TYPES: dict[str, type] = {
    "string": str,
    "any": str,
    "integer": int,
    "float": float,
    "boolean": bool,
    "array": list,
    "tuple": list,
    "dict": dict,
}


class Unconvertible(Exception):
    """The message says why, in words that can follow the case's id."""


def argument_matchers(accepted: dict[str, list[Any]], parameters: dict[str, Any]) -> dict[str, Any]:
    properties, required = parameters.get("properties", {}), parameters.get("required", [])
    if unanswered := [name for name in required if name not in accepted]:
        raise Unconvertible(f"no reply can pass: {unanswered[0]} is required, and the answer forbids it")
    matchers = {}
    for name, options in accepted.items():
        alternatives = _alternatives(options, properties[name]) if name in properties else []
        optional = _OMITTED in options and name not in required
        if not options:
            raise Unconvertible(f"no reply can pass: the answer accepts no value of {name}")
        if alternatives:
            matchers[name] = _choice(alternatives, optional)
        elif not optional:
            cause = "no accepted value has its type" if name in properties else "the tool has no such parameter"
            raise Unconvertible(f"no reply can pass: the answer needs {name}, and {cause}")
    return matchers


def _choice(alternatives: list[Any], optional: bool) -> Any:
    distinct = list({repr(each): each for each in alternatives}.values())
    distinct.sort(key=lambda each: each in ({"lax": _OMITTED}, []))  # a verdict's reason names the first ones
    matcher = distinct[0] if len(distinct) == 1 else {"one_of": distinct}
    return {"optional": matcher} if optional else matcher


def _first_type(options: list[Any]) -> set[type]:
    """BFCL accepts the type of the first accepted value, beside the schema's."""
    return set([type(option) for option in options if option != _OMITTED][:1])


def _alternatives(options: list[Any], schema: dict[str, Any]) -> list[Any]:
    declared = _PYTHON_TYPES[schema["type"]]
    types = {declared, *_first_type(options)}
    if len(types) > 1 or declared not in (str, list, dict):
        # An answer of another type than the schema's stands for a variable, and is compared as it is.
        return [each for option in options for each in _typed(option, types | {int} if declared is float else types)]
    if declared is list:
        return _lists(options, _PYTHON_TYPES[schema["items"]["type"]])
    if declared is dict:
        return [_object(option) for option in options if isinstance(option, dict)]
    return [_lax(option) for option in options if isinstance(option, str)]


def _typed(value: Any, types: set[type]) -> list[Any]:
    """A matcher for what equals the value and has one of these Python types, if anything does."""
    if type(value) not in (int, float):
        return [_literal(value)] if type(value) in types else []
    if value % 1:
        return [value] if float in types else []
    if int in types:
        return [value if float in types else {"equals": int(value), "of_type": "integer"}]
    return [{"equals": float(value), "not": {"of_type": "integer"}}] if float in types else []


def _lists(options: list[Any], item_type: type) -> list[Any]:
    lists = [option for option in options if isinstance(option, list)]
    # Items may have the schema's type or that of an accepted list's first. An optional list is not checked at all.
    checked = len(lists) == len(options)
    types = {item_type}.union(*map(_first_type, lists))

    def item(value: Any) -> list[Any]:
        if item_type is dict:
            return [_object(value)] if isinstance(value, dict) else []
        if not checked or (isinstance(value, str) and str in types):
            return [_lax(value)]
        return _typed(value, types)

    by_item = [
        [item(value) for value in option] for option in options if isinstance(option, list) or option == _OMITTED
    ]
    return [[matcher for (matcher,) in items] for items in by_item if all(items)]


def _object(accepted: dict[str, Any]) -> Any:
    """Each key maps to its accepted values. BFCL looks no deeper, so what they hold is compared as it is."""
    if not all(isinstance(options, list) and options for options in accepted.values()):
        raise Unconvertible("an object in its answer does not list accepted values for each key")
    return {"only_fields": {key: _choice([*map(_lax, each)], _OMITTED in each) for key, each in accepted.items()}}


def _lax(value: Any) -> Any:
    return {"lax": value} if isinstance(value, str) else _literal(value)


def _literal(value: Any) -> Any:
    return {"equals": value} if isinstance(value, dict | list) else value
