"""The server-sent events of /v1/chat/completions."""

import json
import re
from typing import Any

from toolsoak.servers.documents import count, dig, entries
from toolsoak.servers.faults import classify
from toolsoak.servers.fragments import CallAssembly, Fragment
from toolsoak.servers.opaque import add_reasoning_details, opaque_fields
from toolsoak.servers.raw_tokens import mend_characters, text_of_tokens
from toolsoak.servers.stream import SPARE_TOKENS, Stream
from toolsoak.servers.undelivered import most_tokens_in, room_for_a_call
from toolsoak.transcript import Fault, Reply
from toolsoak.wire.model import Request

_THINKING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_END_OF_TEXT = re.compile(
    r"(<[|｜][^<>]*(end|eo[tsm]|return|call|user|observation)[^<>]*[|｜]>|</s>|<eos>|<end_of_turn>|<turn\|>)$"
)


class OpenAIStream(Stream):
    def __init__(self, request: Request, reply: Reply, backend: str = "openai") -> None:
        super().__init__(request, reply)
        self._backend = backend
        self._began = False
        self._delivered: list[str] = []
        self._raw, self._raw_tokens = "", 0
        self._parser_refused = False
        # Other servers count tokens that they rightly keep back, such as hidden reasoning.
        self._counts_can_be_compared = backend == "mlx"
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
        self._note_timings(dig(chunk, dict, "timings") or {})
        if self.reply.writing == "silent" and count(chunk, "usage", "completion_tokens_details", "reasoning_tokens"):
            self.reply.writing = "thinking"
        choices = entries(chunk, "choices")
        if not choices:
            # The usage comes last, so it ends a reply whose server gives no reason.
            self.finish_reason = self.finish_reason or ("stop" if self.tokens and chunk.get("usage") else None)
            return
        self._read_choice(choices[0])

    def _note_timings(self, timings: dict[str, Any]) -> None:
        """llama-server's, which begin once the request has a slot."""
        parts = [dig(timings, float, name) or count(timings, name) or 0 for name in ("prompt_ms", "predicted_ms")]
        if 0 < sum(parts) < 1e12:
            self.reply.working_seconds = sum(parts) / 1000

    def _read_choice(self, choice: dict[str, Any]) -> None:
        self._began = True
        self._counts_can_be_compared |= "stop_reason" in choice and "logprobs" in choice  # as vLLM writes it
        piece = self._read_delta(dig(choice, dict, "delta") or dig(choice, dict, "message") or {})
        tokens = entries(choice, "logprobs", "content")
        raw = text_of_tokens(tokens)
        self._raw, self._raw_tokens = self._raw + self.admit(raw, "raw"), self._raw_tokens + len(tokens)
        if piece:
            self._delivered.append(piece)
        if piece or raw:
            self.advance(raw or piece, len(tokens) or 1)
        self.finish_reason = dig(choice, str, "finish_reason") or self.finish_reason
        # MLX sends a chunk only when it has something, so an empty one is what its parser left of a call.
        self._parser_refused |= self._backend == "mlx" and not (piece or self.finish_reason)
        if choice.get("error"):
            self.fail(classify(choice))
        elif "MALFORMED_FUNCTION_CALL" in f"{self.finish_reason} {choice.get('native_finish_reason')}":
            self.fail(Fault(kind="malformed_call", message="Gemini ended the reply with MALFORMED_FUNCTION_CALL."))
        elif self.finish_reason in ("error", "abort", "content_filter"):
            message = f"The server ended the reply with finish_reason '{self.finish_reason}'."
            self.fail(Fault(kind="server_error", message=message))

    def _read_delta(self, delta: dict[str, Any]) -> str:
        field = next((name for name in _THINKING_FIELDS if dig(delta, str, name)), "inline")
        parts = entries(delta, "content")
        thinking = dig(delta, str, field) or "".join(_text_of(entries(part, "thinking")) for part in parts)
        text = dig(delta, str, "content") or _text_of(parts) or dig(delta, str, "refusal") or ""
        self.write(text, thinking, field)
        self.reply.opaque |= opaque_fields(delta)
        add_reasoning_details(self.reply.opaque, delta)
        calls = "".join(self._add_fragment(entry) for entry in entries(delta, "tool_calls"))
        return thinking + text + calls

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
        if not self._began:
            message = "The server ended the stream before its first chunk, as LM Studio does when the context is full."
            self.fail(Fault(kind="permanent", message=message))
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
        reply = self.reply
        reply.calls = self._assembly.calls(finished=reply.end == "stop")
        reply.raw = self._whole_raw()
        if reply.raw is None and self.request.tools:
            self._notice_undelivered_call()
        super().complete_reply()

    def _whole_raw(self) -> str | None:
        """Older vLLM leaves out the tokens that its parser holds back, and some tokenizers lose their spaces."""
        incomplete = self._raw_tokens + SPARE_TOKENS < (self.reply.output_tokens or 0)
        if not self._raw or incomplete or (" " in self.reply.text and " " not in self._raw):
            return None
        raw = mend_characters(self._raw, self._delivered)
        return _END_OF_TEXT.sub("", raw) if self.reply.end == "stop" else raw

    def _notice_undelivered_call(self) -> None:
        reply = self.reply
        announced = self.finish_reason == "tool_calls" and not reply.calls
        most_delivered = sum(map(most_tokens_in, self._delivered))
        counted = (
            self._counts_can_be_compared
            and not reply.calls
            and room_for_a_call(reply.output_tokens or 0, most_delivered, bool(reply.thinking))
        )
        if reply.end != "stop":
            reply.writing = "tool_call" if counted else reply.writing
        elif self._backend == "mlx" and self.finish_reason == "tool_calls" and (announced or self._parser_refused):
            reply.end, reply.fault = "fault", Fault(kind="malformed_call", message="MLX could not parse a tool call.")
        else:
            reply.dropped_call = announced or counted


def _text_of(parts: list[dict[str, Any]]) -> str:
    return "".join(dig(part, str, "text") or "" for part in parts)
