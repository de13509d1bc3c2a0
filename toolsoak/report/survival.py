"""Where in a chain of calls a cell's trials go wrong."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from statistics import median_low

from toolsoak.outcome import Outcome
from toolsoak.report.samples import Sample
from toolsoak.report.shapes import Survival, SurvivalStep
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

    steps, drops, before = [], {}, 1.0
    for step, (at_risk, share, effective) in enumerate(curve, 1):
        low, high = (None, None) if share is None else interval(share * effective, effective)
        failures = failed.get(step, [])
        if failures and share is not None:
            drops[step], before = round(before - share, 9), share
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
    witnesses = failed[break_step] if break_step else sample.trials
    met = (sample.identities.get(trial.identity_hash or "") for trial in witnesses)
    return Survival(
        expected_calls=calls,
        steps=steps,
        break_step=break_step,
        context_used=_median_context(witnesses),
        context_available=min((identity.context for identity in met if identity and identity.context), default=None),
    )


def count_outcomes(trials: Iterable[TrialRow]) -> dict[Outcome, int]:
    """Commonest first."""
    return {Outcome(name): count for name, count in Counter(trial.outcome for trial in trials).most_common()}


def _median_context(trials: list[TrialRow]) -> int | None:
    used = [trial.context_used for trial in trials if trial.context_used]
    return median_low(used) if used else None
