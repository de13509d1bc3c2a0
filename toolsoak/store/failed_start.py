"""Keeping what could not start on record, so that it is never mistaken for something that nobody asked for."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from toolsoak.outcome import Outcome, Verdict
from toolsoak.store.clock import now
from toolsoak.store.record import verdict_columns
from toolsoak.store.sweeps import QUEUED, close_finished, lock_sweep
from toolsoak.store.tables import cells, sweeps, trials
from toolsoak.text import excerpt, redact


def save_failed_start(
    engine: sa.Engine, spec: dict[str, Any], cause: str, schedule: str | None = None, due_at: datetime | None = None
) -> None:
    """A second sweep for one schedule and due time raises IntegrityError."""
    row = {"name": spec["name"], "spec": spec, "seed": 0, "priority": 0, "schedule": schedule, "due_at": due_at}
    with engine.begin() as connection:
        ended = sweeps.insert().values(created_at=now(), finished_at=now(), start_error=excerpt(redact(cause), 1000))
        connection.execute(ended, row)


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
