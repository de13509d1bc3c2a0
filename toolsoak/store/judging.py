"""What is stored of a judge's work. The jobs themselves are in the queue, and keep their sweep open."""

from collections.abc import Collection, Mapping
from datetime import datetime

import sqlalchemy as sa

from toolsoak.checks.overrule import TEST, TRIAL
from toolsoak.outcome import Answer, Outcome, Question, Verdict
from toolsoak.store.database import in_batches, insert_missing
from toolsoak.store.questions import answers_to, load_questions
from toolsoak.store.queue import Claim
from toolsoak.store.record import TO_JUDGE, Steer
from toolsoak.store.sweeps import JUDGE_QUEUED, JUDGE_RUNNING, OPEN, close_finished, lock_sweep, of_sweep
from toolsoak.store.tables import answers, cells, judge_replies, questions, sweeps, transcripts, trials
from toolsoak.store.transcript_documents import read_transcript, rewrite_transcript
from toolsoak.store.transcripts import new_result, write_results
from toolsoak.text import excerpt
from toolsoak.transcript import Transcript

NOT_QUEUED = {"judge_state": None, "lease_until": None, "not_before": None}
_JUDGED = NOT_QUEUED | {"judge_error": None}
_NOT_JUDGED = sa.or_(trials.c.passed & trials.c.judge.is_(None), trials.c.outcome == Outcome.UNDECIDED.value)
_WAITING = sa.or_(JUDGE_QUEUED, JUDGE_RUNNING)


def stored_transcript(engine: sa.Engine, trial_id: int) -> Transcript | None:
    with engine.connect() as connection:
        document = connection.scalar(sa.select(transcripts.c.document).where(transcripts.c.trial_id == trial_id))
        return read_transcript(connection, trial_id, document) if document else None


def record_judgement(engine: sa.Engine, claim: Claim, transcript: Transcript, verdict: Verdict, steer: Steer) -> bool:
    """False, with nothing written, when the job is no longer this attempt's."""
    done = trials.update().where(claim.held).values(_JUDGED).returning(*trials.c["id", "attempt"])
    with engine.begin() as connection:
        lock_sweep(connection, claim.sweep_id)
        if trial := connection.execute(done).first():
            write_results(connection, [new_result(trial, transcript, verdict)])
            rewrite_transcript(connection, transcripts.c.trial_id == claim.trial_id, transcript)
            if claim.steered:
                steer(connection, claim.sweep_id, claim.cell_id)
    close_finished(engine)
    return trial is not None


def mark_judged(engine: sa.Engine, trial_ids: Collection[int]) -> None:
    """For trials that were judged outside the queue."""
    with engine.begin() as connection:
        for batch in in_batches(trial_ids):
            connection.execute(trials.update().where(trials.c.id.in_(batch)).values(_JUDGED))


def give_up_judging(engine: sa.Engine, claim: Claim, why: str, steer: Steer, *, whole_sweep: bool) -> None:
    """The trials keep the verdicts of the rules, as not judged."""
    which = sa.and_(of_sweep(claim.sweep_id), _WAITING) if whole_sweep else claim.held
    given_up = trials.update().where(which).values(NOT_QUEUED | {"judge_error": excerpt(why, 500)})
    with engine.begin() as connection:
        lock_sweep(connection, claim.sweep_id)
        cell_ids = set(connection.scalars(given_up.returning(trials.c.cell_id)))
        for cell_id in sorted(cell_ids) if claim.steered else ():
            steer(connection, claim.sweep_id, cell_id)
    close_finished(engine)


def queue_unjudged(connection: sa.Connection, sweep_id: int, *, retry_errors: bool) -> int:
    """Queue the trials that the sweep's judge has not read, and count them."""
    if connection.scalar(sa.select(sweeps.c.judge).where(sweeps.c.id == sweep_id)) is None:
        return 0
    lacking = sa.and_(of_sweep(sweep_id), sa.or_(_NOT_JUDGED, _WAITING))
    if not retry_errors:
        lacking = sa.and_(lacking, trials.c.judge_error.is_(None))
    return connection.execute(trials.update().where(lacking).values(TO_JUDGE)).rowcount


def waiting_for_judge(engine: sa.Engine, sweep_id: int) -> tuple[int, datetime | None]:
    """How many trials wait, and when one of them last finished or will be tried again, or its lease ends."""
    latest = sa.func.max(sa.func.coalesce(trials.c.lease_until, trials.c.not_before, trials.c.finished_at))
    query = sa.select(sa.func.count(), latest).select_from(trials.join(cells).join(sweeps))
    with engine.connect() as connection:
        count, moment = connection.execute(query.where(sweeps.c.id == sweep_id, OPEN, _WAITING)).one()
    return count, moment


def why_not_judged(engine: sa.Engine, sweep_id: int) -> list[str]:
    """For each cell in which the judge failed and answered nothing, one of its errors."""
    failed = sa.and_(_NOT_JUDGED, trials.c.judge_error.is_not(None))
    query = (
        sa.select(sa.func.min(trials.c.judge_error).filter(failed))
        .where(of_sweep(sweep_id))
        .group_by(trials.c.cell_id)
        .having(sa.func.count().filter(failed) > 0, sa.func.count(trials.c.judge) == 0)
        .order_by(trials.c.cell_id)
    )
    with engine.connect() as connection:
        return list(filter(None, connection.scalars(query)))


def recall_reply(engine: sa.Engine, judge: str, prompt_key: str) -> bool | None:
    query = sa.select(judge_replies.c.yes).filter_by(judge=judge, prompt_key=prompt_key)
    with engine.connect() as connection:
        return connection.scalars(query).first()


def save_reply(engine: sa.Engine, judge: str, prompt_key: str, *, yes: bool) -> None:
    with engine.begin() as connection:
        insert_missing(connection, judge_replies, [{"judge": judge, "prompt_key": prompt_key, "yes": yes}])


def new_answers(engine: sa.Engine, sweep_judge: str, given: Mapping[Question, Answer]) -> dict[str, Answer]:
    """Those of a judge's answers that are not stored yet, to questions that are."""
    by_id = {question.id: each for question, each in given.items()}
    query = sa.select(*answers.c["question_id", "judge"]).filter_by(sweep_judge=sweep_judge)
    with engine.connect() as connection:
        rows = (connection.execute(query.where(answers.c.question_id.in_(batch))) for batch in in_batches(by_id))
        stored = {tuple(row) for batch in rows for row in batch}
        return {key: by_id[key] for key in load_questions(connection, by_id) if (key, by_id[key].judge) not in stored}


def answered_by_people(engine: sa.Engine, most: int) -> dict[Question, bool]:
    """The latest answers to the kinds of question that a judge gets."""
    query = (
        sa.select(answers.c.question_id)
        .join_from(answers, questions)
        .where(answers.c.judge.is_(None), questions.c.kind.not_in([TRIAL, TEST]))
        .group_by(answers.c.question_id)
        .order_by(sa.func.max(answers.c.id).desc())
        .limit(most)
    )
    with engine.connect() as connection:
        asked = load_questions(connection, connection.scalars(query).all())
        return {asked[key]: each.right for key, each in answers_to(connection, asked).items()}
