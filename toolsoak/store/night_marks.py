"""What is written down about a night besides its trials: what the user accepted, its role, and what held it up."""

from collections.abc import Mapping

import sqlalchemy as sa

from toolsoak.errors import InputError
from toolsoak.store.clock import now
from toolsoak.store.nights import HistoryRole
from toolsoak.store.sweeps import OPEN, Sweep
from toolsoak.store.tables import sweeps


def accept_removed(engine: sa.Engine, sweep: Sweep) -> None:
    """From this sweep on, the earlier cells that it lacks are no longer expected."""
    if sweep.start_error:
        raise InputError(f"Sweep {sweep.id} could not start, so it says nothing of what to keep. Run it again first.")
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep.id).values(accept_removed=True))


def accept_drop(engine: sa.Engine, sweep: Sweep) -> None:
    if sweep.start_error or not sweep.name:
        why = "could not start" if sweep.start_error else "has no name"
        raise InputError(f"Sweep {sweep.id} {why}, so no later sweep is held to it.")
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep.id).values(history_role="accepted"))


def save_obstacle(engine: sa.Engine, sweep_id: int, obstacle: str | None) -> None:
    """Not once its time is over, since only what held until then explains it."""
    in_time = sa.or_(sweeps.c.expires_at.is_(None), sweeps.c.expires_at > now())
    values = {
        "obstacle": obstacle,
        "blocked_since": sa.func.coalesce(sweeps.c.blocked_since, now()) if obstacle else None,
    }
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep_id, OPEN, in_time).values(values))


def save_roles(engine: sa.Engine, roles: Mapping[int, HistoryRole]) -> None:
    """Not over an acceptance that came meanwhile, nor for a night that has been resumed."""
    with engine.begin() as connection:
        for sweep_id, role in roles.items():
            unjudged = sweeps.update().where(sweeps.c.id == sweep_id, sweeps.c.history_role.is_(None), ~OPEN)
            connection.execute(unjudged.values(history_role=role))
