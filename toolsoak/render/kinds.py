"""Which kinds of task each model is safe for, and how it fails, as the terminal, the page and Markdown show it."""

from dataclasses import dataclass

from toolsoak.choose.findings import SweepFindings
from toolsoak.render.wording import count_of, ranked_names, rate_of
from toolsoak.report.shapes import FailureGroup, ModelSummary, Standing, Subject, Tag, TagRate
from toolsoak.store.browse import Result
from toolsoak.text import excerpt, listed, plural, printable

STANDINGS: dict[Standing, str] = {"safe": "Safe for", "unsafe": "Not for", "unknown": "Not known yet"}
FIRST_TAGS = 12
"""The rest are folded away."""
_FAILURES_EACH = 3


@dataclass(frozen=True)
class ModelKinds:
    name: str
    summary: ModelSummary
    chosen: bool
    tags: dict[Standing, list[TagRate]]
    """Only the standings that it has. A narrow tag is left out while it cannot tell."""
    failures: list[tuple[FailureGroup, Result]]


@dataclass(frozen=True)
class Kinds:
    goal: float
    tags: list[Tag]
    """Empty unless there are two to tell apart."""
    models: list[ModelKinds]
    """Each under its best variant. The chosen one comes first, then the most reliable."""

    @property
    def rule(self) -> str:
        goal = f"{100 * self.goal:g}%"
        return (
            f"Safe means shown to pass at least {goal} of these tests, and “not for” shown to pass fewer. "
            "The rest need more trials, or your answers."
        )


def kinds_of(findings: SweepFindings) -> Kinds:
    report, verdict = findings.report, findings.verdict
    goal, choice = (verdict.goal.reliability, verdict.choice) if verdict else (findings.goal.reliability, None)

    def is_chosen(model: ModelSummary) -> bool:
        return choice is not None and all(
            getattr(model, key) == getattr(choice.subject, key) for key in Subject.model_fields
        )

    best: dict[tuple[str, str | None], tuple[str, ModelSummary]] = {}
    named = zip(ranked_names(report.models), report.models, strict=True)
    for name, model in sorted(named, key=lambda each: not is_chosen(each[1])):
        if model.scored:
            best.setdefault((model.model, model.target), (name, model))
    groups = {name: model.failures[:_FAILURES_EACH] for name, model in best.values()}
    examples = findings.examples([group.example_trial for own in groups.values() for group in own])
    models = [
        ModelKinds(
            name,
            model,
            is_chosen(model),
            _by_standing(model, report.tags, goal),
            [(group, examples[group.example_trial]) for group in groups[name] if group.example_trial in examples],
        )
        for name, model in best.values()
    ]
    return Kinds(goal, report.tags if len(report.tags) > 1 and models else [], models)


def _by_standing(model: ModelSummary, tags: list[Tag], goal: float) -> dict[Standing, list[TagRate]]:
    tried = [
        rate
        for tag, rate in zip(tags, model.by_tag, strict=True)
        if rate.scored and (tag.broad or rate.standing(goal) != "unknown")
    ]
    found = {standing: [rate for rate in tried if rate.standing(goal) == standing] for standing in STANDINGS}
    return {standing: rates for standing, rates in found.items() if rates}


def figure(standing: Standing, rate: TagRate) -> str:
    """Where it cannot tell, the counts show why."""
    return count_of(rate) if standing == "unknown" else rate_of(rate)


def describe_standings(model: ModelKinds) -> str:
    def tag(standing: Standing, rate: TagRate) -> str:
        return rate.tag if standing == "safe" else f"{rate.tag} ({figure(standing, rate)})"

    parts = (
        f"{STANDINGS[standing]}{':' * (standing == 'unknown')} {listed((tag(standing, rate) for rate in rates), 6)}."
        for standing, rates in model.tags.items()
    )
    return printable(" ".join(parts))


def describe_extent(group: FailureGroup) -> str:
    points = round(100 * group.share, 0 if group.share >= 0.0095 else 1)
    cost = f"{points:g} point{'s' * (points != 1)}" if points else "under 0.1 points"
    return f"{plural(group.trials, 'trial')} in {plural(group.scenarios, 'scenario')}, costing {cost}"


def describe_example(example: Result) -> str:
    asked = f"“{excerpt(example.prompt, 100)}” " if example.prompt else ""
    return asked + excerpt(example.reason, 200)
