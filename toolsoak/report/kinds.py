"""Results by kind of task: a model's rate in each tag, and its failures in groups."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from toolsoak.outcome import Outcome
from toolsoak.report.samples import Sample, count_failures, is_failure
from toolsoak.report.scores import Count, Design, score
from toolsoak.report.shapes import Cell, FailureGroup, Tag, TagRate
from toolsoak.stats.distributions import ALPHA
from toolsoak.store.results import CellRow

UNTAGGED = "untagged"
_MOST_GROUPS = 5
_BROAD_SHARE = 0.8


@lru_cache(maxsize=4096)
def split_tags(text: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.split(","))) if text else ()


def tags_of(rows: Iterable[CellRow]) -> list[Tag]:
    """Empty, unless some scenario has one."""
    scenarios = {row.scenario: row for row in rows}.values()
    if not any(row.tags for row in scenarios):
        return []
    total, weights = sum(row.weight for row in scenarios), defaultdict(list)
    for row in scenarios:
        for tag in split_tags(row.tags) or [UNTAGGED]:
            weights[tag].append(row.weight)
    first = {next(iter(split_tags(row.tags)), UNTAGGED) for row in scenarios}
    tags = (
        Tag(name=tag, broad=tag in first, scenarios=len(own), share=sum(own) / total) for tag, own in weights.items()
    )
    return sorted(tags, key=lambda tag: (not tag.broad, -tag.share))


def rates_by_tag(cells: Sequence[Cell], tags: Sequence[Tag], design: Design) -> list[TagRate]:
    """Of one subject's cells."""
    by_tag = defaultdict(list)
    for cell in cells if tags else ():
        counts = cell, Count(cell.passed, cell.undecided, cell.scored, cell.weight), _evidence(cell)
        for tag in cell.tags or [UNTAGGED]:
            by_tag[tag].append(counts)
    return [
        _tag_rate(tag.name, by_tag[tag.name], design, _alpha(tag, tags, design), planned=tag.scenarios) for tag in tags
    ]


def _alpha(tag: Tag, tags: Sequence[Tag], design: Design) -> float:
    """The tags share the 5%, and the few broad ones get most of it."""
    alike = sum(each.broad == tag.broad for each in tags)
    share = 1 if alike == len(tags) else _BROAD_SHARE if tag.broad else 1 - _BROAD_SHARE
    # Only one end of an interval can be on the wrong side of a goal. A confidence sequence has no tail to spare.
    return ALPHA * share / alike * (2 if design.decide is None else 1)


def _tag_rate(
    tag: str, counts: list[tuple[Cell, Count, Count]], design: Design, alpha: float, *, planned: int
) -> TagRate:
    cells, seen = [cell for cell, _, _ in counts], [count for _, count, _ in counts if count.scored]
    rate, rate_high = score(seen, Design(drawn=design.drawn))[:2] if seen else (None, None)
    evidence = [count for cell, _, count in counts if cell.trials]
    low, high = score(evidence, design, alpha, exact=True)[2:] if evidence else (0.0, 1.0)
    if not design.drawn and len(evidence) < planned:  # a scenario with no trial could go either way
        known = sum(count.weight for count in evidence) / (sum(cell.weight for cell in cells) or 1)
        known *= len(cells) / planned
        low, high = known * low, known * high + 1 - known
    failures: Counter[Outcome] = Counter()
    for cell in cells:
        if cell.commonest_failure:
            failures.update({outcome: count for outcome, count in cell.outcomes.items() if is_failure(outcome)})
            failures += Counter({Outcome.CONTEXT_OVERFLOW: cell.scored_overflows})
    return TagRate(
        tag=tag,
        scenarios=len(seen),
        scored=sum(count.scored for count in seen),
        passed=sum(count.passed for count in seen),
        undecided=sum(count.undecided for count in seen),
        rate=rate,
        rate_high=rate_high,
        low=low,
        high=high,
        commonest_failure=max(failures, key=failures.__getitem__, default=None),
    )


def _evidence(cell: Cell) -> Count:
    """What is not known to have passed or failed counts as undecided, and one trial repeated counts once."""
    passed, unknown = cell.passed - cell.unjudged, cell.undecided + cell.unjudged + cell.unscored
    if cell.identical:
        return Count(int(passed == cell.trials), int(passed + unknown > 0 and passed < cell.trials), 1, cell.weight)
    return Count(passed, unknown, cell.trials, cell.weight)


def failure_groups(samples: Sequence[Sample], design: Design) -> list[FailureGroup]:
    """Of one subject's samples. A scenario's first tag is its broadest, as `import` writes them."""
    scored = [sample for sample in samples if sample.scored]
    weights = [len(sample.scored) if design.drawn else sample.cell.weight for sample in scored]
    total = sum(weights)
    groups: dict[tuple[str, str | None], list[tuple[float, int, Sample]]] = defaultdict(list)
    for sample, weight in zip(scored, weights, strict=True):
        tag = next(iter(split_tags(sample.cell.tags)), None)
        for outcome, count in count_failures(sample.scored).items():
            groups[outcome, tag].append((weight / total * count / len(sample.scored), count, sample))
    found = [
        FailureGroup(
            outcome=Outcome(outcome),
            tag=tag,
            trials=sum(count for _, count, _ in parts),
            scenarios=len(parts),
            share=sum(share for share, _, _ in parts),
            example_trial=next(t.id for t in max(parts, key=lambda part: part[0])[2].trials if t.outcome == outcome),
        )
        for (outcome, tag), parts in groups.items()
    ]
    return sorted(found, key=lambda group: -group.share)[:_MOST_GROUPS]
