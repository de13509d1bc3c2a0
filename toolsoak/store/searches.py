"""A search in the database: its results in the form that it decides on, and the cells and trials that it adds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import sqlalchemy as sa

from toolsoak.outcome import Outcome
from toolsoak.scenario.model import Scenario
from toolsoak.search.models import ModelFacts
from toolsoak.search.results import Candidate, Miss, Results, Series
from toolsoak.search.spec import Search
from toolsoak.store.clock import now
from toolsoak.store.enqueue import PlannedLane, Treatment, insert_cells, seed_of
from toolsoak.store.questions import set_aside
from toolsoak.store.record import Steer
from toolsoak.store.scenarios import load_scenario, save_scenarios
from toolsoak.store.sweeps import QUEUED, RUNNING, Sweep
from toolsoak.store.tables import attempts, cells, identities, lanes, sweeps, trials
from toolsoak.store.variants import load_variant, save_variants
from toolsoak.variants.variant import parse_variant

Row = sa.Row[*tuple[Any, ...]]

_OF_SWEEP = cells.c.sweep_id == sa.bindparam("sweep")
_NOT_JUDGED = sa.and_(sweeps.c.judge.is_not(None), trials.c.passed, trials.c.judge.is_(None))
_UNREAD = sa.or_(trials.c.judge_state.is_not(None), sa.and_(_NOT_JUDGED, trials.c.judge_error.is_(None)))
_FIRST, _LAST, _COUNT = sa.func.min(trials.c.repetition), sa.func.max(trials.c.repetition), sa.func.count(trials.c.id)
_CELLS_WITH_TRIALS = (
    sa.select(
        *cells.c["id", "model", "target", "variant", "scenario", "scenario_hash"],
        sa.func.coalesce(_LAST.filter(trials.c.state != "unneeded"), 0).label("issued"),
        _FIRST.filter(trials.c.state != "finished").label("first_unfinished"),
        _FIRST.filter(trials.c.state == "unneeded").label("first_unneeded"),
        _FIRST.filter(_UNREAD).label("first_unread"),
        _COUNT.filter(_UNREAD).label("unread"),
        *(_COUNT.filter(trials.c.state == state).label(state) for state in ("queued", "running", "finished")),
        sa.func.min(trials.c.id).label("first_id"),
        sa.func.min(trials.c.id).filter(trials.c.repetition > 1).label("second_id"),
    )
    .select_from(cells.join(sweeps).join(trials))
    .where(_OF_SWEEP)
    .group_by(cells.c.id)
)
_MISSES = (
    sa.select(*trials.c["cell_id", "repetition", "outcome", "passed", "first_bad_step", "scored", "unwanted_writes"])
    .select_from(cells.join(sweeps).join(trials))
    .where(_OF_SWEEP, sa.or_(~trials.c.passed, sa.and_(_NOT_JUDGED, trials.c.judge_error.is_not(None))))
    .order_by(trials.c.repetition)
)
_IDENTITIES = (
    sa.select(*cells.c["model", "target", "variant"], *trials.c["scored", "judge"], identities)
    .select_from(cells.join(trials).join(identities))
    .where(_OF_SWEEP)
    .distinct()
)
_SPANS = (
    sa.select(*attempts.c["started_at", "ended_at"])
    .select_from(cells.join(trials).join(attempts))
    .where(_OF_SWEEP, attempts.c.ending == "finished")
    .order_by(attempts.c.started_at)
)
_IN_LANES = sa.select(sa.func.count()).where(
    trials.c.lane_id.in_(sa.select(lanes.c.id).where(lanes.c.sweep_id == sa.bindparam("sweep")))
)
_PENDING = sa.select(_IN_LANES.where(QUEUED).scalar_subquery(), _IN_LANES.where(RUNNING).scalar_subquery())
_GROW = cells.update().where(cells.c.id == sa.bindparam("cell")).values(repetitions=sa.bindparam("total"))
_REVIVE = (
    trials.update()
    .where(trials.c.cell_id == sa.bindparam("cell"), trials.c.repetition <= sa.bindparam("total"))
    .where(trials.c.state == "unneeded")
    .values(state="queued", not_before=None)
)


@dataclass(frozen=True)
class StoredSearch:
    search: Search
    results: dict[Candidate, Results]
    """In the order of their second trials."""
    cells: dict[Candidate, list[Row]]
    """Those that have a trial."""
    scenario_hashes: list[str]
    """`regrade -s` may have given the cells an edited scenario."""
    set_aside: frozenset[int]
    finished: int
    pending: int
    out_of_time: bool

    @property
    def allowance(self) -> int | None:
        """How many more trials the budget lets it queue."""
        if self.out_of_time:
            return 0
        most = self.search.budget.trials
        return None if most is None else max(0, most - self.finished - self.pending)


def enqueue_search(engine: sa.Engine, sweep: dict[str, Any], treatments: Sequence[Treatment], steer: Steer) -> int:
    """`sweep` holds the columns of its row. Returns its id."""
    with engine.begin() as connection:
        insert = sweeps.insert().values(created_at=now(), **sweep).returning(sweeps.c.id)
        sweep_id: int = connection.execute(insert).scalar_one()
        save_scenarios(connection, list({each.scenario.hash: each.scenario for each in treatments}.values()))
        save_variants(connection, {each.variant.hash: each.variant for each in treatments}.values())
        steer(connection, sweep_id, None)
    return sweep_id


def change_search(engine: sa.Engine, sweep_id: int, search: Search) -> None:
    with engine.begin() as connection:
        stop_rule = search.model_dump(mode="json")
        connection.execute(sweeps.update().where(sweeps.c.id == sweep_id).values(stop_rule=stop_rule))


def count_pending(connection: sa.Connection, sweep_id: int) -> tuple[int, int]:
    """The queued trials and the running ones."""
    queued, running = connection.execute(_PENDING, {"sweep": sweep_id}).one()
    return queued, running


def read_search(connection: sa.Connection, sweep_id: int, search: Search) -> StoredSearch:
    # The cells come first, so that a trial which ends meanwhile is never counted without its failure.
    values, place = {"sweep": sweep_id}, {name: index for index, name in enumerate(search.scenarios)}
    rows = connection.execute(_CELLS_WITH_TRIALS, values).all()
    by_candidate, misses, answering = defaultdict(list), defaultdict(list), defaultdict(list)
    hashes = list(search.scenario_hashes)
    for row in rows:
        by_candidate[Candidate(row.model, row.target, row.variant)].append(row)
        hashes[place[row.scenario]] = row.scenario_hash
    for cell_id, repetition, outcome, passed, step, scored, writes in connection.execute(_MISSES, values):
        counts_anyway = scored and outcome == Outcome.CONTEXT_OVERFLOW
        misses[cell_id].append(Miss(repetition, None if passed else Outcome(outcome), step, counts_anyway, writes))
    for row in connection.execute(_IDENTITIES, values):
        answering[Candidate(row.model, row.target, row.variant)].append(row)
    results = {}
    for candidate, own in sorted(by_candidate.items(), key=lambda pair: _second_trial(pair[1])):
        series = [Series()] * len(place)
        for cell in own:
            series[place[cell.scenario]] = _series(cell, misses[cell.id])
        counts = (sum(getattr(cell, name) for cell in own) for name in ("queued", "running", "unread"))
        results[candidate] = Results(tuple(series), _facts(answering[candidate]), *counts)
    aside, seconds = set_aside(connection, hashes), search.budget.seconds
    return StoredSearch(
        search,
        results,
        dict(by_candidate),
        hashes,
        set_aside=frozenset(index for index, key in enumerate(hashes) if key in aside),
        finished=sum(row.finished for row in rows),
        pending=sum(each.queued + each.running for each in results.values()),
        out_of_time=seconds is not None and _seconds_spent(connection, sweep_id) >= seconds,
    )


def _second_trial(own: Sequence[Row]) -> float:
    ids: list[float] = sorted(key for cell in own for key in (cell.first_id, cell.second_id) if key)
    return ids[1] if ids[1:] else inf


def _series(cell: Row, misses: Sequence[Miss]) -> Series:
    finished = cell.first_unfinished - 1 if cell.first_unfinished else cell.issued
    final = min(finished, cell.first_unread - 1) if cell.first_unread else finished
    return Series(cell.issued, finished, final, tuple(miss for miss in misses if miss.repetition <= finished))


def _facts(rows: Sequence[Row]) -> ModelFacts | None:
    if not rows:
        return None
    largest = max(rows, key=lambda row: (row.memory_bytes or 0, row.size_bytes or 0, row.hash))
    told = (
        {getattr(row, name) for row in rows if row.scored} - {None}
        for name in ("model_digest", "quantization", "backend", "judge")
    )
    sizes = largest.size_bytes, largest.parameters, largest.memory_bytes
    has_tools = False if any(row.supports_tools is False for row in rows) else largest.supports_tools
    context = largest.context if largest.backend == "ollama" else None
    return ModelFacts(*sizes, has_tools, any(row.thinks for row in rows), max(1, *map(len, told)), context)


def _seconds_spent(connection: sa.Connection, sweep_id: int) -> float:
    """Time in which some trial ran. A pause before `resume` is free, and trials side by side count once."""
    spent, reached = 0.0, None
    for start, end in connection.execute(_SPANS, {"sweep": sweep_id}):
        spent += max(0.0, (end - max(start, reached or start)).total_seconds())
        reached = max(end, reached or end)
    return spent


def scenarios_of(engine: sa.Engine, sweep: Sweep) -> list[Scenario]:
    """As the sweep ran them, with the weights and tags that it gave them."""
    own = sa.select(*cells.c["scenario", "scenario_hash", "weight", "tags"]).where(cells.c.sweep_id == sweep.id)
    with engine.connect() as connection:
        rows = {row.scenario: row for row in connection.execute(own.order_by(cells.c.id))}.values()
        if sweep.search and not rows:
            return _scenarios(connection, sweep.search, sweep.search.scenario_hashes)
        return [_weighed(connection, key, weight, (tags or "").split(",")) for _, key, weight, tags in rows]


def _scenarios(connection: sa.Connection, search: Search, hashes: Sequence[str]) -> list[Scenario]:
    return [_weighed(connection, *each) for each in zip(hashes, search.weights, search.tags, strict=True)]


def _weighed(connection: sa.Connection, key: str, weight: float, tags: Sequence[str]) -> Scenario:
    """A snapshot is shared by all scenarios of one hash, of which weights and tags are no part."""
    return load_scenario(connection, key).model_copy(update={"weight": weight, "tags": [*filter(None, tags)]})


def cells_of(connection: sa.Connection, sweep_id: int, stored: StoredSearch, candidate: Candidate) -> list[Row]:
    """In the order of the search's scenarios. They are added if the candidate has none yet."""
    search, (model, target, name) = stored.search, candidate
    query = sa.select(*cells.c["id", "lane_id", "scenario", "prefix", "seed_origin", "repetitions"]).where(
        cells.c.sweep_id == sweep_id,
        cells.c.model == model,
        cells.c.target.is_not_distinct_from(target),
        cells.c.variant == name,
    )
    if not (rows := connection.execute(query).all()):
        key = search.variant_hashes.get(name)
        variant = load_variant(connection, key) if key else parse_variant(name)
        treatments = [Treatment(each, variant) for each in _scenarios(connection, search, stored.scenario_hashes)]
        # Seeds of its own, since it was picked for how the others did on theirs.
        insert_cells(connection, sweep_id, (search.seed, *candidate), [PlannedLane(model, target, treatments)])
        rows = connection.execute(query).all()
    by_name = {row.scenario: row for row in rows}
    return [by_name[scenario] for scenario in search.scenarios]


def revive_trials(connection: sa.Connection, totals: dict[int, int]) -> None:
    """Queue the withdrawn trials of each cell again, up to that repetition."""
    if totals:
        connection.execute(_REVIVE, [{"cell": cell_id, "total": total} for cell_id, total in totals.items()])


def add_trials(connection: sa.Connection, wanted: Sequence[tuple[Row, int]]) -> None:
    """Each is a cell and a repetition. They share one prefix, so that they are claimed in this order."""
    revive_trials(connection, {cell.id: repetition for cell, repetition in wanted if repetition <= cell.repetitions})
    if new := [(cell, repetition) for cell, repetition in wanted if repetition > cell.repetitions]:
        rows = [
            {"cell_id": cell.id, "lane_id": cell.lane_id, "repetition": count, "seed": seed_of(cell.seed_origin, count)}
            for cell, count in new
        ]
        connection.execute(trials.insert().values(prefix=0, state="queued"), rows)
        totals = {cell.id: repetition for cell, repetition in new}
        connection.execute(_GROW, [{"cell": cell_id, "total": total} for cell_id, total in totals.items()])
