"""Right and subtly wrong plays of every built-in scenario, model-written and model-labelled.

A play in `plays/` is the last answer after the expected calls, or a list of replies. A reply is an answer, a call as
`{tool: arguments}`, a list of calls made at once, or a number: that many of the expected replies.
"""

import json
from functools import cache
from itertools import islice
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.plays import transcript_of
from toolsoak.agent.replay import right_replies
from toolsoak.checks.grade import grade
from toolsoak.matching.scalars import PLACEHOLDER
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.values import bind, draw
from toolsoak.transcript import Call, Reply

SCENARIOS = {each.name: each for each in find_builtin(["core", "chains", "services"])}
PLAYS = {
    name: plays
    for path in sorted((Path(__file__).parent / "plays").glob("*.yaml"))
    for names, plays in YAML(typ="safe").load(path).items()
    for name in names.split()
}


def replies_of(play, scenario):
    expected = list(right_replies(scenario))
    left = iter(expected)
    for reply in [len(expected) - 1, play] if isinstance(play, str) else play:
        if isinstance(reply, int):
            yield from islice(left, reply)
        elif isinstance(reply, str):
            yield reply
        else:
            made = reply if isinstance(reply, list) else [reply]
            yield Reply(calls=[Call(name=name, arguments=each[name]) for each in made for name in each], end="stop")


@cache
def graded(name, seed=7):
    """Each play with its label and its verdict."""
    values = draw(SCENARIOS[name], seed)
    scenario = bind(SCENARIOS[name], values)

    def value(found):
        first, *rest = found[1].split(".")
        return str(values[first][rest[0]] if rest else values[first])

    labelled = json.loads(PLACEHOLDER.sub(value, json.dumps(PLAYS[name])))
    return [
        (kind, play, grade(scenario, transcript_of(scenario, *replies_of(play, scenario))))
        for kind, plays in labelled.items()
        for play in plays
    ]


@pytest.mark.parametrize("name", SCENARIOS)
def test_right_plays_never_fail_and_wrong_ones_do(name):
    assert PLAYS[name].keys() == {"right", "wrong"}
    misjudged = [
        f"{kind}: {play!r} was graded {verdict.outcome}. {verdict.reason}"
        for kind, play, verdict in graded(name)
        if (verdict.outcome in ("pass", "undecided")) != (kind == "right")
    ]
    assert misjudged == []


def test_few_right_plays_raise_a_question():
    right = [verdict for name in SCENARIOS for kind, _, verdict in graded(name) if kind == "right"]
    asked = [verdict.reason for verdict in right if verdict.outcome == "undecided"]
    assert len(asked) <= 0.05 * len(right), asked
