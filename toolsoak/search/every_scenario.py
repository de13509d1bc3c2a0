"""The test that a candidate reaches the goal in every scenario."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log

from toolsoak.search.results import Evidence, Results, Series
from toolsoak.search.spec import Goal
from toolsoak.stats.betting import log_evidence_below, log_sum, lower_bound, passes_needed
from toolsoak.stats.distributions import ALPHA

_FOR_PROMISING = 0.8
"""The share of the 5% that goes to the candidates which did well in their warm-up."""
_LONGEST_RUN = 4
"""Of one scenario. A run lets the server reuse the prompt that it has cached."""


def share_of_error(earlier: int, earlier_promising: int, *, promising: bool) -> float:
    """Both series add up to 1, so the shares stay within 5% however many candidates follow."""
    for_anyone = 10 / ((earlier + 10) * (earlier + 11))
    for_promising = promising / ((earlier_promising + 1) * (earlier_promising + 2))
    return ALPHA * ((1 - _FOR_PROMISING) * for_anyone + _FOR_PROMISING * for_promising)


@dataclass(frozen=True)
class EveryScenario:
    """A candidate's first repetitions set its share of the error, and so are no part of its proof."""

    goal: Goal
    scenarios: tuple[int, ...]
    """Those that are not set aside."""
    earlier: int = 0
    """How many candidates started before this one."""
    earlier_promising: int = 0
    promising: bool = True
    """Its warm-up is good so far, which earns a larger share."""

    @property
    def alpha(self) -> float:
        return share_of_error(self.earlier, self.earlier_promising, promising=self.promising)

    @cached_property
    def warm_up(self) -> int:
        """In all, enough repetitions for two failures at the goal."""
        return max(1, ceil(round(2 / (1 - self.goal.reliability) / len(self.scenarios), 6)))

    def starts_well(self, series: Sequence[Series]) -> bool:
        """Its warm-up has no more failures than a candidate at the goal has on average."""
        missed = [series[index].missed(0, self.warm_up) for index in self.scenarios]
        each = (1 - self.goal.reliability) * self.warm_up
        return sum(missed) <= round(each * len(missed), 6) and max(missed) <= ceil(round(each, 6))

    def took_a_large_share(self, series: Sequence[Series]) -> bool:
        """A share is spent with the first trial of the proof, whether or not the warm-up was ever finished."""
        return self.promising and any(series[index].finished > self.warm_up for index in self.scenarios)

    def wanted(self, series: Sequence[Series]) -> dict[int, int]:
        """For each scenario, the repetitions that prove it if all those still to come pass."""
        warm_up, rate, alpha = self.warm_up, self.goal.reliability, self.alpha
        missed = {index: series[index].missed(warm_up, series[index].finished) for index in self.scenarios}
        return {index: warm_up + count + passes_needed(count, rate, alpha) for index, count in missed.items()}

    def exceeds(self, series: Sequence[Series], repetitions: int) -> bool:
        return max(self.wanted(series).values()) > repetitions

    def weigh(self, series: Sequence[Series]) -> Evidence:
        wanted, own = self.wanted(series), [series[index] for index in self.scenarios]
        counts = [(each.passed, len(each.misses)) for each in own]
        passed, failed = map(sum, zip(*counts, strict=True))
        halfway = self.goal.halfway
        return Evidence(
            proven=all(series[index].final >= count for index, count in wanted.items()),
            dropped=failed > 0 and self._is_hopeless(counts),
            slow=any(bad > 3 and good < halfway * (good + bad) for good, bad in (*counts, (passed, failed))),
            needed=sum(max(0, count - series[index].finished) for index, count in wanted.items()),
        )

    def _is_hopeless(self, counts: Sequence[tuple[int, int]]) -> bool:
        """Whether these passes and failures show it to be under halfway, and it is not clear of the goal either."""
        passed, failed = map(sum, zip(*counts, strict=True))
        halfway = self.goal.halfway
        # Half is bet on all the scenarios together, and half on one of them being weak.
        apart = [log_evidence_below(*count, halfway) for count in counts]
        evidence = log_sum([log_evidence_below(passed, failed, halfway), log_sum(apart) - log(len(counts))]) - log(2)
        weakest = counts[apart.index(max(apart))]
        rate = min(passed / (passed + failed), weakest[0] / sum(weakest) if weakest[1] else 1)
        return evidence >= -log(ALPHA) and rate < (self.goal.reliability + halfway) / 2

    def lower_bound(self, series: Sequence[Series]) -> float:
        """That of its weakest scenario."""
        own, warm_up = (series[index] for index in self.scenarios), self.warm_up
        counts = {(max(0, each.final - warm_up), each.missed(warm_up, each.final)) for each in own}
        return min(lower_bound(trials - missed, missed, self.alpha) for trials, missed in counts)

    def next_scenarios(self, series: Sequence[Series], room: int, earlier: Sequence[Results]) -> list[int]:
        """The likeliest to fail go first. That changes what a search costs, and never what it proves."""
        wanted, risks, warm_up = self.wanted(series), self._risks(series, earlier), self.warm_up
        issued = [each.issued for each in series]

        def turn(scenario: int) -> tuple[bool, float, float]:
            """A large share of the error is not spent before the whole warm-up has earned it."""
            count, risk = issued[scenario], risks[scenario]
            return self.promising and count >= warm_up, (count + 1) / risk, -risk

        chosen: list[int] = []
        while len(chosen) < room and (short := [index for index, count in wanted.items() if issued[index] < count]):
            scenario = min(short, key=turn)
            run = min(1 + issued[scenario] // 6, _LONGEST_RUN, wanted[scenario] - issued[scenario])
            chosen += [scenario] * run
            issued[scenario] += run
        return chosen

    def _risks(self, series: Sequence[Series], earlier: Sequence[Results]) -> list[float]:
        """A guess at its failure rate in each scenario: from the candidates just before it, then its own."""
        guesses = [0.0] * len(series)
        for results in earlier[-6:]:
            guesses = [
                (guess + len(each.misses) / each.finished) / 2 if each.finished else guess
                for guess, each in zip(guesses, results.series, strict=True)
            ]
        return [
            (len(each.misses) + guess) / (each.finished + 1) + 1 - self.goal.halfway
            for guess, each in zip(guesses, series, strict=True)
        ]
