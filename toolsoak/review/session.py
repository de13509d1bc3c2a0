"""One person's way through a sweep's questions. It fits in a URL, so the dashboard keeps nothing between requests."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import sqlalchemy as sa

from toolsoak.outcome import Outcome, Question
from toolsoak.report.checked_passes import CheckedPasses, checked_passes
from toolsoak.report.shapes import Document
from toolsoak.review.agenda import Item, judged_items, open_items, sampled_items
from toolsoak.review.answering import give_answers
from toolsoak.review.screen import questions_of
from toolsoak.runner.steering import steer
from toolsoak.store.answers import take_back
from toolsoak.store.questions import judge_agreement
from toolsoak.store.sweeps import Sweep

Topic = Literal["open", "passes", "judged"]
_ITEMS = {"open": open_items, "passes": sampled_items, "judged": judged_items}


class Step(NamedTuple):
    question_id: str
    answer_id: int | None = None
    """None for a skip."""


@dataclass(frozen=True)
class OpenQuestion(Question):
    trial_ids: list[int]
    models: list[str]
    scenarios: list[str]
    can_change_choice: bool


class Questions(Document):
    sweep_id: int
    questions: list[OpenQuestion]
    """Those that matter most come first."""
    checked_passes: list[CheckedPasses]


@dataclass
class Session:
    engine: sa.Engine
    sweep: Sweep
    topic: Topic = "open"
    steps: list[Step] = field(default_factory=list)
    undone: str | None = None
    """The question to ask again first."""

    @property
    def skipped(self) -> set[str]:
        return {step.question_id for step in self.steps if step.answer_id is None}

    def items(self) -> list[Item]:
        """Read afresh each time, since an answer can settle other questions, and others may be answering too."""
        skipped = self.skipped
        items = [item for item in _ITEMS[self.topic](self.engine, self.sweep) if item.id not in skipped]
        return sorted(items, key=lambda item: item.id != self.undone)

    def reply(self, question_id: str, word: str) -> dict[int, Outcome]:
        """`word` is right, wrong or skip. Returns the changed outcomes."""
        answered = None if word == "skip" else give_answers(self.engine, {question_id: word})
        self.steps.append(Step(question_id, answered.ids[0] if answered else None))
        self.undone = None
        return answered.changed if answered else {}

    def undo(self) -> dict[int, Outcome]:
        if not self.steps:
            return {}
        self.undone, answer_id = self.steps.pop()
        return take_back(self.engine, [answer_id], steer) if answer_id else {}

    def checked_passes(self) -> list[CheckedPasses]:
        return checked_passes(self.engine, self.sweep.id)

    def agreement(self) -> dict[str, tuple[int, int]]:
        with self.engine.connect() as connection:
            return judge_agreement(connection) if self.sweep.judge else {}

    def questions(self) -> tuple[list[Item], list[Question]]:
        items = self.items()
        return items, questions_of(self.engine, items)

    def document(self) -> Questions:
        shown = ("trial_ids", "models", "scenarios", "can_change_choice")
        questions = [
            OpenQuestion(**vars(question), **{name: getattr(item, name) for name in shown})
            for item, question in zip(*self.questions(), strict=True)
        ]
        return Questions(sweep_id=self.sweep.id, questions=questions, checked_passes=self.checked_passes())
