"""Finished trials, filtered and a page at a time. A page costs the same however deep in the history it is."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, Field

from toolsoak.errors import NotFoundError
from toolsoak.outcome import CutBy, DecidedBy, Flag, Outcome, StuckIn
from toolsoak.settings import Settings
from toolsoak.stats.sequential import Side
from toolsoak.store.sweeps import IN_A_SERIES
from toolsoak.store.tables import cells, counting, identities, sweeps, trials
from toolsoak.text import printable

Id = Annotated[int, Field(ge=1, lt=2**63)]
Label = Annotated[str, Field(max_length=1000)]
_Names = Annotated[list[str], BeforeValidator(lambda names: names.split(",") if names else [])]


class Result(BaseModel):
    """One finished trial. Its fields are the columns of the `results` view."""

    trial_id: int
    cell_id: int
    sweep_id: int
    sweep_name: str | None
    finished_at: datetime
    model: str
    model_digest: str | None
    quantization: str | None
    backend: str | None
    server_version: str | None
    target: str | None
    worker: str | None
    pool: str | None
    gpu: str | None
    scenario: str
    scenario_hash: str
    variant: str
    settings: Settings | None
    repetition: int
    seed: int
    outcome: Outcome
    flags: _Names
    reason: str
    grader_version: int | None
    scored: bool
    passed: bool | None
    stuck_in: StuckIn | None
    cut_by: CutBy | None
    first_bad_step: int | None
    calls: int | None
    seconds: float | None
    prompt_tokens: int | None
    output_tokens: int | None
    calls_right: int | None
    context_used: int | None
    generation_seconds: float | None
    attempts: int
    served_model: str | None
    parameters: int | None
    size_bytes: int | None
    memory_bytes: int | None
    vram_bytes: int | None
    schedule: str | None
    decide: float | None
    decision: Side | None
    counted: bool
    variant_hash: str
    paraphrase: int | None
    prompt: str | None
    answer: str | None
    sweep_judge: str | None
    judge: str | None
    judge_error: str | None
    checked_by: str
    probe_step: int | None
    slots: int | None
    weight: float
    tags: _Names
    decided_by: DecidedBy
    unwanted_writes: int | None


class TrialFilter(BaseModel):
    """A trial must match every field that is given, exactly."""

    sweep_id: Id | None = None
    cell_id: Id | None = None
    model: Label | None = None
    scenario: Label | None = None
    variant: Label | None = None
    target: Label | None = None
    worker: Label | None = None
    pool: Label | None = None
    outcome: Outcome | None = None
    flag: Flag | None = None
    passed: bool | None = None
    scored: bool | None = None
    tag: Label | None = None


_COLUMNS: dict[str, sa.ColumnElement[Any]] = {
    **{column.name: column for table in (sweeps, identities, cells, trials) for column in table.c},
    "trial_id": trials.c.id,
    "sweep_name": sweeps.c.name,
    "sweep_judge": sweeps.c.judge,
    "checked_by": sa.func.coalesce(
        "rules and " + trials.c.judge,
        sa.case((trials.c.decided_by == "person", "rules and a person"), else_="rules only"),
    ),
    "decided_by": sa.func.coalesce(trials.c.decided_by, "rules"),
    "attempts": trials.c.attempt,
    "counted": trials.c.repetition
    <= sa.select(counting.c.counted_through).where(counting.c.cell_id == trials.c.cell_id).scalar_subquery(),
}
_RESULTS = (
    sa.select(*(_COLUMNS[name].label(name) for name in Result.model_fields))
    .select_from(trials.join(cells).join(sweeps).outerjoin(identities))
    .where(trials.c.outcome.is_not(None))
)
_ORDER = (trials.c.cell_id, trials.c.repetition)


def list_results(
    engine: sa.Engine, which: TrialFilter, limit: int, *, after: int | None = None, newest_first: bool = False
) -> list[Result]:
    """By sweep, cell and repetition. `after` is the id of the previous page's last trial."""
    query = _RESULTS.order_by(*(column.desc() if newest_first else column for column in _ORDER)).limit(limit)
    with engine.connect() as connection:
        query = query.where(*_conditions(connection, which))
        if after:
            place = connection.execute(sa.select(*_ORDER).where(trials.c.id == after)).first()
            if place is None:
                raise NotFoundError(f"No trial has the id {after}, so no page comes after it.", "after")
            here, there = sa.tuple_(*_ORDER), tuple(place)
            query = query.where(here < there if newest_first else here > there)
        return [Result.model_validate(row._asdict()) for row in connection.execute(query)]


def count_results(engine: sa.Engine, which: TrialFilter) -> int:
    with engine.connect() as connection:
        conditions = _conditions(connection, which)
        query = sa.select(sa.func.count()).select_from(trials.join(cells) if conditions else trials)
        return connection.scalar(query.where(trials.c.outcome.is_not(None), *conditions)) or 0


def _conditions(connection: sa.Connection, which: TrialFilter) -> list[sa.ColumnElement[bool]]:
    exact = which.model_dump(include=set(TrialFilter.model_fields) - {"flag", "tag"}, exclude_none=True)
    found = [_COLUMNS[name] == (printable(str(v)) if isinstance(v, str) else v) for name, v in exact.items()]
    if which.flag:
        found.append(trials.c.flags.contains(str(which.flag)))
    if which.tag:
        found.append(("," + cells.c.tags + ",").contains(f",{printable(which.tag)},", autoescape=True))
    if which.sweep_id:
        # Bounds let the index start at this sweep, instead of walking up to it.
        bounds = sa.select(sa.func.min(cells.c.id + 0), sa.func.max(cells.c.id + 0))
        first, last = connection.execute(bounds.where(cells.c.sweep_id == which.sweep_id)).one()
        found.append(trials.c.cell_id.between(first or 0, last or 0))
    return found


def results_by_id(engine: sa.Engine, trial_ids: Collection[int]) -> dict[int, Result]:
    """Those of the trials that have finished."""
    with engine.connect() as connection:
        rows = connection.execute(_RESULTS.where(trials.c.id.in_(trial_ids)))
        return {row.trial_id: Result.model_validate(row._asdict()) for row in rows}


def count_by_outcome(engine: sa.Engine, cell_id: int | None = None) -> dict[Outcome, int]:
    """Commonest first, in one cell, or among all the whole trials of the database."""
    query = sa.select(trials.c.outcome, sa.func.count()).where(trials.c.outcome.is_not(None)).group_by("outcome")
    probes = trials.c.cell_id.in_(sa.select(cells.c.id).where(cells.c.probe_step.is_not(None)))
    with engine.connect() as connection:

        def count(which: sa.ColumnElement[bool]) -> Counter[Outcome]:
            rows = connection.execute(query.where(which).order_by("outcome"))
            return Counter({Outcome(outcome): count for outcome, count in rows})

        # Taking the probes away afterwards lets an index alone count the rest.
        counts = count(trials.c.cell_id == cell_id) if cell_id else count(sa.true()) - count(probes)
    return dict(counts.most_common())


def find_cell(engine: sa.Engine, cell_id: int) -> sa.Row[Any]:
    with engine.connect() as connection:
        row = connection.execute(cells.select().where(cells.c.id == cell_id)).first()
    if row is None:
        raise NotFoundError(f"No cell has the id {cell_id}.", "cell")
    return row


def sweep_names(engine: sa.Engine, limit: int) -> list[str]:
    """The most recently used first."""
    query = sa.select(sweeps.c.name).where(sweeps.c.name.is_not(None), IN_A_SERIES).group_by(sweeps.c.name)
    with engine.connect() as connection:
        return list(connection.scalars(query.order_by(sa.func.max(sweeps.c.id).desc()).limit(limit)))
