"""From what was asked for to what will run. Everything that can be refused is refused here, before any write."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from toolsoak.agent.probe import probe_steps, why_not_probed
from toolsoak.errors import InputError
from toolsoak.scenario.model import Scenario
from toolsoak.search.spec import Search
from toolsoak.servers.names import canonical
from toolsoak.settings import Overrides, missing_on
from toolsoak.store.enqueue import PlannedLane, Treatment
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.warnings import plan_warnings, server_warnings
from toolsoak.text import excerpt
from toolsoak.variants.own import OwnVariant
from toolsoak.variants.variant import Variant, parse_variant

MAX_TRIALS = 1_000_000
MAX_CELLS = 100_000


@dataclass(frozen=True)
class Target:
    """Where a sweep's cells run. What a worker's server is and has, nobody knows yet."""

    name: str | None
    backend: str | None = None
    models: Collection[str] | None = None
    """By their canonical names."""


@dataclass(frozen=True)
class Plan:
    spec: SweepSpec
    """With duplicates merged, and variants under their canonical names."""
    lanes: list[PlannedLane]
    warnings: list[str]
    search: Search | None = None
    """With it, only the cells that the search comes to are written."""

    @property
    def trials(self) -> int:
        return sum(not each.skipped for lane in self.lanes for each in lane.treatments) * self.spec.repetitions


def are_from_a_log(scenarios: Iterable[Scenario]) -> bool:
    """Then the question is what share of the traffic a model handles, and not whether it passes every test."""
    return any(turn.expect.like for scenario in scenarios for turn in scenario.user_turns)


def plan_sweep(spec: SweepSpec, scenarios: Sequence[Scenario], targets: Sequence[Target] = ()) -> Plan:
    """With no targets, the sweep is for the workers that its `on` names."""
    variants = _distinct_variants(spec.variants)
    models: dict[str, str] = {}
    for model in spec.models:
        models.setdefault(canonical(model), model)
    given = [each if isinstance(each, OwnVariant) else variant.name for each, variant in variants]
    merged = {"models": list(models.values()), "variants": given, "on": list(dict.fromkeys(spec.on))}
    spec = spec.model_copy(update=merged)
    targets = targets or [Target(name) for name in spec.on] or [Target(None)]
    scenarios, overrides = _distinct_scenarios(scenarios), spec.overrides
    _check_axes(spec, len(scenarios), len(targets))
    scenarios, left_out = _probed_scenarios(spec, scenarios) if spec.probe else (scenarios, [])
    treatments = [
        Treatment(scenario, variant, variant.no_effect(scenario, overrides))
        for scenario in scenarios
        for _, variant in variants
    ]
    lanes, warnings = [], left_out + plan_warnings(spec, treatments)
    for target in targets:
        here = [_on_backend(each, target.backend, overrides) for each in treatments] if target.backend else treatments
        served = [model for name, model in models.items() if target.models is None or name in target.models]
        cells = _step_by_step(here) if spec.probe else here
        check_size(len(cells) * len(served) * len(targets), spec.repetitions)
        lanes += [PlannedLane(model, target.name, cells) for model in served]
        warnings += server_warnings(target.name, target.backend, treatments, here)
    plan = Plan(spec, lanes, warnings)
    if not plan.trials:
        first = lanes[0].treatments[0]
        raise InputError(
            f"Nothing would run, because no variant changes anything ({first.variant.name} on {first.scenario.name}: "
            f"{first.skipped}). Add --variant baseline, or choose other scenarios.",
            "variants",
        )
    return plan


def _on_backend(treatment: Treatment, backend: str, overrides: Overrides) -> Treatment:
    """A variant is left out where it would not reach the server. A setting of the whole sweep has to."""
    if missing := missing_on(backend, overrides.over(treatment.scenario.settings)):
        raise InputError(f"{treatment.scenario.name} cannot run with its settings: {missing}.")
    return replace(treatment, skipped=treatment.skipped or missing_on(backend, treatment.variant.overrides))


def _distinct_variants(given: Sequence[str | OwnVariant]) -> list[tuple[str | OwnVariant, Variant]]:
    by_name: dict[str, tuple[str | OwnVariant, Variant]] = {}
    for each in given:
        variant = parse_variant(each)
        if by_name.setdefault(variant.name, (each, variant))[1].hash != variant.hash:
            raise InputError(f"Two different variants are named '{variant.name}'. Rename one.", "variants")
    return list(by_name.values())


def _distinct_scenarios(scenarios: Sequence[Scenario]) -> list[Scenario]:
    by_name: dict[str, Scenario] = {}
    for scenario in scenarios:
        if by_name.setdefault(scenario.name, scenario).hash != scenario.hash:
            raise InputError(f"Two different scenarios are named '{excerpt(scenario.name)}'. Rename one.", "scenarios")
    return list(by_name.values())


def _check_axes(spec: SweepSpec, scenarios: int, targets: int) -> None:
    sizes = {"model": len(spec.models), "scenario": scenarios, "variant": len(spec.variants)}
    for axis, size in sizes.items():
        if not size:
            raise InputError(f"The sweep has no {axis}. Name at least one, with --{axis}.", f"{axis}s")
    check_size(len(spec.models) * scenarios * len(spec.variants) * targets, spec.repetitions)


def check_size(cells: int, repetitions: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"The sweep has {cells:,} cells, and the limit is {MAX_CELLS:,}. Split it.", "scenarios")
    if cells * repetitions > MAX_TRIALS:
        raise InputError(
            f"The sweep has {cells * repetitions:,} trials, and the limit is {MAX_TRIALS:,}. "
            "Lower the repetitions, or split it.",
            "repetitions",
        )


def _probed_scenarios(spec: SweepSpec, scenarios: Sequence[Scenario]) -> tuple[list[Scenario], list[str]]:
    """Those that have steps, and a warning for each other one."""
    if spec.decide:
        raise InputError("--decide judges whole trials, and --probe runs none. Leave one of them out.", "probe")
    kept = [scenario for scenario in scenarios if not why_not_probed(scenario)]
    warnings = [f"{each.name} cannot be probed: {why}." for each in scenarios if (why := why_not_probed(each))]
    if not kept:
        raise InputError(f"{warnings[0]} Choose a chain of calls, as with -s chains.", "probe")
    return kept, warnings


def _step_by_step(treatments: Sequence[Treatment]) -> list[Treatment]:
    return [
        replace(each, probe_step=step)
        for each in treatments
        for step in ([1] if each.skipped else probe_steps(each.scenario, each.variant))
    ]
