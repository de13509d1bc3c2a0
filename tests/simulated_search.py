"""The product's search, on models that are only pass rates. The tests and the benchmark share it."""

import random
from collections import deque

from toolsoak.outcome import Outcome
from toolsoak.search.assessment import next_trials, progress_of
from toolsoak.search.models import ModelFacts
from toolsoak.search.results import Miss, Results, Series
from toolsoak.search.spec import Goal, ListedModel, Search


def search_among(rates, goal=Goal(0.9), **more):  # noqa: B008
    """`rates` gives each model, smallest first, its variants, and each of those its rate in each scenario."""
    models = [
        ListedModel(model=model, variants=tuple(variants), size_bytes=size)
        for size, (model, variants) in enumerate(rates.items(), 1)
    ]
    count = len(next(iter(next(iter(rates.values())).values())))
    return Search(goal=goal, scenarios=tuple(map(str, range(count))), models=models, **{"weights": [1] * count} | more)


def alike(candidates, rates):
    return {f"m{number}": {"baseline": rates} for number in range(candidates)}


def by_chance(rates, seed):
    draw = random.Random(seed).random
    return lambda who, scenario: Outcome.PASS if draw() < rates[who.model][who.variant][scenario] else Outcome.NO_CALL


def simulate(search, play, at_once=1, stored=None, set_aside=frozenset()):
    """Run it to its end or its budget, and return its progress and the number of trials.

    `play` gives a trial's outcome. The search looks again after every `at_once` trials, as if that many slots had
    finished together, or by weight when its batch is used up. `stored` takes the results, and may hold earlier ones.
    """
    stored = {} if stored is None else stored
    queue, trials, last = deque(), 0, None
    while True:
        progress = progress_of(search, stored, set_aside)
        if not progress.leader or trials >= (search.budget.trials or 10**6):
            return progress, trials
        who = progress.leader.candidate
        if who != last and last:  # what is queued is withdrawn
            queue.clear()
            kept = tuple(each._replace(issued=each.finished) for each in stored[last].series)
            stored[last] = Results(kept, ModelFacts())
        last, series = who, list((stored.get(who) or progress.leader.results).series)
        for scenario in next_trials(progress):
            queue.append(scenario)
            series[scenario] = series[scenario]._replace(issued=series[scenario].issued + 1)
        assert queue, "the search is open, and asks for no trial"
        for _ in range(min(max(at_once, len(queue) - 3 if search.goal.overall else 0), len(queue))):
            scenario = queue.popleft()
            issued, finished, _, misses = series[scenario]
            if (outcome := play(who, scenario)) is not Outcome.PASS:
                misses += (
                    (outcome if isinstance(outcome, Miss) else Miss(0, outcome))._replace(repetition=finished + 1),
                )
            series[scenario] = Series(issued, finished + 1, finished + 1, misses)
            trials += 1
        running = at_once - 1 if queue or search.goal.overall else 0
        stored[who] = Results(tuple(series), ModelFacts(), queued=len(queue), running=running)
