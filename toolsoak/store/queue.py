"""Taking trials from the queue: which one comes next, and the lease on it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from toolsoak.store.clock import now
from toolsoak.store.database import latest_version
from toolsoak.store.sweeps import OPEN, QUEUED, RUNNING
from toolsoak.store.tables import attempts, cells, lanes, sweeps, trials, unjudged, workers


@dataclass(frozen=True)
class QueueTimes:
    """The queue's times, in seconds, and its patience."""

    lease: float = 40
    """A dead host's trial returns after this long. A heartbeat renews it eight times as often."""
    backoff: float = 2
    """The wait before the first retry. It doubles with each further one."""
    attempts: int = 4
    """A trial ends as `infra_error` when this many attempts have failed or been lost."""
    aging: float = 3600
    """A sweep gains one level of priority for each such time that it waits."""
    freeze: float = 1.5
    """A host that stands still for this long during a trial does the trial again."""


DEFAULT_TIMES = QueueTimes()
Lane = sa.Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Claimant:
    """A worker, or with `sweep_id` the process that runs that one sweep. Its `pool` is then its server's name."""

    name: str
    pool: str | None = None
    gpu: str | None = None
    sweep_id: int | None = None
    server: str | None = None
    """Equal for all that use one inference server, which then never gets two models at once."""


@dataclass(frozen=True)
class Claim:
    trial_id: int
    attempt: int
    failures: int
    """How many earlier attempts count against its retries."""
    repetition: int
    seed: int
    cell_id: int
    prefix: int
    scenario: str
    scenario_hash: str
    variant: str
    variant_hash: str
    model: str
    """The canonical name."""
    sweep_id: int
    decide: float | None
    judge: str | None = None
    probe_step: int | None = None
    crowded_tokens: int | None = None
    """Set if it has been put back to be run alone: how much the model had written."""


def _first_ready(lane: sa.ColumnElement[int], *, same_prefix: bool) -> sa.Select[Any]:
    ready = sa.or_(trials.c.not_before.is_(None), trials.c.not_before <= now())
    query = sa.select(trials.c.id).where(trials.c.lane_id == lane, QUEUED, ready)
    if same_prefix:
        query = query.where(trials.c.prefix == sa.bindparam("last_prefix"))
    return query.order_by(trials.c.prefix, trials.c.id).limit(1)


def _take(*, same_prefix: bool) -> sa.Executable:
    first = _first_ready(sa.bindparam("lane"), same_prefix=same_prefix).with_for_update(skip_locked=True)
    return (
        trials.update()
        .where(trials.c.id == first.correlate(None).scalar_subquery())
        .values(state="running", attempt=trials.c.attempt + 1, lease_until=_LEASE_END, not_before=None)
        .values(worker=sa.bindparam("by"), pool=sa.bindparam("in_pool"), gpu=sa.bindparam("on_gpu"))
        .values(server=sa.bindparam("on_server"))
        .returning(
            trials.c.id.label("trial_id"), *trials.c["attempt", "failures", "repetition", "seed", "cell_id", "prefix"]
        )
        .returning(trials.c.crowded_tokens)
    )


_LEASE_END = now(sa.bindparam("lease", type_=sa.Double))
_LANES = (
    sa.select(
        *lanes.c["id", "model", "sweep_id"],
        *sweeps.c["priority", "decide", "judge"],
        sa.func.coalesce(sweeps.c.served_at, sweeps.c.created_at).label("waiting_since"),
        now().label("now"),
        _first_ready(lanes.c.id, same_prefix=False).scalar_subquery().label("first"),
        _first_ready(lanes.c.id, same_prefix=True).scalar_subquery().label("first_alike"),
    )
    .join_from(sweeps, lanes)
    .where(OPEN, sa.or_(sweeps.c.expires_at.is_(None), sweeps.c.expires_at > now()))
)
_OWN_LANES = _LANES.where(
    sweeps.c.id == sa.bindparam("sweep"), sa.or_(lanes.c.target.is_(None), lanes.c.target == sa.bindparam("in_pool"))
)
_FLEET_LANES = _LANES.where(
    sweeps.c.server.is_(None),
    sa.or_(lanes.c.target.is_(None), lanes.c.target == sa.bindparam("by"), lanes.c.target == sa.bindparam("in_pool")),
)
_TAKE = {same_prefix: _take(same_prefix=same_prefix) for same_prefix in (False, True)}
_CELL = sa.select(*cells.c["scenario", "scenario_hash", "variant", "variant_hash", "probe_step"]).where(
    cells.c.id == sa.bindparam("cell")
)
_BEGIN_ATTEMPT = attempts.insert().values(started_at=now(), schema_version=int(latest_version()))
_SERVED = sweeps.update().where(sweeps.c.id == sa.bindparam("sweep")).values(served_at=now())
_LOADED_BY_WORKER = sa.select(workers.c.loaded_model).where(workers.c.name == sa.bindparam("by"))
_LOCK_SERVER = sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(sa.bindparam("on_server", type_=sa.Text))))
_SWITCH_MODEL = workers.update().where(workers.c.name == sa.bindparam("by")).values(loaded_model=sa.bindparam("model"))
_IN_USE = sa.select(
    sa.select(lanes.c.model)
    .join_from(trials, lanes, trials.c.lane_id == lanes.c.id)
    .where(RUNNING, trials.c.server == sa.bindparam("on_server"), trials.c.lease_until > now())
    .limit(1)
    .scalar_subquery(),
    sa.select(sweeps.c.judge)
    .join_from(unjudged, sweeps)
    .where(unjudged.c.server == sa.bindparam("on_server"), unjudged.c.due > now())
    .limit(1)
    .scalar_subquery(),
)
_RENEW = (
    trials.update()
    .where(trials.c.id == sa.bindparam("trial"), trials.c.attempt == sa.bindparam("nth"), RUNNING)
    .values(lease_until=_LEASE_END)
)


def claim(
    engine: sa.Engine,
    claimant: Claimant,
    models: Collection[str],
    times: QueueTimes,
    *,
    loaded: str | None = None,
    last_prefix: int | None = None,
) -> Claim | None:
    """Lease the next trial of one of these models, by canonical name.

    `loaded` is the model in the server's memory. A worker's own row overrides it, and so does a trial that runs there.
    """
    values = {
        "by": claimant.name,
        "in_pool": claimant.pool,
        "on_gpu": claimant.gpu,
        "on_server": claimant.server,
        "sweep": claimant.sweep_id,
        "last_prefix": last_prefix,
        "lease": times.lease,
    }
    with engine.begin() as connection:
        busy_with, judge = take_turn(connection, claimant.server)
        if judge:
            return None
        worker = None if claimant.sweep_id else connection.execute(_LOADED_BY_WORKER, values).first()
        loaded = busy_with or (worker and worker.loaded_model) or loaded
        offered = connection.execute(_OWN_LANES if claimant.sweep_id else _FLEET_LANES, values)
        candidates = [lane for lane in offered if lane.first and lane.model in models]
        for lane in _in_order(candidates, loaded, times):
            if busy_with not in (None, lane.model):
                return None  # the server drains first
            if taken := _take_from(connection, lane, values):
                if worker and worker.loaded_model != lane.model:
                    connection.execute(_SWITCH_MODEL, {"by": claimant.name, "model": lane.model})
                break
        else:
            return None
    if _waited(lane) > times.aging / 10 and lane.priority == max(other.priority for other in candidates):
        # A sweep that got here by waiting keeps its gain, or it would reload its model for one trial each time.
        with engine.begin() as connection:
            connection.execute(_SERVED, {"sweep": lane.sweep_id})
    return taken


def take_turn(connection: sa.Connection, server: str | None) -> tuple[str | None, str | None]:
    """Those who share a server claim one after another. Returns the model of its trials, and the judge on it."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    elif server:
        connection.execute(_LOCK_SERVER, {"on_server": server})
    model, judge = connection.execute(_IN_USE, {"on_server": server}).one()
    return model, judge


def unclaim(engine: sa.Engine, held: Claim) -> None:
    """Undo the claim of a trial that never started, as if it had not been made."""
    mine = trials.update().where(trials.c.id == held.trial_id, trials.c.attempt == held.attempt, RUNNING)
    with engine.begin() as connection:
        if connection.execute(mine.values(state="queued", attempt=held.attempt - 1, lease_until=None)).rowcount:
            connection.execute(attempts.delete().filter_by(trial_id=held.trial_id, attempt=held.attempt))


def model_in_use(engine: sa.Engine, claimant: Claimant) -> str | None:
    """The model of the trials or the judge on its server, whoever runs them."""
    with engine.connect() as connection:
        return next(filter(None, connection.execute(_IN_USE, {"on_server": claimant.server}).one()), None)


def models_with_work(engine: sa.Engine, claimant: Claimant) -> set[str]:
    """The models of the trials that are queued for it, backing off or not."""
    query = (_OWN_LANES if claimant.sweep_id else _FLEET_LANES).with_only_columns(lanes.c.model)
    values = {"by": claimant.name, "in_pool": claimant.pool, "sweep": claimant.sweep_id}
    with engine.connect() as connection:
        return set(connection.scalars(query.where(sa.exists().where(trials.c.lane_id == lanes.c.id, QUEUED)), values))


def renew(engine: sa.Engine, held: Claim, times: QueueTimes) -> bool:
    """Extend the lease. False means that the trial is no longer this attempt's."""
    with engine.begin() as connection:
        values = {"trial": held.trial_id, "nth": held.attempt, "lease": times.lease}
        return connection.execute(_RENEW, values).rowcount == 1


def _waited(lane: Lane) -> float:
    since: datetime = lane.waiting_since
    present: datetime = lane.now
    return max(0.0, (present - since).total_seconds())


def _in_order(candidates: Sequence[Lane], loaded: str | None, times: QueueTimes) -> list[Lane]:
    def rank(lane: Lane) -> tuple[float, bool, bool, int]:
        cached = lane.model == loaded and lane.first_alike is not None
        return -(lane.priority + _waited(lane) // times.aging), lane.model != loaded, not cached, lane.id

    return sorted(candidates, key=rank)


def _take_from(connection: sa.Connection, lane: Lane, values: dict[str, Any]) -> Claim | None:
    values = {name: value for name, value in values.items() if name != "sweep"} | {"lane": lane.id}
    alike = lane.first_alike and connection.execute(_TAKE[True], values).first()
    trial = alike or connection.execute(_TAKE[False], values).first()
    if trial is None:
        return None  # other workers took the lane's last trials meanwhile
    connection.execute(_BEGIN_ATTEMPT, {"trial_id": trial.trial_id, "attempt": trial.attempt, "worker": values["by"]})
    cell = connection.execute(_CELL, {"cell": trial.cell_id}).one()
    return Claim(
        **trial._asdict(),
        **cell._asdict(),
        model=lane.model,
        sweep_id=lane.sweep_id,
        decide=lane.decide,
        judge=lane.judge,
    )
