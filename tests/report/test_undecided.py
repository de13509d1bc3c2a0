"""An undecided trial makes a rate a range. Floors go by its low end, and nothing is worse but by its high end."""

import csv
import io
import re
from html import unescape
from xml.etree import ElementTree

import pytest
from fastapi.testclient import TestClient
from pytest import approx

from toolsoak.nightly.webhook import summary
from toolsoak.stats.intervals import wilson
from toolsoak.store.sweeps import close_finished
from toolsoak_api.app import create_app

MIXED = "." * 12 + "?" * 6 + "xx"


def page(results, path):
    with TestClient(create_app(results.engine), base_url="http://localhost") as client:
        return " ".join(unescape(re.sub("<[^>]*>", " ", client.get(path).text)).split())


def test_the_figures_give_both_ends(results_on_both, read, cli):
    results_on_both.add({("m", "s"): MIXED, ("m", "t"): "??"})
    report = read("report")
    (mixed, unknown), (model,) = report["cells"], report["models"]
    assert (mixed["undecided"], mixed["rate"], mixed["rate_high"]) == (6, 0.6, 0.9)
    assert (mixed["low"], mixed["high"]) == (wilson(12, 20).low, wilson(18, 20).high)
    assert (mixed["commonest_failure"], unknown["commonest_failure"], unknown["flaky"]) == ("wrong_tool", None, False)
    assert (model["undecided"], model["rate"], model["rate_high"]) == (8, approx(0.3), approx(0.95))
    assert [group["outcome"] for group in model["failures"]] == ["wrong_tool"]
    row = next(csv.DictReader(io.StringIO(cli("report", "--format", "csv").stdout)))
    assert (row["undecided"], row["rate"], row["rate_high"]) == ("6", "0.6", "0.9")
    assert list(row).index("undecided") > list(row).index("grader_error")  # no released column has moved


def test_every_surface_shows_the_range_and_the_command_that_narrows_it(results, cli, words):
    sweep = results.add({("m", "s"): MIXED}, name="nightly")
    close_finished(results.engine)
    cli("schedule", "add", "nightly", "--cron", "@daily", "-m", "m")
    texts = {
        "terminal": words("report"),
        "history": words("report", "nightly", "--history", 3),
        "floor": words("gate", "--floor", 0.8, status=1),
        "webhook": summary(results.engine, sweep)["content"],
        **{form: cli("report", "--format", form).stdout for form in ("markdown", "html")},
        "junit": cli("gate", "--floor", 0.8, "--format", "junit").stdout,
        **{path: page(results, path) for path in ("/", "/history")},
    }
    assert [name for name, text in texts.items() if "60 to 90%" not in text or "toolsoak review 1" not in text] == []
    assert "60 to 90%" in page(results, "/cells/1")
    (model,) = summary(results.engine, sweep)["models"]
    assert (model["undecided"], model["rate_high"]) == (6, 0.9)
    gauges = dict(re.findall(r'toolsoak_(\w+)\{schedule="nightly"[^}]*\} (\S+)', page(results, "/metrics")))
    assert [gauges[name] for name in ("reliability", "reliability_at_best", "undecided")] == ["0.6", "0.9", "6"]


def test_a_floor_goes_by_the_low_end(results, read, cli):
    results.add({("m", "s"): MIXED})
    assert read("gate", "--floor", 0.6)["passed"]
    for floor, words in ((0.8, "not shown to reach the floor"), (0.95, "under the floor")):
        junit = ElementTree.fromstring(cli("gate", "--floor", floor, "--format", "junit").stdout)
        assert words in junit.find(".//failure").get("message")


@pytest.mark.parametrize("seed", [5, None], ids=["paired", "unpaired"])
@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("." * 40, "?" * 40, "not_enough_trials"),
        ("?" * 40, "." * 40, "not_enough_trials"),
        ("?" * 40, "x" * 40, "not_enough_trials"),
        ("x" * 40, "?" * 40, "not_enough_trials"),
        ("." * 30 + "?" * 10, "x" * 30 + "?" * 10, "worse"),
        ("x" * 30 + "?" * 10, "." * 30 + "?" * 10, "better"),
    ],
)
def test_a_verdict_holds_whatever_the_answers(results, read, seed, before, after, verdict):
    for trials in (before, after):
        results.add({("m", "s"): trials}, **({"seed": seed} if seed else {}))
    comparison = read("compare", 1, 2)
    found = comparison["contrasts"][0]["overall"]
    assert found["verdict"] == verdict
    assert (found["low"] <= 0 <= found["high"]) == (verdict == "not_enough_trials")
    assert "undecided" not in found["added"] | found["removed"]
    assert ("hangs on undecided trials" in comparison["summary"]) == (verdict == "not_enough_trials")
    gate = read("gate", "--baseline", 1, status=int("." in before and "." not in after))
    assert [check["failed"] for check in gate["checks"] if check["kind"] == "baseline"] == [verdict == "worse"]
    assert "toolsoak review" in gate["notes"][0]


def test_nights_whose_passes_have_become_questions_are_red(results, read):
    for trials in ["." * 10, *["..." + "?" * 7] * 3]:
        sweep = results.add({("m", scenario): trials for scenario in "stu"}, name="nightly")
        close_finished(results.engine)
    gate = read("gate", "nightly", status=1)
    assert (gate["states"], gate["history_sweep_ids"]) == (["worse"], [1])
    assert {check["kind"] for check in gate["checks"] if check["failed"]} == {"undecided"}
    assert "toolsoak review 4" in gate["next_steps"][0]
    assert "may have got worse" in summary(results.engine, sweep)["content"]


def test_a_steady_night_is_not_red_because_only_earlier_ones_are_answered(results, read):
    answered = [*"." * 10, *[(".", {"decided_by": "person"})] * 30]
    for trials in (answered, "." * 10 + "?" * 30):
        results.add({("m", "s"): trials}, name="nightly")
        close_finished(results.engine)
    assert read("gate", "nightly")["passed"]


def test_a_chain_does_not_break_at_a_question(results, read, words):
    results.add({("m", "s"): "?" * 10 + "." * 10}, calls=4)
    survival = read("report")["cells"][0]["survival"]
    assert (survival["break_step"], survival["steps"][-1]["rate"], survival["steps"][-1]["high"]) == (None, 0.5, 1)
    assert "No failure in 4 calls, but 10 trials undecided" in words("report")


def test_a_test_that_was_set_aside_fails_no_gate_and_lowers_no_rank(results, read):
    results.add({("m", "s"): "....", ("m", "t"): "ssss"}, name="nightly")
    assert read("gate", "--floor", 1 - 1e-3)["passed"] and read("gate")["passed"]
    report = read("report")
    assert (report["models"][0]["scenarios_planned"], report["models"][0]["rate"]) == (1, 1)
    assert "Set aside as wrong tests, and in no rate: t." in report["notes"]


def test_no_more_failures_are_removed_than_there_were(results, read):
    results.add({("m", "s"): "xx" + "." * 8})
    results.add({("m", "s"): "." * 29 + "a"})
    found = read("compare", 1, 2)["contrasts"][0]["overall"]
    assert (found["removed"], found["added"]) == ({"wrong_tool": 2}, {"bad_arguments": 1})
