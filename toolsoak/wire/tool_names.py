"""OpenAI's protocol takes at most 64 letters, digits, underscores and hyphens as a tool's name. MCP allows more."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from toolsoak.dialects.written import find_calls
from toolsoak.transcript import Offer, Reply
from toolsoak.wire.model import Message, Request

_LONGEST = 64


@contextmanager
def with_valid_names(request: Request, reply: Reply) -> Iterator[Request]:
    """Yields the request to send. Afterwards the reply's calls have the tools' own names back."""
    called = [call.name for message in request.messages for call in message.calls]
    sent = stand_ins([*(tool.name for tool in request.tools), *called])
    if not sent:
        yield request
        return
    messages = [_renamed(message, sent, request.tools) for message in request.messages]
    tools = [tool.model_copy(update={"name": sent.get(tool.name, tool.name)}) for tool in request.tools]
    try:
        yield replace(request, tools=tools, messages=messages)
    finally:
        own = {stand_in: name for name, stand_in in sent.items()}
        for call in reply.calls:
            call.name = own.get(call.name, call.name)
        reply.text, reply.thinking = _in_text(reply.text, own, tools), _in_text(reply.thinking, own, tools)
        reply.raw = reply.raw and _in_text(reply.raw, own, tools)


def stand_ins(names: Iterable[str]) -> dict[str, str]:
    """A valid name for each that needs one. No two tools get the same."""
    every = dict.fromkeys(names)
    sent: dict[str, str] = {}
    for name in every:
        plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        if plain == name and len(name) <= _LONGEST:
            continue
        if len(plain) > _LONGEST or plain in every or plain in sent.values():
            # A long name starts with its server's prefix and ends with what the tool does, so the middle goes.
            short = plain if len(plain) <= _LONGEST - 7 else f"{plain[:20]}_{plain[-36:]}"
            plain = f"{short}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"
        sent[name] = plain
    return sent


def _renamed(message: Message, names: dict[str, str], tools: Sequence[Offer]) -> Message:
    if message.role != "assistant":
        return replace(message, tool=names.get(message.tool or "", message.tool))
    calls = tuple(call.model_copy(update={"name": names.get(call.name, call.name)}) for call in message.calls)
    text, thinking = _in_text(message.text, names, tools), _in_text(message.thinking, names, tools)
    return replace(message, text=text, thinking=thinking, calls=calls)


def _in_text(text: str, names: dict[str, str], tools: Sequence[Offer]) -> str:
    """Calls that stand in the text are renamed too, or the grader would take them for calls to other tools."""
    for call in sorted(find_calls(text, tools), key=lambda call: call.span, reverse=True):
        if call.name and call.name in names:
            start, end = call.span
            word = rf"(?<![\w-]){re.escape(call.name)}(?![\w-])"
            if found := re.compile(word).search(text, start, end):
                text = text[: found.start()] + names[call.name] + text[found.end() :]
    return text
