"""All that a person needs in order to answer one question."""

from dataclasses import dataclass

import sqlalchemy as sa

from toolsoak.checks.overrule import TRIAL
from toolsoak.outcome import Question, Verdict
from toolsoak.report.trial import not_checked, review_trial
from toolsoak.review.agenda import Item
from toolsoak.review.answering import about_test
from toolsoak.store.questions import load_questions
from toolsoak.store.transcripts import StoredTrial
from toolsoak.transcript import Turn


@dataclass(frozen=True)
class Screen:
    item: Item
    question: Question
    trial: StoredTrial
    """One of those that hang on it."""
    verdict: Verdict | None

    @property
    def said_before(self) -> str:
        """The assistant's last words before the request, without which "Yes, go ahead" means nothing."""
        messages = self.trial.transcript.messages if self.trial.transcript else []
        given = [each.reply.text.strip() for each in messages if isinstance(each, Turn) and each.author == "log"]
        return next(filter(None, reversed(given)), "")

    @property
    def not_checked(self) -> list[str]:
        return not_checked(self.trial, of_judge=False) if self.question.kind == TRIAL else []


def screen_for(engine: sa.Engine, item: Item) -> Screen:
    stored, verdict = review_trial(engine, item.trial_ids[0])
    if item.about_test:
        return Screen(item, about_test(stored), stored, verdict)
    # The stored one was worded for the first trial that raised it, which may be of another scenario.
    if own := next((each for each in verdict.asked if each.id == item.id), None) if verdict else None:
        return Screen(item, own, stored, verdict)
    with engine.connect() as connection:
        return Screen(item, load_questions(connection, [item.id])[item.id], stored, verdict)


def questions_of(engine: sa.Engine, items: list[Item]) -> list[Question]:
    with engine.connect() as connection:
        stored = load_questions(connection, [item.id for item in items])
    return [screen_for(engine, item).question if item.about_test else stored[item.id] for item in items]
