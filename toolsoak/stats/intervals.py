"""Intervals for a pass rate over a number of trials that was fixed beforehand."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from toolsoak.stats.distributions import ALPHA, binomial_tail, boundary, z_score

_Z = z_score(ALPHA / 2)


class Interval(NamedTuple):
    low: float
    high: float


def wilson(passed: float, scored: float) -> Interval:
    """Wilson's 95% interval. With no trials, any rate is possible."""
    if scored <= 0:
        return Interval(0.0, 1.0)
    centre = (passed + _Z**2 / 2) / (scored + _Z**2)
    half = _Z * sqrt(max(0.0, passed * (scored - passed)) / scored + _Z**2 / 4) / (scored + _Z**2)
    return Interval(centre - half if passed > 0 else 0.0, centre + half if passed < scored else 1.0)


def exact_bounds(passed: int, scored: int, tail: float) -> Interval:
    """Clopper and Pearson's bounds, each of which is wrong with a chance of at most `tail`."""

    def low(count: int) -> float:
        if count == 0:
            return 0.0
        return boundary(lambda rate: binomial_tail(count, scored, rate) > tail, count / scored, 0.0)

    return Interval(low(passed), 1 - low(scored - passed))


def suite_score(counts: Sequence[tuple[int, int]]) -> tuple[float, Interval] | None:
    """The mean of the scenarios' rates, from (passed, scored) for each, with a 95% interval.

    The scenario is the sampled unit: more repetitions of the same few scenarios say little about the next one.
    """
    scored = [(passed, total) for passed, total in counts if total]
    if not scored:
        return None
    rates = [passed / total for passed, total in scored]
    if len(scored) == 1:
        return rates[0], wilson(*scored[0])
    return fmean(rates), Interval(_lowest_mean(rates), 1 - _lowest_mean([1 - rate for rate in rates]))


def fixed_suite_score(counts: Sequence[tuple[int, int]]) -> tuple[float, Interval]:
    """The same mean, with an interval for these very scenarios only: the one by which to compare two nights.

    Each must have a scored trial. It errs wide, since scenarios that differ in rate vary less than Wilson assumes.
    """
    rate = fmean([passed / scored for passed, scored in counts])
    effective = len(counts) ** 2 / sum(1 / scored for _, scored in counts)
    return rate, wilson(rate * effective, effective)


def _lowest_mean(rates: Sequence[float]) -> float:
    """A score bound whose variance allows for unseen scenarios that always fail.

    The usual cluster-robust variance is zero when every scenario agrees, which is common and proves little.
    Mixing the observed rates with zeros instead gives Wilson's equation on a shrunken scale.
    """
    total = sum(rates)
    if total == 0:
        return 0.0
    scale = sum(rate**2 for rate in rates) / total
    return scale * wilson(total / scale, len(rates)).low
