"""A copy of one chat request and its answer, and the conversation that they hold."""

import json
from dataclasses import dataclass, field
from typing import Any

import httpx

from toolsoak.importers.chats.conversation import Unreadable
from toolsoak.settings import Settings
from toolsoak.text import size
from toolsoak.transcript import Offer, Reply
from toolsoak.wire.model import Request
from toolsoak.wire.ollama import OllamaStream
from toolsoak.wire.openai_stream import OpenAIStream
from toolsoak.wire.values import count, decode, dig, entries

MAX_BYTES = 32_000_000
_STREAMS = {"/api/chat": OllamaStream, "/chat/completions": OpenAIStream}
_OTHER_CHATS = ("/v1/responses", "/v1/messages")
_KEY_HEADERS = ("authorization", "api-key", "x-api-key")
_SHORTEST_KEY = 12  # A shorter one is a placeholder such as "ollama", and hiding it would garble the text.
_NO_LIMITS = Settings(
    temperature=None, max_tokens=MAX_BYTES, max_bytes=MAX_BYTES, context=None, time_limit=0, max_turns=1
)


def is_chat(method: str, path: str) -> bool:
    return method == "POST" and path.endswith((*_STREAMS, *_OTHER_CHATS))


@dataclass
class Copy:
    headers: httpx.Headers
    body: bytearray = field(default_factory=bytearray)

    def add(self, chunk: bytes) -> None:
        if len(self.body) <= MAX_BYTES:
            self.body += chunk

    def content(self) -> bytes:
        if len(self.body) > MAX_BYTES:
            raise Unreadable(f"it is larger than {size(MAX_BYTES)}")
        try:
            return httpx.Response(200, headers=self.headers, content=bytes(self.body)).content  # unpacks gzip
        except httpx.DecodingError:
            raise Unreadable("it cannot be unpacked") from None


@dataclass
class Exchange:
    path: str
    request: Copy
    answer: Copy

    def as_record(self) -> Any:
        """As a log would hold it, without the request's key."""
        if self.path.endswith(_OTHER_CHATS):
            raise Unreadable("it uses the Responses or Messages API. Have the agent use /v1/chat/completions")
        body = decode(self.request.content())
        if not isinstance(body, dict):
            raise Unreadable("it is not a JSON object")
        text = json.dumps(body | {"response": self._reply(body)})
        for name in _KEY_HEADERS:
            if len(key := self.request.headers.get(name, "").rpartition(" ")[2]) >= _SHORTEST_KEY:
                text = text.replace(json.dumps(key)[1:-1], "***")
        return json.loads(text)

    def _reply(self, body: dict[str, Any]) -> dict[str, Any] | None:
        """None if it broke off, or is one of several. The agent's next request shows what it made of that."""
        names = (dig(tool, str, "function", "name") or "" for tool in entries(body, "tools"))
        offers = [Offer(name=name, description="", parameters={}) for name in names]
        kind = next(kind for ending, kind in _STREAMS.items() if self.path.endswith(ending))
        stream = kind(Request("", None, [], offers, _NO_LIMITS, 0), reply := Reply())
        stream.feed(self.answer.content())
        stream.close()
        stream.complete_reply()
        if reply.end in ("fault", "bytes", "repetition") or (count(body, "n") or 1) > 1:
            return None
        calls = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments or call.unparsed}}
            for call in reply.calls
        ]
        return {"message": {"content": reply.text, "tool_calls": calls}}
