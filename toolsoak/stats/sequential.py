"""Inference that stays valid when the trials are watched and stopped early: a beta-mixture likelihood ratio.

At the true rate the ratio is a martingale, so it ever reaches 1/alpha with a chance of at most alpha (Ville).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log, log1p
from typing import Literal

from toolsoak.stats.distributions import ALPHA, boundary, log_beta
from toolsoak.stats.intervals import Interval

Side = Literal["above", "below"]

# The mixture is centred on the rate in question, with the weight of this many trials.
_PRIOR_TRIALS = 2


@dataclass(frozen=True)
class Decision:
    side: Side
    trials: int
    """How many of the scored repetitions it took."""


def log_evidence(passed: float, scored: float, against: float, centre: float) -> float:
    """How much better the mixture around `centre` explains the trials than the rate `against` does."""
    a, b, failed = _PRIOR_TRIALS * centre, _PRIOR_TRIALS * (1 - centre), scored - passed
    likelihood = (passed * log(against) if passed else 0) + (failed * log1p(-against) if failed else 0)
    return log_beta(a + passed, b + failed) - log_beta(a, b) - likelihood


def side_of(passed: int, scored: int, rate: float) -> Side | None:
    """The side of `rate` that these trials prove the model to be on, if they do."""
    if log_evidence(passed, scored, rate, rate) < -log(ALPHA):
        return None
    return "above" if passed > rate * scored else "below"


def decide(passes: Sequence[bool], rate: float) -> Decision | None:
    """The first point at which the scored repetitions, in their order, settle the question."""
    passed = 0
    for scored, success in enumerate(passes, 1):
        passed += success
        if side := side_of(passed, scored, rate):
            return Decision(side, scored)
    return None


@lru_cache(maxsize=4096)  # the same few counts come up in cell after cell
def anytime_interval(passed: float, scored: float, centre: float, alpha: float = ALPHA) -> Interval:
    """The confidence sequence that goes with `decide(..., centre)`: it leaves `centre` out once that has decided."""
    if scored <= 0:
        return Interval(0.0, 1.0)

    def plausible(rate: float) -> bool:
        return log_evidence(passed, scored, rate, centre) < -log(alpha)

    rate = passed / scored
    return Interval(
        boundary(plausible, rate, 0.0) if passed > 0 else 0.0,
        boundary(plausible, rate, 1.0) if passed < scored else 1.0,
    )
