"""OpenAI's chat completions: requests and replies. `openai_stream.py` reads the stream."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from toolsoak.text import as_json
from toolsoak.transcript import Call, Offer, Reply
from toolsoak.wire.content import (
    arguments_text,
    call_ids,
    image,
    other_fields,
    read_call,
    read_id,
    read_message,
    request_of,
    unknown,
)
from toolsoak.wire.model import Message, Request, Unreadable, answered_call
from toolsoak.wire.stream import ReplyWriter, event, was_cut
from toolsoak.wire.values import dig, entries, opaque_fields

THINKING_FIELDS = ("reasoning_content", "reasoning", "thinking")


def read_request(body: dict[str, Any]) -> Request:
    options = other_fields(body, "model", "messages", "tools", "functions")
    tools = body.get("tools") or body.get("functions")
    return request_of(read_messages(body.get("messages")), tools, options, body.get("model"))


def read_reply(body: Any) -> list[Message]:
    said = [dig(choice, dict, "message") for choice in entries(body, "choices")[:1]]
    return [_read_message({"role": "assistant"} | message) for message in said if message]


def read_messages(messages: Any) -> list[Message]:
    """Also Ollama's."""
    if not isinstance(messages, list):
        raise Unreadable("its `messages` are not a list")
    return [*map(_read_message, messages)]


def _read_message(given: Any) -> Message:
    if not isinstance(given, dict):
        return unknown("a value that is not a chat message")
    role, content = given.get("role"), given.get("content")
    if role in ("tool", "function"):
        tool = dig(given, str, "tool_name") or dig(given, str, "name")
        return read_message(role, content, call_id=read_id(given.get("tool_call_id")), tool=tool)
    made = given.get("tool_calls") or ([{"function": given["function_call"]}] if given.get("function_call") else [])
    field = next((name for name in THINKING_FIELDS if dig(given, str, name)), None)
    message = read_message(
        role,
        content or dig(given, str, "refusal"),
        calls=tuple(map(_read_call, made if isinstance(made, list) else [made])),
        thinking=given[field] if field else "",
        thinking_field=field,
        opaque=opaque_fields(given),
    )
    if images := dig(given, list, "images"):
        parts = (image(f"data:image/png;base64,{data}") for data in images)
        return replace(message, other_parts=(*message.other_parts, *parts))
    return message


def _read_call(given: Any) -> Call:
    """One in another shape has no name."""
    if not (function := dig(given, dict, "function")):
        return Call(name="", arguments=None, unparsed=as_json(given))
    call = read_call(function.get("name"), function.get("arguments"), given.get("id"))
    call.opaque = opaque_fields(given)
    return call


def write_request(request: Request) -> dict[str, Any]:
    messages = write_messages(request, _write_past_call, _write_content)
    tools = [*map(write_tool, request.tools), *request.options.get("tools", ())]
    return {"model": request.model, "messages": messages, **request.options} | ({"tools": tools} if tools else {})


def write_tool(tool: Offer) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def write_messages(
    request: Request,
    write_call: Callable[[Call], dict[str, Any]],
    write_content: Callable[[Message, str], dict[str, Any]],
) -> list[dict[str, Any]]:
    """Every call gets an id, and its result the same."""
    messages: list[dict[str, Any]] = [{"role": "system", "content": request.system}] if request.system else []
    waiting: dict[int, Call] = {}
    ids: list[str] = []
    for message in request.messages:
        written, text = {**message.opaque, "role": message.role}, message.text
        if message.thinking and message.thinking_field == "inline":
            text = f"<think>\n{message.thinking}\n</think>\n\n{text}"
        elif message.thinking:
            written[message.thinking_field or "thinking"] = message.thinking
        if message.calls:
            waiting, ids = dict(enumerate(message.calls)), call_ids(message.calls, len(messages))
            written["tool_calls"] = [write_call(call) | {"id": ids[at]} | call.opaque for at, call in waiting.items()]
        elif message.role == "tool" and (at := answered_call(waiting, message)) is not None:
            written["tool_call_id"], name = ids[at], waiting.pop(at).name
            message = message if message.tool else replace(message, tool=name)
        messages.append(written | write_content(message, text))
    return messages


def _write_past_call(call: Call) -> dict[str, Any]:
    """Arguments that were not JSON are sent as none, since servers parse the history and refuse them."""
    return {"type": "function", "function": {"name": call.name, "arguments": as_json(call.arguments or {})}}


def _write_content(message: Message, text: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}, *message.other_parts] if message.other_parts else text}


class OpenAIWriter(ReplyWriter):
    _began = False

    def whole(self, reply: Reply) -> dict[str, Any]:
        message = {"role": "assistant", "content": reply.text or (None if reply.calls else "")} | self._calls(reply)
        message |= {"reasoning_content": reply.thinking} if reply.thinking else {}
        return self._document("chat.completion", {"message": message}, reply)

    def write(self, text: str) -> bytes:
        return self._chunk({"content": text})

    def think(self, text: str) -> bytes:
        return self._chunk({"reasoning_content": text})

    def end(self, reply: Reply) -> bytes:
        calls = self._chunk(self._calls(reply)) if reply.calls else b""
        return calls + self._chunk({}, reply) + b"data: [DONE]\n\n"

    def _calls(self, reply: Reply) -> dict[str, Any]:
        calls = [
            {"index": at, "id": id_, "type": "function"}
            | {"function": {"name": call.name, "arguments": arguments_text(call)}}
            for at, (id_, call) in enumerate(zip(call_ids(reply.calls, self.id), reply.calls, strict=True))
        ]
        return {"tool_calls": calls} if calls else {}

    def _chunk(self, delta: dict[str, Any], ended: Reply | None = None) -> bytes:
        role, self._began = {} if self._began else {"role": "assistant"}, True
        return event(self._document("chat.completion.chunk", {"delta": role | delta}, ended))

    def _document(self, kind: str, choice: dict[str, Any], ended: Reply | None) -> dict[str, Any]:
        document = {"id": self.id, "object": kind, "created": self.created, "model": self.model}
        if ended is None:
            return document | {"choices": [{"index": 0, **choice, "finish_reason": None}]}
        reason = "length" if was_cut(ended) else "tool_calls" if ended.calls else "stop"
        prompt, output = ended.prompt_tokens or 0, ended.output_tokens or 0
        usage = {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output}
        return document | {"choices": [{"index": 0, **choice, "finish_reason": reason}], "usage": usage}
