"""A clock that skips the scripted server's delays, for tests of time limits. Ask for the `skip_delays` fixture.

While the server waits and the event loop has nothing to do, `time.monotonic` jumps to whichever of them is due first.
So everything happens in its real order, at once. It suits trials in this process.
"""

import asyncio
import math
import select
import selectors
import socket
import threading
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace

from tests import scripted_server
from toolsoak.servers.link import Link

_LOOK_AGAIN_SECONDS = 0.001


@dataclass
class _Delay:
    connection: object
    until: float
    over: threading.Event = field(default_factory=threading.Event)

    def hung_up(self):
        if (number := self.connection.fileno()) < 0:
            return True
        watch = select.poll()  # select() refuses numbers over 1,023
        watch.register(number, select.POLLIN)
        return bool(watch.poll(0))


def _closed_by_client(connection):
    """False again once the server has closed its end too."""
    try:
        return connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
    except OSError as error:
        return isinstance(error, ConnectionError)


class SkippingClock:
    def __init__(self, patch):
        self._skipped, self._delays, self._threads_at_work = 0.0, [], 0
        self._real_to_thread, self._real_open, self._requests = asyncio.to_thread, Link.open, 0
        self._real_time, self._real_select = time.monotonic, selectors.DefaultSelector.select
        patch.setattr(time, "monotonic", self.now)
        patch.setattr(Link, "open", lambda *arguments: self._open(*arguments))
        patch.setattr(asyncio, "to_thread", self._to_thread)
        patch.setattr(
            selectors.DefaultSelector, "select", lambda selector, timeout=None: self._select(selector, timeout)
        )
        patch.setattr(scripted_server._Connection, "wait", lambda handler, seconds: self._wait(handler, seconds))
        patch.setattr(scripted_server, "time", SimpleNamespace(**vars(time) | {"sleep": self.skip}))  # loading a model

    def skip(self, seconds):
        self._skipped += seconds

    def now(self):
        return self._real_time() + self._skipped

    async def _to_thread(self, *arguments, **options):
        """A loop that waits for a thread is not idle."""
        self._threads_at_work += 1
        try:
            return await self._real_to_thread(*arguments, **options)
        finally:
            self._threads_at_work -= 1

    @asynccontextmanager
    async def _open(self, *arguments):
        """Nor is a server that has yet to answer or delay a request."""
        self._let_the_server_see_hang_ups()
        self._requests += 1
        try:
            async with self._real_open(*arguments) as chunks:
                yield chunks
        finally:
            self._requests -= 1

    def _let_the_server_see_hang_ups(self):
        """Or a new request could queue behind one that was cut a moment ago, for many skipped seconds."""
        give_up = self._real_time() + 1
        for connection in {delay.connection for delay in self._delays}:
            while _closed_by_client(connection) and self._real_time() < give_up:
                time.sleep(_LOOK_AGAIN_SECONDS)

    def _wait(self, handler, seconds):
        """On the server's thread."""
        self._delays.append(delay := _Delay(handler.connection, self.now() + seconds))
        while not delay.over.wait(0.02) and not delay.hung_up():
            pass
        hung_up = delay.hung_up()
        delay.over.set()
        if hung_up:
            raise ConnectionResetError

    def _select(self, selector, timeout):
        """On the event loop's thread. `timeout` is the time to its next timer."""
        # Read before the sockets, so that all that the server sent before its delay is seen first.
        delays = [delay for delay in self._delays if not delay.over.is_set() and not self._threads_at_work]
        if len(delays) < self._requests:
            delays = []
        timeout = math.inf if timeout is None else timeout
        if events := self._real_select(selector, 0 if delays else min(timeout, _LOOK_AGAIN_SECONDS)):
            return events
        if delays and timeout > 0:
            first = min(delays, key=lambda delay: delay.until)
            left = 0 if first.over.is_set() or first.hung_up() else max(0, first.until - self.now())
            self.skip(min(left, timeout))
            if left < timeout:
                first.over.set()
        return []
