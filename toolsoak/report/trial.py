"""One stored trial, with what today's grader makes of it."""

from typing import Any

from sqlalchemy import Engine, Row

from toolsoak.checks.overrule import expected_of
from toolsoak.checks.trial import Trial, read_trial
from toolsoak.checks.unchecked_arguments import unchecked_arguments
from toolsoak.outcome import Verdict
from toolsoak.scenario.values import bind
from toolsoak.store.answers import grade_with_answers
from toolsoak.store.questions import own_answers
from toolsoak.store.transcripts import StoredTrial, load_trial
from toolsoak.text import listed


def review_trial(engine: Engine, trial_id: int) -> tuple[StoredTrial, Verdict | None]:
    """There is no verdict without a transcript."""
    stored = load_trial(engine, trial_id)
    if stored.transcript is None:
        return stored, None
    return stored, grade_with_answers(engine, stored.scenario, stored.transcript, stored.row.sweep_judge)


def read_stored(stored: StoredTrial) -> Trial | None:
    if (transcript := stored.transcript) is None:
        return None
    return read_trial(bind(stored.scenario, transcript.values) if transcript.turns else stored.scenario, transcript)


def what_was_expected(stored: StoredTrial) -> str:
    trial = read_stored(stored)
    return expected_of(trial.scenario if trial else stored.scenario)


def answers_about(engine: Engine, verdict: Verdict | None) -> list[Row[Any]]:
    """What a person has said that bears on it."""
    with engine.connect() as connection:
        return own_answers(connection, [*verdict.answers]) if verdict else []


def not_checked(stored: StoredTrial, *, of_judge: bool = True) -> list[str]:
    """What a pass leaves open. A failure needs no such caveat."""
    row, scenario = stored.row, stored.scenario
    if not row.passed:
        return []
    if row.probe_step:
        return [f"Every step but step {row.probe_step}: a probe grades one reply."]
    trial = read_stored(stored)
    expected = [turn.expect for turn in (trial.scenario if trial else scenario).user_turns]
    gaps = [
        f"The value of {', '.join(names)} in call {step}, {tool}: any value that fits the schema passes."
        for step, tool, names in (unchecked_arguments(trial) if trial else ())
    ]
    if not any(each.answer is not None or each.facts or any(run.answer for run in each.like) for each in expected):
        gaps.append("Whether the answer says what it should: the scenario expects no answer and no facts.")
    if scenario.mcp and not scenario.state and all(each.mail is None for each in expected):
        gaps.append("What the real tools left behind: the scenario expects no end state.")
    if of_judge and not row.judge and row.decided_by != "person":
        if facts := [fact for each in expected for fact in each.facts]:
            gaps.append(f"The expected facts, which only a judge looks for: {listed(f'“{fact}”' for fact in facts)}.")
        cause = f"The judge failed: {row.judge_error.rstrip('.')}. " if row.judge_error else ""
        gaps.append(
            f"Untrue statements that the rules cannot see: this pass is not judged. {cause}"
            f"`toolsoak regrade {row.sweep_id} --judge MODEL` has a judge read it."
        )
    return gaps


def trial_document(engine: Engine, trial_id: int) -> dict[str, Any]:
    """The stored verdict and the whole transcript."""
    stored = load_trial(engine, trial_id)
    fields = ("sweep_id", "model", "scenario", "variant", "repetition", "state", "outcome", "reason")
    transcript = stored.transcript and stored.transcript.model_dump()
    return {"trial_id": trial_id, **{field: getattr(stored.row, field) for field in fields}, "transcript": transcript}
