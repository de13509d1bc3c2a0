"""Reading the stream of OpenAI's chat completions, in all the shapes that compatible servers give it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from toolsoak.transcript import Call, Fault, Reply
from toolsoak.wire.faults import classify
from toolsoak.wire.model import Request
from toolsoak.wire.openai import THINKING_FIELDS
from toolsoak.wire.stream import SPARE_TOKENS, EventStream, join_surrogates, mend_characters, text_of_tokens
from toolsoak.wire.values import MAX_DEPTH, count, decode, dig, entries, opaque_fields, parse_call, storable, usable_id

# Tokens that are rightly never delivered: the end of the text, and the markup around thinking.
_SPARE = 8
_SPARE_WITH_THINKING = 16
_ONE_TOKEN = re.compile(r" ?[A-Za-z]+")
# How many calls may be open at once. Searching them all would let a flood of calls take quadratic time.
_INTERLEAVED = 64
_STREAMED_IN_PIECES = {"reasoning.text": "text", "reasoning.summary": "summary"}
_END_OF_TEXT = re.compile(
    r"(<[|｜][^<>]*(end|eo[tsm]|return|call|user|observation)[^<>]*[|｜]>|</s>|<eos>|<end_of_turn>|<turn\|>)$"
)


class OpenAIStream(EventStream):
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

    def read_chunk(self, chunk: dict[str, Any]) -> None:
        self.answered_by = self.answered_by or dig(chunk, str, "model")
        if usage := chunk.get("usage"):
            self.note_usage(usage, "prompt_tokens", "completion_tokens")
            cached = count(usage, "prompt_tokens_details", "cached_tokens") or count(usage, "cache_read_input_tokens")
            if cached and cached > (counted := count(usage, "prompt_tokens") or 0):  # some gateways count them apart
                self.reply.prompt_tokens = counted + cached
            if self.reply.writing == "silent" and count(usage, "completion_tokens_details", "reasoning_tokens"):
                self.reply.writing = "thinking"
        if timings := dig(chunk, dict, "timings"):
            self._note_timings(timings)
        choices = entries(chunk, "choices")
        if not choices:
            # The usage comes last, so it ends a reply whose server gives no reason.
            self.finish_reason = self.finish_reason or ("stop" if self.tokens and usage else None)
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
        if len(delta) == 1 and (text := dig(delta, str, "content")):  # nearly every chunk
            self.write(text, "", "inline")
            return text
        field = next((name for name in THINKING_FIELDS if dig(delta, str, name)), "inline")
        parts = entries(delta, "content")
        thinking = dig(delta, str, field) or "".join(_text_of(entries(part, "thinking")) for part in parts)
        text = dig(delta, str, "content") or _text_of(parts) or dig(delta, str, "refusal") or ""
        self.write(text, thinking, field)
        self.reply.opaque |= opaque_fields(delta)
        _add_reasoning_details(self.reply.opaque, delta)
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
        most_delivered = sum(map(_most_tokens_in, self._delivered))
        counted = (
            self._counts_can_be_compared
            and not reply.calls
            and _room_for_a_call(reply.output_tokens or 0, most_delivered, bool(reply.thinking))
        )
        if reply.end != "stop":
            reply.writing = "tool_call" if counted else reply.writing
        elif self._backend == "mlx" and self.finish_reason == "tool_calls" and (announced or self._parser_refused):
            reply.end, reply.fault = "fault", Fault(kind="malformed_call", message="MLX could not parse a tool call.")
        else:
            reply.dropped_call = announced or counted


def _text_of(parts: list[dict[str, Any]]) -> str:
    return "".join(dig(part, str, "text") or "" for part in parts)


def _add_reasoning_details(kept: dict[str, Any], delta: dict[str, Any]) -> None:
    """OpenRouter streams each block in pieces, with its signature last, and wants the block back whole."""
    for piece in entries(delta, "reasoning_details"):
        if not storable(piece, MAX_DEPTH):
            continue
        blocks = kept.setdefault("reasoning_details", [])
        field = _STREAMED_IN_PIECES.get(str(piece.get("type")))
        last = blocks[-1] if blocks else {}
        if field and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            text = f"{last.get(field) or ''}{piece.get(field) or ''}"
            last.update({key: value for key, value in piece.items() if value}, **{field: text})
        else:
            blocks.append(piece)


def _most_tokens_in(piece: str) -> int:
    """A chunk of one word is one token. In any other, a server may have joined tokens as short as a byte."""
    return 1 if _ONE_TOKEN.fullmatch(piece) else len(piece.encode(errors="replace"))


def _room_for_a_call(generated: int, most_delivered: int, thought: bool) -> bool:
    return generated > most_delivered * 1.1 + (_SPARE_WITH_THINKING if thought else _SPARE)


@dataclass
class Fragment:
    index: int | None
    id: str
    name: str
    arguments: str
    opaque: dict[str, Any] = field(default_factory=dict)
    named_again: bool = False
    """Its name came once more with no arguments, so the next object may be a second call to the same tool."""

    @property
    def whole(self) -> bool:
        return self.arguments.rstrip().endswith(("}", '"')) and decode(self.arguments) is not None


class CallAssembly:
    """Puts calls together from their fragments, whose indexes and ids cannot be relied on."""

    def __init__(self, offered: list[str]) -> None:
        self._offered = offered
        self._calls: list[Fragment] = []

    def add(self, new: Fragment) -> str:
        """Returns the text that was news."""
        call = self._find(new)
        if call is None or self._begins_another(call, new):
            if not (new.name or new.arguments or new.id):
                return ""
            new.name = new.name or (call.name if call else "")
            self._calls.append(new)
            return new.name + new.arguments
        name = "" if new.name == call.name else new.name
        call.name, call.id = call.name + name, call.id or new.id
        call.opaque |= new.opaque
        call.named_again = not new.arguments and (call.named_again or bool(new.name and call.arguments))
        if new.arguments.startswith("{") and call.arguments in ("{}", new.arguments) and call.whole:
            call.arguments = new.arguments  # A placeholder came first, or the whole comes again at the end.
        else:
            call.arguments += new.arguments
        return name + new.arguments

    def _find(self, new: Fragment) -> Fragment | None:
        same_index = [call for call in self._calls[-_INTERLEAVED:] if new.index in (None, call.index)]
        same_id = [call for call in same_index if new.id and call.id == new.id]
        if same_index:
            return (same_id or same_index)[-1]
        unfinished = self._calls and not (new.name or new.id) and not self._calls[-1].whole
        return self._calls[-1] if unfinished else None

    def _begins_another(self, call: Fragment, new: Fragment) -> bool:
        if new.name and new.id and call.id and new.id != call.id:
            return True
        if new.name and call.name and new.name != call.name:
            joined = call.name + new.name
            in_pieces = call.name not in self._offered or any(name.startswith(joined) for name in self._offered)
            return bool(call.arguments) or not in_pieces or new.name in self._offered
        if new.id and new.id == call.id and call.arguments in ("{}", new.arguments):
            return False
        return bool(new.name or call.named_again) and new.arguments.lstrip().startswith(("{", '"{')) and call.whole

    def calls(self, finished: bool) -> list[Call]:
        """In a reply that did not finish, the last call has no arguments until they are whole."""
        calls = []
        for call in self._calls:
            if not finished and call is self._calls[-1] and not call.whole:
                made = Call(name=call.name, arguments=None, unparsed=call.arguments)
            elif call.name or call.arguments:
                made = parse_call(call.name, join_surrogates(call.arguments))
            else:
                continue
            made.id, made.opaque = usable_id(call.id), call.opaque
            calls.append(made)
        return calls
