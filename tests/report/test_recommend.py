import pytest
from pytest import approx
from scipy import stats

from toolsoak.errors import InputError
from toolsoak.quantities import parse_size

PERFECT = "." * 60


def sized(**gigabytes):
    return {name: {"size_bytes": size * 8 * 10**8, "memory_bytes": size * 10**9} for name, size in gigabytes.items()}


def test_the_smallest_that_qualifies_and_why_the_others_are_out(results_on_both, read, words):
    trials = {"huge": PERFECT, "big": PERFECT, "fine": PERFECT, "weak": PERFECT, "plain": "u" * 60}
    cells = {(model, name): each for model, each in trials.items() for name in "st"} | {("weak", "t"): ".x" * 30}
    results_on_both.add(cells, identity=sized(huge=20, big=9, fine=5, weak=2, plain=1))
    found = read("recommend", "--min-reliability", "90%", "--max-memory", "11GB")
    assert [(each["model"], each["status"]) for each in found["candidates"]] == [
        ("plain", "no_tools"),
        ("weak", "unreliable"),
        ("fine", "recommended"),
        ("big", "qualifies"),
        ("huge", "too_large"),
    ]
    assert found["choice"]["lower_bound"] == approx(stats.beta.ppf(0.05 / 3, 60, 1))
    table = words("recommend", "--max-memory", "11GB")
    assert "unreliable: passed 90/120, and 30/60 in t (wrong_tool)" in table
    assert "too large: needs 20.0 GB, over the limit of 11.0 GB" in table
    assert "Use fine: the smallest" in table


def test_choosing_among_several_takes_more_evidence(results, read):
    results.add({(model, "s"): "." * 30 for model in "abc"})
    picked = read("recommend", "-m", "a")
    assert (picked["verdict"], picked["contenders"]) == ("too_few_trials", 3)
    assert "still corrected for all 3" in picked["notes"][0]
    found = read("recommend")
    assert (found["verdict"], found["choice"]) == ("too_few_trials", None)
    assert "too thin" in found["summary"]
    needed = found["candidates"][0]["repetitions_needed"]
    for repetitions, verdict in ((needed - 1, "too_few_trials"), (needed, "recommended")):
        results.add({(model, "s"): "." * repetitions for model in "abc"})
        assert read("recommend")["verdict"] == verdict


def test_a_variant_is_named_only_when_it_is_needed(results, read):
    cells = {(model, "s", variant): PERFECT for model in ("small", "big") for variant in ("window=1", "baseline")}
    results.add(cells | {("small", "s", "baseline"): ".x" * 30}, calls=3, identity=sized(small=1, big=9))
    found = read("recommend")
    assert [(each["model"], each["variant"]) for each in found["candidates"]] == [
        ("small", "window=1"),
        ("big", "baseline"),
    ]
    assert found["summary"].startswith("Use small with window=1:")


@pytest.mark.parametrize("other", ["i" * 120, "e" * 120, PERFECT + "o" * 60, "." * 100 + "i" * 20])
def test_a_scenario_that_was_not_measured_is_not_assumed(results, read, other):
    results.add({("m", "s"): PERFECT * 2, ("m", "t"): other})
    found = read("recommend")
    assert (found["choice"], found["candidates"][0]["status"]) == (None, "unmeasured")


@pytest.mark.parametrize("outcome", ["infra_error", "scenario_error", "grader_error"])
def test_many_unscored_trials_are_refused_at_any_reliability_and_a_few_are_not(results, read, outcome):
    unscored = ("i", {"outcome": outcome})
    results.add({("m", "s"): [*PERFECT, *[unscored] * 20]})
    found = read("recommend", "--min-reliability", 0.5)
    assert found["candidates"][0]["reason"] == f"20 trials unscored ({outcome} in s)"
    assert found["next_steps"][0]["command"] == "toolsoak resume 1 --retry-errors"
    results.add({("m", "s"): [*PERFECT, unscored]})
    assert read("recommend")["verdict"] == "recommended"


def test_a_choice_for_some_scenarios_names_the_others(results, words):
    results.add({("m", "s"): PERFECT, ("m", "t"): "x" * 60})
    assert "This says nothing of t, which the selection leaves out." in words("recommend", "-s", "s")


def test_an_unknown_size_is_not_assumed_to_fit(results, read):
    results.add({("m", "s"): PERFECT}, identity={"m": {"size_bytes": None, "memory_bytes": None}})
    assert read("recommend", "--max-memory", "8GB")["choice"] is None
    assert read("recommend")["choice"]["model"] == "m"


def test_nothing_qualifies(results, read):
    results.add({("m", "s"): "x" * 10})
    assert read("recommend")["verdict"] == "none_qualifies"


def test_stopped_cells_are_held_to_their_own_interval(results, read):
    results.add({("m", "s"): "." * 35 + "-"}, decide=0.9)
    assert read("recommend")["choice"]["lower_bound"] == read("report")["cells"][0]["low"]


@pytest.mark.parametrize(
    ("text", "size"),
    [("11GB", 11e9), (" 11 gb ", 11e9), ("11G", 11e9), ("1.5GiB", 1.5 * 2**30), ("2Gi", 2**31), ("800MB", 8e8)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["11", "", "GB", "0GB", "-1GB", "7,5GB", "nanGB", "11GBs"])
def test_what_is_no_size(text):
    with pytest.raises(InputError, match="like 11GB"):
        parse_size(text)


@pytest.mark.parametrize("rate", ["90", "1", "0", "nan", "high"])
def test_what_is_no_reliability(results, words, rate):
    results.add({("m", "s"): "."})
    assert "between 0 and 1" in words("recommend", "--min-reliability", rate, status=2)


def test_a_variant_that_never_ran_does_not_hide_the_models_results(results, read):
    results.add({("a", "s"): "x" * 10, ("a", "s", "directive-prompt"): "e" * 10})
    [candidate] = read("recommend")["candidates"]
    assert (candidate["variant"], candidate["status"]) == ("baseline", "unreliable")


@pytest.mark.parametrize(("prompt", "repeats"), [("Go.", ["s"]), (["Go.", "Go on."], [])])
def test_identical_repetitions_are_named_in_the_verdict(results, read, prompt, repeats):
    results.add({("m", "s"): PERFECT}, prompt=prompt, columns={"settings": {"temperature": 0}})
    found = read("recommend")
    assert found["candidates"][0]["identical_repeats"] == repeats
    assert (found["verdict"] != "recommended", "not proved" in found["summary"]) == (bool(repeats), bool(repeats))


def test_a_size_that_each_server_tells_beats_a_borrowed_one(results, read):
    own = {"identity": {"size_bytes": 5 * 10**8, "memory_bytes": None}}
    results.add({("m", "s", "baseline", "a"): PERFECT, ("m", "s", "baseline", "b"): [(".", own)] * 60})
    found = read("recommend")
    assert (found["choice"]["target"], "that of the weights" in found["summary"]) == ("b", True)


def test_a_tie_on_the_worst_scenario_goes_to_the_better_variant(results, read):
    cells = {("m", "s", variant): "x" * 10 for variant in ("baseline", "directive-prompt")}
    results.add(cells | {("m", "t", "baseline"): "." * 6 + "x" * 4, ("m", "t", "directive-prompt"): "." * 10})
    found = read("recommend")
    assert (found["candidates"][0]["variant"], len(found["tried"])) == ("directive-prompt", 2)


def test_a_rate_of_few_scored_trials_does_not_lead(results, words):
    results.add({("patchy", "s"): "." * 11 + "i" * 49, ("whole", "s"): "." * 54 + "x" * 6})
    assert "whole leads with 90%" in words("report")


def test_after_decide_every_command_goes_by_its_rate(results, read, words):
    results.add({("m", "s"): "." * 12}, decide=0.6)
    assert "You can trust m at 60%" in words("report")
    assert (read("recommend")["min_reliability"], read("recommend")["verdict"]) == (0.6, "recommended")
