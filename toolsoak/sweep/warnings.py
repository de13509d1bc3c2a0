"""What a user should hear before a sweep starts, although it can run."""

from collections.abc import Iterator, Sequence

from toolsoak.lint import path_as_prompt
from toolsoak.listening import is_loopback
from toolsoak.matching.scalars import PLACEHOLDER
from toolsoak.mistake import suggest
from toolsoak.scenario.model import Scenario
from toolsoak.servers.link import parse_url
from toolsoak.settings import VariantOverrides
from toolsoak.stats.sequential import decide
from toolsoak.store.enqueue import Treatment
from toolsoak.sweep.spec import SweepSpec
from toolsoak.text import excerpt, plural
from toolsoak.variants.own import OwnVariant
from toolsoak.wire.ollama import OLLAMA_OPTIONS


def name_warnings(name: str | None) -> list[str]:
    if not (name and name.isascii() and name.isdigit() and len(name) <= 18 and int(name)):
        return []
    return [
        f"The name {name} reads as an id: most commands take sweep {int(name)} instead, once there is one. "
        f"Choose a name with a letter, such as run-{name}."
    ]


def plan_warnings(spec: SweepSpec, treatments: Sequence[Treatment]) -> list[str]:
    warnings, overrides = name_warnings(spec.name), spec.overrides
    fixed = [each for each in treatments if not each.skipped and not each.scenario.varies]
    greedy = [each for each in fixed if _temperature(each.variant.choose(each.scenario, overrides)) == 0]
    if greedy and spec.repetitions > 1:
        names = list(dict.fromkeys(each.scenario.name for each in greedy))
        by_variant = any(_temperature(each.variant.overrides) == 0 for each in greedy)
        remedy = "raise the variant's temperature" if by_variant else "give --temperature 0.7"
        warnings.append(
            f"At temperature 0 the repetitions of {excerpt(', '.join(names))} are identical, so their intervals "
            f"claim too much, and prove no rate. Vary the prompts with `values`, or {remedy}."
        )
    if spec.decide and not decide([True] * min(spec.repetitions, 10_000), spec.decide):
        warnings.append(
            f"With at most {plural(spec.repetitions, 'repetition')}, even a perfect model cannot be shown to be "
            f"above {spec.decide:g}. Raise -n, which is only a cap under --decide."
        )
    if spec.judge_server and not is_loopback(host := parse_url(spec.judge_server).host):
        warnings.append(
            f"Transcripts will be sent to the judge on another host, {host}, with all their prompts and results."
        )
    if patterns := [model for model in spec.models if "*" in model]:
        warnings.append(f"{excerpt(patterns[0])} is taken as one model's name. A pattern works only under `run`.")
    scenarios = list({each.scenario.hash: each.scenario for each in treatments}.values())
    slips = {path_as_prompt(scenario.system): scenario.name for scenario in scenarios}
    warnings += [f"In {name}, {slip}" for slip, name in slips.items() if slip]
    own = (variant for variant in spec.variants if isinstance(variant, OwnVariant))
    return warnings + [slip for variant in own for slip in _slips(variant, scenarios)]


def server_warnings(
    target: str | None, backend: str | None, planned: Sequence[Treatment], here: Sequence[Treatment]
) -> list[str]:
    """`here` is what became of the planned treatments on this server."""
    where = f" on {target}" if target else ""
    warnings = [
        f"{after.variant.name} is not run{where}: {after.skipped}."
        for before, after in zip(planned, here, strict=True)
        if after.skipped != before.skipped
    ]
    if backend == "ollama":
        given = {(each.variant.name, option) for each in here for option in each.variant.overrides.options or ()}
        warnings += [
            f"Ollama{where} will ignore the option {excerpt(option)!r} of {name}. {suggest(option, OLLAMA_OPTIONS)}"
            for name, option in sorted(given)
            if option not in OLLAMA_OPTIONS
        ]
    return list(dict.fromkeys(warnings))


def _temperature(chosen: VariantOverrides) -> object:
    return (chosen.options or {}).get("temperature", chosen.temperature)


def _slips(variant: OwnVariant, scenarios: Sequence[Scenario]) -> Iterator[str]:
    tools = dict.fromkeys(name for scenario in scenarios for name in scenario.tool_names)
    all_known = all(server.allow for scenario in scenarios for server in scenario.mcp)
    for name in variant.descriptions:
        if all_known and name not in tools:
            yield f"{variant.name} describes {excerpt(name)!r}, which no scenario offers. {suggest(name, tools)}"
    texts = " ".join([variant.system or "", variant.system_suffix or "", *variant.descriptions.values()])
    values = {name for scenario in scenarios for name in scenario.values}
    unfilled = [found[0] for found in PLACEHOLDER.finditer(texts) if found[1].partition(".")[0] in values]
    if unfilled and not variant.fill:
        yield f"{variant.name} sends {unfilled[0]} as it stands. Add `fill: true` to put the scenario's value there."
