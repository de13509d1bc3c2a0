"""Grading stored trials again, without running them."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from toolsoak.checks.judge import Judgement, with_judge
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.judge.connect import open_judge
from toolsoak.outcome import Outcome, Verdict
from toolsoak.scenario.edits import changes_for_the_model
from toolsoak.scenario.model import Scenario
from toolsoak.servers.protocol import FaultError
from toolsoak.store.answers import catch_up, grade_with_answers
from toolsoak.store.scenarios import load_scenario
from toolsoak.store.sweeps import close_finished, find_sweep
from toolsoak.store.transcripts import (
    cells_to_regrade,
    finished_trials,
    new_result,
    read_transcript,
    replace_results,
    replace_transcript,
    set_judge,
)
from toolsoak.sweep.spec import checked_judge_server
from toolsoak.text import excerpt
from toolsoak.transcript import Transcript

Read = Callable[[Scenario, Transcript], None]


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
    stored: bool = True
    not_in_sweep: list[str] = field(default_factory=list)
    """Edited scenarios that it never ran."""
    steered: int = 0
    """Failures that a fresh run of the edited scenario might not have."""
    cells_kept: int = 0
    """Those that keep their old scenario and verdicts, for lack of transcripts."""
    not_judged: list[str] = field(default_factory=list)
    """Why, for each pass on which the judge gave no answer."""


def regrade(
    engine: sa.Engine,
    sweep_id: int | None = None,
    *,
    dry_run: bool = False,
    edited: Sequence[Scenario] = (),
    write_edits: bool = False,
    judge: str | None = None,
    judge_server: str | None = None,
) -> Regraded:
    """Grade one sweep's trials again, or every sweep's, and decide their --decide cells again.

    With `edited`, only the scenarios of those names are graded, against the edits, and only `write_edits` stores that.
    """
    cells = cells_to_regrade(engine, sweep_id)
    edits = {scenario.name: scenario for scenario in edited}
    if edits:
        cells = [cell for cell in cells if cell.scenario in edits]
        _refuse_other_changes(engine, cells, edits)
    if judge_server:
        checked_judge_server(judge_server, judge)
    regraded = Regraded(stored=not dry_run and (write_edits or not edits))
    regraded.not_in_sweep = sorted(edits.keys() - {cell.scenario for cell in cells})
    for each_id, of_sweep in groupby(cells, key=lambda cell: cell.sweep_id):
        with _reader(judge, judge_server, find_sweep(engine, each_id).server) if judge else nullcontext() as read:
            if judge and regraded.stored:
                set_judge(engine, each_id, judge, judge_server)
            for cell in of_sweep:
                _CellGrader(engine, regraded, edits.get(cell.scenario), read, dry_run).grade(cell)
    close_finished(engine)
    return regraded


def _refuse_other_changes(engine: sa.Engine, cells: Sequence[sa.Row[Any]], edits: Mapping[str, Scenario]) -> None:
    if not cells:
        raise InputError(f"The sweep ran none of these scenarios: {excerpt(', '.join(edits), 300)}.", "scenarios")
    with engine.connect() as connection:
        for name, scenario_hash in sorted({(cell.scenario, cell.scenario_hash) for cell in cells}):
            if keys := changes_for_the_model(load_scenario(connection, scenario_hash), edits[name]):
                raise InputError(
                    f"{name} has changed in more than what it expects ({', '.join(keys)}), so the model might have "
                    "acted otherwise. Run it again. Nothing was regraded.",
                    "scenarios",
                )


@contextmanager
def _reader(model: str, judge_server: str | None, trials_server: str | None) -> Iterator[Read]:
    opened = AsyncExitStack()
    with asyncio.Runner() as loop:
        judge = loop.run(opened.enter_async_context(open_judge(model, judge_server, trials_server)))
        try:
            loop.run(judge.load())
            yield lambda scenario, transcript: loop.run(judge.read(scenario, transcript))
        finally:
            loop.run(opened.aclose())


@dataclass
class _CellGrader:
    engine: sa.Engine
    regraded: Regraded
    edit: Scenario | None
    read: Read | None
    dry_run: bool

    def grade(self, cell: sa.Row[Any]) -> None:
        regraded, results, whole = self.regraded, [], True
        with self.engine.connect() as connection:
            scenario = self.edit or load_scenario(connection, cell.scenario_hash)
        for trial in finished_trials(self.engine, cell.id):
            if (transcript := self._transcript(trial)) is None:
                whole = whole and not trial.scored
                continue
            verdict = self._verdict(scenario, trial, transcript, cell.judge)
            results.append(new_result(trial, transcript, verdict))
            if self.edit and verdict.outcome is not Outcome.PASS and _was_steered(trial, transcript):
                regraded.steered += 1
            if verdict.outcome != trial.outcome:
                where = cell.sweep_id, cell.model, cell.scenario, cell.variant
                regraded.changes.append(
                    ChangedVerdict(trial.id, *where, Outcome(trial.outcome), verdict.outcome, verdict.reason)
                )
        regraded.graded += len(results)
        if self.edit and not whole:  # its old verdicts would stand under the edited scenario's hash
            regraded.cells_kept += regraded.stored
        elif regraded.stored and (results or self.edit):
            replace_results(self.engine, cell, results, self.edit)
            for result in results:
                catch_up(self.engine, result.trial_id, result.verdict, cell.judge)

    def _transcript(self, trial: sa.Row[Any]) -> Transcript | None:
        if trial.document is None:
            self.regraded.without_transcript += 1
            return None
        try:
            return read_transcript(trial.id, trial.document)
        except ToolsoakError as error:
            self.regraded.unreadable.append(str(error))
            return None

    def _verdict(self, scenario: Scenario, trial: sa.Row[Any], transcript: Transcript, judge: str | None) -> Verdict:
        if self.read is None:
            return grade_with_answers(self.engine, scenario, transcript, judge)
        earlier = Judgement.of(transcript).judge
        verdict = grade_with_answers(self.engine, scenario, with_judge(transcript, None), judge)
        if verdict.outcome is not Outcome.PASS:
            return verdict
        try:
            self.read(scenario, transcript)
        except FaultError as error:
            if error.fault.kind == "transient":
                raise
            self.regraded.not_judged.append(str(error))
        finally:
            if not self.dry_run:  # the answers are kept either way, so that none is asked for twice
                kept = transcript if self.regraded.stored else with_judge(transcript, earlier)
                replace_transcript(self.engine, trial, kept)
        return grade_with_answers(self.engine, scenario, transcript, judge)


def _was_steered(trial: sa.Row[Any], transcript: Transcript) -> bool:
    """Whether the old `expect` had a say in how it went: by ending it, refusing a call or choosing its tools."""
    ended_by_us = transcript.ending in ("direct_result", "turns", "lost")
    return ended_by_us or trial.outcome == Outcome.FORBIDDEN_CALL or any(turn.offered for turn in transcript.turns)
