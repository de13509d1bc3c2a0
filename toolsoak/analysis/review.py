"""One stored trial, with what today's grader makes of it."""

from typing import Any

from sqlalchemy import Engine

from toolsoak.checks.grade import grade
from toolsoak.outcome import Verdict
from toolsoak.store.transcripts import StoredTrial, load_trial


def review_trial(engine: Engine, trial_id: int) -> tuple[StoredTrial, Verdict | None]:
    """There is no verdict without a transcript."""
    stored = load_trial(engine, trial_id)
    return stored, grade(stored.scenario, stored.transcript) if stored.transcript else None


def trial_document(engine: Engine, trial_id: int) -> dict[str, Any]:
    """The stored verdict and the whole transcript."""
    stored = load_trial(engine, trial_id)
    fields = ("sweep_id", "model", "scenario", "variant", "repetition", "state", "outcome", "reason")
    transcript = stored.transcript and stored.transcript.model_dump()
    return {"trial_id": trial_id, **{field: getattr(stored.row, field) for field in fields}, "transcript": transcript}
