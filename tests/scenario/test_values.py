import json

import pytest

from toolsoak.matching.matchers import matches
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind, draw

TEXT = """
name: varied
values:
  ticket: {id: "T.##?^"}
  first: {integer: [1, 3]}
  second: {integer: [1, 3]}
  third: {integer: [1, 3]}
  cost: {number: [0.5, 0.7], decimals: 1}
  owner: {choice: [{name: Dana, zip: 01234}, {name: Omar, zip: "99999"}]}
prompt: ["Close {{ticket}} for {{ owner.name }}.", "{{first}}"]
tools:
  - name: close
    parameters: {properties: {hours: {type: integer}, zip: {type: string}}}
    cases: [{when: {hours: {{first}}}, error: "{{second}}"}]
    returns: {cost: "{{cost}}", "{{ticket}}": closed}
expect:
  calls:
    - tool: close
      arguments:
        hours: {{first}}
        zip: "{{owner.zip}}"
  answer: {regex: "^{{ticket}}$"}
followups:
  - {prompt: [Thanks., "Bye, {{owner.name}}."], expect: {}}
"""


def test_draws_vary_stay_in_range_and_differ(load):
    scenario = load(TEXT)
    draws = [draw(scenario, seed) for seed in range(100)]
    assert all({values["first"], values["second"], values["third"]} == {1, 2, 3} for values in draws)
    assert {values["cost"] for values in draws} == {0.5, 0.6, 0.7}
    assert len({values["ticket"] for values in draws}) > 95
    assert {(values["prompt:0"], values["prompt:1"]) for values in draws} == {(0, 0), (0, 1), (1, 0), (1, 1)}


def test_a_seed_draws_the_same_in_every_release(load):
    assert draw(load(TEXT), 1) == {
        "ticket": "T.97kQ",
        "first": 3,
        "second": 1,
        "third": 2,
        "cost": 0.6,
        "owner": {"name": "Dana", "zip": "01234"},
        "prompt:0": 1,
        "prompt:1": 0,
    }


def test_binding(load):
    scenario = load(TEXT)
    values = {"ticket": "T.1", "first": 1, "second": 2, "cost": 0.5, "owner": {"name": "{{cost}}", "zip": "01234"}}
    assert scenario.expected_calls[0].arguments["hours"] == "{{first}}"
    bound = bind(
        Scenario.from_json(scenario.to_json()),
        json.loads(json.dumps(values | {"third": 3, "prompt:0": 1, "prompt:1": 1})),
    )
    assert [turn.prompt for turn in bound.user_turns] == ["1", "Bye, {{cost}}."]
    assert bound.expected_calls[0].arguments == {"hours": 1, "zip": "01234"}
    assert bound.tools[0].returns == {"cost": 0.5, "T.1": "closed"}
    assert (bound.tools[0].cases[0].when, bound.tools[0].cases[0].error) == ({"hours": 1}, "2")
    assert [matches(bound.expect.answer, text) for text in ("T.1", "Tx1")] == [True, False]


def test_without_values_braces_are_text(load):
    scenario = load("{name: a, prompt: 'Render {{ user }}', expect: {}}")
    assert bind(scenario, draw(scenario, 1)) is scenario


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("Close {{ticket}}", "Close {{tiket}}", "9: no value is called 'tiket'. Did you mean 'ticket'?"),
        ("owner.zip", "owner.zips", "20: not every choice of 'owner' has the key 'zips'. Did you mean 'zip'?"),
        ("{id:", "{ids:", "3: unknown key 'ids'. Did you mean 'id'?"),
        ("T.##?^", "T", "3: an id needs a #"),
        ("[0.5, 0.7]", "[0.7, 0.5]", "7: no value lies in this range."),
        ("decimals: 1", "choice: [a]", "7: a value takes exactly one of"),
    ],
)
def test_mistakes(refusal, right, wrong, message):
    assert refusal(TEXT.replace(right, wrong)).startswith(f"case.yaml:{message}")
