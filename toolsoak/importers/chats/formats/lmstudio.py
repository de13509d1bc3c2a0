"""A conversation file of LM Studio's. It does not say which tools were offered."""

from collections.abc import Iterator
from typing import Any

from toolsoak.importers.chats.formats.logged import LoggedRequest, unknown_part
from toolsoak.wire.content import joined, read_call, read_id, read_message, request_of
from toolsoak.wire.model import Message
from toolsoak.wire.values import count, dig, entries, parsed

_SETTINGS = {
    "temperature": "temperature",
    "topKSampling": "top_k",
    "topPSampling": "top_p",
    "minPSampling": "min_p",
    "repeatPenalty": "repeat_penalty",
    "maxPredictedTokens": "max_tokens",
    "stopStrings": "stop",
    "systemPrompt": "system",
}


def is_chat(record: dict[str, Any]) -> bool:
    return any("versions" in message for message in entries(record, "messages")[:1])


def read_chat(record: dict[str, Any]) -> Iterator[LoggedRequest]:
    options = {}
    for field in entries(record, "perChatPredictionConfig", "fields"):
        value = field.get("value")
        if isinstance(value, dict) and "checked" in value:
            value = value.get("value") if value["checked"] else None
        options[_SETTINGS.get(name := field["key"].rpartition(".")[2], name)] = value
    system = read_message("system", options.pop("system", None) or record.get("systemPrompt"))
    shown = (message["versions"][count(message, "currentlySelected") or 0] for message in record["messages"])
    messages = joined(message for version in shown for message in _messages(version))
    yield LoggedRequest(request_of([system, *messages], None, options), "LM Studio")


def _messages(version: dict[str, Any]) -> Iterator[Message]:
    if "steps" not in version:
        yield read_message(version["role"], version.get("content"))
    for step in version.get("steps", ()):
        if step["type"] == "contentBlock" and dig(step, str, "style", "type") != "thinking":
            yield from (_from_part(part, version["role"]) for part in step["content"] if not part.get("isStructural"))


def _from_part(part: dict[str, Any], role: str) -> Message:
    call_id = read_id(part.get("toolCallRequestId") or part.get("callId"))
    if part["type"] == "toolCallRequest":
        return Message("assistant", calls=(read_call(part.get("name"), part.get("parameters"), call_id),))
    if part["type"] == "toolCallResult":
        inner = parsed(part.get("content"))  # an MCP server's parts, as JSON
        return read_message("tool", inner if isinstance(inner, list) else part.get("content"), call_id=call_id)
    return read_message(role, [part]) if part["type"] in ("text", "file") else unknown_part(part["type"])
