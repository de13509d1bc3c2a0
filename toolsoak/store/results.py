"""The queries behind reports. Each reads only the sweeps that it is asked about, however many trials are stored."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import sqlalchemy as sa

from toolsoak.outcome import Outcome
from toolsoak.store.sweeps import IN_A_SERIES
from toolsoak.store.tables import attempts, cells, counting, identities, scenarios, sweeps, trials, variants
from toolsoak.transcript import Identity


class CellRow(NamedTuple):
    id: int
    sweep_id: int
    model: str
    scenario: str
    scenario_hash: str
    variant: str
    target: str | None
    skipped: str | None
    variant_hash: str
    counted_through: int
    """Later repetitions are outside its statistics."""
    decided_at_repetition: int | None
    expected_calls: int
    probe_step: int | None = None
    weight: float = 1
    tags: str | None = None
    """Comma-separated."""


class TrialRow(NamedTuple):
    """Most fields are None until the trial has finished, and reports read them only after that."""

    id: int
    cell_id: int
    repetition: int
    seed: int
    state: str
    worker: str | None
    pool: str | None
    identity_hash: str | None
    outcome: str
    scored: bool
    passed: bool
    grader_version: int
    flags: str | None
    calls_right: int | None
    seconds: float | None
    generation_seconds: float | None
    output_tokens: int | None
    context_used: int | None
    paraphrase: int | None
    judge: str | None
    slots: int | None
    unwanted_writes: int | None
    decided_by: str | None


_FOR_RATES = (
    *("id", "cell_id", "repetition", "seed", "state", "identity_hash"),
    *("outcome", "scored", "passed", "grader_version", "judge", "decided_by"),
)
_TEXTS = {name for name in TrialRow._fields if isinstance(trials.c[name].type, sa.Text)}


class PassCount(NamedTuple):
    cell_id: int
    identity_hash: str | None
    grader_version: int
    judge: str | None
    decided_by: str | None
    scored: int
    passed: int
    undecided: int


def read_cells(
    engine: sa.Engine, sweep_ids: Collection[int], models: Collection[str] = (), *, probes: bool = False
) -> list[CellRow]:
    """Of all models, unless some are named. They are those of whole trials, or else those of probes."""
    columns = {column.name: column for table in (scenarios, counting, cells) for column in table.c}
    query = sa.select(*(columns[name] for name in CellRow._fields)).join_from(cells, scenarios)
    query = (
        query.join(counting, counting.c.cell_id == cells.c.id)
        .where(
            cells.c.sweep_id.in_(sweep_ids), cells.c.probe_step.is_not(None) if probes else cells.c.probe_step.is_(None)
        )
        .order_by(cells.c.id)
    )
    if models:
        query = query.where(cells.c.model.in_(models))
    with _without_jit(engine) as connection:
        return list(map(CellRow._make, connection.execute(query).all()))


def read_trials(engine: sa.Engine, cell_ids: Collection[int], *, measures: bool = True) -> list[TrialRow]:
    """In the order of their repetitions within each cell. Without `measures`, all but `_FOR_RATES` is None."""
    names = TrialRow._fields if measures else _FOR_RATES
    query = sa.select(*trials.c[names]).order_by(trials.c.cell_id, trials.c.repetition)
    found: list[TrialRow] = []
    shared: dict[str | None, str | None] = {}
    for rows in _batches(engine, query, cell_ids):
        columns: dict[str, Iterable[Any]] = dict(zip(names, zip(*rows, strict=True), strict=True))
        # The same few texts stand in row after row, and would be most of a large sweep's memory.
        for name in _TEXTS.intersection(names):
            columns[name] = map(shared.setdefault, columns[name], columns[name])
        found += map(TrialRow._make, zip(*(columns.get(name, repeat(None)) for name in TrialRow._fields), strict=False))
    return found


def read_pass_counts(engine: sa.Engine, cell_ids: Collection[int]) -> list[PassCount]:
    """The scored trials that count in each cell, added up by the database."""
    keys, count = trials.c["cell_id", "identity_hash", "grader_version", "judge", "decided_by"], sa.func.count
    query = (
        sa.select(
            *keys, count(), count().filter(trials.c.passed), count().filter(trials.c.outcome == Outcome.UNDECIDED.value)
        )
        .join_from(trials, counting, counting.c.cell_id == trials.c.cell_id)
        .where(trials.c.scored, trials.c.repetition <= counting.c.counted_through)
        .group_by(*keys)
    )
    return list(map(PassCount._make, _of_cells(engine, query, cell_ids)))


def read_repeated_attempts(engine: sa.Engine, cell_ids: Collection[int]) -> dict[int, list[str]]:
    """For each trial that was started again, how its earlier attempts ended."""
    query = (
        sa.select(trials.c.id, attempts.c.ending)
        .join_from(trials, attempts)
        .where(trials.c.attempt > 1, attempts.c.attempt < trials.c.attempt)
    )
    found: dict[int, list[str]] = {}
    for trial_id, ending in _of_cells(engine, query, cell_ids):
        found.setdefault(trial_id, []).append(ending)
    return found


def read_settings(engine: sa.Engine, cell_ids: Collection[int]) -> dict[int, list[dict[str, Any]]]:
    """The different settings that were in effect in each cell's scored trials."""
    query = sa.select(trials.c.cell_id, sa.cast(trials.c.settings, sa.Text)).where(trials.c.scored).distinct()
    found: dict[int, list[dict[str, Any]]] = {}
    parse = cache(json.loads)
    for cell_id, text in _of_cells(engine, query.where(trials.c.settings.is_not(None)), cell_ids):
        found.setdefault(cell_id, []).append(parse(text))
    return found


def _of_cells(engine: sa.Engine, query: "sa.Select[*tuple[Any, ...]]", cell_ids: Collection[int]) -> Iterator[Any]:
    return chain.from_iterable(_batches(engine, query, cell_ids))


def _batches(
    engine: sa.Engine, query: "sa.Select[*tuple[Any, ...]]", cell_ids: Collection[int]
) -> Iterator[Sequence[Any]]:
    """A sweep's cells have consecutive ids, and a range of them is one index scan whatever the planner believes."""
    ids = set(cell_ids)
    starts = sorted(cell_id for cell_id in ids if cell_id - 1 not in ids)
    ends = sorted(cell_id for cell_id in ids if cell_id + 1 not in ids)
    with _without_jit(engine) as connection:
        for start, end in zip(starts, ends, strict=True):
            yield from connection.execute(query.where(trials.c.cell_id.between(start, end))).partitions(500)


@contextmanager
def _without_jit(engine: sa.Engine) -> Iterator[sa.Connection]:
    """Postgres overrates the cost of `counting`, and would compile for ten times as long as the query runs."""
    with engine.connect() as connection:
        if engine.dialect.name == "postgresql":
            connection.exec_driver_sql("SET LOCAL jit = off")
        yield connection


def read_identities(engine: sa.Engine, hashes: Collection[str | None]) -> dict[str | None, Identity]:
    query = sa.select(identities).where(identities.c.hash.in_([value for value in hashes if value]))
    with engine.connect() as connection:
        return {row.hash: Identity.model_validate(row._asdict()) for row in connection.execute(query)}


def read_variant_definitions(engine: sa.Engine, hashes: Collection[str]) -> dict[str, dict[str, Any]]:
    query = sa.select(variants.c.hash, variants.c.definition).where(variants.c.hash.in_(hashes))
    with engine.connect() as connection:
        return {row.hash: json.loads(row.definition) for row in connection.execute(query)}


def read_reasons(engine: sa.Engine, trial_ids: Collection[int]) -> dict[int, str]:
    query = sa.select(trials.c.id, trials.c.reason).where(trials.c.id.in_(trial_ids))
    with engine.connect() as connection:
        return {row.id: row.reason or "" for row in connection.execute(query)}


def read_judge_error(engine: sa.Engine, cell_ids: Collection[int]) -> str | None:
    """Why the judge could not read one of these cells' passes."""
    query = sa.select(trials.c.judge_error).where(trials.c.judge_error.is_not(None)).limit(1)
    return next((row.judge_error for row in list(_of_cells(engine, query, cell_ids))), None)


def recent_sweep_ids(
    engine: sa.Engine,
    limit: int,
    *,
    name: str | None = None,
    before: int | None = None,
    models: Sequence[str] = (),
    among: Sequence[int] | None = None,
    earliest: bool = False,
) -> list[int]:
    """The latest or the earliest sweeps that have a scored whole trial (of one of these models), oldest first."""
    scored = sa.exists().where(trials.c.cell_id == cells.c.id, trials.c.scored)
    # A subquery with a limit keeps Postgres from joining every stored trial first.
    witness = sa.select(cells.c.id).where(cells.c.sweep_id == sweeps.c.id, cells.c.probe_step.is_(None), scored)
    if models:
        witness = witness.where(cells.c.model.in_(models))
    query = sa.select(sweeps.c.id).where(IN_A_SERIES, witness.limit(1).scalar_subquery().is_not(None))
    if name is not None:
        query = query.where(sa.or_(sweeps.c.name == name, sweeps.c.schedule == name))
    if among is not None:
        query = query.where(sweeps.c.id.in_(among))
    if before is not None:
        query = query.where(sweeps.c.id < before)
    with engine.connect() as connection:
        return sorted(connection.scalars(query.order_by(sweeps.c.id if earliest else sweeps.c.id.desc()).limit(limit)))


def results_stamp(engine: sa.Engine, sweep_id: int) -> list[tuple[Any, ...]]:
    """Something cheap that changes whenever a sweep's results do."""
    kinds = trials.c["state", "outcome", "grader_version", "judge", "decided_by"]
    of_sweep, total = cells.c.sweep_id == sweep_id, sa.func.sum
    queries = (
        sa.select(*kinds, sa.func.count(), total(trials.c.id), *map(total, trials.c["attempt", "unwanted_writes"]))
        .join_from(cells, trials)
        .where(of_sweep)
        .group_by(*kinds)
        .order_by(total(trials.c.id)),
        sa.select(sa.func.count(), total(cells.c.decided_at_repetition)).where(of_sweep),
    )
    with _without_jit(engine) as connection:
        return [tuple(row) for query in queries for row in connection.execute(query)]
