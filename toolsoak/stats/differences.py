"""Whether two sides pass at different rates: exact tests, intervals, and how many trials it takes to tell."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil, exp, hypot, log, sqrt
from typing import Literal, Self

from toolsoak.stats.distributions import ALPHA, binomial_tail, boundary, log_choose, z_score
from toolsoak.stats.intervals import Interval, wilson
from toolsoak.stats.sequential import log_evidence

POWER = 0.8
# Pairing leaves out the trials that have no partner, which is worth it only while they are few.
_PAIRED_SHARE = 0.8


@dataclass(frozen=True)
class Counts:
    """One scenario's scored trials on sides a and b, neither of them empty."""

    a_passed: int
    a_scored: int
    b_passed: int
    b_scored: int
    discordant: int | None = None
    """The pairs of one seed in which just one side passed. None when the trials are not paired."""
    centre: float | None = None
    """The --decide rate, when a side's number of trials depended on how they went."""

    @classmethod
    def of(cls, a: Mapping[int, bool], b: Mapping[int, bool], centre: float | None = None) -> Self:
        """From whether each seed passed on each side."""
        seeds = a.keys() & b.keys()
        if centre is not None or len(seeds) < _PAIRED_SHARE * max(len(a), len(b)):
            return cls(sum(a.values()), len(a), sum(b.values()), len(b), centre=centre)
        discordant = sum(a[seed] != b[seed] for seed in seeds)
        return cls(sum(a[seed] for seed in seeds), len(seeds), sum(b[seed] for seed in seeds), len(seeds), discordant)

    @property
    def weight(self) -> float:
        """Mantel and Haenszel's, which is also the weight that the stratified test gives a scenario."""
        return self.a_scored * self.b_scored / (self.a_scored + self.b_scored)

    def swapped(self) -> Self:
        return replace(
            self, a_passed=self.b_passed, a_scored=self.b_scored, b_passed=self.a_passed, b_scored=self.a_scored
        )


def method(strata: Sequence[Counts]) -> Literal["mcnemar", "fisher", "stratified", "anytime"]:
    if any(counts.centre is not None for counts in strata):
        return "anytime"
    if all(counts.discordant is not None for counts in strata):
        return "mcnemar"
    return "fisher" if len(strata) == 1 else "stratified"


def pooled(strata: Sequence[Counts]) -> Counts:
    """One table with the strata's weighted rates, so that uneven counts cannot reverse a difference (Simpson)."""
    a_passed, b_passed = sum(c.a_passed for c in strata), sum(c.b_passed for c in strata)
    a_scored, b_scored = sum(c.a_scored for c in strata), sum(c.b_scored for c in strata)
    if method(strata) == "mcnemar":
        return Counts(a_passed, a_scored, b_passed, b_scored, sum(c.discordant or 0 for c in strata))
    a, b = _rates(strata)
    return Counts(round(a * a_scored), a_scored, round(b * b_scored), b_scored, centre=strata[0].centre)


def _rates(strata: Sequence[Counts]) -> tuple[float, float]:
    total = sum(c.weight for c in strata)
    return (
        sum(c.weight * (c.a_passed / c.a_scored) for c in strata) / total,
        sum(c.weight * (c.b_passed / c.b_scored) for c in strata) / total,
    )


def difference(strata: Sequence[Counts]) -> float:
    """b's rate less a's. Rounded, so that equal rates give exactly zero."""
    a, b = _rates(strata)
    return round(b - a, 12) + 0.0


def difference_interval(strata: Sequence[Counts]) -> Interval:
    """Bonett and Price's 95% interval for pairs, Newcombe's without them, or an anytime-valid one."""
    total = pooled(strata)
    if total.centre is not None:
        return _anytime_interval(total, total.centre)
    if total.discordant is not None:
        pairs = total.a_scored + 2
        centre = (total.b_passed - total.a_passed) / pairs
        half = z_score(ALPHA / 2) * sqrt(((total.discordant + 2) / pairs - centre**2) / pairs)
        return Interval(max(-1.0, centre - half), min(1.0, centre + half))
    a, b = _rates(strata)
    weight = sum(c.weight for c in strata)
    a_trials = weight**2 / sum(c.weight**2 / c.a_scored for c in strata)
    b_trials = weight**2 / sum(c.weight**2 / c.b_scored for c in strata)
    (a_low, a_high), (b_low, b_high) = wilson(a * a_trials, a_trials), wilson(b * b_trials, b_trials)
    return Interval(b - a - hypot(b - b_low, a_high - a), b - a + hypot(b_high - b, a - a_low))


def p_worse(strata: Sequence[Counts]) -> float:
    """One-sided: the chance that b does this badly if it is no worse. Stopped cells are tested one at a time."""
    if method(strata) == "anytime":
        (counts,) = strata
        return _anytime_p(counts) if difference(strata) < 0 else 1.0
    paired = [c for c in strata if c.discordant is not None]
    flips = sum(c.discordant or 0 for c in paired)
    gained = (flips + sum(c.b_passed - c.a_passed for c in paired)) // 2
    # Given every margin, b's passes are a sum of hypergeometric counts and of one coin flip for each discordant pair.
    least, chances = 0, [1.0]
    for counts in strata:
        if counts.discordant is None:
            surplus, table = _hypergeometric(counts)
            least, chances = _trimmed(least - surplus, _convolve(chances, table))
    tails = (
        chance * binomial_tail(flips - gained + excess, flips, 0.5) for excess, chance in enumerate(chances, least)
    )
    return min(1.0, sum(tails))


def p_different(strata: Sequence[Counts]) -> float:
    """Two-sided: twice the smaller tail. The anytime test looks both ways as it is."""
    if method(strata) == "anytime":
        (counts,) = strata
        return _anytime_p(counts)
    return min(1.0, 2 * p_worse(strata if difference(strata) <= 0 else [counts.swapped() for counts in strata]))


def _hypergeometric(counts: Counts) -> tuple[int, list[float]]:
    """The chance of each number of passes that b could have had, and how far above the first of these it is."""
    passed = counts.a_passed + counts.b_passed
    least, most = max(0, passed - counts.a_scored), min(passed, counts.b_scored)
    tables = log_choose(counts.a_scored + counts.b_scored, passed)
    chances = [
        exp(log_choose(counts.b_scored, k) + log_choose(counts.a_scored, passed - k) - tables)
        for k in range(least, most + 1)
    ]
    least, chances = _trimmed(least, chances)
    return counts.b_passed - least, chances


def _trimmed(least: int, chances: list[float]) -> tuple[int, list[float]]:
    """Without the far tails, which would make a large sweep's convolution slow and change no verdict."""
    kept = [index for index, chance in enumerate(chances) if chance > 1e-20]
    return least + kept[0], chances[kept[0] : kept[-1] + 1]


def _convolve(first: list[float], second: list[float]) -> list[float]:
    result = [0.0] * (len(first) + len(second) - 1)
    for shift, factor in enumerate(second):
        for index, chance in enumerate(first, shift):
            result[index] += factor * chance
    return result


def _joint_evidence(counts: Counts, a_rate: float, b_rate: float, centre: float) -> float:
    return log_evidence(counts.a_passed, counts.a_scored, a_rate, centre) + log_evidence(
        counts.b_passed, counts.b_scored, b_rate, centre
    )


def _anytime_p(counts: Counts) -> float:
    """The product of the two sides' martingales, at the common rate that is kindest to "no difference"."""
    assert counts.centre is not None
    common = (counts.a_passed + counts.b_passed) / (counts.a_scored + counts.b_scored)
    return exp(-max(0.0, _joint_evidence(counts, common, common, counts.centre)))


@lru_cache(maxsize=1024)
def _anytime_interval(counts: Counts, centre: float) -> Interval:
    """The differences within the joint confidence region, which leaves 0 out exactly when the test rejects."""

    def plausible(gap: float) -> bool:
        def evidence(a_rate: float) -> float:
            return _joint_evidence(counts, a_rate, a_rate + gap, centre)

        # The evidence is convex in a's rate, so its minimum is where it stops falling.
        low, high = max(0.0, -gap) + 1e-13, min(1.0, 1 - gap) - 1e-13
        return evidence(boundary(lambda rate: slope(rate, gap) < 0, low, high)) < -log(ALPHA)

    def slope(a_rate: float, gap: float) -> float:
        sides = (counts.a_passed, counts.a_scored, a_rate), (counts.b_passed, counts.b_scored, a_rate + gap)
        return sum((scored * rate - passed) / (rate * (1 - rate)) for passed, scored, rate in sides)

    seen = difference([counts])
    return Interval(*(end if seen == end else boundary(plausible, seen, end) for end in (-1.0, 1.0)))


def trials_needed(strata: Sequence[Counts], alpha: float) -> int | None:
    """About how many trials on each side give a two-sided test at `alpha` 80% power for the difference seen."""
    gap, total = abs(difference(strata)), pooled(strata)
    if gap == 0:
        return None
    a, b = _rates(strata)
    if total.discordant is not None:
        null = total.discordant / total.a_scored
        actual = max(0.0, null - gap**2)
    else:
        null, actual = (a + b) * (2 - a - b) / 2, a * (1 - a) + b * (1 - b)
    spread = z_score(alpha / 2) * sqrt(null) + z_score(1 - POWER) * sqrt(actual)
    return ceil((spread / gap) ** 2 + 2 / gap)  # the last term makes up for an exact test's caution


def smallest_drop(strata: Sequence[Counts], alpha: float) -> float | None:
    """The least fall from a's rate that `p_worse` finds at `alpha` with these numbers of trials, if any."""
    total = pooled(strata)
    start = total.a_passed * total.b_scored // total.a_scored

    def shows(lost: int) -> bool:
        discordant = None if total.discordant is None else lost
        return p_worse([replace(total, b_passed=start - lost, discordant=discordant)]) <= alpha

    lost = bisect_left(range(start + 1), True, key=shows)
    return total.a_passed / total.a_scored - (start - lost) / total.b_scored if lost <= start else None
