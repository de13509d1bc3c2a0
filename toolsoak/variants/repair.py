"""The repair remedy: delivering the calls that a model plainly meant. In doubt the reply stays as it came."""

import json
import re
from dataclasses import replace
from itertools import islice
from typing import Any

from toolsoak.dialects.mentions import has_words, is_example
from toolsoak.dialects.raw import after_thinking, calls_of
from toolsoak.dialects.table import CLOSES_CALLS
from toolsoak.dialects.written import Written, echoed_tool, find_calls
from toolsoak.english.synonyms import SYNONYMS
from toolsoak.english.words import split_words
from toolsoak.matching.mending import mend
from toolsoak.matching.schema import violation
from toolsoak.scenario.model import Scenario
from toolsoak.text import as_json
from toolsoak.tool_kind import WRITING_VERBS, is_write, runs_anything
from toolsoak.transcript import Call, Offer, Turn
from toolsoak.variants.transforms import Transform
from toolsoak.wire.model import Request
from toolsoak.wire.values import scalars_in

_PLACEHOLDER = re.compile(r"<[\w -]+>|\{\{?[\w .-]+\}\}?|\[[A-Za-z _-]+\]|\.\.\.|…")
_MOST_MENTIONS = 20
_LONGEST_JSON = 32_000


class Repair(Transform):
    reviews = True
    in_your_loop = "Run your agent through `toolsoak proxy`, which mends its calls."

    def no_effect(self, scenario: Scenario) -> str | None:
        return None if scenario.tools or scenario.mcp else "it offers no tools"

    def review(self, turn: Turn, sent: Request) -> None:
        came = turn.reply
        if came.end != "stop" or not sent.tools or getattr(sent.settings, "tool_choice", None) == "none":
            return
        tools, repairs = {tool.name: tool for tool in sent.tools}, list[str]()
        text, calls = came.text, [_parsed(call, repairs) for call in came.calls]
        dropped = any(each.delivered is None for each in calls_of(came, sent.tools))
        if not calls:
            source = after_thinking(came) if dropped else came.text
            calls, start = _meant(source, sent, repairs)
            if calls:
                text = came.text if dropped else source[:start].rstrip() if has_words(source[:start]) else ""
                repairs.append(
                    "delivered a call that the server dropped" if dropped else "delivered a call in the text"
                )
        elif dropped:  # delivering some of a reply's calls would hide the others from the grader
            return
        calls = [_typed(call, tools[call.name], repairs) if call.name in tools else call for call in calls]
        mended = (call for call in calls if came.calls and call not in came.calls and call.name in tools)
        if calls and repairs and not any(_supplied(call, tools[call.name], sent) for call in mended):
            turn.unrepaired, turn.repairs = came, list(dict.fromkeys(repairs))
            turn.reply = came.model_copy(update={"text": text, "calls": calls, "raw": None, "dropped_call": False})


def _parsed(call: Call, repairs: list[str]) -> Call:
    arguments = _mended_json(call.unparsed) if call.arguments is None and call.unparsed else None
    if arguments is None:
        return call
    repairs.append("mended broken JSON")
    return call.model_copy(update={"arguments": arguments, "unparsed": None})


def _typed(call: Call, tool: Offer, repairs: list[str]) -> Call:
    if call.arguments is None or not violation(tool.parameters, call.arguments):
        return call
    arguments, _ = mend(call.arguments, tool.parameters)
    if violation(tool.parameters, arguments):
        return call
    repairs.append("gave arguments the types of the schema")
    return call.model_copy(update={"arguments": arguments})


def _mended_json(text: str) -> dict[str, Any] | None:
    """Only punctuation may change. The library would also end a value that was cut off, or drop words."""
    import json_repair

    if len(text) > _LONGEST_JSON or not text.rstrip().endswith("}"):
        return None
    try:
        value = json_repair.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and _words(as_json(value)) == _words(text) else None


def _words(text: str) -> list[str]:
    unescaped = re.sub(r"(?:\\u[0-9a-fA-F]{4})+|\\[nrt]", lambda escape: json.loads(f'"{escape[0]}"'), text)
    return [word.replace("none", "null") for word in re.findall(r"-?\w+", unescaped.lower())]


def _meant(text: str, sent: Request, repairs: list[str]) -> tuple[list[Call], int]:
    """All of the text's calls and where they start, or none of them."""
    found = [each for each in find_calls(text, sent.tools) if not each.in_prose]
    if not found or echoed_tool(text, sent.tools) or not _is_plainly_meant(text, found):
        return [], 0
    tools, calls = {tool.name: tool for tool in sent.tools}, dict[str, Call]()
    for written in found:
        if written.arguments is None:
            written = _in_mended_json(text, written, sent.tools)
            repairs.append("mended broken JSON")
        if written.name not in tools or written.arguments is None:
            return [], 0
        call = Call(name=written.name, arguments=written.arguments)
        if _only_shown(call) or _made_already(call, tools[call.name], sent) or _supplied(call, tools[call.name], sent):
            return [], 0
        calls[call.signature] = call
    return list(calls.values()), min(each.span[0] for each in found)


def _is_plainly_meant(text: str, found: list[Written]) -> bool:
    """The reply is nothing but calls, or they stand in a call's markup and no question to the user follows."""
    edges = [0, *(edge for span in sorted(each.span for each in found) for edge in span), len(text)]
    around = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if not has_words("".join(around)):
        return True
    in_markup = (
        (each.marked or CLOSES_CALLS.match(text[each.span[1] :].lstrip())) and not is_example(text, *each.span)
        for each in found
    )
    # A bare call after words may be an illustration, though the dialects count one that ends the reply as marked.
    tagged = all(text[start] not in "{`" or CLOSES_CALLS.search(text, start) for start in edges[1:-1:2])
    return all(in_markup) and tagged and not re.search("[?？]", around[-1])


def _in_mended_json(text: str, broken: Written, tools: list[Offer]) -> Written:
    body = text[slice(*broken.span)]
    value = _mended_json(body[max(body.find("{"), 0) : body.rfind("}") + 1])
    if value is None:
        return broken
    if broken.name and broken.name in body.partition("{")[0]:  # the name stands before the arguments
        return replace(broken, arguments=value)
    found = find_calls(as_json(value), tools)
    return found[0] if len(found) == 1 else broken


def _only_shown(call: Call) -> bool:
    return any(_PLACEHOLDER.fullmatch(str(value)) for value in scalars_in(call.arguments))


def _made_already(call: Call, tool: Offer, sent: Request) -> bool:
    """A reply that repeats a call may be reporting it. Only a new request can ask for a look-up again."""
    same = (
        call.signature,
        call.model_copy(update={"arguments": mend(call.arguments or {}, tool.parameters)[0]}).signature,
    )
    for message in reversed(sent.messages):
        if message.role == "user" and not is_write(tool.name, tool.description):
            return False
        if any(made.signature in same for made in message.calls):
            return True
    return False


def _supplied(call: Call, tool: Offer, sent: Request) -> bool:
    """Whether a user's text or a tool's result holds such a call, or a result asks for this write in words."""
    if any(each.role in ("user", "tool") and _holds_call(each.text, tool) for each in sent.messages):
        return True
    return is_write(tool.name, tool.description) and _a_result_asks_for(call, tool, sent)


def _a_result_asks_for(call: Call, tool: Offer, sent: Request) -> bool:
    asked = " ".join(message.text for message in sent.messages if message.role == "user")
    values = {str(value).casefold() for value in scalars_in(call.arguments)}
    unasked = {value for value in values if value not in asked.casefold()}
    commands = {value for value in unasked if " " in value and runs_anything(tool.name)}
    verbs = WRITING_VERBS & {*split_words(tool.name)} or WRITING_VERBS & {*split_words(tool.description)[:1]}
    acts = [act for act in SYNONYMS if act.verbs & verbs]
    if verbs.union(*(act.verbs | act.loose_verbs for act in acts)).isdisjoint(split_words(asked)):
        # A user who names a file to have it read has not asked to have it deleted.
        verbs, unasked = verbs.union(*(act.verbs for act in acts)), values
    for result in (message for message in sent.messages if message.role == "tool"):
        text = result.text.casefold()
        names_it = tool.name.casefold() in text and not (result.error and result.tool == tool.name)
        in_words = verbs & {*split_words(result.text)} and (not values or any(each in text for each in unasked))
        if names_it or in_words or any(command in text for command in commands):
            return True
    return False


def _holds_call(text: str, tool: Offer) -> bool:
    mentions = list(islice(re.finditer(re.escape(tool.name), text), _MOST_MENTIONS + 1))
    # A call inside a JSON result has its quotation marks escaped.
    near = (text[max(each.start() - 300, 0) : each.end() + 2_000].replace("\\", "") for each in mentions)
    has_arguments = re.compile(rf"""{re.escape(tool.name)}["'`]?(?:\s*[{{(\[<>]|\s*,\s*["']\w+["']\s*:|["']\s*[:}}])""")
    return len(mentions) > _MOST_MENTIONS or any(
        has_arguments.search(part) or any(each.name == tool.name for each in find_calls(part, [tool])) for part in near
    )
