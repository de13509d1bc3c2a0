"""Intervals for a pass rate over a number of trials that was fixed beforehand."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil, floor, sqrt
from statistics import fmean
from typing import NamedTuple

from toolsoak.stats.distributions import ALPHA, binomial_tail, boundary, z_score

_z_score = lru_cache(maxsize=256)(z_score)


class Interval(NamedTuple):
    low: float
    high: float


def wilson(passed: float, scored: float, alpha: float = ALPHA) -> Interval:
    """Wilson's 95% interval. With no trials, any rate is possible."""
    if scored <= 0:
        return Interval(0.0, 1.0)
    z = _z_score(alpha / 2)
    centre = (passed + z**2 / 2) / (scored + z**2)
    half = z * sqrt(max(0.0, passed * (scored - passed)) / scored + z**2 / 4) / (scored + z**2)
    return Interval(centre - half if passed > 0 else 0.0, centre + half if passed < scored else 1.0)


def exact_bounds(passed: int, scored: int, tail: float) -> Interval:
    """Clopper and Pearson's bounds, each of which is wrong with a chance of at most `tail`."""

    def low(count: int) -> float:
        if count == 0:
            return 0.0
        return boundary(lambda rate: binomial_tail(count, scored, rate) > tail, count / scored, 0.0)

    return Interval(low(passed), 1 - low(scored - passed))


def suite_score(
    counts: Sequence[tuple[int, int]], weights: Sequence[float] | None = None
) -> tuple[float, Interval] | None:
    """The weighted mean of the scenarios' rates, from (passed, scored) for each, with a 95% interval.

    The scenario is the sampled unit: more repetitions of the same few scenarios say little about the next one.
    """
    scored = [(count, weight) for count, weight in zip(counts, weights or [1] * len(counts), strict=True) if count[1]]
    if not scored:
        return None
    rates, kept = [passed / total for (passed, total), _ in scored], [weight for _, weight in scored]
    if len(scored) == 1:
        return rates[0], wilson(*scored[0][0])
    return fmean(rates, kept), Interval(_lowest_mean(rates, kept), 1 - _lowest_mean([1 - r for r in rates], kept))


def fixed_suite_score(
    counts: Sequence[tuple[int, int]],
    weights: Sequence[float] | None = None,
    alpha: float = ALPHA,
    *,
    exact: bool = False,
) -> tuple[float, Interval]:
    """The same mean, with an interval for these very scenarios only: the one by which to compare two nights.

    Each must have a scored trial. It errs wide, since scenarios that differ in rate vary less than Wilson assumes.
    A small `alpha` needs `exact` bounds: with few trials, Wilson's miss far more often than that.
    """
    weights = weights or [1] * len(counts)
    rate = fmean([passed / scored for passed, scored in counts], weights)
    effective = sum(weights) ** 2 / sum(w**2 / scored for w, (_, scored) in zip(weights, counts, strict=True))
    if not exact:
        return rate, wilson(rate * effective, effective, alpha)
    trials = floor(round(effective, 6))
    low, high = (exact_bounds(whole(round(rate * trials, 6)), trials, alpha / 2) for whole in (floor, ceil))
    return rate, Interval(low.low, high.high)


def _lowest_mean(rates: Sequence[float], weights: Sequence[float]) -> float:
    """A score bound whose variance allows for unseen scenarios that always fail.

    The usual cluster-robust variance is zero when every scenario agrees, which is common and proves little.
    Mixing the observed rates with zeros instead gives Wilson's equation on a shrunken scale.
    """
    mean = fmean(rates, weights)
    if mean == 0:
        return 0.0
    scale = fmean([rate**2 for rate in rates], weights) / mean
    effective = sum(weights) ** 2 / sum(weight**2 for weight in weights)  # Kish's
    return scale * wilson(mean / scale * effective, effective).low
