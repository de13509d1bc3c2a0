"""A conversation and its tools, as each protocol wants them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from toolsoak.matching.schema import inline_refs
from toolsoak.transcript import Call, Offer
from toolsoak.wire.model import Message, Request, answered_call


def without_call_ids(messages: list[Message]) -> list[Message]:
    return [
        replace(each, call_id=None, calls=tuple(call.model_copy(update={"id": None}) for call in each.calls))
        for each in messages
    ]


def conversation(request: Request, for_ollama: bool) -> list[dict[str, Any]]:
    return list(_written(request, for_ollama))


def _written(request: Request, for_ollama: bool) -> Iterator[dict[str, Any]]:
    waiting: dict[int, Call] = {}
    ids: list[str] = []
    system = [Message("system", request.system)] if request.system else []
    for position, message in enumerate(system + request.messages):
        written: dict[str, Any] = {**message.opaque, "role": message.role, "content": message.text}
        if message.thinking and message.thinking_field == "inline":
            written["content"] = f"<think>\n{message.thinking}\n</think>\n\n{message.text}"
        elif message.thinking:
            written[message.thinking_field or "thinking"] = message.thinking
        if message.calls:
            waiting, ids, written["tool_calls"] = dict(enumerate(message.calls)), [], []
            for number, call in enumerate(message.calls, position):
                ids.append(call.id if call.id and call.id not in ids else f"call{number:05}")
                arguments = call.arguments or {}
                function = {
                    "name": call.name,
                    "arguments": arguments if for_ollama else json.dumps(arguments, ensure_ascii=False),
                }
                kind = {} if for_ollama else {"type": "function"}
                written["tool_calls"].append({**kind, "function": function, "id": ids[-1], **call.opaque})
        elif message.role == "tool" and (at := answered_call(waiting, message)) is not None:
            name = waiting.pop(at).name
            written |= {"tool_call_id": ids[at]} | ({"tool_name": name} if for_ollama else {})
        yield written


def tool_for_openai(tool: Offer) -> dict[str, Any]:
    return _function(tool, tool.parameters)


def tool_for_ollama(tool: Offer) -> dict[str, Any]:
    """Ollama drops `$ref` without a word, and refuses a schema that is just true or false."""
    return _function(tool, _schema_for_ollama(json.dumps(tool.parameters)))


@lru_cache(maxsize=256)  # every request offers the tools again
def _schema_for_ollama(parameters: str) -> Any:
    return _without_booleans(inline_refs(json.loads(parameters)))


def _function(tool: Offer, parameters: Any) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def _without_booleans(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return {}
    plain = dict(schema)
    if isinstance(properties := schema.get("properties"), dict):
        plain["properties"] = {name: _without_booleans(part) for name, part in properties.items() if part is not False}
    if isinstance(choices := schema.get("anyOf"), list):
        plain["anyOf"] = [_without_booleans(part) for part in choices if part is not False]
    return plain
