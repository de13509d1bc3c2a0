"""Stored trials: reading them, replacing their verdicts, and pruning old transcripts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from toolsoak.errors import NotFoundError, ToolsoakError
from toolsoak.outcome import Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.store.clock import current_time
from toolsoak.store.decide import decide_cell
from toolsoak.store.questions import link_questions
from toolsoak.store.record import TO_JUDGE, result_columns, wrong_argument_rows
from toolsoak.store.scenarios import load_scenario, save_scenarios
from toolsoak.store.sweeps import lock_sweep
from toolsoak.store.tables import attempts, cells, sweeps, transcripts, trial_questions, trials, wrong_arguments
from toolsoak.text import excerpt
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
    """The columns of `trials`, with sweep_name and its cell's sweep_id, model, scenario, variant and the like."""
    scenario: Scenario
    """The sweep's snapshot, with its generated values not filled in."""
    transcript: Transcript | None
    """None when the trial has not finished, kept killing its worker, or was pruned."""
    attempts: list[Attempt]


@dataclass(frozen=True)
class NewResult:
    trial_id: int
    attempt: int
    columns: dict[str, Any]
    verdict: Verdict


def load_trial(engine: sa.Engine, trial_id: int) -> StoredTrial:
    query = (
        sa.select(trials, *cells.c["sweep_id", "model", "scenario", "scenario_hash", "variant", "target"])
        .add_columns(cells.c.probe_step, sweeps.c.name.label("sweep_name"), sweeps.c.judge.label("sweep_judge"))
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
            transcript=read_transcript(trial_id, document) if document and row.state == "finished" else None,
        )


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


def read_transcript(trial_id: int, document: str) -> Transcript:
    try:
        return Transcript.from_json(document)
    except (ValueError, TypeError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else {"loc": (), "msg": str(error)}
        problem = excerpt(": ".join([*map(str, first["loc"]), str(first["msg"])]), 200)
        raise ToolsoakError(f"The transcript of trial {trial_id} cannot be read: {problem}.") from None


def cells_to_regrade(engine: sa.Engine, sweep_id: int | None) -> Sequence[sa.Row[Any]]:
    """The columns of `cells`, with the sweep's `decide` and `judge`."""
    query = sa.select(cells, *sweeps.c["decide", "judge"]).join_from(cells, sweeps).order_by(cells.c.id)
    with engine.connect() as connection:
        return connection.execute(query if sweep_id is None else query.where(sweeps.c.id == sweep_id)).all()


def finished_trials(engine: sa.Engine, cell_id: int) -> Iterator[Any]:
    """Each one's id, attempt, outcome and document. No connection is held between batches."""
    finished = (
        sa.select(*trials.c["id", "attempt", "repetition", "outcome", "scored"], transcripts.c.document)
        .outerjoin_from(trials, transcripts)
        .where(trials.c.cell_id == cell_id, trials.c.state == "finished")
        .order_by(trials.c.repetition)
        .limit(_BATCH)
    )
    after = 0
    while True:
        with engine.connect() as connection:
            rows = connection.execute(finished.where(trials.c.repetition > after)).all()
        yield from rows
        if len(rows) < _BATCH:
            return
        after = rows[-1].repetition


def new_result(trial: sa.Row[Any], transcript: Transcript, verdict: Verdict) -> NewResult:
    """What `replace_results` takes for one of `finished_trials`."""
    return NewResult(trial.id, trial.attempt, result_columns(transcript, verdict), verdict)


def replace_transcript(engine: sa.Engine, trial: sa.Row[Any], transcript: Transcript) -> None:
    """For a judge's answers. A trial that has been run again meanwhile is left alone."""
    unchanged = sa.and_(transcripts.c.trial_id == trial.id, transcripts.c.document == trial.document)
    with engine.begin() as connection:
        connection.execute(transcripts.update().where(unchanged).values(document=transcript.to_json()))


def set_judge(engine: sa.Engine, sweep_id: int, judge: str, server: str | None) -> None:
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep_id).values(judge=judge, judge_server=server))


def replace_results(
    engine: sa.Engine, cell: sa.Row[Any], results: list[NewResult], edited: Scenario | None = None
) -> None:
    """`edited` becomes the cell's scenario. A trial that has been run again meanwhile is left alone."""
    with engine.begin() as connection:
        lock_sweep(connection, cell.sweep_id)
        write_results(connection, results)
        if edited:
            save_scenarios(connection, [edited])
            connection.execute(cells.update().where(cells.c.id == cell.id).values(scenario_hash=edited.hash))
        if cell.decide:
            decide_cell(connection, cell.id, cell.decide)


def write_results(connection: sa.Connection, results: Sequence[NewResult]) -> None:
    """Call it under the sweep's lock. A trial that has been run again meanwhile is left alone."""
    for start in range(0, len(results), _BATCH):
        batch = results[start : start + _BATCH]
        these = trials.c.id.in_([result.trial_id for result in batch])
        finished = sa.select(trials.c.id, trials.c.attempt).where(these, trials.c.state == "finished")
        attempt_of = {trial.id: trial.attempt for trial in connection.execute(finished)}
        if not (batch := [result for result in batch if attempt_of.get(result.trial_id) == result.attempt]):
            continue
        verdicts = {result.trial_id: result.verdict for result in batch}
        update = trials.update().where(trials.c.id == sa.bindparam("trial"))
        connection.execute(update, [{"trial": result.trial_id, **result.columns} for result in batch])
        for table in (wrong_arguments, trial_questions):
            connection.execute(table.delete().where(table.c.trial_id.in_(verdicts)))
        if wrong := [row for each in verdicts.items() for row in wrong_argument_rows(*each)]:
            connection.execute(wrong_arguments.insert(), wrong)
        link_questions(connection, verdicts)
        has_judge = sa.exists().where(cells.c.id == trials.c.cell_id, cells.c.sweep_id == sweeps.c.id)
        unread = [trials.c[name].is_(None) for name in ("judge", "judge_state", "judge_error")]
        new_passes = trials.update().where(these, trials.c.passed, *unread)
        connection.execute(new_passes.where(has_judge.where(sweeps.c.judge.is_not(None))).values(TO_JUDGE))
