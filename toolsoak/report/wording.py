"""Figures and findings in words, the same in the terminal, the exports and the dashboard. All of it is plain text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from toolsoak.outcome import Outcome
from toolsoak.report.shapes import Cell, Change, Difference, ModelSummary, ProbeCurve, Subject, Survival
from toolsoak.text import listed, percent, plural, printable, whole_percent
from toolsoak.variants.variant import BASELINE


class _Served(Protocol):
    @property
    def backend(self) -> str | None: ...
    @property
    def server_version(self) -> str | None: ...


class _Named(Protocol):
    model: str
    variant: str
    target: str | None


def span(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{whole_percent(low)}–{whole_percent(high)}%"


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


def short_digest(digest: str | None) -> str:
    return printable(digest.removeprefix("sha256:")[:12]) if digest else "unknown"


def server_name(served: _Served) -> str:
    return printable(" ".join(filter(None, (served.backend, served.server_version)))) or "unknown server"


def describe_origin(subject: Subject) -> str:
    """What answered, as far as the server told."""
    if subject.backend is None:
        return ""
    served = subject.served_model if subject.served_model != subject.model else None
    digest = subject.model_digest and short_digest(subject.model_digest)
    return printable(", ".join(filter(None, (server_name(subject), subject.quantization, digest, served))))


def subject_name(subject: _Named, *, variant: bool = True) -> str:
    with_variant = f" with {subject.variant}" if variant and subject.variant != BASELINE else ""
    return printable(f"{subject.model}{with_variant}{f' on {subject.target}' if subject.target else ''}")


def subject_names(subjects: Sequence[Subject], *, variant: bool = True) -> list[str]:
    """A name for each, which adds the digest or the server only where nothing else tells two of them apart."""
    names = [subject_name(subject, variant=variant) for subject in subjects]
    digests, origins = defaultdict(set), defaultdict(set)
    for name, subject in zip(names, subjects, strict=True):
        digests[name].add(subject.model_digest)
        origins[name].add((subject.model_digest, describe_origin(subject)))

    def distinct(name: str, subject: Subject) -> str:
        if len(origins[name]) == 1:
            return name
        by_digest = subject.model_digest and len(digests[name]) == len(origins[name])
        return f"{name} ({short_digest(subject.model_digest) if by_digest else describe_origin(subject) or 'unknown'})"

    return list(map(distinct, names, subjects))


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
    right = f"{passed:,} of {plural(scored, 'probe')} right."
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
