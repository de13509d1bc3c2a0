"""A recommendation and its candidates, from a sweep or a search."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import Literal

from pydantic import Field

from toolsoak.report.shapes import Document, Subject, SweepReport
from toolsoak.variants.variant import BASELINE

Status = Literal[
    "recommended", "qualifies", "too_few_trials", "unmeasured", "unreliable", "too_large", "no_tools", "untried"
]


class Candidate(Subject):
    """A model with one variant."""

    status: Status
    reason: str
    parameters: int | None
    size_bytes: int | None
    memory_bytes: int | None
    supports_tools: bool | None
    seconds_p50: float | None
    slots: int | None
    """How many trials shared the server while that was measured."""
    worst_scenario: str | None
    """The one with the lowest bound."""
    worst_passed: int | None
    worst_scored: int | None
    lower_bound: float | None
    """Corrected for the number of contenders."""
    repetitions_needed: int | None
    """About how many repetitions would prove it reliable, if it goes on as it has."""
    identical_repeats: list[str] = Field(default_factory=list)
    """The scenarios whose repetitions were one trial repeated, at temperature 0. The bound proves no rate in them."""


class Recommendation(Document):
    sweep_id: int
    min_reliability: float
    max_memory: int | None
    verdict: Literal["recommended", "too_few_trials", "none_qualifies"]
    summary: str
    choice: Candidate | None
    candidates: list[Candidate]
    """Each model with its best variant, smallest first."""
    contenders: int
    """How many combinations of model and variant the bounds are corrected for."""
    notes: list[str]


def rivals(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those after the choice that are not ruled out."""
    after = dropwhile(lambda each: each.status != "recommended", candidates)
    return [each for each in after if each.status in ("qualifies", "too_few_trials", "unmeasured", "untried")]


def times_compare(candidates: list[Candidate]) -> bool:
    return len({each.slots for each in candidates if each.slots}) <= 1


def scenarios_left_out(report: SweepReport, subject: Subject) -> set[str]:
    """The scenarios in which its variant changes nothing, and no baseline ran to stand in."""
    with_baseline = {cell.scenario for cell in report.cells if cell.variant == BASELINE}
    own = (each for each in report.skipped if (each.variant, each.target) == (subject.variant, subject.target))
    return {each.scenario for each in own} - with_baseline
