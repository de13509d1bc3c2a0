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
        self._standstills: list[float] = []
        threading.Thread(target=self._watch, name="freeze-watch", daemon=True).start()

    def mark(self) -> int:
        self._tick()  # after a thaw, the caller may get here before the thread does
        return len(self._standstills)

    def longest_since(self, mark: int) -> float:
        """In seconds."""
        return max(self._standstills[mark : self.mark()], default=0.0)

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            self._tick()

    def _tick(self) -> None:
        with self._lock:
            present = _idle_clock()
            if (gap := present - self._last) > _TICK + _JITTER:
                self._standstills.append(gap)
            self._last = present


def _idle_clock() -> float:
    # A frozen process uses no CPU. One whose own code kept the thread waiting would be redone for ever.
    return time.time() - time.process_time()
