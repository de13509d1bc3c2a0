import pytest

from tests.scripted_server import call
from tests.trials import CHAIN, GREET, MAIL, PING, document, expected, tool, trial
from toolsoak.agent.replay import prove
from toolsoak.scenario.model import Scenario


def test_a_result_can_change_between_calls():
    flaky = tool(
        "ping", "host", cases=[{"when": {"host": "db7"}, "error": "timed out", "times": 1}], returns={"ms": 12}
    )
    scenario = document("retry", [expected("ping", host="db7")] * 2, tools=[flaky])
    verdict, _, requests = trial(scenario, call("ping", host="db7"), call("ping", host="db7"), "Up.")
    assert (verdict.outcome, requests[-1].results) == ("pass", ["Error: timed out", '{"ms": 12}'])


def test_a_bad_call_is_answered_with_an_error():
    calls = [call("trace", host="a"), call("ping", "[1]"), call("ping", host=5)]
    results = trial(PING, calls, "Hm.", protocol="openai")[1].turns[0].results
    assert [result.error for result in results] == [True] * 3


def with_rule(rule, matcher):
    parameters = {
        "type": "object",
        "properties": {"host": rule, "id": {"pattern": "^[A-Z]{9}$"}},
        "required": ["host", "id"],
    }
    return document("rule", [expected("ping", host=matcher)], tools=[{"name": "ping", "parameters": parameters}])


@pytest.mark.parametrize(
    "scenario",
    [GREET, PING, CHAIN, MAIL, with_rule({"enum": ["db7", "web1"]}, {"contains": "web"})],
    ids=lambda scenario: scenario["name"],
)
def test_a_sound_scenario_is_proven(scenario):
    assert prove(Scenario.model_validate(scenario)) is None


@pytest.mark.parametrize(
    ("scenario", "outcome"),
    [
        (with_rule({"enum": ["db7"]}, "db8"), "bad_arguments"),
        (with_rule({"type": "string"}, {"absent": True}), "bad_arguments"),
        (CHAIN | {"settings": {"max_turns": 2}}, "loop"),
        (document("both", [], {"all_of": [{"contains": "a"}, {"not": {"contains": "a"}}]}), "wrong_answer"),
    ],
)
def test_a_scenario_that_nobody_can_pass_is_caught(scenario, outcome):
    assert outcome in prove(Scenario.model_validate(scenario))
