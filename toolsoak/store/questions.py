"""Stored questions, the trials that hang on each, and the answer that counts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from toolsoak.checks.overrule import id_of_test
from toolsoak.outcome import Answer, Outcome, Question, Verdict
from toolsoak.store.database import in_batches, insert_missing
from toolsoak.store.tables import (
    answers,
    cells,
    counting,
    questions,
    sampled_passes,
    transcripts,
    trial_questions,
    trials,
)
from toolsoak.text import shortened

_MOST_CHARACTERS = 20_000
_COLUMNS = [questions.c[field.name] for field in fields(Question)]
_ANSWERS = (
    sa.select(*answers.c["question_id", "is_right", "judge"])
    .where(answers.c.question_id.in_(sa.bindparam("ids", expanding=True)))
    .where(sa.or_(answers.c.judge.is_(None), answers.c.sweep_judge == sa.bindparam("judge")))
    .order_by(answers.c.judge.is_(None), answers.c.id)  # the one that counts comes last
)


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


def own_answers(connection: sa.Connection, ids: Collection[str]) -> list[sa.Row[Any]]:
    """A person's latest answer to each: its id and is_right, with the question's kind and text."""
    query = (
        sa.select(*answers.c["id", "question_id", "is_right"], *questions.c["kind", "text"])
        .join_from(answers, questions)
        .where(answers.c.question_id.in_(ids), answers.c.judge.is_(None))
    )
    latest = {row.question_id: row for row in connection.execute(query.order_by(answers.c.id))}
    return sorted(latest.values(), key=lambda row: row.id)


def set_aside(connection: sa.Connection, scenario_hashes: Collection[str]) -> set[str]:
    """Those of which a person has said that the test is wrong."""
    hashes = {id_of_test(key): key for key in scenario_hashes}
    return {hashes[key] for key, given in answers_to(connection, hashes).items() if not given.right}


def linked_trials(connection: sa.Connection, sweep_id: int, *, only_open: bool = False) -> dict[str, list[int]]:
    """By a question's id, the sweep's trials that depend on it, the earliest first."""
    linked: dict[str, list[int]] = {}
    query = (
        sa.select(*trial_questions.c["question_id", "trial_id"])
        .select_from(trial_questions.join(trials).join(cells))
        .where(cells.c.sweep_id == sweep_id, trial_questions.c.is_open if only_open else sa.true())
        .order_by(*trial_questions.c["trial_id", "question_id"])
    )
    for key, trial_id in connection.execute(query):
        linked.setdefault(key, []).append(trial_id)
    return linked


def open_questions(connection: sa.Connection, sweep_id: int) -> dict[Question, list[int]]:
    """Each with the ids of the sweep's undecided trials that wait for its answer."""
    waiting = linked_trials(connection, sweep_id, only_open=True)
    stored = load_questions(connection, waiting)
    return {stored[key]: trial_ids for key, trial_ids in waiting.items()}


def scored_trials(connection: sa.Connection, sweep_id: int) -> dict[int, sa.Row[Any]]:
    """By id: each one's outcome and cell, whether it is `counted`, and whether it `has_transcript`."""
    query = (
        sa.select(*trials.c["id", "cell_id", "outcome"], *cells.c["model", "variant", "target", "scenario"])
        .add_columns(*cells.c["scenario_hash", "weight", "probe_step"])
        .add_columns((trials.c.repetition <= counting.c.counted_through).label("counted"))
        .add_columns(sa.exists().where(transcripts.c.trial_id == trials.c.id).label("has_transcript"))
        .select_from(trials.join(cells).join(counting, counting.c.cell_id == cells.c.id))
        .where(cells.c.sweep_id == sweep_id, trials.c.scored)
        .order_by(trials.c.id)
    )
    return {row.id: row for row in connection.execute(query)}


def trial_of_each_test(connection: sa.Connection) -> dict[str, int]:
    """By a scenario's hash, its latest finished trial that has a transcript."""
    latest = sa.select(cells.c.scenario_hash, sa.func.max(trials.c.id)).select_from(
        cells.join(trials).join(transcripts)
    )
    return dict(connection.execute(latest.where(trials.c.state == "finished").group_by("scenario_hash")).all())


def add_to_sample(connection: sa.Connection, drawn: Mapping[int, Question]) -> None:
    save_questions(connection, {question: trial for trial, question in drawn.items()})
    if drawn:
        insert_missing(connection, sampled_passes, [{"trial_id": key, "question_id": q.id} for key, q in drawn.items()])


def sampled(connection: sa.Connection, sweep_id: int) -> Sequence[sa.Row[Any]]:
    """The passes that were drawn: each one's id, question_id and cell."""
    query = (
        sa.select(trials.c.id, sampled_passes.c.question_id, *cells.c["model", "variant", "target", "scenario"])
        .select_from(sampled_passes.join(trials).join(cells))
        .where(cells.c.sweep_id == sweep_id)
    )
    return connection.execute(query.order_by(sampled_passes.c.question_id, trials.c.id)).all()


def judge_agreement(connection: sa.Connection) -> dict[str, tuple[int, int]]:
    """By judge: on how many questions it agrees with a person, and how many both have answered."""
    latest = {(row.question_id, row.judge): row.is_right for row in connection.execute(answers.select().order_by("id"))}
    agreed: dict[str, list[bool]] = {}
    for (key, judge), right in latest.items():
        if judge and (key, None) in latest:
            agreed.setdefault(judge, []).append(right == latest[key, None])
    return {judge: (sum(each), len(each)) for judge, each in agreed.items()}


def decided_by_a_person(connection: sa.Connection, sweep_id: int | None) -> dict[str, list[int]]:
    """The ids of such whole trials, by their scenario's name. Of that sweep, or of all."""
    query = (
        sa.select(cells.c.scenario, trials.c.id)
        .join_from(trials, cells)
        .where(trials.c.decided_by == "person", cells.c.probe_step.is_(None))
        .where(sa.true() if sweep_id is None else cells.c.sweep_id == sweep_id)
    )
    found: dict[str, list[int]] = {}
    for name, trial_id in connection.execute(query.order_by(trials.c.id)):
        found.setdefault(name, []).append(trial_id)
    return found
