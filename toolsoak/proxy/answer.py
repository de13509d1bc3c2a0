"""One answer to an agent, in its own API's format, whole or as a stream."""

import time

import httpx
from starlette.types import Send

from toolsoak.proxy.exchange import Copy
from toolsoak.proxy.holdback import Holdback, still_to_send
from toolsoak.transcript import Reply
from toolsoak.variants.retry import before_calls
from toolsoak.wire.apis import Api
from toolsoak.wire.model import Request
from toolsoak.wire.stream import join_surrogates
from toolsoak.wire.values import encode


class Answer:
    """The status waits for the first bytes, so that an early failure gets its own."""

    def __init__(self, api: Api, model: str, send: Send) -> None:
        self._writer, self._send = api.writer(model, int(time.time())), send
        self.id = self._writer.id
        self.streams = self._begun = False
        self.copy = Copy(httpx.Headers())
        self._holdback = Holdback(())
        self._text = ""
        """As much as the agent has."""
        self._thought = 0
        self._new_paragraph = False

    def expect(self, names: list[str]) -> None:
        """Another reply of the model's begins. Calls to these tools may stand in its text."""
        self._holdback, self._thought, self._new_paragraph = Holdback(names), 0, bool(self._text)

    async def show(self, reply: Reply) -> None:
        """Send what has come of it, and is safe to show."""
        data = b""
        if len(reply.thinking) > self._thought:
            data, self._thought = self._writer.think(reply.thinking[self._thought :]), len(reply.thinking)
        if piece := self._holdback.release(reply.text):
            data += self._write("\n\n" * self._new_paragraph + join_surrogates(piece))
            self._new_paragraph = False
        if data:
            await self._emit(data)

    async def show_refused(self, replies: list[Reply], sent: Request) -> None:
        """Their words stay in the reply, also those that were held back."""
        words = "\n\n".join(filter(None, (before_calls(reply.text, sent) for reply in replies)))
        if self.streams and words.startswith(self._text) and words != self._text:
            await self._emit(self._write(words[len(self._text) :]))

    async def end(self, reply: Reply) -> None:
        if not self.streams:
            await self._emit(encode(self._writer.whole(reply)), last=True)
            return
        rest = still_to_send(reply.text, self._text, reply.thinking_field == "inline")
        data = self._write(rest) if rest else b""
        await self._emit(data + self._writer.end(reply.model_copy(update={"text": self._text})), last=True)

    async def fail(self, status: int, message: str, retry_after: float | None = None) -> None:
        if self._begun:
            await self._emit(self._writer.fail(status, message), last=True)
            return
        self.streams = False
        await self._begin(status, [(b"retry-after", b"%d" % max(retry_after, 1))] if retry_after else [])
        await self._emit(encode(self._writer.error(status, message)), last=True)

    def _write(self, text: str) -> bytes:
        self._text += text
        return self._writer.write(text)

    async def _begin(self, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        self._begun = True
        kind = self._writer.stream_type if self.streams else "application/json"
        headers += [(b"content-type", kind.encode()), (b"cache-control", b"no-store")]
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def _emit(self, data: bytes, last: bool = False) -> None:
        if not self._begun:
            await self._begin(200, [(b"content-length", b"%d" % len(data))] if last else [])
        self.copy.add(data)
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})
