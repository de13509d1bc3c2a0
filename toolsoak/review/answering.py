"""A person's answers: to questions, from a file, and about any one trial or its test."""

import json
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from toolsoak.checks.overrule import id_of_test, question_about_test, question_about_trial
from toolsoak.checks.trial import Trial
from toolsoak.errors import InputError
from toolsoak.outcome import Answer, Outcome, Question
from toolsoak.report.trial import read_stored
from toolsoak.runner.steering import steer
from toolsoak.store.answers import Answered, answer
from toolsoak.store.questions import load_questions, save_questions, trial_of_each_test
from toolsoak.store.transcripts import StoredTrial, load_trial
from toolsoak.text import as_json, decode, excerpt

_WORDS = {"right": True, "wrong": False}
_FORM = 'Write it like {"3f9a1c07b2e4": "right"}, with the ids that `toolsoak review --format json` gives.'


def give_answers(engine: sa.Engine, words: Mapping[str, object]) -> Answered:
    """`words` holds "right" or "wrong" by a question's id. One bad entry keeps them all out."""
    given = {}
    for key, word in words.items():
        if (right := _WORDS.get(str(word).strip().lower())) is None:
            said = f"The answer to {excerpt(key)} is {excerpt(as_json(word))}"
            raise InputError(f'{said}, and must be "right" or "wrong". Nothing was changed.', "answers")
        given[excerpt(key)] = Answer(right)
    _store_questions_about_tests(engine, given)
    return answer(engine, given, steer)


def _store_questions_about_tests(engine: sa.Engine, ids: Mapping[str, object]) -> None:
    """No trial raises them, and merely listing them writes nothing."""
    with engine.connect() as connection:
        unknown = ids.keys() - load_questions(connection, ids).keys()
        tests = trial_of_each_test(connection) if unknown else {}
    raised = {
        about_test(load_trial(engine, trial)): trial for key, trial in tests.items() if id_of_test(key) in unknown
    }
    with engine.begin() as connection:
        save_questions(connection, raised)


def read_answers(content: bytes, name: str) -> dict[str, Any]:
    def without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        words = dict(pairs)
        if twice := next((key for key, word in pairs if words[key] != word), None):
            raise InputError(f"{name} answers {excerpt(twice)} twice, and differently. Nothing was changed.")
        return words

    try:
        words = json.loads(decode(content), object_pairs_hook=without_conflicts)
    except UnicodeError:
        raise InputError(f"{name} is not text in UTF-8 or UTF-16. Nothing was changed.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}. {_FORM}") from None
    if not isinstance(words, dict) or "questions" in words:
        raise InputError(f"{name} holds no answers. {_FORM}")
    return words


def overturn(engine: sa.Engine, trial_id: int, *, right: bool, of_test: bool = False) -> Answered:
    """Say whether the trial was right, or else whether its test is. It holds for every trial that did the same."""
    stored = load_trial(engine, trial_id)
    if not of_test and stored.row.outcome and not Outcome(stored.row.outcome).scored:
        raise InputError(f"Trial {trial_id} is {stored.row.outcome}, which is no verdict on the model.", "trial")
    question = about_test(stored) if of_test else about_trial(stored)
    with engine.begin() as connection:
        save_questions(connection, {question: trial_id})
    return answer(engine, {question.id: Answer(right)}, steer)


def about_trial(stored: StoredTrial) -> Question:
    return question_about_trial(stored.scenario, _read(stored))


def about_test(stored: StoredTrial) -> Question:
    return question_about_test(stored.scenario, _read(stored))


def _read(stored: StoredTrial) -> Trial:
    if (trial := read_stored(stored)) is None:
        raise InputError(f"Trial {stored.row.id} has no transcript, so there is nothing to judge.", "trial")
    return trial
