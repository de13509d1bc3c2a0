"""Grading stored trials again, without running them."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from toolsoak.checks.judge import with_judge
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.judge.connect import open_judge
from toolsoak.judge.read import Judged, has_work_for_judge, judge_trial, store_answers
from toolsoak.outcome import Answer, Outcome, Question, Verdict
from toolsoak.runner.steering import steer
from toolsoak.scenario.model import Scenario
from toolsoak.servers.protocol import FaultError
from toolsoak.store.answers import catch_up, grade_with_answers
from toolsoak.store.judging import mark_judged
from toolsoak.store.scenarios import load_scenario, pruned_in
from toolsoak.store.sweeps import Sweep, close_finished, find_sweep
from toolsoak.store.transcript_documents import read_transcript
from toolsoak.store.transcripts import (
    cells_to_regrade,
    finished_trials,
    new_result,
    replace_results,
    replace_transcript,
    set_judge,
)
from toolsoak.sweep.spec import checked_judge_server
from toolsoak.text import excerpt
from toolsoak.transcript import Transcript

Read = Callable[[Scenario, Transcript], Judged]
# The keys of a scenario that change only how it is graded. The world is compared by its digest.
_NOT_MET: dict[str, Any] = {
    **dict.fromkeys(("expect", "solution", "description", "tags", "suites", "weight", "denials", "world"), True),
    "followups": {"__all__": {"expect", "solution"}},
    "tools": {"__all__": {"effect", "claims", "read_only"}},
    # A real tool's `effect` and `read_only` are stored mixed with its server's hints, so an edit cannot be applied.
    "mcp": {"__all__": {"overrides": {"__all__": {"claims"}}}},
}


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
    """Why, for each trial that keeps its verdict because the judge gave no answer."""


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
        sweep = find_sweep(engine, each_id)
        with _reader(engine, sweep, judge, judge_server) if judge else nullcontext() as read:
            if judge and regraded.stored:
                set_judge(engine, each_id, judge, judge_server)
            grader = _SweepGrader(engine, regraded, judge or sweep.judge, read)
            try:
                for cell in of_sweep:
                    grader.grade(cell, edits.get(cell.scenario))
            finally:
                grader.finish()
    close_finished(engine)
    return regraded


def _refuse_other_changes(engine: sa.Engine, cells: Sequence[sa.Row[Any]], edits: Mapping[str, Scenario]) -> None:
    if not cells:
        raise InputError(f"The sweep ran none of these scenarios: {excerpt(', '.join(edits), 300)}.", "scenarios")
    pruned = pruned_in(engine, None)  # these have no transcripts to grade
    ran = {(cell.scenario, cell.scenario_hash) for cell in cells if cell.scenario_hash not in pruned}
    with engine.connect() as connection:
        for name, scenario_hash in sorted(ran):
            if keys := changes_for_the_model(load_scenario(connection, scenario_hash), edits[name]):
                raise InputError(
                    f"{name} has changed in more than what it expects ({', '.join(keys)}), so the model might have "
                    "acted otherwise. Run it again. Nothing was regraded.",
                    "scenarios",
                )


def changes_for_the_model(before: Scenario, after: Scenario) -> list[str]:
    """The keys whose change could have made the model act otherwise."""
    old, new = _as_met(before), _as_met(after)
    return [key for key in old if old[key] != new[key]]


def _as_met(scenario: Scenario) -> dict[str, Any]:
    met = scenario.model_dump(exclude=_NOT_MET)
    met["world"] = scenario.world and scenario.world.digest
    for server in met["mcp"]:
        server["overrides"] = {name: notes for name, notes in server["overrides"].items() if any(notes.values())}
    return met


@contextmanager
def _reader(engine: sa.Engine, sweep: Sweep, model: str, judge_server: str | None) -> Iterator[Read]:
    opened = AsyncExitStack()
    with asyncio.Runner() as loop:
        judge = loop.run(opened.enter_async_context(open_judge(model, judge_server, sweep.server)))
        try:
            if model != sweep.judge:  # a broken one must not take the place of the one that worked
                loop.run(judge.check())
            yield lambda scenario, transcript: loop.run(judge_trial(engine, judge, model, scenario, transcript))
        finally:
            loop.run(opened.aclose())


@dataclass
class _SweepGrader:
    engine: sa.Engine
    regraded: Regraded
    judge: str | None
    read: Read | None
    _answers: dict[Question, Answer] = field(default_factory=dict)
    _to_catch_up: dict[int, Verdict] = field(default_factory=dict)

    def grade(self, cell: sa.Row[Any], edit: Scenario | None) -> None:
        regraded, results, whole = self.regraded, [], True
        judged: list[tuple[sa.Row[Any], Judged]] = []
        with self.engine.connect() as connection:
            scenario = edit or load_scenario(connection, cell.scenario_hash, or_outline=True)
        for trial in finished_trials(self.engine, cell.id):
            transcript = self._transcript(trial)
            if transcript is None or (verdict := self._verdict(scenario, transcript)) is None:
                whole = whole and not trial.scored
                continue
            if isinstance(verdict, Judged):
                judged.append((trial, verdict))
                verdict = verdict.verdict
            results.append(new_result(trial, transcript, verdict))
            if edit and verdict.outcome is not Outcome.PASS and _was_steered(trial, transcript):
                regraded.steered += 1
            if verdict.outcome != trial.outcome:
                where = cell.sweep_id, cell.model, cell.scenario, cell.variant
                regraded.changes.append(
                    ChangedVerdict(trial.id, *where, Outcome(trial.outcome), verdict.outcome, verdict.reason)
                )
        regraded.graded += len(results)
        if edit and not whole:  # its old verdicts would stand under the edited scenario's hash
            regraded.cells_kept += regraded.stored
        elif regraded.stored and (results or edit):
            for trial, each in judged:
                replace_transcript(self.engine, trial, each.transcript)
                self._answers |= each.answers
            mark_judged(self.engine, [trial.id for trial, _ in judged])
            replace_results(self.engine, cell, results, steer, edit)
            if self.read:
                self._to_catch_up |= {result.trial_id: result.verdict for result in results}
            for result in () if self.read else results:
                catch_up(self.engine, result.trial_id, result.verdict, self.judge, steer)

    def finish(self) -> None:
        """The judge's answers are stored last, or they would change verdicts before those changes are counted."""
        if self.judge:
            store_answers(self.engine, self.judge, self._answers, steer)
        for trial_id, verdict in self._to_catch_up.items():
            catch_up(self.engine, trial_id, verdict, self.judge, steer)

    def _transcript(self, trial: sa.Row[Any]) -> Transcript | None:
        if trial.document is None:
            self.regraded.without_transcript += 1
            return None
        try:
            return read_transcript(self.engine, trial.id, trial.document)
        except ToolsoakError as error:
            self.regraded.unreadable.append(str(error))
            return None

    def _verdict(self, scenario: Scenario, transcript: Transcript) -> Verdict | Judged | None:
        """None if the judge gave no answer."""
        unread = with_judge(transcript, None) if self.read else transcript
        verdict = grade_with_answers(self.engine, scenario, unread, self.judge)
        if not (self.read and has_work_for_judge(verdict)):
            return verdict
        try:
            return self.read(scenario, transcript)
        except FaultError as error:
            if error.fault.kind == "transient":
                raise
            self.regraded.not_judged.append(str(error))
            return None


def _was_steered(trial: sa.Row[Any], transcript: Transcript) -> bool:
    """Whether the old `expect` had a say in how it went: by ending it, refusing a call or choosing its tools."""
    ended_by_us = transcript.ending in ("direct_result", "turns", "lost")
    return ended_by_us or trial.outcome == Outcome.FORBIDDEN_CALL or any(turn.offered for turn in transcript.turns)
