"""The number of slots that --slots auto has found for each server and model."""

import sqlalchemy as sa

from toolsoak.store.clock import now
from toolsoak.store.database import insert_missing
from toolsoak.store.tables import best_slots

# Short sweeps never look again, so a server that has since been set to batch would stay at one slot for good.
_KEPT_SECONDS = 7 * 86_400.0


def recall_slots(engine: sa.Engine, server: str, model: str) -> int | None:
    query = sa.select(best_slots.c.slots).filter_by(server=server, model=model)
    with engine.connect() as connection:
        return connection.scalars(query.where(best_slots.c.found_at > now(-_KEPT_SECONDS))).first()


def remember_slots(engine: sa.Engine, server: str, model: str, slots: int) -> None:
    with engine.begin() as connection:
        found = {"slots": slots, "found_at": connection.scalar(sa.select(now()))}
        if not connection.execute(best_slots.update().filter_by(server=server, model=model).values(found)).rowcount:
            insert_missing(connection, best_slots, [{"server": server, "model": model, **found}])
