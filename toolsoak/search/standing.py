"""Where one candidate stands: proven, out, or still open."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil, log
from typing import Literal, NamedTuple

from toolsoak.outcome import Outcome
from toolsoak.search.goal import Goal
from toolsoak.search.results import Candidate, Results, Series
from toolsoak.stats.betting import log_evidence_below, log_sum, lower_bound, passes_needed
from toolsoak.stats.distributions import ALPHA
from toolsoak.variants.variant import BASELINE

State = Literal["open", "proven", "dropped", "unscored", "capped", "mixed", "too_large", "no_size", "no_tools"]

_FOR_PROMISING = 0.8
"""The share of the 5% that goes to the candidates which did well in their warm-up."""


class Standing(NamedTuple):
    candidate: Candidate
    results: Results
    state: State
    alpha: float
    """Its share of the 5%: the most that its proof may be wrong."""
    promising: bool
    """Its warm-up is good so far, which earns a larger share."""
    wanted: tuple[int, ...]
    """For each scenario, the repetitions that prove it if all those still to come pass."""


def share_of_error(earlier: int, earlier_promising: int, *, promising: bool) -> float:
    """Both series add up to 1, so the shares stay within 5% however many candidates follow."""
    for_anyone = 10 / ((earlier + 10) * (earlier + 11))
    for_promising = promising / ((earlier_promising + 1) * (earlier_promising + 2))
    return ALPHA * ((1 - _FOR_PROMISING) * for_anyone + _FOR_PROMISING * for_promising)


@lru_cache(maxsize=1024)  # the candidates that are out come again at every step
def assess(goal: Goal, candidate: Candidate, results: Results, earlier: int, earlier_promising: int) -> Standing:
    """The warm-up sets its share of the error, and so is no part of its proof."""
    every, warm_up = results.series, goal.warm_up(len(results.series))
    promising = _starts_well(goal, [series.missed(0, warm_up) for series in every], warm_up)
    alpha = share_of_error(earlier, earlier_promising, promising=promising)
    wanted = _wanted(goal, every, alpha)
    state = _barred(goal, candidate, results) or _by_evidence(goal, every, wanted)
    return Standing(candidate, results, state, alpha, promising, wanted)


def fewest_repetitions(goal: Goal, scenarios: int) -> int:
    """In each scenario, for a first candidate that never fails."""
    return _wanted(goal, [Series()] * scenarios, share_of_error(0, 0, promising=True))[0]


def proven_rate(goal: Goal, standing: Standing) -> float:
    """The lower bound of its weakest scenario, or of their mean."""
    every, warm_up = standing.results.series, goal.warm_up(len(standing.results.series))
    if goal.overall:
        rounds = min(series.final for series in every)
        missed = sum(series.missed(warm_up, rounds) for series in every)
        counts = {(max(0, rounds - warm_up) * len(every), missed)}
    else:
        counts = {(max(0, series.final - warm_up), series.missed(warm_up, series.final)) for series in every}
    return min(lower_bound(trials - missed, missed, standing.alpha) for trials, missed in counts)


def took_a_large_share(goal: Goal, standing: Standing) -> bool:
    """A share is spent with the first trial of the proof, whether or not the warm-up was ever finished."""
    every = standing.results.series
    return standing.promising and any(series.finished > goal.warm_up(len(every)) for series in every)


def _starts_well(goal: Goal, missed: Sequence[int], warm_up: int) -> bool:
    """No more failures than a candidate at the line has on average."""
    each = (1 - goal.reliability) * warm_up
    return sum(missed) <= round(each * len(missed), 6) and (goal.overall or max(missed) <= ceil(round(each, 6)))


def _wanted(goal: Goal, every: Sequence[Series], alpha: float) -> tuple[int, ...]:
    """A trial that was not scored counts as a failure here, since it may be just one that would have failed."""
    warm_up = goal.warm_up(len(every))

    def trials(missed: int) -> int:
        return missed + passes_needed(missed, goal.reliability, alpha)

    missed = [series.missed(warm_up, series.finished) for series in every]
    if goal.overall:  # in whole rounds, which weigh the scenarios alike
        return (warm_up + ceil(trials(sum(missed)) / len(every)),) * len(every)
    return tuple(warm_up + trials(count) for count in missed)


def _barred(goal: Goal, candidate: Candidate, results: Results) -> State | None:
    met = results.met
    outcomes = (miss.outcome for series in results.series for miss in series.misses)
    if Outcome.UNSUPPORTED in outcomes and not results.scored:
        has_tools = met.supports_tools if met else None
        # Under another variant, what was refused may be one of its settings.
        return "no_tools" if has_tools is False or (has_tools is None and candidate.variant == BASELINE) else "unscored"
    if met and goal.max_memory:
        needs = met.memory_bytes or met.size_bytes
        if not needs or needs > goal.max_memory:
            return "too_large" if needs else "no_size"
    return "mixed" if met and met.builds > 1 else None


def _by_evidence(goal: Goal, every: Sequence[Series], wanted: Sequence[int]) -> State:
    if all(series.final >= count for series, count in zip(every, wanted, strict=True)):
        return "proven"
    if _hopeless(goal, [(series.passed, len(series.misses)) for series in every]):
        return "dropped" if _hopeless(goal, [(series.passed, series.failed) for series in every]) else "unscored"
    return "capped" if goal.most_repetitions and max(wanted) > goal.most_repetitions else "open"


def _hopeless(goal: Goal, counts: Sequence[tuple[int, int]]) -> bool:
    """Whether these passes and failures show it to be under the good rate, and it is not clear of the line either."""
    passed, failed = map(sum, zip(*counts, strict=True))
    if not failed:
        return False
    if goal.overall:  # the hard scenarios go first, so the rest of a round counts as passed
        passed = max(map(sum, counts)) * len(counts) - failed
    evidence, rate = log_evidence_below(passed, failed, goal.good), passed / (passed + failed)
    if not goal.overall:  # half is bet on all the scenarios together, and half on one of them being weak
        apart = [log_evidence_below(*count, goal.good) for count in counts]
        evidence = log_sum([evidence, log_sum(apart) - log(len(counts))]) - log(2)
        weakest = counts[apart.index(max(apart))]
        rate = min(rate, weakest[0] / sum(weakest)) if weakest[1] else rate
    return evidence >= -log(ALPHA) and rate < (goal.reliability + goal.good) / 2
