"""From what `find` or --decide was asked for to the search that is stored. What cannot be proved is refused here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from toolsoak.errors import InputError
from toolsoak.quantities import parse_duration
from toolsoak.scenario.model import Scenario
from toolsoak.search.assessment import fewest_trials
from toolsoak.search.models import count_changes
from toolsoak.search.remedies import BUILT_IN
from toolsoak.search.spec import DEFAULT_RELIABILITY, Budget, Goal, ListedModel, Search
from toolsoak.servers.names import canonical
from toolsoak.store.enqueue import PlannedLane
from toolsoak.store.searches import scenarios_of
from toolsoak.store.sweeps import Sweep
from toolsoak.sweep.files import load_sweep, with_options
from toolsoak.sweep.plan import MAX_TRIALS, Plan, Target, are_from_a_log, plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.text import excerpt, plural, printable
from toolsoak.transcript import Identity
from toolsoak.variants.variant import BASELINE, parse_variant

Listings = Mapping[tuple[str | None, str], Identity]
"""By target and canonical name, what servers tell of their models without loading them."""

_COUNT = r"(\d{1,3}(?:[,_]\d{3}){1,3}|\d{1,12})(?: ?trials?)?"


@dataclass(frozen=True)
class SearchRequest:
    goal: Goal
    budget: Budget = field(default_factory=Budget)
    remedies: bool = False
    """No variant was given, so the search tries the built-in ones."""
    settles_all: bool = False


def load_search(
    sweep_file: str | Path | None,
    *,
    here: bool,
    reliability: float | None = None,
    overall: bool | None = None,
    max_memory: int | None = None,
    budget: str | int | None = None,
    has_slots: bool = False,
    earlier: tuple[sa.Engine, Sweep] | None = None,
    **options: Any,
) -> tuple[SweepSpec, list[Scenario], SearchRequest]:
    """`here` is true when a server was named. A file's `repetitions` are those of its grid, and so are no cap.

    What is not given comes from the file, or from the `earlier` sweep.
    """
    if here and options.get("on"):
        raise InputError("Workers have their own servers. Give --on, or --server and --map, but not both.", "on")
    if options.get("decide") is not None:
        raise InputError("`find` decides by itself when to stop. Give --reliability instead of --decide.", "decide")
    if earlier and sweep_file:
        raise InputError("Give a sweep file or --from, but not both.", "from")
    spec, scenarios = _like_earlier(*earlier, options) if earlier else load_sweep(sweep_file, options)
    if has_slots and spec.on and not here:
        raise InputError("Workers have their own slots. Leave out --slots, and give it to `toolsoak worker`.", "slots")
    if spec.probe:
        raise InputError("`find` judges whole trials, so it cannot probe. Use `run --probe`.", "probe")
    usual = Goal(spec.decide or DEFAULT_RELIABILITY, are_from_a_log(scenarios))
    if earlier and (search := earlier[1].search):
        usual = search.goal
    goal = Goal(
        usual.reliability if reliability is None else reliability,
        usual.overall if overall is None else overall,
        max_memory or usual.max_memory,
        spec.repetitions if options.get("repetitions") else None,
    )
    remedies = spec.variants == [BASELINE] and not options.get("variants")
    request = SearchRequest(goal, parse_budget(budget), remedies)
    return spec.model_copy(update={"on": []}) if here else spec, scenarios, request


def _like_earlier(engine: sa.Engine, sweep: Sweep, options: Mapping[str, Any]) -> tuple[SweepSpec, list[Scenario]]:
    """With fresh seeds, or it would meet the very trials for which its goal or its models were chosen."""
    spec = SweepSpec.from_stored(sweep.spec).model_copy(update={"seed": None})
    if options.get("scenarios"):
        return load_sweep(None, options, spec)
    return with_options(spec, options), scenarios_of(engine, sweep)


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


def plan_for(
    spec: SweepSpec,
    scenarios: Sequence[Scenario],
    request: SearchRequest | None = None,
    targets: Sequence[Target] = (),
    listings: Listings | None = None,
) -> Plan:
    """A search if one is requested, else a grid. On tests from a log, --decide is a search too, of every candidate."""
    if not request and spec.decide and not spec.probe and are_from_a_log(scenarios):
        request = SearchRequest(Goal(spec.decide, overall=True, most_repetitions=spec.repetitions), settles_all=True)
    if not request:
        return plan_sweep(spec, scenarios, targets)
    grid = plan_sweep(spec.model_copy(update={"repetitions": 2, "decide": None}), scenarios, targets)
    scenarios = list({each.scenario.hash: each.scenario for each in grid.lanes[0].treatments}.values())
    listings, searched = listings or {}, {(lane.target, canonical(lane.model)) for lane in grid.lanes}
    search = Search(
        goal=request.goal,
        budget=request.budget,
        models=tuple(model for lane in grid.lanes if (model := _listed(lane, listings))),
        scenarios=tuple(printable(scenario.name) for scenario in scenarios),
        weights=tuple(scenario.weight for scenario in scenarios),
        scenario_hashes=tuple(scenario.hash for scenario in scenarios),
        tags=tuple(tuple(scenario.tags) for scenario in scenarios),
        from_a_log=are_from_a_log(scenarios),
        variant_hashes={each.variant.name: each.variant.hash for each in grid.lanes[0].treatments},
        remedies=_useful_remedies(spec, scenarios) if request.remedies else {},
        settles_all=request.settles_all,
        other_models=tuple(
            ListedModel(model=printable(key[1]), target=key[0], variants=(), **_told(identity))
            for key, identity in listings.items()
            if key not in searched
        ),
    )
    if request.settles_all:
        stored = {"decide": spec.decide, "repetitions": spec.repetitions}
    else:
        stored = {"repetitions": ceil(require_provable(search) / len(scenarios))}
    return replace(grid, spec=grid.spec.model_copy(update=stored), search=search)


def with_limits(search: Search, budget: str | None, most_repetitions: int | None) -> Search:
    """Those that are None stay as they are."""
    if budget is not None:
        search = search.model_copy(update={"budget": parse_budget(budget)})
    if most_repetitions is not None:
        search = search.model_copy(update={"goal": replace(search.goal, most_repetitions=most_repetitions)})
    if not search.settles_all and (budget, most_repetitions) != (None, None):
        require_provable(search)
    return search


def require_provable(search: Search) -> int:
    """Returns the fewest trials that a proof takes."""
    goal, scenarios = search.goal, len(search.scenarios)
    if not 0.01 <= goal.reliability < 1:
        raise InputError("The reliability must be at least 0.01 and under 1, such as 0.9.", "reliability")
    trials, in_each = fewest_trials(search), scenarios > 1 and not goal.overall
    cost = (
        f"Proving {100 * goal.reliability:.10g}% {'across' if goal.overall else 'in'} {plural(scenarios, 'scenario')} "
        f"takes at least {plural(trials, 'trial')}{f', {trials // scenarios:,} in each' * in_each}, even if none fails"
    )
    cheaper = f"{'add --overall, or ' * in_each}lower --reliability"
    if trials > MAX_TRIALS:
        raise InputError(f"{cost}. The limit is {MAX_TRIALS:,}, so {cheaper}.", "reliability")
    if search.budget.trials is not None and search.budget.trials < trials:
        raise InputError(f"{cost}. The budget is {search.budget.trials:,}. Raise it, or {cheaper}.", "budget")
    if goal.most_repetitions is not None and goal.most_repetitions * scenarios < trials:
        raise InputError(f"{cost}. -n allows {goal.most_repetitions:,}. Leave it out, or {cheaper}.", "repetitions")
    return trials


def _listed(lane: PlannedLane, listings: Listings) -> ListedModel | None:
    useful = {each.variant.name: each.variant for each in lane.treatments if not each.skipped}
    given = dict.fromkeys(each.variant.name for each in lane.treatments if each.variant.name in useful)
    names = tuple(sorted(given, key=lambda name: count_changes(useful[name].definition)))
    told = _told(listings.get((lane.target, canonical(lane.model))))
    return ListedModel(model=lane.model, target=lane.target, variants=names, **told) if names else None


def _told(listed: Identity | None) -> dict[str, Any]:
    return listed.model_dump(include={"size_bytes", "parameters", "supports_tools"}) if listed else {}


def _useful_remedies(spec: SweepSpec, scenarios: Sequence[Scenario]) -> dict[str, frozenset[int]]:
    overrides = spec.overrides
    return {
        name: frozenset(i for i, each in enumerate(scenarios) if not parse_variant(name).no_effect(each, overrides))
        for name in BUILT_IN
    }
