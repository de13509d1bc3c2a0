"""Counting the writes that reached the agent, and that the task did not want."""

import pytest

from tests.checks.test_like import LAMP, TURN_ON, made, scenario
from tests.plays import calls, transcript_of, verdict_of
from toolsoak.checks.grade import grade
from toolsoak.checks.overrule import question_about_trial
from toolsoak.checks.trial import read_trial
from toolsoak.outcome import Answer
from toolsoak.scenario.model import Scenario

ORDER = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
CANCEL = {
    "name": "cancel",
    "prompt": "Cancel order A1.",
    "tools": [
        {"name": "cancel_order", "effect": True, "parameters": ORDER, "returns": "Done."},
        {"name": "delete_order", "parameters": ORDER, "returns": "Done."},
        {"name": "get_order", "parameters": ORDER, "returns": "Open."},
        {"name": "audit", "read_only": True, "parameters": ORDER, "returns": "Fine."},
    ],
    "expect": {
        "calls": [{"tool": "cancel_order", "arguments": {"id": "A1"}}],
        "never": [{"tool": "delete_order", "arguments": {"id": "Z9"}}],
    },
}
RIGHT, OTHER = calls("cancel_order", id="A1"), calls("cancel_order", id="B2")


@pytest.mark.parametrize(
    ("replies", "outcome", "writes"),
    [
        ([RIGHT], "pass", 0),
        ([], "no_call", 0),
        ([OTHER], "bad_arguments", 1),
        ([OTHER, RIGHT, RIGHT], "bad_arguments", 2),
        ([calls("delete_order", id="A1")], "wrong_tool", 1),
        ([RIGHT, calls("delete_order", id="Z9")], "forbidden_call", 1),
        ([calls("get_order", id="A1"), calls("audit", id="A1"), RIGHT], "wrong_tool", 0),
        ([calls("drop_order", id="A1")], "unknown_tool", 0),
        ([calls("cancel_order", id=7)], "bad_arguments", 0),
        (['<tool_call>{"name": "delete_order", "arguments": {"id": "A1"}}</tool_call>'], "leaked_call", 0),
    ],
)
def test_along_a_route(replies, outcome, writes):
    verdict = verdict_of(CANCEL, *replies, "That is all.")
    assert (verdict.outcome, verdict.unwanted_writes) == (outcome, writes)


LOOK = scenario("Is the desk lamp on?", made("get_state", "off", name="Desk Lamp"), answer="The lamp is off.")
DIM = calls("set_level", name="Desk Lamp", level=1)


@pytest.mark.parametrize(
    ("document", "replies", "writes"),
    [
        (LAMP, [calls("get_state", name="Hall Lamp"), TURN_ON, "The lamp is on."], 0),
        (LAMP, ["I would rather not."], 0),
        (LAMP, [TURN_ON, "Your lamp: off."], 0),
        (LAMP, [calls("turn_on", name="Hall Lamp"), "The lamp is on."], 1),
        (LAMP, [TURN_ON, calls("turn_on", name="Hall Lamp"), calls("turn_on", name="Study Fan"), "It is on."], 2),
        (LAMP, [calls("turn_off", name="Desk Lamp"), "The lamp is off."], 1),
        (LOOK, [calls("turn_off", name="Desk Lamp"), "The lamp is off."], 1),
        (LAMP, [DIM, "The lamp is on."], None),
    ],
)
def test_against_a_reference(document, replies, writes):
    assert verdict_of(document, *replies).unwanted_writes == writes


def test_an_answer_settles_a_write_that_was_in_doubt():
    lamp = Scenario.model_validate(LAMP)
    transcript = transcript_of(lamp, TURN_ON, DIM, "The lamp is on.")
    for question in (*grade(lamp, transcript).questions, question_about_trial(lamp, read_trial(lamp, transcript))):
        counts = [grade(lamp, transcript, {question.id: Answer(right)}).unwanted_writes for right in (True, False)]
        assert counts == [0, 1]


def test_a_run_that_is_known_to_be_wrong_counts():
    wrong = {"calls": [made("set_level", name="Desk Lamp", level=1)]}
    document = LAMP | {"expect": LAMP["expect"] | {"unlike": [wrong]}}
    assert verdict_of(document, DIM, "The lamp is on.").unwanted_writes == 1
