"""Which earlier trials each of a sweep's cells is held to."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial

from sqlalchemy import Engine

from toolsoak.errors import InputError
from toolsoak.gate.result import Kind
from toolsoak.report.contrasts import Pair
from toolsoak.report.samples import Origin, Sample, load_samples, spellings
from toolsoak.servers.names import canonical
from toolsoak.store.nights import last_accepted, last_seen_cells
from toolsoak.store.results import CellRow, read_cells, recent_sweep_ids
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


@dataclass(frozen=True)
class References:
    recent: list[Sweep]
    """The sweeps of the history, oldest first."""
    past: dict[Kind, list[Sample]]
    pairs: dict[Kind, list[list[Pair]]]
    """Grouped by subject."""

    @property
    def cells(self) -> set[CellRow]:
        pairs = (pair for groups in self.pairs.values() for group in groups for pair in group)
        return {sample.cell for pair in pairs for sample in (*pair.a, pair.b)}


class Past:
    """Earlier sweeps, each read once for the several nights that are held to it.

    It must not outlive one gate, since a sweep can be resumed or graded again.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._samples_of = lru_cache(maxsize=16)(partial(_read_samples, engine))

    def references(
        self, sweep: Sweep, samples: list[Sample], baseline: Sweep | None, history: int, *, usual_nights: bool
    ) -> References:
        """With `usual_nights`, the history leaves out the worse nights, and those before an accepted drop."""
        models = _all_spellings(sample.model for sample in samples)
        name, first = sweep.schedule or sweep.name, last_accepted(self._engine, sweep, "drop") if usual_nights else 0
        ids = recent_sweep_ids(
            self._engine, history, name=name, before=sweep.id, models=models, skip_worse=usual_nights
        )
        recent = [find_sweep(self._engine, each) for each in ids if each >= first]
        past: dict[Kind, list[Sample]] = {}
        if baseline:
            past["baseline"] = self._load([baseline.id], models)
        if history:
            past["history"] = self._load([each.id for each in recent], models)
        if history and usual_nights and len(recent) == history:
            past["history"][:0] = self._last_scored(sweep, samples, past["history"], first, recent[0].id)
        pairs = {kind: against(samples, before) for kind, before in past.items()}
        if baseline and not pairs["baseline"] and any(sample.scored for sample in samples):
            raise InputError(
                f"Sweeps {sweep.id} and {baseline.id} have no scored model and scenario in common.", "baseline"
            )
        return References(recent, past, pairs)

    def _load(self, sweep_ids: list[int], models: tuple[str, ...]) -> list[Sample]:
        return [sample for sweep_id in sweep_ids for sample in self._samples_of(sweep_id, models)]

    def _last_scored(
        self, sweep: Sweep, samples: list[Sample], known: list[Sample], first: int, before: int
    ) -> list[Sample]:
        """For each cell that the recent sweeps did not score, the last that did, so that partial runs hide no drop."""
        without = {cell_key(each) for each in samples} - {cell_key(each) for each in known if each.scored}
        if not (sweep.name and without):
            return []
        seen = last_seen_cells(self._engine, sweep.name, first, before, scored_in=list({key[-1] for key in without}))
        last = {(canonical(model), *rest): sweep_id for model, *rest, sweep_id in sorted(seen, key=lambda row: row[-1])}
        older = sorted({last[key] for key in without if key in last})
        found = self._load(older, _all_spellings(key[0] for key in without))
        return [each for each in found if cell_key(each) in without and last.get(cell_key(each)) == each.cell.sweep_id]


def _read_samples(engine: Engine, sweep_id: int, models: tuple[str, ...]) -> list[Sample]:
    return load_samples(engine, find_sweep(engine, sweep_id), read_cells(engine, [sweep_id], models), measures=False)


def _all_spellings(models: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({spelling for model in models for spelling in spellings(model)}))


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
