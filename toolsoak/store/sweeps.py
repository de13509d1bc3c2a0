"""Finding sweeps, counting their trials, and stopping or reopening them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import sqlalchemy as sa

from toolsoak.errors import NotFoundError
from toolsoak.mistake import closest
from toolsoak.search.spec import DEFAULT_RELIABILITY, Goal, Search
from toolsoak.store.clock import now
from toolsoak.store.tables import attempts, cells, lanes, schedules, sweeps, trials
from toolsoak.text import excerpt, printable

# Spelled out, since a planner cannot match a bound parameter to a partial index.
QUEUED = trials.c.state == sa.literal_column("'queued'")
RUNNING = trials.c.state == sa.literal_column("'running'")
JUDGE_QUEUED = trials.c.judge_state == sa.literal_column("'queued'")
JUDGE_RUNNING = trials.c.judge_state == sa.literal_column("'running'")
STEERED = sweeps.c.decide.is_not(None)
"""A result may change which trials it still needs."""
OPEN = sweeps.c.finished_at.is_(None)
IS_SEARCH = sweeps.c.kind == "search"
IN_A_SERIES = sweeps.c.kind == "grid"
"""A probe or a search may carry a nightly sweep's name, from its file, and is no night of it."""

SweepKind = Literal["grid", "search", "probe"]
"""A grid has all its cells from the start, a search adds them as it goes, and a probe's trials are single steps."""


@dataclass(frozen=True)
class Sweep:
    id: int
    name: str | None
    spec: dict[str, Any]
    """The SweepSpec, with its models and variants as they were run."""
    seed: int
    decide: float | None
    """The rate against which its trials are stopped early: that of --decide, or a search's reliability."""
    priority: int
    server: str | None
    """The server of a sweep that `run` started. None means that it is for workers."""
    schedule: str | None
    due_at: datetime | None
    created_at: datetime
    expires_at: datetime | None
    cancelled_at: datetime | None
    finished_at: datetime | None
    """When no trial was left to run, and no pass to judge."""
    judge: str | None = None
    judge_server: str | None = None
    start_error: str | None = None
    """Why it could not start. Such a sweep has no cells."""
    missed_runs: int = 0
    """How many of its schedule's due times, just before its own, had no sweep."""
    obstacle: str | None = None
    """What kept the workers from it, when last they looked."""
    kind: SweepKind = "grid"
    stop_rule: dict[str, Any] | None = None

    @cached_property
    def search(self) -> Search | None:
        return Search.model_validate(self.stop_rule) if self.kind == "search" else None

    @property
    def goal(self) -> Goal:
        """What its verdict asks, unless the reader asks for something else."""
        if self.search:
            return self.search.goal
        return Goal(self.decide or DEFAULT_RELIABILITY, overall=bool(self.stop_rule and self.stop_rule["overall"]))

    @property
    def probes(self) -> bool:
        return self.kind == "probe"

    @property
    def state(self) -> Literal["open", "finished", "cancelled"]:
        return "cancelled" if self.cancelled_at else "finished" if self.finished_at else "open"


@dataclass(frozen=True)
class Progress:
    """A sweep's trials, counted by state."""

    queued: int = 0
    running: int = 0
    finished: int = 0
    cancelled: int = 0
    expired: int = 0
    unneeded: int = 0
    """Left out because --decide had its answer."""

    @property
    def left(self) -> int:
        return self.queued + self.running

    @property
    def total(self) -> int:
        return self.left + self.finished + self.cancelled + self.expired + self.unneeded


_NEWEST_FIRST = sa.select(*(sweeps.c[field.name] for field in fields(Sweep))).order_by(sweeps.c.id.desc())
_IN_ORDER = [trials.c.prefix, trials.c.id]
_BY_ID = _NEWEST_FIRST.where(sweeps.c.id == sa.bindparam("sweep"))
_SPENT = sa.select(sweeps.c.id).where(
    OPEN,
    *(
        ~sa.exists().where(
            lanes.c.sweep_id == sweeps.c.id,
            # LIMIT keeps this a look-up for each lane, where EXISTS could become a scan of the whole queue.
            sa.select(trials.c.id)
            .where(trials.c.lane_id == lanes.c.id, state)
            .order_by(*order)
            .limit(1)
            .correlate(lanes)
            .scalar_subquery()
            .is_not(None),
        )
        for state, order in ((QUEUED, _IN_ORDER), (RUNNING, []), (JUDGE_QUEUED, _IN_ORDER), (JUDGE_RUNNING, []))
    ),
)
_OVERDUE = sa.select(sweeps.c.id).where(OPEN, sweeps.c.expires_at <= now())
_LOCK = sweeps.update().where(sweeps.c.id == sa.bindparam("sweep")).values(priority=sweeps.c.priority)


def variant_names(spec: dict[str, Any]) -> list[str]:
    """A stored spec has a built-in variant as its name, and a user's own as its definition."""
    return [each if isinstance(each, str) else each["name"] for each in spec["variants"]]


def find_sweep(engine: sa.Engine, reference: str | int | None = None) -> Sweep:
    """The sweep with that id, else the latest of that name; with no reference, the latest of all."""
    text = printable(str(reference))
    conditions: list[sa.ColumnElement[bool]] = [sa.true() if reference is None else sweeps.c.name == text]
    if text.isascii() and text.isdigit() and len(text) <= 18:
        conditions.insert(0, sweeps.c.id == int(text))
    with engine.connect() as connection:
        for condition in conditions:
            if row := connection.execute(_NEWEST_FIRST.where(condition).limit(1)).first():
                return Sweep(*row)
        if connection.scalar(sa.select(schedules.c.name).where(schedules.c.name == text)):
            raise NotFoundError(f"The schedule {text} has not run yet. `toolsoak schedule list` says when.", "sweep")
        meant = closest(text, connection.scalars(sa.select(sweeps.c.name).where(sweeps.c.name != "").distinct()))
    if reference is None:
        raise NotFoundError("There is no sweep yet. Start one with `toolsoak run` or `toolsoak demo`.", "sweep")
    hint = f"Did you mean {meant}?" if meant else "`toolsoak status` lists the latest."
    raise NotFoundError(f"No sweep has the id or name '{excerpt(text)}'. {hint}", "sweep")


def read_sweep(connection: sa.Connection, sweep_id: int) -> Sweep:
    return Sweep(*connection.execute(_BY_ID, {"sweep": sweep_id}).one())


def list_sweeps(
    engine: sa.Engine,
    *,
    limit: int | None = 20,
    before: int | None = None,
    open_only: bool = False,
    name: str | None = None,
) -> list[Sweep]:
    """Newest first. `before` is an id, for paging. With a `name`, only those of its series."""
    query = _NEWEST_FIRST.limit(limit)
    if before is not None:
        query = query.where(sweeps.c.id < before)
    if name is not None:
        query = query.where(sweeps.c.name == name, IN_A_SERIES)
    if open_only:
        query = query.where(OPEN)
    with engine.connect() as connection:
        return [Sweep(*row) for row in connection.execute(query)]


def progress(engine: sa.Engine, sweep_id: int) -> Progress:
    return progress_of(engine, [sweep_id])[sweep_id]


def progress_of(engine: sa.Engine, sweep_ids: Sequence[int]) -> dict[int, Progress]:
    counts: dict[int, dict[str, int]] = {sweep_id: {} for sweep_id in sweep_ids}
    query = (
        sa.select(cells.c.sweep_id, trials.c.state, sa.func.count())
        .join_from(cells, trials)
        .where(cells.c.sweep_id.in_(sweep_ids))
        .group_by(cells.c.sweep_id, trials.c.state)
    )
    with engine.connect() as connection:
        for sweep_id, state, count in connection.execute(query):
            counts[sweep_id][state] = count
    return {sweep_id: Progress(**by_state) for sweep_id, by_state in counts.items()}


def cancel(engine: sa.Engine, sweep_id: int) -> int:
    """Stop a sweep and count the trials that will not run. A running one stops at its next heartbeat."""
    with engine.begin() as connection:
        return _stop(connection, sweep_id, "cancelled", cancelled_at=now())


def expire(engine: sa.Engine, sweep_id: int | None = None) -> int:
    """Stop that sweep as out of time, or else every sweep past its `expires_at`. Counts the trials not run."""
    with engine.begin() as connection:
        overdue = [sweep_id] if sweep_id else connection.scalars(_OVERDUE).all()
        return sum(_stop(connection, each, "expired") for each in sorted(overdue))


def close_finished(engine: sa.Engine) -> None:
    """Stamp the sweeps that have nothing left to run.

    In a transaction of its own: two workers that record the last two trials do not see each other's.
    """
    with engine.begin() as connection:
        for sweep_id in sorted(connection.scalars(_SPENT)):
            lock_sweep(connection, sweep_id)
            if connection.scalar(_SPENT.where(sweeps.c.id == sweep_id)):
                connection.execute(sweeps.update().where(sweeps.c.id == sweep_id).values(finished_at=now()))


def lock_sweep(connection: sa.Connection, sweep_id: int) -> None:
    """Whatever changes several trials of a sweep takes this first, so that no two such changes deadlock."""
    connection.execute(_LOCK, {"sweep": sweep_id})


def of_sweep(sweep_id: int) -> sa.ColumnElement[bool]:
    return trials.c.cell_id.in_(sa.select(cells.c.id).where(cells.c.sweep_id == sweep_id))


def withdraw(connection: sa.Connection, which: sa.ColumnElement[bool], state: str) -> int:
    """Take the chosen trials out of the queue, running or not, and end their attempts."""
    pending = trials.c.state.in_(["queued", "running"])
    count = connection.execute(trials.update().where(which, pending).values(state=state, lease_until=None)).rowcount
    withdrawn = sa.select(trials.c.id).where(which, trials.c.state == state)
    connection.execute(
        attempts.update()
        .where(attempts.c.trial_id.in_(withdrawn), attempts.c.ended_at.is_(None))
        .values(ended_at=now(), ending=state)
    )
    return count


def _stop(connection: sa.Connection, sweep_id: int, state: str, **stamps: object) -> int:
    closing = sweeps.update().where(sweeps.c.id == sweep_id, OPEN).values(finished_at=now(), **stamps)
    return withdraw(connection, of_sweep(sweep_id), state) if connection.execute(closing).rowcount else 0
