"""The sweeps of one name, night after night, and which cells they are expected to have."""

from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from toolsoak.store.clock import now
from toolsoak.store.sweeps import IN_A_SERIES, Sweep
from toolsoak.store.tables import cells, sweeps, trials

HistoryRole = Literal["usual", "worse", "better", "accepted"]
"""A `worse` night is left out of later nights' history, and a `better` one may raise the accepted level.

From an `accepted` one on, both start again.
"""
ACCEPTED = sweeps.c.history_role == "accepted"
_CELL = cells.c["model", "variant", "target", "scenario"]


def last_accepted(engine: sa.Engine, sweep: Sweep, what: Literal["removal", "drop"]) -> int:
    """The id of this sweep, or of the latest of its name before it, in which that was accepted. Else 0."""
    same = sweeps.c.name == sweep.name if sweep.name else sweeps.c.id == sweep.id
    accepted = ACCEPTED if what == "drop" else sweeps.c.accept_removed
    query = sa.select(sa.func.max(sweeps.c.id)).where(same, sweeps.c.id <= sweep.id, accepted)
    with engine.connect() as connection:
        return connection.scalar(query) or 0


def last_seen_cells(engine: sa.Engine, name: str, first: int, before: int) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    """Each model, variant, target and scenario of these sweeps, with the id of the last one that had it."""
    query = (
        sa.select(*_CELL, sa.func.max(cells.c.sweep_id))
        .join_from(cells, sweeps)
        .where(sweeps.c.name == name, sweeps.c.id >= first, sweeps.c.id < before, cells.c.skipped.is_(None))
        .where(IN_A_SERIES)
        .group_by(*_CELL)
    )
    with engine.connect() as connection:
        return connection.execute(query).all()


def scored_cells(
    engine: sa.Engine, sweep_ids: Sequence[int], scenarios: Sequence[str] = ()
) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    """Each model, variant, target and scenario, with the `first` and the `last` of these sweeps that scored it."""
    # A subquery with a limit is a look-up for each cell, where EXISTS could become a scan of every trial.
    scored = sa.select(trials.c.id).where(trials.c.cell_id == cells.c.id, trials.c.scored).limit(1)
    query = (
        sa.select(*_CELL, sa.func.min(cells.c.sweep_id).label("first"), sa.func.max(cells.c.sweep_id).label("last"))
        .where(cells.c.sweep_id.in_(sweep_ids), scored.scalar_subquery().is_not(None))
        .group_by(*_CELL)
    )
    with engine.connect() as connection:
        return connection.execute(query.where(cells.c.scenario.in_(scenarios)) if scenarios else query).all()


def night_roles(engine: sa.Engine, name: str | None, before: int | None) -> dict[int, HistoryRole | None]:
    """By sweep, oldest first. A night has none until it has been judged."""
    query = sa.select(*sweeps.c["id", "history_role"]).where(sweeps.c.name == name, IN_A_SERIES).order_by(sweeps.c.id)
    with engine.connect() as connection:
        return dict(connection.execute(query.where(sweeps.c.id < before) if before else query).all())


def names_to_judge(engine: sa.Engine, within_seconds: float) -> Sequence[str]:
    """Those with a night that has lately finished, and has no role yet."""
    fresh = sweeps.c.finished_at > now(-within_seconds), sweeps.c.history_role.is_(None)
    query = sa.select(sweeps.c.name).where(sweeps.c.name.is_not(None), IN_A_SERIES, *fresh).distinct()
    with engine.connect() as connection:
        return connection.scalars(query).all()
