"""Applying a sweep's stop rule: which trials it still needs after a new result.

Whoever changes a result calls `steer` in the same transaction, under the sweep's lock.
"""

from itertools import takewhile

import sqlalchemy as sa

from toolsoak.outcome import Outcome
from toolsoak.search.assessment import SPARE_TRIALS, next_trials, progress_of
from toolsoak.search.spec import Search
from toolsoak.stats.sequential import decide
from toolsoak.store import decisions, searches
from toolsoak.store.sweeps import QUEUED, read_sweep, withdraw
from toolsoak.store.tables import trials


def steer(connection: sa.Connection, sweep_id: int, cell_id: int | None) -> None:
    """`cell_id` has the new result. With None, the sweep is being started or reopened."""
    sweep = read_sweep(connection, sweep_id)
    if search := sweep.search:
        if cell_id is None or not (sweep.finished_at or _is_in_mid_batch(connection, sweep_id, search)):
            _steer_search(connection, sweep_id, search)
    elif sweep.decide and cell_id is not None:
        _decide_cell(connection, cell_id, sweep.decide, has_judge=sweep.judge is not None)


def _decide_cell(connection: sa.Connection, cell_id: int, rate: float, *, has_judge: bool) -> None:
    """An undecided trial fails where that keeps the cell from `above`, and passes where that keeps it from `below`."""
    scored = decisions.scored_repetitions(connection, cell_id)
    final = list(takewhile(lambda row: not (has_judge and row.passed and row.judge is None), scored))
    decision = decide([row.passed for row in final], rate)
    if decision and decision.side == "below":
        decision = decide([row.passed or row.outcome == Outcome.UNDECIDED for row in final], rate)
        decision = decision if decision and decision.side == "below" else None
    last = final[decision.trials - 1].repetition if decision else None
    decisions.save_decision(connection, cell_id, decision.side if decision else None, last)
    if decision:
        withdraw(connection, trials.c.cell_id == cell_id, "unneeded")
    elif has_judge:  # a cell that lacks only the judge's word gets no more trials until it has had it
        awaited = len(final) < len(scored) and scored[len(final)].waits
        settled = awaited and decide([row.passed for row in scored], rate) is not None
        decisions.hold_back(connection, cell_id, hold=bool(settled))


def _is_in_mid_batch(connection: sa.Connection, sweep_id: int, search: Search) -> bool:
    """Reading all the results of a large suite takes longer than a quick trial does, so it is done once a batch."""
    if not search.goal.overall:
        return False
    queued, running = searches.count_pending(connection, sweep_id)
    return queued >= SPARE_TRIALS + running


def _steer_search(connection: sa.Connection, sweep_id: int, search: Search) -> None:
    stored = searches.read_search(connection, sweep_id, search)
    progress = progress_of(search, stored.results, stored.set_aside)
    leader = progress.leader
    others = [own for candidate, own in stored.cells.items() if not leader or candidate != leader.candidate]
    if spare := [cell.id for own in others for cell in own if cell.queued or cell.running]:
        withdraw(connection, trials.c.cell_id.in_(spare), "unneeded")
        return _steer_search(connection, sweep_id, search)
    if leader is None:
        return None
    own = stored.cells.get(leader.candidate, [])
    if stored.out_of_time:
        withdraw(connection, sa.and_(trials.c.cell_id.in_([cell.id for cell in own]), QUEUED), "unneeded")
    elif gaps := {cell.id: cell.issued for cell in own if cell.first_unneeded and cell.first_unneeded < cell.issued}:
        searches.revive_trials(connection, gaps)
    elif chosen := next_trials(progress, stored.allowance):
        cells = searches.cells_of(connection, sweep_id, stored, leader.candidate)
        if search.goal.overall:  # draws count in the order drawn, so they may run in the order that suits the cache
            chosen.sort(key=lambda scenario: (cells[scenario].prefix, scenario))
        issued, wanted = [series.issued for series in leader.results.series], []
        for scenario in chosen:
            issued[scenario] += 1
            wanted.append((cells[scenario], issued[scenario]))
        searches.add_trials(connection, wanted)
    return None
