"""Two models, variants, pools or sweeps, set against each other."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import Engine

from toolsoak.errors import InputError, NotFoundError
from toolsoak.report.caveats import Grading
from toolsoak.report.changes import read_conditions
from toolsoak.report.contrasts import contrasts, match
from toolsoak.report.samples import (
    EVERYTHING,
    Sample,
    Selection,
    choices,
    load_samples,
    require_whole_trials,
    select_cells,
    stopped_by,
)
from toolsoak.report.shapes import Contrast
from toolsoak.servers.names import canonical
from toolsoak.store.sweeps import find_sweep
from toolsoak.text import excerpt
from toolsoak.variants.presets import preset_name

Axis = Literal["model", "variant", "pool", "sweep"]


@dataclass(frozen=True)
class Differences:
    by: Axis
    a: str
    b: str
    sweep_ids: list[int]
    contrasts: list[Contrast]
    grading: Grading
    one_sided_cells: list[str]
    """The scenario of each cell that was left out for lack of scored trials on the other side."""
    one_sided_trials: int
    stopped_by: str
    """What stopped cells by their results, if anything did."""


def _in_pool(samples: list[Sample], name: str) -> list[Sample]:
    """The cells pinned to it or, if there are none, the trials that happened to run there."""
    if pinned := [sample for sample in samples if sample.cell.target == name]:
        return pinned
    parts = (replace(s, trials=[t for t in s.trials if name in (t.pool, t.worker)]) for s in samples)
    return [part for part in parts if part.trials]


def _variant_name(text: str) -> str:
    return preset_name(text) or text


def _with_variant(samples: list[Sample], text: str) -> list[Sample]:
    name = _variant_name(text)
    return [sample for sample in samples if sample.cell.variant == name]


_SIDES: dict[Axis, Callable[[list[Sample], str], list[Sample]]] = {
    "model": lambda samples, name: [sample for sample in samples if sample.model == canonical(name)],
    "variant": _with_variant,
    "pool": _in_pool,
}
_HELD_EQUAL: dict[Axis, Callable[[Sample], Hashable]] = {
    "model": lambda sample: (sample.cell.variant, sample.cell.target),
    "variant": lambda sample: (sample.model, sample.cell.target),
    "pool": lambda sample: (sample.model, sample.cell.variant),
    "sweep": lambda sample: (sample.model, sample.cell.variant, sample.cell.target),
}


def compare(
    engine: Engine,
    a: str,
    b: str,
    *,
    by: Axis | None = None,
    sweep: str | int | None = None,
    only: Selection = EVERYTHING,
) -> Differences:
    """How b does against a. Without `by`, they are looked for in `sweep`, and then among the sweeps."""
    by, first, second = _sides(engine, a, b, by, sweep, only)
    if {(s.cell.id, t.id) for s in first for t in s.trials} & {(s.cell.id, t.id) for s in second for t in s.trials}:
        raise InputError(f"{excerpt(a)} and {excerpt(b)} hold the same trials. Name two different {by}s.", "b")
    if by == "sweep":
        a, b = (f"sweep {name}" for name in (a, b))
    groups = match(first, second, _HELD_EQUAL[by])
    if not groups and by == "sweep" and all(len({s.subject_key[:3] for s in side}) == 1 for side in (first, second)):
        groups = match(first, second, lambda sample: None)  # one model in each: the user means to compare those
    if not groups:
        raise InputError(_nothing_in_common(a, b, first, second), "b")
    every, pairs = first + second, [pair for group in groups for pair in group]
    compared = {sample.cell.id for pair in pairs for sample in (*pair.a, pair.b)}
    return Differences(
        by=by,
        a=a,
        b=b,
        sweep_ids=list(dict.fromkeys(sample.cell.sweep_id for sample in every)),
        contrasts=contrasts(groups, read_conditions(engine, {sample.cell for sample in every})),
        grading=Grading.of([sample for sample in every if sample.cell.id in compared]),
        one_sided_cells=[sample.cell.scenario for sample in every if sample.cell.id not in compared],
        one_sided_trials=sum(sum(map(len, p.sides)) - p.counts.a_scored - p.counts.b_scored for p in pairs),
        stopped_by=stopped_by(every) if any(pair.counts.centre is not None for pair in pairs) else "",
    )


def _sides(
    engine: Engine, a: str, b: str, by: Axis | None, reference: str | int | None, only: Selection
) -> tuple[Axis, list[Sample], list[Sample]]:
    if by == "sweep":
        return by, _of_sweep(engine, a, only), _of_sweep(engine, b, only)
    sweep = find_sweep(engine, reference)
    require_whole_trials(sweep)
    cells = select_cells(engine, sweep)
    every = load_samples(engine, sweep, cells)
    for axis in [by] if by else _SIDES:
        if _SIDES[axis](every, a) and _SIDES[axis](every, b):
            kept = {cell.id for cell in only.of(engine, cells)}
            samples = [sample for sample in every if sample.cell.id in kept]
            return axis, _SIDES[axis](samples, a), _SIDES[axis](samples, b)
    if by is None and reference is None and _is_sweep(engine, a) and _is_sweep(engine, b):
        return _sides(engine, a, b, "sweep", None, only)
    asked = {_variant_name(a), _variant_name(b)} if by in (None, "variant") else set()
    if idle := asked & {cell.variant for cell in cells} - {sample.cell.variant for sample in every}:
        raise InputError(f"{min(idle)} changes nothing in any scenario of sweep {sweep.id}, so it was not run.", "b")
    pools = (name for s in every for t in s.trials for name in (s.cell.target, t.pool) if name)
    raise NotFoundError(
        f"{excerpt(a)!r} and {excerpt(b)!r} are not two {f'{by}s' if by else 'models, variants or pools'} of sweep "
        f"{sweep.id}{'' if by or reference else ', nor two sweeps'}. Its models: {choices(c.model for c in cells)}. "
        f"Its variants: {choices(c.variant for c in cells)}. Its pools: {choices(pools)}. --sweep picks another sweep.",
        "b",
    )


def _is_sweep(engine: Engine, reference: str) -> bool:
    try:
        find_sweep(engine, reference)
    except NotFoundError:
        return False
    return True


def _of_sweep(engine: Engine, reference: str, only: Selection) -> list[Sample]:
    sweep = find_sweep(engine, reference)
    require_whole_trials(sweep)
    return load_samples(engine, sweep, select_cells(engine, sweep, only))


def _nothing_in_common(a: str, b: str, first: list[Sample], second: list[Sample]) -> str:
    scenarios = [[sample.cell.scenario for sample in side if sample.scored] for side in (first, second)]
    for name, scored in zip((a, b), scenarios, strict=True):
        if not scored:
            return f"{name} has no scored trial, so it has no scenario in common with the other. See `toolsoak report`."
    if not set(scenarios[0]) & set(scenarios[1]):
        return f"{a} and {b} have no scenario in common: {choices(scenarios[0])} against {choices(scenarios[1])}."
    return (
        f"{a} and {b} never ran a scenario with the same model, variant and target. "
        "Narrow each down to one with -m and --variant, or run both in one sweep."
    )
