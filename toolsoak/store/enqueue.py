"""Writing a sweep, its cells and every trial, inside one transaction."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from toolsoak.inference.names import canonical
from toolsoak.scenario.model import Scenario
from toolsoak.store.clock import now
from toolsoak.store.scenarios import save_scenarios
from toolsoak.store.tables import cells, lanes, sweeps, trials
from toolsoak.text import printable

# Seeds walk the residues of a prime, so that no two repetitions share one. They lie in 1 .. 2**31 - 1, because
# some servers keep a seed in 32 signed bits, and some read 0 or -1 as "choose one".
_SEED_MODULUS = 2**31 - 1
_SEED_STRIDE = 1_327_217_885


@dataclass(frozen=True)
class Treatment:
    """A scenario under a variant: what each model gets a cell of, on each target."""

    scenario: Scenario
    variant: str
    skipped: str | None = None
    """Why the variant changes nothing here."""


def enqueue(
    engine: sa.Engine,
    sweep: dict[str, Any],
    models: Sequence[str],
    targets: Sequence[str | None],
    treatments: Sequence[Treatment],
    repetitions: int,
) -> int:
    """`sweep` holds the columns of its row. Returns its id."""
    shared = [_cell_columns(treatment, sweep["seed"], repetitions) for treatment in treatments]
    with engine.begin() as connection:
        save_scenarios(connection, list({each.scenario.hash: each.scenario for each in treatments}.values()))
        insert = sweeps.insert().values(created_at=now(), **sweep).returning(sweeps.c.id)
        sweep_id: int = connection.execute(insert).scalar_one()
        for target in targets:
            for model in models:
                lane = {"sweep_id": sweep_id, "model": canonical(model), "target": target}
                lane_id = connection.execute(lanes.insert().returning(lanes.c.id), lane).scalar_one()
                lane |= {"lane_id": lane_id, "model": model}
                connection.execute(cells.insert().returning(cells.c.id), [lane | cell for cell in shared])
        connection.execute(_insert_trials(sweep_id, repetitions))
    return sweep_id


def _cell_columns(treatment: Treatment, base_seed: int, repetitions: int) -> dict[str, Any]:
    scenario = treatment.scenario
    offered = [(tool.name, tool.description, tool.parameters) for tool in scenario.tools]
    return {
        "scenario": printable(scenario.name),
        "scenario_hash": scenario.hash,
        "variant": treatment.variant,
        "repetitions": repetitions,
        "skipped": treatment.skipped and printable(treatment.skipped),
        "prefix": _hash31((scenario.system, offered, scenario.mcp, treatment.variant)),
        # One unlucky seed must not fail in every scenario at once. By name, so that an edited scenario keeps its seeds.
        "seed_origin": _hash31((base_seed, scenario.name)),
    }


def _insert_trials(sweep_id: int, repetitions: int) -> sa.Executable:
    """The database multiplies cells by repetitions itself, which is several times faster than sending the rows."""
    numbers = sa.select(sa.cast(1, sa.BigInteger).label("n")).cte("numbers", recursive=True, nesting=True)
    numbers = numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < repetitions))
    seed = 1 + (cells.c.seed_origin + numbers.c.n * _SEED_STRIDE) % _SEED_MODULUS
    rows = (
        sa.select(*cells.c["id", "lane_id", "prefix"], numbers.c.n, seed, sa.literal("queued"))
        .join_from(cells, numbers, sa.true())
        .where(cells.c.sweep_id == sweep_id, cells.c.skipped.is_(None))
        .order_by(cells.c.id, numbers.c.n)
    )
    return trials.insert().from_select(["cell_id", "lane_id", "prefix", "repetition", "seed", "state"], rows)


def _hash31(value: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(value).encode()).digest()[:4]) >> 1
