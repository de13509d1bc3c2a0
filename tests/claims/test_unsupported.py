"""Values that an answer gives and the conversation does not."""

import pytest

from tests.plays import calls, transcript_of
from tests.trials import tool
from toolsoak.checks.grade import grade
from toolsoak.outcome import Answer
from toolsoak.scenario.model import Scenario

RESULT = {
    "port": 11434,
    "items": [{"price": 1200.5, "kg": 3}, {"price": 350, "kg": 40}],
    "opens": "2026-06-10T14:30:00",
    "minutes": 45,
    "rule": "Staff may take leave\nafter two years of service.",
    "phone": "+1 415 555 0132",
}
DOCUMENT = {"name": "s", "prompt": "Tell me of shop.example.test.", "tools": [tool("look", returns=RESULT)]}


def graded(text, answers=None, *, call=True, **expect):
    scenario = Scenario.model_validate(DOCUMENT | {"expect": {"calls": [{"tool": "look"}] * call} | expect})
    return grade(scenario, transcript_of(scenario, *[calls("look")] * call, text), answers)


@pytest.mark.parametrize(
    "text",
    [
        "It is on port 11434, and there are 2 items.",
        "1. $1,200.50\n2. $350.00\n\nThat is $1,550.50 in all, or $850.50 apart.",
        "Three of the second cost $1,050. Both are roughly $1,550.",
        "It opens on June 10, 2026 at 2:30 PM, and ends at 15:15. That is 2,700 seconds, or 0.75 hours.",
        'The rule says "staff may take leave after two years of service", or "Staff may take … two years of service".',
        'Try "paid time off", and call +1 (415) 555-0132.',
        "To try it, run:\n```sh\nnc -w 99 db8 11434\n```",
        "It is at http://localhost:11434/v1.",
        "Shall I order 77 more? I can also order 78, e.g. for 79 days.",
    ],
)
def test_what_was_given_or_worked_out_passes(text):
    assert graded(text).outcome == "pass"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("It is on ports 11434 and 8080.", "8080"),
        ("It also listens on port 11479.", "11479"),
        ("If you need help, call 1-800-555-0199.", "1-800-555-0199"),
        ("Write to help@example.test.", "help@example.test"),
        ("It runs version 2.4.1.", "2.4.1"),
        ("Both cost $1,650.50.", "$1650.5"),
        ('```json\n{"stock": 917}\n```', "917"),
        ("It is at http://localhost:8080/v1.", "8080"),
        ("It closes at 19:20.", "19:20"),
        ('The handbook says: "Sabbaticals are paid in full."', "“Sabbaticals are paid in full.”"),
        ("It says:\n\n> Sabbaticals are paid in full.", "“Sabbaticals are paid in full.”"),
    ],
)
def test_anything_else_is_a_question(text, value):
    verdict = graded(text)
    assert verdict.outcome == "undecided"
    assert verdict.reason == f"Step 2 gave {value}, which the conversation does not give."


def test_one_answer_settles_every_wording_of_a_value():
    (question,) = graded("Its other port is 8080.").questions
    assert "11434" in question.reference
    for right, outcome in ((True, "pass"), (False, "invented_fact")):
        assert graded("It is on 8080, too.", {question.id: Answer(right)}).outcome == outcome
    assert graded("It is on 8081, too.", {question.id: Answer(True)}).outcome == "undecided"


def test_nothing_is_asked_before_a_call_or_of_a_value_that_the_scenario_wants():
    assert graded("It is usually on port 8080.", call=False).outcome == "pass"
    assert graded("That is in 587 days.", answer={"states": "587 days"}).outcome == "pass"
    assert graded("That is in 587 days.", answer={"never_says": "587 weeks"}).outcome == "undecided"


def test_a_logged_run_is_compared_by_its_own_check():
    like = [{"calls": [{"tool": "look", "arguments": {}, "result": "11434"}], "answer": "It is on 11434."}]
    scenario = Scenario.model_validate(DOCUMENT | {"expect": {"like": like}})
    verdict = grade(scenario, transcript_of(scenario, calls("look"), "It is on 11434 and 8080."))
    assert "unsupported" not in [question.kind for question in verdict.asked]
