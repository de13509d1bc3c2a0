"""A sweep's verdict as its page, its Markdown and the terminal show it."""

from dataclasses import dataclass
from typing import Literal

from toolsoak.choose.findings import SweepFindings
from toolsoak.choose.verdict import Status, SweepVerdict
from toolsoak.render.notes import notes_on
from toolsoak.render.recommendation import (
    Candidate,
    Recommendation,
    SearchReport,
    advice_in_words,
    commands_for_choice,
    describe,
)
from toolsoak.render.wording import rate_range
from toolsoak.report.names import subject_name, subject_names

Tone = Literal["good", "warn", "bad", "soft"]

LABELS: dict[Status, tuple[str, Tone]] = {
    "recommended": ("recommended", "good"),
    "qualifies": ("qualifies", "good"),
    "undecided": ("undecided", "warn"),
    "too_few_trials": ("unproven", "warn"),
    "unmeasured": ("unmeasured", "warn"),
    "unreliable": ("unreliable", "bad"),
    "harmful": ("harmful", "bad"),
    "too_large": ("too large", "soft"),
    "no_tools": ("no tools", "soft"),
    "untried": ("not tried", "soft"),
}
"""The one word for each status, wherever it is shown."""
_SEARCH_STATES = {
    "searching": "Searching.",
    "out_of_budget": "The budget ran out before a proof.",
    "stopped": "The search was stopped before a proof.",
}


@dataclass(frozen=True)
class Row:
    """Why one model is in or out."""

    name: str
    label: str
    tone: Tone
    candidate: Candidate


@dataclass(frozen=True)
class ShownVerdict:
    found: Recommendation
    headline: str
    lead: str
    """Who is ahead, while nothing is proven."""
    notes: list[str]
    """Those that the report does not have."""

    @property
    def search(self) -> SearchReport | None:
        return self.found if isinstance(self.found, SearchReport) else None

    @property
    def rulings(self) -> list[Row]:
        return rows_of(self.found)

    @property
    def further_steps(self) -> list[str]:
        return further_steps(self.found)


def verdict_of(findings: SweepFindings) -> ShownVerdict | None:
    if not (verdict := findings.verdict):
        return None
    found, said = describe(verdict, findings), notes_on(findings.report)
    return ShownVerdict(found, _headline(verdict, found), _lead(verdict), [n for n in found.notes if n not in said])


def rows_of(found: Recommendation) -> list[Row]:
    named = zip(subject_names(found.candidates), found.candidates, strict=True)
    return [Row(name, *LABELS[each.status], each) for name, each in named]


def further_steps(found: Recommendation) -> list[str]:
    """Those after the one in the summary, and how to take the choice away."""
    return [*map(advice_in_words, [*found.next_steps[1:], *commands_for_choice(found)])]


def _headline(verdict: SweepVerdict, found: Recommendation) -> str:
    if found.choice:
        return f"You can trust {subject_name(found.choice)} at {100 * found.min_reliability:.10g}%."
    if verdict.search and verdict.search.had_another_rule and verdict.search.state == "stopped":
        return "This search needs to be resumed."
    if verdict.search and verdict.search.state != "done":
        return _SEARCH_STATES[verdict.search.state]
    if repeated := next((each for each in verdict.best if each.cause == "identical"), None):
        return f"{subject_name(repeated.subject)} passed, but its repetitions were identical."
    if any(each.status == "undecided" for each in verdict.rulings):
        return "The verdict needs your answers."
    if found.verdict == "none_qualifies":
        return "No model is reliable enough." if found.overall else "No model holds up everywhere."
    return "No model is proven yet."


def _lead(verdict: SweepVerdict) -> str:
    """A rate that leaves out many trials, or whole scenarios, leads nothing."""
    if verdict.choice:
        return ""
    if verdict.search:
        leader = None if verdict.search.had_another_rule else verdict.search.leader
        return f"{subject_name(leader.subject)} leads." if leader else ""
    rated = [each for each in verdict.rulings if each.rate and each.cause == "rate"]
    if not rated:
        return ""
    best = max(rated, key=lambda each: each.rate or 0)
    leads = "leads with" if sum(each.rate == best.rate for each in rated) == 1 else "shares the lead, at"
    name = subject_names([each.subject for each in rated])[rated.index(best)]
    return f"{name} {leads} {rate_range(best.rate, best.rate_high)}."
