"""What a dialect is made of, and readers for arguments that are written as JSON, as Python, or with a tag for each."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

NAME = r"(?P<name>[A-Za-z_][\w.-]{0,127})"
NOTHING = r"(?!)"
"""A pattern that never matches."""

Arguments = tuple[dict[str, Any] | None, int]
"""A call's arguments, or None if they cannot be parsed, and the length of the text that held them."""

MAX_DEPTH = 32
"""Brackets nested deeper are a flood, and reading on would be slow."""
_BEFORE_JSON = re.compile(r"(?:[\s:>\"'`*]|\[\w{1,12}\]|<[^<>]{1,40}>|json|(?:Action )?Input|Arguments){0,12}(?=\{)")
_PYTHON_PIECE = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|[()]""", re.DOTALL)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_JSON_TYPES: dict[type, set[str]] = {
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"integer", "number"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}


@dataclass(frozen=True)
class CallSyntax:
    head: str
    """A pattern for all that comes before one call's arguments, with `NAME` where the tool is named."""
    read_arguments: Callable[[str, dict[str, Any]], Arguments]
    """Takes the text after the head, and the schema of the tool's parameters."""


@dataclass(frozen=True)
class ThinkingSyntax:
    opens: str
    closes: str
    template_opens: bool = True
    """The chat template may open the block itself, so that a reply shows only its end."""


@dataclass(frozen=True)
class Dialect:
    """One family's syntax, as regular expressions. It leaves out what the general rule already reads."""

    call_examples: tuple[str, ...]
    """Ways to write ping(host="a", count=2). The tests try each one."""
    thinking_examples: tuple[str, ...] = ()
    """Ways to think "Hm." and answer "Yes."."""
    calls: tuple[CallSyntax, ...] = ()
    opens_calls: str = NOTHING
    closes_calls: str = NOTHING
    thinking: tuple[ThinkingSyntax, ...] = ()
    around_answer: str = NOTHING
    """Tokens that only say where the answer starts or ends."""
    glued_to_name: str = NOTHING
    """What a parser may leave on a tool's name, apart from tags and brackets."""


def json_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON value that starts there, and where it ends; None and the next position if there is none."""
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start + 1


def json_follows(body: str) -> bool:
    return _BEFORE_JSON.match(body) is not None


def read_json(body: str, parameters: dict[str, Any]) -> Arguments:
    gap = _BEFORE_JSON.match(body)
    return json_at(body, gap.end()) if gap else (None, 0)


def read_python(body: str, parameters: dict[str, Any]) -> Arguments:
    """The body starts with the call's opening bracket."""
    depth = 0
    for piece in _PYTHON_PIECE.finditer(body):
        depth += {"(": 1, ")": -1}.get(piece[0], 0)
        if depth == 0:
            return _python_arguments(body[: piece.end()]), piece.end()
        if depth > MAX_DEPTH:
            break
    return None, 0


def _python_arguments(brackets: str) -> dict[str, Any] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            call = ast.parse("f" + brackets, mode="eval").body
        if not isinstance(call, ast.Call):
            return None
        named = {keyword.arg or "": _literal(keyword.value) for keyword in call.keywords}
        return {str(place): _literal(value) for place, value in enumerate(call.args)} | named
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None


class _JsonWords(ast.NodeTransformer):
    """LFM's template writes an object as JSON inside a Python call."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(json.loads(node.id)) if node.id in _PYTHON_WORDS.values() else node


def _literal(node: ast.expr) -> Any:
    return json.loads(json.dumps(ast.literal_eval(_JsonWords().visit(node))))


def read_tags(argument: str, body: str, parameters: dict[str, Any]) -> Arguments:
    """`argument` matches one argument, with the groups `key` and `value`.

    Where the markup tells a string from JSON, its group `string` or `json` matches. Elsewhere the schema decides.
    """
    pattern, end = re.compile(rf"\s*+(?:{argument})", re.DOTALL), 0
    arguments = {}
    while match := pattern.match(body, end):
        key, text, told = match["key"], match["value"], match.groupdict()
        if told.get("string"):
            arguments[key] = text
        else:
            arguments[key] = typed(text, {} if told.get("json") else schema_of(key, parameters))
        end = match.end()
    rest = body[end:].lstrip()
    if not arguments and rest.startswith("("):
        return read_python(body[len(body) - len(rest) :], parameters)
    if not arguments and json_follows(body):
        return read_json(body, parameters)
    closed = re.match(r"</|<\|close\|>", rest) or (arguments and not rest.startswith("<"))
    return (arguments if closed else None), end


def schema_of(key: str, parent: Any) -> Any:
    """A property that is not declared is taken for text."""
    declared = (branch.get("properties") for branch in branches(parent))
    return next((each[key] for each in declared if isinstance(each, dict) and key in each), {"type": "string"})


def typed(text: str, schema: Any) -> Any:
    """Markup has no types, so the schema says whether `5` is a number."""
    word = _PYTHON_WORDS.get(text.strip(), text.strip())
    value, end = json_at(word, 0)
    if end != len(word) or (value is None and word != "null") or isinstance(value, str):
        return text
    allowed = types_of(schema)
    return text if "string" in allowed and not allowed & _JSON_TYPES[type(value)] else value


def types_of(schema: Any) -> set[str]:
    found: set[str] = set()
    for branch in branches(schema):
        declared, choices = branch.get("type"), branch.get("enum")
        found.update(kind for kind in (declared if isinstance(declared, list) else [declared]) if isinstance(kind, str))
        for value in [branch["const"]] if "const" in branch else choices if isinstance(choices, list) else []:
            found |= _JSON_TYPES.get(type(value), set())
        if branch.get("nullable") is True:
            found.add("null")
    return found


def branches(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, dict):
        yield schema
        for key in ("anyOf", "oneOf", "allOf"):
            for branch in schema[key] if isinstance(schema.get(key), list) else ():
                yield from branches(branch)
