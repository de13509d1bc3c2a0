"""The messages that LangChain and pydantic-ai dump."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolsoak.importers.chats.formats.logged import LoggedRequest, unknown_part
from toolsoak.wire import openai
from toolsoak.wire.content import joined, read_call, read_id, read_message, request_of, unknown
from toolsoak.wire.model import Message
from toolsoak.wire.values import dig, entries

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}
_CALL_BLOCKS = ("tool_use", "tool_call", "function_call", "invalid_tool_call")


def is_langchain(item: dict[str, Any]) -> bool:
    kind, fields = _langchain_fields(item)
    return kind in _LANGCHAIN_ROLES and "content" in fields and "role" not in item


def _langchain_fields(item: Any) -> tuple[str, dict[str, Any]]:
    """From `dumpd`, `messages_to_dict` or `model_dump`."""
    if path := dig(item, list, "id"):
        kind, fields = str(path[-1]), dig(item, dict, "kwargs") or {}
    else:
        kind, fields = dig(item, str, "type") or "", dig(item, dict, "data") or item
    return kind.removesuffix("Chunk").removesuffix("Message").lower(), fields if isinstance(fields, dict) else {}


def read_langchain(items: list[Any]) -> Iterator[LoggedRequest]:
    yield LoggedRequest(request_of(map(_from_langchain, items)), "LangChain")


def _from_langchain(item: Any) -> Message:
    kind, fields = _langchain_fields(item)
    role, content = _LANGCHAIN_ROLES.get(kind, kind), fields.get("content")
    if role == "tool":
        call_id, failed = read_id(fields.get("tool_call_id")), fields.get("status") == "error"
        return read_message(role, content, call_id=call_id, tool=dig(fields, str, "name"), error=failed)
    made = entries(fields, "tool_calls") + entries(fields, "invalid_tool_calls")
    calls = tuple(read_call(call.get("name"), call.get("args"), call.get("id")) for call in made)
    if not calls and (given := dig(fields, dict, "additional_kwargs")):
        calls = openai.read_messages([given | {"role": "assistant"}])[0].calls
    if calls and isinstance(content, list):  # it repeats the calls in the provider's own form
        content = [part for part in content if dig(part, str, "type") not in _CALL_BLOCKS]
    return read_message(role, content, calls=calls)


def is_pydantic_ai(item: dict[str, Any]) -> bool:
    return item.get("kind") in ("request", "response") and "parts" in item


def read_pydantic_ai(items: list[Any]) -> Iterator[LoggedRequest]:
    parts = [part for item in items for part in item["parts"]]
    messages = [*joined(message for part in parts for message in _from_pydantic_ai(part))]
    request = request_of(messages)
    if instructions := next(filter(None, (dig(item, str, "instructions") for item in items)), None):
        request = replace(request, system="\n\n".join(filter(None, (request.system, instructions))))
    final = {part["tool_name"] for part in parts if dig(part, str, "tool_kind") == "output"}
    yield LoggedRequest(request, "pydantic-ai", final_tools=final)


def _from_pydantic_ai(part: dict[str, Any]) -> Iterator[Message]:
    kind, content, tool = part["part_kind"], part.get("content"), dig(part, str, "tool_name")
    if kind == "user-prompt" and isinstance(content, list):
        content = [each if isinstance(each, str) else {"type": "file"} for each in content]
    if role := {"system-prompt": "system", "user-prompt": "user", "text": "assistant"}.get(kind):
        yield read_message(role, content)
    elif kind == "tool-call":
        yield Message("assistant", calls=(read_call(tool, part.get("args"), part.get("tool_call_id")),))
    elif kind in ("tool-return", "retry-prompt") and tool:
        call_id, outcome = read_id(part.get("tool_call_id")), part.get("outcome") or "success"
        failed = kind == "retry-prompt" or outcome != "success"
        yield read_message("tool", content, call_id=call_id, tool=tool, error=failed, rejected=outcome == "denied")
    elif kind == "retry-prompt":
        yield unknown("an answer that the agent did not accept")
    elif kind != "thinking":
        yield unknown_part(kind)
