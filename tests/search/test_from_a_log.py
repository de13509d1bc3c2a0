"""`find`, --decide and `recommend` on tests from a log, where the question is the share of the traffic."""

import json

import pytest

from tests.review.shop import CANCEL, shop, write_tests
from tests.scripted_server import Model
from tests.search.conftest import paste
from tests.sweeps import column, rows
from toolsoak.checks.overrule import TEST


@pytest.fixture
def scenarios(tmp_path):
    """Every model fails `hours`, which is a tenth of the traffic."""
    return write_tests(tmp_path / "tests")


@pytest.fixture(autouse=True)
def models(server):
    """`twin` and `odd` do the job with another tool, which raises a question."""
    server.script = shop
    server.models = {name: Model(name, size=n * 10**9) for n, name in enumerate(("idle", "twin", "odd", "logged"), 1)}


@pytest.fixture
def verdict(cli):
    return lambda *options: json.loads(cli("recommend", "--format", "json", *options).stdout)


def statuses(found):
    return [each["status"] for each in found["candidates"]]


def answer(cli, tmp_path, words):
    """`words` is by the model that raised a question, or else by its kind."""
    questions = json.loads(cli("review", "--format", "json").stdout)["questions"]
    keys = {each["id"]: "test" if each["kind"] == TEST else each["models"][0] for each in questions}
    given = {question: words[key] for question, key in keys.items() if key in words}
    (tmp_path / "answers.json").write_text(json.dumps(given))
    assert cli("review", "--answers", tmp_path / "answers.json").exit_code == 0


def test_trials_are_drawn_by_weight_and_both_bounds_are_said(database_url, find, verdict, cli):
    result = find("-m", "logged", "--seed", 1)
    assert "A proof takes" in result.stderr and "will probably take under" in result.stderr
    found = verdict()
    choice = found["choice"]
    assert found["overall"] and 0.7 <= choice["lower_bound"] < 0.9
    assert choice["traffic_bound"] < choice["lower_bound"]
    assert "On these 2 tests it passes at least 7" in found["summary"]
    assert "On traffic like them, at least" in found["summary"]
    counts = json.loads(cli("sql", "--format", "json", "SELECT scenario, weight, tags FROM results").stdout)
    assert sum(row == {"scenario": "cancel", "weight": 9, "tags": "writes"} for row in counts) > 0.7 * len(counts)


def test_every_scenario_is_still_there_when_asked_for(engine, found):
    assert found("-m", "logged", "--variant", "baseline", "--every-scenario")["verdict"] == "none_qualifies"


def test_it_goes_on_past_open_questions_and_the_answers_settle_it(engine, found, verdict, cli, tmp_path):
    first = found("--variant", "baseline", "--seed", 1)
    assert statuses(first) == ["unreliable", "undecided", "undecided", "recommended"]
    assert (first["open_questions"], first["next_steps"][0]["command"]) == (2, "toolsoak review 1")
    assert "Answer these 2 questions" in first["summary"]
    answer(cli, tmp_path, {"twin": "wrong", "odd": "right"})
    after = verdict()
    assert statuses(after) == ["unreliable", "unreliable", "recommended", "qualifies"]
    assert (after["state"], after["trials"], after["next_steps"]) == ("done", first["trials"], [])


def test_a_wrong_test_is_named_and_once_set_aside_is_drawn_no_more(engine, found, cli, tmp_path):
    write_tests(tmp_path / "tests", CANCEL.replace("weight: 9", "weight: 1.5"))
    options = "-m", "idle", "-m", "logged", "--variant", "baseline", "--seed", 1
    first = found(*options)
    assert first["choice"] is None
    assert first["next_steps"][0]["text"].startswith("Look at hours, which nothing passed (40%")
    assert "noon" in paste(cli, first["next_steps"][0]).stdout
    answer(cli, tmp_path, {"test": "wrong"})
    assert "Use logged" in cli("resume").stdout
    assert found(*options)["choice"]["model"] == "logged"
    assert column(engine, "SELECT DISTINCT scenario FROM results WHERE sweep_id = 2") == ["cancel"]


def test_decide_settles_every_model_by_the_same_rule(engine, cli, server, scenarios, verdict):
    result = cli("run", "--server", server.url, "-s", scenarios, "--decide", 0.6, "-n", 100, "--seed", 1)
    assert "You can trust logged at 60%" in result.stdout
    assert statuses(verdict()) == ["unreliable", "undecided", "undecided", "recommended"]
    assert all(count < 100 for _, count in rows(engine, "SELECT model, count(*) FROM results GROUP BY model"))
    assert "It proved at least 60% reliable overall" in json.loads(cli("export").stdout)["evidence"]


def test_under_decide_n_is_the_cap_and_can_be_raised(engine, cli, server, scenarios, verdict):
    cli("run", "--server", server.url, "-s", scenarios, "-m", "logged", "--decide", 0.5, "-n", 2, "--seed", 1)
    assert column(engine, "SELECT count(*) FROM results") == [4]
    assert "You can trust logged" in paste(cli, verdict()["next_steps"][0]).stdout


def test_a_grid_is_judged_by_weight_too(engine, cli, server, scenarios, verdict, tmp_path):
    cli("run", "--server", server.url, "-s", scenarios, "-n", 30)
    assert statuses(verdict("--reliability", 0.65)) == ["unreliable", "undecided", "undecided", "recommended"]
    assert verdict()["choice"] is None
