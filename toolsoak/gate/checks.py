"""The gate's checks: a cell is there, was scored, is over the floor, and is no worse than it was."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from toolsoak.gate.result import Check, Kind, Reference, TrialCounts
from toolsoak.outcome import ERRORS, Outcome
from toolsoak.report.changes import Conditions
from toolsoak.report.contrasts import Pair, Test, changes_of, difference_of, run_tests
from toolsoak.report.samples import Origin, Sample, count_outcomes
from toolsoak.stats.differences import p_worse, smallest_drop
from toolsoak.store.results import CellRow

# The same few counts come up in cell after cell.
_p_worse = lru_cache(maxsize=4096)(p_worse)
_smallest_drop = lru_cache(maxsize=4096)(smallest_drop)
_UNDECIDED_ALPHA = 0.005
"""Small, since its false alarms come on top of those of the tests for a drop."""


def missing_checks(cells: list[CellRow], samples: list[Sample]) -> Iterator[Check]:
    origins = {(sample.cell.model, sample.cell.target): sample.origin for sample in reversed(samples)}
    for cell in cells:
        yield Check(
            model=cell.model,
            variant=cell.variant,
            target=cell.target,
            **origins.get((cell.model, cell.target), Origin())._asdict(),
            kind="missing",
            scenario=cell.scenario,
            failed=True,
            last_seen_in=cell.sweep_id,
        )


def scored_checks(samples: list[Sample], min_scored: float, *, is_open: bool, in_full: bool) -> Iterator[Check]:
    """A test that a person has set aside as wrong is no longer asked for."""
    by_cell = defaultdict(list)
    for sample in samples:
        by_cell[sample.cell.id].append(sample)
    for parts in by_cell.values():
        trials = [trial for part in parts for trial in part.trials if trial.outcome != Outcome.SET_ASIDE]
        unscored = [trial for trial in trials if not trial.scored]
        first, unjudged = parts[0], sum(part.unjudged for part in parts)
        scored = len(trials) - len(unscored) - unjudged
        planned = len(trials) + first.not_run + first.pending
        if first.trials and not planned:
            continue
        to_come = first.pending + (unjudged if is_open else 0)
        cut_short = in_full and first.not_run > 0
        failed = not scored or scored / planned < min_scored or cut_short or (in_full and to_come > 0)
        at_best = 0 if cut_short else scored + to_come
        all_ran = len(trials) == planned and not unjudged and not any(trial.outcome in ERRORS for trial in unscored)
        yield Check(
            **first.subject_fields,
            kind="scored",
            scenario=first.cell.scenario,
            failed=failed,
            counts=TrialCounts(
                planned=planned,
                scored=scored,
                passed=sum(part.passed for part in parts) - unjudged,
                undecided=sum(part.undecided for part in parts),
                unjudged=unjudged,
                not_run=first.not_run,
                pending=first.pending,
                outcomes=count_outcomes(unscored) if unscored else {},
            ),
            example_trial=unscored[0].id if failed and unscored else None,
            may_yet_pass=failed and is_open and at_best > 0 and at_best / planned >= min_scored,
            unscorable=failed and all_ran and bool(unscored),
        )


def floor_checks(samples: list[Sample], floor: float | None) -> Iterator[Check]:
    """By the low end of each rate: an undecided trial has not passed."""
    for sample in samples:
        if floor is not None and sample.scored:
            yield _rate_check(
                [sample], "floor", sample.cell.scenario, failed=sample.passed / len(sample.scored) < floor
            )


def never_passing(samples: list[Sample], accepted: list[Sample]) -> Iterator[Check]:
    """A model that fails every trial has nowhere to drop to. It passes only if it was accepted in that state."""

    def failing(of: list[Sample]) -> dict[tuple[str | None, ...], list[Sample]]:
        groups = defaultdict(list)
        for sample in of:
            if sample.scored:
                groups[sample.model, sample.cell.variant, sample.cell.target].append(sample)
        return {key: own for key, own in groups.items() if not any(each.passed or each.undecided for each in own)}

    known = failing(accepted)
    return (
        _rate_check(own, "never_passes", None, failed=True) for key, own in failing(samples).items() if key not in known
    )


def undecided_drops(references: dict[Reference, list[list[Pair]]]) -> Iterator[Check]:
    """Where passes have given way to undecided trials. That proves no drop, but it cannot be called as good as before.

    Another version of the grader may ask about what used to pass, so only the same one is compared.
    """
    groups = [
        [pair for pair in group if pair.a[-1].grader_versions == pair.b.grader_versions]
        for own in references.values()
        for group in own
    ]
    across = [group for group in groups if len(group) > 1 and all(pair.counts.centre is None for pair in group)]
    found: dict[tuple[object, ...], Check] = {}
    for family in (across, [[pair] for group in groups for pair in group]):
        for pairs in (each for each in family if any(pair.b.undecided for pair in each)):
            if _p_worse(tuple(pair.unaided for pair in pairs)) * len(family) <= _UNDECIDED_ALPHA / 2:
                samples = [pair.b for pair in pairs]
                scenario = None if samples[1:] else samples[0].cell.scenario
                found[samples[0].subject_key, scenario] = _rate_check(samples, "undecided", scenario, failed=True)
    return iter(found.values())


def _rate_check(samples: list[Sample], kind: Kind, scenario: str | None, *, failed: bool) -> Check:
    scored = [trial for sample in samples for trial in sample.scored]
    failures = [trial for trial in scored if not trial.passed]
    outcomes = count_outcomes(failures)
    return Check(
        **samples[0].subject_fields,
        kind=kind,
        scenario=scenario,
        failed=failed,
        counts=TrialCounts(
            planned=sum(len(sample.trials) + sample.not_run + sample.pending for sample in samples),
            scored=len(scored),
            passed=len(scored) - len(failures),
            undecided=outcomes.get(Outcome.UNDECIDED, 0),
            outcomes=outcomes,
        ),
        example_trial=next(trial.id for trial in failures if trial.outcome == next(iter(outcomes))) if failed else None,
    )


def regressions(references: dict[Reference, list[list[Pair]]], conditions: Conditions) -> Iterator[Check]:
    return (_regression(kind, test, scenario, conditions) for kind, test, scenario in drop_tests(references))


def drop_tests(references: dict[Reference, list[list[Pair]]]) -> Iterator[tuple[Reference, Test, str | None]]:
    """All tests are corrected together, so an unchanged sweep fails any of them at most 5% of the time."""
    kinds = [kind for kind, groups in references.items() for _ in groups]
    results = run_tests([group for groups in references.values() for group in groups], _p_worse)
    for kind, (overall, cells) in zip(kinds, results, strict=True):
        if overall:
            yield kind, overall, None
        for test in cells:
            yield kind, test, test.pairs[0].b.cell.scenario


def _regression(kind: Reference, test: Test, scenario: str | None, conditions: Conditions) -> Check:
    found = difference_of(test, scenario)
    failed, most_added = found.verdict == "worse", next(iter(found.added), None)
    added = (trial.id for pair in test.pairs for trial in pair.b.scored if trial.outcome == most_added)
    return Check(
        **test.pairs[0].b.subject_fields,
        kind=kind,
        scenario=scenario,
        failed=failed,
        difference=found,
        smallest_drop=_smallest_drop(tuple(pair.at_best for pair in test.pairs), test.corrected.alpha),
        changes=changes_of(test.pairs, conditions),
        example_trial=next(added, None) if failed else None,
    )
