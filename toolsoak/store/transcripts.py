"""Stored trials: reading one, grading them again, and pruning old transcripts."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from toolsoak.checks.grade import grade
from toolsoak.errors import NotFoundError
from toolsoak.outcome import Outcome
from toolsoak.scenario.model import Scenario
from toolsoak.store.clock import current_time
from toolsoak.store.record import judge_cell, result_columns
from toolsoak.store.scenarios import load_scenario
from toolsoak.store.sweeps import close_finished, lock_sweep
from toolsoak.store.tables import attempts, cells, sweeps, transcripts, trials
from toolsoak.transcript import Transcript

_BATCH = 200


@dataclass(frozen=True)
class Attempt:
    attempt: int
    worker: str
    started_at: datetime
    ended_at: datetime | None
    ending: str | None
    """finished, infra_error, lost, handed_back, frozen, cancelled, expired or unneeded; None while it runs."""
    detail: str | None


@dataclass(frozen=True)
class StoredTrial:
    row: sa.Row[Any]
    """The columns of `trials`, with sweep_id, sweep_name, model, scenario, scenario_hash, variant and target."""
    scenario: Scenario
    """The sweep's snapshot, with its generated values not filled in."""
    transcript: Transcript | None
    """None when the trial has not finished, kept killing its worker, or was pruned."""
    attempts: list[Attempt]


@dataclass(frozen=True)
class ChangedVerdict:
    trial_id: int
    sweep_id: int
    model: str
    scenario: str
    variant: str
    before: Outcome
    after: Outcome
    reason: str


@dataclass(frozen=True)
class Regraded:
    graded: int
    without_transcript: int
    changes: list[ChangedVerdict]
    """The trials whose outcome is now another."""


def load_trial(engine: sa.Engine, trial_id: int) -> StoredTrial:
    query = (
        sa.select(trials, *cells.c["sweep_id", "model", "scenario", "scenario_hash", "variant", "target"])
        .add_columns(sweeps.c.name.label("sweep_name"))
        .select_from(trials.join(cells).join(sweeps))
        .where(trials.c.id == trial_id)
    )
    history = sa.select(*attempts.c["attempt", "worker", "started_at", "ended_at", "ending", "detail"])
    with engine.connect() as connection:
        row = connection.execute(query).first() if 0 < trial_id < 2**63 else None
        if row is None:
            raise NotFoundError(f"No trial has the id {trial_id}. The `results` view lists them.", "trial")
        document = connection.scalar(sa.select(transcripts.c.document).where(transcripts.c.trial_id == trial_id))
        tried = connection.execute(history.where(attempts.c.trial_id == trial_id).order_by(attempts.c.attempt))
        return StoredTrial(
            attempts=[Attempt(*attempt) for attempt in tried],
            row=row,
            scenario=load_scenario(connection, row.scenario_hash),
            transcript=Transcript.from_json(document) if document else None,
        )


def regrade(engine: sa.Engine, sweep_id: int | None = None, *, dry_run: bool = False) -> Regraded:
    """Grade one sweep's trials again, or every sweep's, and judge their --decide cells again."""
    query = sa.select(cells, sweeps.c.decide).join_from(cells, sweeps).order_by(cells.c.id)
    with engine.connect() as connection:
        chosen = connection.execute(query if sweep_id is None else query.where(sweeps.c.id == sweep_id)).all()
    graded = without_transcript = 0
    changes: list[ChangedVerdict] = []
    for cell in chosen:
        part = _regrade_cell(engine, cell, dry_run)
        graded += part.graded
        without_transcript += part.without_transcript
        changes += part.changes
    close_finished(engine)
    return Regraded(graded, without_transcript, changes)


def prune(engine: sa.Engine, older_than: timedelta, *, keep_failures: bool = False, dry_run: bool = False) -> int:
    """Delete old transcripts and count them. Their results, steps and attempts stay."""
    old = sa.select(transcripts.c.trial_id).join(trials).where(trials.c.finished_at < current_time(engine) - older_than)
    if keep_failures:
        old = old.where(trials.c.passed)
    count = after = 0
    while True:
        # In short transactions, so that running sweeps can write between them.
        with engine.begin() as connection:
            batch = old.where(transcripts.c.trial_id > after).order_by(transcripts.c.trial_id).limit(10 * _BATCH)
            ids = connection.scalars(batch).all()
            if not ids:
                return count
            if not dry_run:
                connection.execute(transcripts.delete().where(transcripts.c.trial_id.in_(ids)))
        count, after = count + len(ids), ids[-1]


def _regrade_cell(engine: sa.Engine, cell: sa.Row[Any], dry_run: bool) -> Regraded:
    finished = (
        sa.select(*trials.c["id", "attempt", "repetition", "outcome"], transcripts.c.document)
        .outerjoin_from(trials, transcripts)
        .where(trials.c.cell_id == cell.id, trials.c.state == "finished")
        .order_by(trials.c.repetition)
        .limit(_BATCH)
    )
    with engine.connect() as connection:
        scenario = load_scenario(connection, cell.scenario_hash)
    updates, changes, without_transcript, after = [], [], 0, 0
    while True:
        with engine.connect() as connection:
            rows = connection.execute(finished.where(trials.c.repetition > after)).all()
        for row in rows:
            if row.document is None:
                without_transcript += 1
                continue
            transcript = Transcript.from_json(row.document)
            verdict = grade(scenario, transcript)
            updates.append({"trial": row.id, "nth": row.attempt, **result_columns(transcript, verdict)})
            if verdict.outcome != row.outcome:
                where = cell.sweep_id, cell.model, cell.scenario, cell.variant
                changes.append(ChangedVerdict(row.id, *where, Outcome(row.outcome), verdict.outcome, verdict.reason))
        if len(rows) < _BATCH:
            break
        after = rows[-1].repetition
    if updates and not dry_run:
        _store_verdicts(engine, cell, updates)
    return Regraded(len(updates), without_transcript, changes)


def _store_verdicts(engine: sa.Engine, cell: sa.Row[Any], updates: list[dict[str, Any]]) -> None:
    unchanged = sa.and_(trials.c.attempt == sa.bindparam("nth"), trials.c.state == "finished")
    with engine.begin() as connection:
        lock_sweep(connection, cell.sweep_id)
        connection.execute(trials.update().where(trials.c.id == sa.bindparam("trial"), unchanged), updates)
        if cell.decide:
            judge_cell(connection, cell.id, cell.decide)
