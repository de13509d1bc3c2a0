"""Stored questions, the trials that hang on each, and the answer that counts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeVar

import sqlalchemy as sa

from toolsoak.outcome import Answer, Outcome, Question, Verdict
from toolsoak.store.database import insert_missing
from toolsoak.store.tables import answers, cells, questions, trial_questions, trials
from toolsoak.text import shortened

T = TypeVar("T")

_MOST_CHARACTERS = 20_000
_COLUMNS = [questions.c[field.name] for field in fields(Question)]
_ANSWERS = (
    sa.select(*answers.c["question_id", "is_right", "judge"])
    .where(answers.c.question_id.in_(sa.bindparam("ids", expanding=True)))
    .where(sa.or_(answers.c.judge.is_(None), answers.c.sweep_judge == sa.bindparam("judge")))
    .order_by(answers.c.judge.is_(None), answers.c.id)  # the one that counts comes last
)


def in_batches(items: Collection[T], size: int = 500) -> Iterator[Sequence[T]]:
    """A statement takes only so many parameters."""
    every = list(items)
    return (every[start : start + size] for start in range(0, len(every), size))


def save_questions(connection: sa.Connection, raised: Mapping[Question, int]) -> None:
    """Each with a trial that raised it. One that is stored already stays as it is."""
    rows = [
        {name: shortened(str(value), _MOST_CHARACTERS) for name, value in vars(question).items()} | {"trial_id": trial}
        for question, trial in raised.items()
    ]
    if rows:  # in one order, so that two workers cannot deadlock
        insert_missing(connection, questions, sorted(rows, key=lambda row: str(row["id"])))


def link_questions(connection: sa.Connection, verdicts: Mapping[int, Verdict]) -> None:
    """By the id of a trial that has no links yet."""
    asked = [(trial, question, verdict) for trial, verdict in verdicts.items() for question in verdict.asked]
    save_questions(connection, {question: trial for trial, question, _ in reversed(asked)})
    rows = [{"trial_id": trial, "question_id": q.id, "is_open": q in verdict.questions} for trial, q, verdict in asked]
    if rows:
        insert_missing(connection, trial_questions, rows)


def load_questions(connection: sa.Connection, ids: Collection[str]) -> dict[str, Question]:
    """Those that are stored."""
    query = sa.select(*_COLUMNS)
    rows = (row for batch in in_batches(ids) for row in connection.execute(query.where(questions.c.id.in_(batch))))
    return {row.id: _question(row) for row in rows}


def _question(row: sa.Row[Any]) -> Question:
    return Question(**row._asdict() | {"if_wrong": Outcome(row.if_wrong)})


def answers_to(connection: sa.Connection, ids: Collection[str], judge: str | None = None) -> dict[str, Answer]:
    """The answer that counts in a sweep with that `--judge`, for each of those questions that has one."""
    rows = (row for batch in in_batches(ids) for row in connection.execute(_ANSWERS, {"ids": batch, "judge": judge}))
    return {row.question_id: Answer(row.is_right, row.judge) for row in rows}


def open_questions(connection: sa.Connection, sweep_id: int) -> dict[Question, list[int]]:
    """Each with the ids of the sweep's undecided trials that wait for its answer, the earliest first."""
    waiting: dict[str, list[int]] = {}
    query = (
        sa.select(*trial_questions.c["question_id", "trial_id"])
        .select_from(trial_questions.join(trials).join(cells))
        .where(cells.c.sweep_id == sweep_id, trial_questions.c.is_open)
        .order_by(*trial_questions.c["trial_id", "question_id"])
    )
    for key, trial_id in connection.execute(query):
        waiting.setdefault(key, []).append(trial_id)
    stored = load_questions(connection, waiting)
    return {stored[key]: trial_ids for key, trial_ids in waiting.items()}


def judge_agreement(connection: sa.Connection) -> dict[str, tuple[int, int]]:
    """By judge: on how many questions it agrees with a person, and how many both have answered."""
    latest = {(row.question_id, row.judge): row.is_right for row in connection.execute(answers.select().order_by("id"))}
    agreed: dict[str, list[bool]] = {}
    for (key, judge), right in latest.items():
        if judge and (key, None) in latest:
            agreed.setdefault(judge, []).append(right == latest[key, None])
    return {judge: (sum(each), len(each)) for judge, each in agreed.items()}
