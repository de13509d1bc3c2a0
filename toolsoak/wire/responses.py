"""OpenAI's Responses API, as agents speak it. toolsoak itself sends no request in it."""

from collections.abc import Iterable, Iterator
from itertools import count as count_up
from typing import Any

from toolsoak.text import excerpt
from toolsoak.transcript import Reply
from toolsoak.wire.content import (
    arguments_text,
    call_ids,
    joined,
    json_schema_format,
    named_tool_choice,
    other_fields,
    read_call,
    read_id,
    read_message,
    request_of,
    unknown,
)
from toolsoak.wire.faults import classify
from toolsoak.wire.model import Message, Request
from toolsoak.wire.stream import EventStream, ReplyWriter, event, was_cut
from toolsoak.wire.values import dig, entries

_RENAMED = ("max_output_tokens", "reasoning", "text")


def read_request(body: dict[str, Any]) -> Request:
    """The option `previous_response_id` says that the server holds the messages before these."""
    given = body.get("input")
    messages = read_items(given) if isinstance(given, list) else [read_message("user", given)]
    system = read_message("system", body.get("instructions"))
    return request_of([system, *messages], body.get("tools"), _options(body), body.get("model"))


def _options(body: dict[str, Any]) -> dict[str, Any]:
    options = other_fields(body, "model", "instructions", "input", "tools", *_RENAMED)
    options |= {"max_tokens": body.get("max_output_tokens"), "reasoning_effort": dig(body, str, "reasoning", "effort")}
    if dig(body, str, "tool_choice", "type") == "function":
        options["tool_choice"] = named_tool_choice(body["tool_choice"].get("name"))
    shape = dig(body, dict, "text", "format") or {}
    if shape.get("type") == "json_schema":
        options["response_format"] = json_schema_format(shape.get("schema"), shape.get("name"), shape.get("strict"))
    elif shape.get("type") == "json_object":
        options["response_format"] = shape
    return options


def read_reply(body: Any) -> list[Message]:
    return read_items(entries(body, "output"))


def read_items(items: Iterable[Any]) -> list[Message]:
    return [*joined(message for item in items for message in _read_item(item))]


def _read_item(item: Any) -> Iterator[Message]:
    if not isinstance(item, dict):
        yield unknown("a value that is not a chat message")
    elif (kind := item.get("type") or "message") == "message":
        yield read_message(item.get("role", "assistant"), item.get("content"))
    elif kind == "function_call":
        yield Message("assistant", calls=(read_call(item.get("name"), item.get("arguments"), item.get("call_id")),))
    elif kind == "function_call_output":
        yield read_message("tool", item.get("output"), call_id=read_id(item.get("call_id")))
    elif kind != "reasoning":
        yield unknown(f"an item of the type {excerpt(str(kind), 40)!r}")


class ResponsesStream(EventStream):
    """A call counts once its item is done. The last event repeats all items, and is believed if it does."""

    def read_chunk(self, chunk: dict[str, Any]) -> None:
        kind, piece = chunk.get("type"), dig(chunk, str, "delta") or ""
        if kind == "response.output_text.delta":
            self.write(piece, "", "reasoning")
        elif kind in ("response.reasoning_text.delta", "response.reasoning_summary_text.delta"):
            self.write("", piece, "reasoning")
        elif kind == "response.output_item.done":
            self.reply.calls += (call for message in _read_item(chunk.get("item")) for call in message.calls)
        elif kind == "error":
            self.fail(classify(chunk))
        elif response := dig(chunk, dict, "response") or ("output" in chunk and chunk):
            self._read_response(response)
        if piece:
            self.advance(piece)

    def _read_response(self, response: dict[str, Any]) -> None:
        self.answered_by, self.reply_id = dig(response, str, "model"), dig(response, str, "id")
        self.note_usage(response.get("usage"), "input_tokens", "output_tokens")
        if (status := response.get("status") or "completed") == "failed":
            self.fail(classify(response))
        elif status in ("completed", "incomplete"):
            if said := [message for message in read_reply(response) if message.role == "assistant"]:
                self.reply.text = "\n".join(message.text for message in said if message.text)
                self.reply.calls = [call for message in said for call in message.calls]
            self.finish_reason = "stop" if status == "completed" else "length"
            self.finish()


class ResponsesWriter(ReplyWriter):
    def __init__(self, model: str, created: int = 0, reply_id: str | None = None) -> None:
        super().__init__(model, created, reply_id)
        self._numbers, self._began = count_up(), False
        self._in_text = {"item_id": f"msg_{self.id}", "output_index": 0, "content_index": 0}

    def whole(self, reply: Reply) -> dict[str, Any]:
        prompt, output = reply.prompt_tokens or 0, reply.output_tokens or 0
        usage = {"input_tokens": prompt, "output_tokens": output, "total_tokens": prompt + output}
        details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
        return {
            "id": self.id,
            "object": "response",
            "created_at": self.created,
            "model": self.model,
            "status": "incomplete" if was_cut(reply) else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if was_cut(reply) else None,
            "output": ([self._message(reply.text)] if reply.text else []) + self._calls(reply),
            "usage": usage | details,
        }

    def write(self, text: str) -> bytes:
        opening = b""
        if not self._began:
            item = self._message("") | {"content": [], "status": "in_progress"}
            opening = self._start() + self._event("output_item.added", output_index=0, item=item)
            opening += self._event("content_part.added", **self._in_text, part=_text_part(""))
        self._began = True
        return opening + self._event("output_text.delta", **self._in_text, delta=text, logprobs=[])

    def end(self, reply: Reply) -> bytes:
        events = [] if self._began else [self._start()]
        if self._began:
            events.append(self._event("output_text.done", **self._in_text, text=reply.text, logprobs=[]))
            events.append(self._event("content_part.done", **self._in_text, part=_text_part(reply.text)))
            events.append(self._event("output_item.done", output_index=0, item=self._message(reply.text)))
        for at, item in enumerate(self._calls(reply), self._began):
            where, arguments = {"item_id": item["id"], "output_index": at}, item["arguments"]
            events.append(self._event("output_item.added", output_index=at, item=item | {"arguments": ""}))
            events.append(self._event("function_call_arguments.delta", **where, delta=arguments))
            events.append(self._event("function_call_arguments.done", **where, name=item["name"], arguments=arguments))
            events.append(self._event("output_item.done", output_index=at, item=item))
        whole = self.whole(reply)
        return b"".join(events) + self._event(whole["status"], response=whole)

    def fail(self, status: int, message: str) -> bytes:
        failed = {"status": "failed", "error": {"code": "server_error", "message": message}}
        # OpenAI's client raises only for an event that has `error` at its top.
        return self._event("failed", response=self.whole(Reply()) | failed, **self.error(status, message))

    def _start(self) -> bytes:
        return self._event("created", response=self.whole(Reply()) | {"status": "in_progress", "usage": None})

    def _event(self, kind: str, **fields: Any) -> bytes:
        return event({"type": f"response.{kind}", "sequence_number": next(self._numbers), **fields})

    def _message(self, text: str) -> dict[str, Any]:
        head = {"type": "message", "id": self._in_text["item_id"], "role": "assistant", "status": "completed"}
        return head | {"content": [_text_part(text)]}

    def _calls(self, reply: Reply) -> list[dict[str, Any]]:
        return [
            {"type": "function_call", "id": f"fc_{id_}", "call_id": id_, "status": "completed"}
            | {"name": call.name, "arguments": arguments_text(call)}
            for id_, call in zip(call_ids(reply.calls, self.id), reply.calls, strict=True)
        ]


def _text_part(text: str) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": []}
