"""What the gate found, as data."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Literal

from pydantic import Field

from toolsoak.outcome import Outcome
from toolsoak.report.caveats import Grading
from toolsoak.report.shapes import Change, Difference, Document, Subject
from toolsoak.store.results import CellRow
from toolsoak.store.sweeps import Sweep

Reference = Literal["baseline", "history", "accepted"]
"""What a sweep can be held to: a named sweep, the latest nights, or the accepted level."""
Kind = Literal["scored", "missing", "floor", "never_passes", "undecided", Reference]
State = Literal["missed", "broken", "worse", "running", "good"]
ProblemKind = Literal["missed_runs", "too_old", "failed_start", "stalled", "too_small", "obstacle"]


@dataclass(frozen=True)
class MissedRuns:
    kind: ClassVar[ProblemKind] = "missed_runs"
    schedule: str
    count: int
    dues: list[datetime]
    """Those that are known."""
    worker_is_back: bool = False


@dataclass(frozen=True)
class TooOld:
    kind: ClassVar[ProblemKind] = "too_old"
    age: timedelta
    max_age: timedelta


@dataclass(frozen=True)
class FailedStart:
    kind: ClassVar[ProblemKind] = "failed_start"
    error: str


@dataclass(frozen=True)
class Blocked:
    kind: ClassVar[ProblemKind] = "stalled"
    reason: str


@dataclass(frozen=True)
class FollowsExpired:
    """It has not finished, and the night before it never did."""

    kind: ClassVar[ProblemKind] = "stalled"
    sweep_id: int
    not_run: int


@dataclass(frozen=True)
class TooSmall:
    kind: ClassVar[ProblemKind] = "too_small"
    repetitions: int
    usual: int


@dataclass(frozen=True)
class OutOfTime:
    kind: ClassVar[ProblemKind] = "obstacle"
    obstacle: str | None
    late_by: timedelta | None


SweepProblem = MissedRuns | TooOld | FailedStart | Blocked | FollowsExpired | TooSmall | OutOfTime
"""What is wrong with a sweep as a whole."""


class TrialCounts(Document):
    planned: int
    scored: int
    """A pass that the judge has yet to read is not among them, in a check of what was scored."""
    passed: int
    undecided: int
    unjudged: int = 0
    not_run: int = 0
    pending: int = 0
    outcomes: dict[Outcome, int]
    """Those that count against the check, commonest first."""


class Check(Subject):
    """With a `message`, this is an item of `checks` in `gate --format json`, so its fields only grow."""

    kind: Kind
    scenario: str | None
    """Null for a model across its scenarios."""
    failed: bool
    counts: TrialCounts | None = None
    last_seen_in: int | None = None
    """The latest sweep that had a missing cell."""
    difference: Difference | None = None
    """The sweep (b) against its reference (a). The p-values are one-sided."""
    smallest_drop: float | None = None
    """The least that the rate would have had to fall to fail this check. Null if no fall would have."""
    changes: list[Change] = Field(default_factory=list)
    example_trial: int | None = None
    example_reason: str | None = None
    may_yet_pass: bool = False
    """It failed only for trials that are still to be run or judged."""
    unscorable: bool = False
    """It failed though every trial ran without an error, as when the model has no tool support."""


@dataclass(frozen=True)
class Limits:
    """What the gate could not test, or not against its like. None of it fails a check."""

    untested: dict[Reference, list[CellRow]]
    stopped_by: str
    other_variants: list[CellRow]
    """Earlier cells whose variant had another definition."""
    other_judges: list[int]
    """Earlier sweeps that had another judge."""
    other_graders: bool
    calls_only: list[str]
    grading: Grading | None


@dataclass(frozen=True)
class GateResult:
    sweep: Sweep
    states: list[State]
    """All that apply, the gravest first. `good` stands alone."""
    floor: float | None
    min_scored: float
    baseline_sweep_id: int | None
    history_sweep_ids: list[int]
    accepted_sweep_ids: list[int]
    problems: list[SweepProblem]
    checks: list[Check]
    limits: Limits
    has_errors: bool
    """`resume --retry-errors` would have something to do."""
    drop_can_be_accepted: bool
    """A history of a given length takes no notice of an accepted drop."""

    @property
    def passed(self) -> bool:
        return self.states == ["good"]
