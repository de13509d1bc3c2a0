"""--slots auto: finding the number of trials at once that a server rewards, for one model."""

import math
from collections.abc import Generator
from statistics import fmean
from typing import NamedTuple

MAX_SLOTS = 128
SAFE_SLOTS = 8
"""Up to here a trial gets a time limit for each slot, so even a server that only queues lets it finish."""

_FIRST_TRY = _LEAST_TRIALS = 4
# More slots must bring this much more throughput. Less is within the noise of a few trials.
_GAIN = 1.25
# A server that keeps this share of its pace per trial is far from full, so the next step is a longer one.
_AT_EASE = 0.6
# How many measurements lie between two looks at other numbers.
_FIRST_REST, _LONGEST_REST = 6, 48

Search = Generator[int, float, int]
"""Yields a number of slots to try, is sent the throughput at it, and returns the best."""


class Meter(NamedTuple):
    """All that the server has done for us so far."""

    tokens: int
    busy_seconds: float


class AutoSlots:
    def __init__(self, remembered: int | None = None) -> None:
        self.count = 1
        self.best: int | None = None
        """Set whenever a search ends, for the next run to remember."""
        self._remembered = remembered
        self._search: Search | None = None
        self._start: Meter | None = None
        self._ended = 0
        self._headroom = math.inf
        """How many times longer the last trial could have taken, within its time limit."""

    @property
    def has_baseline(self) -> bool:
        return self._search is not None

    def note_baseline(self, cold: float, warm: float, headroom: float) -> None:
        """The first trial's tokens a second, alone: in all, and at best. It met a cold cache, so neither is sure."""
        self._search, self._headroom = self._search_for_ever(cold, warm), headroom
        self.count = next(self._search)

    def note_start(self, meter: Meter) -> None:
        """A measurement begins with the first trial that starts in it."""
        self._start = self._start or meter

    def note_end(self, meter: Meter, headroom: float) -> None:
        """Of a trial that met all the slots in use."""
        if self._start is None:
            return
        self._ended, self._headroom = self._ended + 1, headroom
        if self._ended >= max(_LEAST_TRIALS, self.count):  # trials that began together end together, so take them all
            tokens, seconds = (now - before for now, before in zip(meter, self._start, strict=True))
            self._go_on(tokens / max(seconds, 1e-9))

    def note_crowding(self) -> None:
        """A trial had to be run again alone, so this number is too high whatever its throughput."""
        self._go_on(0)

    def measure_again(self) -> None:
        self._start, self._ended = None, 0

    def _go_on(self, throughput: float) -> None:
        if self._search:
            self.count = self._search.send(throughput)
        self.measure_again()

    def _search_for_ever(self, cold: float, warm: float) -> Search:
        slots, rest = 1, 2 * _FIRST_REST if self._remembered == 1 else _FIRST_REST
        if (first := self._step(min(self._remembered or _FIRST_TRY, SAFE_SLOTS))) > 1:
            slots = self.best = yield from self._first_search(first, cold, warm)
        while True:
            # It looks again, ever more rarely, since chance or a change of scenario may have misled it.
            measured: list[float] = []
            while len(measured) < rest and 0 not in measured:
                measured.append((yield slots))
            throughput = measured[-1] and fmean(measured[-3:])
            fewer = yield from _descend(slots, throughput)
            best = self.best = fewer if fewer < slots else (yield from self._climb(slots, throughput, 2))[0]
            slots, rest = best, min(2 * rest, _LONGEST_REST) if best == slots else _FIRST_REST

    def _first_search(self, slots: int, cold: float, warm: float) -> Search:
        """What is remembered is taken only once the server has shown that it still batches."""
        throughput = yield slots
        alone = (yield 1) if cold * _GAIN < throughput <= warm * _GAIN else warm
        if throughput <= alone * _GAIN:
            return 1
        at_ease = throughput / slots >= _AT_EASE * min(cold, alone)
        if self._remembered and (at_ease or self._remembered == slots):
            return self._remembered
        best, throughput = yield from self._climb(slots, throughput, 4 if at_ease else 2)
        return best if best == MAX_SLOTS else (yield from _descend(best, throughput))

    def _climb(self, slots: int, throughput: float, step: int) -> Generator[int, float, tuple[int, float]]:
        while (tried := min(slots * self._step(step), MAX_SLOTS)) > slots:
            if (more := (yield tried)) <= throughput * _GAIN:
                break
            step = 4 if more / tried >= _AT_EASE * throughput / slots else 2
            slots, throughput = tried, more
        return slots, throughput

    def _step(self, wanted: int) -> int:
        """The factor to go up by. If the server only queues the new trials, they must still end within their limit."""
        while wanted > 1 and wanted * _GAIN > self._headroom:
            wanted //= 2
        return wanted


def _descend(slots: int, throughput: float) -> Search:
    while slots > 1 and ((fewer := (yield slots // 2)) * _GAIN >= throughput or not fewer):
        slots, throughput = slots // 2, fewer
    return slots
