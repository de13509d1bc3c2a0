"""The search's statistics and order, on models that are only pass rates."""

from itertools import product
from math import comb, exp, prod
from statistics import median

import pytest

from tests.simulated_search import alike, by_chance, search_among, simulate
from toolsoak.outcome import Outcome
from toolsoak.search.assessment import progress_of
from toolsoak.search.every_scenario import share_of_error
from toolsoak.search.models import ModelFacts
from toolsoak.search.remedies import BUILT_IN
from toolsoak.search.results import Candidate, Miss, Results, Series
from toolsoak.search.spec import Budget, Goal, ListedModel, Search
from toolsoak.stats.betting import (
    Score,
    bet_on_mean,
    log_evidence_above,
    log_evidence_below,
    lower_bound,
    passes_needed,
)
from toolsoak.variants.variant import parse_variant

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
    ends = (simulate(search_among(rates, goal, seed=seed), by_chance(rates, seed), 16)[0] for seed in range(runs))
    assert sum(bool(end.choice) for end in ends) <= 0.05 * runs


def test_a_good_candidate_is_rarely_dropped():
    rates = alike(1, [0.92] * 3)
    search = search_among(rates, Goal(0.8))
    assert sum(not simulate(search, by_chance(rates, seed), 8)[0].choice for seed in range(100)) <= 5


def test_a_ladder_of_thirty_candidates_takes_under_900_trials():
    variants = ["baseline", *"abcde"]
    rates = {str(rate): {name: [rate] * 10 for name in variants} for rate in (0.35, 0.6, 0.75, 0.99, 0.999)}
    rates["0.75"]["c"] = [0.995] * 10
    runs = [simulate(search_among(rates), by_chance(rates, seed), 2) for seed in range(7)]
    assert {progress.choice.candidate for progress, _ in runs} == {("0.75", None, "c")}
    assert all(progress.choice.test.lower_bound(progress.choice.results.series) >= 0.9 for progress, _ in runs)
    assert median(trials for _, trials in runs) < 900


def test_the_scenario_that_failed_others_goes_first():
    rates = alike(4, [1] * 9 + [0])
    progress, _ = simulate(search_among(rates), by_chance(rates, 1))
    first, *later = (each.results.scored for each in progress.tried)
    assert first > 10
    assert max(later) <= 3


def test_it_pairs_the_remedies_that_helped():
    cures = {0: ("explicit-parameters", Outcome.BAD_ARGUMENTS), 1: ("distinct-names", Outcome.WRONG_TOOL)}

    def play(who, scenario):
        cure, failure = cures.get(scenario, ("", None))
        return Outcome.PASS if cure in who.variant else failure

    search = search_among(alike(1, [1] * 4), remedies=dict.fromkeys(BUILT_IN, frozenset(range(4))))
    progress, _ = simulate(search, play)
    assert progress.choice.candidate.variant == "explicit-parameters+distinct-names"
    tried = {each.candidate.variant for each in progress.tried[:-1]}
    assert tried == {"baseline", "explicit-parameters", "short-descriptions", "distinct-names", "repair", "retry"}


def test_every_remedy_is_a_variant_that_an_agent_can_use():
    assert all(parse_variant(name).name == name and parse_variant(name).deployable for name in BUILT_IN)


@pytest.mark.parametrize("outcome", [Outcome.UNKNOWN_TOOL, Outcome.WRONG_TOOL, Outcome.LOOP])
def test_a_window_is_tried_first_where_a_chain_breaks_late(outcome):
    search = search_among(alike(1, [1]), remedies=dict.fromkeys(BUILT_IN, frozenset([0])))

    def variants_tried(step):
        progress, _ = simulate(
            search, lambda who, _: Outcome.PASS if "window" in who.variant else Miss(0, outcome, step)
        )
        return [each.candidate.variant for each in progress.tried]

    assert variants_tried(6) == ["baseline", "window=4"]
    assert "window=4" not in variants_tried(1)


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
    progress = progress_of(search_among({"m": {"baseline": [1]}}), {ONLY: Results((series,))})
    assert progress.tried[0].state == state


def test_sizes_that_only_a_load_tells_cost_one_trial_each():
    sizes = {"large": 9, "unknown": None, "small": 1}
    models = [ListedModel(model=model, variants=("baseline",)) for model in sizes]
    search, stored = Search(goal=Goal(0.9), scenarios=("s",), weights=(1,), models=models), {}
    while (progress := progress_of(search, stored)).sizing:
        who = progress.leader.candidate
        stored[who] = Results((Series(1, 1, 1),), ModelFacts(sizes[who.model]))
    assert [each.model for each in progress.models] == ["small", "large", "unknown"]
    assert progress.leader.test.alpha == share_of_error(0, 0, promising=True)


OVERALL = Goal(0.9, overall=True)


@pytest.mark.parametrize("above", [True, False])
def test_a_bet_on_the_mean_is_fair_however_bad_the_guesses_are(above):
    weights, rates, guesses = (0.7, 0.3), (0.95, 0.4), (0.1, 0.99)
    mean, guess = (sum(w * each for w, each in zip(weights, values, strict=True)) for values in (rates, guesses))
    trials = [
        (weight * (rate if passed else 1 - rate), Score(passed - own + guess, guess))
        for weight, rate, own in zip(weights, rates, guesses, strict=True)
        for passed in (0, 1)
    ]
    expected = sum(
        prod(chance for chance, _ in run) * exp(bet_on_mean([score for _, score in run], mean, above=above).now)
        for run in product(trials, repeat=4)
    )
    assert expected == pytest.approx(1)


def test_a_scenario_counts_by_its_weight():
    rates = alike(1, [1, 0])
    for weights, state in (([99, 1], "proven"), ([1, 1], "dropped"), ([85, 15], "dropped")):
        progress, trials = simulate(search_among(rates, OVERALL, weights=weights), by_chance(rates, 1))
        assert (progress.tried[0].state, trials < 400) == (state, True)


def test_a_test_that_is_set_aside_leaves_the_draw_and_may_come_back():
    rates, stored = alike(1, [1, 1, 0]), {}
    search = search_among(rates, OVERALL)
    progress, _ = simulate(search, by_chance(rates, 1), stored=stored, set_aside=frozenset([2]))
    assert progress.choice.results.series[2] == Series()
    assert progress_of(search, stored).choice is None
    assert simulate(search, by_chance(rates, 1), stored=stored)[0].tried[0].state == "dropped"


@pytest.mark.parametrize("goal", [Goal(0.9), OVERALL], ids=["every scenario", "overall"])
def test_a_larger_model_is_proved_before_a_costly_one_is_settled(goal):
    """The small one fails every 13th trial, so it is at 92.3%."""
    order, stored = [], {}

    def play(who, scenario):
        order.append(who.model)
        return Outcome.NO_CALL if who.model == "m0" and order.count("m0") % 13 == 7 else Outcome.PASS

    early, _ = simulate(search_among(alike(2, [1]), goal, budget=Budget(trials=400)), play, stored=stored)
    assert (early.choice.candidate.model, early.leader.candidate.model) == ("m1", "m0")
    assert order[-1] == "m0"


@pytest.mark.parametrize("goal", [Goal(0.9), OVERALL], ids=["every scenario", "overall"])
@pytest.mark.parametrize(("answer", "state"), [(Outcome.PASS, "proven"), (Outcome.WRONG_ANSWER, "dropped")])
def test_open_questions_cost_no_more_than_a_proof_and_their_answers_settle_it(goal, answer, state):
    search, stored = search_among(alike(2, [1] * 3), goal), {}
    progress, trials = simulate(search, lambda who, test: Outcome.UNDECIDED if test else Outcome.PASS, stored=stored)
    assert ([each.state for each in progress.tried], progress.choice) == (["undecided"] * 2, None)
    assert trials < 4 * simulate(search, lambda who, test: Outcome.PASS)[1]

    def answered(series):
        misses = () if answer is Outcome.PASS else tuple(miss._replace(outcome=answer) for miss in series.misses)
        return series._replace(misses=misses)

    stored = {who: results._replace(series=tuple(map(answered, results.series))) for who, results in stored.items()}
    assert progress_of(search, stored).tried[0].state == state


def test_a_candidate_near_the_goal_waits_for_answers_instead_of_running_on():
    """It is at 70% or at 92%, as the answers go."""
    outcomes = [Outcome.PASS] * 35 + [Outcome.UNDECIDED] * 11 + [Outcome.NO_CALL] * 4
    progress, trials = simulate(search_among(alike(1, [1] * 50), OVERALL), lambda who, test: outcomes[test])
    assert (progress.tried[0].state, trials < 230) == ("undecided", True)
