"""The server-sent events of /v1/chat/completions."""

import json
from typing import Any

from toolsoak.inference.documents import count, dig, entries
from toolsoak.inference.faults import classify
from toolsoak.inference.fragments import CallAssembly, Fragment
from toolsoak.inference.opaque import add_reasoning_details, opaque_fields
from toolsoak.inference.protocol import Request
from toolsoak.inference.stream import Stream
from toolsoak.transcript import Fault, Reply

_THINKING_FIELDS = ("reasoning_content", "reasoning", "thinking")


class OpenAIStream(Stream):
    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
        self._assembly = CallAssembly([tool.name for tool in request.tools])
        self._error_event = False
        self._plain_body: list[str] = []

    def read_line(self, line: str) -> None:
        field, _, value = line.partition(":")
        value = value.strip(" ")
        if field == "error" or (field == "data" and self._error_event):
            self.fail(classify(value))
        elif field == "data" and value == "[DONE]":
            self.finish()
        elif field == "data" and value:
            self.read_json(value)
        elif field == "event":
            self._error_event = value == "error"
        elif field not in ("", "data", "id", "retry"):
            self._plain_body.append(line)

    def read_chunk(self, chunk: dict[str, Any]) -> None:
        self.answered_by = self.answered_by or dig(chunk, str, "model")
        self.note_usage(chunk.get("usage"), "prompt_tokens", "completion_tokens")
        if self.reply.writing == "silent" and count(chunk, "usage", "completion_tokens_details", "reasoning_tokens"):
            self.reply.writing = "thinking"
        choices = entries(chunk, "choices")
        if not choices:
            # The usage comes last, so it ends a reply whose server gives no reason.
            self.finish_reason = self.finish_reason or ("stop" if self.tokens and chunk.get("usage") else None)
            return
        self._read_delta(dig(choices[0], dict, "delta") or dig(choices[0], dict, "message") or {})
        self.finish_reason = dig(choices[0], str, "finish_reason") or self.finish_reason
        if choices[0].get("error"):
            self.fail(classify(choices[0]))
        elif self.finish_reason in ("error", "abort", "content_filter"):
            message = f"The server ended the reply with finish_reason '{self.finish_reason}'."
            self.fail(
                Fault(kind="permanent" if self.finish_reason == "content_filter" else "transient", message=message)
            )

    def _read_delta(self, delta: dict[str, Any]) -> None:
        field = next((name for name in _THINKING_FIELDS if dig(delta, str, name)), "inline")
        parts = entries(delta, "content")
        thinking = dig(delta, str, field) or "".join(_text_of(entries(part, "thinking")) for part in parts)
        text = dig(delta, str, "content") or _text_of(parts) or dig(delta, str, "refusal") or ""
        self.write(text, thinking, field)
        self.reply.opaque |= opaque_fields(delta)
        add_reasoning_details(self.reply.opaque, delta)
        calls = "".join(self._add_fragment(entry) for entry in entries(delta, "tool_calls"))
        if piece := thinking + text + calls:
            self.advance(piece)

    def _add_fragment(self, entry: dict[str, Any]) -> str:
        arguments = (dig(entry, dict, "function") or {}).get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        name = (dig(entry, str, "function", "name") or "")[:1_000]
        given_id = dig(entry, str, "id") or ""
        fragment = Fragment(count(entry, "index"), given_id, name, self.admit(arguments), opaque_fields(entry))
        if news := self._assembly.add(fragment):
            self.reply.writing = "tool_call"
        return news

    def finish(self) -> None:
        # vLLM reports a call that the token cap cut as an ordinary one.
        spare = self.request.settings.max_tokens - (self.reply.output_tokens or 0)
        calls = self._assembly.calls(finished=True) if spare <= 0 else []
        if calls and (calls[-1].arguments is None or (spare == 0 and self.finish_reason == "tool_calls")):
            self.end("tokens")
        super().finish()

    def close(self) -> None:
        self.feed(b"\n")
        if self._plain_body and not self.tokens and self.reply.end is None:
            self.read_json("\n".join(self._plain_body))  # The server did not stream.
        super().close()

    def complete_reply(self) -> None:
        self.reply.calls = self._assembly.calls(finished=self.reply.end == "stop")
        super().complete_reply()


def _text_of(parts: list[dict[str, Any]]) -> str:
    return "".join(dig(part, str, "text") or "" for part in parts)
