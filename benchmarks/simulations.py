"""Seeded simulations of how often the intervals miss and the verdicts are wrong. No model or database is used.

python -m benchmarks.simulations [RUNS]
"""

import random
import sys
from itertools import chain
from statistics import fmean

from toolsoak.gate.checks import regressions
from toolsoak.gate.references import against
from toolsoak.report.changes import Conditions
from toolsoak.report.contrasts import contrasts, match
from toolsoak.report.samples import Origin, Sample
from toolsoak.stats.differences import Counts, difference_interval
from toolsoak.stats.intervals import suite_score, wilson
from toolsoak.stats.sequential import anytime_interval, decide
from toolsoak.store.results import CellRow, TrialRow

_BLANK = TrialRow(*[None] * len(TrialRow._fields))
_RESULTS = {
    True: _BLANK._replace(scored=True, passed=True, outcome="pass", grader_version=1),
    False: _BLANK._replace(scored=True, passed=False, outcome="no_call", grader_version=1),
}


def draw(rng, rate, trials):
    return [rng.random() < rate for _ in range(trials)]


def stopped(passes, rate):
    decision = decide(passes, rate)
    return passes[: decision.trials] if decision else passes


def sample(model, scenario, passes, first_seed=0, decide_rate=None):
    cell = CellRow(0, 0, model, f"scenario-{scenario}", "", "baseline", None, None, "", len(passes), None, 1)
    trials = [_RESULTS[passed]._replace(seed=seed) for seed, passed in enumerate(passes, first_seed)]
    return Sample(cell, decide_rate, Origin(), trials)


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def wilson_coverage(runs, trials):
    """Over rates drawn evenly from 0 to 1."""
    rng = random.Random(1)
    rates = [rng.random() for _ in range(runs)]
    return fmean(covers(wilson(sum(draw(rng, rate, trials)), trials), rate) for rate in rates)


def suite_coverage(runs, scenarios, a, b):
    """With the scenarios' rates drawn from Beta(a, b): ours, and Wilson's on the pooled trials."""
    rng, ours, pooled = random.Random(2), [], []
    for _ in range(runs):
        counts = [(sum(draw(rng, rng.betavariate(a, b), 20)), 20) for _ in range(scenarios)]
        ours.append(covers(suite_score(counts)[1], a / (a + b)))
        pooled.append(covers(wilson(sum(passed for passed, _ in counts), 20 * scenarios), a / (a + b)))
    return fmean(ours), fmean(pooled)


def deciding(runs, truth, rate=0.9, cap=200):
    """The share of wrong decisions, the mean number of trials, and the coverage of the interval at the stop."""
    rng, wrong, used, covered = random.Random(3), [], [], []
    right = "above" if truth > rate else "below" if truth < rate else None
    for _ in range(runs):
        passes = draw(rng, truth, cap)
        decision = decide(passes, rate)
        passes = passes[: decision.trials] if decision else passes
        wrong.append(decision is not None and decision.side != right)
        used.append(len(passes))
        covered.append(covers(anytime_interval(sum(passes), len(passes), rate), truth))
    return fmean(wrong), fmean(used), fmean(covered)


def _sides(rng, a_rate, b_rate, trials, design):
    """A seed's luck is shared by the two sides half of the time, unless they are unpaired."""
    luck = [rng.random() for _ in range(trials)]
    a = [each < a_rate for each in luck]
    b = [(each if design != "unpaired" and rng.random() < 0.5 else rng.random()) < b_rate for each in luck]
    return (stopped(a, 0.9), stopped(b, 0.9)) if design == "stopped" else (a, b)


def difference_coverage(runs, design, a_rate, b_rate, trials):
    rng, covered = random.Random(4), []
    for _ in range(runs):
        a, b = _sides(rng, a_rate, b_rate, trials, design)
        b_seeds = dict(enumerate(b, trials if design == "unpaired" else 0))
        counts = Counts.of(dict(enumerate(a)), b_seeds, 0.9 if design == "stopped" else None)
        covered.append(covers(difference_interval([counts]), b_rate - a_rate))
    return fmean(covered)


def compare_verdicts(runs, design, rates, gain=0.0, trials=30):
    """The share of comparisons with any verdict of better or worse, in a cell or overall."""
    rng, found = random.Random(5), []
    decide_rate = 0.9 if design == "stopped" else None
    for _ in range(runs):
        first, second = [], []
        for scenario, rate in enumerate(rates):
            a, b = _sides(rng, rate, rate + gain, trials, design)
            first.append(sample("a", scenario, a, 0, decide_rate))
            second.append(sample("b", scenario, b, trials if design == "unpaired" else 0, decide_rate))
        (contrast,) = contrasts(match(first, second, lambda _: None))
        found.append(any(each and each.verdict != "not_enough_trials" for each in (contrast.overall, *contrast.cells)))
    return fmean(found)


def gate_alarms(runs, earlier_nights, dropped_to=0.95, usual=0.95):
    """4 models x 10 scenarios x 20 repetitions. If the first model drops, only its alarms count.

    The last seven earlier nights are the history, and any before those the accepted level.
    """
    rng, alarms = random.Random(6), []

    def night(number, first_rate):
        rates = {"a": first_rate, "b": usual, "c": usual, "d": usual}
        return [
            sample(model, scenario, draw(rng, rate, 20), 20 * number)
            for model, rate in rates.items()
            for scenario in range(10)
        ]

    for _ in range(runs):
        earlier = [night(number, usual) for number in range(earlier_nights)]
        latest, past = night(earlier_nights, dropped_to), {"history": earlier[-7:], "accepted": earlier[:-7]}
        references = {kind: against(latest, [*chain.from_iterable(nights)]) for kind, nights in past.items()}
        checks = regressions(references, Conditions())
        alarms.append(any(check.failed and (dropped_to == usual or check.model == "a") for check in checks))
    return fmean(alarms)


def main(runs):
    for trials in (10, 50):
        print(f"Wilson, {trials} trials: covers {wilson_coverage(runs, trials):.1%}")
    for scenarios, a, b in ((3, 2, 1), (10, 2, 1), (30, 2, 1), (10, 0.45, 0.05), (30, 0.45, 0.05)):
        ours, pooled = suite_coverage(runs, scenarios, a, b)
        print(f"Suite of {scenarios}, rates Beta({a}, {b}): covers {ours:.1%}; pooled Wilson {pooled:.1%}")
    for truth in (1, 0.97, 0.91, 0.9, 0.89, 0.8, 0.7, 0.3, 0):
        wrong, used, covered = deciding(runs, truth)
        print(f"--decide 0.9 -n 200 at {truth:.0%}: wrong {wrong:.1%}, {used:.0f} trials, covers {covered:.1%}")
    rates = [0.3, 0.5, 0.6, 0.7, 0.8]
    for design in ("paired", "unpaired", "stopped"):
        covered = difference_coverage(runs, design, 0.7, 0.9, 30)
        wrong, found = compare_verdicts(runs, design, rates), compare_verdicts(runs, design, rates, 0.2)
        print(f"compare, {design}: covers {covered:.1%}, wrong {wrong:.1%}, finds 20 points {found:.1%}")
    for nights in (1, 7, 14):
        caught, false = gate_alarms(runs, nights, 0.8), gate_alarms(runs, nights)
        flaky = gate_alarms(runs, nights, 0.6, 0.6)
        print(f"gate, {nights} earlier: catches {caught:.1%}, false alarms {false:.1%} (at 60%: {flaky:.1%})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
