"""One rate across several scenarios, with the range that undecided trials leave."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from toolsoak.stats.distributions import ALPHA
from toolsoak.stats.intervals import Interval, fixed_suite_score
from toolsoak.stats.sequential import anytime_interval
from toolsoak.store.sweeps import Sweep


class Count(NamedTuple):
    """The trials of one scenario, of which there is at least one."""

    passed: int
    undecided: int
    scored: int
    weight: float


class Score(NamedTuple):
    rate: float
    rate_high: float
    low: float
    """Of an interval for these very scenarios."""
    high: float


class Design(NamedTuple):
    """How a sweep chose its trials, which decides how they may be added up."""

    decide: float | None = None
    """The rate against which it stopped early."""
    drawn: bool = False
    """It drew each trial's scenario by weight, so the trials already are a sample of the traffic."""

    def weights(self, counts: Sequence[Count]) -> list[float]:
        return [count.scored if self.drawn else count.weight for count in counts]


def score(counts: Sequence[Count], design: Design, alpha: float = ALPHA, *, exact: bool = False) -> Score:
    weights = design.weights(counts)

    def at(passes: list[tuple[int, int]]) -> tuple[float, Interval]:
        rate, interval = fixed_suite_score(passes, weights, alpha, exact=exact and design.decide is None)
        if design.decide is None:
            return rate, interval
        if design.drawn:
            passed, scored = map(sum, zip(*passes, strict=True))
            return rate, anytime_interval(passed, scored, design.decide, alpha)
        # Cells that were stopped one by one cannot be added up, but the bounds of each hold.
        bounds = [anytime_interval(*each, design.decide, alpha / len(passes)) for each in passes]
        return rate, Interval(*(fmean(ends, weights) for ends in zip(*bounds, strict=True)))

    rate, (low, high) = at([(count.passed, count.scored) for count in counts])
    if not any(count.undecided for count in counts):
        return Score(rate, rate, low, high)
    rate_high, (_, high) = at([(count.passed + count.undecided, count.scored) for count in counts])
    return Score(rate, rate_high, low, high)


def design_of(sweep: Sweep) -> Design:
    return Design(sweep.decide, drawn=sweep.kind == "search" and sweep.goal.overall)
