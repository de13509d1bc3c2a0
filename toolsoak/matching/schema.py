"""A tool's parameters: a JSON Schema. No reference in one is ever fetched."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from toolsoak.matching.patterns import check_pattern
from toolsoak.matching.scalars import plain
from toolsoak.mistake import Mistake, Where, closest, suggest
from toolsoak.text import as_json, excerpt

if TYPE_CHECKING:
    from jsonschema import ValidationError

MAX_EXPANDED = 10_000
"""The most subschemas that references may expand to."""

_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_NESTED = (
    *("items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames"),
    *("unevaluatedItems", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_TEXTS = ("description", "title", "pattern", "format", "required")
_OFTEN_MISSPELT = ("type", "description", "properties", "required", "items", "enum", "additionalProperties")
_ANNOTATION = re.compile(r"\$.*|x-.*|title|description|default|examples|definitions|deprecated|strict|then|else")
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")


def map_subschemas(schema: dict[str, Any], change: Callable[[Any, Where], Any]) -> dict[str, Any]:
    """A copy with each direct subschema changed. A parameter called `items` is not mistaken for a keyword."""
    result = dict(schema)
    for key, value in schema.items():
        if key in _BY_NAME and isinstance(value, dict):
            result[key] = {name: change(each, (key, name)) for name, each in value.items()}
        elif key in _NESTED and isinstance(value, list):
            result[key] = [change(each, (key, index)) for index, each in enumerate(value)]
        elif key in _NESTED:
            result[key] = change(value, (key,))
    return result


def subschemas(schema: Any, where: Where = ()) -> Iterator[tuple[dict[str, Any], Where]]:
    """The schema and every schema inside it."""
    if isinstance(schema, dict):
        yield schema, where
        children: list[tuple[Any, Where]] = []
        map_subschemas(schema, lambda child, steps: children.append((child, where + steps)))
        for child in children:
            yield from subschemas(*child)


def _target(root: Any, reference: str) -> Any:
    if reference != "#" and not reference.startswith("#/"):
        return None
    for step in unquote(reference).split("/")[1:]:
        entries = dict(zip(map(str, range(len(root))), root, strict=True)) if isinstance(root, list) else root
        root = entries.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(entries, dict) else None
    return root


def _expand(root: dict[str, Any]) -> tuple[dict[str, Any], int]:
    count = 0

    def expand(schema: Any, open_references: tuple[str, ...]) -> Any:
        nonlocal count
        count += 1
        if not isinstance(schema, dict):
            return schema
        rest = {key: value for key, value in schema.items() if key not in ("$ref", "$defs", "definitions")}
        rest = map_subschemas(rest, lambda child, _: expand(child, open_references))
        reference = schema.get("$ref")
        if not isinstance(reference, str) or not isinstance(target := _target(root, reference), dict):
            return rest
        if reference in open_references or count > MAX_EXPANDED or len(open_references) > 20:
            return {key: target[key] for key in ("type", "description") if key in target} | rest
        return expand(target, (*open_references, reference)) | rest

    return expand(root, ("#",)), count


def inline_refs(parameters: dict[str, Any]) -> dict[str, Any]:
    """The schema without references. One that loops keeps only its type, and one that points outside is dropped."""
    return _expand(parameters)[0]


def read_parameters(schema: Any) -> Any:
    """The schema in JSON's own types, with unquoted words read as its keywords demand."""
    if not isinstance(schema, dict):
        return plain(schema, "boolean")
    result = map_subschemas(schema, lambda child, _: read_parameters(child))
    if "type" in result:  # YAML reads the type `null` as nothing
        kind = result["type"]
        result["type"] = [each or "null" for each in kind] if isinstance(kind, list) else kind or "null"
    own = Structure.of({"type": result.get("type")}).types
    types = dict.fromkeys(_TEXTS, frozenset({"string"})) | dict.fromkeys(("enum", "const", "default", "examples"), own)
    return {key: plain(value, *types.get(key, ("number", "boolean"))) for key, value in result.items()}


def check_parameters(parameters: dict[str, Any]) -> None:
    _check(json.dumps(parameters))


@lru_cache(maxsize=1024)
def _check(text: str) -> None:
    from jsonschema import SchemaError

    parameters = json.loads(text)
    for schema, where in subschemas(parameters):
        _check_keywords(parameters, schema, where)
    try:
        type(_validator(text)).check_schema(json.loads(text, object_hook=_without_switches), format_checker=None)
    except SchemaError as error:
        raise Mistake(f"not a valid JSON Schema: {excerpt(error.message, 200)}.", tuple(error.absolute_path)) from None
    if parameters.get("type", "object") != "object":
        raise Mistake("a tool's parameters must be of type object.", ("type",))
    stray = [key for key in parameters if key not in _validator(text).VALIDATORS and not _ANNOTATION.fullmatch(key)]
    if stray and "properties" not in parameters:
        fix = f"Write parameters: {{type: object, properties: {{{excerpt(stray[0], 40)}: ...}}}}."
        raise Mistake(f"{stray[0]!r} is no keyword of JSON Schema. {fix}", (stray[0],))
    if _expand(parameters)[1] > MAX_EXPANDED:
        raise Mistake(f"this schema expands past the limit of {MAX_EXPANDED:,} parts.")


def _without_switches(schema: dict[str, Any]) -> dict[str, Any]:
    """Draft 4's `exclusiveMinimum: true` is understood, though later drafts refuse it."""
    switches = ("exclusiveMinimum", "exclusiveMaximum")
    return {key: value for key, value in schema.items() if key not in switches or not isinstance(value, bool)}


def _check_keywords(root: dict[str, Any], schema: dict[str, Any], where: Where) -> None:
    for key, value in schema.items():
        if key not in (*_OFTEN_MISSPELT, *_BY_NAME, *_NESTED) and (meant := closest(key, _OFTEN_MISSPELT, 0.85)):
            raise Mistake(f"unknown key {key!r}. Did you mean {meant!r}?", (*where, key))
        if key == "type" and isinstance(value, str) and value not in _TYPES:
            raise Mistake(f"JSON Schema has no type {value!r}. {suggest(value, _TYPES)}", (*where, key))
        if key in ("$ref", "$dynamicRef") and not isinstance(_target(root, str(value)), dict | bool):
            fix = "A reference is never fetched: paste its target under $defs, and write #/$defs/NAME."
            raise Mistake(f"this reference points to nothing in the tool's own schema. {fix}", (*where, key))
        if key == "pattern" and isinstance(value, str):
            try:
                check_pattern(value)
            except Mistake as mistake:
                raise Mistake(str(mistake), (*where, key)) from None


def without_mistakes(parameters: dict[str, Any]) -> dict[str, Any]:
    """A tool server's schema, less the keywords that `check_parameters` refuses: the user cannot mend those."""
    mended: dict[str, Any] = json.loads(json.dumps(read_parameters(parameters)))
    while True:
        try:
            check_parameters(mended)
        except Mistake as mistake:
            holders = [(schema, len(at)) for schema, at in subschemas(mended) if mistake.where[: len(at)] == at]
            holders = [(schema, depth) for schema, depth in holders if depth < len(mistake.where)]
            if not holders:  # past a limit, which the caller reports
                return mended
            schema, depth = holders[-1]
            keyword, *inside = mistake.where[depth:]
            if keyword in _BY_NAME and inside:
                schema[str(keyword)][inside[0]] = {}
            else:
                del schema[str(keyword)]
        else:
            return mended


def properties_of(schema: dict[str, Any]) -> dict[str, Any]:
    """Some servers write `properties: null`."""
    return properties if isinstance(properties := schema.get("properties"), dict) else {}


def list_under(schema: dict[str, Any], keyword: str) -> list[Any]:
    """The operand of `required`, `enum` or `anyOf`, which some servers fill with something else than a list."""
    return operand if isinstance(operand := schema.get(keyword), list) else []


def _validator(text: str) -> Any:
    from toolsoak.matching.validator import validator_for  # jsonschema is slow to import

    return validator_for(text)


def violation(parameters: dict[str, Any], arguments: dict[str, Any]) -> str | None:
    """How the arguments break the schema, as one short clause."""
    try:
        if not _finite(arguments):
            return "a number is not finite"
        return _violation(json.dumps(parameters), json.dumps(arguments))
    except RecursionError:
        return "the arguments are nested too deeply"
    except OverflowError:
        return "a number is too large"


@lru_cache(maxsize=64)  # the tool, the loop and the checks all ask about each call
def _violation(parameters: str, arguments: str) -> str | None:
    errors = _validator(parameters).iter_errors(json.loads(arguments))
    error = min(errors, key=lambda error: (len(error.path), error.validator != "required"), default=None)
    return None if error is None else excerpt(_clause(error), 160)


def _finite(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def _clause(error: "ValidationError") -> str:
    def path(*last: str) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in [*error.absolute_path, *last])
        return "".join(steps).removeprefix(".") or "the arguments"

    rule: Any = error.validator_value
    given: Any = error.instance
    shown = excerpt(as_json(given), 40)
    if error.validator == "required":
        return f"the required {path(next(name for name in rule if name not in given))} is missing"
    if error.validator == "type":
        return (
            f"{path()} must be of type {' or '.join(map(str, rule)) if isinstance(rule, list) else rule}, not {shown}"
        )
    if error.validator == "enum":
        return f"{path()} is {shown}, not one of {as_json(rule)}"
    if error.validator == "additionalProperties":
        schema: Any = error.schema
        # Those that only an anyOf branch declares are refused too, as the server's own validator would.
        others = [name for name in given if name not in properties_of(schema) and repr(name) in error.message]
        return f"{path(*others[:1])} is not a parameter"
    if error.validator in ("anyOf", "oneOf", None):
        return f"{path()} is {shown}, which fits none of its allowed forms"
    return f"{path()} is {shown}, which breaks the rule {error.validator}: {as_json(rule)}"


@dataclass(frozen=True)
class Structure:
    """What a schema without references says of a value, across its anyOf, oneOf and allOf."""

    types: frozenset[str] = frozenset()
    """Empty where any type will do."""
    properties: dict[str, Any] = field(default_factory=dict)
    closed: bool = False
    """It names properties and invites no others."""
    items: Any = None
    others: Any = None
    unseen: bool = False
    """There is a schema, but only the tool server knows it."""

    @classmethod
    def of(cls, schema: Any) -> "Structure":
        if not isinstance(schema, dict):
            return ANYTHING
        branches = [cls.of(each) for key in ("anyOf", "oneOf", "allOf") for each in list_under(schema, key)]
        kind = schema.get("type")
        types = frozenset(map(str, kind if isinstance(kind, list) else [kind] if kind else []))
        if not types and "enum" in schema and all(isinstance(each, str) for each in list_under(schema, "enum")):
            types = frozenset({"string"})
        if not types and all(branch.types for branch in branches):
            types = types.union(*(branch.types for branch in branches))
        properties = {name: each for branch in branches for name, each in branch.properties.items()}
        properties |= properties_of(schema)
        others = schema.get("additionalProperties")
        inviting = others not in (None, False) or "patternProperties" in schema or any(each.others for each in branches)
        items = schema.get("items") or next((branch.items for branch in branches if branch.items), None)
        return cls(types, properties, bool(properties) and not inviting, items, others)

    def field(self, name: str) -> "Structure":
        return self if self.unseen else Structure.of(self.properties.get(name, self.others))

    @property
    def item(self) -> "Structure":
        return self if self.unseen else Structure.of(self.items)


ANYTHING = Structure()
UNSEEN = Structure(unseen=True)
