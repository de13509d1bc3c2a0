"""From what `find` was asked for to the search that is stored. What cannot be proved is refused here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from toolsoak.errors import InputError
from toolsoak.quantities import parse_duration
from toolsoak.scenario.model import Scenario
from toolsoak.search.goal import Budget, Entrant, Goal, Search
from toolsoak.search.remedies import BUILT_IN
from toolsoak.search.standing import fewest_repetitions
from toolsoak.servers.names import canonical
from toolsoak.store.enqueue import PlannedLane
from toolsoak.sweep.plan import MAX_TRIALS, Plan, Target, plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.text import excerpt, plural, printable
from toolsoak.transcript import Identity
from toolsoak.variants.variant import Variant, parse_variant

Listings = Mapping[tuple[str | None, str], Identity]
"""By target and canonical name, what servers tell of their models without loading them."""

_COUNT = r"(\d{1,3}(?:[,_]\d{3}){1,3}|\d{1,12})(?: ?trials?)?"


@dataclass(frozen=True)
class Question:
    goal: Goal
    budget: Budget
    remedies: bool
    """No variant was given, so the search tries the built-in ones."""


def parse_budget(given: str | int | None) -> Budget:
    if given is None:
        return Budget()
    text = str(given).strip().lower()
    if count := re.fullmatch(_COUNT, text):
        return Budget(trials=int(re.sub("[,_]", "", count[1])))
    if duration := parse_duration(text):
        return Budget(seconds=duration.total_seconds())
    raise InputError(
        f"{excerpt(str(given))!r} is not a budget. Give trials, as 2000, or time, as 8h, 90m or 1h30m.", "budget"
    )


def plan_search(
    spec: SweepSpec,
    scenarios: Sequence[Scenario],
    question: Question,
    targets: Sequence[Target] = (),
    listings: Listings | None = None,
) -> Plan:
    """The sweep's `decide` is the reliability, so that its reports allow for cells that were stopped by results."""
    grid = plan_sweep(spec.model_copy(update={"repetitions": 2, "decide": None}), scenarios, targets)
    scenarios = list({each.scenario.hash: each.scenario for each in grid.lanes[0].treatments}.values())
    variants = {each.variant.name: each.variant for each in grid.lanes[0].treatments}
    search = Search(
        goal=question.goal,
        budget=question.budget,
        scenarios=tuple(printable(scenario.name) for scenario in scenarios),
        scenario_hashes=tuple(scenario.hash for scenario in scenarios),
        entrants=tuple(entrant for lane in grid.lanes if (entrant := _entrant(lane, listings or {}))),
        variant_hashes={name: variant.hash for name, variant in variants.items()},
        remedies=_remedies(spec, scenarios) if question.remedies else {},
    )
    stored = {"decide": question.goal.reliability, "repetitions": require_provable(search)}
    return replace(grid, spec=grid.spec.model_copy(update=stored), search=search)


def with_limits(search: Search, budget: str | None, most_repetitions: int | None) -> Search:
    """Those that are None stay as they are."""
    if budget is not None:
        search = search.model_copy(update={"budget": parse_budget(budget)})
    if most_repetitions is not None:
        search = search.model_copy(update={"goal": replace(search.goal, most_repetitions=most_repetitions)})
    require_provable(search)
    return search


def require_provable(search: Search) -> int:
    """Returns the fewest repetitions that a proof takes."""
    goal, scenarios = search.goal, len(search.scenarios)
    if not 0.01 <= goal.reliability < 1:
        raise InputError("The reliability must be at least 0.01 and under 1, such as 0.9.", "reliability")
    repetitions = fewest_repetitions(goal, scenarios)
    trials = repetitions * scenarios
    cost = (
        f"Proving {100 * goal.reliability:.10g}% {'across' if goal.overall else 'in'} {plural(scenarios, 'scenario')} "
        f"takes at least {plural(trials, 'trial')}{f', {repetitions:,} in each' * (scenarios > 1)}, even if none fails"
    )
    cheaper = f"{'add --overall, or ' * (scenarios > 1 and not goal.overall)}lower --reliability"
    if trials > MAX_TRIALS:
        raise InputError(f"{cost}. The limit is {MAX_TRIALS:,}, so {cheaper}.", "reliability")
    if search.budget.trials is not None and search.budget.trials < trials:
        raise InputError(f"{cost}. The budget is {search.budget.trials:,}. Raise it, or {cheaper}.", "budget")
    if goal.most_repetitions is not None and goal.most_repetitions < repetitions:
        raise InputError(f"{cost}. -n allows {goal.most_repetitions:,}. Leave it out, or {cheaper}.", "repetitions")
    return repetitions


def _entrant(lane: PlannedLane, listings: Listings) -> Entrant | None:
    useful = {each.variant.name: each.variant for each in lane.treatments if not each.skipped}
    given = dict.fromkeys(each.variant.name for each in lane.treatments if each.variant.name in useful)
    names = tuple(sorted(given, key=lambda name: _changes(useful[name])))
    listed = listings.get((lane.target, canonical(lane.model)))
    told = listed.model_dump(include={"size_bytes", "parameters", "supports_tools"}) if listed else {}
    return Entrant(model=lane.model, target=lane.target, variants=names, **told) if names else None


def _changes(variant: Variant) -> int:
    """Each built-in part is one, and so is all that the user wrote."""
    return len(variant.definition["with"]) + bool(variant.definition.keys() - {"name", "with"})


def _remedies(spec: SweepSpec, scenarios: Sequence[Scenario]) -> dict[str, frozenset[int]]:
    return {
        name: frozenset(
            i for i, each in enumerate(scenarios) if not parse_variant(name).no_effect(each, spec.overrides)
        )
        for name in BUILT_IN
    }
