"""Who gives the next assistant message: a model on a server, or a script."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

from toolsoak.transcript import Author, Identity, Reply, Turn
from toolsoak.wire.model import Request


class Policy(Protocol):
    @property
    def author(self) -> Author: ...

    async def reply(self, request: Request, turn: Turn) -> None:
        """Fill in `turn.reply`. Cancelling leaves in it all that had come."""


class Script:
    author: Author = "script"

    def __init__(self, replies: Iterable[Reply]) -> None:
        self._replies = iter(replies)

    async def reply(self, request: Request, turn: Turn) -> None:
        turn.reply = next(self._replies, Reply(end="stop"))


class ChatServer(Protocol):
    """The part of a `Server` that a trial uses."""

    async def load(self, model: str, context: int | None) -> Identity: ...

    async def chat(self, request: Request, reply: Reply) -> None: ...


class Model:
    """Whichever model a request names, on one server."""

    author: Author = "model"

    def __init__(self, server: ChatServer, chosen: frozenset[str] = frozenset()) -> None:
        self._server, self._chosen = server, chosen

    async def reply(self, request: Request, turn: Turn) -> None:
        started = time.monotonic()
        try:
            await self._server.chat(replace(request, chosen=self._chosen), turn.reply)
        finally:
            turn.reply.seconds = time.monotonic() - started
