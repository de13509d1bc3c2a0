"""Reports on sweeps with a judge. The judge itself is tested elsewhere."""

JUDGED, TAKEN_AWAY = (".", {"judge": "j@1"}), ("x", {"judge": "j@1"})


def test_a_judge_is_named_and_its_rates_are_not_pooled_with_those_of_the_rules(results_on_both, read, words):
    add = results_on_both.add
    add({("m", "s"): "." * 20})
    add({("m", "s"): [JUDGED] * 8 + [TAKEN_AWAY] * 12}, judge="j")
    assert read("report")["notes"][-1] == "Answers were checked by rules and the judge j@1."
    assert "but the judge changed" in read("gate", status=1)["checks"][-1]["message"]
    assert "But the judge changed" in read("compare", 1, 2)["summary"]
    assert "judge none → j@1" in words("report", "--history", 2)
    add({("m", "s"): [JUDGED] * 7 + ["x"] * 13}, judge="j")
    assert read("gate")["checks"][-1]["difference"]["a_scored"] == 20
    days = read("sql", "SELECT sweep_judge, passed, scored FROM daily_reliability ORDER BY scored")
    assert [[*day.values()] for day in days] == [[None, 20, 20], ["j", 15, 40]]
    ways = read("sql", "SELECT DISTINCT checked_by FROM results WHERE sweep_id = 3 ORDER BY 1")
    assert [row["checked_by"] for row in ways] == ["rules and j@1", "rules only"]


def test_a_night_with_nothing_for_the_judge_to_read_is_a_plain_drop(results, read):
    results.add({("m", "s"): [JUDGED] * 20}, judge="j")
    results.add({("m", "s"): "x" * 20}, judge="j")
    assert read("gate", status=1)["checks"][-1]["changes"] == []


def test_passes_that_the_judge_did_not_read_prove_nothing(results, read, cli):
    unread = (".", {"judge_error": "It is down."})
    results.add({("m", "s"): [JUDGED] * 40 + [unread] * 20}, judge="j")
    report = read("report")
    assert (report["cells"][0]["passed"], report["cells"][0]["unjudged"]) == (60, 20)
    assert report["notes"][0].startswith("The judge failed: It is down.")
    for form in ("table", "html", "markdown"):
        assert "20 not judged" in cli("report", "--format", form).stdout
    assert read("recommend")["candidates"][0]["reason"] == "20 of its passes in s are not judged"
    assert read("gate", status=1)["checks"][0]["message"] == "40 of 60 trials scored: 20 not judged"
    results.add({("m", "s"): [JUDGED] * 99 + [unread]}, judge="j")
    assert read("recommend")["verdict"] == "recommended"
    results.add({("m", "s"): [unread] * 60}, judge="j")
    assert read("report")["checked_by"] == "rules only"


def test_two_judges_in_one_sweep_recommend_nothing(results, read):
    results.add({("m", "s"): [JUDGED] * 40 + [(".", {"judge": "j@2"})] * 40}, judge="j")
    found = read("recommend")
    assert found["choice"] is None
    assert any(note.startswith("Different judges") for note in found["notes"])
