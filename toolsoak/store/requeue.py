"""Putting jobs back, or giving them up: after a failed attempt, a lost worker, or a stopped sweep."""

from typing import Any, Literal

import sqlalchemy as sa

from toolsoak.outcome import ERRORS, Outcome, Verdict
from toolsoak.store.clock import now
from toolsoak.store.judging import NOT_QUEUED, queue_unjudged
from toolsoak.store.nights import ACCEPTED
from toolsoak.store.queue import DEFAULT_TIMES, Claim, JobKind, QueueTimes
from toolsoak.store.record import Steer, end_attempt, verdict_columns
from toolsoak.store.sweeps import IS_SEARCH, QUEUED, RUNNING, STEERED, close_finished, expire, lock_sweep, of_sweep
from toolsoak.store.tables import attempts, cells, steps, sweeps, transcripts, trials, wrong_arguments
from toolsoak.text import plural

AttemptEnding = Literal["infra_error", "lost", "handed_back", "frozen", "waited", "crowded"]
"""How an attempt that is put back ended. Only the first two count against the job's retries."""

_COLUMNS = trials.c.keys()
_RESULT = _COLUMNS[_COLUMNS.index("finished_at") :]


def release(
    engine: sa.Engine, claim: Claim, times: QueueTimes, ending: AttemptEnding, detail: str | None = None
) -> bool:
    """Put a claimed job back, which must have an attempt left. False means that it was no longer this attempt's."""
    with engine.begin() as connection:
        return _put_back(
            connection, claim.kind, claim.held, _requeued(claim.kind, claim.failures, times, ending), ending, detail
        )


def release_crowded(engine: sa.Engine, claim: Claim, times: QueueTimes, why: str, tokens: int) -> None:
    """Put it back to be run alone, by whoever claims it next."""
    changes = _requeued(claim.kind, claim.failures, times, "crowded") | {"crowded_tokens": min(tokens, 2**31 - 1)}
    with engine.begin() as connection:
        _put_back(connection, claim.kind, claim.held, changes, "crowded", why)


def count_waits(engine: sa.Engine, claim: Claim) -> int:
    """How often the trial has been put back for waiting since an attempt last ended otherwise."""
    mine = attempts.c.trial_id == claim.trial_id
    ended = sa.select(sa.func.max(attempts.c.attempt)).where(mine, attempts.c.ending.in_(["finished", "infra_error"]))
    since = attempts.c.attempt > sa.func.coalesce(ended.scalar_subquery(), 0)
    with engine.connect() as connection:
        return connection.scalar(sa.select(sa.func.count()).where(mine, since, attempts.c.ending == "waited")) or 0


def release_worker(
    engine: sa.Engine, name: str, ending: AttemptEnding, steer: Steer, times: QueueTimes = DEFAULT_TIMES
) -> int:
    """Put back the trials that run under that worker's name, without waiting for the leases."""
    detail = "The worker died." if ending == "lost" else None
    return _take_back(engine, JobKind.TRIAL, trials.c.worker == name, times, steer, ending, detail)


def reconcile(engine: sa.Engine, steer: Steer, times: QueueTimes = DEFAULT_TIMES) -> None:
    """Put expired leases back, expire overdue sweeps, and stamp finished ones. Any number of processes may."""
    why = "The lease ran out: the worker died or was cut off."
    for kind in JobKind:
        _take_back(engine, kind, trials.c.lease_until < now(), times, steer, "lost", why)
    expire(engine)
    close_finished(engine)


def requeue(
    engine: sa.Engine, sweep_id: int, steer: Steer, *, retry_errors: bool = False, take_over: bool = False
) -> None:
    """Reopen a sweep with all that it is missing. `take_over` also takes running trials from their holders."""
    if take_over:
        why = "The sweep was resumed by another process."
        _take_back(engine, JobKind.TRIAL, of_sweep(sweep_id), DEFAULT_TIMES, steer, "handed_back", why)
    # A decided cell is complete, and filling its gaps would change the sequence that was judged.
    unsettled = trials.c.cell_id.in_(
        sa.select(cells.c.id).where(cells.c.sweep_id == sweep_id, cells.c.decision.is_(None))
    )
    afresh = {"state": "queued", "failures": 0, "not_before": None}
    with engine.begin() as connection:
        lock_sweep(connection, sweep_id)
        is_search, steered = connection.execute(sa.select(IS_SEARCH, STEERED).where(sweeps.c.id == sweep_id)).one()
        missing = trials.c.state.in_(["queued", "cancelled", "expired", *([] if is_search else ["unneeded"])])
        connection.execute(trials.update().where(unsettled, missing).values(afresh))
        if retry_errors:
            errors = sa.and_(unsettled, trials.c.outcome.in_([error.value for error in ERRORS]))
            for table in (transcripts, steps, wrong_arguments):
                connection.execute(table.delete().where(table.c.trial_id.in_(sa.select(trials.c.id).where(errors))))
            blank = dict.fromkeys(_RESULT)
            connection.execute(trials.update().where(errors).values(blank | afresh))
        if steered:
            steer(connection, sweep_id, None)
        to_judge = queue_unjudged(connection, sweep_id, retry_errors=retry_errors)
        if to_judge or connection.scalar(sa.select(sa.exists().where(of_sweep(sweep_id), QUEUED | RUNNING))):
            future_deadline = sa.case((sweeps.c.expires_at > now(), sweeps.c.expires_at))
            reopened = {"finished_at": None, "cancelled_at": None, "served_at": now(), "expires_at": future_deadline}
            # It may end otherwise than it did, so it is announced and judged again.
            again = {"notified_at": None, "history_role": sa.case((ACCEPTED, sweeps.c.history_role))}
            connection.execute(sweeps.update().where(sweeps.c.id == sweep_id).values(reopened | again))
    close_finished(engine)


def _take_back(
    engine: sa.Engine,
    kind: JobKind,
    which: sa.ColumnElement[bool],
    times: QueueTimes,
    steer: Steer,
    ending: AttemptEnding,
    why: str | None,
) -> int:
    """Take running jobs from their holders, and count them. One whose attempts are used up is given up."""
    running = sa.select(kind.attempt.label("attempt"), *trials.c["id", "failures", "cell_id", "worker"])
    running = running.add_columns(cells.c.sweep_id, STEERED.label("steered"))
    with engine.connect() as connection:
        jobs = connection.execute(running.select_from(trials.join(cells).join(sweeps)).where(kind.running, which)).all()
    count = 0
    for job in jobs:
        spent = ending == "lost" and job.failures + 1 >= times.attempts
        changes = _given_up(kind, job) if spent else _requeued(kind, job.failures, times, ending)
        # `which` is asked again, since a heartbeat may have renewed the lease meanwhile.
        still_held = sa.and_(which, trials.c.id == job.id, kind.attempt == job.attempt, kind.running)
        with engine.begin() as connection:
            if steers := spent and job.steered:
                lock_sweep(connection, job.sweep_id)
            if _put_back(connection, kind, still_held, changes, ending, why):
                count += 1
                if steers:
                    steer(connection, job.sweep_id, job.cell_id)
    return count


def _put_back(
    connection: sa.Connection,
    kind: JobKind,
    held: sa.ColumnElement[bool],
    changes: dict[str, Any],
    ending: AttemptEnding,
    why: str | None,
) -> bool:
    job = connection.execute(trials.update().where(held).values(changes).returning(*trials.c["id", "attempt"])).first()
    if job and kind is JobKind.TRIAL:
        end_attempt(connection, job.id, job.attempt, ending, why)
        if ending != "lost":  # a worker that died while grading leaves its transcript for `regrade`
            connection.execute(transcripts.delete().where(transcripts.c.trial_id == job.id))
    return job is not None


def _requeued(kind: JobKind, failures: int, times: QueueTimes, ending: AttemptEnding) -> dict[str, Any]:
    changes: dict[str, Any] = {kind.state.name: "queued", "lease_until": None}
    if ending in ("infra_error", "lost"):
        changes |= {"failures": failures + 1, "not_before": now(times.backoff * 2.0**failures)}
    return changes


def _given_up(kind: JobKind, job: sa.Row[*tuple[Any, ...]]) -> dict[str, Any]:
    failed = f"{plural(job.failures + 1, 'attempt')} failed; in the last,"
    if kind is JobKind.JUDGING:
        return NOT_QUEUED | {"judge_error": f"{failed} the worker died or was cut off."}
    verdict = Verdict(Outcome.INFRA_ERROR, f"{failed} worker {job.worker} died or was cut off.")
    ended = {"state": "finished", "finished_at": now(), "lease_until": None, "failures": job.failures + 1}
    return verdict_columns(verdict) | ended


def fail_model(engine: sa.Engine, sweep_id: int, model: str, cause: str, target: str | None = None) -> None:
    """End its queued trials as errors, on that target or on all. `resume --retry-errors` takes them up again."""
    its_cells = sa.select(cells.c.id).where(cells.c.sweep_id == sweep_id, cells.c.model == model)
    if target:
        its_cells = its_cells.where(cells.c.target == target)
    ended = verdict_columns(Verdict(Outcome.INFRA_ERROR, cause)) | {"state": "finished", "finished_at": now()}
    with engine.begin() as connection:
        lock_sweep(connection, sweep_id)
        connection.execute(trials.update().where(trials.c.cell_id.in_(its_cells), QUEUED).values(ended))
    close_finished(engine)
