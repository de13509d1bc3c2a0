"""JSON from servers and models, read without trusting its shape."""

import json
import math
from collections.abc import Iterator
from typing import Any, TypeVar

from toolsoak.transcript import Call

T = TypeVar("T")

MAX_DEPTH = 64
# Gateways pack a whole thought signature into an id.
MAX_ID_LENGTH = 65_536
_OPAQUE_FIELDS = ("extra_content", "provider_specific_fields", "thought_signature")


def dig(document: Any, kind: type[T], *keys: str) -> T | None:
    """The value under these keys, if it is there and of exactly this type, so that true is never a count."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if type(document) is kind else None


def count(document: Any, *keys: str) -> int | None:
    """A whole number that a database can hold."""
    number = dig(document, int, *keys)
    return number if number is not None and 0 <= number < 2**53 else None


def entries(document: Any, *keys: str) -> list[dict[str, Any]]:
    listed = dig(document, list, *keys)
    return [entry for entry in listed if isinstance(entry, dict)] if listed else []


def decode(text: str | bytes) -> Any:
    """None for what is not JSON, or is too deep or too long a number for Python."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def parsed(text: Any) -> Any:
    """What the text holds if it is JSON. Anything else stays as it is."""
    try:
        return json.loads(text, parse_constant=str) if isinstance(text, str) else text
    except (ValueError, RecursionError):
        return text


def encode(document: Any) -> bytes:
    """Servers refuse lone surrogates even when escaped, so those become question marks."""
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def parse_call(name: str, text: str) -> Call:
    """A finished call. Servers send nothing or null for no arguments, and some encode them twice."""
    inner = decode(text)
    source = inner if isinstance(inner, str) else text
    if source.strip() in ("", "null"):
        return Call(name=name, arguments={})
    arguments = decode(source) if isinstance(inner, str) else inner
    if isinstance(arguments, dict) and storable(arguments, MAX_DEPTH):
        return Call(name=name, arguments=arguments)
    return Call(name=name, arguments=None, unparsed=text)


def storable(value: Any, depth: int) -> bool:
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(storable(member, depth - 1) for member in members)
    return not isinstance(value, float) or math.isfinite(value)


def usable_id(given: str | None) -> str | None:
    return given if given and given.strip() and given.isprintable() and len(given) <= MAX_ID_LENGTH else None


def opaque_fields(part: dict[str, Any]) -> dict[str, Any]:
    """What a provider wants back with a call or a message, such as Gemini's thought signatures."""
    return {name: part[name] for name in _OPAQUE_FIELDS if part.get(name) and storable(part[name], MAX_DEPTH)}


def scalars_in(value: Any) -> Iterator[Any]:
    """Each text, number and truth value in a JSON value, at any depth."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from scalars_in(each)
    elif value is not None:
        yield value
