"""The cells that --decide stops one by one: their repetitions so far, and what was decided."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from toolsoak.store.clock import now
from toolsoak.store.sweeps import QUEUED
from toolsoak.store.tables import cells, counting, trials

_YEAR = 365 * 86_400.0
_REPETITIONS = (
    sa.select(*trials.c["repetition", "outcome", "passed", "judge"], trials.c.judge_state.is_not(None).label("waits"))
    .where(trials.c.cell_id == sa.bindparam("cell"), trials.c.repetition <= sa.bindparam("last"), trials.c.scored)
    .order_by(trials.c.repetition)
)
_UNBROKEN_THROUGH = sa.select(counting.c.unbroken_through).where(counting.c.cell_id == sa.bindparam("cell"))


def scored_repetitions(connection: sa.Connection, cell_id: int) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    """Among the unbroken run of finished ones from the first. `waits` is for the judge."""
    unbroken = connection.scalar(_UNBROKEN_THROUGH, {"cell": cell_id})
    return connection.execute(_REPETITIONS, {"cell": cell_id, "last": unbroken}).all()


def save_decision(connection: sa.Connection, cell_id: int, side: str | None, repetition: int | None) -> None:
    decided = {"decision": side, "decided_at_repetition": repetition}
    connection.execute(cells.update().where(cells.c.id == cell_id).values(decided))


def hold_back(connection: sa.Connection, cell_id: int, *, hold: bool) -> None:
    """Keep the cell's queued trials from being claimed, or let them go again."""
    queued = trials.update().where(trials.c.cell_id == cell_id, QUEUED)
    if hold:
        connection.execute(queued.values(not_before=now(2 * _YEAR)))
    else:
        connection.execute(queued.where(trials.c.not_before > now(_YEAR)).values(not_before=None))
