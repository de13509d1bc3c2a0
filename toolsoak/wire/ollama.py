"""Ollama's own /api/chat. Its messages are OpenAI's, but for arguments, images and the names of results."""

import json
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from toolsoak.matching.schema import inline_refs
from toolsoak.settings import ollama_format, ollama_think
from toolsoak.transcript import Call, Offer, Reply
from toolsoak.wire import openai
from toolsoak.wire.content import call_ids, json_schema_format, request_of
from toolsoak.wire.model import Message, Request
from toolsoak.wire.stream import ReplyWriter, Stream, mend_characters, text_of_tokens, was_cut
from toolsoak.wire.values import count, dig, encode, entries, parse_call, usable_id

OLLAMA_OPTIONS = (
    *("temperature", "top_k", "top_p", "min_p", "typical_p", "stop", "num_predict", "num_keep"),
    *("repeat_penalty", "repeat_last_n", "presence_penalty", "frequency_penalty"),
    *("num_ctx", "num_batch", "num_gpu", "main_gpu", "num_thread", "use_mmap"),
)
"""The names that Ollama takes under `options`. A request's other ones are ignored, and a Modelfile's refused."""
KEEP_CONTEXT = {"truncate": False, "shift": False}
"""Without these in a request, Ollama silently cuts old messages and shifts a full context."""


def read_request(body: dict[str, Any]) -> Request:
    """Ollama ignores the settings that OpenAI's API has at the top level, so those are not read."""
    options = dict(dig(body, dict, "options") or {})
    options["reasoning_effort" if isinstance(body.get("think"), str) else "think"] = body.get("think")
    if shape := body.get("format"):
        options["response_format"] = {"type": "json_object"} if shape == "json" else json_schema_format(shape)
    options["keep_alive"] = body.get("keep_alive")
    options["stream"] = body.get("stream") is not False
    return request_of(openai.read_messages(body.get("messages")), body.get("tools"), options, body.get("model"))


def read_reply(body: Any) -> list[Message]:
    return openai.read_messages([{"role": "assistant"} | said] if (said := dig(body, dict, "message")) else [])


def write_request(request: Request) -> dict[str, Any]:
    given = request.options
    options = {name: given[name] for name in (*OLLAMA_OPTIONS, "seed") if name in given}
    if most := given.get("max_completion_tokens") or given.get("max_tokens"):
        options["num_predict"] = most
    body = {"model": request.model, "messages": openai.write_messages(request, _write_call, _write_message)}
    body |= ollama_think(given["reasoning_effort"]) if "reasoning_effort" in given else {}
    body |= ollama_format(given["response_format"]) if "response_format" in given else {}
    body |= {name: given[name] for name in ("think", "stream", "keep_alive") if name in given}
    return body | {"options": options} | ({"tools": [*map(write_tool, request.tools)]} if request.tools else {})


def _write_call(call: Call) -> dict[str, Any]:
    return {"function": {"name": call.name, "arguments": call.arguments or {}}}


def _write_message(message: Message, text: str) -> dict[str, Any]:
    written: dict[str, Any] = {"content": text, "tool_name": message.tool} if message.tool else {"content": text}
    urls = (dig(part, str, "image_url", "url") or "" for part in message.other_parts)
    images = [url.partition(";base64,")[2] for url in urls if ";base64," in url]
    return written | {"images": images} if images else written


def write_tool(tool: Offer) -> dict[str, Any]:
    """Ollama drops `$ref` without a word, and refuses a schema that is just true or false."""
    written = openai.write_tool(tool)
    written["function"]["parameters"] = _schema_for_ollama(json.dumps(tool.parameters))
    return written


@lru_cache(maxsize=256)  # every request offers the tools again
def _schema_for_ollama(parameters: str) -> Any:
    return _without_booleans(inline_refs(json.loads(parameters)))


def _without_booleans(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return {}
    plain = dict(schema)
    if isinstance(properties := schema.get("properties"), dict):
        plain["properties"] = {name: _without_booleans(part) for name, part in properties.items() if part is not False}
    if isinstance(choices := schema.get("anyOf"), list):
        plain["anyOf"] = [_without_booleans(part) for part in choices if part is not False]
    return plain


class OllamaWriter(ReplyWriter):
    stream_type = "application/x-ndjson"

    def whole(self, reply: Reply) -> dict[str, Any]:
        ids = call_ids(reply.calls, self.id)
        calls = [{"id": id_} | _write_call(call) for id_, call in zip(ids, reply.calls, strict=True)]
        counts = {"prompt_eval_count": reply.prompt_tokens or 0, "eval_count": reply.output_tokens or 0}
        ending = {"done": True, "done_reason": "length" if was_cut(reply) else "stop"}
        more = {name: part for name, part in (("thinking", reply.thinking), ("tool_calls", calls)) if part}
        return self._chunk({"content": reply.text} | more) | ending | counts

    def write(self, text: str) -> bytes:
        return encode(self._chunk({"content": text})) + b"\n"

    def think(self, text: str) -> bytes:
        return encode(self._chunk({"content": "", "thinking": text})) + b"\n"

    def end(self, reply: Reply) -> bytes:
        return encode(self.whole(reply.model_copy(update={"text": "", "thinking": ""}))) + b"\n"

    @staticmethod
    def error(status: int, message: str) -> dict[str, Any]:
        return {"error": message}

    def fail(self, status: int, message: str) -> bytes:
        return encode(self.error(status, message)) + b"\n"

    def _chunk(self, message: dict[str, Any]) -> dict[str, Any]:
        created = datetime.fromtimestamp(self.created, UTC).isoformat()
        return {"model": self.model, "created_at": created, "message": {"role": "assistant"} | message, "done": False}


class OllamaStream(Stream):
    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
        self._withheld = 0
        self._delivered: list[str] = []

    def read_line(self, line: str) -> None:
        self.read_json(line)

    def read_chunk(self, chunk: dict[str, Any]) -> None:
        message = chunk.get("message")
        text, thinking = dig(message, str, "content") or "", dig(message, str, "thinking") or ""
        tokens = entries(chunk, "logprobs")
        raw = text_of_tokens(tokens)
        if raw:
            self.reply.raw = (self.reply.raw or "") + self.admit(raw, "raw")
        self.write(text, thinking, "thinking")
        calls = "".join(map(self._add_call, entries(message, "tool_calls")))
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
