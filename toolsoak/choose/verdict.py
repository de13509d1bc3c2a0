"""A sweep's verdict: a ruling on each model and variant, and the choice among them. Grids and searches share it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, inf, log
from typing import Literal, NamedTuple, get_args

from toolsoak.outcome import Outcome
from toolsoak.report.shapes import Subject
from toolsoak.search.harm import Harm, Writes, added_writes
from toolsoak.search.models import Exclusion, ModelFacts, Sizes
from toolsoak.search.spec import Budget, Goal
from toolsoak.stats.distributions import binomial_tail
from toolsoak.stats.intervals import exact_bounds
from toolsoak.variants.variant import BASELINE

Status = Literal[
    "recommended",
    "qualifies",
    "undecided",
    "too_few_trials",
    "unmeasured",
    "unreliable",
    "harmful",
    "too_large",
    "no_tools",
    "untried",
]
"""From the best to the worst."""
Cause = (
    Literal["rate", "left", "capped", "identical", "mixed", "unjudged", "unscored", "not_scored", "variant_not_run"]
    | Literal["writes"]
    | Exclusion
)
"""What a status rests on. `left` is a rate at which the search went on to another candidate, or ended."""

_BEST_FIRST = get_args(Status)
PROVEN = ("recommended", "qualifies")
UNSETTLED = ("undecided", "too_few_trials", "unmeasured", "untried")
STATUS_OF_EXCLUSION: dict[Exclusion, Status] = {
    "no_tools": "no_tools",
    "too_large": "too_large",
    "no_size": "unmeasured",
}


class Passes(NamedTuple):
    """A candidate's trials in one scenario, or in all."""

    scenario: str | None = None
    passed: int = 0
    undecided: int = 0
    scored: int = 0
    failure: Outcome | None = None
    """The commonest."""
    rate_with_sound_server: float | None = None


class Traffic(NamedTuple):
    """The lower bound on other tasks like the sweep's."""

    low: float
    turns: int | None = None
    """How many logged turns it rests on. None for scenarios that come from no log."""
    turns_needed: int | None = None
    """About how many would lift it to the goal."""


class Gap(NamedTuple):
    """The trials that a ruling lacks."""

    scenarios: Sequence[str] = ()
    trials: int = 0
    outcome: Outcome | None = None


@dataclass(eq=False)
class Ruling:
    """Whether a model with one variant reaches the goal."""

    subject: Subject
    status: Status
    cause: Cause = "rate"
    facts: ModelFacts = field(default_factory=ModelFacts)
    changes: int = 0
    total: Passes = field(default_factory=Passes)
    worst: Passes | None = None
    rate: float | None = None
    rate_high: float | None = None
    closeness: tuple[float, ...] = ()
    """Higher is nearer the goal."""
    failures: Counter[tuple[Outcome, int | None]] = field(default_factory=Counter)
    """By outcome and the step at which it came."""
    lower_bound: float | None = None
    alpha: float = 0
    """Its share of the 5%."""
    traffic: Traffic | None = None
    gap: Gap = field(default_factory=Gap)
    repetitions_needed: int | None = None
    identical_repeats: Sequence[str] = ()
    seconds_p50: float | None = None
    slots: int | None = None
    writes: Mapping[str, Writes] = field(default_factory=dict)
    """By scenario."""
    harm: Harm | None = None
    """What makes it `harmful`."""

    @property
    def model(self) -> str:
        return self.subject.model

    @property
    def target(self) -> str | None:
        return self.subject.target

    @property
    def variant(self) -> str:
        return self.subject.variant

    @property
    def size_bytes(self) -> int | None:
        return self.facts.size_bytes

    @property
    def parameters(self) -> int | None:
        return self.facts.parameters

    @property
    def memory_bytes(self) -> int | None:
        return self.facts.memory_bytes


@dataclass(frozen=True)
class SearchStatus:
    state: Literal["searching", "done", "out_of_budget", "stopped"]
    goal: Goal
    """The search's own. The reader may ask for another."""
    budget: Budget
    trials: int
    leader: Ruling | None
    trials_left: int | None
    seconds_left: float | None
    settles_all: bool
    sizing: bool
    had_another_rule: bool


class NextStep(NamedTuple):
    kind: Literal[
        "answer",
        "resume",
        "budget",
        "repetitions",
        "find",
        "retry_errors",
        "context",
        "temperature",
        "baseline",
        "tests",
        "remedy",
        "larger",
        "lower_goal",
    ]
    command: Sequence[object]
    """The arguments after `toolsoak`."""
    ruling: Ruling | None = None
    """The candidate that it is for."""
    names: Sequence[str] = ()
    """Of the tests, the remedy or the model that it is about."""
    figure: float = 0
    """How many questions, or which rate."""


@dataclass(eq=False)
class SweepVerdict:
    sweep_id: int
    goal: Goal
    rulings: list[Ruling]
    """Of every model and variant."""
    best: list[Ruling]
    """Each model with its best variant, smallest first."""
    sizes: Sizes
    choice: Ruling | None
    contenders: int
    scenarios: int
    search: SearchStatus | None = None
    selected: bool = False
    hidden_contenders: int = 0
    left_out: Sequence[str] = ()
    """This and the one before are what a selection leaves out."""
    set_aside: Sequence[str] = ()
    """The tests that a search leaves out as wrong."""
    open_questions: int = 0
    deployable: bool = True
    """The proxy can serve the choice's variant."""
    server: str | None = None
    """The one that ran the choice, unless workers did."""
    next_steps: list[NextStep] = field(default_factory=list)
    """The most helpful first."""

    @property
    def nearest(self) -> Ruling | None:
        """Of those whose trials say something or, if none fits, the smallest that has tools."""
        if judged := [each for each in self.rulings if each.total.scored and each.cause in ("rate", "left", "capped")]:
            return max(judged, key=lambda each: each.closeness)
        large = [each for each in self.rulings if each.status == "too_large" and each.facts.supports_tools is not False]
        return min(large, key=lambda each: each.memory_bytes or each.size_bytes or 0, default=None)

    @property
    def smaller(self) -> list[Ruling]:
        """The models before the choice, or all if there is none."""
        return self.best[: self.best.index(self.choice)] if self.choice else self.best

    @property
    def in_doubt(self) -> list[Ruling]:
        """The variants of those that may reach the goal if their undecided trials were right."""
        if self.search and self.search.goal.reliability < self.goal.reliability:
            return []  # it stopped each candidate at a proof of less
        models, goal = {(each.model, each.target) for each in self.smaller}, self.goal.reliability
        return [
            each
            for each in self.rulings
            if (each.model, each.target) in models
            and each.total.undecided
            and (each.status == "undecided" or (each.status == "too_few_trials" and (each.rate_high or 0) >= goal))
        ]

    @property
    def rivals(self) -> list[Ruling]:
        """The models after the choice that are not ruled out."""
        return [each for each in self.best[len(self.smaller) + 1 :] if each.status in ("qualifies", *UNSETTLED)]

    @property
    def times_compare(self) -> bool:
        return _times_compare(self.best)


def rule_out_harmful(rulings: Iterable[Ruling], among: Iterable[Ruling]) -> None:
    """Mark the variants that add unwanted writes. Their models' baselines are `among` the others."""
    baselines = defaultdict(list)
    for each in among:
        if each.variant == BASELINE:
            baselines[each.model, each.target].append(each)
    for ruling in rulings:
        if ruling.variant == BASELINE or ruling.status not in ("qualifies", "undecided", "too_few_trials", "harmful"):
            continue
        found = (added_writes(ruling.writes, each.writes) for each in baselines[ruling.model, ruling.target])
        if harm := next(filter(None, found), None):
            ruling.status, ruling.cause, ruling.harm = "harmful", "writes", harm


def choose_among(rulings: Sequence[Ruling], sizes: Sizes | None = None) -> tuple[list[Ruling], Sizes, Ruling | None]:
    """Each model's best variant, smallest first, and the first of those that qualifies, which is marked as chosen.

    A search gives the `sizes` that it went by. Otherwise the faster of two equally large models comes first.
    """
    by_model = defaultdict(list)
    for ruling in rulings:
        origin = () if sizes else ruling.subject.model_dump(exclude={"variant"}).values()
        by_model[ruling.model, ruling.target, *origin].append(ruling)
    best = [min(variants, key=_variant_rank) for variants in by_model.values()]
    by_time = not sizes and _times_compare(best)
    sizes = sizes or Sizes.of(best, [each for each in best if each.total.scored])
    best = sizes.smallest_first(best, lambda each: (by_time and each.seconds_p50) or inf)
    if choice := next((each for each in best if each.status == "qualifies"), None):
        choice.status = "recommended"
    return best, sizes, choice


def _variant_rank(ruling: Ruling) -> tuple[object, ...]:
    """Of the variants that qualify, the one that asks least of the user; otherwise the one that came closest."""
    asks = ruling.changes if ruling.status == "qualifies" else 0
    distance = [-part for part in ruling.closeness]
    return not ruling.total.scored, _BEST_FIRST.index(ruling.status), asks, distance, ruling.changes


def _times_compare(rulings: Sequence[Ruling]) -> bool:
    return len({each.slots for each in rulings if each.slots}) <= 1


def traffic_bound(passed: int, turns: int, ruling: Ruling, reliability: float) -> Traffic:
    """From one trial of each of that many logged turns."""
    low = min(exact_bounds(passed, turns, ruling.alpha).low, ruling.lower_bound or 0)
    needed = None if low >= reliability else trials_needed(ruling.rate or 0, turns, reliability, ruling.alpha)
    return Traffic(low, turns, needed if needed and needed > turns else None)


def trials_needed(rate: float, scored: int, reliability: float, alpha: float) -> int | None:
    """How many trials at this rate lift the exact bound to the reliability. None past what anybody would run."""
    if rate == 1:
        return ceil(log(alpha) / log(reliability))
    trials = max(1, scored)
    while rate > reliability and trials < 10_000:
        if binomial_tail(int(rate * trials), trials, reliability) <= alpha:
            return ceil(trials / 10) * 10
        trials = ceil(trials * 1.05)
    return None
