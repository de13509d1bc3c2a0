import pytest
from pytest import approx
from scipy import stats


def test_models_are_paired_by_seed_and_corrected(results_on_both, read, words):
    results_on_both.add(
        {("a", "s"): "x" * 10 + "..", ("b", "s"): "." * 12, ("a", "t"): "." * 12, ("b", "t"): "x" + "." * 11}
    )
    found = read("compare", "a:latest", "b")
    (contrast,) = found["contrasts"]
    first, second = contrast["cells"]
    assert (found["by"], first["test"], first["verdict"]) == ("model", "mcnemar", "better")
    assert (first["p_value"], first["p_adjusted"]) == approx((2**-9, 4 * 2**-9))
    assert (second["verdict"], second["more_trials"] > 12) == ("not_enough_trials", True)
    assert contrast["overall"]["p_value"] == approx(stats.binomtest(1, 11).pvalue)
    assert "a is worse than b overall, and worse in 1 of 2 cells." in words("compare", "b", "a")


def test_too_few_trials_says_how_many_more_and_that_many_do(results, read, words):
    results.add({("a", "s"): "xxx", ("b", "s"): "..."})
    more = read("compare", "a", "b")["contrasts"][0]["overall"]["more_trials"]
    assert f"Not enough trials to tell b from a. If the difference seen is real, about {more} more" in words(
        "compare", "a", "b"
    )
    results.add({("a", "s"): "x" * (3 + more), ("b", "s"): "." * (3 + more)})
    assert read("compare", "a", "b")["summary"] == "b is better than a."


def test_equal_results_are_not_called_equal_models(results, words):
    results.add({("a", "s"): "." * 10, ("b", "s"): "." * 10})
    assert "still leaves room for a difference of 23 points" in words("compare", "a", "b")


def test_sweeps_are_unpaired_unless_they_share_seeds(results_on_both, read):
    add = results_on_both.add
    add({("m", "s"): "." * 10}, seed=1, name="old")
    changed = {"identity": {"model_digest": "b" * 64}, "settings": {"temperature": 1.0}}
    add({("m", "s"): "x" * 8 + ".."}, seed=2, name="new", prompt="Edited.", columns=changed)
    add({("m", "s"): "x" * 8 + ".."}, seed=1)
    (contrast,) = read("compare", "old", "new")["contrasts"]
    assert contrast["overall"]["p_value"] == approx(stats.fisher_exact([[10, 0], [2, 8]]).pvalue)
    assert [change["what"] for change in contrast["changes"]] == ["digest", "settings", "scenario"]
    assert contrast["changes"][1] == {
        "what": "settings",
        "before": "temperature=0.7",
        "after": "temperature=1",
        "name": None,
        "edits": [],
    }
    (contrast,) = read("compare", 1, 3)["contrasts"]
    assert (contrast["overall"]["test"], contrast["changes"]) == ("mcnemar", [])


def test_two_sweeps_of_one_model_each(results, read):
    results.add({("a", "s"): "." * 10})
    results.add({("b", "s"): "x" * 10})
    (contrast,) = read("compare", 1, 2)["contrasts"]
    assert (contrast["a"]["model"], contrast["b"]["model"], contrast["overall"]["verdict"]) == ("a", "b", "worse")


def test_variants_in_any_spelling(results, read):
    joined = "window=1+temperature=0.2"
    results.add({(m, "s", v): t * 9 for m in "ab" for v, t in (("baseline", "x"), (joined, "."))}, calls=3)
    found = read("compare", "baseline", "temperature=0.20+window=1")
    assert [(each["b"]["model"], each["overall"]["verdict"]) for each in found["contrasts"]] == [
        ("a", "better"),
        ("b", "better"),
    ]


def test_pools_whether_pinned_or_not(results, read):
    results.add({("m", "s", "baseline", "rtx"): "." * 8, ("m", "s", "baseline", "m-series"): "x" * 8})
    overall = read("compare", "rtx", "m-series")["contrasts"][0]["overall"]
    assert (overall["test"], overall["verdict"]) == ("mcnemar", "worse")
    results.add({("m", "s"): [(".", {"pool": "rtx"}), ("x", {"pool": "m-series"})] * 8})
    overall = read("compare", "rtx", "m-series")["contrasts"][0]["overall"]
    assert (overall["test"], overall["a_passed"], overall["b_passed"]) == ("fisher", 8, 0)


def test_digests_are_not_pooled(results, read):
    other = ("x", {"identity": {"model_digest": "b" * 64}})
    results.add({("a", "s"): "." * 20, ("b", "s"): ["."] * 10 + [other] * 10}, identity={"a": {"model_digest": "c"}})
    found = read("compare", "a", "b")["contrasts"]
    assert [each["overall"]["verdict"] for each in found] == ["not_enough_trials", "worse"]


def test_stopped_cells_get_an_anytime_test_and_no_total(results, read):
    results.add({(m, s): t.ljust(36, "-") for m, t in (("a", "." * 35), ("b", "xxx")) for s in "st"}, decide=0.9)
    found = read("compare", "a", "b")
    (contrast,) = found["contrasts"]
    assert contrast["overall"] is None
    assert [(cell["test"], cell["verdict"]) for cell in contrast["cells"]] == [("anytime", "worse")] * 2
    assert "--decide stopped" in found["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1, 2), "no scenario in common"),
        (("a", "plain", "--sweep", 1), "plain has no scored trial"),
        (("a", "a:latest", "--sweep", 1), "the same trials"),
        ((2, 2), "the same trials"),
        (("a", "c"), "Its models: a"),
        (("baseline", "window=x"), "Its variants: baseline, window=4"),
        (("baseline", "window=4"), "changes nothing"),
        ((1, 9, "--by", "sweep"), "No sweep has"),
    ],
)
def test_bad_input(results, words, arguments, message):
    results.add({("a", "s"): "..", ("plain", "s"): "uu"})
    results.add({("a", "t", "baseline"): "..", ("a", "t", "window=4"): ""})
    assert message in words("compare", *arguments, status=2)
