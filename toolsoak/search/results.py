"""The stored results, as far as a search reads them."""

from typing import NamedTuple

from toolsoak.outcome import Outcome


class Candidate(NamedTuple):
    model: str
    target: str | None
    variant: str


class Miss(NamedTuple):
    """A trial that is not a pass."""

    repetition: int
    outcome: Outcome | None
    """None is a pass by the rules that the judge could not read."""

    @property
    def scored(self) -> bool:
        return self.outcome is not None and self.outcome.scored


class Series(NamedTuple):
    """One candidate's repetitions in one scenario."""

    issued: int = 0
    """Finished, running or queued."""
    finished: int = 0
    """The unbroken run from the first. Only that counts, since failures tend to finish sooner than passes."""
    final: int = 0
    """That run, up to the first pass that still waits for the judge."""
    misses: tuple[Miss, ...] = ()
    """Among the `finished`."""

    @property
    def failed(self) -> int:
        return sum(miss.scored for miss in self.misses)

    @property
    def passed(self) -> int:
        return self.finished - len(self.misses)

    def missed(self, after: int, until: int) -> int:
        return sum(after < miss.repetition <= until for miss in self.misses)


class Met(NamedTuple):
    """What the server told of the model that answered."""

    size_bytes: int | None = None
    parameters: int | None = None
    memory_bytes: int | None = None
    supports_tools: bool | None = None
    thinks: bool = False
    builds: int = 1
    """How many different weights, kinds of server or judges its trials met."""


class Results(NamedTuple):
    """One candidate's."""

    series: tuple[Series, ...]
    met: Met | None = None
    queued: int = 0
    running: int = 0
    unread: int = 0
    """Passes that wait for the judge."""

    @property
    def passed(self) -> int:
        return sum(series.passed for series in self.series)

    @property
    def scored(self) -> int:
        return sum(series.passed + series.failed for series in self.series)

    @property
    def issued(self) -> int:
        return sum(series.issued for series in self.series)
