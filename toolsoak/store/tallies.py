"""Counts over one sweep's trials, for progress and for the exit status."""

from dataclasses import dataclass
from datetime import datetime
from itertools import starmap

import sqlalchemy as sa

from toolsoak.outcome import ERRORS
from toolsoak.store.clock import now
from toolsoak.store.sweeps import QUEUED, RUNNING
from toolsoak.store.tables import attempts, cells, trials


@dataclass(frozen=True)
class Tally:
    """One model on one target."""

    model: str
    target: str | None
    queued: int
    backing_off: int
    """Of the queued, those that wait to be retried."""
    running: int
    """Under a lease that has not run out."""
    abandoned: int
    workers: int
    """Those that run one of them now."""
    mean_seconds: float | None
    """Of the server's time, which trials in several slots share."""
    last_finished_at: datetime | None

    @property
    def left(self) -> int:
        return self.queued + self.running + self.abandoned


def tallies(engine: sa.Engine, sweep_id: int) -> list[Tally]:
    count = sa.func.count
    query = (
        sa.select(
            *cells.c["model", "target"],
            count().filter(QUEUED),
            count().filter(QUEUED, trials.c.not_before > now()),
            count().filter(RUNNING, trials.c.lease_until >= now()),
            count().filter(RUNNING, trials.c.lease_until < now()),
            count(trials.c.worker.distinct()).filter(RUNNING, trials.c.lease_until >= now()),
            sa.func.avg(trials.c.seconds / sa.func.coalesce(trials.c.slots, 1)).filter(trials.c.scored),
            sa.func.max(trials.c.finished_at),
        )
        .join_from(cells, trials)
        .where(cells.c.sweep_id == sweep_id)
        .group_by(cells.c.model, cells.c.target)
        .order_by(sa.func.min(cells.c.id))
    )
    with engine.connect() as connection:
        return list(starmap(Tally, connection.execute(query)))


def spoiled_cells(engine: sa.Engine, sweep_id: int) -> list[str]:
    """For each cell that errors left with no scored trial, the reason of one of them."""
    failed = trials.c.outcome.in_([outcome.value for outcome in ERRORS])
    query = (
        sa.select(sa.func.min(trials.c.reason).filter(failed))
        .join_from(cells, trials)
        .where(cells.c.sweep_id == sweep_id)
        .group_by(cells.c.id)
        .having(sa.func.count().filter(failed) > 0, sa.func.count().filter(trials.c.scored) == 0)
        .order_by(cells.c.id)
    )
    with engine.connect() as connection:
        return list(connection.scalars(query))


def last_setback(engine: sa.Engine, sweep_id: int, model: str) -> str | None:
    """Why a trial of this model that now waits for its retry failed."""
    query = (
        sa.select(attempts.c.detail)
        .select_from(cells.join(trials).join(attempts))
        .where(cells.c.sweep_id == sweep_id, cells.c.model == model, QUEUED, attempts.c.attempt == trials.c.attempt)
        .order_by(attempts.c.ended_at.desc())
        .limit(1)
    )
    with engine.connect() as connection:
        return connection.scalars(query).first()
