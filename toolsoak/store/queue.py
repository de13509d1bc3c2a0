"""The one queue of leased jobs: which one comes next, and the lease on it.

A job is a row of `trials`. It is queued to be run, and in a sweep with a judge it may then be queued to be judged.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from toolsoak.servers.link import server_key
from toolsoak.servers.names import canonical
from toolsoak.store.clock import now
from toolsoak.store.database import latest_version
from toolsoak.store.sweeps import JUDGE_QUEUED, JUDGE_RUNNING, OPEN, QUEUED, RUNNING, STEERED
from toolsoak.store.tables import answers, attempts, cells, lanes, sweeps, trials, workers


@dataclass(frozen=True)
class QueueTimes:
    """The queue's times, in seconds, and how often it tries."""

    lease: float = 40
    """A dead host's job returns after this long. A heartbeat renews it eight times as often."""
    backoff: float = 2
    """The wait before the first retry. It doubles with each further one."""
    attempts: int = 4
    """A job is given up when this many attempts have failed or been lost."""
    aging: float = 3600
    """A sweep gains one level of priority for each such time that it waits."""
    freeze: float = 1.5
    """A host that stands still for this long during a trial does the trial again."""


DEFAULT_TIMES = QueueTimes()
Lane = sa.Row[*tuple[Any, ...]]


class JobKind(StrEnum):
    """Each kind has its own state and count of attempts. The lease, the back-off and the failures are shared."""

    TRIAL = "trial"
    JUDGING = "judging"

    @property
    def state(self) -> sa.Column[str]:
        return trials.c.state if self is JobKind.TRIAL else trials.c.judge_state

    @property
    def attempt(self) -> sa.Column[int]:
        return trials.c.attempt if self is JobKind.TRIAL else trials.c.judge_attempt

    @property
    def queued(self) -> sa.ColumnElement[bool]:
        return QUEUED if self is JobKind.TRIAL else JUDGE_QUEUED

    @property
    def running(self) -> sa.ColumnElement[bool]:
        return RUNNING if self is JobKind.TRIAL else JUDGE_RUNNING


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
    kind: JobKind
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
    """The canonical name of the model that the job asks: the trial's, or the judge."""
    sweep_id: int
    steered: bool
    """Whether its result may change which trials the sweep still needs."""
    judge: str | None = None
    judge_server: str | None = None
    probe_step: int | None = None
    crowded_tokens: int | None = None
    """Set if it has been put back to be run alone: how much the model had written."""
    any_answers: bool = True
    """Whether any question at all had an answer when it was claimed."""

    @property
    def held(self) -> sa.ColumnElement[bool]:
        """Selects its row for as long as the job is this attempt's."""
        return sa.and_(trials.c.id == self.trial_id, self.kind.attempt == self.attempt, self.kind.running)

    @property
    def is_elsewhere(self) -> bool:
        """Whether it uses the judge's own server, and not the claimant's."""
        return self.kind is JobKind.JUDGING and self.judge_server is not None


@dataclass(frozen=True)
class _Offer:
    """The ready jobs of one kind in one lane."""

    kind: JobKind
    lane: Lane
    model: str
    server: str | None
    can_wait: bool = False
    """Judging waits until its sweep has no trial ready, so that a box with one GPU seldom changes models."""


def _first_ready(kind: JobKind, lane: sa.ColumnElement[int], *, same_prefix: bool = False) -> sa.Select[Any]:
    ready = sa.or_(trials.c.not_before.is_(None), trials.c.not_before <= now())
    query = sa.select(trials.c.id).where(trials.c.lane_id == lane, kind.queued, ready)
    if same_prefix:
        query = query.where(trials.c.prefix == sa.bindparam("last_prefix"))
    return query.order_by(trials.c.prefix, trials.c.id).limit(1)


def _take(kind: JobKind, *, same_prefix: bool) -> sa.Executable:
    first = _first_ready(kind, sa.bindparam("lane"), same_prefix=same_prefix).with_for_update(skip_locked=True)
    take = (
        trials.update()
        .where(trials.c.id == first.correlate(None).scalar_subquery())
        .values({kind.state: "running", kind.attempt: kind.attempt + 1})
        .values(lease_until=_LEASE_END, not_before=None, server=sa.bindparam("on_server"))
        .returning(trials.c.id.label("trial_id"), kind.attempt.label("attempt"))
        .returning(*trials.c["failures", "repetition", "seed", "cell_id", "prefix", "crowded_tokens"])
    )
    if kind is JobKind.JUDGING:
        return take  # these columns go on telling where the trial ran
    return take.values(worker=sa.bindparam("by"), pool=sa.bindparam("in_pool"), gpu=sa.bindparam("on_gpu"))


def _on_server(kind: JobKind, model: sa.Column[str]) -> sa.ScalarSelect[str]:
    return (
        sa.select(model)
        .select_from(trials.join(lanes, trials.c.lane_id == lanes.c.id).join(sweeps))
        .where(kind.running, trials.c.server == sa.bindparam("on_server"), trials.c.lease_until > now())
        .limit(1)
        .scalar_subquery()
    )


_LEASE_END = now(sa.bindparam("lease", type_=sa.Double))
_LANES = (
    sa.select(
        *lanes.c["id", "model", "target", "sweep_id"],
        *sweeps.c["priority", "judge", "judge_server"],
        STEERED.label("steered"),
        sa.exists(answers.select()).label("any_answers"),
        sa.func.coalesce(sweeps.c.served_at, sweeps.c.created_at).label("waiting_since"),
        now().label("now"),
        _first_ready(JobKind.TRIAL, lanes.c.id).scalar_subquery().label("first"),
        _first_ready(JobKind.TRIAL, lanes.c.id, same_prefix=True).scalar_subquery().label("first_alike"),
        _first_ready(JobKind.JUDGING, lanes.c.id).scalar_subquery().label("first_to_judge"),
    )
    .join_from(sweeps, lanes)
    .where(OPEN, sa.or_(sweeps.c.expires_at.is_(None), sweeps.c.expires_at > now()))
)
_OWN_LANES = _LANES.where(sweeps.c.id == sa.bindparam("sweep"))
_FLEET_LANES = _LANES.where(sweeps.c.server.is_(None))
_TAKE = {(kind, alike): _take(kind, same_prefix=alike) for kind in JobKind for alike in (False, True)}
_OF_CELL = "scenario", "scenario_hash", "variant", "variant_hash", "probe_step"
_CELL = sa.select(*cells.c[_OF_CELL]).where(cells.c.id == sa.bindparam("cell"))
_BEGIN_ATTEMPT = attempts.insert().values(started_at=now(), schema_version=int(latest_version()))
_SERVED = sweeps.update().where(sweeps.c.id == sa.bindparam("sweep")).values(served_at=now())
_LOADED_BY_WORKER = sa.select(workers.c.loaded_model).where(workers.c.name == sa.bindparam("by"))
_LOCK_SERVER = sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(sa.bindparam("on_server", type_=sa.Text))))
_SWITCH_MODEL = workers.update().where(workers.c.name == sa.bindparam("by")).values(loaded_model=sa.bindparam("model"))
_IN_USE = sa.select(_on_server(JobKind.TRIAL, lanes.c.model), _on_server(JobKind.JUDGING, sweeps.c.judge))


def claim(
    engine: sa.Engine,
    claimant: Claimant,
    models: Collection[str],
    times: QueueTimes,
    *,
    loaded: str | None = None,
    last: Claim | None = None,
) -> Claim | None:
    """Lease the next job for one of these models, by canonical name. `last` is the claimant's claim before this one.

    `loaded` is the model in the server's memory. A worker's own row overrides it, and so does a job that runs there.
    """
    values: dict[str, Any] = {"by": claimant.name, "in_pool": claimant.pool, "on_gpu": claimant.gpu}
    values |= {"lease": times.lease, "last_prefix": last and last.prefix}
    with engine.begin() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        in_use = _lock_server(connection, claimant.server)
        worker = None if claimant.sweep_id else connection.execute(_LOADED_BY_WORKER, values).first()
        loaded = in_use[1] if in_use else (worker and worker.loaded_model) or loaded
        query = _OWN_LANES if claimant.sweep_id else _FLEET_LANES
        rows = connection.execute(query, values | {"sweep": claimant.sweep_id}).all()
        offers = list(_offers(rows, claimant, models, last))
        for offer in sorted(offers, key=lambda offer: _rank(offer, loaded, times)):
            if offer.server != claimant.server:
                if _lock_server(connection, offer.server) not in (None, (offer.kind, offer.model)):
                    continue
            elif in_use not in (None, (offer.kind, offer.model)):
                return None  # the server drains first
            if taken := _take_from(connection, offer, values, last):
                if worker and worker.loaded_model != taken.model and not taken.is_elsewhere:
                    connection.execute(_SWITCH_MODEL, {"by": claimant.name, "model": taken.model})
                break
        else:
            return None
    if _waited(offer.lane) > times.aging / 10 and offer.lane.priority == max(each.lane.priority for each in offers):
        # A sweep that got here by waiting keeps its gain, or it would reload its model for one trial each time.
        with engine.begin() as connection:
            connection.execute(_SERVED, {"sweep": taken.sweep_id})
    return taken


def renew(engine: sa.Engine, held: Claim, times: QueueTimes) -> bool:
    """Extend the lease. False means that the job is no longer this attempt's."""
    with engine.begin() as connection:
        return connection.execute(trials.update().where(held.held).values(lease_until=now(times.lease))).rowcount == 1


def unclaim(engine: sa.Engine, held: Claim) -> None:
    """Undo the claim of a job that never started, as if it had not been made."""
    before = {held.kind.state: "queued", held.kind.attempt: held.attempt - 1, trials.c.lease_until: None}
    with engine.begin() as connection:
        if connection.execute(trials.update().where(held.held).values(before)).rowcount and held.kind is JobKind.TRIAL:
            connection.execute(attempts.delete().filter_by(trial_id=held.trial_id, attempt=held.attempt))


def model_in_use(engine: sa.Engine, claimant: Claimant) -> str | None:
    """The model of the jobs on its server, whoever runs them."""
    with engine.connect() as connection:
        return next(filter(None, connection.execute(_IN_USE, {"on_server": claimant.server}).one()), None)


def models_with_work(engine: sa.Engine, claimant: Claimant) -> set[str]:
    """The models of the trials that are queued for it, backing off or not."""
    query = (_OWN_LANES if claimant.sweep_id else _FLEET_LANES).with_only_columns(*lanes.c["model", "target"])
    query = query.where(sa.exists().where(trials.c.lane_id == lanes.c.id, QUEUED))
    with engine.connect() as connection:
        rows = connection.execute(query, {"sweep": claimant.sweep_id})
        return {lane.model for lane in rows if _is_for(claimant, lane.target)}


def _lock_server(connection: sa.Connection, server: str | None) -> tuple[JobKind, str] | None:
    """Those who share a server claim one after another. Returns the kind and the model of the jobs on it."""
    if server and connection.dialect.name == "postgresql":
        connection.execute(_LOCK_SERVER, {"on_server": server})
    model, judge = connection.execute(_IN_USE, {"on_server": server}).one()
    return (JobKind.TRIAL, model) if model else (JobKind.JUDGING, canonical(judge)) if judge else None


def _is_for(claimant: Claimant, target: str | None) -> bool:
    return target in (None, claimant.pool) or (target == claimant.name and not claimant.sweep_id)


def _offers(rows: Sequence[Lane], claimant: Claimant, models: Collection[str], last: Claim | None) -> Iterator[_Offer]:
    with_trials = {lane.sweep_id for lane in rows if lane.first}
    being_judged = last.sweep_id if last and last.kind is JobKind.JUDGING else None
    for lane in rows:
        if lane.first and lane.model in models and _is_for(claimant, lane.target):
            yield _Offer(JobKind.TRIAL, lane, lane.model, claimant.server)
        if lane.first_to_judge and (lane.judge_server or claimant.sweep_id or canonical(lane.judge) in models):
            server = server_key(lane.judge_server) if lane.judge_server else claimant.server
            can_wait = lane.sweep_id in with_trials and lane.sweep_id != being_judged
            yield _Offer(JobKind.JUDGING, lane, canonical(lane.judge), server, can_wait)


def _waited(lane: Lane) -> float:
    since: datetime = lane.waiting_since
    present: datetime = lane.now
    return max(0.0, (present - since).total_seconds())


def _rank(offer: _Offer, loaded: str | None, times: QueueTimes) -> tuple[float, ...]:
    lane, is_loaded = offer.lane, offer.model == loaded
    priority = lane.priority + _waited(lane) // times.aging
    cached = is_loaded and lane.first_alike is not None
    return offer.can_wait, -priority, offer.kind is JobKind.TRIAL, not is_loaded, not cached, lane.id


def _take_from(connection: sa.Connection, offer: _Offer, values: dict[str, Any], last: Claim | None) -> Claim | None:
    kind, lane = offer.kind, offer.lane
    values = values | {"lane": lane.id, "on_server": offer.server}
    if kind is JobKind.JUDGING:
        values = {name: values[name] for name in ("lane", "on_server", "lease")}
    alike = kind is JobKind.TRIAL and lane.first_alike and connection.execute(_TAKE[kind, True], values).first()
    job = alike or connection.execute(_TAKE[kind, False], values).first()
    if job is None:
        return None  # other workers took the lane's last jobs meanwhile
    if kind is JobKind.TRIAL:
        connection.execute(_BEGIN_ATTEMPT, {"trial_id": job.trial_id, "attempt": job.attempt, "worker": values["by"]})
    cell = last if last and last.cell_id == job.cell_id else connection.execute(_CELL, {"cell": job.cell_id}).one()
    return Claim(
        kind,
        **job._asdict(),
        **{name: getattr(cell, name) for name in _OF_CELL},
        model=offer.model,
        sweep_id=lane.sweep_id,
        steered=bool(lane.steered),
        any_answers=lane.any_answers,
        judge=lane.judge,
        judge_server=lane.judge_server,
    )
