"""Evidence about a pass rate, as the winnings of bets on each trial.

Where the claim that is bet against is true, no bet is favourable. So the winnings ever multiply by 1/alpha with a
chance of at most alpha (Ville), whenever one looks and whichever scenario is tried next. Each function averages a few
bets, since the true rate is not known.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import exp, log, log1p
from typing import NamedTuple

from toolsoak.stats.distributions import boundary

# For each bet on passing: its weight, and the share of it that a failure leaves.
_BETS_ON_PASSING = ((0.5, 0.02), (0.3, 0.2), (0.2, 0.55))
# The bets on failing are best for a rate of good**2, good**6 and good**20: at 95%, for 90%, 74% and 36%.
_POWERS = (2, 6, 20)
# For each bet on a mean: its weight, and the share of its money that it risks on each trial. The large stakes win
# fastest where the guesses are good, and the small ones still win where they are not.
_STAKES_ABOVE = ((0.02, 0.1), (0.13, 0.3), (0.45, 0.6), (0.4, 0.9))
_STAKES_BELOW = ((0.02, 0.1), (0.03, 0.3), (0.15, 0.6), (0.8, 0.99))
_LEAST_RATE = 0.001


class Score(NamedTuple):
    """A trial's estimate of the mean. It lies within 1 of `guess`, which was fixed before the trial."""

    value: float
    guess: float


class Winnings(NamedTuple):
    """As logarithms."""

    now: float
    highest: float


@lru_cache(maxsize=65_536)
def log_evidence_above(passed: int, failed: int, rate: float) -> float:
    """Against the claim that the true rate is `rate` or less. It falls as `rate` rises."""
    return log_sum(
        log(weight) + failed * log(kept) + passed * log(kept + (1 - kept) / rate) for weight, kept in _BETS_ON_PASSING
    )


@lru_cache(maxsize=65_536)
def log_evidence_below(passed: int, failed: int, good: float) -> float:
    """Against the claim that the true rate is `good` or more."""
    bets = (passed * (power - 1) * log(good) + failed * (log1p(-(good**power)) - log1p(-good)) for power in _POWERS)
    return log_sum(bets) - log(len(_POWERS))


def lower_bound(passed: int, failed: int, alpha: float) -> float:
    """The highest rate that these trials prove."""
    if not passed:
        return 0.0
    return boundary(lambda rate: log_evidence_above(passed, failed, rate) >= -log(alpha), 0.0, 1.0)


@lru_cache(maxsize=4096)
def passes_needed(failed: int, rate: float, alpha: float) -> int:
    """How many passes, beside that many failures, prove `rate`."""
    too_few, enough = 0, 1
    while log_evidence_above(enough, failed, rate) < -log(alpha):
        too_few, enough = enough, 2 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        proven = log_evidence_above(middle, failed, rate) >= -log(alpha)
        too_few, enough = (too_few, middle) if proven else (middle, enough)
    return enough


def bet_on_mean(scores: Sequence[Score], rate: float, *, above: bool) -> Winnings:
    """Against the claim that the true mean is `rate` or less, or else that it is `rate` or more."""
    sign = 1 if above else -1
    (first, a), (second, b), (third, c), (fourth, d) = _STAKES_ABOVE if above else _STAKES_BELOW
    now = highest = 0.0
    for value, guess in scores:
        gain = sign * (value - rate) / (1 + sign * (rate - guess))  # at least -1
        first, second, third = first * (1 + a * gain), second * (1 + b * gain), third * (1 + c * gain)
        fourth *= 1 + d * gain
        total = first + second + third + fourth
        first, second, third, fourth = first / total, second / total, third / total, fourth / total
        now += log(total)
        highest = max(highest, now)
    return Winnings(now, highest)


def lower_bound_of_mean(scores: Sequence[Score], alpha: float) -> float:
    """The highest mean that these trials prove."""

    def proven(rate: float) -> bool:
        return bet_on_mean(scores, rate, above=True).highest >= -log(alpha)

    return boundary(proven, _LEAST_RATE, 1.0) if proven(_LEAST_RATE) else 0.0


def log_sum(logs: Iterable[float]) -> float:
    terms = list(logs)
    largest = max(terms)
    return largest + log(sum(exp(term - largest) for term in terms))
