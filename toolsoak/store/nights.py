"""The sweeps of one name, night after night, and which cells they are expected to have."""

from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from toolsoak.errors import InputError
from toolsoak.store.clock import now
from toolsoak.store.sweeps import IN_A_SERIES, OPEN, Sweep
from toolsoak.store.tables import cells, sweeps, trials

HistoryRole = Literal["usual", "worse", "accepted"]
"""A `worse` night is left out of later nights' history. From an `accepted` one on, the history starts again."""
ACCEPTED = sweeps.c.history_role == "accepted"
NOT_WORSE = sweeps.c.history_role.is_distinct_from("worse")


def accept_removed(engine: sa.Engine, sweep: Sweep) -> None:
    """From this sweep on, the earlier cells that it lacks are no longer expected."""
    if sweep.start_error:
        raise InputError(f"Sweep {sweep.id} could not start, so it says nothing of what to keep. Run it again first.")
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep.id).values(accept_removed=True))


def last_accepted(engine: sa.Engine, sweep: Sweep, what: Literal["removal", "drop"]) -> int:
    """The id of this sweep, or of the latest of its name before it, in which that was accepted. Else 0."""
    same = sweeps.c.name == sweep.name if sweep.name else sweeps.c.id == sweep.id
    accepted = ACCEPTED if what == "drop" else sweeps.c.accept_removed
    query = sa.select(sa.func.max(sweeps.c.id)).where(same, sweeps.c.id <= sweep.id, accepted)
    with engine.connect() as connection:
        return connection.scalar(query) or 0


def last_seen_cells(
    engine: sa.Engine, name: str, first: int, before: int, scored_in: Sequence[str] = ()
) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    """Each model, variant, target and scenario of these sweeps, with the id of the last one that had it.

    Given scenarios as `scored_in`, only their cells count, and only with a scored trial in a night that was not worse.
    """
    scored = sa.exists().where(trials.c.cell_id == cells.c.id, trials.c.scored)
    keys = cells.c["model", "variant", "target", "scenario"]
    query = (
        sa.select(*keys, sa.func.max(cells.c.sweep_id))
        .join_from(cells, sweeps)
        .where(sweeps.c.name == name, sweeps.c.id >= first, sweeps.c.id < before, cells.c.skipped.is_(None))
        .where(IN_A_SERIES, *([cells.c.scenario.in_(scored_in), scored, NOT_WORSE] if scored_in else []))
        .group_by(*keys)
    )
    with engine.connect() as connection:
        return connection.execute(query).all()


def accept_drop(engine: sa.Engine, sweep: Sweep) -> None:
    if sweep.start_error or not sweep.name:
        why = "could not start" if sweep.start_error else "has no name"
        raise InputError(f"Sweep {sweep.id} {why}, so no later sweep is held to it.")
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep.id).values(history_role="accepted"))


def nights_without_role(engine: sa.Engine, sweep: Sweep, most: int) -> list[int]:
    """The finished ones among the `most` latest of its name before it, oldest first."""
    series = sa.select(*sweeps.c["id", "finished_at", "history_role"]).where(sweeps.c.name == sweep.name, IN_A_SERIES)
    with engine.connect() as connection:
        rows = connection.execute(series.where(sweeps.c.id < sweep.id).order_by(sweeps.c.id.desc()).limit(most))
        return sorted(row.id for row in rows if row.finished_at and row.history_role is None)


def give_role(engine: sa.Engine, sweep_id: int, role: HistoryRole) -> None:
    still_open = sweeps.update().where(sweeps.c.id == sweep_id, sweeps.c.history_role.is_(None))
    with engine.begin() as connection:
        connection.execute(still_open.values(history_role=role))


def save_obstacle(engine: sa.Engine, sweep_id: int, obstacle: str | None) -> None:
    """Not once its time is over, since only what held until then explains it."""
    in_time = sa.or_(sweeps.c.expires_at.is_(None), sweeps.c.expires_at > now())
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep_id, OPEN, in_time).values(obstacle=obstacle))
