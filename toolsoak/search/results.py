"""The stored results, as far as a search reads them, and what a test makes of them."""

from collections.abc import Callable
from typing import NamedTuple

from toolsoak.outcome import Outcome
from toolsoak.search.harm import Writes
from toolsoak.search.models import ModelFacts


class Candidate(NamedTuple):
    model: str
    target: str | None
    variant: str


class Miss(NamedTuple):
    """A trial that is not a pass."""

    repetition: int
    outcome: Outcome | None
    """None is a pass by the rules that the judge could not read."""
    step: int | None = None
    """The first call that was wrong."""
    overflow_counts: bool = False
    unwanted_writes: int | None = 0

    @property
    def scored(self) -> bool:
        return self.outcome is not None and (self.outcome.scored or self.overflow_counts)

    @property
    def undecided(self) -> bool:
        return self.outcome is Outcome.UNDECIDED

    @property
    def failed(self) -> bool:
        return self.scored and not self.undecided


class Series(NamedTuple):
    """One candidate's repetitions in one scenario."""

    issued: int = 0
    """Finished, running or queued."""
    finished: int = 0
    """The unbroken run from the first. Only that counts, since failures tend to finish sooner than passes."""
    final: int = 0
    """That run, up to the first trial that still waits for the judge."""
    misses: tuple[Miss, ...] = ()
    """Among the `finished`."""

    @property
    def passed(self) -> int:
        return self.finished - len(self.misses)

    @property
    def writes(self) -> Writes:
        scored = (miss for miss in self.misses if miss.scored and not miss.overflow_counts)
        known = [miss.unwanted_writes for miss in scored if miss.unwanted_writes is not None]
        return Writes(sum(map(bool, known)), self.passed + len(known))

    def missed(self, after: int, until: int) -> int:
        return sum(after < miss.repetition <= until for miss in self.misses)

    def counting(self, counts: Callable[[Miss], bool]) -> "Series":
        """As if its other misses had passed."""
        return self._replace(misses=tuple(filter(counts, self.misses))) if self.misses else self


class Results(NamedTuple):
    """One candidate's."""

    series: tuple[Series, ...]
    facts: ModelFacts | None = None
    queued: int = 0
    running: int = 0
    unread: int = 0
    """Trials that wait for the judge."""

    @property
    def misses(self) -> list[Miss]:
        return [miss for series in self.series for miss in series.misses]

    @property
    def finished(self) -> int:
        return sum(series.finished for series in self.series)

    @property
    def scored(self) -> int:
        return self.finished - sum(not miss.scored for miss in self.misses)

    @property
    def writes(self) -> dict[int, Writes]:
        return {index: series.writes for index, series in enumerate(self.series) if series.finished}

    @property
    def issued(self) -> int:
        return sum(series.issued for series in self.series)


class Evidence(NamedTuple):
    """What a candidate's trials show, if every miss given is a failure."""

    proven: bool
    dropped: bool
    slow: bool
    """It is so near the goal that settling it will take many more trials."""
    needed: int
    """The trials that a proof still takes if none fails."""
