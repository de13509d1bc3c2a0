"""Recurring sweeps, and which of their runs still await the webhook."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from toolsoak.errors import InputError, NotFoundError
from toolsoak.scenario.model import Scenario
from toolsoak.store.clock import now
from toolsoak.store.scenarios import load_scenario, save_scenarios
from toolsoak.store.sweeps import IN_A_SERIES, OPEN, Sweep, variant_names
from toolsoak.store.tables import schedules, sweeps
from toolsoak.text import excerpt, printable

# A sweep is news when it ends, and before that whenever it gets blocked.
_UNANNOUNCED = sa.or_(
    sweeps.c.notified_at.is_(None),
    sweeps.c.notified_at < sa.func.coalesce(sweeps.c.finished_at, sweeps.c.blocked_since),
)


@dataclass(frozen=True)
class Schedule:
    name: str
    cron: str
    timezone: str
    until: str | None
    """HH:MM, in its time zone."""
    spec: dict[str, Any]
    scenario_hashes: list[str]
    notify: bool
    next_due: datetime
    accept_removed: bool = False
    """Its next sweep lacks cells of the earlier ones on purpose."""
    source: dict[str, Any] | None = None
    """The sweep `file` and the `options` that the command line read it from."""
    file_edits: dict[str, list[str]] | None = None
    """How its files differed from its copy, when they were last read."""

    @property
    def variant_names(self) -> list[str]:
        return variant_names(self.spec)


def list_schedules(engine: sa.Engine) -> list[Schedule]:
    with engine.connect() as connection:
        return [Schedule(**row) for row in connection.execute(schedules.select().order_by("name")).mappings()]


def find_schedule(engine: sa.Engine, name: str) -> Schedule:
    with engine.connect() as connection:
        row = connection.execute(schedules.select().where(_named(name))).mappings().first()
    if row is None:
        raise _unknown(name)
    return Schedule(**row)


def insert_schedule(engine: sa.Engine, schedule: Schedule, scenarios: Sequence[Scenario]) -> None:
    try:
        with engine.begin() as connection:
            save_scenarios(connection, scenarios)
            connection.execute(schedules.insert().values(asdict(schedule)))
    except sa.exc.IntegrityError:
        raise InputError(
            f"A schedule named '{schedule.name}' exists. Use `toolsoak schedule update`, or another name.",
            "name",
        ) from None


def replace_schedule(engine: sa.Engine, schedule: Schedule, scenarios: Sequence[Scenario]) -> None:
    with engine.begin() as connection:
        save_scenarios(connection, scenarios)
        if not connection.execute(schedules.update().where(_named(schedule.name)).values(asdict(schedule))).rowcount:
            raise _unknown(schedule.name)


def remove_schedule(engine: sa.Engine, name: str) -> None:
    """Its sweeps stay, and one that is under way goes on."""
    with engine.begin() as connection:
        if not connection.execute(schedules.delete().where(_named(name))).rowcount:
            raise _unknown(name)


def scenarios_of(engine: sa.Engine, schedule: Schedule) -> list[Scenario]:
    with engine.connect() as connection:
        return [load_scenario(connection, each) for each in schedule.scenario_hashes]


def advance(engine: sa.Engine, schedule: Schedule, next_due: datetime) -> None:
    """Does nothing if another worker or an update has moved it since it was read."""
    unmoved = schedules.c.next_due == schedule.next_due
    with engine.begin() as connection:
        moved = schedules.update().where(_named(schedule.name), unmoved)
        connection.execute(moved.values(next_due=next_due, accept_removed=False))


def note_file_edits(engine: sa.Engine, schedule: Schedule, edits: dict[str, list[str]]) -> None:
    with engine.begin() as connection:
        connection.execute(schedules.update().where(_named(schedule.name)).values(file_edits=edits))


def open_runs(engine: sa.Engine, name: str, due_before: datetime) -> Sequence[int]:
    query = sa.select(sweeps.c.id).where(OPEN, sweeps.c.schedule == name, sweeps.c.due_at < due_before)
    with engine.connect() as connection:
        return connection.scalars(query).all()


def unannounced_runs(engine: sa.Engine, within_seconds: float, blocked_seconds: float) -> Sequence[int]:
    """Those that have lately finished, or have been blocked for that long.

    Also those started by hand under the name of a schedule that has run, since they become its latest.
    """
    fired, blocked = sweeps.alias(), sa.and_(OPEN, sweeps.c.blocked_since < now(-blocked_seconds))
    query = (
        sa.select(sweeps.c.id)
        .join(schedules, schedules.c.name == sweeps.c.name)
        .where(sa.exists().where(fired.c.schedule == schedules.c.name, fired.c.id <= sweeps.c.id))
        .where(schedules.c.notify, _UNANNOUNCED, sweeps.c.cancelled_at.is_(None))
        .where(IN_A_SERIES, sa.or_(sweeps.c.finished_at > now(-within_seconds), blocked))
        .order_by(sweeps.c.id)
    )
    with engine.connect() as connection:
        return connection.scalars(query).all()


@contextmanager
def announcing(engine: sa.Engine, sweep: Sweep) -> Iterator[bool]:
    """Yields whether it falls to this worker. If the block fails or the worker dies, it is open to all again."""
    mine = sa.select(sweeps.c.id).where(sweeps.c.id == sweep.id, _UNANNOUNCED, OPEN if sweep.state == "open" else ~OPEN)
    mine = mine.with_for_update(skip_locked=True, key_share=True).correlate(None)
    stamp = sweeps.update().where(sweeps.c.id == mine.scalar_subquery()).values(notified_at=now())
    with engine.begin() as connection:
        yield connection.execute(stamp).rowcount == 1


def _named(name: str) -> sa.ColumnElement[bool]:
    return schedules.c.name == printable(name)


def _unknown(name: str) -> NotFoundError:
    return NotFoundError(f"No schedule is named '{excerpt(name)}'. `toolsoak schedule list` lists them.", "name")
