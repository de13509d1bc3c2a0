"""What follows from a new result: a cell stops under --decide, and a search moves on."""

from itertools import takewhile

import sqlalchemy as sa

from toolsoak.stats.sequential import decide
from toolsoak.store.clock import now
from toolsoak.store.steer import steer
from toolsoak.store.sweeps import IS_SEARCH, QUEUED, withdraw
from toolsoak.store.tables import cells, counting, sweeps, trials

_YEAR = 365 * 86_400.0

_REPETITIONS = (
    sa.select(*trials.c["repetition", "scored", "passed", "judge"], trials.c.judge_state.is_not(None).label("waits"))
    .where(trials.c.cell_id == sa.bindparam("cell"), trials.c.repetition <= sa.bindparam("last"), trials.c.scored)
    .order_by(trials.c.repetition)
)
_UNBROKEN_THROUGH = sa.select(counting.c.unbroken_through).where(counting.c.cell_id == sa.bindparam("cell"))
_SWEEP = (
    sa.select(*sweeps.c["id", "judge", "finished_at"], IS_SEARCH.label("is_search"))
    .join_from(cells, sweeps)
    .where(cells.c.id == sa.bindparam("cell"))
)


def decide_cell(connection: sa.Connection, cell_id: int, rate: float) -> None:
    """Call it under the sweep's lock.

    It goes by the unbroken run of repetitions from the first, as far as the sweep's judge has read its passes.
    """
    sweep = connection.execute(_SWEEP, {"cell": cell_id}).one()
    if sweep.is_search:
        if not sweep.finished_at:
            steer(connection, sweep.id)
        return
    unbroken = connection.scalar(_UNBROKEN_THROUGH, {"cell": cell_id})
    scored = connection.execute(_REPETITIONS, {"cell": cell_id, "last": unbroken}).all()
    has_judge = sweep.judge is not None
    final = list(takewhile(lambda row: not (has_judge and row.passed and row.judge is None), scored))
    decision = decide([row.passed for row in final], rate)
    last = decision and final[decision.trials - 1].repetition
    connection.execute(
        cells.update()
        .where(cells.c.id == cell_id)
        .values(decision=decision and decision.side, decided_at_repetition=last)
    )
    if decision:
        withdraw(connection, trials.c.cell_id == cell_id, "unneeded")
    elif has_judge:
        awaited = len(final) < len(scored) and scored[len(final)].waits
        _hold_back(connection, cell_id, awaited and decide([row.passed for row in scored], rate) is not None)


def _hold_back(connection: sa.Connection, cell_id: int, hold: bool) -> None:
    """A cell that lacks only the judge's word gets no more trials until it has had it."""
    queued = trials.update().where(trials.c.cell_id == cell_id, QUEUED)
    if hold:
        connection.execute(queued.values(not_before=now(2 * _YEAR)))
    else:
        connection.execute(queued.where(trials.c.not_before > now(_YEAR)).values(not_before=None))
