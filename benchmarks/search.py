"""What `find` costs and how often it is wrong, in seeded simulations of its own search code."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from tests.simulated_search import alike, by_chance, search_among, simulate
from toolsoak.search.rule import Goal

Rates = dict[str, dict[str, list[float]]]
Row = tuple[str, str, str, str, bool]

VARIANTS = ("baseline", "a", "b", "c", "d", "e")
JUST_UNDER = 0.899
_RUNS = 200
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
    weak, overall = [1] * 9 + [JUST_UNDER], Goal(0.9, overall=True)
    cases = {
        "1 candidate at 89.9%": (alike(1, [JUST_UNDER]), Goal(0.9), 1000),
        "30 candidates at 89.9%": (alike(30, [JUST_UNDER]), Goal(0.9), 200),
        "3 candidates, perfect but for one scenario of 10 at 89.9%": (alike(3, weak), Goal(0.9), 200),
        "6 candidates with a mean of 89.9%, `--overall`": (alike(6, [1, 1, 0.9, 0.696]), overall, 200),
    }
    for name, (rates, goal, runs) in cases.items():
        ends = (simulate(search_among(rates, goal, seed=s), by_chance(rates, s), _SLOTS)[0] for s in range(runs))
        share = sum(bool(end.choice) for end in ends) / runs
        yield f"`find`: a wrong choice among {name}", f"{share:.1%} of {runs:,}", "", "5%", share <= 0.05


def find_drops(folder: Path) -> Iterator[Row]:
    for rate in (0.95, 0.97, 0.99):
        rates = alike(1, [rate] * 10)
        runs = [simulate(search_among(rates), by_chance(rates, seed), _SLOTS) for seed in range(_RUNS)]
        share = sum(not progress.choice for progress, _ in runs) / _RUNS
        ours = f"{share:.1%} of {_RUNS}; median {median(trials for _, trials in runs):,.0f} trials"
        yield f"`find`: a candidate at {rate:.0%} in 10 scenarios is dropped", ours, "", "5%", share <= 0.05
