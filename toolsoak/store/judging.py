"""What is stored of a judge's work. The jobs themselves are in the queue, and keep their sweep open."""

from datetime import datetime

import sqlalchemy as sa

from toolsoak.outcome import Verdict
from toolsoak.store.queue import Claim
from toolsoak.store.record import TO_JUDGE, Steer, result_columns
from toolsoak.store.sweeps import JUDGE_QUEUED, JUDGE_RUNNING, OPEN, close_finished, lock_sweep, of_sweep
from toolsoak.store.tables import cells, sweeps, transcripts, trials
from toolsoak.text import excerpt
from toolsoak.transcript import Transcript

NOT_QUEUED = {"judge_state": None, "lease_until": None, "not_before": None}
_WAITING = sa.or_(JUDGE_QUEUED, JUDGE_RUNNING)


def stored_document(engine: sa.Engine, trial_id: int) -> str | None:
    with engine.connect() as connection:
        return connection.scalars(sa.select(transcripts.c.document).where(transcripts.c.trial_id == trial_id)).first()


def record_judgement(engine: sa.Engine, claim: Claim, transcript: Transcript, verdict: Verdict, steer: Steer) -> bool:
    """False, with nothing written, when the job is no longer this attempt's."""
    columns = result_columns(transcript, verdict) | NOT_QUEUED | {"judge_error": None}
    with engine.begin() as connection:
        lock_sweep(connection, claim.sweep_id)
        if held := connection.execute(trials.update().where(claim.held).values(columns)).rowcount == 1:
            document = transcripts.update().where(transcripts.c.trial_id == claim.trial_id)
            connection.execute(document.values(document=transcript.to_json()))
            if claim.steered:
                steer(connection, claim.sweep_id, claim.cell_id)
    close_finished(engine)
    return held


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
    lacking = sa.and_(of_sweep(sweep_id), trials.c.passed, trials.c.judge.is_(None))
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
