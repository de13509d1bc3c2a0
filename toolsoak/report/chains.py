"""Where in a chain of calls trials go wrong: survival curves, and the rate at each probed step."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import median_low

from toolsoak.report.samples import Sample, count_outcomes, may_pass
from toolsoak.report.shapes import Cell, ProbeCurve, Survival, SurvivalStep
from toolsoak.stats.intervals import Interval
from toolsoak.stats.survival import kaplan_meier
from toolsoak.store.results import TrialRow


def survival_of(sample: Sample, interval: Callable[[float, float], Interval]) -> Survival | None:
    """Steps count expected calls, so that harmless extra calls do not smear a break over several steps."""
    calls = sample.cell.expected_calls
    if calls < 2 or not any(trial.scored or trial.calls_right for trial in sample.trials):
        return None
    failed: dict[int, list[TrialRow]] = defaultdict(list)
    lost: Counter[int] = Counter()
    for trial in sample.trials:
        step = min(trial.calls_right or 0, calls) + 1
        if not trial.scored:
            lost[step] += 1
        elif not trial.passed:
            failed[step].append(trial)
    curve = kaplan_meier(len(sample.trials), calls + 1, {step: len(rows) for step, rows in failed.items()}, lost)
    wrong = {step: [trial for trial in rows if not may_pass(trial)] for step, rows in failed.items()}
    at_best = curve
    if sample.undecided:
        at_best = kaplan_meier(len(sample.trials), calls + 1, {step: len(rows) for step, rows in wrong.items()}, lost)

    steps, drops, before = [], {}, 1.0
    for step, ((at_risk, share, effective), (_, most, among)) in enumerate(zip(curve, at_best, strict=True), 1):
        low = None if share is None else interval(share * effective, effective).low
        high = None if share is None or most is None else interval(most * among, among).high
        failures = failed.get(step, [])
        if wrong.get(step) and share is not None and most is not None:
            drops[step], before = round(before - most, 9), most
        steps.append(
            SurvivalStep(
                step=step,
                at_risk=at_risk,
                rate=share,
                low=low,
                high=high,
                failures=count_outcomes(failures) if failures else {},
                unscored=lost[step],
                context_used=_median_context(failures) if failures else None,
            )
        )
    break_step = max(drops, key=drops.__getitem__, default=None)
    witnesses = wrong[break_step] if break_step else sample.trials
    met = (sample.identities.get(trial.identity_hash or "") for trial in witnesses)
    return Survival(
        expected_calls=calls,
        steps=steps,
        break_step=break_step,
        context_used=_median_context(witnesses),
        context_available=min((identity.context for identity in met if identity and identity.context), default=None),
    )


def _median_context(trials: list[TrialRow]) -> int | None:
    used = [trial.context_used for trial in trials if trial.context_used]
    return median_low(used) if used else None


def probe_curves(samples: Sequence[Sample], cells: Sequence[Cell]) -> list[ProbeCurve]:
    """Each cell is that of the sample in its place."""
    chains: dict[object, list[tuple[Sample, Cell]]] = defaultdict(list)
    for sample, cell in zip(samples, cells, strict=True):
        chains[sample.subject_key, sample.cell.scenario].append((sample, cell))
    return [_curve(chain[0][0], [cell for _, cell in chain]) for chain in chains.values()]


def _curve(first: Sample, steps: list[Cell]) -> ProbeCurve:
    failing = (step for step in steps if step.commonest_failure)
    weakest = min(failing, key=lambda step: step.rate_high or 0, default=None)
    return ProbeCurve(
        **first.subject_fields,
        scenario=first.cell.scenario,
        expected_calls=first.cell.expected_calls,
        steps=steps,
        weakest_step=weakest and weakest.probe_step,
    )
