"""The gate's checks that need no statistics: a cell is there, was scored, and is over the floor."""

from collections import defaultdict
from collections.abc import Iterator

from toolsoak.gate.result import GateCheck
from toolsoak.outcome import ERRORS
from toolsoak.report.samples import Origin, Sample
from toolsoak.report.survival import count_outcomes
from toolsoak.report.wording import list_outcomes
from toolsoak.store.results import CellRow
from toolsoak.text import percent, plural


def missing_checks(cells: list[CellRow], samples: list[Sample]) -> Iterator[GateCheck]:
    origins = {(sample.cell.model, sample.cell.target): sample.origin for sample in reversed(samples)}
    for cell in cells:
        yield GateCheck(
            model=cell.model,
            variant=cell.variant,
            target=cell.target,
            **origins.get((cell.model, cell.target), Origin())._asdict(),
            kind="missing",
            scenario=cell.scenario,
            failed=True,
            message=f"not in this sweep, though sweep {cell.sweep_id} had it",
        )


def scored_checks(samples: list[Sample], min_scored: float, *, is_open: bool, in_full: bool) -> Iterator[GateCheck]:
    by_cell = defaultdict(list)
    for sample in samples:
        by_cell[sample.cell.id].append(sample)
    for parts in by_cell.values():
        trials = [trial for part in parts for trial in part.trials]
        unscored = [trial for trial in trials if not trial.scored]
        first, unjudged = parts[0], sum(part.unjudged for part in parts)
        scored = len(trials) - len(unscored) - unjudged
        planned = len(trials) + first.not_run + first.pending
        causes = [
            *count_outcomes(unscored).items(),
            ("not judged", unjudged),
            ("not run", first.not_run),
            ("still to come", first.pending),
        ]
        why = ", ".join(f"{count:,} {cause}" for cause, count in causes if count)
        to_come = first.pending + (unjudged if is_open else 0)
        cut_short = in_full and first.not_run > 0
        failed = not scored or scored / planned < min_scored or cut_short or (in_full and to_come > 0)
        at_best = 0 if cut_short else scored + to_come
        all_ran = len(trials) == planned and not unjudged and not any(trial.outcome in ERRORS for trial in unscored)
        yield GateCheck(
            **dict(first.subject),
            kind="scored",
            scenario=first.cell.scenario,
            failed=failed,
            message=f"{scored:,} of {plural(planned, 'trial')} scored{f': {why}' if why else ''}",
            example_trial=unscored[0].id if failed and unscored else None,
            may_yet_pass=failed and is_open and at_best > 0 and at_best / planned >= min_scored,
            unscorable=failed and all_ran and bool(unscored),
        )


def floor_checks(samples: list[Sample], floor: float | None) -> Iterator[GateCheck]:
    for sample in samples:
        if floor is None or not sample.scored:
            continue
        rate, failures = sample.passed / len(sample.scored), [trial for trial in sample.scored if not trial.passed]
        outcomes = count_outcomes(failures)
        side = (
            f"under the floor of {100 * floor:g}%: {list_outcomes(outcomes)}" if rate < floor else "not under the floor"
        )
        yield GateCheck(
            **dict(sample.subject),
            kind="floor",
            scenario=sample.cell.scenario,
            failed=rate < floor,
            message=f"{sample.passed:,}/{len(sample.scored):,} passed ({percent(rate)}), {side}",
            example_trial=next(t.id for t in failures if t.outcome == next(iter(outcomes))) if rate < floor else None,
        )
