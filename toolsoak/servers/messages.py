"""A conversation and its tools, as each protocol wants them."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from toolsoak.matching.schema import inline_refs
from toolsoak.servers.protocol import Request
from toolsoak.transcript import Offer, Turn

Message = dict[str, Any]


def conversation(request: Request, replay: Callable[[Turn, int], list[Message]]) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": request.system}] if request.system else []
    for entry in request.history:
        messages += [{"role": "user", "content": entry}] if isinstance(entry, str) else replay(entry, len(messages))
    return messages


def without_call_ids(history: list[str | Turn]) -> list[str | Turn]:
    copies = [entry if isinstance(entry, str) else entry.model_copy(deep=True) for entry in history]
    for call in (call for entry in copies if isinstance(entry, Turn) for call in entry.reply.calls):
        call.id = None
    return copies


def replay_for_ollama(turn: Turn, position: int) -> list[Message]:
    answered = list(zip(turn.reply.calls, turn.results, strict=False))
    calls = [{"function": {"name": call.name, "arguments": call.arguments or {}}} for call, _ in answered]
    results = [{"role": "tool", "tool_name": call.name, "content": result.content} for call, result in answered]
    return _with_ids(turn, calls, results, position)


def replay_for_openai(turn: Turn, position: int) -> list[Message]:
    answered = list(zip(turn.reply.calls, turn.results, strict=False))
    # Arguments that were not JSON are replayed as none, since servers parse the history and refuse them.
    texts = [(call.name, json.dumps(call.arguments or {}, ensure_ascii=False)) for call, _ in answered]
    calls = [{"type": "function", "function": {"name": name, "arguments": text}} for name, text in texts]
    results = [{"role": "tool", "content": result.content} for _, result in answered]
    return _with_ids(turn, calls, results, position)


def _assistant(turn: Turn) -> Message:
    reply = turn.reply
    message = {"role": "assistant", "content": reply.text}
    if reply.thinking and reply.thinking_field == "inline":
        message["content"] = f"<think>\n{reply.thinking}\n</think>\n\n{reply.text}"
    elif reply.thinking:
        message[reply.thinking_field or "thinking"] = reply.thinking
    return message


def _with_ids(turn: Turn, calls: list[Message], results: list[Message], position: int) -> list[Message]:
    taken: set[str | None] = {None}
    for number, (made, call, result) in enumerate(zip(turn.reply.calls, calls, results, strict=False), position):
        # Kimi goes silent without its own ids. Mistral's templates insist on exactly nine letters and digits.
        call["id"] = result["tool_call_id"] = f"call{number:05}" if made.id in taken else made.id
        taken.add(made.id)
        call |= made.opaque
    assistant = turn.reply.opaque | _assistant(turn)
    return [assistant | {"tool_calls": calls} if calls else assistant, *results]


def tool_for_openai(tool: Offer) -> Message:
    return _function(tool, tool.parameters)


def tool_for_ollama(tool: Offer) -> Message:
    """Ollama drops `$ref` without a word, and refuses a schema that is just true or false."""
    return _function(tool, _schema_for_ollama(json.dumps(tool.parameters)))


@lru_cache(maxsize=256)  # every request offers the tools again
def _schema_for_ollama(parameters: str) -> Any:
    return _without_booleans(inline_refs(json.loads(parameters)))


def _function(tool: Offer, parameters: Any) -> Message:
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
