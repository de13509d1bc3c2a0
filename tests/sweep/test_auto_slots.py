"""The number that `--slots auto` settles on, given a server's throughput at each."""

import random
from collections import Counter
from itertools import groupby

import pytest

from toolsoak.runner.auto_slots import MAX_SLOTS, SAFE_SLOTS, AutoSlots, Meter


def begun(remembered=None, cold=1, warm=1, headroom=100):
    auto = AutoSlots(remembered)
    auto.note_baseline(cold, warm, headroom)
    return auto


def counts(throughput, trials=3_000, auto=None, headroom=100):
    """The slots that each trial ran at."""
    auto, seen = auto or begun(), []
    while len(seen) < trials:
        count, end = auto.count, Meter(100, 100 / throughput(auto.count))
        auto.note_start(Meter(0, 0))
        for _ in range(max(4, count)):
            seen.append(auto.count)
            auto.note_end(end, headroom)
    return seen


def steps(seen):
    return [count for count, _ in groupby(seen)]


@pytest.mark.parametrize("remembered", [None, 1, 2, 8, MAX_SLOTS])
@pytest.mark.parametrize("parallel", [1, 2, 4, 16, MAX_SLOTS])
def test_it_settles_on_what_the_server_runs_in_parallel(parallel, remembered):
    seen = counts(lambda slots: min(slots, parallel), auto=begun(remembered))
    assert seen[-500:].count(parallel) > 400
    assert remembered or max(seen) <= 4 * parallel


def test_it_takes_four_steps_to_the_most_and_fewer_to_what_it_remembers():
    assert steps(counts(lambda slots: slots, 100)) == [4, 16, 64, MAX_SLOTS]
    assert steps(counts(lambda slots: slots, 100, begun(MAX_SLOTS))) == [SAFE_SLOTS, MAX_SLOTS]
    assert steps(counts(lambda slots: min(slots, 4), 15, begun(4))) == [4]
    assert steps(counts(lambda slots: 1, 40, begun(1))) == [1]


def test_a_remembered_number_is_not_forced_on_a_server_that_no_longer_batches():
    auto = begun(MAX_SLOTS)
    assert (steps(counts(lambda slots: 1, 20, auto)), auto.best) == ([SAFE_SLOTS, 1], 1)


@pytest.mark.parametrize(("parallel", "best"), [(1, 1), (4, 4)])
def test_a_first_trial_that_was_slow_to_start_or_quick_to_end_does_not_mislead_it(parallel, best):
    auto = begun(cold=0.2, warm=5)
    counts(lambda slots: min(slots, parallel), 40, auto)
    assert auto.best == best


@pytest.mark.parametrize("seed", range(5))
def test_noise_on_a_server_that_queues_leaves_it_at_one(seed):
    dice = random.Random(seed)
    assert Counter(counts(lambda slots: dice.uniform(0.85, 1.15), 2_000))[1] > 1_900


def test_it_comes_down_when_the_server_stops_batching():
    auto = begun()
    assert counts(lambda slots: min(slots, 8), 100, auto)[-1] >= 4
    assert counts(lambda slots: 1, auto=auto)[-500:].count(1) > 480


@pytest.mark.parametrize(("headroom", "tried"), [(2, [1]), (3, [2, 4, 8, 16])])
def test_no_step_is_so_long_that_a_queue_would_take_trials_past_their_limit(headroom, tried):
    assert steps(counts(lambda slots: slots, 20, begun(headroom=headroom), headroom)) == tried


def test_a_trial_that_was_crowded_out_sends_it_back():
    auto = begun()
    counts(lambda slots: slots, 1, auto)
    assert auto.count == 16
    auto.note_crowding()
    assert auto.count <= 4
