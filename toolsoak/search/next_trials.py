"""Which of the leader's trials to queue next. The order changes what a search costs, and never what it proves."""

from toolsoak.search.course import Course
from toolsoak.search.goal import Goal
from toolsoak.search.standing import Standing

_QUEUED = 4
"""Beyond one for each running trial, so that no slot waits and more slots can start."""
_LONGEST_RUN = 4
"""Of one scenario. A run lets the server reuse the prompt that it has cached."""


def next_trials(goal: Goal, course: Course, most: int | None = None) -> list[int]:
    """The scenario of each, in order."""
    leader = course.leader
    if leader is None or leader.state != "open":
        return []
    room = _room(goal, course, leader)
    room = room if most is None else min(room, most)
    if room <= 0:
        return []
    issued = [series.issued for series in leader.results.series]
    risks = _risks(goal, course, leader)

    warm_up = goal.warm_up(len(issued))

    def turn(scenario: int) -> tuple[bool, float, float]:
        """A large share of the error is not spent before the whole warm-up has earned it."""
        count, risk = issued[scenario], risks[scenario]
        return leader.promising and count >= warm_up, count if goal.overall else (count + 1) / risk, -risk

    chosen: list[int] = []
    while len(chosen) < room and (short := [i for i, count in enumerate(leader.wanted) if issued[i] < count]):
        scenario = min(short, key=turn)
        run = 1 if goal.overall else min(1 + issued[scenario] // 6, _LONGEST_RUN)
        run = min(run, leader.wanted[scenario] - issued[scenario])
        chosen += [scenario] * run
        issued[scenario] += run
    return chosen[:most]


def _room(goal: Goal, course: Course, leader: Standing) -> int:
    results = leader.results
    pending = results.queued + results.running
    same_model = [each for each in (*course.out, leader) if each.candidate[:2] == leader.candidate[:2]]
    if course.sizing or not any(each.results.scored for each in same_model):
        return 1 - pending  # it may have no tools, or not fit
    room = _QUEUED + results.running - results.queued
    if not results.unread:
        return room
    # The judge reads when no trial is ready. It gets its turn each time that the trials have doubled.
    pause_at = goal.warm_up(len(results.series)) * len(results.series)
    while pause_at <= results.issued - pending - results.unread:
        pause_at *= 2
    return min(room, pause_at - results.issued)


def _risks(goal: Goal, course: Course, leader: Standing) -> list[float]:
    """A guess at the leader's failure rate in each scenario: from the candidates just before it, then its own."""
    guesses = [0.0] * len(leader.results.series)
    for standing in course.out[-6:]:
        guesses = [
            (guess + len(series.misses) / series.finished) / 2 if series.finished else guess
            for guess, series in zip(guesses, standing.results.series, strict=True)
        ]
    return [
        (len(series.misses) + guess) / (series.finished + 1) + 1 - goal.good
        for guess, series in zip(guesses, leader.results.series, strict=True)
    ]
