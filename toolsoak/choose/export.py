"""What ran for one model and variant, read back from its transcripts, so that an agent can do the same."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Engine

from toolsoak.choose.verdict import PROVEN, Ruling, SweepVerdict
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.matching.scalars import PLACEHOLDER
from toolsoak.report.shapes import Cell, Subject, SweepReport
from toolsoak.scenario.model import Scenario, Tool
from toolsoak.settings import request_fields
from toolsoak.store.transcripts import StoredTrial, load_trial
from toolsoak.store.variants import latest_kept_trial, variant_of_cell
from toolsoak.text import as_json, excerpt, listed
from toolsoak.transcript import Transcript
from toolsoak.variants.deployment import OF_THE_MODEL, Deployment, fingerprint
from toolsoak.variants.hints import Hints
from toolsoak.variants.variant import Variant
from toolsoak.wire import openai
from toolsoak.wire.ollama import KEEP_CONTEXT


@dataclass(frozen=True)
class WhatRan:
    transcript: Transcript
    """One that stands for all of `scenarios`."""
    variant: Variant
    backend: str
    options: dict[str, Any]
    request: dict[str, Any]
    scenarios: list[Scenario]
    """Those that ran with this prompt, these tools and these options."""
    others: list[str]
    placeholders: list[str]
    """Those that were filled in the system prompt."""
    thought_anyway: bool
    """`think=off` had no effect, so it is left out."""
    system_is_fixed: bool
    """Not one that holds a moment's state, as a log's may."""
    deployment: Deployment


@dataclass(frozen=True)
class _Ran:
    """One scenario's latest scored trial."""

    cell: Cell
    trial: StoredTrial
    transcript: Transcript


def pick(verdict: SweepVerdict, target: str | None) -> Ruling | None:
    """The choice or, where the selection or the sweep leaves one model, that model's best variant."""
    measured = [each for each in verdict.best if each.total.scored]
    if not measured:
        raise ToolsoakError(
            f"Sweep {verdict.sweep_id} has no scored trial of that, so there is nothing to export or serve."
        )
    rulings = [each for each in measured if target in (None, each.target)]
    if not rulings:
        targets = listed(dict.fromkeys(each.target for each in measured if each.target), 10) or "none"
        raise InputError(f"These results have no target {excerpt(str(target))!r}. They have: {targets}.", "target")
    if qualified := [each for each in rulings if each.status in PROVEN]:
        return qualified[0]
    named = verdict.selected or target or len(verdict.rulings) == 1
    return max(rulings, key=lambda each: each.closeness) if named and len({e.model for e in rulings}) == 1 else None


def what_ran(engine: Engine, report: SweepReport, chosen: Subject) -> WhatRan:
    summary = next(each for each in report.models if _subject(each) == _subject(chosen))
    # Where the variant changed nothing, the baseline's cell is among these.
    cells = [report.cells[index] for index in summary.cell_indexes if report.cells[index].scored]
    trials = [(cell, latest_kept_trial(engine, cell.cell_id, cell.identity_hashes)) for cell in cells]
    loaded = [(cell, load_trial(engine, trial)) for cell, trial in trials if trial]
    ran = [_Ran(cell, trial, trial.transcript) for cell, trial in loaded if trial.transcript]
    own = [each for each in ran if each.cell.variant == chosen.variant]
    if not own:
        raise ToolsoakError(
            f"The transcripts of {chosen.model} in sweep {report.sweep_id} were pruned, so what ran is not known. "
            "Run it again with -n 1, and export that sweep."
        )
    variant, backend = variant_of_cell(engine, own[0].cell.cell_id), chosen.backend or "openai"
    groups: dict[str, list[_Ran]] = defaultdict(list)
    for each in ran:
        groups[_likeness(each, variant, backend)].append(each)
    group = max(groups.values(), key=lambda group: (any(each in own for each in group), len(group)))
    transcript, names = group[0].transcript, [each.cell.scenario for each in group]
    if thought_anyway := summary.think_off_had_no_effect and transcript.settings.thinking_is_off:
        settings = transcript.settings.model_copy(update={"think": None, "reasoning_effort": None})
        transcript = transcript.model_copy(update={"settings": settings})
        parts = [part for part in variant.definition["with"] if part != "think=off"]
        variant = Variant.of(variant.definition | {"with": parts})
    options, request = _sent_fields(transcript, variant, backend)
    others = [each.cell.scenario for each in ran if each.cell.scenario not in names]
    scenarios, placeholders = [each.trial.scenario for each in group], _generated(group[0], variant)
    deployment = Deployment(
        model=transcript.identity.served_model if transcript.identity else chosen.model,
        model_digest=transcript.identity and transcript.identity.model_digest,
        backend=backend,
        definition=variant.definition,
        hints=_hints([*(each for each in ran if each.cell.scenario not in names), *group], variant),
        settings=_shared_settings(ran) | ({"think": None, "reasoning_effort": None} if thought_anyway else {}),
        tested_tools=_tested_tools(ran),
    )
    fixed = not placeholders and not any(_has_logged_system(each, variant) for each in group)
    return WhatRan(
        transcript,
        variant,
        backend,
        options,
        request,
        scenarios,
        others,
        placeholders,
        thought_anyway,
        fixed,
        deployment,
    )


def _shared_settings(ran: list[_Ran]) -> dict[str, Any]:
    """As they were sent. One in which the scenarios differ comes from the agent's requests."""
    sent = []
    for each in ran:
        values = dict(each.transcript.settings)
        values |= dict.fromkeys(values.get("not_sent", ()))
        sent.append({name: values.get(name) for name in OF_THE_MODEL})
    return {name: value for name, value in sent[0].items() if all(other[name] == value for other in sent)}


def _tested_tools(ran: list[_Ran]) -> dict[str, list[str]]:
    versions: dict[str, set[str]] = defaultdict(set)
    for tool in (tool for each in ran for tool in each.transcript.tools):
        versions[tool.name].add(fingerprint(tool))
    return {name: sorted(each) for name, each in versions.items()}


def _hints(ran: list[_Ran], variant: Variant) -> Hints:
    """Of all scenarios together, where the later ones win. Generated values are left for the user to fill in."""
    every = []
    for each in ran if variant.transforms else ():
        scenario, scripted = each.trial.scenario, {tool.name for tool in each.trial.scenario.tools}
        notes = {
            name: notes.model_dump(include={"alias", "short_description"}) for name, notes in scenario.notes.items()
        }
        of_servers = [Tool.model_construct(name=name, **notes.get(name, {})) for name in each.transcript.offers()]
        tools = [*scenario.tools, *(tool for tool in of_servers if tool.name not in scripted)]
        every.append(variant.for_scenario(scenario, tools, {}).hints)
    texts = as_json(variant.definition) if variant.definition.get("fill") else ""
    named = {found[1].partition(".")[0] for found in PLACEHOLDER.finditer(texts)}
    return Hints(
        short_descriptions={name: text for each in every for name, text in each.short_descriptions.items()},
        aliases={name: alias for each in every for name, alias in each.aliases.items()},
        names_in_data=sorted({name for each in every for name in each.names_in_data}),
        results_are_data=sorted({name for each in every for name in each.results_are_data}),
        values={name: None for each in ran for name in each.trial.scenario.values if name in named},
    )


def _has_logged_system(ran: _Ran, variant: Variant) -> bool:
    return bool(ran.trial.scenario.expect.like) and "system" not in variant.definition


def _subject(of: Subject) -> list[object]:
    return [getattr(of, name) for name in Subject.model_fields]


def _sent_fields(transcript: Transcript, variant: Variant, backend: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Any token cap but the variant's is a limit of the test, or one that the agent sends already."""
    settings = transcript.settings.model_copy(update={"max_tokens": variant.overrides.max_tokens})
    fields = request_fields(settings, backend)
    if backend != "ollama":
        return fields, {}
    fields.pop("logprobs", None)  # it changes what toolsoak sees, and not what the model does
    return fields.pop("options", {}), fields | KEEP_CONTEXT


def _likeness(ran: _Ran, variant: Variant, backend: str) -> str:
    """Equal for scenarios that differ at most in their generated values, or in the state that a logged prompt holds."""
    transcript = ran.transcript
    system = ran.trial.scenario.system if _generated(ran, variant) else transcript.system
    system = None if _has_logged_system(ran, variant) else system
    tools = sorted(as_json(openai.write_tool(tool)) for tool in transcript.tools)
    return as_json([system, tools, _sent_fields(transcript, variant, backend)])


def _generated(ran: _Ran, variant: Variant) -> list[str]:
    """The placeholders that were filled in the system prompt."""
    scenario, own = ran.trial.scenario, variant.definition
    texts = [None if "system" in own else scenario.system]
    texts += [own.get("system"), own.get("system_suffix")] if own.get("fill") else []
    found = PLACEHOLDER.finditer(" ".join(filter(None, texts)))
    filled = (each[0] for each in found if each[1].partition(".")[0] in scenario.values)
    return [each for each in dict.fromkeys(filled) if each not in (ran.transcript.system or "")]
