"""Short runs of benchmarks/simulations.py. They are seeded, so each gives the same figure every time."""

import pytest

from benchmarks import simulations

pytestmark = pytest.mark.slow

RATES = [0.5, 0.7, 0.8]


def test_wilson_covers():
    assert simulations.wilson_coverage(3000, 20) == pytest.approx(0.95, abs=0.012)


@pytest.mark.parametrize(("scenarios", "a", "b"), [(3, 2, 1), (10, 2, 1), (10, 0.45, 0.05)])
def test_a_suite_score_covers_where_pooling_does_not(scenarios, a, b):
    ours, pooled = simulations.suite_coverage(500, scenarios, a, b)
    assert ours >= 0.94
    assert pooled < 0.75


@pytest.mark.parametrize("truth", [0.89, 0.9, 0.91])
def test_decide_is_wrong_at_most_5_percent_of_the_time(truth):
    wrong, _, covered = simulations.deciding(500, truth)
    assert wrong <= 0.05
    assert covered >= 0.95


def test_decide_uses_under_a_fifth_of_the_trials():
    assert sum(simulations.deciding(200, truth)[1] for truth in (1, 0.7, 0.3, 0)) <= 800 / 5


@pytest.mark.parametrize("design", ["paired", "unpaired", "stopped"])
def test_compare_is_wrong_at_most_5_percent_of_the_time(design):
    assert simulations.compare_verdicts(120, design, RATES) <= 0.05
    assert simulations.difference_coverage(400, design, 0.7, 0.9, 30) >= 0.93


@pytest.mark.parametrize("design", ["paired", "unpaired"])
def test_compare_finds_a_real_difference(design):
    assert simulations.compare_verdicts(50, design, RATES, gain=0.2, trials=60) >= 0.9


def test_the_gate_catches_a_drop_and_rarely_cries_wolf():
    assert simulations.gate_alarms(150, earlier_nights=1, dropped_to=0.8) >= 0.9
    assert simulations.gate_alarms(150, earlier_nights=1) <= 0.05
