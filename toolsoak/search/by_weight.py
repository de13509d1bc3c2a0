"""The test that a candidate reaches the goal overall: on the share of the traffic that the scenarios stand for.

Each candidate has its own endless row of random draws, fixed by the sweep's seed. The k-th draw of a scenario is
that scenario's repetition k. So no draw is stored, trials may run in any order, and a test that is set aside, or
brought back, is simply skipped or not.
"""

import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice, takewhile
from math import ceil, log, log1p
from typing import NamedTuple

from toolsoak.search.results import Evidence, Series
from toolsoak.search.spec import Goal
from toolsoak.stats.betting import Score, bet_on_mean, lower_bound_of_mean

GUESSING_DRAWS = 600
"""How many of a candidate's draws guide the later ones' guesses. Without a budget it is paused no sooner."""
_FIRST_GUESS, _FIRST_GUESS_TRIALS = 0.93, 1.5
"""Of a scenario that nothing has run, and how many trials that is worth."""
_EARLIER_TRIALS = 0.5
"""How many of a candidate's own trials the earlier candidates' results are worth."""
_DROP_RISKS = ((0.5, 0.1), (0.2, 1 / 3))
"""For a rate that far along from the goal to 100%, the most that the chance of being dropped may be."""


class Draw(NamedTuple):
    scenario: int
    repetition: int
    turn: int
    """Which of the logged turns that the scenario stands for."""


class Tally(NamedTuple):
    """The earlier candidates' results in each scenario."""

    passed: tuple[float, ...]
    trials: tuple[float, ...]

    def halved(self) -> "Tally":
        """For a new model, of which the smaller ones say less."""
        return Tally(*(tuple(count / 2 for count in counts) for counts in self))


@dataclass(frozen=True)
class ByWeight:
    goal: Goal
    weights: tuple[float, ...] = field(hash=False)
    set_aside: frozenset[int]
    seed: str
    alpha: float
    earlier: Tally = field(hash=False)

    def draws(self) -> Iterator[Draw]:
        uniform, ends = random.Random(self.seed).random, list(accumulate(self.weights))
        counts = [0] * len(ends)
        while True:
            point = uniform() * ends[-1]
            scenario = min(bisect(ends, point), len(ends) - 1)
            if scenario not in self.set_aside:
                counts[scenario] += 1
                yield Draw(scenario, counts[scenario], int(ends[scenario] - point))

    def _outcomes(self, series: Sequence[Series], *, final: bool) -> Iterator[tuple[Draw, bool]]:
        """Up to the first draw that has no result yet, each with whether it passed."""
        missed = {(index, miss.repetition) for index, each in enumerate(series) for miss in each.misses}
        ends = [each.final if final else each.finished for each in series]
        done = takewhile(lambda draw: draw.repetition <= ends[draw.scenario], self.draws())
        return ((draw, draw[:2] not in missed) for draw in done)

    def _scores(self, series: Sequence[Series], *, final: bool) -> list[Score]:
        """Each result less the guess for its scenario, plus the mean of all the guesses, as they were before it.

        That has the true rate as its mean whatever the guesses, and good ones take away most of its variance.
        """
        weights = [0 if index in self.set_aside else weight for index, weight in enumerate(self.weights)]
        total = sum(weights)
        guesses = [
            (passed + _FIRST_GUESS * _FIRST_GUESS_TRIALS) / (trials + _FIRST_GUESS_TRIALS)
            for passed, trials in zip(*self.earlier, strict=True)
        ]
        mean = sum(weight * guess for weight, guess in zip(weights, guesses, strict=True)) / total
        scores = []
        for (scenario, repetition, _), passed in self._outcomes(series, final=final):
            surprise = passed - guesses[scenario]
            scores.append(Score(mean + surprise, mean))
            change = surprise / (repetition + _EARLIER_TRIALS)
            guesses[scenario] += change
            mean += change * weights[scenario] / total
        return scores

    def tally_with(self, series: Sequence[Series]) -> Tally:
        """What the next candidate's guesses start from."""
        passes, trials = map(list, self.earlier)
        for draw, passed in islice(self._outcomes(series, final=True), GUESSING_DRAWS):
            passes[draw.scenario] += passed
            trials[draw.scenario] += 1
        return Tally(tuple(passes), tuple(trials))

    def exceeds(self, series: Sequence[Series], repetitions: int) -> bool:
        return sum(each.finished for each in series) >= repetitions * len(series)

    def weigh(self, series: Sequence[Series]) -> Evidence:
        goal, enough = self.goal, -log(self.alpha)
        scores = self._scores(series, final=False)
        now, highest = bet_on_mean(scores, goal.reliability, above=True)
        needed = 0 if highest >= enough else ceil((enough - now) / self._gain(scores))
        if any(each.final < each.finished for each in series):
            highest = bet_on_mean(self._scores(series, final=True), goal.reliability, above=True).highest
        under = ((goal.reliability + way * (1 - goal.reliability), chance) for way, chance in _DROP_RISKS)
        return Evidence(
            proven=highest >= enough,
            dropped=all(bet_on_mean(scores, rate, above=False).highest >= -log(chance) for rate, chance in under),
            slow=now < enough / 4,
            needed=needed,
        )

    def _gain(self, scores: Sequence[Score]) -> float:
        """About what a pass adds to the logarithm of the winnings."""
        rate = self.goal.reliability
        return log1p(0.8 * (1 - rate) / (1 + rate - (scores[-1].guess if scores else _FIRST_GUESS)))

    def lower_bound(self, series: Sequence[Series]) -> float:
        return lower_bound_of_mean(self._scores(series, final=True), self.alpha)

    def first_of_each_turn(self, series: Sequence[Series]) -> tuple[int, int]:
        """The passes and trials among the first trials of the logged turns, which are a sample of the traffic."""
        first: dict[tuple[int, int], bool] = {}
        for draw, passed in self._outcomes(series, final=True):
            first.setdefault((draw.scenario, draw.turn), passed)
        return sum(first.values()), len(first)

    def next_scenarios(self, series: Sequence[Series], room: int) -> list[int]:
        waiting = (draw for draw in self.draws() if draw.repetition > series[draw.scenario].issued)
        return [draw.scenario for draw in islice(waiting, room)]
