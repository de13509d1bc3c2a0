"""Grading stored trials again, without a model."""

from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from toolsoak.checks.grade import grade
from toolsoak.errors import ToolsoakError
from toolsoak.outcome import Outcome
from toolsoak.store.scenarios import load_scenario
from toolsoak.store.sweeps import close_finished
from toolsoak.store.transcripts import (
    NewResult,
    cells_to_regrade,
    finished_trials,
    new_result,
    read_transcript,
    replace_results,
)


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


@dataclass
class Regraded:
    graded: int = 0
    without_transcript: int = 0
    changes: list[ChangedVerdict] = field(default_factory=list)
    """The trials whose outcome is now another."""
    unreadable: list[str] = field(default_factory=list)
    """Why, for each trial that keeps its verdict because its transcript cannot be read."""


def regrade(engine: sa.Engine, sweep_id: int | None = None, *, dry_run: bool = False) -> Regraded:
    """Grade one sweep's trials again, or every sweep's, and decide their --decide cells again."""
    regraded = Regraded()
    for cell in cells_to_regrade(engine, sweep_id):
        results = _regrade_cell(engine, cell, regraded)
        if results and not dry_run:
            replace_results(engine, cell, results)
    close_finished(engine)
    return regraded


def _regrade_cell(engine: sa.Engine, cell: sa.Row[Any], regraded: Regraded) -> list[NewResult]:
    with engine.connect() as connection:
        scenario = load_scenario(connection, cell.scenario_hash)
    results = []
    for trial in finished_trials(engine, cell.id):
        if trial.document is None:
            regraded.without_transcript += 1
            continue
        try:
            transcript = read_transcript(trial.id, trial.document)
        except ToolsoakError as error:
            regraded.unreadable.append(str(error))
            continue
        verdict = grade(scenario, transcript)
        results.append(new_result(trial, transcript, verdict))
        if verdict.outcome != trial.outcome:
            where = cell.sweep_id, cell.model, cell.scenario, cell.variant
            regraded.changes.append(
                ChangedVerdict(trial.id, *where, Outcome(trial.outcome), verdict.outcome, verdict.reason)
            )
    regraded.graded += len(results)
    return results
