"""What follows from a new result, in a sweep with a stop rule."""

import sqlalchemy as sa

from toolsoak.store import steer as searches
from toolsoak.store.decide import decide_cell
from toolsoak.store.sweeps import IS_SEARCH
from toolsoak.store.tables import sweeps


def steer(connection: sa.Connection, sweep_id: int, cell_id: int | None) -> None:
    """The store's `Steer`."""
    rate, is_search = connection.execute(sa.select(sweeps.c.decide, IS_SEARCH).where(sweeps.c.id == sweep_id)).one()
    if cell_id is not None:
        decide_cell(connection, cell_id, rate)
    elif is_search:
        searches.steer(connection, sweep_id)
