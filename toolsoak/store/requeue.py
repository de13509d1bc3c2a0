"""Putting trials back: after a failed attempt, a lost worker, or a stopped sweep."""

from typing import Any, Literal

import sqlalchemy as sa

from toolsoak.outcome import ERRORS, Outcome, Verdict
from toolsoak.store.clock import now
from toolsoak.store.decide import decide_cell
from toolsoak.store.judging import queue_unjudged
from toolsoak.store.nights import ACCEPTED
from toolsoak.store.queue import DEFAULT_TIMES, Claim, QueueTimes
from toolsoak.store.record import end_attempt, verdict_columns
from toolsoak.store.steer import steer
from toolsoak.store.sweeps import IS_SEARCH, RUNNING, close_finished, expire, lock_sweep, of_sweep
from toolsoak.store.tables import attempts, cells, steps, sweeps, transcripts, trials, wrong_arguments
from toolsoak.text import plural

AttemptEnding = Literal["infra_error", "lost", "handed_back", "frozen", "waited", "crowded"]
"""How an attempt that is put back ended. Only the first two count against the trial's retries."""

_COLUMNS = trials.c.keys()
_RESULT = _COLUMNS[_COLUMNS.index("finished_at") :]
_HELD = (
    sa.select(*trials.c["id", "attempt", "failures", "cell_id", "worker"], cells.c.sweep_id, sweeps.c.decide)
    .select_from(trials.join(cells).join(sweeps))
    .where(RUNNING)
)


def release(
    engine: sa.Engine, claim: Claim, times: QueueTimes, ending: AttemptEnding, detail: str | None = None
) -> bool:
    """Put a claimed trial back. False means that it was no longer this attempt's."""
    mine = sa.and_(trials.c.id == claim.trial_id, trials.c.attempt == claim.attempt)
    return _release(engine, mine, times, ending, detail) == 1


def release_crowded(engine: sa.Engine, claim: Claim, times: QueueTimes, why: str, tokens: int) -> None:
    """Put it back to be run alone, by whoever claims it next."""
    mine = trials.update().where(trials.c.id == claim.trial_id, trials.c.attempt == claim.attempt, RUNNING)
    with engine.begin() as connection:
        connection.execute(mine.values(crowded_tokens=min(tokens, 2**31 - 1)))
    release(engine, claim, times, "crowded", why)


def count_waits(engine: sa.Engine, claim: Claim) -> int:
    """How often the trial has been put back for waiting since an attempt last ended otherwise."""
    mine = attempts.c.trial_id == claim.trial_id
    ended = sa.select(sa.func.max(attempts.c.attempt)).where(mine, attempts.c.ending.in_(["finished", "infra_error"]))
    since = attempts.c.attempt > sa.func.coalesce(ended.scalar_subquery(), 0)
    with engine.connect() as connection:
        return connection.scalar(sa.select(sa.func.count()).where(mine, since, attempts.c.ending == "waited")) or 0


def release_worker(engine: sa.Engine, name: str, ending: AttemptEnding, times: QueueTimes = DEFAULT_TIMES) -> int:
    """Put back whatever runs under that worker's name, without waiting for the leases."""
    detail = "The worker died." if ending == "lost" else None
    return _release(engine, trials.c.worker == name, times, ending, detail)


def reconcile(engine: sa.Engine, times: QueueTimes = DEFAULT_TIMES) -> None:
    """Put expired leases back, expire overdue sweeps, and stamp finished ones. Any number of processes may."""
    _release(engine, trials.c.lease_until < now(), times, "lost", "The lease ran out: the worker died or was cut off.")
    expire(engine)
    close_finished(engine)


def requeue(engine: sa.Engine, sweep_id: int, *, retry_errors: bool = False, take_over: bool = False) -> None:
    """Reopen a sweep with all that it is missing. `take_over` also takes running trials from their holders."""
    if take_over:
        _release(engine, of_sweep(sweep_id), DEFAULT_TIMES, "handed_back", "The sweep was resumed by another process.")
    # A decided cell is complete, and filling its gaps would change the sequence that was judged.
    undecided = trials.c.cell_id.in_(
        sa.select(cells.c.id).where(cells.c.sweep_id == sweep_id, cells.c.decision.is_(None))
    )
    afresh = {"state": "queued", "failures": 0, "not_before": None}
    with engine.begin() as connection:
        lock_sweep(connection, sweep_id)
        is_search = connection.scalar(sa.select(IS_SEARCH).where(sweeps.c.id == sweep_id))
        missing = trials.c.state.in_(["queued", "cancelled", "expired", *([] if is_search else ["unneeded"])])
        count = connection.execute(trials.update().where(undecided, missing).values(afresh)).rowcount
        if retry_errors:
            errors = sa.and_(undecided, trials.c.outcome.in_([error.value for error in ERRORS]))
            for table in (transcripts, steps, wrong_arguments):
                connection.execute(table.delete().where(table.c.trial_id.in_(sa.select(trials.c.id).where(errors))))
            blank = dict.fromkeys(_RESULT)
            count += connection.execute(trials.update().where(errors).values(blank | afresh)).rowcount
        if is_search:
            count = steer(connection, sweep_id)
        if count + queue_unjudged(connection, sweep_id, retry_errors=retry_errors):
            future_deadline = sa.case((sweeps.c.expires_at > now(), sweeps.c.expires_at))
            reopened = {"finished_at": None, "cancelled_at": None, "served_at": now(), "expires_at": future_deadline}
            # It may end otherwise than it did, so it is announced and judged again.
            again = {"notified_at": None, "history_role": sa.case((ACCEPTED, sweeps.c.history_role))}
            connection.execute(sweeps.update().where(sweeps.c.id == sweep_id).values(reopened | again))
    close_finished(engine)


def _release(
    engine: sa.Engine, which: sa.ColumnElement[bool], times: QueueTimes, ending: AttemptEnding, why: str | None
) -> int:
    with engine.connect() as connection:
        held = connection.execute(_HELD.where(which)).all()
    released = 0
    for trial in held:
        with engine.begin() as connection:
            if trial.decide:
                lock_sweep(connection, trial.sweep_id)
            # `which` is asked again, since a heartbeat may have renewed the lease meanwhile.
            update = trials.update().where(which, trials.c.id == trial.id, trials.c.attempt == trial.attempt, RUNNING)
            changes = _after(trial, times, ending)
            if connection.execute(update.values(changes)).rowcount:
                released += 1
                end_attempt(connection, trial.id, trial.attempt, ending, why)
                if ending != "lost":  # a worker that died while grading leaves its transcript for `regrade`
                    connection.execute(transcripts.delete().where(transcripts.c.trial_id == trial.id))
                if trial.decide and changes["state"] == "finished":
                    decide_cell(connection, trial.cell_id, trial.decide)
    return released


def _after(trial: sa.Row[*tuple[Any, ...]], times: QueueTimes, ending: AttemptEnding) -> dict[str, Any]:
    changes: dict[str, Any] = {"state": "queued", "lease_until": None}
    if ending in ("handed_back", "frozen", "waited", "crowded"):
        return changes
    changes["failures"] = failures = trial.failures + 1
    if failures < times.attempts:
        return changes | {"not_before": now(times.backoff * 2.0**trial.failures)}
    reason = f"{plural(failures, 'attempt')} failed; in the last, worker {trial.worker} died or was cut off."
    return changes | verdict_columns(Verdict(Outcome.INFRA_ERROR, reason)) | {"state": "finished", "finished_at": now()}
