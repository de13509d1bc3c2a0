"""A search's candidates as `recommend` shows them, each with the reason why it is in or out."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from toolsoak.choose.recommendation import Candidate, Status
from toolsoak.outcome import ERRORS, Outcome
from toolsoak.report.shapes import ModelSummary, Subject
from toolsoak.search.course import Stored
from toolsoak.search.goal import Entrant, Goal, Search
from toolsoak.search.results import Series
from toolsoak.search.standing import Standing, assess, proven_rate
from toolsoak.text import plural, printable, size

_STATUS: dict[str, Status] = {
    "proven": "qualifies",
    "open": "too_few_trials",
    "capped": "too_few_trials",
    "dropped": "unreliable",
    "too_large": "too_large",
    "no_tools": "no_tools",
}
_UNKNOWN: dict[str, Any] = {name: None for name, field in Candidate.model_fields.items() if field.is_required()}
_BY_ITS_RATE = ("proven", "open", "capped", "dropped", "unscored")


class Tried(Candidate):
    """A model with one variant, as the search tried it."""

    passed: int
    scored: int
    alpha: float
    """Its share of the 5%."""


def passed_over(search: Search, entrant: Entrant, stored: Stored, reason: str) -> Candidate:
    """A model after the leader. It has results if an earlier one came back, as when its errors were retried."""
    own = [pair for pair in stored.items() if (pair[0].model, pair[0].target) == (entrant.model, entrant.target)]
    if own:
        standing = assess(search.goal, *max(own, key=lambda pair: pair[1].passed), 0, 0)
        shown = tried(search.goal, search.goal, standing, search.scenarios, None)
        shown.lower_bound = None  # it has no share of the error now
        if standing.state not in ("open", "proven"):
            return shown
        if shown.scored > 1:  # one trial only asked for its size
            return shown.model_copy(update={"status": "too_few_trials", "reason": f"{shown.reason}; then set aside"})
    known = entrant.model_dump(exclude={"variants"}) | {"variant": entrant.variants[0]}
    return Candidate(**_UNKNOWN | known | {"status": "untried", "reason": reason})


def tried(goal: Goal, asked: Goal, standing: Standing, scenarios: Sequence[str], summary: ModelSummary | None) -> Tried:
    """`goal` is the search's, and `asked` the reader's: `recommend` may give another reliability or memory."""
    results, bound = standing.results, proven_rate(goal, standing)
    status, reason = _STATUS.get(standing.state, "unmeasured"), _reason(goal, standing, scenarios)
    needs = results.met and (results.met.memory_bytes or results.met.size_bytes)
    if standing.state in _BY_ITS_RATE:
        if asked.max_memory and results.met and not 0 < (needs or 0) <= asked.max_memory:
            status, reason = "too_large" if needs else "unmeasured", _why_not_in_memory(needs, asked.max_memory)
        elif asked.reliability != goal.reliability:
            if bound >= asked.reliability:
                status, reason = "qualifies", _score(standing, scenarios)
            elif status == "qualifies" or (status == "unreliable" and asked.reliability < goal.reliability):
                status, reason = "too_few_trials", f"{_score(standing, scenarios)}, when the search left it"
    fields: dict[str, Any] = _UNKNOWN | standing.candidate._asdict()
    if summary:
        fields |= summary.model_dump(include={*Subject.model_fields, "seconds_p50", "slots", "identical_repeats"})
    if results.met:
        fields |= {name: value for name, value in results.met._asdict().items() if name in fields}
    if results.scored:
        name, worst = _weakest(standing, scenarios)
        fields |= {"worst_scenario": name, "worst_passed": worst.passed, "worst_scored": worst.passed + worst.failed}
        fields |= {"lower_bound": bound, "supports_tools": True}
    fields |= {"supports_tools": False} if status == "no_tools" else {}
    fields |= {"status": status, "reason": printable(reason)}
    return Tried(**fields, passed=results.passed, scored=results.scored, alpha=standing.alpha)


def _reason(goal: Goal, standing: Standing, scenarios: Sequence[str]) -> str:
    met = standing.results.met
    match standing.state:
        case "no_tools":
            return "the model or its server does not support tools"
        case "too_large" | "no_size":
            return _why_not_in_memory(met and (met.memory_bytes or met.size_bytes), goal.max_memory)
        case "mixed":
            return "its trials met different weights, servers or judges; search again with one of each"
        case "unscored":
            return _why_unscored(standing, scenarios)
        case "capped":
            return f"{_score(standing, scenarios)}; a proof needs -n {max(standing.wanted)} or more"
    return _score(standing, scenarios) if standing.results.scored else "no trial scored yet"


def _why_not_in_memory(needs: int | None, limit: int | None) -> str:
    if needs:
        return f"needs {size(needs)}, over the limit of {size(limit)}"
    return "its server does not tell its size; leave out --max-memory to consider it"


def _why_unscored(standing: Standing, scenarios: Sequence[str]) -> str:
    pairs = zip(scenarios, standing.results.series, strict=True)
    causes = Counter((name, miss.outcome) for name, series in pairs for miss in series.misses if not miss.scored)
    name, cause = causes.most_common(1)[0][0]
    remedy = "; raise --context" if cause is Outcome.CONTEXT_OVERFLOW else ""
    if cause is None or cause in ERRORS:
        remedy = "; `toolsoak resume --retry-errors` tries them again"
    return f"{plural(causes.total(), 'trial')} unscored ({cause or 'the judge failed'} in {name}){remedy}"


def _score(standing: Standing, scenarios: Sequence[str]) -> str:
    results, (name, worst) = standing.results, _weakest(standing, scenarios)
    text = f"passed {results.passed:,}/{results.scored:,}"
    if not worst.failed:
        return text
    there = (
        "" if worst.passed + worst.failed == results.scored else f", and {worst.passed}/{worst.passed + worst.failed}"
    )
    commonest = Counter(miss.outcome for miss in worst.misses if miss.scored).most_common(1)[0][0]
    return f"{text}{there} in {name} ({commonest})"


def _weakest(standing: Standing, scenarios: Sequence[str]) -> tuple[str, Series]:
    def rank(pair: tuple[str, Series]) -> tuple[bool, bool, float]:
        passed, failed = pair[1].passed, pair[1].failed
        return not passed + failed, not failed, (passed + 1) / (passed + failed + 2)

    return min(zip(scenarios, standing.results.series, strict=True), key=rank)
