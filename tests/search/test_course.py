"""The search's statistics and order, on models that are only pass rates."""

from math import comb, exp
from statistics import median

import pytest

from tests.simulated_search import alike, by_chance, search_among, simulate
from toolsoak.outcome import Outcome
from toolsoak.search.course import course_of
from toolsoak.search.goal import Entrant, Goal, Search
from toolsoak.search.remedies import BUILT_IN
from toolsoak.search.results import Candidate, Met, Miss, Results, Series
from toolsoak.search.standing import proven_rate, share_of_error
from toolsoak.stats.betting import log_evidence_above, log_evidence_below, lower_bound, passes_needed
from toolsoak.variants.presets import read_presets

ONLY = Candidate("m", None, "baseline")


@pytest.mark.parametrize("evidence", [log_evidence_above, log_evidence_below])
@pytest.mark.parametrize("rate", [0.3, 0.9, 0.99])
def test_at_the_rate_in_question_a_bet_is_fair(evidence, rate):
    chances = [comb(30, passed) * rate**passed * (1 - rate) ** (30 - passed) for passed in range(31)]
    winnings = [exp(evidence(passed, 30 - passed, rate)) for passed in range(31)]
    assert sum(chance * won for chance, won in zip(chances, winnings, strict=True)) == pytest.approx(1)


@pytest.mark.parametrize("failed", [0, 1, 7])
def test_the_bound_reaches_the_rate_with_just_the_passes_needed(failed):
    needed = passes_needed(failed, 0.9, 0.01)
    assert lower_bound(needed - 1, failed, 0.01) < 0.9 <= lower_bound(needed, failed, 0.01)


def test_the_shares_of_the_error_stay_within_five_percent():
    assert 0.0499 < sum(share_of_error(count, count, promising=True) for count in range(20_000)) <= 0.05


@pytest.mark.parametrize(
    ("rates", "goal", "runs"),
    [
        (alike(1, [0.799]), Goal(0.8), 400),
        (alike(1, [1, 1, 0.799]), Goal(0.8), 150),
        (alike(12, [0.49]), Goal(0.5), 100),
        (alike(3, [1, 0.39]), Goal(0.7, overall=True), 100),
    ],
    ids=["one candidate", "one weak scenario", "many candidates", "overall"],
)
def test_a_candidate_just_under_the_line_is_rarely_chosen(rates, goal, runs):
    search = search_among(rates, goal)
    assert sum(bool(simulate(search, by_chance(rates, seed), 16)[0].choice) for seed in range(runs)) <= 0.05 * runs


def test_a_good_candidate_is_rarely_dropped():
    rates = alike(1, [0.92] * 3)
    search = search_among(rates, Goal(0.8))
    assert sum(not simulate(search, by_chance(rates, seed), 8)[0].choice for seed in range(100)) <= 5


def test_a_ladder_of_thirty_candidates_takes_under_900_trials():
    variants = ["baseline", *"abcde"]
    rates = {str(rate): {name: [rate] * 10 for name in variants} for rate in (0.35, 0.6, 0.75, 0.99, 0.999)}
    rates["0.75"]["c"] = [0.995] * 10
    runs = [simulate(search_among(rates), by_chance(rates, seed), 2) for seed in range(7)]
    assert {course.choice.candidate for course, _ in runs} == {("0.75", None, "c")}
    assert all(proven_rate(Goal(0.9), course.choice) >= 0.9 for course, _ in runs)
    assert median(trials for _, trials in runs) < 900


def test_the_scenario_that_failed_others_goes_first():
    rates = alike(4, [1] * 9 + [0])
    course, _ = simulate(search_among(rates), by_chance(rates, 1))
    first, *later = (each.results.scored for each in course.out)
    assert first > 10
    assert max(later) <= 3


def test_it_pairs_the_remedies_that_helped():
    cures = {0: ("explicit-parameters", Outcome.BAD_ARGUMENTS), 1: ("distinct-names", Outcome.WRONG_TOOL)}

    def play(who, scenario):
        cure, failure = cures.get(scenario, ("", None))
        return Outcome.PASS if cure in who.variant else failure

    search = search_among(alike(1, [1] * 4), remedies=dict.fromkeys(BUILT_IN, frozenset(range(4))))
    course, _ = simulate(search, play)
    assert course.choice.candidate.variant == "explicit-parameters+distinct-names"
    tried = {each.candidate.variant for each in course.out}
    assert tried == {"baseline", "explicit-parameters", "short-descriptions", "distinct-names", "phase-tools"}


def test_every_remedy_is_a_variant_that_some_failure_suggests():
    assert [read_presets(name).name for name in BUILT_IN if any(name in each.remedy for each in Outcome)] == [*BUILT_IN]


@pytest.mark.parametrize(
    ("series", "state"),
    [
        (Series(60, 60, 60), "open"),
        (Series(62, 62, 62), "proven"),
        (Series(200, 30, 30), "open"),
        (Series(200, 200, 61), "open"),
        (Series(62, 62, 62, (Miss(40, Outcome.INFRA_ERROR),)), "open"),
        (Series(62, 62, 62, (Miss(40, None),)), "open"),
        (Series(3, 3, 3, tuple(Miss(n, Outcome.INFRA_ERROR) for n in (1, 2, 3))), "unscored"),
    ],
    ids=["too few", "enough", "a gap", "unread", "unscored", "the judge failed", "never scored"],
)
def test_only_a_pass_that_is_final_helps_a_proof(series, state):
    course = course_of(search_among({"m": {"baseline": [1]}}), {ONLY: Results((series,))})
    assert (course.leader or course.out[0]).state == state


def test_sizes_that_only_a_load_tells_cost_one_trial_each():
    sizes = {"large": 9, "unknown": None, "small": 1}
    entrants = [Entrant(model=model, variants=("baseline",)) for model in sizes]
    search, stored = Search(goal=Goal(0.9), scenarios=("s",), entrants=entrants), {}
    while (course := course_of(search, stored)).sizing:
        who = course.leader.candidate
        stored[who] = Results((Series(1, 1, 1),), Met(sizes[who.model]))
    assert [each.model for each in course.entrants] == ["small", "large", "unknown"]
    assert course.leader.alpha == share_of_error(0, 0, promising=True)
