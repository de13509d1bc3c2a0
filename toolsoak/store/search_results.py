"""Reading a search's results in the form that it decides on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from toolsoak.outcome import Outcome
from toolsoak.search.course import Course, Stored, course_of
from toolsoak.search.goal import Search
from toolsoak.search.results import Candidate, Met, Miss, Results, Series
from toolsoak.store.sweeps import Sweep
from toolsoak.store.tables import attempts, cells, identities, sweeps, trials

Row = sa.Row[*tuple[Any, ...]]

_OF_SWEEP = cells.c.sweep_id == sa.bindparam("sweep")
_NOT_JUDGED = sa.and_(sweeps.c.judge.is_not(None), trials.c.passed, trials.c.judge.is_(None))
_UNREAD = sa.and_(_NOT_JUDGED, trials.c.judge_error.is_(None))
_FIRST, _LAST, _COUNT = sa.func.min(trials.c.repetition), sa.func.max(trials.c.repetition), sa.func.count(trials.c.id)
_CELLS = (
    sa.select(
        *cells.c["id", "lane_id", "model", "target", "variant", "scenario", "scenario_hash"],
        *cells.c["seed_origin", "repetitions"],
        sa.func.coalesce(_LAST.filter(trials.c.state != "unneeded"), 0).label("issued"),
        _FIRST.filter(trials.c.state != "finished").label("first_unfinished"),
        _FIRST.filter(trials.c.state == "unneeded").label("first_unneeded"),
        _FIRST.filter(_UNREAD).label("first_unread"),
        _COUNT.filter(_UNREAD).label("unread"),
        *(_COUNT.filter(trials.c.state == state).label(state) for state in ("queued", "running", "finished")),
    )
    .select_from(cells.join(sweeps).outerjoin(trials))
    .where(_OF_SWEEP)
    .group_by(cells.c.id)
)
_MISSES = (
    sa.select(*trials.c["cell_id", "repetition", "outcome", "passed"])
    .select_from(cells.join(sweeps).join(trials))
    .where(_OF_SWEEP, sa.or_(~trials.c.passed, sa.and_(_NOT_JUDGED, trials.c.judge_error.is_not(None))))
    .order_by(trials.c.repetition)
)
_MET = (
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


@dataclass(frozen=True)
class SearchState:
    search: Search
    course: Course
    results: Stored
    cells: dict[Candidate, list[Row]]
    """Each candidate's, in the order of the search's scenarios."""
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


def search_of(sweep: Sweep) -> Search | None:
    return Search.model_validate(sweep.spec["search"]) if "search" in sweep.spec else None


def read_search(engine: sa.Engine, sweep_id: int, search: Search) -> SearchState:
    with engine.connect() as connection:
        return read_state(connection, sweep_id, search)


def read_state(connection: sa.Connection, sweep_id: int, search: Search) -> SearchState:
    # The cells come first, so that a trial which ends meanwhile is never counted without its failure.
    values, place = {"sweep": sweep_id}, {key: index for index, key in enumerate(search.scenarios)}
    rows = sorted(connection.execute(_CELLS, values), key=lambda row: place[row.scenario])
    by_candidate, misses, met = defaultdict(list), defaultdict(list), defaultdict(list)
    for row in rows:
        by_candidate[Candidate(row.model, row.target, row.variant)].append(row)
    for row in connection.execute(_MISSES, values):
        misses[row.cell_id].append(Miss(row.repetition, None if row.passed else Outcome(row.outcome)))
    for row in connection.execute(_MET, values):
        met[Candidate(row.model, row.target, row.variant)].append(row)
    stored = {
        candidate: Results(
            tuple(_series(cell, misses[cell.id]) for cell in own),
            _met(met[candidate]),
            queued=sum(cell.queued for cell in own),
            running=sum(cell.running for cell in own),
            unread=sum(cell.unread for cell in own),
        )
        for candidate, own in by_candidate.items()
    }
    seconds = search.budget.seconds
    return SearchState(
        search,
        course_of(search, stored),
        stored,
        dict(by_candidate),
        finished=sum(row.finished for row in rows),
        pending=sum(row.queued + row.running for row in rows),
        out_of_time=seconds is not None and _seconds_spent(connection, sweep_id) >= seconds,
    )


def _series(cell: Row, misses: Sequence[Miss]) -> Series:
    finished = cell.first_unfinished - 1 if cell.first_unfinished else cell.issued
    final = min(finished, cell.first_unread - 1) if cell.first_unread else finished
    return Series(cell.issued, finished, final, tuple(miss for miss in misses if miss.repetition <= finished))


def _met(rows: Sequence[Row]) -> Met | None:
    if not rows:
        return None
    largest = max(rows, key=lambda row: (row.memory_bytes or 0, row.size_bytes or 0, row.hash))
    told = (
        {getattr(row, name) for row in rows if row.scored} - {None}
        for name in ("model_digest", "quantization", "backend", "judge")
    )
    sizes = largest.size_bytes, largest.parameters, largest.memory_bytes
    has_tools = False if any(row.supports_tools is False for row in rows) else largest.supports_tools
    return Met(*sizes, has_tools, any(row.thinks for row in rows), max(1, *map(len, told)))


def _seconds_spent(connection: sa.Connection, sweep_id: int) -> float:
    """Time in which some trial ran. A pause before `resume` is free, and trials side by side count once."""
    spent, reached = 0.0, None
    for start, end in connection.execute(_SPANS, {"sweep": sweep_id}):
        spent += max(0.0, (end - max(start, reached or start)).total_seconds())
        reached = max(end, reached or end)
    return spent
