"""A chat request in no API's format. Its tools, calls and reply are the transcript's `Offer`, `Call` and `Reply`."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from toolsoak.settings import Settings
from toolsoak.transcript import Call, Offer, Prompt, Reply, Turn

Role = Literal["system", "user", "assistant", "tool", "unknown"]

MAX_BYTES = 32_000_000
NO_LIMITS = Settings(
    temperature=None, max_tokens=MAX_BYTES, max_bytes=MAX_BYTES, context=None, time_limit=0, max_turns=1
)
"""The settings of a request that is not toolsoak's own."""


class Unreadable(Exception):
    """Why a request or a logged record cannot be read."""


@dataclass(frozen=True, slots=True)
class Message:
    """Its calls may be a transcript's own, so change a copy."""

    role: Role
    text: str = ""
    calls: tuple[Call, ...] = ()
    thinking: str = ""
    thinking_field: str | None = None
    call_id: str | None = None
    """With `tool`, the call that a result answers. A result with neither answers the first that has none yet."""
    tool: str | None = None
    error: bool | None = None
    """Whether a result is a failure, where its format tells."""
    rejected: bool = False
    """The user did not allow the call that this result answers. Only logs tell that."""
    other_parts: tuple[dict[str, Any], ...] = ()
    """Images, files and blocks of unknown kinds, each with its `type`."""
    opaque: Mapping[str, Any] = field(default_factory=dict)
    """Fields that mean nothing to toolsoak, and that the provider wants back."""


@dataclass(frozen=True)
class Request:
    model: str
    system: str | None
    messages: list[Message]
    """What follows the system prompt. A reply's results come right after it, one message each."""
    tools: list[Offer]
    settings: Settings = NO_LIMITS
    seed: int | None = 0
    chosen: frozenset[str] = frozenset()
    """The settings that are under test. A temperature or token cap that is not may be left out where it is refused."""
    send_cap: bool = True
    """Without it the cap still holds, since the stream is closed there."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of a request that was read, under the names of OpenAI's chat API where it has one."""
    on_progress: Callable[[], Awaitable[None]] | None = None
    """Awaited whenever more of the reply has come."""


def assistant_message(reply: Reply, calls: Iterable[Call] | None = None) -> Message:
    made = tuple(reply.calls if calls is None else calls)
    return Message("assistant", reply.text, made, reply.thinking, reply.thinking_field, opaque=reply.opaque)


def messages_of(entry: Prompt | Turn) -> list[Message]:
    """A transcript's entry as a request holds it. Servers refuse a call that has no result."""
    if isinstance(entry, Prompt):
        return [Message("user", entry.text)]
    answered = list(zip(entry.reply.calls, entry.results, strict=False))
    return [
        assistant_message(entry.reply, (call for call, _ in answered)),
        *(Message("tool", each.content, call_id=call.id, tool=call.name, error=each.error) for call, each in answered),
    ]


def answered_call(waiting: Mapping[int, Call], result: Message) -> int | None:
    """The key of the call that this result answers: by id, else by the tool's name, else by order."""
    by_name = by_order = None
    for key, call in waiting.items():
        if call.id and result.call_id:
            if call.id == result.call_id:
                return key
        elif by_name is None and call.name == result.tool:
            by_name = key
        elif by_order is None:
            by_order = key
    return by_order if by_name is None else by_name
