"""Anthropic's Messages API, as agents speak it. toolsoak itself sends no request in it."""

from collections.abc import Iterator
from typing import Any

from toolsoak.transcript import Reply
from toolsoak.wire.content import (
    arguments_text,
    call_ids,
    json_schema_format,
    named_tool_choice,
    other_fields,
    read_call,
    read_id,
    read_message,
    request_of,
    unknown,
)
from toolsoak.wire.model import Message, Request, Unreadable
from toolsoak.wire.stream import EventStream, ReplyWriter, event, was_cut
from toolsoak.wire.values import count, dig, entries

_TOOL_CHOICES = {"auto": "auto", "any": "required", "none": "none"}
_ERRORS = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"}
_RENAMED = ("tool_choice", "thinking", "stop_sequences", "output_config", "output_format")


def read_request(body: dict[str, Any]) -> Request:
    if not isinstance(body.get("messages"), list):
        raise Unreadable("its `messages` are not a list")
    messages = [read_message("system", body.get("system"))]
    messages += (message for given in body["messages"] for message in read_blocks(given))
    return request_of(messages, body.get("tools"), _options(body), body.get("model"))


def _options(body: dict[str, Any]) -> dict[str, Any]:
    options = other_fields(body, "model", "system", "messages", "tools", *_RENAMED)
    options |= {"stop": body.get("stop_sequences"), "reasoning_effort": dig(body, str, "output_config", "effort")}
    if kind := dig(body, str, "tool_choice", "type"):
        options["tool_choice"] = _TOOL_CHOICES.get(kind) or named_tool_choice(body["tool_choice"].get("name"))
    if dig(body, bool, "tool_choice", "disable_parallel_tool_use"):
        options["parallel_tool_calls"] = False
    if thinking := dig(body, str, "thinking", "type"):
        options["think"] = thinking != "disabled"
    if schema := dig(body, dict, "output_config", "format", "schema") or dig(body, dict, "output_format", "schema"):
        options["response_format"] = json_schema_format(schema)
    return options


def read_reply(body: Any) -> list[Message]:
    return [*read_blocks({"role": "assistant", "content": blocks})] if (blocks := entries(body, "content")) else []


def read_blocks(given: Any) -> Iterator[Message]:
    """One message of the user's may hold several results, and then the user's own words."""
    if not isinstance(given, dict):
        yield unknown("a value that is not a chat message")
        return
    if not isinstance(blocks := given.get("content"), list):
        yield read_message(given.get("role"), blocks)
        return
    calls, rest = [], []
    for block in blocks:
        if (kind := dig(block, str, "type")) == "tool_use":
            calls.append(read_call(block.get("name"), block.get("input"), block.get("id")))
        elif kind == "tool_result":
            call_id, error = read_id(block.get("tool_use_id")), dig(block, bool, "is_error")
            yield read_message("tool", block.get("content"), call_id=call_id, error=error)
        else:
            rest.append(block)
    if calls or rest:
        yield read_message(given.get("role"), rest, calls=tuple(calls))


class AnthropicStream(EventStream):
    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
        self._calls: dict[int | None, tuple[dict[str, Any], list[str]]] = {}
        """By index, each call's first block and the pieces of its arguments."""

    def read_chunk(self, chunk: dict[str, Any]) -> None:
        kind, index = chunk.get("type"), count(chunk, "index")
        delta, message = dig(chunk, dict, "delta") or {}, dig(chunk, dict, "message") or chunk
        self.note_usage(message.get("usage"), "input_tokens", "output_tokens")
        self.finish_reason = dig(delta, str, "stop_reason") or dig(chunk, str, "stop_reason") or self.finish_reason
        if kind in ("message", "message_start"):
            self.answered_by, self.reply_id = dig(message, str, "model"), dig(message, str, "id")
            for at, block in enumerate(entries(message, "content")):
                self._read_block(at, block)
        elif kind in ("content_block_start", "content_block_delta"):
            self._read_block(index, dig(chunk, dict, "content_block") or delta)
        elif kind == "message_stop":
            self.finish()

    def _read_block(self, index: int | None, block: dict[str, Any]) -> None:
        text, thinking, arguments = (dig(block, str, key) or "" for key in ("text", "thinking", "partial_json"))
        self.write(text, thinking, "thinking")
        if block.get("type") == "tool_use":
            self._calls[index], self.reply.writing = (block, []), "tool_call"
        elif arguments and index in self._calls:
            self._calls[index][1].append(self.admit(arguments))
        self.advance(text + thinking + arguments)

    def complete_reply(self) -> None:
        self.reply.calls = [
            read_call(block.get("name"), "".join(pieces) or block.get("input"), block.get("id"))
            for block, pieces in self._calls.values()
        ]
        super().complete_reply()


class AnthropicWriter(ReplyWriter):
    _began = False

    def whole(self, reply: Reply) -> dict[str, Any]:
        text = [{"type": "text", "text": reply.text}] if reply.text else []
        reason = "max_tokens" if was_cut(reply) else "tool_use" if reply.calls else "end_turn"
        usage = {"input_tokens": reply.prompt_tokens or 0, "output_tokens": reply.output_tokens or 0}
        head = {"id": self.id, "type": "message", "role": "assistant", "model": self.model}
        return head | {"content": text + self._calls(reply), "stop_reason": reason, "usage": usage}

    def write(self, text: str) -> bytes:
        opening = b"" if self._began else self._start() + _block_start(0, {"type": "text", "text": ""})
        self._began = True
        return opening + _block_delta(0, {"type": "text_delta", "text": text})

    def end(self, reply: Reply) -> bytes:
        events = [_block_stop(0) if self._began else self._start()]
        for at, (block, call) in enumerate(zip(self._calls(reply), reply.calls, strict=True), self._began):
            delta = {"type": "input_json_delta", "partial_json": arguments_text(call)}
            events += [_block_start(at, block | {"input": {}}), _block_delta(at, delta), _block_stop(at)]
        whole = self.whole(reply)
        ending = {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}
        return b"".join(events) + event(ending) + event({"type": "message_stop"})

    @staticmethod
    def error(status: int, message: str) -> dict[str, Any]:
        kind = _ERRORS.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def _start(self) -> bytes:
        return event({"type": "message_start", "message": self.whole(Reply()) | {"stop_reason": None}})

    def _calls(self, reply: Reply) -> list[dict[str, Any]]:
        return [
            {"type": "tool_use", "id": id_, "name": call.name}
            | {"input": call.unparsed if call.arguments is None else call.arguments}
            for id_, call in zip(call_ids(reply.calls, self.id), reply.calls, strict=True)
        ]


def _block_start(index: int, block: dict[str, Any]) -> bytes:
    return event({"type": "content_block_start", "index": index, "content_block": block})


def _block_delta(index: int, delta: dict[str, Any]) -> bytes:
    return event({"type": "content_block_delta", "index": index, "delta": delta})


def _block_stop(index: int) -> bytes:
    return event({"type": "content_block_stop", "index": index})
