"""The formulas against SciPy and statsmodels."""

import itertools
import random

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import (
    confint_proportions_2indep,
    proportion_confint,
    samplesize_proportions_2indep_onetail,
)

from toolsoak.stats.corrections import correct, holm
from toolsoak.stats.differences import (
    Counts,
    difference,
    difference_interval,
    p_different,
    p_worse,
    smallest_drop,
    trials_needed,
)
from toolsoak.stats.distributions import binomial_tail
from toolsoak.stats.estimates import pass_hat_k, percentile
from toolsoak.stats.intervals import exact_bounds, suite_score, wilson
from toolsoak.stats.sequential import Decision, anytime_interval, decide, log_evidence
from toolsoak.stats.survival import kaplan_meier

COUNTS = [(0, 1), (1, 1), (0, 10), (3, 10), (10, 10), (47, 50), (1, 2000), (90_000, 100_000)]
TABLES = [(10, 10, 0, 10), (7, 10, 9, 10), (5, 5, 5, 5), (0, 3, 0, 8), (190, 200, 16, 20), (9000, 10_000, 8900, 10_000)]


@pytest.mark.parametrize(("passed", "scored"), COUNTS)
def test_intervals_of_one_rate(passed, scored):
    assert wilson(passed, scored) == approx(proportion_confint(passed, scored, method="wilson"))
    exact = stats.binomtest(passed, scored).proportion_ci(0.98)
    assert exact_bounds(passed, scored, 0.01) == approx(tuple(exact), abs=1e-8)
    for rate in (0, 0.001, 0.5, 0.9, 1):
        assert binomial_tail(passed, scored, rate) == approx(stats.binom.sf(passed - 1, scored, rate))


def test_nothing_scored_divides_by_nothing():
    assert wilson(0, 0) == exact_bounds(0, 0, 0.05) == anytime_interval(0, 0, 0.9) == (0, 1)
    assert suite_score([]) is suite_score([(0, 0)]) is decide([], 0.9) is percentile([], 0.5) is None
    assert pass_hat_k(0, 0, 1) is None
    assert [point.share for point in kaplan_meier(0, 2, {}, {})] == [None, None]


def test_pass_hat_k_is_unbiased():
    mean = sum(stats.binom.pmf(passed, 10, 0.8) * pass_hat_k(passed, 10, 4) for passed in range(11))
    assert mean == approx(0.8**4)


@pytest.mark.parametrize("count", [1, 2, 17])
def test_percentiles(count):
    values = sorted(random.Random(count).sample(range(100), count))
    assert [percentile(values, share) for share in (0, 0.5, 0.99, 1)] == approx(np.percentile(values, [0, 50, 99, 100]))


def test_scenarios_that_always_pass_or_fail_are_one_trial_each():
    rate, interval = suite_score([(50, 50)] * 7 + [(0, 10)] * 3)
    assert (rate, *interval) == approx((0.7, *proportion_confint(7, 10, method="wilson")))


def test_a_large_suite_gets_the_usual_clustered_interval():
    rng = random.Random(0)
    counts = [(rng.randint(4, 20), 20) for _ in range(1000)]
    usual = stats.ttest_1samp([passed / 20 for passed, _ in counts], 0).confidence_interval()
    assert suite_score(counts)[1] == approx(tuple(usual), abs=0.002)


@pytest.mark.parametrize("table", TABLES)
def test_unpaired_sides(table):
    a, a_scored, b, b_scored = table
    square = [[b, b_scored - b], [a, a_scored - a]]
    less, greater = (stats.fisher_exact(square, alternative=side).pvalue for side in ("less", "greater"))
    assert p_worse([Counts(*table)]) == approx(less)
    assert p_different([Counts(*table)]) == approx(min(1, 2 * less, 2 * greater))
    expected = confint_proportions_2indep(b, b_scored, a, a_scored, method="newcomb")
    assert difference_interval([Counts(*table)]) == approx(expected)


@pytest.mark.parametrize(("lost", "gained"), [(0, 0), (6, 0), (2, 9), (4, 4), (130, 100)])
def test_paired_sides(lost, gained):
    a = dict(enumerate([True] * (5 + lost) + [False] * gained))
    b = dict(enumerate([True] * 5 + [False] * lost + [True] * gained))
    counts = Counts.of(a, b)
    assert counts.discordant == lost + gained
    assert p_different([counts]) == approx(mcnemar([[5, lost], [gained, 0]], exact=True).pvalue)


def test_the_stratified_test_equals_an_enumeration():
    strata = [Counts(8, 10, 3, 6), Counts(2, 4, 1, 9), Counts(5, 6, 3, 6, discordant=4)]
    laws = [stats.hypergeom(16, 11, 6), stats.hypergeom(13, 3, 9), stats.binom(4, 0.5)]
    chances = [law.pmf(range(7)) for law in laws]
    draws = (each for each in itertools.product(range(7), repeat=3) if sum(each) <= 3 + 1 + 1)
    assert p_worse(strata) == approx(sum(chances[0][i] * chances[1][j] * chances[2][k] for i, j, k in draws))


def test_uneven_counts_do_not_reverse_a_difference():
    # b is better in both scenarios, yet passes less often in all, having run mostly the hard one.
    assert difference([Counts(90, 100, 10, 10), Counts(1, 10, 20, 100)]) == approx(0.1)


def test_holm():
    p_values = [0.04, 0.001, 0.3, 0.012, 0.012, 1.0]
    assert holm(p_values) == approx(multipletests(p_values, method="holm")[1])
    assert correct([0.01], [0.001, 0.5]) == [[(0.02, 0.025)], [(0.004, 0.0125), (1.0, 0.0125)]]
    assert correct([], [0.03]) == [[], [(0.03, 0.05)]]


def test_trials_needed():
    usual = samplesize_proportions_2indep_onetail(0.2, 0.6, 0.8)
    assert trials_needed([Counts(6, 10, 8, 10)], 0.05) == approx(usual + 2 / 0.2, abs=1)
    assert trials_needed([Counts(6, 10, 6, 10)], 0.05) is None


def test_the_smallest_drop_is_where_fishers_test_turns():
    def p(passed):
        return stats.fisher_exact([[passed, 20 - passed], [19, 1]], alternative="less").pvalue

    highest = max(passed for passed in range(20) if p(passed) <= 0.01)
    assert smallest_drop([Counts(19, 20, 20, 20)], 0.01) == approx((19 - highest) / 20)
    assert smallest_drop([Counts(2, 2, 2, 2)], 0.05) is None


def test_survival_with_censoring():
    failed, lost = {2: 3, 4: 2, 5: 1}, {1: 2, 3: 4, 5: 1}
    times = [step for step, n in failed.items() for _ in range(n)] + [
        s - 0.5 for s, n in lost.items() for _ in range(n)
    ]
    oracle = SurvfuncRight(times + [9] * 7, [1] * 6 + [0] * 14)
    curve = kaplan_meier(20, 5, failed, lost)
    assert [curve[step - 1].share for step in failed] == approx(oracle.surv_prob)
    assert [curve[step - 1].at_risk for step in failed] == list(oracle.n_risk)


def test_the_mixture_is_a_beta_binomial_likelihood_ratio():
    expected = stats.betabinom.logpmf(21, 30, 1.8, 0.2) - stats.binom.logpmf(21, 30, 0.85)
    assert log_evidence(21, 30, 0.85, 0.9) == approx(expected)


def test_a_decision_and_its_interval_agree():
    assert decide([True] * 200, 0.9) == Decision("above", 35)
    assert decide([False] * 200, 0.9) == Decision("below", 3)
    assert anytime_interval(34, 34, 0.9).low < 0.9 < anytime_interval(35, 35, 0.9).low
    assert anytime_interval(0, 3, 0.9).high < 0.9 < anytime_interval(0, 2, 0.9).high


@pytest.mark.parametrize("table", [(35, 35, 0, 3), (35, 35, 21, 30), (35, 35, 35, 35), (20, 30, 9, 16), (0, 3, 0, 3)])
def test_the_anytime_interval_leaves_out_zero_when_its_test_rejects(table):
    strata = [Counts(*table, centre=0.9)]
    low, high = difference_interval(strata)
    assert low <= difference(strata) <= high
    assert (p_different(strata) <= 0.05) == (not low <= 0 <= high)
