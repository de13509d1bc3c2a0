"""The lines of Ollama's /api/chat."""

import json
from typing import Any

from toolsoak.servers.documents import count, dig, entries, parse_call
from toolsoak.servers.opaque import usable_id
from toolsoak.servers.raw_tokens import mend_characters, text_of_tokens
from toolsoak.servers.stream import Stream
from toolsoak.transcript import Reply
from toolsoak.wire.model import Request


class OllamaStream(Stream):
    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
        self._withheld = 0
        self._delivered: list[str] = []

    def read_line(self, line: str) -> None:
        self.read_json(line)

    def read_chunk(self, chunk: dict[str, Any]) -> None:
        text, thinking = (dig(chunk, str, "message", key) or "" for key in ("content", "thinking"))
        tokens = entries(chunk, "logprobs")
        raw = text_of_tokens(tokens)
        if raw:
            self.reply.raw = (self.reply.raw or "") + self.admit(raw, "raw")
        self.write(text, thinking, "thinking")
        calls = "".join(self._add_call(entry) for entry in entries(chunk, "message", "tool_calls"))
        if delivered := thinking + text + calls:
            self._delivered.append(delivered)
            self._withheld = 0
        elif raw:
            self._note_withheld(raw)
        if raw or delivered:
            self.advance(raw or delivered, len(tokens) or 1)
        if chunk.get("done") is True:
            self.note_usage(chunk, "prompt_eval_count", "eval_count")
            if writing := count(chunk, "eval_duration"):
                self.reply.working_seconds = (writing + (count(chunk, "prompt_eval_duration") or 0)) / 1e9
            self.finish_reason = dig(chunk, str, "done_reason") or "stop"
            self.finish()

    def _add_call(self, entry: dict[str, Any]) -> str:
        name = dig(entry, str, "function", "name") or ""
        arguments = (dig(entry, dict, "function") or {}).get("arguments")
        text = json.dumps(arguments, ensure_ascii=False)
        call = parse_call(self.admit(name), self.admit(text))
        call.id = usable_id(dig(entry, str, "id"))
        self.reply.calls.append(call)
        self.reply.writing = "tool_call"
        return name + text

    def _note_withheld(self, raw: str) -> None:
        """Ollama's parser holds back a call until it is whole, and for a moment anything that may open one."""
        self._withheld += bool(raw.strip())
        if self.request.tools and self._withheld > (0 if self.reply.writing == "silent" else 2):
            self.reply.writing = "tool_call"
        elif self.reply.writing == "silent":
            self.reply.writing = "text"

    def complete_reply(self) -> None:
        reply = self.reply
        if reply.raw is not None:
            reply.raw = mend_characters(reply.raw, self._delivered)
        elif reply.writing == "silent" and reply.end in ("tokens", "context") and self.request.tools:
            reply.writing = "tool_call"  # Tokens were spent and nothing was delivered.
        super().complete_reply()
