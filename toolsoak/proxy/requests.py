"""From what an agent sent to the request that a trial would have made."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolsoak.importers.chats.request_settings import read_settings
from toolsoak.settings import Settings
from toolsoak.tool_result import ResultStatus, result_status
from toolsoak.transcript import Call
from toolsoak.variants.deployment import Deployment
from toolsoak.variants.variant import Variant
from toolsoak.wire.model import NO_LIMITS, Message, Request, Unreadable, answered_call
from toolsoak.wire.values import dig


def as_measured(given: Request, deployment: Deployment, variant: Variant, backend: str) -> Request:
    """With the chosen model and settings. The variant has yet to be applied."""
    if given.options.get("conversation"):
        raise Unreadable("`conversation` is not supported, so send the whole conversation")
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
