"""The workers' own rows: who is there, with which models, and why one is not claiming."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from toolsoak.servers.names import canonical
from toolsoak.store.clock import now
from toolsoak.store.database import insert_missing
from toolsoak.store.sweeps import OPEN, QUEUED, RUNNING
from toolsoak.store.tables import lanes, sweeps, trials, workers

ALIVE_SECONDS = 30
"""A worker reports in every few seconds. After this long without a word it is dead, asleep or cut off."""

State = Literal["busy", "idle", "paused", "stopped", "lost"]

STARTING = "It is starting."
"""A worker's `problem` until it has first asked its server."""


@dataclass(frozen=True)
class Worker:
    name: str
    instance: str
    """Tells apart the processes that have held this name."""
    pool: str
    gpu: str | None
    gpu_memory_bytes: int | None
    server: str
    backend: str | None
    """None while its server does not answer."""
    models: list[str]
    """The canonical names under which a sweep can ask it for a model."""
    pulls: bool
    pull_errors: dict[str, str]
    slots: int
    loaded_model: str | None
    problem: str | None
    """Why it is not claiming."""
    seen_at: datetime
    stopped_at: datetime | None
    alive: bool
    running: int
    """How many of its slots hold a trial. One that is claimed ahead or being recorded has none."""

    @property
    def state(self) -> State:
        if not self.alive:
            return "stopped" if self.stopped_at else "lost"
        if self.problem:
            return "paused"
        return "busy" if self.running else "idle"

    def matches(self, target: str | None) -> bool:
        return target in (None, self.name, self.pool)

    def has(self, model: str) -> bool:
        return canonical(model) in self.models

    def will_pull(self, model: str) -> bool:
        return self.pulls and not self.has(model) and canonical(model) not in self.pull_errors

    def serves(self, model: str, target: str | None) -> bool:
        """Whether such a trial is for this worker, alive or not."""
        return self.matches(target) and (self.has(model) or self.will_pull(model))


_ALIVE = sa.and_(workers.c.stopped_at.is_(None), workers.c.seen_at > now(-ALIVE_SECONDS))
_HOLDS = sa.select(sa.func.count()).where(RUNNING, trials.c.worker == workers.c.name, trials.c.lease_until > now())
_HELD = _HOLDS.scalar_subquery()
_ALL = sa.select(
    workers, _ALIVE.label("alive"), sa.case((workers.c.slots < _HELD, workers.c.slots), else_=_HELD).label("running")
)
_NAMED = _ALL.where(workers.c.name == sa.bindparam("name"))


def list_workers(engine: sa.Engine) -> list[Worker]:
    with engine.connect() as connection:
        return [Worker(**row) for row in connection.execute(_ALL.order_by(*workers.c["pool", "name"])).mappings()]


def find_worker(engine: sa.Engine, name: str) -> Worker | None:
    with engine.connect() as connection:
        row = connection.execute(_NAMED, {"name": name}).mappings().first()
    return Worker(**row) if row else None


def forget_worker(engine: sa.Engine, name: str) -> bool:
    """Drop a worker from the list, unless it is alive. Its results stay."""
    with engine.begin() as connection:
        return connection.execute(workers.delete().where(workers.c.name == name, sa.not_(_ALIVE))).rowcount == 1


def has_submitted_work(engine: sa.Engine) -> bool:
    with engine.connect() as connection:
        return bool(
            connection.scalar(sa.select(sa.exists().where(OPEN, sweeps.c.server.is_(None)).select_from(sweeps)))
        )


def wanted_models(engine: sa.Engine, name: str, pool: str) -> list[str]:
    """The models of the queued trials that are meant for this worker, the most urgent first."""
    waiting = sa.exists().where(trials.c.lane_id == lanes.c.id, QUEUED)
    query = (
        sa.select(lanes.c.model)
        .join_from(lanes, sweeps)
        .where(OPEN, sweeps.c.server.is_(None), sa.func.coalesce(lanes.c.target, name).in_([name, pool]), waiting)
        .order_by(sweeps.c.priority.desc(), lanes.c.id)
    )
    with engine.connect() as connection:
        return list(dict.fromkeys(connection.scalars(query)))


@dataclass(frozen=True)
class Registration:
    """One process's hold on a name. Once another process has taken the name, it can write nothing."""

    engine: sa.Engine
    name: str
    instance: str

    def take(self, previous: Worker | None, **columns: Any) -> bool:
        """False if another process wrote the row after `previous` was read."""
        blank = dict.fromkeys(["backend", "loaded_model", "problem", "stopped_at"])
        row = {"name": self.name, "instance": self.instance, "models": [], "pull_errors": {}, **blank, **columns}
        with self.engine.begin() as connection:
            row["seen_at"] = connection.scalar(sa.select(now()))
            if previous:
                unchanged = workers.c.instance == previous.instance, workers.c.seen_at == previous.seen_at
                connection.execute(workers.update().where(workers.c.name == self.name, *unchanged).values(row))
            else:
                insert_missing(connection, workers, [row])
        return self.read() is not None

    def read(self) -> Worker | None:
        """None once the name is lost."""
        worker = find_worker(self.engine, self.name)
        return worker if worker and worker.instance == self.instance else None

    def heartbeat(self) -> bool:
        return self.update(seen_at=now())

    def report(self, problem: str | None) -> None:
        """Say what trials show of the server. That it does not answer at all goes before that."""
        self.update(workers.c.backend.is_not(None), problem=problem)

    def sign_off(self) -> None:
        self.update(stopped_at=now(), seen_at=now(), problem=None)

    def update(self, *conditions: sa.ColumnElement[bool], **columns: Any) -> bool:
        mine = workers.update().where(workers.c.name == self.name, workers.c.instance == self.instance, *conditions)
        with self.engine.begin() as connection:
            return connection.execute(mine.values(columns)).rowcount == 1
