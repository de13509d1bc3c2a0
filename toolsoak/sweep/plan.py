"""From what was asked for to what will run. Everything that can be refused is refused here, before any write."""

from collections.abc import Sequence
from dataclasses import dataclass

from toolsoak.errors import InputError
from toolsoak.inference.names import canonical
from toolsoak.scenario.model import Scenario
from toolsoak.stats.sequential import decide
from toolsoak.store.enqueue import Treatment
from toolsoak.sweep.spec import SweepSpec
from toolsoak.text import excerpt, plural
from toolsoak.variants.variant import Variant, parse_variant

MAX_TRIALS = 1_000_000
MAX_CELLS = 100_000


@dataclass(frozen=True)
class Plan:
    spec: SweepSpec
    """With duplicates merged, and variants under their canonical names."""
    treatments: list[Treatment]
    warnings: list[str]

    @property
    def trials(self) -> int:
        run = sum(not treatment.skipped for treatment in self.treatments)
        return run * len(self.spec.models) * max(1, len(self.spec.on)) * self.spec.repetitions


def plan_sweep(spec: SweepSpec, scenarios: Sequence[Scenario]) -> Plan:
    variants = {variant.name: variant for variant in map(parse_variant, spec.variants)}
    models: dict[str, str] = {}
    for model in spec.models:
        models.setdefault(canonical(model), model)
    merged = {"models": list(models.values()), "variants": list(variants), "on": list(dict.fromkeys(spec.on))}
    spec = spec.model_copy(update=merged)
    scenarios = _distinct(scenarios)
    _check_size(spec, len(scenarios))
    treatments = [
        Treatment(scenario, name, variant.no_effect(scenario, spec.overrides))
        for scenario in scenarios
        for name, variant in variants.items()
    ]
    if all(treatment.skipped for treatment in treatments):
        first = treatments[0]
        raise InputError(
            f"Nothing would run, because no variant changes anything ({first.variant} on {first.scenario.name}: "
            f"{first.skipped}). Add --variant baseline, or choose other scenarios.",
            "variants",
        )
    return Plan(spec, treatments, _warnings(spec, treatments, variants))


def _distinct(scenarios: Sequence[Scenario]) -> list[Scenario]:
    by_name: dict[str, Scenario] = {}
    for scenario in scenarios:
        if by_name.setdefault(scenario.name, scenario).hash != scenario.hash:
            raise InputError(f"Two different scenarios are named '{excerpt(scenario.name)}'. Rename one.", "scenarios")
    return list(by_name.values())


def _check_size(spec: SweepSpec, scenarios: int) -> None:
    sizes = {"model": len(spec.models), "scenario": scenarios, "variant": len(spec.variants)}
    for axis, size in sizes.items():
        if not size:
            raise InputError(f"The sweep has no {axis}. Name at least one, with --{axis}.", f"{axis}s")
    cells = len(spec.models) * scenarios * len(spec.variants) * max(1, len(spec.on))
    if cells > MAX_CELLS:
        raise InputError(f"The sweep has {cells:,} cells, and the limit is {MAX_CELLS:,}. Split it.", "scenarios")
    if cells * spec.repetitions > MAX_TRIALS:
        raise InputError(
            f"The sweep has {cells * spec.repetitions:,} trials, and the limit is {MAX_TRIALS:,}. "
            "Lower the repetitions, or split it.",
            "repetitions",
        )


def _warnings(spec: SweepSpec, treatments: list[Treatment], variants: dict[str, Variant]) -> list[str]:
    warnings = []
    greedy = [
        each
        for each in treatments
        if not each.skipped
        and variants[each.variant].choose(each.scenario, spec.overrides).temperature == 0
        and not _varies(each.scenario)
    ]
    if greedy and spec.repetitions > 1:
        names = list(dict.fromkeys(each.scenario.name for each in greedy))
        warnings.append(
            f"At temperature 0 the repetitions of {excerpt(', '.join(names))} are identical, so their intervals "
            "claim too much. Raise the temperature, or use -n 1."
        )
    if spec.decide and not decide([True] * min(spec.repetitions, 10_000), spec.decide):
        warnings.append(
            f"With at most {plural(spec.repetitions, 'repetition')}, even a perfect model cannot be shown to be "
            f"above {spec.decide:g}. Raise -n, which is only a cap under --decide."
        )
    return warnings


def _varies(scenario: Scenario) -> bool:
    paraphrased = any(isinstance(turn.prompt, list) and len(turn.prompt) > 1 for turn in scenario.user_turns)
    return paraphrased or bool(scenario.values)
