"""A time is given with the slots that it was measured at."""

import pytest

import toolsoak


def trials(slots, seconds, count=60):
    return [(".", {"slots": slots, "seconds": seconds})] * count


def test_every_format_gives_the_slots(results, read, words, cli):
    results.add({("shared", "s"): trials(1, 1.0, 2) + trials(8, 4.0), ("old", "s"): trials(None, 2.0)})
    found = {
        each["model"]: (each["slots"], each["fewest_slots"], each["most_slots"]) for each in read("report")["models"]
    }
    assert found == {"shared": (8, 1, 8), "old": (1, 1, 1)}
    table = words("report")
    assert "4.0 s 4.0 s 40 8" in table
    assert "shared 8 (1 to 8)" in table
    assert "do not compare with each other" in table
    assert "4.0 s at 8 slots" in words("recommend")
    for form in ("markdown", "html"):
        assert " at 8 slots" in cli("report", "--format", form).stdout
    assert {trial.slots for trial in toolsoak.read_trials()} == {None, 1, 8}


def test_one_slot_goes_without_saying(results, words):
    results.add({("m", "s"): trials(1, 1.0)})
    assert "slots" not in words("report") + words("recommend")


@pytest.mark.parametrize(("slots", "chosen", "why"), [(4, "b", "as the fastest"), (1, "a", "do not compare")])
def test_only_times_at_equal_slots_choose_a_model(results, read, slots, chosen, why):
    unknown = {model: {"size_bytes": None, "memory_bytes": None} for model in "ab"}
    results.add({("a", "s"): trials(4, 3.0), ("b", "s"): trials(slots, 2.0)}, identity=unknown)
    found = read("recommend")
    assert (found["choice"]["model"], why in found["summary"]) == (chosen, True)


def test_the_few_trials_that_tried_more_slots_spoil_no_time(results, read, words):
    results.add({("m", "s"): trials(1, 1.0, 4) + trials(4, 4.0, 6)})
    (model,) = read("report")["models"]
    assert (model["seconds_p50"], model["seconds_p99"], model["slots"]) == (1.0, 1.0, 1)
    assert "slots" not in words("report")
