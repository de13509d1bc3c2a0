"""The passes that wait for their sweep's judge. A sweep stays open until none is left."""

from dataclasses import dataclass
from datetime import datetime
from itertools import starmap
from typing import Any

import sqlalchemy as sa

from toolsoak.outcome import Verdict
from toolsoak.store.clock import now
from toolsoak.store.decide import decide_cell
from toolsoak.store.queue import QueueTimes, take_turn
from toolsoak.store.record import result_columns
from toolsoak.store.sweeps import OPEN, QUEUED, close_finished, lock_sweep
from toolsoak.store.tables import cells, lanes, sweeps, transcripts, trials, unjudged
from toolsoak.text import excerpt
from toolsoak.transcript import Transcript


@dataclass(frozen=True)
class Backlog:
    """A sweep with passes that can be judged now."""

    sweep_id: int
    judge: str
    judge_server: str | None
    decide: float | None
    has_trials_to_run: bool


@dataclass(frozen=True)
class Reading:
    """The lease on one pass."""

    backlog: Backlog
    trial_id: int
    tries: int
    cell_id: int
    scenario_hash: str
    document: str | None


def backlogs(engine: sa.Engine, sweep_id: int | None) -> list[Backlog]:
    """Of that sweep, or of the workers' sweeps."""
    ready = sa.or_(trials.c.not_before.is_(None), trials.c.not_before <= now())
    to_run = sa.exists().where(lanes.c.sweep_id == sweeps.c.id, trials.c.lane_id == lanes.c.id, QUEUED, ready)
    query = (
        sa.select(*sweeps.c["id", "judge", "judge_server", "decide"], to_run)
        .where(OPEN, sweeps.c.id == sweep_id if sweep_id else sweeps.c.server.is_(None))
        .where(sa.exists().where(unjudged.c.sweep_id == sweeps.c.id, unjudged.c.due <= now()))
        .order_by(sweeps.c.id)
    )
    with engine.connect() as connection:
        return list(starmap(Backlog, connection.execute(query)))


def claim_reading(engine: sa.Engine, backlog: Backlog, times: QueueTimes, server: str | None) -> Reading | None:
    """None too while the judge's `server` has trials, or another judge, whose model it would push out."""
    due = sa.select(unjudged.c.trial_id).where(unjudged.c.sweep_id == backlog.sweep_id, unjudged.c.due <= now())
    first = due.order_by(unjudged.c.trial_id).limit(1).with_for_update(skip_locked=True).correlate(None)
    take = unjudged.update().where(unjudged.c.trial_id == first.scalar_subquery())
    stored = sa.select(trials.c.cell_id, cells.c.scenario_hash, transcripts.c.document)
    with engine.begin() as connection:
        model, judge = take_turn(connection, server)
        if model or judge not in (None, backlog.judge):
            return None
        take = take.values(due=now(times.lease), tries=unjudged.c.tries + 1, server=server)
        if taken := connection.execute(take.returning(*unjudged.c["trial_id", "tries"])).first():
            stored = stored.select_from(trials.join(cells).outerjoin(transcripts)).where(trials.c.id == taken.trial_id)
            return Reading(backlog, **taken._asdict(), **connection.execute(stored).one()._asdict())
    return None


def renew_reading(engine: sa.Engine, reading: Reading, times: QueueTimes) -> None:
    with engine.begin() as connection:
        connection.execute(unjudged.update().where(_leased(reading)).values(due=now(times.lease)))


def postpone(engine: sa.Engine, reading: Reading, seconds: float) -> None:
    """Free the server, and back off or with 0 hand the pass back."""
    with engine.begin() as connection:
        connection.execute(unjudged.update().where(_leased(reading)).values(due=now(seconds), server=None))


def record_reading(engine: sa.Engine, reading: Reading, transcript: Transcript, verdict: Verdict) -> None:
    columns: dict[str, Any] = result_columns(transcript, verdict) | {"judge_error": None}
    with engine.begin() as connection:
        lock_sweep(connection, reading.backlog.sweep_id)
        if connection.execute(unjudged.delete().where(_leased(reading))).rowcount:
            document = transcripts.update().where(transcripts.c.trial_id == reading.trial_id)
            connection.execute(document.values(document=transcript.to_json()))
            connection.execute(trials.update().where(trials.c.id == reading.trial_id).values(columns))
            if rate := reading.backlog.decide:
                decide_cell(connection, reading.cell_id, rate)
    close_finished(engine)


def give_up_reading(engine: sa.Engine, reading: Reading, why: str, *, whole_backlog: bool) -> None:
    """The passes stay, as not judged."""
    which = unjudged.c.sweep_id == reading.backlog.sweep_id if whole_backlog else _leased(reading)
    marked = trials.update().where(trials.c.id.in_(sa.select(unjudged.c.trial_id).where(which)))
    with engine.begin() as connection:
        lock_sweep(connection, reading.backlog.sweep_id)
        cell_ids = set(connection.scalars(marked.values(judge_error=excerpt(why, 500)).returning(trials.c.cell_id)))
        connection.execute(unjudged.delete().where(which))
        if rate := reading.backlog.decide:
            for cell_id in sorted(cell_ids):
                decide_cell(connection, cell_id, rate)
    close_finished(engine)


def queue_unjudged(connection: sa.Connection, sweep_id: int, *, retry_errors: bool) -> int:
    """Put back the passes that the sweep's judge has not read, and count all that wait."""
    lacking = (
        sa.select(trials.c.id, sweeps.c.id, now())
        .select_from(trials.join(cells).join(sweeps))
        .where(sweeps.c.id == sweep_id, sweeps.c.judge.is_not(None), trials.c.passed, trials.c.judge.is_(None))
        .where(sa.true() if retry_errors else trials.c.judge_error.is_(None))
    )
    connection.execute(unjudged.delete().where(unjudged.c.sweep_id == sweep_id))
    connection.execute(unjudged.insert().from_select(["trial_id", "sweep_id", "due"], lacking))
    return connection.scalar(sa.select(sa.func.count()).where(unjudged.c.sweep_id == sweep_id)) or 0


def count_unjudged(engine: sa.Engine, sweep_id: int) -> int:
    with engine.connect() as connection:
        waiting = sa.select(sa.func.count()).join_from(unjudged, sweeps).where(sweeps.c.id == sweep_id, OPEN)
        return connection.scalar(waiting) or 0


def last_due(engine: sa.Engine, sweep_id: int) -> datetime | None:
    """In the future while one of its passes is being read, or backs off."""
    with engine.connect() as connection:
        due: datetime | None = connection.scalar(
            sa.select(sa.func.max(unjudged.c.due)).where(unjudged.c.sweep_id == sweep_id)
        )
        return due


def _leased(reading: Reading) -> sa.ColumnElement[bool]:
    return sa.and_(unjudged.c.trial_id == reading.trial_id, unjudged.c.tries == reading.tries)
