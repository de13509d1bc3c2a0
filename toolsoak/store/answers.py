"""Storing answers, and grading again the trials that hang on them.

An answer is committed before its trials are looked up, and a trial is committed before its answers are looked up
again. So when the two happen at once, on any two machines, at least one of them sees the other.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from toolsoak.checks.grade import grade
from toolsoak.checks.overrule import TEST, TRIAL
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.outcome import Answer, Answers, Outcome, Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.store.clock import now
from toolsoak.store.database import in_batches
from toolsoak.store.questions import answers_to, load_questions, set_aside
from toolsoak.store.record import Steer, verdict_columns
from toolsoak.store.scenarios import load_scenario
from toolsoak.store.sweeps import IS_SEARCH, close_finished, lock_sweep
from toolsoak.store.tables import answers, cells, questions, sweeps, transcripts, trial_questions, trials
from toolsoak.store.transcript_documents import read_transcript
from toolsoak.store.transcripts import NewResult, new_result, write_results
from toolsoak.text import excerpt, listed
from toolsoak.transcript import Transcript

_TRIALS = (
    sa.select(*trials.c["id", "attempt", "cell_id", "outcome", "first_bad_step", "calls_right", "unwanted_writes"])
    .add_columns(*cells.c["sweep_id", "scenario_hash"], *sweeps.c["decide", "judge"], IS_SEARCH.label("is_search"))
    .add_columns(transcripts.c.document)
    .select_from(trials.join(cells).join(sweeps).outerjoin(transcripts))
    .where(trials.c.state == "finished")
    .order_by(cells.c.sweep_id, trials.c.id)
)


@dataclass(frozen=True)
class Answered:
    ids: list[int]
    """Of the stored answers, for `take_back`."""
    changed: dict[int, Outcome]
    """The trials whose outcome is now another."""


def answer(engine: sa.Engine, given: Answers, steer: Steer, sweep_judge: str | None = None) -> Answered:
    """Store the answers, grade their trials again in every sweep, and let each stop rule look again.

    If one is to a question that is not stored, none is kept. `sweep_judge` is the name by which a sweep
    asked for the judge that gave them.
    """
    with engine.begin() as connection:
        if unknown := given.keys() - load_questions(connection, given).keys():
            raise InputError(f"No question has the id {listed(sorted(map(excerpt, unknown)))}. Nothing was changed.")
        rows = [{"question_id": key, "is_right": each.right, "judge": each.judge} for key, each in given.items()]
        insert = answers.insert().values(given_at=now(), sweep_judge=sweep_judge).returning(answers.c.id)
        ids = list(connection.scalars(insert, rows)) if rows else []
    return Answered(ids, _grade_again(engine, _trials_of(engine, given), steer))


def take_back(engine: sa.Engine, answer_ids: Collection[int], steer: Steer) -> dict[int, Outcome]:
    """Delete those answers, so that whatever was said before them counts again. Returns the changed outcomes."""
    with engine.begin() as connection:
        delete = answers.delete().where(answers.c.id.in_(answer_ids)).returning(answers.c.question_id)
        keys = set(connection.scalars(delete))
    return _grade_again(engine, _trials_of(engine, keys), steer)


def grade_with_answers(engine: sa.Engine, scenario: Scenario, transcript: Transcript, judge: str | None) -> Verdict:
    """`judge` is its sweep's. Which answers matter is known only once it has been graded, and most have none."""
    verdict, known = grade(scenario, transcript), dict[str, Answer]()
    while True:
        with engine.connect() as connection:
            new = answers_to(connection, verdict.answers.keys() - known.keys(), judge)
        if not new:
            return verdict
        known |= new
        verdict = grade(scenario, transcript, known)


def catch_up(engine: sa.Engine, trial_id: int, verdict: Verdict, judge: str | None, steer: Steer) -> None:
    """Call it once a verdict is committed, for an answer that came while the trial was being graded."""
    with engine.connect() as connection:
        stale = _is_stale(connection, [verdict], judge)
    if stale:
        _grade_again(engine, [trial_id], steer)


def _is_stale(connection: sa.Connection, verdicts: Sequence[Verdict], judge: str | None) -> bool:
    stored = answers_to(connection, {key for verdict in verdicts for key in verdict.answers}, judge)
    return any(stored.get(key) != used for verdict in verdicts for key, used in verdict.answers.items())


def _trials_of(engine: sa.Engine, question_ids: Collection[str]) -> set[int]:
    """A question about a whole trial or test has no links until it is answered, so its trials are found by likeness."""
    first, its_cell = trials.alias(), cells.alias()
    same_calls = sa.and_(*(trials.c[name].is_not_distinct_from(first.c[name]) for name in ("calls", "answer")))
    alike = (
        sa.select(trials.c.id)
        .select_from(questions.join(first).join(its_cell))
        .join(cells, cells.c.scenario_hash == its_cell.c.scenario_hash)
        .join(trials, trials.c.cell_id == cells.c.id)
        .where(sa.or_(questions.c.kind == TEST, sa.and_(questions.c.kind == TRIAL, same_calls)))
    )
    found: set[int] = set()
    with engine.connect() as connection:
        for batch in in_batches(question_ids):
            linked = sa.select(trial_questions.c.trial_id).where(trial_questions.c.question_id.in_(batch))
            found.update(connection.scalars(linked))
            whole = sa.select(questions.c.id).where(questions.c.id.in_(batch), questions.c.kind.in_([TEST, TRIAL]))
            if keys := connection.scalars(whole).all():
                found.update(connection.scalars(alike.where(questions.c.id.in_(keys))))
    return found


def _grade_again(engine: sa.Engine, trial_ids: Iterable[int], steer: Steer) -> dict[int, Outcome]:
    @cache
    def scenario_of(key: str) -> Scenario:
        with engine.connect() as connection:
            return load_scenario(connection, key, or_outline=True)

    changed, to_decide = {}, {}
    for batch in in_batches(sorted(trial_ids), 200):
        with engine.connect() as connection:
            rows = connection.execute(_TRIALS.where(trials.c.id.in_(batch))).all()
        for (sweep_id, judge), group in groupby(rows, lambda row: (row.sweep_id, row.judge)):
            own = {row.id: row for row in group}
            written = False
            while not written:
                graded = (_new_result(engine, row, scenario_of(row.scenario_hash)) for row in own.values())
                results = [result for result in graded if result]
                written = _write_unless_stale(engine, sweep_id, judge, results)
            for result in results:
                if (row := own[result.trial_id]).outcome != result.verdict.outcome:
                    changed[row.id] = result.verdict.outcome
                if row.decide:  # a search is steered as a whole, so one of its cells will do
                    to_decide[sweep_id, None if row.is_search else row.cell_id] = row
    for row in to_decide.values():
        with engine.begin() as connection:
            lock_sweep(connection, row.sweep_id)
            steer(connection, row.sweep_id, row.cell_id)
    close_finished(engine)
    return changed


def _write_unless_stale(engine: sa.Engine, sweep_id: int, judge: str | None, results: Sequence[NewResult]) -> bool:
    """Someone else may have answered meanwhile, and written their verdicts already."""
    with engine.begin() as connection:
        lock_sweep(connection, sweep_id)
        if _is_stale(connection, [result.verdict for result in results], judge):
            return False
        write_results(connection, results)
    return True


def _new_result(engine: sa.Engine, trial: sa.Row[Any], scenario: Scenario) -> NewResult | None:
    try:
        transcript = trial.document and read_transcript(engine, trial.id, trial.document)
    except ToolsoakError:
        transcript = None
    if transcript:
        return new_result(trial, transcript, grade_with_answers(engine, scenario, transcript, trial.judge))
    verdict = _without_transcript(engine, trial, scenario)
    return NewResult(trial.id, trial.attempt, verdict_columns(verdict), verdict) if verdict else None


def _without_transcript(engine: sa.Engine, trial: sa.Row[Any], scenario: Scenario) -> Verdict | None:
    """A pruned trial has questions only if the rules found no plain fault, so their answers alone settle it."""
    with engine.connect() as connection:
        if trial.outcome == Outcome.SET_ASIDE and not set_aside(connection, [trial.scenario_hash]):
            reason = "It has no result, since its test had been set aside. `resume --retry-errors` runs it."
            return Verdict(Outcome.SCENARIO_ERROR, reason)
        linked = sa.select(trial_questions.c.question_id).where(trial_questions.c.trial_id == trial.id)
        asked = tuple(load_questions(connection, connection.scalars(linked).all()).values())
        stored = answers_to(connection, [question.id for question in asked], trial.judge)
    if not asked:
        return None
    known = {question.id: stored.get(question.id) for question in asked}
    wrong = next((each for each in asked if (given := known[each.id]) and not given.right), None)
    unanswered = () if wrong else tuple(each for each in asked if not known[each.id])
    outcome = wrong.if_wrong if wrong else Outcome.UNDECIDED if unanswered else Outcome.PASS
    deciding = [] if unanswered else [stored[wrong.id]] if wrong else list(stored.values())
    judge, passed = next((each.judge for each in deciding if each.judge), None), outcome is Outcome.PASS
    return Verdict(
        outcome,
        f"Its transcript is pruned, so it goes by the answer to: {(wrong or (*unanswered, *asked)[0]).text}",
        first_bad_step=None if passed else trial.first_bad_step,
        calls_right=len(scenario.expected_calls) if passed else trial.calls_right or 0,
        judge=judge,
        questions=unanswered,
        asked=asked,
        decided_by="judge" if judge else "person" if deciding else "rules",
        answers=known,
        unwanted_writes=0 if passed else trial.unwanted_writes or None,
    )
