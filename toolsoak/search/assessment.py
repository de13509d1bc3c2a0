"""Where a search stands: each candidate's state, the choice so far, and the trials to run next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf
from typing import Literal, NamedTuple

from toolsoak.outcome import Outcome
from toolsoak.search.by_weight import GUESSING_DRAWS, ByWeight, Tally
from toolsoak.search.every_scenario import EveryScenario
from toolsoak.search.harm import added_writes
from toolsoak.search.models import Exclusion, ModelFacts, Sizes, exclusion, supports_tools
from toolsoak.search.remedies import next_remedy
from toolsoak.search.results import Candidate, Results, Series
from toolsoak.search.spec import Goal, ListedModel, Search
from toolsoak.stats.distributions import ALPHA
from toolsoak.variants.variant import BASELINE

State = Literal["open", "proven", "dropped", "harmful", "undecided", "unscored", "capped", "mixed"] | Exclusion
Test = EveryScenario | ByWeight
Stored = Mapping[Candidate, Results]
"""In the order in which the candidates got their second trial. The first may only have asked for the model's size."""

SPARE_TRIALS = 4
"""Queued beyond one for each running trial, so that no slot waits and more slots can start."""
_TRIALS_BEFORE_ASKING = 200
"""After that many, a candidate with open questions waits for the answers, which may rule it out or prove it."""


class Assessment(NamedTuple):
    candidate: Candidate
    results: Results
    test: Test
    state: State
    costly: bool = False
    """It is open after many trials, and far from settled."""
    needed: int = 0
    """The trials that its proof still takes if none fails."""
    series: tuple[Series, ...] = ()
    """What its next trials go by. Once only answers can prove it, that is the high end."""


@dataclass(frozen=True)
class Progress:
    models: list[ListedModel]
    """Smallest first, with the sizes that are known by now."""
    tried: list[Assessment]
    """In the order of `models`, and each model's variants in the order tried."""
    choice: Assessment | None
    leader: Assessment | None
    """The candidate to run next. With a `choice` too, it is a smaller one that may still do."""
    sizing: bool = False
    """The leader runs only so that its server tells its size, and the order is not settled yet."""


def progress_of(search: Search, stored: Stored, set_aside: frozenset[int] = frozenset()) -> Progress:
    listed = [_with_size(model, stored) for model in search.models]
    models = Sizes.of(listed).smallest_first(listed)
    if len(set_aside) == len(search.scenarios):
        return Progress(models, [], None, None)
    assessor = _Assessor(search, stored, set_aside)
    for model in models if len(models) > 1 and not search.settles_all else ():
        first = Candidate(model.model, model.target, model.variants[0])
        if not (model.size_bytes or model.parameters or (first in stored and stored[first].facts)):
            unsized = assessor.assess(model, first)
            if unsized.state == "open" and not unsized.results.scored:
                return Progress(models, [unsized], None, unsized, sizing=True)

    by_model = [list(_variants_of(model, assessor)) for model in models]
    in_order = [each for own in by_model for each in own]
    choice = next((each for each in in_order if each.state == "proven"), None)
    wanted = in_order[: in_order.index(choice)] if choice and not search.settles_all else in_order
    still_open = [each for each in wanted if each.state == "open"]
    if choice or search.settles_all:
        leader = next(iter(still_open), None)
    else:  # an answer comes first, so a costly candidate waits for a larger one's proof
        leader = next((each for each in still_open if not each.costly), still_open[-1] if still_open else None)
    passed = in_order[: in_order.index(last) + 1] if (last := leader or choice) else in_order
    tried = [each for each in in_order if each.results.finished or each in passed]
    return Progress(models, tried, choice, leader)


def _with_size(model: ListedModel, stored: Stored) -> ListedModel:
    results = stored.get(Candidate(model.model, model.target, model.variants[0]))
    if model.size_bytes or model.parameters or not (results and results.facts):
        return model
    return model.model_copy(update={"size_bytes": results.facts.size_bytes, "parameters": results.facts.parameters})


def _weighs_too_much(search: Search, model: ListedModel) -> bool:
    return (model.size_bytes or 0) > (search.goal.max_memory or inf)


def _variants_of(model: ListedModel, assessor: "_Assessor") -> Iterator[Assessment]:
    """Those that have run, and then the next, if the model needs one."""
    search = assessor.search
    ran = [each.variant for each in assessor.stored if each[:2] == (model.model, model.target)]
    given = [name for name in model.variants if name in ran]
    names = [*given, *(name for name in ran if name not in given)]
    tried = [assessor.assess(model, Candidate(model.model, model.target, name)) for name in names]
    if not search.settles_all and (baseline := next((e for e in tried if e.candidate.variant == BASELINE), None)):
        tried = [each if each is baseline else _unless_harmful(each, baseline) for each in tried]
    yield from tried
    ending = {"open", "no_tools", "no_size", "mixed"} | (set() if search.settles_all else {"proven", "undecided"})
    if any(each.state in ending for each in tried) or (tried and _weighs_too_much(search, model)):
        return
    name = next((name for name in model.variants if name not in ran), None)
    if not name and search.remedies and tried[0].state != "too_large":
        too_large = [each.candidate.variant for each in tried if each.state == "too_large"]
        name = next_remedy({each.candidate.variant: each.results for each in tried}, search.remedies, too_large)
    if name:
        yield assessor.assess(model, Candidate(model.model, model.target, name))


def _unless_harmful(variant: Assessment, baseline: Assessment) -> Assessment:
    """More trials may still clear an open one, unless the baseline made no unwanted write at all."""
    in_the_running = variant.state in ("open", "proven", "undecided", "capped")
    if not (in_the_running and any(miss.unwanted_writes for miss in variant.results.misses)):
        return variant
    harm = added_writes(variant.results.writes, baseline.results.writes)
    settled = harm and (variant.state != "open" or not harm.baseline.unwanted)
    return variant._replace(state="harmful") if settled else variant


class _Assessor:
    """Gives each candidate its test. That depends only on the candidates that started before it."""

    def __init__(self, search: Search, stored: Stored, set_aside: frozenset[int]) -> None:
        self.search, self.stored, self._set_aside = search, stored, set_aside
        count = len(search.scenarios)
        self._blank = Results((Series(),) * count)
        self._started: list[Candidate] = []
        self._tally = self._high_tally = Tally((0,) * count, (0,) * count)
        self._promising = 0
        self._tests: dict[Candidate, tuple[Test, Test]] = {}
        for candidate, results in stored.items():
            if results.issued > 1:
                self._tests[candidate] = low, high = self._next_tests(candidate, results)
                self._started.append(candidate)
                if isinstance(low, ByWeight) and isinstance(high, ByWeight):
                    self._tally, self._high_tally = _tallies(low, high, results.series)
                elif isinstance(low, EveryScenario):
                    self._promising += low.took_a_large_share(results.series)
        most = GUESSING_DRAWS if search.goal.overall else max(GUESSING_DRAWS // 3, fewest_trials(search) // 2)
        self._patience = min(most, (search.budget.trials or inf) / 4)

    def _next_tests(self, candidate: Candidate, results: Results) -> tuple[Test, Test]:
        """For the low end and the high end of its undecided trials."""
        search = self.search
        if not search.goal.overall:
            kept = tuple(index for index in range(len(search.scenarios)) if index not in self._set_aside)
            test = _every_scenario(search.goal, kept, len(self._started), self._promising, results.series)
            return test, test
        seed = ascii((search.seed, *candidate))
        variants = sum(each[:2] == candidate[:2] for each in self._started)
        tally, high_tally = (each if variants else _halved(each) for each in (self._tally, self._high_tally))
        low = ByWeight(search.goal, search.weights, self._set_aside, seed, _share(search, candidate, variants), tally)
        return low, replace(low, earlier=high_tally)

    def assess(self, model: ListedModel, candidate: Candidate) -> Assessment:
        results = self.stored.get(candidate, self._blank)
        if self._set_aside:
            kept = (Series() if index in self._set_aside else each for index, each in enumerate(results.series))
            results = results._replace(series=tuple(kept))
        low, high = self._tests.get(candidate) or self._next_tests(candidate, results)
        if _weighs_too_much(self.search, model) and not results.facts:
            listed = ModelFacts(model.size_bytes, model.parameters, supports_tools=model.supports_tools)
            return Assessment(candidate, results._replace(facts=listed), low, "too_large")
        return _assess(candidate, results, low, high, self._patience)


def _share(search: Search, candidate: Candidate, earlier_variants: int) -> float:
    """The models share the 5% equally. A model's first variant gets half of that, unless it is the only one."""
    models = max(1, sum(not _weighs_too_much(search, model) for model in search.models))
    if search.remedies:  # how many will be tried is not known, and this series adds up to 1
        return ALPHA / models / ((earlier_variants + 1) * (earlier_variants + 2))
    first, *others = next(each.variants for each in search.models if (each.model, each.target) == candidate[:2])
    return ALPHA / models / (1 if not others else 2 if candidate.variant == first else 2 * len(others))


def _high_end(series: Sequence[Series]) -> tuple[Series, ...]:
    return tuple(each.counting(lambda miss: not miss.undecided) for each in series)


@lru_cache(maxsize=256)
def _every_scenario(
    goal: Goal, kept: tuple[int, ...], earlier: int, earlier_promising: int, series: tuple[Series, ...]
) -> EveryScenario:
    test = EveryScenario(goal, kept, earlier, earlier_promising)
    return replace(test, promising=test.starts_well(series))


_halved = lru_cache(maxsize=64)(Tally.halved)


@lru_cache(maxsize=256)  # the candidates that are out come again at every step
def _tallies(low: ByWeight, high: ByWeight, series: tuple[Series, ...]) -> tuple[Tally, Tally]:
    tally, high_end = low.tally_with(series), _high_end(series)
    return tally, tally if (low, series) == (high, high_end) else high.tally_with(high_end)


@lru_cache(maxsize=256)
def _assess(candidate: Candidate, results: Results, test: Test, high_test: Test, patience: float) -> Assessment:
    """A proof counts undecided and unscored trials as failures. Only plain failures can rule a candidate out."""
    goal, series, misses = test.goal, results.series, results.misses
    if refused := not results.scored and any(miss.outcome is Outcome.UNSUPPORTED for miss in misses):
        told = [results.facts and results.facts.supports_tools]
        has_tools = supports_tools(told, candidate.variant, refused=refused, scored=False)
        return Assessment(candidate, results, test, "no_tools" if has_tools is False else "unscored")
    if facts := results.facts:
        if excluded := exclusion(facts._replace(supports_tools=None), goal.max_memory):
            return Assessment(candidate, results, test, excluded)
        if facts.builds > 1:
            return Assessment(candidate, results, test, "mixed")

    has_questions, unscored = any(miss.undecided for miss in misses), sum(not miss.scored for miss in misses)
    low = test.weigh(series)
    high = high_test.weigh(_high_end(series)) if has_questions else low
    best = high_test.weigh([each.counting(lambda miss: miss.failed) for each in series]) if unscored else high
    costly = results.finished >= patience and low.slow
    tried_enough = results.finished >= min(patience, _TRIALS_BEFORE_ASKING)
    nearly_proven = low.needed <= results.finished / 10
    needs_answers = has_questions and (low.dropped or (tried_enough and not nearly_proven))
    aim, aimed_at = (high, _high_end(series)) if needs_answers and (low.dropped or high.proven) else (low, series)
    state: State = "open"
    if low.proven:
        state = "proven"
    elif best.dropped:
        state = "dropped"
    elif high.dropped and (best.proven or unscored > (1 - goal.halfway) * results.finished):
        state = "unscored"
    elif needs_answers and (high.proven or (low.dropped and tried_enough and (high.slow or goal.overall))):
        state = "open" if results.unread else "undecided"  # the judge may have the answers
    elif goal.most_repetitions and test.exceeds(aimed_at, goal.most_repetitions) and not results.unread:
        state = "capped"
    return Assessment(candidate, results, test, state, costly, aim.needed, aimed_at)


def fewest_trials(search: Search) -> int:
    """What the first candidate's proof takes if no trial fails."""
    count, first = len(search.scenarios), search.models[0]
    if not search.goal.overall:
        return EveryScenario(search.goal, tuple(range(count))).weigh([Series()] * count).needed
    alpha = _share(search, Candidate(first.model, first.target, first.variants[0]), 0)
    test = ByWeight(search.goal, search.weights, frozenset(), "", alpha, Tally((0,) * count, (0,) * count))
    return test.weigh([Series()] * count).needed


def likely_trials(search: Search) -> int:
    """What a search seldom exceeds: one proof, one candidate that is slow to settle, and dropping all the others."""
    candidates = sum(len(model.variants) + 3 * bool(search.remedies) for model in search.models)
    trials = fewest_trials(search) + (150 + 5 * candidates) / (1 - search.goal.reliability)
    return int(round(trials, 2 - len(str(round(trials)))))


def next_trials(progress: Progress, most: int | None = None) -> list[int]:
    """The scenario of each of the leader's trials to queue now."""
    leader = progress.leader
    room = _room(progress, leader) if leader and leader.needed else 0
    room = room if most is None else min(room, most)
    if leader is None or room <= 0:
        return []
    if isinstance(leader.test, ByWeight):
        return leader.test.next_scenarios(leader.series, room)
    earlier = [each.results for each in progress.tried if each is not leader]
    return leader.test.next_scenarios(leader.series, room, earlier)[:most]


def _room(progress: Progress, leader: Assessment) -> int:
    results, goal = leader.results, leader.test.goal
    pending, issued = results.queued + results.running, results.issued
    if progress.sizing or not any(each.results.scored for each in progress.tried if each[0][:2] == leader[0][:2]):
        return 1 - pending  # it may have no tools, or not fit
    room = SPARE_TRIALS + results.running - results.queued
    if goal.overall and room > 0:  # a batch, which can be sorted for the server's cache
        room += min(8 + issued // 32, 32)
        if goal.most_repetitions:
            room = min(room, max(not pending, goal.most_repetitions * len(results.series) - issued))
    if not results.unread:
        return room
    # The judge reads when no trial is ready. It gets its turn each time that the trials have doubled.
    pause_at = round(2 / (1 - goal.reliability))
    while pause_at <= issued - pending - results.unread:
        pause_at *= 2
    return min(room, pause_at - issued)
