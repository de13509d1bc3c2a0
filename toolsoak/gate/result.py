"""A gate's judgement as data. These are the fields of `gate --format json`, so they only grow."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from toolsoak.report.shapes import Change, Difference, Document, Subject

Kind = Literal["scored", "missing", "floor", "baseline", "history"]
State = Literal["missed", "broken", "worse", "running", "good"]


class Problem(Document):
    """What is wrong with a sweep as a whole."""

    kind: Literal["missed_runs", "too_old", "failed_start", "stalled", "too_small", "obstacle"]
    message: str


class GateCheck(Subject):
    kind: Kind
    scenario: str | None
    """Null for a model across its scenarios."""
    failed: bool
    message: str
    difference: Difference | None = None
    """The sweep (b) against the baseline or its history (a). The p-values are one-sided."""
    smallest_drop: float | None = None
    """The least that the rate would have had to fall to fail this check. Null if no fall would have."""
    changes: list[Change] = Field(default_factory=list)
    example_trial: int | None = None
    example_reason: str | None = None
    may_yet_pass: bool = False
    """It failed only for trials that are still to be run or judged."""
    unscorable: bool = False
    """It failed though every trial ran without an error, as when the model has no tool support."""


class GateResult(Document):
    sweep_id: int
    sweep_name: str | None
    created_at: datetime
    passed: bool
    states: list[State]
    """All that apply, the gravest first. `good` stands alone, and means that it passed."""
    summary: str
    floor: float | None
    min_scored: float
    baseline_sweep_id: int | None
    history_sweep_ids: list[int]
    problems: list[Problem]
    checks: list[GateCheck]
    next_steps: list[str]
    notes: list[str]
