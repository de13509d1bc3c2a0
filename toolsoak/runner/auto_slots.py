"""--slots auto: finding the number of trials at once that a server rewards."""

import time
from collections.abc import Generator

MAX_SLOTS = 64

# Twice the slots must bring this much more throughput. Less is within the noise of a few trials.
_GAIN = 1.25
# A server that keeps this much of its pace per trial is far from full, so the next step is a longer one.
_AT_EASE = 0.9
_LEAST_TRIALS = 3
_FIRST_REST, _LONGEST_REST = 4, 64


class SharedClock:
    """Runs at 1/n of real time while n trials are on the server, so it tells each one's share of the server's time."""

    def __init__(self) -> None:
        self._reading, self._read_at, self._trials = 0.0, 0.0, 0

    def read(self, trials_from_now: int) -> float:
        present = time.monotonic()
        if self._trials:
            self._reading += (present - self._read_at) / self._trials
        self._read_at, self._trials = present, trials_from_now
        return self._reading


class AutoSlots:
    """Finds the number for one model, from the throughput of a few trials at each."""

    def __init__(self) -> None:
        self._search = _search()
        self.count = next(self._search)
        self.round = 0
        """Counts the measurements. Only a trial that began in this one belongs to it."""
        self._needed, self._tokens, self._seconds = 1, 0, 0.0

    def note(self, tokens: int, seconds: float) -> None:
        """A trial's output, and its share of the server's time."""
        self._needed, self._tokens, self._seconds = self._needed - 1, self._tokens + tokens, self._seconds + seconds
        if self._needed == 0:
            self._next_round(self._tokens / max(self._seconds, 1e-9))

    def note_crowding(self) -> None:
        """A trial had to be run again alone, so this number is too high whatever its throughput."""
        self._next_round(0)

    def _next_round(self, throughput: float) -> None:
        self.count, self.round = self._search.send(throughput), self.round + 1
        # Half of the slots are new, and their trials need not wait for the last round's to end.
        self._needed, self._tokens, self._seconds = max(_LEAST_TRIALS, self.count // 2), 0, 0.0


def _search() -> Generator[int, float, None]:
    """Yields a number of slots to try, and is sent the throughput at it."""
    slots, rest = 1, _FIRST_REST
    yield slots  # the first trial meets a cold cache, and would make one slot look slow
    while True:
        throughput = yield slots
        before = slots
        while slots > 1 and (fewer := (yield slots // 2)) * _GAIN >= throughput:
            slots, throughput = slots // 2, fewer
        step = 2
        while before <= slots < MAX_SLOTS:
            tried = min(slots * step, MAX_SLOTS)
            if (more := (yield tried)) <= throughput * _GAIN:
                break
            step = 4 if more / tried >= _AT_EASE * throughput / slots else 2
            slots, throughput = tried, more
        # It looks again, ever more rarely, since chance or a change of scenario may have misled it.
        for _ in range(rest):
            if (yield slots) == 0:
                break
        rest = min(2 * rest, _LONGEST_REST)
