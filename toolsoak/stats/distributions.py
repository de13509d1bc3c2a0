"""The few distribution functions that the intervals and tests need."""

from collections.abc import Callable
from math import exp, lgamma, log, log1p
from statistics import NormalDist

ALPHA = 0.05
"""How often an interval may miss, or a verdict be wrong."""


def z_score(tail: float) -> float:
    """The normal quantile with this much probability above it."""
    return -NormalDist().inv_cdf(tail)


def log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def binomial_tail(at_least: int, trials: int, rate: float) -> float:
    """The chance of `at_least` passes or more."""
    if at_least <= 0 or rate >= 1:
        return float(at_least <= trials)
    if at_least > trials or rate <= 0:
        return 0.0
    if at_least <= trials * rate:  # sum the side whose terms shrink, so that the loop can stop early
        return 1 - _shrinking_tail(trials - at_least + 1, trials, 1 - rate)
    return _shrinking_tail(at_least, trials, rate)


def _shrinking_tail(at_least: int, trials: int, rate: float) -> float:
    total = term = exp(log_choose(trials, at_least) + at_least * log(rate) + (trials - at_least) * log1p(-rate))
    for passed in range(at_least, trials):
        term *= (trials - passed) / (passed + 1) * rate / (1 - rate)
        total += term
        if term <= total * 1e-17:
            break
    return total


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where `holds` stops being true, between a point where it is and one where it is not. Neither end is tried."""
    for _ in range(40):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return (inside + outside) / 2
