"""Which earlier trials each of a sweep's cells is held to."""

from collections import defaultdict
from collections.abc import Callable

from sqlalchemy import Engine

from toolsoak.analysis.contrasts import Pair
from toolsoak.analysis.samples import (
    Origin,
    Sample,
    load_samples,
    spellings,
)
from toolsoak.inference.names import canonical
from toolsoak.store.nights import last_seen_cells
from toolsoak.store.results import read_cells
from toolsoak.store.sweeps import Sweep, find_sweep

_WAYS: list[Callable[[Sample], object]] = [
    lambda sample: sample.cell.variant_hash,
    lambda sample: sample.grader_versions,
    lambda sample: sample.judge.name,
    lambda sample: sample.judge.identities,
]
"""What a rate depends on, besides the model and its server, and what is never pooled."""


def cell_key(sample: Sample) -> tuple[str, str, str | None, str]:
    return sample.model, sample.cell.variant, sample.cell.target, sample.cell.scenario


def load_past(engine: Engine, sweeps: list[Sweep], models: list[str]) -> list[Sample]:
    return [each for sweep in sweeps for each in load_samples(engine, sweep, read_cells(engine, [sweep.id], models))]


def last_scored(
    engine: Engine, sweep: Sweep, samples: list[Sample], known: list[Sample], first: int, before: int
) -> list[Sample]:
    """For each cell that the recent sweeps did not score, the last that did, so that partial runs hide no drop."""
    without = {cell_key(each) for each in samples} - {cell_key(each) for each in known if each.scored}
    if not (sweep.name and without):
        return []
    seen = last_seen_cells(engine, sweep.name, first, before, scored_in=list({key[-1] for key in without}))
    last = {(canonical(model), *rest): sweep_id for model, *rest, sweep_id in sorted(seen, key=lambda row: row[-1])}
    older = [find_sweep(engine, each) for each in sorted({last[key] for key in without if key in last})]
    models = [spelling for key in without for spelling in spellings(key[0])]
    found = load_past(engine, older, list(set(models)))
    return [each for each in found if cell_key(each) in without and last.get(cell_key(each)) == each.cell.sweep_id]


def against(samples: list[Sample], earlier: list[Sample]) -> list[list[Pair]]:
    """Each sample with all that was scored in its cell before, on whatever digest: a new digest is what we look for."""
    before = defaultdict(list)
    for sample in earlier:
        if sample.scored:
            before[cell_key(sample)].append(sample)
    serving: dict[tuple[str, str | None], set[Origin]] = defaultdict(set)
    for sample in samples:
        serving[sample.model, sample.cell.target].add(sample.origin)
    groups = defaultdict(list)
    for sample in samples:
        # In a mixed fleet, the other hosts' digests and servers are not this one's past.
        elsewhere = serving[sample.model, sample.cell.target] - {sample.origin}
        past = _most_alike(sample, before[cell_key(sample)])
        past = [each for each in past if each.decide is None] or past  # one stopped cell would blunt the whole test
        if sample.scored and past:
            groups[sample.subject_key].append(Pair([s for s in past if s.origin not in elsewhere] or past, sample))
    return list(groups.values())


def _most_alike(sample: Sample, past: list[Sample]) -> list[Sample]:
    """Those that were measured as this one was or, if none was, as the latest of them was. Never a mixture."""
    for way in _WAYS:
        past = [each for each in past if way(each) == way(sample)] or [e for e in past if way(e) == way(past[-1])]
    return past
