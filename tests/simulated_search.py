"""The product's search, on models that are only pass rates. The tests and the benchmark share it."""

import random
from collections import deque

from toolsoak.outcome import Outcome
from toolsoak.search.course import course_of
from toolsoak.search.goal import Entrant, Goal, Search
from toolsoak.search.next_trials import next_trials
from toolsoak.search.results import Met, Miss, Results, Series


def search_among(rates, goal=Goal(0.9), **more):  # noqa: B008
    """`rates` gives each model, smallest first, its variants, and each of those its rate in each scenario."""
    entrants = [
        Entrant(model=model, variants=tuple(variants), size_bytes=size)
        for size, (model, variants) in enumerate(rates.items(), 1)
    ]
    scenarios = len(next(iter(next(iter(rates.values())).values())))
    return Search(goal=goal, scenarios=tuple(map(str, range(scenarios))), entrants=entrants, **more)


def alike(candidates, rates):
    return {f"m{number}": {"baseline": rates} for number in range(candidates)}


def by_chance(rates, seed):
    draw = random.Random(seed).random
    return lambda who, scenario: Outcome.PASS if draw() < rates[who.model][who.variant][scenario] else Outcome.NO_CALL


def simulate(search, play, at_once=1):
    """Run it to its end, and return its course and the number of trials. `play` gives a trial's outcome.

    The search looks again after every `at_once` trials, as if that many slots had finished together.
    """
    stored, queue, trials, last = {}, deque(), 0, None
    while True:
        course = course_of(search, stored)
        if not course.leader or course.choice:
            return course, trials
        who = course.leader.candidate
        if who != last:
            queue.clear()
        last, series = who, list(course.leader.results.series)
        for scenario in next_trials(search.goal, course):
            queue.append(scenario)
            series[scenario] = series[scenario]._replace(issued=series[scenario].issued + 1)
        assert queue, "the search is open, and asks for no trial"
        for _ in range(min(at_once, len(queue))):
            scenario = queue.popleft()
            issued, finished, _, misses = series[scenario]
            if (outcome := play(who, scenario)) is not Outcome.PASS:
                misses += (Miss(finished + 1, outcome),)
            series[scenario] = Series(issued, finished + 1, finished + 1, misses)
            trials += 1
        stored[who] = Results(tuple(series), Met(), queued=len(queue), running=at_once - 1 if queue else 0)
