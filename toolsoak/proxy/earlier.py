"""What the proxy keeps of its latest replies, in memory, because agents do not send it back."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import replace

from toolsoak.transcript import Reply
from toolsoak.wire.content import call_ids
from toolsoak.wire.model import Message, Request, Unreadable, assistant_message

_REPLIES_KEPT = 1_000
_CHARACTERS_KEPT = 50_000_000


class Responses:
    """A request to the Responses API may hold only what is new since the response that it names."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, tuple[str | None, list[Message], int]] = OrderedDict()
        self._size = 0

    def keep(self, asked: Request, reply: Reply, reply_id: str) -> None:
        pairs = zip(reply.calls, call_ids(reply.calls, reply_id), strict=True)
        said = assistant_message(reply, (call.model_copy(update={"id": id_}) for call, id_ in pairs))
        messages = [*asked.messages, said]
        size = len(repr((asked.system, messages)))
        self._kept[reply_id], self._size = (asked.system, messages, size), self._size + size
        while len(self._kept) > _REPLIES_KEPT or self._size > _CHARACTERS_KEPT:
            self._size -= self._kept.popitem(last=False)[1][2]

    def put_back(self, given: Request) -> Request:
        if not (earlier := given.options.get("previous_response_id")):
            return given
        if str(earlier) not in self._kept:
            raise Unreadable("the response that it goes on from is no longer kept, so send the whole conversation")
        system, messages, _ = self._kept[earlier]
        return replace(given, system=given.system or system, messages=messages + given.messages)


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
