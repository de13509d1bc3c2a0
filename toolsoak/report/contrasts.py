"""Two sets of samples, matched scenario by scenario and tested. Variant effects, `compare` and `gate` share this."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

from toolsoak.outcome import Outcome
from toolsoak.report.changes import (
    Conditions,
    grader_changes,
    judge_changes,
    origin_changes,
    scenario_changes,
    settings_changes,
    variant_changes,
)
from toolsoak.report.samples import Sample
from toolsoak.report.shapes import Change, Conclusion, Contrast, Difference
from toolsoak.stats import differences
from toolsoak.stats.corrections import Corrected, correct
from toolsoak.stats.differences import Counts
from toolsoak.stats.distributions import ALPHA
from toolsoak.store.results import TrialRow


@dataclass
class Pair:
    """One scenario on both sides. Side a may be several sweeps' samples, oldest first."""

    a: list[Sample]
    b: Sample

    @cached_property
    def sides(self) -> tuple[dict[int, TrialRow], dict[int, TrialRow]]:
        """By seed: a seed that was run again is no new evidence, so only its latest trial counts."""
        return {t.seed: t for sample in self.a for t in sample.scored}, {t.seed: t for t in self.b.scored}

    @cached_property
    def counts(self) -> Counts:
        centre = next((sample.decide for sample in (self.b, *self.a) if sample.decide is not None), None)
        a, b = ({seed: trial.passed for seed, trial in side.items()} for side in self.sides)
        return Counts.of(a, b, centre)

    @cached_property
    def failure_shift(self) -> dict[str, float]:
        """How many more of each failure b had than a would have had in as many trials."""
        a, b = self.sides
        if self.counts.discordant is not None:
            a, b = ({seed: side[seed] for seed in a if seed in b} for side in (a, b))
        before, after = (Counter(t.outcome for t in side.values() if not t.passed) for side in (a, b))
        return {name: after[name] - before[name] * len(b) / len(a) for name in before | after}


@dataclass
class Test:
    pairs: list[Pair]
    p_value: float
    corrected: Corrected

    @property
    def strata(self) -> tuple[Counts, ...]:
        return tuple(pair.counts for pair in self.pairs)

    @property
    def verdict(self) -> Conclusion:
        if self.corrected.p_adjusted <= ALPHA and (gap := differences.difference(self.strata)):
            return "better" if gap > 0 else "worse"
        return "not_enough_trials"


def match(a: Iterable[Sample], b: Iterable[Sample], key: Callable[[Sample], Hashable]) -> list[list[Pair]]:
    """Pair the samples that agree in scenario and `key`, in one group for each two subjects.

    A sample is set against the one of its own origin if there is one, and otherwise against each in turn.
    """
    others = defaultdict(list)
    for sample in a:
        if sample.scored:
            others[key(sample), sample.cell.scenario].append(sample)
    groups = defaultdict(list)
    for sample in b:
        candidates = others[key(sample), sample.cell.scenario] if sample.scored else []
        for other in [other for other in candidates if other.origin == sample.origin] or candidates:
            groups[other.subject_key, sample.subject_key].append(Pair([other], sample))
    return list(groups.values())


def run_tests(
    groups: Sequence[list[Pair]], p_value: Callable[[Sequence[Counts]], float]
) -> list[tuple[Test | None, list[Test]]]:
    """For each group, its test across scenarios (if it has several and none was stopped) and those of its cells."""
    across = [len(group) > 1 and all(pair.counts.centre is None for pair in group) for group in groups]
    families = (
        [group for group, tested in zip(groups, across, strict=True) if tested],
        [[pair] for group in groups for pair in group],
    )
    p_values = [[p_value(tuple(pair.counts for pair in pairs)) for pairs in family] for family in families]
    overall, cells = (map(Test, *family) for family in zip(families, p_values, correct(*p_values), strict=True))
    return [
        (next(overall) if tested else None, [next(cells) for _ in group])
        for group, tested in zip(groups, across, strict=True)
    ]


def contrasts(groups: Sequence[list[Pair]], conditions: Conditions | None = None) -> list[Contrast]:
    found = []
    for group, (overall, tests) in zip(groups, run_tests(groups, differences.p_different), strict=True):
        cells = [difference_of(test, test.pairs[0].b.cell.scenario) for test in tests]
        only = cells[0].model_copy(update={"scenario": None}) if len(cells) == 1 else None
        found.append(
            Contrast(
                a=group[0].a[-1].subject,
                b=group[0].b.subject,
                overall=difference_of(overall, None) if overall else only,
                cells=cells,
                changes=changes_of(group, conditions or Conditions()),
            )
        )
    return found


def difference_of(test: Test, scenario: str | None) -> Difference:
    strata, verdict = test.strata, test.verdict
    gap, (low, high) = differences.difference(strata), differences.difference_interval(strata)
    shift: dict[str, float] = defaultdict(float)
    for pair in test.pairs:
        for name, change in pair.failure_shift.items():
            shift[name] += change
    by_size = sorted(((Outcome(name), round(change)) for name, change in shift.items()), key=lambda x: -abs(x[1]))
    return Difference(
        scenario=scenario,
        a_passed=sum(counts.a_passed for counts in strata),
        a_scored=sum(counts.a_scored for counts in strata),
        b_passed=sum(counts.b_passed for counts in strata),
        b_scored=sum(counts.b_scored for counts in strata),
        difference=gap,
        low=low,
        high=high,
        test=differences.method(strata),
        p_value=test.p_value,
        p_adjusted=test.corrected.p_adjusted,
        verdict=verdict,
        more_trials=_more_trials(strata, test.corrected.alpha) if verdict == "not_enough_trials" else None,
        removed={outcome: -change for outcome, change in by_size if change < 0},
        added={outcome: change for outcome, change in by_size if change > 0},
    )


def _more_trials(strata: Sequence[Counts], alpha: float) -> int | None:
    needed = differences.trials_needed(strata, alpha)
    if needed is None:
        return None
    have = sum(min(counts.a_scored, counts.b_scored) for counts in strata)
    return ceil(max(needed - have, have / 4) / len(strata))  # what we have was not enough, whatever the formula says


def changes_of(pairs: Sequence[Pair], conditions: Conditions) -> list[Change]:
    """What differs between the sides, beyond the model, the variant and the target that they are named for."""
    found: dict[tuple[str, str, str], Change] = {}
    for pair in pairs:
        seen = [_circumstances(pair.b, conditions)]
        for earlier in pair.a:
            if (met := _circumstances(earlier, conditions)) in seen:  # most nights are like another
                continue
            seen.append(met)
            a, b = earlier.cell, pair.b.cell
            changes = [
                *grader_changes(earlier.grader_versions, pair.b.grader_versions),
                *judge_changes(earlier.judge, pair.b.judge),
                *origin_changes(earlier.origin, pair.b.origin, same_model=earlier.model == pair.b.model),
                *variant_changes(a, b, conditions),
                *scenario_changes({a.scenario: a.scenario_hash}, {b.scenario: b.scenario_hash}, conditions),
                *settings_changes(conditions.settings.get(a.id, []), conditions.settings.get(b.id, [])),
            ]
            found.update({(change.what, change.before, change.after): change for change in changes})
    return sorted(found.values(), key=lambda change: change.what == "scenario")  # last, since they can be many


def _circumstances(sample: Sample, conditions: Conditions) -> tuple[object, ...]:
    """All that `changes_of` looks at."""
    cell = sample.cell
    hashes, settings = (cell.variant_hash, cell.scenario_hash), conditions.settings.get(cell.id)
    return sample.origin, sample.grader_versions, sample.judge, sample.model, cell.variant, hashes, settings
