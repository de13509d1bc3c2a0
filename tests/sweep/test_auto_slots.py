"""The number that `--slots auto` settles on, given a server's throughput at each."""

import random
from collections import Counter

import pytest

from toolsoak.runner.auto_slots import MAX_SLOTS, AutoSlots


def counts(throughput, trials=2_000, auto=None):
    """The slots that each trial ran at."""
    auto, seen = auto or AutoSlots(), []
    for _ in range(trials):
        seen.append(auto.count)
        auto.note(100, 100 / throughput(auto.count))
    return seen


@pytest.mark.parametrize("parallel", [1, 2, 4, 16, MAX_SLOTS])
def test_it_settles_on_what_the_server_runs_in_parallel(parallel):
    seen = counts(lambda slots: min(slots, parallel))
    assert seen[-500:].count(parallel) > 400
    assert max(seen) <= 4 * parallel


def test_it_rises_within_a_few_trials_at_each_number():
    assert counts(lambda slots: slots).index(32) == 1 + 3 + 3 + 4


@pytest.mark.parametrize("seed", range(5))
def test_noise_on_a_server_that_queues_leaves_it_at_one(seed):
    dice = random.Random(seed)
    assert Counter(counts(lambda slots: dice.uniform(0.85, 1.15)))[1] > 1_900


def test_it_comes_down_when_the_server_stops_batching():
    auto = AutoSlots()
    assert counts(lambda slots: min(slots, 8), 100, auto)[-1] >= 4
    assert counts(lambda slots: 1, auto=auto)[-500:].count(1) > 480


def test_a_trial_that_was_crowded_out_sends_it_back():
    auto = AutoSlots()
    while auto.count < 4:
        counts(lambda slots: slots, 1, auto)
    auto.note_crowding()
    assert auto.count == 2
