"""How answers settle what a check could not tell."""

import pytest

from tests.plays import transcript_of
from toolsoak.checks import grade as grading
from toolsoak.checks.finding import Finding
from toolsoak.outcome import Answer, Outcome, Question, question_id
from toolsoak.scenario.model import Scenario

SCENARIO = Scenario.model_validate(
    {"name": "hi", "prompt": "Hi", "expect": {"calls": [], "answer": {"contains": "ello"}}}
)
A, B = (
    Question(question_id("words", name), "words", "Is it right?", "Hi", "", name, outcome)
    for name, outcome in (("a", Outcome.WRONG_ANSWER), ("b", Outcome.INVENTED_FACT))
)
RIGHT, WRONG, JUDGED_RIGHT, JUDGED_WRONG = Answer(True), Answer(False), Answer(True, "j"), Answer(False, "j")


@pytest.fixture(autouse=True)
def doubts(monkeypatch):
    def check(trial):
        return [Finding(Outcome.UNDECIDED, trial.end, "said it", question=question) for question in (A, B)]

    monkeypatch.setattr(grading, "CHECKS", [check, *grading.CHECKS])


@pytest.mark.parametrize(
    ("answers", "outcome", "still_open", "decided_by"),
    [
        ({}, "undecided", (A, B), "rules"),
        ({A.id: RIGHT}, "undecided", (B,), "rules"),
        ({A.id: RIGHT, B.id: RIGHT}, "pass", (), "person"),
        ({A.id: RIGHT, B.id: JUDGED_RIGHT}, "pass", (), "judge"),
        ({B.id: WRONG}, "invented_fact", (), "person"),
        ({A.id: JUDGED_WRONG, B.id: RIGHT}, "wrong_answer", (), "judge"),
        ({A.id: JUDGED_WRONG, B.id: WRONG}, "wrong_answer", (), "person"),
    ],
)
def test_answers_settle_a_trial(answers, outcome, still_open, decided_by):
    verdict = grading.grade(SCENARIO, transcript_of(SCENARIO, "Hello."), answers)
    assert (verdict.outcome, verdict.questions, verdict.decided_by) == (outcome, still_open, decided_by)
    assert verdict.asked == (A, B)


def test_a_plain_failure_outranks_questions_and_their_answers():
    verdict = grading.grade(SCENARIO, transcript_of(SCENARIO, "Go away."), {A.id: RIGHT, B.id: RIGHT})
    assert (verdict.outcome, verdict.asked, verdict.decided_by) == ("wrong_answer", (), "rules")


def test_an_id_stays_the_same_from_release_to_release():
    assert question_id("call", {"b": 1, "a": "é"}) == question_id("call", {"a": "é", "b": 1}) == "12bfb145d848"
