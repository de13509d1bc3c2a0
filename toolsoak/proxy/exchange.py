"""A copy of one chat request and its answer, and the conversation that they hold."""

import json
from dataclasses import dataclass, field
from typing import Any

import httpx

from toolsoak.text import excerpt, size
from toolsoak.transcript import Reply
from toolsoak.wire.apis import Api
from toolsoak.wire.model import MAX_BYTES, Unreadable
from toolsoak.wire.values import decode

KEY_HEADERS = ("authorization", "api-key", "x-api-key")
_ENCODINGS = {"", "identity", "gzip", "deflate", "br", "zstd"}
_PIECE = 4096
_SHORTEST_KEY = 12  # A shorter one is a placeholder such as "ollama", and hiding it would garble the text.


@dataclass
class Copy:
    headers: httpx.Headers
    body: bytearray = field(default_factory=bytearray)

    def add(self, chunk: bytes) -> None:
        if len(self.body) <= MAX_BYTES:
            self.body += chunk

    def content(self) -> bytes:
        """Unpacked, as far as it came: a client may hang up before the end of the packing."""
        encoding = self.headers.get("content-encoding", "")
        if not _ENCODINGS.issuperset(map(str.strip, encoding.lower().split(","))):
            raise Unreadable(f"it is compressed as {excerpt(encoding, 20)}, which cannot be unpacked")
        if not encoding and len(self.body) <= MAX_BYTES:
            return bytes(self.body)
        pieces = (bytes(self.body[at : at + _PIECE]) for at in range(0, len(self.body), _PIECE))
        content = bytearray()
        try:
            for piece in httpx.Response(200, headers=self.headers, content=pieces).iter_bytes():
                content += piece
                if len(content) > MAX_BYTES:
                    break
        except httpx.DecodingError:
            if not content:
                raise Unreadable("it cannot be unpacked") from None
        if max(len(self.body), len(content)) > MAX_BYTES:
            raise Unreadable(f"it is larger than {size(MAX_BYTES)}")
        return bytes(content)


@dataclass
class Exchange:
    api: Api
    request: Copy
    answer: Copy

    def as_record(self) -> Any:
        """As a log would hold it, without the request's key."""
        body = decode(self.request.content())
        if not isinstance(body, dict):
            raise Unreadable("it is not a JSON object")
        text = json.dumps({"path": self.api.path, "request": body, "response": self._reply(body)})
        for name in KEY_HEADERS:
            if len(key := self.request.headers.get(name, "").rpartition(" ")[2]) >= _SHORTEST_KEY:
                text = text.replace(json.dumps(key)[1:-1], "***")
        return json.loads(text)

    def _reply(self, body: dict[str, Any]) -> dict[str, Any] | None:
        """None if it broke off. The agent's next request shows what it made of that."""
        answer = self.answer.content()
        stream = self.api.stream(self.api.read_request(body), reply := Reply())
        stream.feed(answer)
        stream.close()
        stream.complete_reply()
        if reply.end in ("fault", "bytes", "repetition"):
            return None
        whole = self.api.writer(stream.answered_by or "", reply_id=stream.reply_id).whole(reply)
        return whole | ({"system_fingerprint": "fp_ollama"} if b'"fp_ollama"' in answer else {})
