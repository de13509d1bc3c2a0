"""Writing a sweep, its cells and every trial, and adding to one. Each is one transaction."""

import hashlib
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from toolsoak.outcome import Outcome, Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.servers.names import canonical
from toolsoak.store.clock import now
from toolsoak.store.questions import set_aside
from toolsoak.store.record import verdict_columns
from toolsoak.store.scenarios import save_scenarios
from toolsoak.store.sweeps import QUEUED, close_finished, lock_sweep
from toolsoak.store.tables import cells, lanes, sweeps, trials
from toolsoak.store.variants import save_variants
from toolsoak.text import excerpt, printable, redact
from toolsoak.variants.variant import Variant

# Seeds walk the residues of a prime, so that no two repetitions share one. They lie in 1 .. 2**31 - 1, because
# some servers keep a seed in 32 signed bits, and some read 0 or -1 as "choose one".
_SEED_MODULUS = 2**31 - 1
_SEED_STRIDE = 1_327_217_885


@dataclass(frozen=True)
class Treatment:
    """A scenario under a variant."""

    scenario: Scenario
    variant: Variant
    skipped: str | None = None
    """Why the variant changes nothing here."""
    probe_step: int | None = None


@dataclass(frozen=True)
class PlannedLane:
    """A model on a target, with a cell for each treatment."""

    model: str
    target: str | None
    treatments: Sequence[Treatment]


def enqueue(engine: sa.Engine, sweep: dict[str, Any], planned: Sequence[PlannedLane], repetitions: int) -> int:
    """`sweep` holds the columns of its row. Returns its id."""
    with engine.begin() as connection:
        insert = sweeps.insert().values(created_at=now(), **sweep).returning(sweeps.c.id)
        sweep_id: int = connection.execute(insert).scalar_one()
        insert_cells(connection, sweep_id, sweep["seed"], planned)
        _extend(connection, cells.c.sweep_id == sweep_id, repetitions)
        any_set_aside = _finish_set_aside(connection, sweep_id)
    if any_set_aside:  # they may be all that it has
        close_finished(engine)
    return sweep_id


def add_repetitions(engine: sa.Engine, sweep_id: int, total: int, cell_ids: Collection[int] | None = None) -> int:
    """Bring these cells, or all, up to `total` repetitions, and count the new trials. A decided cell stays as it is.

    They get the seeds that they would have had from the start.
    """
    which = sa.and_(cells.c.sweep_id == sweep_id, sa.true() if cell_ids is None else cells.c.id.in_(cell_ids))
    this_sweep = sweeps.c.id == sweep_id
    with engine.begin() as connection:
        lock_sweep(connection, sweep_id)
        added = _extend(connection, which, total)
        spec = connection.execute(sa.select(sweeps.c.spec).where(this_sweep)).scalar_one()
        in_every_cell = max(total, spec["repetitions"]) if cell_ids is None else spec["repetitions"]
        # The gate expects of later nights what this one was started with.
        at_first = {"first_repetitions": spec["repetitions"]}
        changes: dict[str, Any] = {"spec": at_first | spec | {"repetitions": in_every_cell}}
        if added:
            changes |= {"finished_at": None, "cancelled_at": None, "served_at": now()}
        connection.execute(sweeps.update().where(this_sweep).values(changes))
        any_set_aside = _finish_set_aside(connection, sweep_id)
    if any_set_aside:
        close_finished(engine)
    return added


def count_cells(engine: sa.Engine, sweep_id: int) -> int:
    with engine.connect() as connection:
        return connection.execute(sa.select(sa.func.count()).where(cells.c.sweep_id == sweep_id)).scalar_one()


def seed_of(origin: Any, repetition: Any) -> Any:
    """Of numbers, or of columns."""
    return 1 + (origin + repetition * _SEED_STRIDE) % _SEED_MODULUS


def insert_cells(connection: sa.Connection, sweep_id: int, seed: object, planned: Sequence[PlannedLane]) -> None:
    """Those that the sweep lacks, with no trials yet."""
    treatments = {_key(each): each for lane in planned for each in lane.treatments}
    save_scenarios(connection, list({each.scenario.hash: each.scenario for each in treatments.values()}.values()))
    save_variants(connection, {each.variant.hash: each.variant for each in treatments.values()}.values())
    columns = {key: _cell_columns(treatment, seed) for key, treatment in treatments.items()}
    stored_lanes = connection.execute(lanes.select().where(lanes.c.sweep_id == sweep_id))
    lane_ids = {(row.model, row.target): row.id for row in stored_lanes}
    keys = sa.select(*cells.c["lane_id", "scenario_hash", "variant_hash", "probe_step"])
    present = set(map(tuple, connection.execute(keys.where(cells.c.sweep_id == sweep_id))))
    for lane in planned:
        row = {"sweep_id": sweep_id, "model": canonical(lane.model), "target": lane.target}
        lane_id = lane_ids.get((canonical(lane.model), lane.target))
        lane_id = lane_id or connection.execute(lanes.insert().returning(lanes.c.id), row).scalar_one()
        row |= {"lane_id": lane_id, "model": lane.model, "repetitions": 0}
        new = [
            row | columns[_key(each)] | {"skipped": each.skipped and printable(each.skipped)}
            for each in lane.treatments
            if (lane_id, *_key(each)) not in present
        ]
        if new:
            connection.execute(cells.insert().returning(cells.c.id), new)


def _key(treatment: Treatment) -> tuple[str, str, int | None]:
    return treatment.scenario.hash, treatment.variant.hash, treatment.probe_step


def _cell_columns(treatment: Treatment, base_seed: object) -> dict[str, Any]:
    scenario, variant = treatment.scenario, treatment.variant
    start = [zlib.crc32((scenario.system or "").encode(errors="replace")), *(tool.checksum for tool in scenario.tools)]
    return {
        "scenario": printable(scenario.name),
        "scenario_hash": scenario.hash,
        "tags": ",".join(scenario.tags),
        "weight": scenario.weight,
        "variant": variant.name,
        "variant_hash": variant.hash,
        "probe_step": treatment.probe_step,
        "prefix": _hash31((start, scenario.mcp, variant.request_key)),
        # One unlucky seed must not fail in every scenario at once. By name, so that an edited scenario keeps its seeds.
        "seed_origin": _hash31((base_seed, scenario.name)),
    }


def _extend(connection: sa.Connection, which: sa.ColumnElement[bool], total: int) -> int:
    """The database multiplies cells by repetitions itself, which is several times faster than sending the rows."""
    short = sa.and_(which, cells.c.decision.is_(None), cells.c.repetitions < total)
    run = sa.and_(short, cells.c.skipped.is_(None))
    added = connection.scalar(sa.select(sa.func.sum(total - cells.c.repetitions)).where(run))
    numbers = sa.select(sa.cast(1, sa.BigInteger).label("n")).cte("numbers", recursive=True, nesting=True)
    numbers = numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < total))
    seed = seed_of(cells.c.seed_origin, numbers.c.n)
    # Within a repetition each probe's prompt extends the one before, so they run in a row for the server's cache.
    order = sa.case((cells.c.probe_step.is_(None), cells.c.id), else_=0), numbers.c.n, cells.c.id
    rows = (
        sa.select(*cells.c["id", "lane_id", "prefix"], numbers.c.n, seed, sa.literal("queued"))
        .join_from(cells, numbers, numbers.c.n > cells.c.repetitions)
        .where(run)
        .order_by(*order)
    )
    connection.execute(
        trials.insert().from_select(["cell_id", "lane_id", "prefix", "repetition", "seed", "state"], rows)
    )
    connection.execute(cells.update().where(short).values(repetitions=total))
    return int(added or 0)


def _finish_set_aside(connection: sa.Connection, sweep_id: int) -> bool:
    """A test that a person has called wrong gets its outcome without being run. Returns whether there is one."""
    of_sweep = cells.c.sweep_id == sweep_id
    aside = set_aside(connection, connection.scalars(sa.select(cells.c.scenario_hash).where(of_sweep).distinct()).all())
    if aside:
        verdict = Verdict(
            Outcome.SET_ASIDE, "It was not run: a person said that this test is wrong.", decided_by="person"
        )
        own = trials.c.cell_id.in_(sa.select(cells.c.id).where(of_sweep, cells.c.scenario_hash.in_(aside)))
        ended = verdict_columns(verdict) | {"state": "finished", "finished_at": now()}
        connection.execute(trials.update().where(own, QUEUED).values(ended))
    return bool(aside)


def _hash31(value: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(value).encode()).digest()[:4]) >> 1


def save_failed_start(
    engine: sa.Engine, spec: dict[str, Any], cause: str, schedule: str | None = None, due_at: datetime | None = None
) -> None:
    """Keep on record what could not start. A second one for a schedule and due time raises IntegrityError."""
    row = {"name": spec["name"], "spec": spec, "seed": 0, "priority": 0, "schedule": schedule, "due_at": due_at}
    with engine.begin() as connection:
        ended = sweeps.insert().values(created_at=now(), finished_at=now(), start_error=excerpt(redact(cause), 1000))
        connection.execute(ended, row)
