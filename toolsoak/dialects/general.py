"""The general rule, for a family with no entry: a call is a name with arguments, in markup, JSON or Python."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from toolsoak.dialects.syntax import (
    NAME,
    Arguments,
    CallSyntax,
    Dialect,
    ThinkingSyntax,
    json_at,
    json_follows,
    read_json,
    read_python,
    read_tags,
)

MAX_ATTEMPTS = 200
"""Every search gives up after this many, so that it stays cheap on a flood."""
TAG = r"<[^<>\n]{1,60}>|\[/?[A-Z_]{3,30}\]"

_NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action", "recipient_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input", "tool_input")
_RESULT_KEYS = frozenset({"result", "results", "output", "response"})
KEY_OF_A_CALL = rf"""\b(?:{"|".join(_NAME_KEYS + _ARGUMENT_KEYS)})["']?\s*+:"""
_NAME_IN_JSON = re.compile(rf"""["']?\b(?:{"|".join(_NAME_KEYS)})["']?\s*+:\s*+["']{NAME}["']""")
_ARGUMENTS_IN_JSON = re.compile(rf"""["']?\b(?:{"|".join(_ARGUMENT_KEYS)})["']?\s*+:""")
_NAME_IN_PYTHON = re.compile(rf"(?:[>\]\n]\s*+\[?|\)\s*+,)\s*+(?!print\(){NAME}\(")
_PREFIX = r"(?:[\w:]{1,20}[:_])?"
_CALL_WORDS = r"(?:tool|function)[_▁ -]?(?:calls?|use|code|request)"
_THINK = r"(?:\w{1,20}:)?(?:think|thinking|thought|reasoning)"
_ARGUMENT = (
    rf"(?:<(?:parameters|arguments|args)>\s*+)?<(?:(?P<tag>{_PREFIX}(?:parameter|param|argument|arg))"
    r"(?:=|\s+(?:name|key)=)[\"']?)?(?P<key>[\w.-]+)[\"']?[^<>]{0,40}>\n?(?P<value>.*?)\n?</(?(tag)(?P=tag)|(?P=key))>"
)


def _read_any(body: str, parameters: dict[str, Any]) -> Arguments:
    if body.startswith("("):
        return read_python(body, parameters)
    arguments, length = (
        read_json(body, parameters) if re.match(r"\s*+<(?:arguments|parameters)>\s*+\{", body) else (None, 0)
    )
    return (arguments, length) if arguments is not None else read_tags(_ARGUMENT, body, parameters)


GENERAL = Dialect(
    opens_calls=(
        rf"(?i:<[|｜]?\s{{0,2}}{_PREFIX}{_CALL_WORDS}[^<>\n]{{0,40}}>?|<{_PREFIX}invoke\s"
        r"|\[(?:TOOL|FUNCTION)_(?:CALLS?|REQUEST)\]|\bfunctools\[|```tool\w*|<\|(?:start_action|action_start)\|>"
        r"|\[call(?:ing|ed) (?:tool|function):?)"
    ),
    closes_calls=rf"</{_PREFIX}(?:(?:tool|function)_?(?:calls?|use)?|invoke)>|<[|｜][^<>]{{0,30}}(?:calls?|section).end[|｜]>",
    calls=(
        CallSyntax(
            rf"<{_PREFIX}(?:invoke|function|tool|{_CALL_WORDS})\s+(?:name|tool)=[\"']?{NAME}[\"']?[^<>]{{0,60}}>",
            _read_any,
        ),
        CallSyntax(rf"<(?:tool|function)_name>\s*+{NAME}\s*+</\w+>", _read_any),
        CallSyntax(rf"<{_PREFIX}(?:invoke|{_CALL_WORDS})>\s*+<name>\s*+{NAME}\s*+</name>", _read_any),
        CallSyntax(rf"<\|?{_PREFIX}{_CALL_WORDS}\|?>\s*+{NAME}(?=\s*+(?:[<{{(]|$))", _read_any),
    ),
    thinking=(
        ThinkingSyntax(rf"<\|?{_THINK}\|?>", rf"<\|?/{_THINK}\|?>"),
        ThinkingSyntax(
            rf"(?i:<\|?(?:(?:start|begin)_(?:of_)?{_THINK}|{_THINK}_(?:start|begin))\|?>)",
            rf"(?i:<\|?(?:end_(?:of_)?{_THINK}|{_THINK}_end)\|?>)",
        ),
    ),
    glued_to_name=r"[<>\[\]{}(|｜\n]",
    call_examples=(
        '<acme:invoke name="ping"><acme:arg name="host">a</acme:arg><acme:arg name="count">2</acme:arg></acme:invoke>',
        '<use_tool><tool_name>ping</tool_name><arguments>{"host": "a", "count": 2}</arguments></use_tool>',
        "<tool_use><name>ping</name><parameters><host>a</host><count>2</count></parameters></tool_use>",
        '<|START_ACTION|>[{"tool_name": "ping", "parameters": {"host": "a", "count": 2}}]<|END_ACTION|>',
        '<|act|>run:ping{"host": "a", "count": 2}<|done|>',
        "<ping>\n<host>a</host>\n<count>2</count>\n</ping>",
        "```tool_code\nping(host='a', count=2)\n```",
        'Action: ping\nAction Input: {"host": "a", "count": 2}',
    ),
    thinking_examples=("<thought>Hm.</thought>Yes.", "<|START_THINKING|>Hm.<|END_THINKING|>Yes."),
)


class Found(NamedTuple):
    name: str | None
    arguments: dict[str, Any] | None
    start: int
    end: int
    """Where the arguments cannot be parsed, only as far as the call was understood."""


Schemas = dict[str, dict[str, Any]]


def in_json(text: str, position: int, schemas: Schemas, marked: bool) -> Iterator[Found]:
    for _ in range(MAX_ATTEMPTS):
        start = text.find("{", position)
        if start < 0:
            return
        value, position = json_at(text, start)
        for name, arguments in _calls_in(value, schemas, marked):
            yield Found(name, arguments, start, position)


def _calls_in(value: object, schemas: Schemas, marked: bool, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        name = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
        key = next((key for key in _ARGUMENT_KEYS if key in value), None)
        if name is None and key and value.get("name", "") is None:
            name = ""  # how small Llamas decline to call
        if name is not None and (key or marked or (name in schemas and not value.keys() & _RESULT_KEYS)):
            arguments = value[key] if key else None
            if isinstance(arguments, str):
                arguments = json_at(arguments, 0)[0]
            yield name, arguments if isinstance(arguments, dict) else None
            return
        if len(value) == 1 and (only := next(iter(value))) in schemas and isinstance(value[only], dict):
            yield only, value[only]
            return
        value = list(value.values())
    if isinstance(value, list) and depth < 4:
        for item in value:
            yield from _calls_in(item, schemas, marked, depth + 1)


def in_broken_json(text: str, position: int, schemas: Schemas, marked: bool) -> Iterator[Found]:
    named = _NAME_IN_JSON.search(text, position)
    if named and (marked or (named["name"] in schemas and _ARGUMENTS_IN_JSON.search(text, position))):
        yield Found(named["name"], None, max(text.rfind("{", position, named.start()), position), named.end())


def after_name(text: str, position: int, schemas: Schemas, marked: bool) -> Iterator[Found]:
    """A tool's name, then its arguments. Outside a call's markup, the tool must be on offer."""
    names = set(schemas)
    if marked:
        names.update(match["name"] for match in islice(_NAME_IN_PYTHON.finditer(text, position), MAX_ATTEMPTS))
    if not names:
        return
    choice = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    pattern = re.compile(rf"(?:Action:\s*+|<|(?<!\w)\w{{1,20}}[:.])?(?<!\w)({choice})(?!\w)")
    for _ in range(MAX_ATTEMPTS):
        match = pattern.search(text, position)
        if match is None:
            return
        position = match.end()
        if read := _read_after(match, schemas.get(match[1], {})):
            position += read[1]
            yield Found(match[1], read[0], match.start(), position)


def _read_after(name: re.Match[str], parameters: dict[str, Any]) -> Arguments | None:
    before, body = name.string[: name.start()], name.string[name.end() :]
    if body.startswith("("):
        return read_python(body, parameters)
    if json_follows(body):
        return read_json(body, parameters)
    if name[0].startswith("<") and (tag := re.match(r"((?:\s+\w+=\"[^\"]*\")*)\s*+/?>", body)):
        inside, length = read_tags(_ARGUMENT, body[tag.end() :], parameters)
        return dict(re.findall(r"(\w+)=\"([^\"]*)\"", tag[1])) | (inside or {}), tag.end() + length
    if re.search(r"[|｜]>$", before[-2:]) or re.match(r"<[|｜]", body):  # it touches a special token
        return None, 0
    return None
