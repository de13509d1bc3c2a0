"""Stored trials: reading them, and replacing their verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from toolsoak.errors import NotFoundError
from toolsoak.outcome import Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.store.questions import link_questions
from toolsoak.store.record import TO_JUDGE, Steer, result_columns, wrong_argument_rows
from toolsoak.store.scenarios import load_scenario, save_scenarios
from toolsoak.store.sweeps import lock_sweep
from toolsoak.store.tables import attempts, cells, sweeps, transcripts, trial_questions, trials, wrong_arguments
from toolsoak.store.transcript_documents import read_transcript, rewrite_transcript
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
    """The sweep's snapshot, with its generated values not filled in. Only an outline, once it is pruned."""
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
            scenario=load_scenario(connection, row.scenario_hash, or_outline=True),
            transcript=read_transcript(connection, trial_id, document)
            if document and row.state == "finished"
            else None,
        )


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
        rewrite_transcript(connection, unchanged, transcript)


def set_judge(engine: sa.Engine, sweep_id: int, judge: str, server: str | None) -> None:
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(sweeps.c.id == sweep_id).values(judge=judge, judge_server=server))


def replace_results(
    engine: sa.Engine, cell: sa.Row[Any], results: list[NewResult], steer: Steer, edited: Scenario | None = None
) -> None:
    """`edited` becomes the cell's scenario. A trial that has been run again meanwhile is left alone."""
    with engine.begin() as connection:
        lock_sweep(connection, cell.sweep_id)
        write_results(connection, results)
        if edited:
            save_scenarios(connection, [edited])
            connection.execute(cells.update().where(cells.c.id == cell.id).values(scenario_hash=edited.hash))
        if cell.decide:
            steer(connection, cell.sweep_id, cell.id)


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
