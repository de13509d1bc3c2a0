"""Calls and tool definitions found in text: in a reply that leaked them, or in the raw tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from toolsoak.dialects import general, mentions
from toolsoak.dialects.general import MAX_ATTEMPTS, TAG, Found, Schemas
from toolsoak.dialects.syntax import json_at
from toolsoak.dialects.table import CALLS, CLOSES_CALLS, GLUED_TO_NAME, OPENS_CALLS
from toolsoak.matching.schema import inline_refs
from toolsoak.transcript import Offer

# A call sits near the start of a reply or not at all, and the searches below must stay cheap on a flood.
_MAX_TEXT = 32_000
_HEADS = [(re.compile(syntax.head), syntax.read_arguments) for syntax in CALLS]
_CLOSING_TAGS = re.compile(rf"(?:[\s\]]*(?:{CLOSES_CALLS.pattern}))*")
_OPENING_TAGS = re.compile(rf"(?:(?:{OPENS_CALLS.pattern})[\s\[]*){{1,3}}$")
_REST_OF_A_TAG = r"""[^<>\n]{0,40}?\n?[^<>\s]{0,80}(?<=[\w"'|｜])>"""
_HTML = "code|pre|kbd|tt|samp|b|i|em|strong|p|br|li|td|div|span|summary|details|blockquote"
_UNKNOWN_TAG = re.compile(rf"(?:[|｜]>|<(?!(?:{_HTML})>)[\w:-]+>|\[[A-Z_]{{4,}}\])[\s\[]*\Z")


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
    span: tuple[int, int] = field(default=(0, 0), compare=False)


def find_calls(text: str, tools: Sequence[Offer]) -> list[Written]:
    return list(_calls_in(text[:_MAX_TEXT], tuple(tools))) if text else []


@lru_cache(maxsize=32)  # several checks ask, and a model makes the same call in trial after trial
def _calls_in(text: str, tools: tuple[Offer, ...]) -> list[Written]:
    schemas = {tool.name: tool.parameters for tool in tools}
    calls = _in_whole_markup(text, schemas)
    unread = all(call.in_prose or call.arguments is None for call in calls)
    return (list(islice(_in_damaged_markup(text, schemas), 1)) if unread else []) or calls


def _in_whole_markup(text: str, schemas: Schemas) -> list[Written]:
    """Or in none, as bare JSON and Python are."""
    in_dialects = list(_in_dialects(text, schemas))
    tags = list(islice(OPENS_CALLS.finditer(text), MAX_ATTEMPTS))
    found = _by_general_rule(text, tags[0].start(), schemas, marked=True) if tags else []
    if in_dialects:
        # The general rule reads a dialect's arguments as calls, and a dialect reads markup that an argument quotes.
        found = [call for call in found if call.arguments is not None and call.start < in_dialects[0].start]
        found += [call for call in in_dialects if not found or call.start >= found[-1].end]
    calls = [_in_markup(call, text, schemas) for call in found]
    if any(call.marked for call in calls):
        return calls
    for tag in tags:
        if not any(start <= tag.start() < end for start, end in (call.span for call in calls)) and _starts_call(tag):
            return [Written(None, None, marked=True, span=(tag.start(), _end_of_broken(text, tag.end())))]
    bare = [_bare(call, text, schemas) for call in _by_general_rule(text, 0, schemas, marked=False)]
    return calls + [call for call in bare if not any(shown.span[0] <= call.span[0] < shown.span[1] for shown in calls)]


def call_in_thinking(thinking: str, tools: Sequence[Offer]) -> Written | None:
    """The last call that the thinking makes: in a call's markup, or as its last words. Planning one is not that."""
    thinking = thinking[-_MAX_TEXT:]
    names = {tool.name for tool in tools}
    for call in reversed(find_calls(thinking, tools)):
        ends_it = not call.in_prose and not mentions.has_words(thinking[call.span[1] :])
        if (call.marked and (call.name or call.arguments)) or (call.name in names and ends_it):
            return call
    # gpt-oss leaves out the header, and ends its thinking with the bare arguments.
    arguments, end = json_at(thinking, max(thinking.rfind("{"), 0))
    if isinstance(arguments, dict) and arguments and not thinking[end:].strip():
        fitting = (tool.name for tool in tools if set(arguments) <= set(tool.parameters.get("properties", ())))
        return next((Written(name, arguments) for name in fitting), None)
    return None


def has_markup(name: str) -> bool:
    """Whether a parser left control tokens or arguments on the name of a call that it delivered."""
    return GLUED_TO_NAME.search(name) is not None


def opens_call(text: str, tools: Sequence[Offer]) -> bool:
    """Whether an unfinished reply ends inside a call, and not in the words after one."""
    *closed, tail = CLOSES_CALLS.split(text)
    if OPENS_CALLS.search(tail) or (closed and re.fullmatch(r"\s*+(?:<\S*)?", tail)):
        return True
    if any(call.arguments is None for call in _in_dialects(tail[:_MAX_TEXT], {})):
        return True
    block = tail.rpartition("```")[2] if tail.count("```") % 2 else tail
    names = "|".join(re.escape(tool.name) for tool in tools)
    start = re.match(rf"\w*+\s*+\[?\s*+\{{|\s*+\[?(?:{names})\(|\w+\n\[?(?:{names})\(", block)
    return bool(names and start and re.search(names, block[:200]) and not echoed_tool(block, tools))


def around_calls(text: str, tools: Sequence[Offer] = ()) -> str:
    """The words before, between and after the calls. A message's body inside a call says nothing to the user."""
    edges = [0, *(edge for call in sorted(call.span for call in find_calls(text, tools)) for edge in call), _MAX_TEXT]
    words = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        # What is left in braces is a tool's definition, or a result that the model made up.
        before, brace, rest = text[start:end].partition("{")
        words += [before, rest.rpartition("}")[2] if brace and "}" in rest else ""]
    return re.sub(rf"```\w*|{TAG}|(?m:^[\s\[\],]+|\[\s*+$)", "\n", "\n".join(words))


def echoed_tool(text: str, tools: Sequence[Offer]) -> str | None:
    """The tool whose definition the text spells out. Describing a tool in a sentence is not that."""
    flat = " ".join(re.sub(r"<\W{3}>", '"', text[:_MAX_TEXT]).split())  # a special token may stand for a quotation mark
    for tool in tools if "description" in flat else ():
        opening = re.escape(" ".join(tool.description.split())[:60])
        if opening and re.search(rf"""\bdescription["']? ?[:=] ?["']?{opening}""", flat):
            return tool.name
    if re.search(r"""["']type["'] ?: ?["']object["']""", flat) and re.search(r"""["']properties["'] ?:""", flat):
        return next((tool.name for tool in tools if re.search(rf"\b{re.escape(tool.name)}\b", flat)), None)
    return None


def _in_dialects(text: str, schemas: Schemas) -> Iterator[Found]:
    heads = [(head, read) for pattern, read in _HEADS for head in islice(pattern.finditer(text), MAX_ATTEMPTS)]
    position = 0
    for head, read in sorted(heads, key=lambda pair: pair[0].start())[:MAX_ATTEMPTS]:
        if head.start() >= position:
            name = head.groupdict().get("name")
            arguments, length = read(text[head.end() :], inline_refs(schemas.get(name or "", {})))
            position = head.end() + length
            yield Found(name, arguments, head.start(), position)


def _in_damaged_markup(text: str, schemas: Schemas) -> Iterator[Written]:
    """Some servers strip the bracket that opens each tag. The arguments can then not be told from the tags."""
    if not schemas or text.count(">") - text.count("<") < 2:
        return
    names = "|".join(map(re.escape, sorted(schemas, key=len, reverse=True)))
    for head in islice(re.finditer(rf"(?<![\w<])({names}){_REST_OF_A_TAG}", text), MAX_ATTEMPTS):
        if not mentions.is_quoted(text, *head.span()):
            yield Written(head[1], None, span=(text.rfind("\n", 0, head.start()) + 1, text.rfind(">") + 1))


def _by_general_rule(text: str, start: int, schemas: Schemas, marked: bool) -> list[Found]:
    in_json = list(general.in_json(text, start, schemas, marked))
    after_name = list(general.after_name(text, start, schemas, marked))
    # An object among a call's arguments may have a `name` too.
    if in_json and not (after_name and after_name[0].start < in_json[0].start < after_name[0].end):
        return in_json
    return after_name or list(general.in_broken_json(text, start, schemas, marked))


def _in_markup(call: Found, text: str, schemas: Schemas) -> Written:
    """Markup makes it a call, unless the text quotes it, or shows the syntax with a tool that is not on offer."""
    reach = max(call.start - 200, 0)
    opening = _OPENING_TAGS.search(text, reach, call.start)
    closing = _CLOSING_TAGS.match(text, _end_of(call, text))
    span = opening.start() if opening else call.start, closing.end() if closing else call.end
    if call.name in schemas:
        shown = mentions.is_quoted(text, *span)
        shown = shown or (call.arguments is None and mentions.is_in_sentence(text, span[0], call.end))
    else:
        shown = mentions.is_mentioned(text, *span) or mentions.is_mentioned(text, span[0], call.end)
    return Written(call.name, call.arguments, not shown, shown, not mentions.has_words(text[: span[0]]), span)


def _bare(call: Found, text: str, schemas: Schemas) -> Written:
    span = call.start, _end_of(call, text)
    if _is_plainly_a_call(call, text, schemas) and not mentions.is_mentioned(text, *span):
        return _in_markup(call, text, schemas)
    comes_first = not mentions.has_words(text[: call.start])
    return Written(call.name, call.arguments, False, mentions.shares_line(text, *span), comes_first, span)


def _is_plainly_a_call(call: Found, text: str, schemas: Schemas) -> bool:
    """A whole call to a tool on offer, in markup that no dialect knows, or tacked on after the last sentence."""
    if call.name not in schemas or call.arguments is None:
        return False
    before, after = text[max(call.start - 60, 0) : call.start], text[call.end :]
    declared = schemas[call.name].get("properties") or ()
    is_tag = text[call.start] == "<" and any(name in declared for name in call.arguments)
    as_data = before.endswith("[") or text[call.start] == "{"
    tacked_on = as_data and re.search(r"[.!?]\s+\[?\Z", before) and re.fullmatch(r"\]?\s*", after)
    return bool(is_tag or tacked_on or _UNKNOWN_TAG.search(before))


def _starts_call(tag: re.Match[str]) -> bool:
    """Prose may speak of the markup. A call starts with it, or goes on with a bracket or another tag."""
    text, after = tag.string, tag.string[tag.end() :]
    if re.match(r"\s*+\[\s*+\]", after) or mentions.is_mentioned(text, *tag.span()):  # an empty list of calls is none
        return False
    return not text[: tag.start()].strip() or re.match(r"\s*+[\[{<]", after) is not None


def _end_of(call: Found, text: str) -> int:
    understood = call.arguments is not None or text[call.end - 1] in ")}"
    return call.end if understood else _end_of_broken(text, call.end)


def _end_of_broken(text: str, start: int) -> int:
    if closing := CLOSES_CALLS.search(text, start):
        return closing.end()
    return text.rfind("}", start) + 1 or len(text)
