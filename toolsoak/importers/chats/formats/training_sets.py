"""Sets for fine-tuning, which hold a call as JSON in a text: ShareGPT's form, ms-swift's and LLaMA-Factory's."""

import re
from collections.abc import Iterator
from typing import Any

from toolsoak.importers.chats.formats.logged import LoggedRequest, unknown_part
from toolsoak.wire.content import joined, read_call, read_message, request_of, unknown
from toolsoak.wire.model import Message
from toolsoak.wire.values import dig, entries, parsed

_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool", "tool_response": "tool"}
_CALLS = ("function_call", "tool_call")
_TAGGED = re.compile(r"<(tool_call|tool_response)>(.*?)</\1>", re.DOTALL)


def is_message(item: dict[str, Any]) -> bool:
    return (
        ("from" in item and "value" in item)
        or item.get("role") in (*_CALLS, "observation", "tool_response")
        or (item.get("role") == "user" and any("value" in part for part in entries(item, "content")))
    )


def read_messages(items: list[Any]) -> Iterator[LoggedRequest]:
    yield LoggedRequest(request_of(joined(message for item in items for message in _messages(item))))


def _messages(item: dict[str, Any]) -> Iterator[Message]:
    role, content = item.get("from", item.get("role")), item.get("value", item.get("content"))
    role = _ROLES.get(str(role), role)
    if role in _CALLS:
        yield from _calls(content)
    elif parts := [part for part in entries(content) if "value" in part]:
        for part in parts:
            if part["type"] in ("text", *_CALLS):
                yield from _messages({"role": role if part["type"] == "text" else "tool_call", "value": part["value"]})
            elif part["type"] != "reasoning":
                yield unknown_part(part["type"])
    elif role in ("assistant", "tool") and isinstance(content, str) and (tagged := _TAGGED.findall(content)):
        # Hermes's sets, and its agent's trajectories.
        yield from [Message("assistant", _TAGGED.sub("", content).strip())] if role == "assistant" else []
        for tag, text in tagged:
            yield from _calls(text) if tag == "tool_call" else [_tagged_result(text.strip())]
    else:
        yield read_message(role, content)


def _calls(text: Any) -> Iterator[Message]:
    given = parsed(text)
    for call in given if isinstance(given, list) else [given]:
        if name := dig(call, str, "name"):
            yield Message("assistant", calls=(read_call(name, call.get("arguments", call.get("parameters"))),))
        else:
            yield unknown("a call that cannot be read")


def _tagged_result(text: str) -> Message:
    result = parsed(text)
    if (tool := dig(result, str, "name")) and "content" in result:
        return read_message("tool", result["content"], tool=tool)
    return Message("tool", text)
