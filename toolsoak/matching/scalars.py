"""Unquoted words, whose type depends on where they stand: `1.10` is a price here and a version there."""

import math
import re
from collections.abc import Container
from typing import Any

from toolsoak.mistake import Mistake
from toolsoak.text import as_json

PLACEHOLDER = re.compile(r"\{\{ *([A-Za-z_][\w-]*(?:\.[\w-]+)*) *\}\}")
MAYBE_ESCAPED = re.compile(r"\{\{(?P<marks>!*) *(?P<reference>(?P<name>[A-Za-z_][\w-]*)(?:\.[\w-]+)*) *\}\}")
"""A placeholder, or one like `{{!name}}`, which is sent with one mark less."""
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,300}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Unquoted(str):
    """A number or a yes-or-no word, as it was spelled. It stays text until its place says otherwise."""

    __slots__ = ()

    @classmethod
    def wrap(cls, word: str) -> str:
        is_number = _NUMBER.fullmatch(word) and math.isfinite(float(word))
        return cls(word) if is_number or word.lower() in _BOOLEANS else word

    def as_type(self, types: frozenset[str] = frozenset()) -> Any:
        """Read it as one of these JSON Schema types. With none given, `007` and `no` are text."""
        if self.lower() in _BOOLEANS:
            wanted, evident = {"boolean"}, self.lower() in ("true", "false")
            value: Any = _BOOLEANS[self.lower()]
        else:
            wanted, evident = {"integer", "number"}, bool(_JSON_NUMBER.fullmatch(self))
            value = int(self) if self.lstrip("+-").isdigit() else float(self)
        if types & wanted:
            return value if evident or "string" not in types else str(self)
        return value if evident and "string" not in types else str(self)


def escape_placeholders(text: str, but: Container[str] = ()) -> str:
    """Text that a trial sends as it is, whatever the scenario's values. Those named in `but` are still filled in."""
    return MAYBE_ESCAPED.sub(lambda found: found[0] if found["name"] in but else "{{!" + found[0][2:], text)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def plain(value: Any, *types: str) -> Any:
    """The value in JSON's own types. `types` says how to read it, or its items, if unquoted."""
    if isinstance(value, Unquoted):
        return value.as_type(frozenset(types))
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, *types) for item in value]
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise Mistake(f"{value!r} is not a JSON value.")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_result(value: Any) -> Any:
    """A tool's result. It becomes text where JSON would respell one of its numbers, as `1.10` to `1.1`."""
    if isinstance(value, Unquoted):
        return str(value)
    result, written = plain(value), _written_json(value)
    return result if not isinstance(value, dict | list) or written == as_text(result) or "{{" in written else written


def _written_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_written_json(str(key))}: {_written_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_written_json, value)) + "]"
    if isinstance(value, Unquoted) and is_number(value.as_type()):
        return value
    return as_json(plain(value))
