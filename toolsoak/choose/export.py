"""What ran for one model and variant, read back from its transcripts, so that an agent can do the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Engine

from toolsoak.choose.findings import SweepFindings
from toolsoak.choose.recommendation import Candidate, Recommendation
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.matching.scalars import PLACEHOLDER
from toolsoak.render.notes import describe_repeats
from toolsoak.report.samples import Selection
from toolsoak.report.shapes import Cell, Document, Subject, SweepReport
from toolsoak.settings import request_fields
from toolsoak.store.sweeps import Sweep
from toolsoak.store.transcripts import StoredTrial, load_trial
from toolsoak.store.variants import latest_kept_trial, variant_of_cell
from toolsoak.text import as_json, excerpt, listed, printable
from toolsoak.transcript import Transcript
from toolsoak.variants.by_route import DirectResult
from toolsoak.variants.variant import Variant
from toolsoak.wire import ollama, openai
from toolsoak.wire.ollama import KEEP_CONTEXT


class Configuration(Document):
    model: str
    """The server's own name for it."""
    system: str | None
    tools: list[dict[str, Any]]
    """In OpenAI's form, as the model saw them."""
    options: dict[str, Any]
    """Under the server's own names. Ollama takes them under `options`, and other servers at a request's top level."""
    request: dict[str, Any]
    """What else Ollama's requests held at their top level."""
    real_names: dict[str, str]
    """The real name of each tool that the variant renamed."""
    variant: str
    backend: str
    target: str | None
    sweep_id: int
    scenarios: list[str]
    """Those that ran with this prompt, these tools and these options."""
    evidence: str
    notes: list[str]
    """What these fields cannot carry, and what the agent's own loop must do instead."""


@dataclass(frozen=True)
class _Ran:
    """One scenario's latest scored trial."""

    cell: Cell
    trial: StoredTrial
    transcript: Transcript


def export(
    engine: Engine,
    sweep: Sweep,
    only: Selection,
    min_reliability: float | None = None,
    max_memory: int | None = None,
    target: str | None = None,
) -> Configuration:
    """The recommended configuration or, where the selection leaves one model, that model's best."""
    findings = SweepFindings(engine, sweep, only)
    report = findings.report
    named = bool(only.models or only.variants or target or len(report.models) == 1)
    chosen = _choose(findings.recommendation(min_reliability, max_memory), target, named=named)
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
    options, request = _sent_fields(transcript, backend)
    others = [each.cell.scenario for each in ran if each.cell.scenario not in names]
    return Configuration(
        model=transcript.identity.served_model if transcript.identity else chosen.model,
        system=transcript.system,
        tools=[*map(ollama.write_tool if backend == "ollama" else openai.write_tool, transcript.tools)],
        options=options,
        request=request,
        real_names=transcript.real_names,
        variant=chosen.variant,
        backend=backend,
        target=chosen.target,
        sweep_id=report.sweep_id,
        scenarios=names,
        evidence=_evidence(report, chosen, summary.passed, summary.scored),
        notes=[*map(printable, _notes(group, variant, others))],
    )


def _subject(of: Subject) -> list[object]:
    return [getattr(of, name) for name in Subject.model_fields]


def _choose(found: Recommendation, target: str | None, *, named: bool) -> Candidate:
    measured = [each for each in found.candidates if each.worst_scored]
    if not measured:
        raise ToolsoakError(f"Sweep {found.sweep_id} has no scored trial of that, so there is nothing to export.")
    candidates = [each for each in measured if target in (None, each.target)]
    if not candidates:
        targets = listed(dict.fromkeys(each.target for each in measured if each.target), 10) or "none"
        raise InputError(f"These results have no target {excerpt(str(target))!r}. They have: {targets}.", "target")
    if qualified := [each for each in candidates if each.status in ("recommended", "qualifies")]:
        return qualified[0]
    if named and len({each.model for each in candidates}) == 1:
        return max(candidates, key=lambda each: each.lower_bound or 0)
    raise ToolsoakError(
        f"{found.summary}\nSo nothing is recommended. To export one all the same, name it with -m and --variant."
    )


def _sent_fields(transcript: Transcript, backend: str) -> tuple[dict[str, Any], dict[str, Any]]:
    fields = request_fields(transcript.settings, backend)
    if backend != "ollama":
        return fields, {}
    del fields["logprobs"]  # it changes what toolsoak sees, and not what the model does
    return fields.pop("options"), fields | KEEP_CONTEXT


def _likeness(ran: _Ran, variant: Variant, backend: str) -> str:
    """Equal for scenarios that differ at most in their generated values."""
    transcript = ran.transcript
    system = ran.trial.scenario.system if _generated(ran, variant) else transcript.system
    tools = sorted(as_json(openai.write_tool(tool)) for tool in transcript.tools)
    return as_json([system, tools, _sent_fields(transcript, backend)])


def _generated(ran: _Ran, variant: Variant) -> list[str]:
    """The placeholders that were filled in the system prompt."""
    scenario, own = ran.trial.scenario, variant.definition
    texts = [None if "system" in own else scenario.system]
    texts += [own.get("system"), own.get("system_suffix")] if own.get("fill") else []
    found = PLACEHOLDER.finditer(" ".join(filter(None, texts)))
    filled = (each[0] for each in found if each[1].partition(".")[0] in scenario.values)
    return [each for each in dict.fromkeys(filled) if each not in (ran.transcript.system or "")]


def _evidence(report: SweepReport, chosen: Candidate, passed: int, scored: int) -> str:
    where = f" on {chosen.target}" if chosen.target else ""
    proven = chosen.status in ("recommended", "qualifies")
    repeats = f" {describe_repeats(chosen.identical_repeats)}" if proven and chosen.identical_repeats else ""
    return printable(
        f"{chosen.model} with {chosen.variant}{where} passed {passed:,} of {scored:,} trials in sweep "
        f"{report.sweep_id}.{'' if proven else f' It is not recommended: {chosen.reason}.'}{repeats}"
    )


def _notes(group: Sequence[_Ran], variant: Variant, others: list[str]) -> Iterator[str]:
    for transform in variant.transforms:
        applied = [each.cell.scenario for each in group if transform.no_effect(each.trial.scenario) is None]
        if transform.in_your_loop and (applied or not isinstance(transform, DirectResult)):
            partly = isinstance(transform, DirectResult) and len(applied) < len(group)
            yield transform.in_your_loop + (f" Do so only for requests like {listed(applied)}." if partly else "")
    if renamed := group[0].transcript.real_names:
        pairs = ", ".join(f"{shown} is {real}" for shown, real in renamed.items())
        yield f"Tools were renamed, so run each call under its real name: {pairs}."
    if placeholders := _generated(group[0], variant):
        yield f"The system prompt holds one trial's value for {listed(placeholders)}. Put your own there."
    if others:
        yield f"Another prompt, other tools or other options ran in {listed(others)}. Export those with -s."
