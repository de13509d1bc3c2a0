"""The sweeps of one name, night after night, and which cells they are expected to have."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from toolsoak.errors import InputError
from toolsoak.store.sweeps import Sweep
from toolsoak.store.tables import cells, sweeps


def accept_removed(engine: sa.Engine, sweep: Sweep) -> None:
    """From this sweep on, the earlier cells that it lacks are no longer expected."""
    if sweep.start_error:
        raise InputError(f"Sweep {sweep.id} could not start, so it says nothing of what to keep. Run it again first.")
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep.id).values(accept_removed=True))


def last_accepted(engine: sa.Engine, sweep: Sweep) -> int:
    """The id of this sweep, or of the latest of its name before it, whose removals were accepted. Else 0."""
    same = sweeps.c.name == sweep.name if sweep.name else sweeps.c.id == sweep.id
    query = sa.select(sa.func.max(sweeps.c.id)).where(same, sweeps.c.id <= sweep.id, sweeps.c.accept_removed)
    with engine.connect() as connection:
        return connection.scalar(query) or 0


def last_seen_cells(engine: sa.Engine, name: str, first: int, before: int) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    """Each model, variant, target and scenario of these sweeps, with the id of the last one that had it."""
    keys = cells.c["model", "variant", "target", "scenario"]
    query = (
        sa.select(*keys, sa.func.max(cells.c.sweep_id))
        .join_from(cells, sweeps)
        .where(sweeps.c.name == name, sweeps.c.id >= first, sweeps.c.id < before, cells.c.skipped.is_(None))
        .where(sweeps.c.spec["search"].as_string().is_(None))  # a search makes up cells as it goes
        .where(cells.c.probe_step.is_(None))
        .group_by(*keys)
    )
    with engine.connect() as connection:
        return connection.execute(query).all()
