"""What `find` costs and how often it is wrong, in seeded simulations of its own search code."""

import runpy
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any

from tests.simulated_search import alike, by_chance, search_among, simulate
from toolsoak.search.assessment import likely_trials
from toolsoak.search.spec import Goal

Rates = dict[str, dict[str, list[float]]]
Row = tuple[str, str, str, str, bool]

VARIANTS = ("baseline", "a", "b", "c", "d", "e")
JUST_UNDER = 0.899
_RUNS = 200
_SUITE = Path(__file__).parents[2] / "shared" / "cases" / "suite.py"
_FIRST_SEED = 1000
"""The rule's constants were chosen on the suites of seeds 0 to 199."""
_OVERALL = Goal(0.9, overall=True)
_SLOTS = 32
"""Where only the verdict is measured, the search looks after this many trials, which is quicker."""


def ladder(lifting: str) -> Rates:
    rates = {f"{rate:.1%}": {name: [rate] * 10 for name in VARIANTS} for rate in (0.35, 0.6, 0.75, 0.99, 0.999)}
    rates["75.0%"][lifting] = [0.995] * 10
    return rates


def find_cost(folder: Path) -> Iterator[Row]:
    costs, right = [], 0
    for seed in range(_RUNS):
        lifting = VARIANTS[1 + seed % 5]
        progress, trials = simulate(search_among(ladder(lifting)), by_chance(ladder(lifting), seed))
        costs.append(trials)
        right += bool(progress.choice and progress.choice.candidate == ("75.0%", None, lifting))
    spread = f"median {median(costs):,.0f}, 90th percentile {quantiles(costs, n=10)[-1]:,.0f}"
    yield "`find`: trials for 5 models × 6 variants × 10 scenarios", spread, "", "1,200", median(costs) <= 1200
    yield "`find`: the best choice there", f"{right} of {_RUNS}", "", "95%", right >= 0.95 * _RUNS


def find_errors(folder: Path) -> Iterator[Row]:
    """Every candidate is just under the line, so any choice is a wrong one."""
    weak = [1] * 9 + [JUST_UNDER]
    cases = {
        "1 candidate at 89.9%": (alike(1, [JUST_UNDER]), Goal(0.9), 1000),
        "30 candidates at 89.9%": (alike(30, [JUST_UNDER]), Goal(0.9), 200),
        "3 candidates, perfect but for one scenario of 10 at 89.9%": (alike(3, weak), Goal(0.9), 200),
        "6 candidates with a mean of 89.9%, `--overall`": (alike(6, [1, 1, 0.9, 0.696]), _OVERALL, 200),
    }
    for name, (rates, goal, runs) in cases.items():
        ends = (simulate(search_among(rates, goal, seed=s), by_chance(rates, s), _SLOTS)[0] for s in range(runs))
        share = sum(bool(end.choice) for end in ends) / runs
        yield f"`find`: a wrong choice among {name}", f"{share:.1%} of {runs:,}", "", "5%", share <= 0.05


def find_drops(folder: Path) -> Iterator[Row]:
    for goal, rule in ((Goal(0.9), ""), (_OVERALL, ", `--overall`")):
        for rate in (0.95, 0.97, 0.99):
            rates = alike(1, [rate] * 10)
            runs = [simulate(search_among(rates, goal, seed=s), by_chance(rates, s), _SLOTS) for s in range(_RUNS)]
            share = sum(not progress.choice for progress, _ in runs) / _RUNS
            ours = f"{share:.1%} of {_RUNS}; median {median(trials for _, trials in runs):,.0f} trials"
            limit = 0.1 if goal.overall else 0.05
            yield (
                f"`find`: a candidate at {rate:.0%} in 10 scenarios is dropped{rule}",
                ours,
                "",
                f"{limit:.0%}",
                share <= limit,
            )


def _suites(tests: int, **options: Any) -> Iterator[tuple[int, Rates]]:
    """Simulated suites like those from a log: most tests are easy, some are hard for all, and a few are wrong."""
    make = runpy.run_path(str(_SUITE))["make"]
    for seed in range(_FIRST_SEED, _FIRST_SEED + _RUNS):
        rates: Rates = {}
        for (model, variant), own in make(tests, seed, **options).rates.items():
            rates.setdefault(str(model), {})[variant] = own
        yield seed, rates


def find_by_weight(folder: Path) -> Iterator[Row]:
    for tests, most_trials, least_share in ((88, 1350, 0.65), (500, 1600, 0.75)) if _SUITE.exists() else ():
        costs, smallest, wrong, as_told = [], 0, 0, 0
        for seed, rates in _suites(tests):
            search = search_among(rates, _OVERALL, seed=seed)
            progress, trials = simulate(search, by_chance(rates, seed))
            costs.append(trials)
            as_told += trials <= likely_trials(search)
            if progress.choice:
                model, _, variant = progress.choice.candidate
                good = [name for name, variants in rates.items() if max(map(fmean, variants.values())) >= 0.9]
                smallest += good[:1] == [model]
                wrong += fmean(rates[model][variant]) < 0.9
        name, cost, share = f"`find --overall`, {tests} tests", median(costs), smallest / _RUNS
        ours = f"{cost:,.0f}; {as_told / _RUNS:.0%} stay under what it announces"
        yield f"{name}: median trials", ours, "", f"{most_trials:,}", cost <= most_trials
        ours = f"{share:.1%} of {_RUNS}; {wrong} wrong choices"
        yield f"{name}: names the smallest model that qualifies", ours, "", f"{least_share:.0%}", share >= least_share


def find_by_weight_errors(folder: Path) -> Iterator[Row]:
    def just_under(own: list[float]) -> list[float]:
        mean = fmean(own)
        if mean > JUST_UNDER:
            return [rate * JUST_UNDER / mean for rate in own]
        return [1 - (1 - rate) * (1 - JUST_UNDER) / (1 - mean) for rate in own]

    if _SUITE.exists():
        wrong = 0
        for seed, near in _suites(88, means=[JUST_UNDER] * 5, jitter=0):
            rates = {model: {name: just_under(own) for name, own in each.items()} for model, each in near.items()}
            search = search_among(rates, _OVERALL, seed=seed)
            wrong += bool(simulate(search, by_chance(rates, seed), 4 * _SLOTS)[0].choice)
        name = "`find --overall`, 88 tests: a wrong choice with all 20 candidates at 89.9%"
        yield name, f"{wrong / _RUNS:.1%} of {_RUNS}", "", "5%", wrong <= 0.05 * _RUNS
