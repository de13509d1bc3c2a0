"""Figures and findings in words, the same in the terminal, the exports and the dashboard. All of it is plain text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from toolsoak.outcome import Outcome
from toolsoak.report.names import describe_origin as describe_origin
from toolsoak.report.names import server_name as server_name
from toolsoak.report.names import short_digest as short_digest
from toolsoak.report.names import subject_name as subject_name
from toolsoak.report.names import subject_names as subject_names
from toolsoak.report.shapes import Cell, Change, Difference, ModelSummary, ProbeCurve, Survival
from toolsoak.text import listed, percent, plural, printable, whole_percent


class _Rated(Protocol):
    @property
    def rate(self) -> float | None: ...
    @property
    def rate_high(self) -> float | None: ...


class _Counted(Protocol):
    passed: int
    undecided: int
    scored: int


def span(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{whole_percent(low)}–{whole_percent(high)}%"


def rate_range(low: float | None, high: float | None) -> str:
    """A rate, which undecided trials make a range."""
    if low is None or high is None or percent(low) == percent(high):
        return percent(low)
    return f"{whole_percent(low)} to {percent(high)}"


def rate_of(measured: _Rated) -> str:
    return rate_range(measured.rate, measured.rate_high)


def passed_of(passed: int, undecided: int, scored: int) -> str:
    return f"{passed:,}{f'–{passed + undecided:,}' if undecided else ''}/{scored:,}"


def count_of(measured: _Counted) -> str:
    return passed_of(measured.passed, measured.undecided, measured.scored)


def before_and_after(difference: Difference) -> tuple[str, str]:
    return (
        passed_of(difference.a_passed, difference.a_undecided, difference.a_scored),
        passed_of(difference.b_passed, difference.b_undecided, difference.b_scored),
    )


def points(difference: float) -> str:
    """A difference of rates, in percentage points."""
    value = round(100 * difference, 0 if abs(difference) >= 0.0095 else 1)
    return f"{value:+g}" if value else "0"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.{0 if seconds >= 9.95 else 1 if seconds >= 0.995 else 2}f} s"


def at_slots(slots: int | None) -> str:
    """What follows a time that was measured on a shared server."""
    return f" at {slots} slots" if slots and slots > 1 else ""


def roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def ranked_names(models: Sequence[ModelSummary]) -> list[str]:
    """For a ranking, in which a score over only some of the scenarios must say so."""
    return [
        f"{name} ({model.scenarios} of {model.scenarios_planned} scenarios)"
        if 0 < model.scenarios < model.scenarios_planned
        else name
        for name, model in zip(subject_names(models), models, strict=True)
    ]


def list_outcomes(outcomes: Mapping[Outcome, int], most: int = 3) -> str:
    return listed((f"{count:,} {outcome}" for outcome, count in outcomes.items()), most)


def describe_pattern(cell: Cell) -> str:
    """Where a scenario has paraphrases, whether its failures go with one of them."""
    if numbers := [str(each.number) for each in cell.paraphrases if each.always_fails]:
        return f"always fails on paraphrase {listed(numbers)}"
    return "flaky" if cell.flaky and cell.paraphrases else ""


def step_name(chain: Survival | ProbeCurve, step: int) -> str:
    return f"call {step}" if step <= chain.expected_calls else "the final answer"


def describe_probes(curve: ProbeCurve) -> str:
    passed, scored = sum(step.passed for step in curve.steps), sum(step.scored for step in curve.steps)
    if not scored:
        return "No probe was scored."
    undecided = sum(step.undecided for step in curve.steps)
    right = f"{passed:,} of {plural(scored, 'probe')} right{f', {undecided:,} undecided' if undecided else ''}."
    for step in curve.steps:
        if step.probe_step and step.probe_step == curve.weakest_step:
            where = step_name(curve, step.probe_step)
            return f"{right} Weakest at {where}, with {step.passed:,} of {step.scored:,} ({step.commonest_failure})."
    return right


def describe_break(survival: Survival) -> str:
    """One sentence on where the curve drops, and on whether the context can be to blame."""
    context = ""
    if survival.context_used:
        available = f" of {survival.context_available:,}" if survival.context_available else ""
        context = f", with {survival.context_used:,}{available} tokens of context in use"
    if survival.break_step is None:
        followed = min(sum(step.rate is not None for step in survival.steps), survival.expected_calls)
        if survival.steps[-1].rate is None:
            return f"Right for {plural(followed, 'call')}, after which no trial was scored{context}."
        if undecided := sum(step.failures.get(Outcome.UNDECIDED, 0) for step in survival.steps):
            return f"No failure in {followed} calls, but {plural(undecided, 'trial')} undecided{context}."
        return f"Holds for all {followed} calls{context}."
    step = survival.steps[survival.break_step - 1]
    before = survival.steps[step.step - 2].rate if step.step > 1 else 1.0
    assert before is not None and step.rate is not None
    verb = "Breaks" if step.rate <= before / 2 else "Loses most"
    fall = f"from {percent(before)} to {percent(step.rate)} ({list_outcomes(step.failures, 2)})"
    return f"{verb} at {step_name(survival, step.step)}, {fall}{context}."


def describe_changes(changes: Iterable[Change]) -> list[str]:
    """One phrase for each. An edit that many scenarios share, as a system prompt's is, is said once."""
    phrases: dict[str, dict[str, None]] = {}
    for change in changes:
        if not change.edits:
            phrases[f"{change.what.replace('_', ' ')} {change.before} → {change.after}"] = {}
        for edit in change.edits:
            phrases.setdefault(edit, {})[f"variant {change.name}" if change.what == "variant" else f"{change.name}"] = (
                None
            )
    return [printable(f"{phrase} ({listed(names, 2)})" if names else phrase) for phrase, names in phrases.items()]


def describe_verdict(difference: Difference) -> str:
    if difference.verdict != "not_enough_trials":
        return difference.verdict
    if difference.more_trials is None and (difference.a_undecided or difference.b_undecided):
        return "hangs on undecided trials"
    if difference.more_trials is None:
        return "not enough trials: equal so far"
    return f"not enough trials: about {difference.more_trials:,} more"


def describe_shift(difference: Difference) -> str:
    """Which failures side b removed, and which it added."""
    shifts = ("removed", difference.removed), ("added", difference.added)
    return "; ".join(f"{verb} {list_outcomes(outcomes)}" for verb, outcomes in shifts if outcomes)


def describe_p(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.{3 if p_value < 0.1 else 2}f}"


def describe_smallest_drop(drop: float | None) -> str:
    return "none" if drop is None else f"{points(drop).removeprefix('+')} points"
