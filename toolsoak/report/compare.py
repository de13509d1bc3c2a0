"""Two models, variants, pools or sweeps, set against each other."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Literal

from sqlalchemy import Engine

from toolsoak.errors import InputError, NotFoundError
from toolsoak.report.changes import read_conditions
from toolsoak.report.contrasts import Pair, contrasts, match
from toolsoak.report.grading import grader_notes, grading_caveat, how_samples_were_checked, versions_of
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
from toolsoak.report.shapes import Conclusion, Contrast, Difference, Document
from toolsoak.servers.names import canonical
from toolsoak.store.sweeps import find_sweep
from toolsoak.text import excerpt, listed, plural, printable
from toolsoak.variants.presets import preset_name

Axis = Literal["model", "variant", "pool", "sweep"]
_DECISIVE: list[Conclusion] = ["better", "worse"]


class Comparison(Document):
    by: Axis
    a: str
    b: str
    sweep_ids: list[int]
    summary: str
    contrasts: list[Contrast]
    """One for each combination of everything else, such as each variant when two models are compared."""
    notes: list[str]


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
) -> Comparison:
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
    found = contrasts(groups, read_conditions(engine, {sample.cell for sample in first + second}))
    summary = _summary(a, b, found)
    if caveat := grading_caveat(change for contrast in found for change in contrast.changes):
        summary += f" But {caveat}."
    return Comparison(
        by=by,
        a=a,
        b=b,
        sweep_ids=list(dict.fromkeys(sample.cell.sweep_id for sample in first + second)),
        summary=printable(summary),
        contrasts=found,
        notes=_notes(first + second, groups),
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


def _summary(a: str, b: str, found: list[Contrast]) -> str:
    cells = [cell for contrast in found for cell in contrast.cells]
    overall = [contrast.overall for contrast in found if contrast.overall]
    in_cells = _tally(cells, plural(len(cells), "cell"))
    if len(found) == 1 and overall and overall[0].verdict != "not_enough_trials":
        rest = f" overall, {f'and {in_cells}' if in_cells else 'though no single cell shows it'}"
        return f"{b} is {overall[0].verdict} than {a}{rest if len(cells) > 1 else ''}."
    across = _tally(overall, f"{plural(len(found), 'comparison')} across scenarios") if len(found) < len(cells) else ""
    if across or in_cells:
        return f"Against {a}, {b} is {', and '.join(filter(None, (across, in_cells)))}."
    return f"Not enough trials to tell {b} from {a}. {_outlook(overall or cells)}"


def _tally(differences: list[Difference], total: str) -> str:
    counts = Counter(each.verdict for each in differences)
    found = " and ".join(f"{verdict} in {counts[verdict]}" for verdict in _DECISIVE if counts[verdict])
    return found and f"{found} of {total}"


def _outlook(differences: list[Difference]) -> str:
    if more := min((each.more_trials for each in differences if each.more_trials), default=None):
        return f"If the difference seen is real, about {plural(more, 'more repetition')} of each cell would show it."
    widest = max(max(-each.low, each.high) for each in differences)
    return f"They did equally well, which still leaves room for a difference of {100 * widest:.0f} points."


def _notes(samples: list[Sample], groups: list[list[Pair]]) -> list[str]:
    pairs = [pair for group in groups for pair in group]
    notes = list(grader_notes(versions_of(sample for pair in pairs for sample in (*pair.a, pair.b))))
    used = {sample.cell.id for pair in pairs for sample in (*pair.a, pair.b)}
    if left_out := [sample.cell.scenario for sample in samples if sample.cell.id not in used]:
        names = printable(listed(dict.fromkeys(left_out)))
        notes.append(f"Left out {plural(len(left_out), 'cell')} without scored trials on both sides, in {names}.")
    if unpaired := sum(len(p.sides[0]) + len(p.sides[1]) - p.counts.a_scored - p.counts.b_scored for p in pairs):
        notes.append(f"Left out {plural(unpaired, 'trial')} whose seed was scored on one side only.")
    if any(pair.counts.centre is not None for pair in pairs):
        notes.append(
            f"{stopped_by(samples)} stopped these cells by their results, so exact tests and a test across scenarios "
            "do not apply. Each cell has an anytime-valid test instead, which needs more trials: for a close call, "
            "use a plain `toolsoak run`."
        )
    return [*notes, how_samples_were_checked(samples)]
