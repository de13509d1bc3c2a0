"""Deleting old transcripts, and the scenarios that nothing needs any more. Results, steps and answers stay."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from toolsoak.progress import working
from toolsoak.store.clock import current_time
from toolsoak.store.scenarios import keep_only_outlines
from toolsoak.store.tables import cells, scenarios, schedules, sweeps, transcripts, trials
from toolsoak.store.texts import delete_unused, lock_documents

_BATCH = 2_000


@dataclass(frozen=True)
class Pruned:
    transcripts: int
    scenarios: int


def prune(engine: sa.Engine, older_than: timedelta, *, keep_failures: bool = False, dry_run: bool = False) -> Pruned:
    before = current_time(engine) - older_than
    old = sa.and_(trials.c.finished_at < before, trials.c.passed if keep_failures else sa.true())
    deleted = _delete_transcripts(engine, old, dry_run)
    with engine.begin() as connection:
        if not dry_run:
            lock_documents(connection)
        unneeded = _unneeded_scenarios(connection, old, before)
        if not dry_run:
            keep_only_outlines(connection, unneeded)
            with working("Deleting what they shared"):
                delete_unused(connection)
    return Pruned(deleted, len(unneeded))


def _delete_transcripts(engine: sa.Engine, old: sa.ColumnElement[bool], dry_run: bool) -> int:
    query = sa.select(transcripts.c.trial_id).join(trials).where(old).order_by(transcripts.c.trial_id).limit(_BATCH)
    after = 0
    with working("Deleting transcripts") as task:
        while True:
            # In short transactions, so that running sweeps can write between them.
            with engine.begin() as connection:
                ids = connection.scalars(query.where(transcripts.c.trial_id > after)).all()
                if not ids:
                    return task.done
                if not dry_run:
                    connection.execute(transcripts.delete().where(transcripts.c.trial_id.in_(ids)))
            task.done, after = task.done + len(ids), ids[-1]


def _unneeded_scenarios(connection: sa.Connection, old: sa.ColumnElement[bool], before: datetime) -> list[str]:
    """One is needed by a schedule, by a transcript that stays, and by a sweep that is unfinished or not old yet."""
    recent = sa.func.coalesce(sweeps.c.finished_at >= before, True)
    stays = ~sa.func.coalesce(old, False)
    users = sa.select(cells.c.scenario_hash).distinct()
    needed = set(connection.scalars(users.join(sweeps).where(recent)))
    needed.update(connection.scalars(users.select_from(cells.join(trials).join(transcripts)).where(stays)))
    for hashes in connection.scalars(sa.select(schedules.c.scenario_hashes)):
        needed.update(hashes)
    # A search makes its cells as it goes, and until then names its scenarios only in its own description.
    for search in connection.scalars(sa.select(sweeps.c.stop_rule).where(recent)):
        needed.update((search or {}).get("scenario_hashes", ()))
    return sorted(set(connection.scalars(sa.select(scenarios.c.hash).where(~scenarios.c.pruned))) - needed)
