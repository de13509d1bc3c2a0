"""From what an agent sent to the request that a trial would have made."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolsoak.importers.chats.request_settings import read_settings
from toolsoak.settings import Settings
from toolsoak.tool_result import ResultStatus, result_status
from toolsoak.transcript import Call, Reply
from toolsoak.variants.deployment import Deployment
from toolsoak.variants.variant import Variant
from toolsoak.wire.model import NO_LIMITS, Message, Request, Unreadable, answered_call, assistant_message
from toolsoak.wire.values import dig

_HELD_BY_THE_SERVER = ("previous_response_id", "conversation")
_REPLIES_KEPT = 1_000


def as_measured(given: Request, deployment: Deployment, variant: Variant, backend: str) -> Request:
    """With the chosen model and settings. The variant has yet to be applied."""
    if name := next(filter(given.options.get, _HELD_BY_THE_SERVER), None):
        raise Unreadable(f"`{name}` is not supported, so send the whole conversation")
    if given.options.get("n", 1) != 1:
        raise Unreadable("`n` must be 1")
    if unknown := next((message for message in given.messages if message.role == "unknown"), None):
        raise Unreadable(f"it holds {unknown.text}")
    own = read_settings(given.options)[0]
    chosen = own | deployment.settings | variant.overrides.model_dump(exclude_none=True)
    chosen = {name: value for name, value in chosen.items() if value is not None}
    passed_on = ("stop", "keep_alive" if backend == "ollama" else "tool_choice")
    return Request(
        deployment.model,
        given.system,
        list(_completed(given.messages, backend, with_errors=bool(variant.transforms))),
        given.tools,
        Settings.model_validate(dict(NO_LIMITS) | chosen),
        seed=dig(given.options, int, "seed"),
        chosen=frozenset({*chosen, "max_tokens"}),
        send_cap="max_tokens" in chosen,
        options={name: _as_listed(name, given.options[name]) for name in passed_on if name in given.options},
    )


def _as_listed(name: str, value: Any) -> Any:
    return [value] if name == "stop" and isinstance(value, str) else value  # Ollama takes only a list


def _completed(messages: list[Message], backend: str, with_errors: bool) -> Iterator[Message]:
    """A trial knows each result's tool and whether it failed, and the remedies go by that."""
    waiting: dict[int, Call] = {}
    for message in messages:
        if message.role == "assistant":
            waiting = dict(enumerate(message.calls))
            if message.thinking and (backend == "ollama" or message.thinking_field == "thinking"):
                message = replace(message, thinking_field="thinking" if backend == "ollama" else "reasoning_content")
        elif message.role == "tool" and (at := answered_call(waiting, message)) is not None:
            error = message.error
            if error is None and with_errors:
                error = result_status(message.text, write=False) is ResultStatus.FAILED
            message = replace(message, tool=waiting.pop(at).name, error=error)
        yield message


class Thinking:
    """A trial sends a reply's thinking back with it, and most agents drop it. So the latest replies' is kept here.

    It is found by the whole conversation up to that reply, so that one user's never enters another's prompt.
    """

    def __init__(self) -> None:
        self._kept: OrderedDict[bytes, Message] = OrderedDict()

    def keep(self, asked: Request, reply: Reply) -> None:
        if reply.thinking or reply.opaque or any(call.opaque for call in reply.calls):
            said = assistant_message(reply)
            *_, key = _keys(asked.system, [*asked.messages, said])
            self._kept[key] = said
            if len(self._kept) > _REPLIES_KEPT:
                self._kept.popitem(last=False)

    def put_back(self, asked: Request) -> Request:
        if not self._kept:
            return asked
        pairs = zip(asked.messages, _keys(asked.system, asked.messages), strict=True)
        return replace(asked, messages=[_with_thinking(message, self._kept.get(key)) for message, key in pairs])


def _keys(system: str | None, messages: list[Message]) -> Iterator[bytes]:
    so_far = hashlib.sha256(ascii(system).encode())
    for message in messages:
        calls = [call.signature for call in message.calls]
        so_far.update(ascii([message.role, message.text.strip(), calls, message.other_parts]).encode())
        yield so_far.digest()


def _with_thinking(message: Message, said: Message | None) -> Message:
    if said is None:
        return message
    pairs = zip(message.calls, said.calls, strict=True)
    return replace(said, calls=tuple(call.model_copy(update={"opaque": made.opaque}) for call, made in pairs))
