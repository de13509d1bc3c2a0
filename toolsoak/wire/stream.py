"""From a stream's bytes to a reply, within the reply's limits, and back. Each format adds its own lines."""

import json
import re
import secrets
from abc import ABC, abstractmethod
from typing import Any

from toolsoak.dialects.thinking import split_thinking
from toolsoak.outcome import StuckIn
from toolsoak.transcript import Fault, Reply, ReplyEnd
from toolsoak.wire.faults import classify
from toolsoak.wire.model import Request
from toolsoak.wire.values import count, dig, encode

# A server may spread one token over a few chunks, and its own count may be off by the end-of-text token.
SPARE_CHUNKS = 8
SPARE_TOKENS = 2
# Ollama gives up after 31 identical tokens, of which its parsers may swallow the first few.
REPEATS = 24
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


class Stream(ABC):
    """Call `feed` with the bytes, `close` at their end, and in any case `complete_reply`."""

    def __init__(self, request: Request, reply: Reply) -> None:
        self.request, self.reply = request, reply
        self.answered_by: str | None = None
        self.reply_id: str | None = None
        self.finish_reason: str | None = None
        self.tokens = 0
        """A lower bound, counted as they come."""
        self._pending = bytearray()
        self._bytes = {"delivered": 0, "raw": 0}
        self._idle_bytes = 0
        # Escapes and logprobs make a line many times longer than its content.
        self._line_limit = 16 * request.settings.max_bytes + 2**18
        self._last_piece, self._repeats = "", 0

    @abstractmethod
    def read_line(self, line: str) -> None: ...

    @abstractmethod
    def read_chunk(self, chunk: dict[str, Any]) -> None: ...

    def feed(self, data: bytes) -> None:
        """Lines end at LF alone: U+2028 and its kind are content."""
        if self.reply.end is not None:
            return
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._pending += end
            if not self._has_room():
                return
            line = self._pending.decode(errors="replace").strip(" \t\r\ufeff")
            self._idle_bytes += len(self._pending) + 1
            self._pending.clear()
            if line:
                self.read_line(line)
        self._pending += rest
        self._has_room()

    def _has_room(self) -> bool:
        """One limit bounds both an endless line and endless lines that carry nothing."""
        if self._idle_bytes + len(self._pending) > self._line_limit:
            self.end("bytes")
        return self.reply.end is None

    def read_json(self, text: str) -> None:
        try:
            chunk = json.loads(text)
        except json.JSONDecodeError:
            self.fail(Fault(kind="server_error", message=f"The server sent something that is not JSON: {text}"))
        except (ValueError, RecursionError):
            # Only the model's own arguments can hold such nesting or such a number.
            self.fail(Fault(kind="malformed_call", message=f"A call cannot be decoded: {text}"))
        else:
            if isinstance(chunk, dict) and (chunk.get("error") or chunk.get("object") == "error"):
                self.fail(classify(chunk))
            elif isinstance(chunk, dict):
                self.read_chunk(chunk)

    def admit(self, piece: str, tally: str = "delivered") -> str:
        """As much of the piece as the byte limit allows."""
        room = max(0, self.request.settings.max_bytes - self._bytes[tally])
        encoded = piece.encode(errors="replace")
        self._bytes[tally] += len(encoded)
        if len(encoded) <= room:
            return piece
        self.end("bytes")
        return encoded[:room].decode(errors="ignore")

    def write(self, text: str, thinking: str, thinking_field: str) -> None:
        if thinking:
            self.reply.thinking += self.admit(thinking)
            self.reply.thinking_field, self.reply.writing = thinking_field, "thinking"
        if text:
            self.reply.text += self.admit(text)
            if text.strip() or self.reply.writing == "silent":
                self.reply.writing = "text"

    def advance(self, piece: str, tokens: int = 1) -> None:
        """Note a chunk that carried some of the model's output."""
        self._idle_bytes = 0
        self._repeats = self._repeats + 1 if piece.strip() == self._last_piece else 1
        self._last_piece = piece.strip()
        self.tokens += tokens
        if self.tokens > self.request.settings.max_tokens + SPARE_CHUNKS:
            self.end("tokens")

    def note_usage(self, usage: Any, prompt: str, output: str) -> None:
        self.reply.prompt_tokens = count(usage, prompt) or self.reply.prompt_tokens
        self.reply.output_tokens = count(usage, output) or self.reply.output_tokens

    def end(self, end: ReplyEnd) -> None:
        self.reply.end = self.reply.end or end

    def fail(self, fault: Fault) -> None:
        if self.reply.end is None and fault.kind == "repetition":
            self.reply.end = "repetition"
        elif self.reply.end is None:
            self.reply.end, self.reply.fault = "fault", fault

    def finish(self) -> None:
        """The server says that the reply is over."""
        used, cap = self.reply.output_tokens, self.request.settings.max_tokens
        if self.finish_reason not in ("length", "max_tokens", "model_length"):
            self.end("stop")
        else:
            self.end("context" if used is not None and used < cap - SPARE_TOKENS else "tokens")

    def close(self) -> None:
        """The body ended, and the connection did not break."""
        self.feed(b"\n")
        if self.finish_reason is not None:
            self.finish()
        elif self._repeats >= REPEATS:
            self.end("repetition")
        else:
            self.fail(Fault(kind="server_error", message="The server's stream broke off before the reply's end."))

    def complete_reply(self) -> None:
        """Put the reply in its final form, whole or not."""
        reply = self.reply
        reply.output_tokens = reply.output_tokens or self.tokens or None
        reply.text, inline, still_thinking = split_thinking(join_surrogates(reply.text))
        reply.thinking = join_surrogates(reply.thinking) + inline
        if inline or still_thinking:
            reply.thinking_field = reply.thinking_field or "inline"
            channel: StuckIn = "thinking" if still_thinking or not reply.text else "text"
            reply.writing = channel if reply.writing == "text" else reply.writing


class EventStream(Stream):
    """Server-sent events. From a server that does not stream, the whole body is read as one event."""

    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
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

    def close(self) -> None:
        self.feed(b"\n")
        if self._plain_body and not self.tokens and self.reply.end is None:
            self.read_json("\n".join(self._plain_body))  # The server did not stream.
        super().close()


class ReplyWriter(ABC):
    """Writes one reply: with `whole`, or as a stream, with `write` for each piece of its text and then `end`."""

    stream_type = "text/event-stream"

    def __init__(self, model: str, created: int = 0, reply_id: str | None = None) -> None:
        self.model, self.created, self.id = model, created, reply_id or secrets.token_hex(12)

    @abstractmethod
    def whole(self, reply: Reply) -> dict[str, Any]: ...

    @abstractmethod
    def write(self, text: str) -> bytes: ...

    @abstractmethod
    def end(self, reply: Reply) -> bytes:
        """Its calls, why it ended, and its counts of tokens."""

    def think(self, text: str) -> bytes:
        """Nothing, in a format whose thinking must bear its provider's signature."""
        return b""

    @staticmethod
    def error(status: int, message: str) -> dict[str, Any]:
        """The body of an answer with that status."""
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}

    def fail(self, status: int, message: str) -> bytes:
        """Ends a stream that has begun."""
        return event(self.error(status, message))


def was_cut(reply: Reply) -> bool:
    return reply.end in ("tokens", "context", "bytes")


def event(data: dict[str, Any]) -> bytes:
    name = b"event: %s\n" % data["type"].encode() if "type" in data else b""
    return b"%sdata: %s\n\n" % (name, encode(data))


def join_surrogates(text: str) -> str:
    """A server that counts in UTF-16 can split one character between two chunks."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def text_of_tokens(tokens: list[dict[str, Any]]) -> str:
    """The model's own text, from logprobs. Bytes that are part of a character stay escaped until `mend_characters`."""
    return b"".join(map(_token_bytes, tokens)).decode(errors="surrogateescape") if tokens else ""


def _token_bytes(entry: dict[str, Any]) -> bytes:
    try:
        if listed := dig(entry, list, "bytes"):
            return bytes(listed)
    except (TypeError, ValueError):
        pass
    return (dig(entry, str, "token") or "").encode(errors="replace")


def mend_characters(raw: str, delivered: list[str]) -> str:
    """Servers report part of a character as U+FFFD, even in `bytes`. Take those from what they delivered."""
    raw = raw.encode(errors="surrogateescape").decode(errors="replace")
    if "\ufffd" not in raw:
        return raw
    runs = _NON_ASCII.findall("".join(delivered))
    if len(runs) != len(_NON_ASCII.findall(raw)):
        return raw
    whole = iter(runs)
    return _NON_ASCII.sub(lambda match: run if (run := next(whole)) and "\ufffd" in match[0] else match[0], raw)
