"""What ends a child that cannot end by itself."""

import asyncio
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Alarm:
    """Kills this process if its event loop stalls, or if a block outlasts its limit.

    The kernel does the killing, by SIGALRM's default action, so it works even when Python code cannot run.
    """

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._deadlines: set[Callable[[], float]] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def postpone() -> None:
            nonlocal timer
            if all(time.monotonic() < deadline() for deadline in self._deadlines.copy()):
                signal.alarm(math.ceil(self._stall_seconds))
            timer = loop.call_later(self._stall_seconds / 4, postpone)

        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        postpone()
        try:
            yield
        finally:
            timer.cancel()
            signal.alarm(0)

    @contextmanager
    def limit(self, seconds: Callable[[], float]) -> Iterator[None]:
        """For any thread, and any number at once. The limit may grow meanwhile."""
        started = time.monotonic()

        def deadline() -> float:
            return started + seconds()

        self._deadlines.add(deadline)
        try:
            yield
        finally:
            self._deadlines.remove(deadline)


def die_with(parent: int) -> None:
    """Celery arranges this only on Linux, and only if the parent outlives the child's start."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, name="parent", daemon=True).start()
