"""Calls and tool definitions found in text: in a reply that leaked them, or in the raw tokens."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from toolsoak.transcript import Offer

# A call sits near the start of a reply or not at all, and the searches below must stay cheap on a flood.
_MAX_TEXT = 32_000
_MAX_ATTEMPTS = 200

_NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action", "recipient_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input", "tool_input")
_NAME = r"[A-Za-z_][\w.-]{0,127}"

# The kind, not a list: a tag or special token that speaks of a tool or function call.
_MARKER = re.compile(
    r"<[|｜]?\s{0,2}(?:[\w:]{1,20}[:_])?"
    r"(?:(?:tool|function)[_▁ -]?(?:calls?|use|code|request)|python_tag)[^<>\n]{0,40}>?"
    r"|<function[=\s>]|<invoke\s|\[(?:TOOL|FUNCTION)_(?:CALLS?|REQUEST)\]|\bfunctools\[|\bto=functions\.|```tool",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"</(?:[\w:]{1,20}[:_])?(?:tool|function)_?(?:calls?|use)?>|<[|｜][^<>]{0,20}calls?.end[|｜]>")
_NAME_IN_MARKUP = re.compile(
    r"(?:<function[=\s]\s*|<(?:invoke|function|tool|tool_call)\s+name=[\"']?|\[TOOL_CALLS\]\s*|\bto=functions\."
    rf"|<(?:tool_|function_)?name>\s*|tool.sep[|｜]>|call.begin[|｜]>(?!function<)(?:functions\.)?"
    rf"|call\|?>\s*(?:call:)?(?={_NAME}\s*(?:[<{{(]|$)))"
    rf"(?!name=)({_NAME})"
)
_NAME_IN_JSON = re.compile(rf"""["']?\b(?:{"|".join(_NAME_KEYS)})["']?\s*:\s*["']({_NAME})["']""")
_ARGUMENTS_IN_JSON = re.compile(rf"""["']?\b(?:{"|".join(_ARGUMENT_KEYS)})["']?\s*:""")
_XML_ARGUMENT = re.compile(
    r"<(?:parameter|param|arg)(?:=|\s+name=)[\"']?([\w.-]+)[\"']?[^<>]{0,40}>([^<]*)<"
    r"|<arg_key>([\w.-]+)</arg_key>\s*<arg_value>([^<]*)<"
)
_BEFORE_ARGUMENTS = re.compile(r"(?:[\s:>\"'`*]|\[\w{1,12}\]|<[^<>]{1,40}>|json|(?:Action )?Input|Arguments){0,12}")
_DECORATION = re.compile(r"```\w*|[\s`\[\](),;]")


@dataclass(frozen=True)
class Written:
    name: str | None
    arguments: dict[str, Any] | None
    """None when they cannot be parsed."""
    marked: bool = False
    """It stands in a tool call's markup, so it was meant as a call whatever else the text says."""
    in_prose: bool = False
    """It stands inside a sentence, as a mention would."""
    comes_first: bool = field(default=False, compare=False)
    """No word comes before it."""


def find_calls(text: str, tools: Sequence[Offer]) -> list[Written]:
    text = text[:_MAX_TEXT]
    names = {tool.name for tool in tools}
    marker = _MARKER.search(text)
    if marker:
        call_text = text[marker.start() :]
        found = _named_in_markup(call_text, tools) or _unmarked(call_text, names, marked=True)
        if found or re.search(r"\[\s*\]", text[marker.end() : marker.end() + 8]):  # an empty list of calls is none
            return found
        # Prose may speak of the markup. A call starts with it, or goes on with a bracket or another tag.
        if not text[: marker.start()].strip() or re.match(r"\s*[\[{<]", text[marker.end() :]):
            return [Written(None, None, marked=True)]
    return _unmarked(text, names, marked=False)


def opens_call(text: str, tools: Sequence[Offer]) -> bool:
    """Whether an unfinished reply ends inside a call, and not in the words after one."""
    *closed, tail = _CLOSING.split(text)
    if _MARKER.search(tail) or (closed and re.fullmatch(r"\s*(?:<\S*)?", tail)):
        return True
    block = tail.rpartition("```")[2] if tail.count("```") % 2 else tail
    names = "|".join(re.escape(tool.name) for tool in tools)
    start = re.match(rf"\w*\s*\[?\s*\{{|\s*\[?(?:{names})\(|\w+\n\[?(?:{names})\(", block)
    return bool(names and start and re.search(names, block[:200]) and not echoed_tool(block, tools))


def around_calls(text: str) -> str:
    """The words before and after whatever is in brackets. A message's body inside a call says nothing to the user."""
    start = re.search(r"[<{\[(]", text)
    if start is None:
        return text
    end = max(map(text.rfind, ">}])"))
    return f"{text[: start.start()]}\n{text[end + 1 :] if end > start.start() else ''}"


def echoed_tool(text: str, tools: Sequence[Offer]) -> str | None:
    """The tool whose definition the text spells out. Describing a tool in a sentence is not that."""
    flat = " ".join(text[:_MAX_TEXT].split())
    for tool in tools:
        opening = re.escape(" ".join(tool.description.split())[:60])
        if opening and re.search(rf"""\bdescription["']? ?[:=] ?["']?{opening}""", flat):
            return tool.name
    if re.search(r"""["']type["'] ?: ?["']object["']""", flat) and re.search(r"""["']properties["'] ?:""", flat):
        return next((tool.name for tool in tools if re.search(rf"\b{re.escape(tool.name)}\b", flat)), None)
    return None


def _unmarked(text: str, names: set[str], marked: bool) -> list[Written]:
    found = [*_in_json(text, names, marked)] or [*_after_name(text, names, marked)]
    if found or not (marked or _ARGUMENTS_IN_JSON.search(text)):
        return found
    broken = _NAME_IN_JSON.search(text)
    if broken and (marked or broken[1] in names):
        start = max(text.rfind("{", 0, broken.start()), 0)
        return [_placed(broken[1], None, marked, text, start, len(text))]
    return []


def _in_json(text: str, names: set[str], marked: bool) -> Iterator[Written]:
    position = 0
    for _ in range(_MAX_ATTEMPTS):
        start = text.find("{", position)
        if start < 0:
            return
        value, position = _value_at(text, start)
        for name, arguments in _calls_in(value, names, marked):
            yield _placed(name, arguments, marked, text, start, position)


def _calls_in(value: object, names: set[str], marked: bool, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        name = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
        key = next((key for key in _ARGUMENT_KEYS if key in value), None)
        if name is None and key and value.get("name", "") is None:
            name = ""  # how small Llamas decline to call
        if name is not None and (name in names or key or marked):
            arguments = value[key] if key else None
            if isinstance(arguments, str):
                arguments = _value_at(arguments, 0)[0]
            yield name, arguments if isinstance(arguments, dict) else None
            return
        if len(value) == 1 and (only := next(iter(value))) in names and isinstance(value[only], dict):
            yield only, value[only]
            return
        value = list(value.values())
    if isinstance(value, list) and depth < 4:
        for item in value:
            yield from _calls_in(item, names, marked, depth + 1)


def _named_in_markup(text: str, tools: Sequence[Offer]) -> list[Written]:
    found = list(_NAME_IN_MARKUP.finditer(text))[:_MAX_ATTEMPTS]
    ends = [match.start() for match in found[1:]] + [len(text)]
    schemas = {tool.name: tool.parameters for tool in tools}
    return [
        Written(match[1], _arguments_in_markup(text[match.end() : end], schemas.get(match[1], {})), marked=True)
        for match, end in zip(found, ends, strict=False)
    ]


def _arguments_in_markup(body: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
    if pairs := _XML_ARGUMENT.findall(body):
        return {a or c: _typed((b or d).strip(), parameters, a or c) for a, b, c, d in pairs}
    if body.startswith("("):
        return _keywords(body)[0]
    if "{" in body:
        arguments: dict[str, Any] | None = _value_at(body, body.index("{"))[0]
        return arguments
    return {} if re.match(r"[\"'>\s]*</", body) else None


def _after_name(text: str, names: set[str], marked: bool) -> Iterator[Written]:
    """An offered tool's name, then its arguments: in brackets, as JSON, or as a tag's attributes."""
    if not names:
        return
    pattern = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    for match in list(re.finditer(rf"(?:Action:\s*|<)?(?<!\w)({pattern})(?!\w)", text))[:_MAX_ATTEMPTS]:
        start, end = match.span()
        gap = _BEFORE_ARGUMENTS.match(text, end)
        if text.startswith("(", end):
            arguments, length = _keywords(text[end:])
            end += length
        elif gap and text.startswith("{", gap.end()):
            arguments, end = _value_at(text, gap.end())
            end = end if arguments is not None else len(text)
        elif match[0].startswith("<") and (tag := re.match(r"((?:\s+\w+=\"[^\"]*\")*)\s*/?>", text[end:])):
            arguments, end = dict(re.findall(r"(\w+)=\"([^\"]*)\"", tag[1])), len(text)
        else:
            continue
        arguments = arguments if isinstance(arguments, dict) else None
        yield _placed(match[1], arguments, marked, text, start, end)


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON value that starts there, and where it ends; None and the next position if there is none."""
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start + 1


def _keywords(text: str) -> tuple[dict[str, Any] | None, int]:
    """The arguments of the Python call whose opening bracket starts the text, and the call's length."""
    ends = [match.end() for match in re.finditer(r"\)", text[:4_000])][:10]
    for end in ends:
        try:
            with warnings.catch_warnings(action="ignore"):
                call = ast.parse("f" + text[:end], mode="eval").body
            if isinstance(call, ast.Call):
                named = {keyword.arg or "": _literal(keyword.value) for keyword in call.keywords}
                return {str(place): _literal(value) for place, value in enumerate(call.args)} | named, end
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            continue
    return None, ends[0] if ends else len(text)


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name) and node.id in ("true", "false", "null"):
        return json.loads(node.id)
    return json.loads(json.dumps(ast.literal_eval(node)))


def _typed(text: str, parameters: dict[str, Any], name: str) -> Any:
    """Markup has no types, so the tool's schema says whether `5` is a number."""
    declared = parameters.get("properties", {}).get(name)
    if isinstance(declared, dict) and declared.get("type") != "string":
        value, end = _value_at(text, 0)
        if value is not None and end == len(text):
            return value
    return text


def _placed(name: str, arguments: dict[str, Any] | None, marked: bool, text: str, start: int, end: int) -> Written:
    in_prose, comes_first = not marked and _in_prose(text, start, end), not _DECORATION.sub("", text[:start])
    return Written(name, arguments, marked, in_prose, comes_first)


def _in_prose(text: str, start: int, end: int) -> bool:
    before = text[:start].rpartition("\n")[2]
    after = text[end:].partition("\n")[0]
    if before.lstrip().startswith("["):  # one of a list of calls
        return False
    return bool(_DECORATION.sub("", before + after))
