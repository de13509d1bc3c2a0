"""Noticing that this host stood still, as in sleep or under SIGSTOP. That fakes a timeout."""

import threading
import time

_TICK = 0.1
_JITTER = 0.25


class FreezeWatch:
    """A thread reads the wall clock, which unlike the monotonic one runs on through sleep.

    It is a thread so that slow code on the event loop does not look like a frozen host.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._last = _idle_clock()
        self._longest = 0.0
        threading.Thread(target=self._watch, name="freeze-watch", daemon=True).start()

    def take(self) -> float:
        """The seconds of the longest standstill since the last call."""
        self._tick()  # after a thaw, the caller may get here before the thread does
        with self._lock:
            longest, self._longest = self._longest, 0.0
        return longest

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            self._tick()

    def _tick(self) -> None:
        with self._lock:
            present = _idle_clock()
            if (gap := present - self._last) > _TICK + _JITTER:
                self._longest = max(self._longest, gap)
            self._last = present


def _idle_clock() -> float:
    # A frozen process uses no CPU. One whose own code kept the thread waiting would be redone for ever.
    return time.time() - time.process_time()
