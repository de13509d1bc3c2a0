"""What a rate leaves unsaid: retries, the server's faults, and what was not checked."""

import csv
import io
from datetime import UTC, datetime

import pytest
from pytest import approx

from toolsoak.outcome import ERRORS
from toolsoak.render.notes import describe_shortfall
from toolsoak.report.caveats import shortfall_of
from toolsoak.scenario.model import Scenario
from toolsoak.store import tables
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import create_sweep

BROKEN = ("x", {"outcome": "server_broke_call"})


def test_retries_and_waits_are_counted_apart(results_on_both, read, words):
    results_on_both.add({("m", "s"): [(".", {"attempt": 5}), ("i", {"attempt": 2}), (".", {"attempt": 1})]})
    endings = {1: ["infra_error", "waited", "handed_back", "lost", "finished"], 2: ["infra_error"] * 2, 3: ["finished"]}
    rows = [
        {"trial_id": trial, "attempt": number, "ending": ending}
        for trial, each in endings.items()
        for number, ending in enumerate(each, 1)
    ]
    with results_on_both.engine.begin() as connection:
        connection.execute(
            tables.attempts.insert().values(worker="box", started_at=datetime.now(UTC), schema_version=4), rows
        )
    report = read("report")
    assert [(each["retries"], each["waits"]) for each in report["cells"] + report["models"]] == [(3, 1)] * 2
    assert "Run again: 3 attempts of m that failed" in words("report")
    assert "Run again: 1 attempt of m that waited for a busy server" in words("report")


def test_a_server_that_breaks_calls_is_blamed_and_still_fails_the_stack(results, read, words):
    results.add({("m", "s"): [*"." * 70, *"x" * 9, *[BROKEN] * 21], ("m", "t"): "." * 100})
    report = read("report")
    assert [(cell["rate"], cell["rate_with_sound_server"]) for cell in report["cells"]] == [(0.7, 0.91), (1, None)]
    assert report["models"][0]["rate_with_sound_server"] == approx(0.955)
    printed = words("report")
    assert "The server is at fault in 21 trials" in printed
    assert "m 96% instead of 85%" in printed
    (candidate,) = read("recommend")["candidates"]
    assert (candidate["status"], "the server's fault: up to 91%" in candidate["reason"]) == ("unreliable", True)


@pytest.mark.parametrize("outcome", ERRORS)
def test_every_kind_of_error_fails_the_run_and_the_gate_and_is_noted(results, read, outcome):
    sweep = results.add({("m", "s"): "..", ("m", "t"): [("i", {"outcome": outcome})] * 2})
    assert "1 cell with no scored trial" in describe_shortfall(shortfall_of(results.engine, sweep))
    assert read("gate", status=1)["checks"][1]["message"] == f"0 of 2 trials scored: 2 {outcome}"
    report = read("report")
    assert (len(report["models"]), f"not scored ({outcome})" in report["notes"][0]) == (1, True)


@pytest.mark.parametrize(
    "command",
    [
        *(f"report --format {form}" for form in ("table", "json", "html", "markdown", "csv")),
        *("recommend", "gate", "gate --format junit", "compare m n"),
    ],
)
def test_every_format_says_that_only_rules_checked(results, cli, command):
    results.add({("m", "s"): "..", ("n", "s"): ".x"})
    assert "rules only" in cli(*command.split()).stdout


def test_a_scenario_that_checks_calls_alone_is_marked(results, read, cli):
    later = {"followups": [{"prompt": "And?", "expect": {"answer": {"contains": "7"}}}]}
    mail = {"mcp": [{"server": "email"}], "expect": {"mail": []}}
    documents = {"bare": {}, "answer": {"expect": {"answer": {"contains": "7"}}}, "later": later, "mail": mail}
    scenarios = [Scenario(**{"name": name, "prompt": "Go.", "expect": {}, **own}) for name, own in documents.items()]
    create_sweep(results.engine, SweepSpec(models=["m"], repetitions=1), scenarios)
    assert [cell["scenario"] for cell in read("report")["cells"] if cell["calls_only"]] == ["bare"]
    for form in ("html", "markdown"):
        assert cli("report", "--format", form).stdout.count("calls only") == 1


def test_the_csv_keeps_the_places_of_its_released_columns(results, cli):
    results.add({("m", "s"): [".", BROKEN]})
    heading, row = csv.reader(io.StringIO(cli("report", "--format", "csv").stdout))
    assert [heading[place] for place in (26, 31, 46)] == ["pass", "wrong_tool", "infra_error"]
    assert (row[26], row[heading.index("server_broke_call")]) == ("1", "1")
