"""Two sets of samples, matched scenario by scenario and tested. Variant effects, `compare` and `gate` share this."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from operator import attrgetter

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
from toolsoak.report.samples import Sample, may_pass
from toolsoak.report.shapes import Change, Conclusion, Contrast, Difference
from toolsoak.stats import differences
from toolsoak.stats.corrections import Corrected, correct
from toolsoak.stats.differences import Counts
from toolsoak.stats.distributions import ALPHA
from toolsoak.store.results import TrialRow

_passed: Callable[[TrialRow], bool] = attrgetter("passed")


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
        """With no undecided trial taken for a pass."""
        return self._count(_passed, _passed)

    @cached_property
    def at_best(self) -> Counts:
        """With every open question answered in b's favour. Only this can show that b is worse."""
        return self._count(_passed, may_pass) if self.b.undecided else self.counts

    @cached_property
    def at_worst(self) -> Counts:
        """With every one answered in a's favour. Only this can show that b is better."""
        return self._count(may_pass, _passed) if any(sample.undecided for sample in self.a) else self.counts

    @cached_property
    def unaided(self) -> Counts:
        """Side a's passes that needed no answer, against all of b's. That a's were answered first makes no gap."""
        return self._count(lambda trial: trial.passed and trial.decided_by in (None, "rules"), _passed)

    def _count(self, *passes: Callable[[TrialRow], bool]) -> Counts:
        centre = next((sample.decide for sample in (self.b, *self.a) if sample.decide is not None), None)
        a, b = ({seed: ok(trial) for seed, trial in side.items()} for side, ok in zip(self.sides, passes, strict=True))
        return Counts.of(a, b, centre)

    @cached_property
    def failures(self) -> tuple[Counter[str], ...]:
        """Those of each side, among the trials that are compared."""
        a, b = self.sides
        if self.counts.discordant is not None:
            a, b = ({seed: side[seed] for seed in a if seed in b} for side in (a, b))
        return tuple(Counter(t.outcome for t in side.values() if not may_pass(t)) for side in (a, b))


@dataclass
class Test:
    pairs: list[Pair]
    strata: tuple[Counts, ...]
    """What was tested. Empty if the open questions decide which side is ahead."""
    p_value: float
    corrected: Corrected

    @property
    def verdict(self) -> Conclusion:
        if self.corrected.p_adjusted <= ALPHA and (gap := differences.difference(self.strata)):
            return "better" if gap > 0 else "worse"
        return "not_enough_trials"


def _least_difference(pairs: Sequence[Pair]) -> tuple[Counts, ...]:
    """The answers to the open questions that leave the sides closest. Empty if some would put either side ahead."""
    at_best, at_worst = tuple(pair.at_best for pair in pairs), tuple(pair.at_worst for pair in pairs)
    if at_best == at_worst or differences.difference(at_best) < 0:
        return at_best
    return at_worst if differences.difference(at_worst) > 0 else ()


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
    strata = [list(map(_least_difference, family)) for family in families]
    p_values = [[p_value(each) if each else 1.0 for each in family] for family in strata]
    tests = zip(families, strata, p_values, correct(*p_values), strict=True)
    overall, cells = (map(Test, *family) for family in tests)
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
    pairs, verdict = test.pairs, test.verdict
    plain, at_best, at_worst = zip(*((pair.counts, pair.at_best, pair.at_worst) for pair in pairs), strict=True)
    low, high = differences.difference_interval(at_worst)
    if at_best != at_worst:
        high = differences.difference_interval(at_best).high
    a_passed, b_passed = sum(counts.a_passed for counts in plain), sum(counts.b_passed for counts in plain)
    more_would_tell = verdict == "not_enough_trials" and test.strata
    removed, added = _failure_shift(pairs)
    return Difference(
        scenario=scenario,
        a_passed=a_passed,
        a_scored=sum(counts.a_scored for counts in plain),
        b_passed=b_passed,
        b_scored=sum(counts.b_scored for counts in plain),
        a_undecided=sum(counts.a_passed for counts in at_worst) - a_passed,
        b_undecided=sum(counts.b_passed for counts in at_best) - b_passed,
        difference=differences.difference(plain),
        low=low,
        high=high,
        test=differences.method(plain),
        p_value=test.p_value,
        p_adjusted=test.corrected.p_adjusted,
        verdict=verdict,
        more_trials=_more_trials(test.strata, test.corrected.alpha) if more_would_tell else None,
        removed=removed,
        added=added,
    )


def _failure_shift(pairs: Sequence[Pair]) -> tuple[dict[Outcome, int], dict[Outcome, int]]:
    """The failures that b removed and added. Each is counted among the trials that had it, so none is made up."""
    fewer: dict[str, float] = defaultdict(float)
    more: dict[str, float] = defaultdict(float)
    for pair in pairs:
        (before, after), ratio = pair.failures, pair.counts.b_scored / pair.counts.a_scored
        for name in before | after:
            fewer[name] += before[name] - after[name] / ratio
            more[name] += after[name] - before[name] * ratio

    def largest_first(shift: dict[str, float], opposite: dict[str, float]) -> dict[Outcome, int]:
        ordered = sorted(shift.items(), key=lambda each: -each[1])
        return {Outcome(name): round(count) for name, count in ordered if round(count) > 0 > opposite[name]}

    return largest_first(fewer, more), largest_first(more, fewer)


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
