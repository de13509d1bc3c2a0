"""What the model really wrote, where the server's parser stood in between."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from toolsoak.dialects.thinking import without_thinking
from toolsoak.dialects.written import Written, find_calls, opens_call
from toolsoak.outcome import StuckIn
from toolsoak.transcript import Call, Offer, Reply


@dataclass(frozen=True)
class CallVersions:
    """One call: as the server delivered it, as the model wrote it, or both where they differ."""

    delivered: Call | None
    written: Call | None = None
    in_own_numbers: Call | None = None
    """The delivered call with its numbers as the model wrote them. Ollama hands on 6.0 as 6."""


def after_thinking(reply: Reply) -> str:
    """The raw tokens without the thinking, in which a drafted call is normal."""
    return without_thinking(reply.raw or "", reply.thinking)


def calls_of(reply: Reply, tools: Sequence[Offer]) -> list[CallVersions]:
    """The delivered calls, then those that the server dropped."""
    raw = after_thinking(reply)
    if raw.strip() == reply.text.strip() or not raw.strip():
        return [CallVersions(call, _without_appended_name(call, tools)) for call in reply.calls]
    leaked = find_calls(reply.text, tools)
    hidden = [call for call in find_calls(raw, tools) if call not in leaked and not call.in_prose]
    intact = {}
    for place, call in enumerate(reply.calls):
        if same := next((w for w in hidden if (w.name, w.arguments) == (call.name, call.arguments)), None):
            hidden.remove(same)
            intact[place] = Call(name=call.name, arguments=same.arguments)
    versions = []
    for place, call in enumerate(reply.calls):
        source = None if place in intact else _source(call, hidden)
        if source:
            hidden.remove(source)
        # What we cannot parse ourselves is no evidence against the server.
        legible = source and source.arguments is not None and "\ufffd" not in raw
        altered = source and source.name and (source.name != call.name or legible)
        versions.append(CallVersions(call, _as_call(source) if source and altered else None, intact.get(place)))
    return versions + [CallVersions(None, _as_call(written)) for written in hidden]


def _without_appended_name(call: Call, tools: Sequence[Offer]) -> Call | None:
    """vLLM takes all that follows `arguments` for the arguments, and so the name too if the model wrote that last."""
    if not call.unparsed or not re.search(rf'}}\s*,\s*"name"\s*:\s*"{re.escape(call.name)}"\s*$', call.unparsed):
        return None
    written = find_calls(f'<tool_call>{{"arguments": {call.unparsed}}}</tool_call>', tools)
    return _as_call(written[0]) if written and written[0].arguments is not None else None


def _as_call(written: Written) -> Call:
    return Call(name=written.name or "", arguments=written.arguments)


def _source(call: Call, hidden: list[Written]) -> Written | None:
    alike = (written for written in hidden if written.name == call.name or written.arguments == call.arguments)
    return next(alike, hidden[0] if hidden else None)


def stuck_in(reply: Reply, tools: Sequence[Offer]) -> StuckIn:
    raw = after_thinking(reply)
    if reply.writing == "tool_call":
        return "tool_call"
    if not raw.strip() and (reply.writing == "thinking" or (reply.writing == "silent" and (reply.raw or "").strip())):
        return "thinking"
    if text := raw or reply.text:
        return "tool_call" if opens_call(text, tools) else "text"
    return reply.writing
