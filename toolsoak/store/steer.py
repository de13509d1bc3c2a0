"""Keeping a search's queue in step with its results. Whoever records a result does it, in the same transaction."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from toolsoak.search.goal import Search
from toolsoak.search.next_trials import next_trials
from toolsoak.search.results import Candidate
from toolsoak.store.clock import now
from toolsoak.store.enqueue import PlannedLane, Treatment, insert_cells, seed_of
from toolsoak.store.scenarios import load_scenario, save_scenarios
from toolsoak.store.search_results import Row, SearchState, read_state
from toolsoak.store.sweeps import QUEUED, withdraw
from toolsoak.store.tables import cells, sweeps, trials
from toolsoak.store.variants import load_variant, save_variants
from toolsoak.variants.variant import parse_variant

_SWEEP = sa.select(*sweeps.c["spec", "seed"]).where(sweeps.c.id == sa.bindparam("sweep"))
_GROW = cells.update().where(cells.c.id == sa.bindparam("cell")).values(repetitions=sa.bindparam("total"))
_REVIVE = (
    trials.update()
    .where(trials.c.cell_id == sa.bindparam("cell"), trials.c.repetition <= sa.bindparam("total"))
    .where(trials.c.state == "unneeded")
    .values(state="queued", not_before=None)
)


def enqueue_search(engine: sa.Engine, sweep: dict[str, Any], search: Search, treatments: Sequence[Treatment]) -> int:
    """`sweep` holds the columns of its row. Returns its id."""
    sweep = sweep | {"spec": sweep["spec"] | {"search": search.model_dump(mode="json")}}
    with engine.begin() as connection:
        insert = sweeps.insert().values(created_at=now(), **sweep).returning(sweeps.c.id)
        sweep_id: int = connection.execute(insert).scalar_one()
        save_scenarios(connection, list({each.scenario.hash: each.scenario for each in treatments}.values()))
        save_variants(connection, {each.variant.hash: each.variant for each in treatments}.values())
        steer(connection, sweep_id)
    return sweep_id


def change_search(engine: sa.Engine, sweep_id: int, search: Search) -> None:
    with engine.begin() as connection:
        spec = connection.execute(_SWEEP, {"sweep": sweep_id}).one().spec | {"search": search.model_dump(mode="json")}
        connection.execute(sweeps.update().where(sweeps.c.id == sweep_id).values(spec=spec))


def steer(connection: sa.Connection, sweep_id: int) -> bool:
    """Withdraw the trials that are no longer needed, and queue the next. Whether any is left to run.

    Call it under the sweep's lock.
    """
    spec, seed = connection.execute(_SWEEP, {"sweep": sweep_id}).one()
    search = Search.model_validate(spec["search"])
    state = read_state(connection, sweep_id, search)
    leader = None if state.course.choice else state.course.leader
    others = [own for candidate, own in state.cells.items() if not leader or candidate != leader.candidate]
    if spare := [cell.id for own in others for cell in own if cell.queued or cell.running]:
        withdraw(connection, trials.c.cell_id.in_(spare), "unneeded")
        return steer(connection, sweep_id)
    if leader is None:
        return False
    own = state.cells.get(leader.candidate, [])
    if state.out_of_time:
        withdraw(connection, sa.and_(trials.c.cell_id.in_([cell.id for cell in own]), QUEUED), "unneeded")
        return leader.results.running > 0
    if not own and state.allowance != 0:
        _add_cells(connection, sweep_id, seed, state, leader.candidate)
        return steer(connection, sweep_id)
    if gaps := [cell for cell in own if cell.first_unneeded and cell.first_unneeded < cell.issued]:
        connection.execute(_REVIVE, [{"cell": cell.id, "total": cell.issued} for cell in gaps])
        return True
    chosen = next_trials(search.goal, state.course, state.allowance)
    _add_trials(connection, [own[scenario] for scenario in chosen])
    return bool(chosen or state.pending)


def _add_cells(connection: sa.Connection, sweep_id: int, seed: int, state: SearchState, candidate: Candidate) -> None:
    stored = state.search.variant_hashes.get(candidate.variant)
    variant = load_variant(connection, stored) if stored else parse_variant(candidate.variant)
    # `regrade -s` may have given the earlier cells an edited scenario.
    hashes = [cell.scenario_hash for cell in next(iter(state.cells.values()), ())] or state.search.scenario_hashes
    treatments = [Treatment(load_scenario(connection, key), variant) for key in hashes]
    # Seeds of its own, since it was picked for how the others did on theirs.
    insert_cells(connection, sweep_id, (seed, *candidate), [PlannedLane(candidate.model, candidate.target, treatments)])


def _add_trials(connection: sa.Connection, chosen: Sequence[Row]) -> None:
    """One for each time that a cell is named. They share one prefix, so that they are claimed in this order."""
    totals: dict[Row, int] = {}
    new = []
    for cell in chosen:
        totals[cell] = repetition = totals.get(cell, cell.issued) + 1
        if repetition > cell.repetitions:
            row = {"cell_id": cell.id, "lane_id": cell.lane_id, "prefix": 0, "state": "queued"}
            new.append(row | {"repetition": repetition, "seed": seed_of(cell.seed_origin, repetition)})
    if withdrawn := [{"cell": cell.id, "total": total} for cell, total in totals.items() if cell.first_unneeded]:
        connection.execute(_REVIVE, withdrawn)
    if new:
        connection.execute(trials.insert(), new)
        grown = [{"cell": cell.id, "total": total} for cell, total in totals.items() if total > cell.repetitions]
        connection.execute(_GROW, grown)
