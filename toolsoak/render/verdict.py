"""A sweep's verdict in the words that its page, its Markdown and the terminal share."""

from dataclasses import dataclass
from typing import Literal

from toolsoak.choose.findings import SweepFindings
from toolsoak.choose.recommendation import Candidate, Recommendation, Status
from toolsoak.choose.search import SearchReport
from toolsoak.render.notes import notes_on
from toolsoak.render.wording import ranked_names
from toolsoak.report.names import subject_name, subject_names
from toolsoak.report.shapes import SweepReport
from toolsoak.text import percent

Tone = Literal["good", "warn", "bad", "soft"]

_LABELS: dict[Status, tuple[str, Tone]] = {
    "recommended": ("use this", "good"),
    "qualifies": ("in", "good"),
    "too_few_trials": ("unproven", "warn"),
    "unmeasured": ("unproven", "warn"),
    "untried": ("not tried", "soft"),
}
_SEARCH_STATES = {
    "searching": "Searching.",
    "out_of_budget": "The budget ran out before a proof.",
    "stopped": "The search was stopped before a proof.",
    "done": "No model is proven.",
}


@dataclass(frozen=True)
class Ruling:
    """Why one model is in or out."""

    name: str
    label: str
    tone: Tone
    candidate: Candidate


@dataclass(frozen=True)
class SweepVerdict:
    found: Recommendation
    headline: str
    lead: str
    """Who is ahead, while nothing is proven."""
    rulings: list[Ruling]
    notes: list[str]
    """Those that the report does not have."""

    @property
    def search(self) -> SearchReport | None:
        return self.found if isinstance(self.found, SearchReport) else None


def verdict_of(findings: SweepFindings) -> SweepVerdict | None:
    if not (found := findings.verdict):
        return None
    said = notes_on(findings.report)
    notes = [note for note in found.notes if note not in said]
    return SweepVerdict(found, *_headline(found, findings.report), rulings(found), notes)


def rulings(found: Recommendation) -> list[Ruling]:
    named = zip(subject_names(found.candidates), found.candidates, strict=True)
    return [Ruling(name, *_label(each), each) for name, each in named]


def _label(candidate: Candidate) -> tuple[str, Tone]:
    if candidate.identical_repeats and candidate.status in ("recommended", "qualifies"):
        return "passed identical repetitions", "warn"
    return _LABELS.get(candidate.status, ("out", "bad"))


def _headline(found: Recommendation, report: SweepReport) -> tuple[str, str]:
    if found.choice and found.choice.identical_repeats:
        return f"{subject_name(found.choice)} passed, but its repetitions were identical.", ""
    if found.choice:
        return f"You can trust {subject_name(found.choice)}.", ""
    if isinstance(found, SearchReport):
        return _SEARCH_STATES[found.state], f"{subject_name(found.leader)} leads." if found.leader else ""
    headline = "No model holds up everywhere." if found.verdict == "none_qualifies" else "No model is proven yet."
    best = report.models[0].rate
    leads = "leads with" if sum(each.rate == best for each in report.models) == 1 else "shares the lead, at"
    return headline, f"{ranked_names(report.models)[0]} {leads} {percent(best)}." if best else ""
